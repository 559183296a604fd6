"""How rows are held out: the parts of a split, and the folds within them."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import Note, joined, option
from heldout.data.parts import PART_NAMES, UNUSED, part_sizes
from heldout.splits import notes
from heldout.splits.links import NEW
from heldout.splits.ratios import (
    HELD_OUT_CAP,
    SMALL_TABLE,
    Ratios,
    default_ratios,
    parse_ratios,
)
from heldout.splits.rounds import Fold, checked_folds, each_fold, fold_numbers, forward_folds
from heldout.splits.rows import Rows
from heldout.splits.strategies import STRATEGIES, Request
from heldout.splits.timeline import Timeline, parse_span
from heldout.stats.draws import checked_seed

_ROLLING_FOLDS = (3, 20)


@dataclass(frozen=True)
class Assignment:
    """Each row's part, the strategy and shares that were used, and what the user should know."""

    parts: Array
    strategy: str
    ratios: Ratios
    notes: tuple[Note, ...]

    @property
    def sizes(self) -> dict[str, int]:
        return part_sizes(self.parts)

    @classmethod
    def given(cls, rows: Rows, parts: Array) -> Assignment:
        """A split that the user made."""
        sizes = np.bincount(parts, minlength=UNUSED)[:UNUSED]
        train, validation, test = (sizes / sizes.sum()).tolist()
        about = notes.about_given(rows, parts)
        return cls(parts, "column", (train, validation, test), (*rows.notes, *about))


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """Each field is the flag and keyword of its name. Left out, it follows from the rows."""

    split: str | None = None
    ratios: tuple[float, ...] | str | None = None
    gap: str | float | None = None
    horizon: str | float | None = None
    folds: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.split is not None and self.split not in STRATEGIES:
            raise InputError(
                f"{option('split', self.split)} is unknown. Use {joined(STRATEGIES, 'or')}."
            )
        object.__setattr__(self, "seed", checked_seed(self.seed))

    def fold_indices(self, rows: Rows) -> list[Fold]:
        """Training and validation indices of folds that respect all that `rows` has."""
        k = checked_folds(self.folds)
        if rows.times is not None:
            return list(forward_folds(rows, k, seed=self.seed, gap=self.gap, horizon=self.horizon))
        return list(each_fold(rows, fold_numbers(rows, k, seed=self.seed)))

    def rolling_folds(self, rows: Rows) -> int:
        """How many horizons fill the later half of the rows, within reason."""
        assert rows.times is not None
        later = rows.times.max() - np.median(rows.times)
        horizons = later / (parse_span(self.horizon, rows.dated, "horizon") or np.inf)
        return int(np.clip(round(horizons), *_ROLLING_FOLDS))

    def assign(self, rows: Rows, known: Array | None = None) -> Assignment:
        """Give each row its part.

        With `known`, only the rows where it is −1 get parts, by the rule that placed the others.
        One that could join no part without tying it to another part is unused.
        """
        known = known.astype(np.int8) if known is not None and (known != NEW).any() else None
        rows = rows.under(self.split)
        name = _strategy_name(rows, self.split)
        span = parse_span(self.gap, rows.dated or rows.times is None)
        if span and rows.times is None:
            raise InputError(f"{option('gap')} needs a split by time: give {option('time')}.")
        shares = _default_ratios(rows, name) if self.ratios is None else parse_ratios(self.ratios)
        dealt = replace(rows, strata=None) if self.split == "random" else rows
        parts = STRATEGIES[name].place(Request(dealt, shares, self.seed, span, known))
        sizes = part_sizes(parts)
        empty = [
            part
            for part, share in zip(PART_NAMES, shares, strict=False)
            if share and not sizes[part]
        ]
        if empty and known is None:
            raise InputError(notes.why_empty(joined(empty), name))
        about = notes.about(rows, parts, name, shares, span, known)
        return Assignment(parts, name, shares, (*rows.notes, *about))


def _strategy_name(rows: Rows, asked: str | None) -> str:

    if asked in ("random", "stratified") and rows.groups is not None:
        return "group"  # a group that was named is never parted
    for name in [asked] if asked else STRATEGIES:
        lacking = [
            role for role, held in STRATEGIES[name].needs.items() if getattr(rows, held) is None
        ]
        if not lacking:
            return name
    raise InputError(f"{option('split', asked)} needs a column: give {option(lacking[0])}.")


def _default_ratios(rows: Rows, strategy: str) -> Ratios:
    if strategy == "hash":  # shares that followed the table's size would move rows as it grows
        return default_ratios(SMALL_TABLE)
    if rows.count <= 10 * HELD_OUT_CAP:
        return default_ratios(rows.count)
    counts = rows.stratum_counts()
    units = [len(Timeline(unit).times) for unit in (rows.groups, rows.times) if unit is not None]
    rarest = int(counts[counts > 0].min()) if rows.classes else None
    return default_ratios(rows.count, rarest, min(units, default=None))
