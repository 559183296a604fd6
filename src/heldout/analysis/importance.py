"""What a model relies on: how much its score on held-out rows suffers when a column is shuffled."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers
from heldout.core.estimate import Estimate
from heldout.data.task import Output
from heldout.metrics.definition import Metric, NoValue
from heldout.metrics.measure import design_words, is_dependent
from heldout.metrics.predictions import Predictions, fold_rows
from heldout.metrics.refits import with_spread
from heldout.stats.chunks import dot
from heldout.stats.codes import sorted_codes
from heldout.stats.paired import Lead
from heldout.stats.spread import Spread

Columns = tuple[str, ...]

_ALIKE = 0.8  # a correlation of ranks, or its like for categories
_COMPARED_ROWS, _ROWS_A_LEVEL, _MOST_LEVELS = 2_000, 10, 30
_NEAR = 0.2  # of the largest importance
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Importance:
    """How much worse the metric is with these columns shuffled together."""

    columns: Columns
    estimate: Estimate

    @property
    def is_clear(self) -> bool:
        return (self.estimate.low or 0) > 0

    def to_dict(self) -> dict[str, Any]:
        return {"columns": list(self.columns), "estimate": self.estimate.to_dict()}


def leading(found: Sequence[Importance]) -> list[Importance]:
    """The largest, and the clear ones that come near it. Of many small ones, some look clear."""
    near = (one for one in found[1:] if one.estimate.value >= _NEAR * found[0].estimate.value)
    return [*found[:1], *(one for one in near if one.is_clear)]


def alike_columns(features: pl.DataFrame) -> list[Columns]:
    """All the columns, in sets whose members each say much the same as every other.

    Shuffling one alone would make impossible rows, and the others would cover for it.
    """
    from scipy.cluster import hierarchy

    names, step = features.columns, math.ceil(features.height / _COMPARED_ROWS)
    if len(names) < 2:
        return [(name,) for name in names]
    bases = [_basis(column) for column in features.gather_every(step)]
    widths = np.array([basis.shape[1] for basis in bases])
    whole, starts = np.hstack(bases), widths.cumsum() - widths
    shared = np.add.reduceat(np.add.reduceat((whole.T @ whole) ** 2, starts), starts, axis=1)
    # This is Spearman's ρ for two numbers, Cramér's V for two categories, and η for one of each.
    freedom = np.maximum(widths - 1, 1)
    likeness = np.sqrt(shared / np.minimum.outer(freedom, freedom)).clip(max=1)
    tree = hierarchy.linkage(1 - likeness[np.triu_indices(len(names), 1)], "complete")
    labels = hierarchy.fcluster(tree, 1 - _ALIKE, "distance").tolist()
    return [
        tuple(name for name, own in zip(names, labels, strict=True) if own == label)
        for label in dict.fromkeys(labels)
    ]


def _basis(column: pl.Series) -> Floats:
    """Centred ranks, or centred marks of the common levels, scaled so that they project."""
    codes = sorted_codes(column)
    sizes = np.bincount(codes)
    if column.dtype != pl.String:
        ranks = (sizes.cumsum() - sizes / 2)[codes]
        ranks = np.where(codes > 0, ranks - (len(codes) + sizes[0]) / 2, 0)
        return np.asarray(ranks[:, None] / (math.sqrt(dot(ranks, ranks)) or 1))
    common = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
    marks = codes[:, None] == common[sizes[common] >= _ROWS_A_LEVEL]
    marks = np.column_stack([marks, ~marks.any(axis=1)])
    marks = marks[:, marks.any(axis=0)]
    return np.asarray((marks - marks.mean(axis=0)) / np.sqrt(marks.sum(axis=0)))


def donors(rows: int, seed: int) -> Integers:
    """The row that each takes its values from: one random cycle, so that none keeps its own."""
    order = np.random.default_rng(seed).permutation(rows)
    return np.roll(order, 1)[order.argsort()]


def shuffled_outputs(
    predict: Callable[[pl.DataFrame], Output],
    rows: pl.DataFrame,
    moved: pl.DataFrame,
    sets: Sequence[Columns],
) -> list[Output]:
    """The output for the rows as they are, and then with each set of columns from `moved`."""
    height = rows.height
    tables = [rows, *(rows.with_columns(moved[list(columns)]) for columns in sets)]
    at_once = max(_CELLS_AT_ONCE // (height * rows.width), 1)  # a call can cost more than its rows

    def outputs() -> Iterator[Output]:
        for start in range(0, len(tables), at_once):
            output = predict(pl.concat(batch := tables[start : start + at_once], rechunk=True))
            yield from (
                output.take(slice(at * height, (at + 1) * height)) for at in range(len(batch))
            )

    return list(outputs())


def importance(
    truth: Predictions,
    outputs: Sequence[Output],
    sets: Sequence[Columns],
    donor: Integers,
    metric: Metric,
    level: float,
) -> tuple[Importance, ...]:
    """From `shuffled_outputs`, the largest first. Empty where the metric is undefined.

    `donor` is the row that each took its values from, or -1 for one that is not among these.
    """
    plain = replace(truth, groups=None, in_time=False)  # so that each row keeps its own part
    method = f"paired t on one shuffle{design_words(truth)}"
    try:
        (intact, spread), *shuffled = (with_spread(plain.with_output(o), metric) for o in outputs)
    except NoValue:
        return ()
    found, is_skewed = [], metric.heavy_tailed and not truth.in_time  # few blocks cannot show it
    for columns, (value, other) in zip(sets, shuffled, strict=True):
        sign = -1 if metric.higher_is_better else 1
        with np.errstate(all="ignore"):
            paired = metric.paired_spread(other, spread, (value, intact))
            lead = _lead(
                sign * (value - intact), replace(paired, parts=sign * paired.parts), truth, donor
            )
        ends: Sequence[float | None] = lead.interval(level, skewed=is_skewed)
        low, high = ends if np.isfinite(np.array(ends)).all() else (None, None)
        if math.isfinite(lead.value):
            estimate = Estimate(lead.value + 0, low, high, method, truth.rows, is_dependent(truth))
            found.append(Importance(columns, estimate))
    return tuple(sorted(found, key=lambda one: -one.estimate.value))


def _lead(rise: float, by_row: Spread, truth: Predictions, donor: Integers) -> Lead:
    """A row sways the rise twice: by its own loss, and by that of the row that it lends to."""
    own, lent = by_row.parts, by_row.parts.copy()
    for rows in fold_rows(truth):  # rows lend within their fold, so its level is no lender's doing
        lent[rows] -= lent[rows].mean()
    both = own + np.bincount(donor + 1, lent, len(donor) + 1)[1:]
    alone, together = (truth.spread(parts).in_blocks() for parts in (own, both))
    variance = max(together.variance - dot(own, own), alone.variance)
    moments = alone.moments()
    freedom = min(moments.freedom, by_row.freedom)
    return Lead(rise, moments._replace(error=math.sqrt(variance), freedom=freedom))
