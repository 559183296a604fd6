"""Lining up models and runs by item, and accounting for the items that some of them lack."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Integers, Mask
from heldout.core.errors import InputError
from heldout.core.limits import MAX_CANDIDATES
from heldout.core.wording import count, listed, option, quoted
from heldout.files.labels import label_text
from heldout.files.stack import FILE
from heldout.metrics.columns import OutputColumns, codes_of
from heldout.stats.codes import dense, rows_by_code

Lack = Literal["absent", "failed", "partial"]


@dataclass(frozen=True)
class Unscored:
    """Items that a model has no row for, no score for, or a score for in only some repeats."""

    model: str | None
    kind: Lack
    items: tuple[str, ...]
    as_worst: bool = False

    @property
    def message(self) -> str:
        who = "There is" if self.model is None else f"{quoted(self.model)} has"
        what = {"absent": "no row for", "failed": "no score for"}
        lack = what.get(self.kind, "no score for some repeats of")
        fate = "Such items are left out" + " for every model" * (self.model is not None)
        if self.as_worst:
            fate = "What is missing counts as the worst score"
        elif self.kind == "partial":
            fate = "The other repeats are used"
        return f"{who} {lack} {count(len(self.items), 'item')}: {listed(self.items)}. {fate}."

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "items": list(self.items)}


class Run(NamedTuple):
    """One run of one model: its rows of the table, and the columns that hold its output."""

    rows: Array
    output: OutputColumns


@dataclass(frozen=True)
class Items:
    """Each row's item as a code from 0, and each item's name and one of its rows."""

    codes: Integers
    names: pl.Series
    rows: Integers
    keys: tuple[str, ...] = ()

    @classmethod
    def of(cls, keys: Sequence[pl.Series]) -> Items:
        """In sorted order, so that the order of the rows decides nothing."""
        levels = [_levels(key) for key in keys]
        codes = levels[0][0]
        for own, names in levels[1:]:
            codes = dense(codes * len(names) + own)
        rows = np.empty(codes.max() + 1, np.intp)
        rows[codes] = np.arange(len(codes))
        parts = [names.gather(own[rows]) for own, names in levels]
        names = pl.select(pl.concat_str(parts, separator="/")).to_series()
        return cls(codes, names, rows, tuple(key.name for key in keys))

    @classmethod
    def of_rows(cls, rows: int) -> Items:
        return cls(np.arange(rows), row_names(np.arange(rows)), np.arange(rows))

    def __len__(self) -> int:
        return len(self.rows)

    def among(self, rows: Array) -> Mask:
        """Which items these rows have."""
        found = np.zeros(len(self), bool)
        found[self.codes[rows]] = True
        return found

    def own(self, column: pl.Series, kept: Mask, *, needed: bool = True) -> pl.Series:
        """The one value that each kept item has in this column."""
        rows = self.rows.copy()
        if len(self) < len(column):
            codes, known = codes_of(column), np.flatnonzero(column.is_not_null().to_numpy())
            rows[self.codes[known]] = known
            if len(odd := known[codes[known] != codes[rows[self.codes[known]]]]):
                item = int(self.codes[odd[0]])
                raise InputError(
                    f"Item {quoted(self.names[item])} has two values of {quoted(column.name)}: "
                    f"{listed(column[[int(odd[0]), int(rows[item])]])}. Mend that, or if these are "
                    f"different items, give {option('item', *self.keys, column.name)}."
                )
        values = column.gather(rows[kept])
        if needed and values.has_nulls():
            lacking = self.names.filter(kept).filter(values.is_null())
            raise InputError(
                f"{quoted(column.name)} is missing for {count(len(lacking), 'item')}: "
                f"{listed(lacking)}. Mend or remove them."
            )
        return values

    def repeated(self, rows: Array) -> str | None:
        """The first item that is in more than one of these rows."""
        is_repeated = np.bincount(self.codes[rows]) > 1
        return str(self.names[int(is_repeated.argmax())]) if is_repeated.any() else None

    def unscored(
        self, model: str | None, lacks: Mapping[Lack, Mask], *, as_worst: bool = False
    ) -> Iterator[Unscored]:
        for kind, lacking in lacks.items():
            if lacking.any():
                yield Unscored(model, kind, tuple(self.names.filter(lacking)), as_worst)

    def check_some(self, kept: Mask, unscored: Sequence[Unscored]) -> None:
        if not kept.any():
            first = unscored[0].message.rpartition(". ")[0]
            fix = f" Items are known by {listed(self.keys)}; {option('item')} changes that."
            raise InputError(
                f"No item has a score to use. {first}.{fix * (unscored[0].kind == 'absent')}"
            )


def _levels(column: pl.Series) -> tuple[Integers, pl.Series]:
    """Each row's code and each code's name. Only the different values are spelt and sorted."""
    levels = column.unique().sort()
    if column.dtype != pl.String:
        return codes_of(column), label_text(levels)
    names = label_text(levels)  # in which 1.0 is 1
    numbers = names.cast(pl.Int64, strict=False)
    are_numbers = numbers.cast(pl.String).equals(names)
    places = codes_of(numbers if are_numbers else names)
    codes = places[column.cast(pl.Enum(levels)).to_physical().to_numpy()]
    return codes, names.gather(np.unique(places, return_index=True)[1])


def row_names(rows: Array) -> pl.Series:
    return "row " + pl.Series(rows + 1).cast(pl.String)


def rows_by_label(labels: pl.Series, rows: Array, role: str) -> dict[str, Array]:
    """These rows by their model or their run, in order of first appearance."""
    own = labels if len(rows) == len(labels) else labels.gather(rows)
    codes, names = _levels(own)
    if len(names) > MAX_CANDIDATES:
        raise InputError(
            f"{quoted(labels.name)} has {len(names):,} different values, and the limit for "
            f"{option(role)} is {MAX_CANDIDATES:,}. Name another column."
        )
    parts = sorted(rows_by_code(codes).items(), key=lambda it: it[1][0])
    return {names[code]: rows[part] for code, part in parts}


def check_one_file(items: Items, run: Run, files: pl.Series) -> None:
    """An id in two files may be a rerun or another task's item, and only the user knows which."""
    by_file = rows_by_label(files, run.rows, "data")
    firsts = [rows[np.unique(items.codes[rows], return_index=True)[1]] for rows in by_file.values()]
    if (item := items.repeated(np.concatenate(firsts))) is not None:
        has_it = [name for name, rows in by_file.items() if item in items.names[items.codes[rows]]]
        raise InputError(
            f"Item {quoted(item)} is in several files of one model: {listed(has_it, most=4)}. "
            f"If they are reruns, give {option('run', FILE)}; if they hold different items, "
            f"{option('item', FILE, *items.keys)}."
        )
