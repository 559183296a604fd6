"""The conditions that rules are made of: each column in a few bins, cut at round numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Mask

Test = Literal["=", "<=", ">", "is missing", "is filled"]

_SHARES = np.array([0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99])  # of the rows, below a cut
_LEEWAY = 0.0125  # how far a cut may move to reach a round number
_MOST_LEVELS = 50
_FEW_NUMBERS = 12  # so few may be codes, and each is a condition of its own
_SORTED_ROWS = 10_000


@dataclass(frozen=True)
class Condition:
    """A missing cell meets only `is missing`."""

    column: str
    test: Test
    value: str | float | date | None = None

    def __str__(self) -> str:
        value = f"{self.value:.15g}" if isinstance(self.value, float) else self.value
        if isinstance(value, str) and value != (value.strip() or None):
            value = f'"{value}"'
        return f"{self.column} {self.test}" + ("" if value is None else f" {value}")

    def to_dict(self) -> dict[str, Any]:
        value = self.value.isoformat() if isinstance(self.value, date) else self.value
        return {**vars(self), "value": value}


@dataclass(frozen=True)
class Binned:
    """A column as each row's bin. `holds` has a row a condition: the bins that meet it."""

    bins: Array
    sizes: Array
    conditions: tuple[Condition, ...]
    holds: Mask

    @property
    def shares(self) -> Floats:
        """Of the rows, for each condition."""
        return np.asarray(self.holds @ self.sizes / len(self.bins))

    def rows(self, condition: int) -> Mask:
        return np.asarray(self.holds[condition].take(self.bins))


def binned(column: pl.Series, fewest: int) -> Binned | None:
    """With the conditions that leave `fewest` rows on each side, or None if there is none.

    Bin 0 is for missing cells.
    """
    if column.null_count() == len(column):
        return None
    is_ordered = column.dtype.is_numeric() or column.dtype.is_temporal()
    bins, tests = _ranges(column) if is_ordered else _levels(column, fewest)
    sizes = np.bincount(bins)
    gaps: list[tuple[Test, Any, slice]] = [
        ("is missing", None, slice(1)),
        ("is filled", None, slice(1, None)),
    ]
    tests = gaps + tests
    holds = np.zeros((len(tests), len(sizes)), bool)
    for row, (_, _, span) in zip(holds, tests, strict=True):
        row[span] = True
    holds &= sizes > 0
    (large,) = np.nonzero(np.minimum(holds @ sizes, ~holds @ sizes) >= fewest)
    # Of conditions that pick the same rows, the first is the plainest.
    kept = sorted({holds[at].tobytes(): at for at in reversed(large.tolist())}.values())
    conditions = tuple(Condition(column.name, *tests[at][:2]) for at in kept)
    return Binned(bins, sizes, conditions, holds[kept]) if kept else None


def _levels(column: pl.Series, fewest: int) -> tuple[Array, list[tuple[Test, Any, slice]]]:
    """A bin for each common value, and one for all the rare ones."""
    cells = column.cast(pl.String).rename("level")
    common = cells.drop_nulls().value_counts().filter(pl.col("count") >= fewest)
    levels = common.sort("count", "level", descending=[True, False])["level"].head(_MOST_LEVELS)
    codes = cells.cast(pl.Enum(levels), strict=False).to_physical().fill_null(len(levels))
    bins = (codes.to_numpy().astype(np.uint8) + 1) * cells.is_not_null().to_numpy()
    return bins, [("=", level, slice(at, at + 1)) for at, level in enumerate(levels, 1)]


def _ranges(column: pl.Series) -> tuple[Array, list[tuple[Test, Any, slice]]]:
    numbers, is_filled = column.to_physical(), column.is_not_null().to_numpy()
    values = (numbers.fill_null(0) if column.has_nulls() else numbers).to_numpy()
    known = values[is_filled] if column.has_nulls() else values
    ordered = np.sort(known[:: math.ceil(len(known) / _SORTED_ROWS)])
    levels = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    is_few = len(levels) <= _FEW_NUMBERS and np.isin(known, levels[np.isfinite(levels)]).all()
    cuts = levels if is_few else np.unique(np.array([*_cuts(ordered, column)], values.dtype))
    cuts = cuts[np.isfinite(cuts)]
    bins = np.ones(len(values), np.uint8)
    for cut in cuts:  # quicker than a binary search for so few
        bins += (values > cut).view(np.uint8)
    if column.dtype.is_temporal():
        shown = pl.Series(cuts).cast(column.dtype).to_list()
    else:  # by way of text, a narrow float keeps its few digits
        shown = [float(str(cut)) if column.dtype.is_float() else int(cut) for cut in cuts]
    places = list(enumerate(shown, 1))
    tests: list[tuple[Test, Any, slice]] = [
        ("=", value, slice(at, at + 1)) for at, value in places if is_few
    ]
    tests += [("<=", value, slice(1, at + 1)) for at, value in places]
    tests += [(">", value, slice(at + 1, None)) for at, value in places]
    return bins * is_filled, tests


def _cuts(ordered: Array, column: pl.Series) -> Iterator[float]:
    """Near each share of the rows, and on both sides of a value that many rows have."""
    leeway = np.minimum(_LEEWAY, np.minimum(_SHARES, 1 - _SHARES) / 5)
    places = ((_SHARES + np.outer([-1, 0, 1], leeway)) * len(ordered)).astype(np.intp)
    for low, middle, high in ordered[places].T.tolist():
        yield middle if column.dtype.is_temporal() else _roundest(low, middle, high)
        if low == high and (first := ordered.searchsorted(low)):
            yield ordered[first - 1]


def _roundest(low: float, middle: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    if low == high or not math.isfinite(high - low):
        return middle
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high)))) - 1
    rounded = (round(middle, digits) for digits in range(coarsest, coarsest + 18))
    return next((cut + 0 for cut in rounded if low <= cut <= high), middle)
