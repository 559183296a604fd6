"""What an evaluation harness's log says, whichever harness wrote it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import listed, number, option, quoted
from heldout.files.columns import folded
from heldout.files.labels import spelt

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's scores on one task, with a row for each item and repeat.

    Attributes
    ----------
    item
        The column that names the items.
    content
        If all of these columns differ between two logs, one id stands for two different items.
    values
        The columns of scores, with the harness's headline first. A score that has variants, such
        as one for each filter, is named `score,variant`.
    reported
        The means that the harness gave.
    lower
        The scores of which less is better.
    reduced
        The scores that the harness made of all an item's repeats together.
    faults
        What is amiss with the log, each as the rest of a sentence about it.
    """

    task: str | None
    model: str | None
    rows: Sequence[Row]
    item: str
    content: tuple[str, ...]
    values: tuple[str, ...]
    reported: Mapping[str, float] = field(default_factory=dict)
    lower: frozenset[str] = frozenset()
    reduced: frozenset[str] = frozenset()
    faults: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))

    def find_value(self, wanted: str) -> str:
        """A score's bare name means its first variant."""
        bare = (name for name in self.values if folded(name.partition(",")[0]) == folded(wanted))
        if found := wanted if wanted in self.columns else next(bare, None):
            return found
        raise InputError(
            f"There is no score {quoted(wanted)}. Give {option('value')} "
            f"{listed(self.values, 'or', most=20)}."
        )

    def cells(self, value: str, constants: Row) -> dict[str, list[Any]]:
        """The table for this score, by column. Lists become text."""
        rows = self.rows
        if value in self.reduced:  # it stands on every scored repeat, and counts once
            scored = {row[self.item]: row for row in rows if row.get(value) is not None}
            rows = [*scored.values(), *(row for row in rows if row.get(value) is None)]
        return {
            name: [str(it) if isinstance(it := row.get(name), list) else it for row in rows]
            for name in self.columns
        } | {name: [constant] * len(rows) for name, constant in constants.items()}

    def mismatch(self, value: str) -> str | None:
        """A fault, where the harness's own figure is not the mean of these items."""
        scored = [row for row in self.rows if isinstance(row.get(value), float)]
        if not (scored and math.isfinite(self.reported.get(value, math.nan))):
            return None
        items = spelt(row[self.item] for row in scored)
        table = pl.DataFrame({"item": items, "value": [row[value] for row in scored]}).drop_nans()
        mean = table.group_by("item").mean()["value"].mean()
        if not isinstance(mean, float) or math.isclose(mean, self.reported[value], rel_tol=1e-6):
            return None
        return (
            f"has a mean {quoted(value)} of {number(mean)}, but the harness reported "
            f"{number(self.reported[value])}. The harness may not take a plain mean."
        )


def with_facts(row: Row, facts: object, prefix: str, scores: Iterable[str]) -> Row:
    """The row with an item's own fields. One whose name is taken gets the prefix."""
    taken = {*row, *scores, "task", "model", "file"}
    own = facts.items() if isinstance(facts, dict) else ()
    return row | {f"{prefix}.{name}" if name in taken else name: value for name, value in own}
