"""Slices that the user names: their rows, their metrics, and which differ beyond chance."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Integers
from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured
from heldout.core.wording import count, listed, option, quoted, read_option
from heldout.files.labels import label_text
from heldout.metrics.areas import Area
from heldout.metrics.columns import codes_of
from heldout.metrics.definition import Metric
from heldout.metrics.measure import measure, measure_all
from heldout.metrics.predictions import Predictions
from heldout.metrics.subsets import Contrast, Slice
from heldout.metrics.tails import largest_error
from heldout.stats.bands import round_edges
from heldout.stats.codes import compact, rows_by_code

CROSS = " × "
_MOST_SLICES = 1_000
_MOST_VALUES = 24  # of a numeric column that is not cut into bands: hours and months stay whole
_BANDS = 5
_SMALL_SHARE = 0.1  # below it, all rows stand in for the other rows, which saves a pass over them
_USUAL = ("cost", "roc_auc", "accuracy", "recall", "roc_auc_macro", "log_loss", "rmse", "mae")
_MOST_COMPARED = 3


def slice_rows(by: pl.DataFrame) -> list[tuple[str, Array]]:
    """The name and rows of each combination of values that occurs, in order, missing ones last."""
    columns = [_levels(column) for column in by]
    crossed = columns[0][0]
    for codes, names in columns[1:]:
        crossed = compact(crossed * len(names) + codes)
    if (slices := int(np.count_nonzero(np.bincount(crossed)))) > _MOST_SLICES:
        raise InputError(
            f"There are {slices:,} slices by {listed(by.columns)}, and the limit for "
            f"{option('by')} is {_MOST_SLICES:,}. Give fewer columns, or merge some values first."
        )
    return [
        (CROSS.join(names[int(codes[rows[0]])] for codes, names in columns), rows)
        for rows in rows_by_code(crossed).values()
    ]


def banding_notes(by: pl.DataFrame) -> list[str]:
    return [
        f"{quoted(column.name)} is cut into bands. For a slice for each value, read it as text: "
        f"{read_option('as_text', column.name)}."
        for column in by
        if _is_banded(column)
    ]


def _is_banded(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and any(
        (part.filter(part.is_finite()) if part.dtype.is_float() else part.drop_nulls()).n_unique()
        > _MOST_VALUES
        for part in (column.head(1_000), column)
    )


def _levels(column: pl.Series) -> tuple[Integers, pl.Series]:
    """Each row's code, and each code's name."""
    if not _is_banded(column):
        column = column.fill_nan(None) if column.dtype.is_float() else column
        names = label_text(column.unique().sort(nulls_last=True))
        return codes_of(column), names.fill_null("(missing)")
    values = column.cast(pl.Float64).to_numpy()
    edges = round_edges(values, _BANDS)
    codes = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values, "right"))
    ends = [f"{edge:.15g}" for edge in edges]
    between = (f"{low} to <{high}" for low, high in pairwise(ends))
    bands = [f"<{ends[0]}", *between, f"≥{ends[-1]}"] if ends else ["any"]
    return codes, pl.Series([*bands, "(missing)"])


def compared_metrics(chosen: Sequence[Metric], required: Sequence[str]) -> list[Metric]:
    """A few, since each one more makes a real difference harder to show."""
    by_name = {metric.name: metric for metric in chosen}
    usual = [name for name in (*required, *_USUAL) if name in by_name]
    names = usual if usual and len(by_name) > _MOST_COMPARED else by_name
    return [by_name[name] for name in dict.fromkeys(names)][:_MOST_COMPARED]


def score_slices(
    predictions: Predictions,
    by: pl.DataFrame,
    chosen: Sequence[Metric],
    compared: Sequence[Metric],
    level: float | None,
) -> tuple[Slice, ...]:
    """Every `chosen` metric of each slice, and how it stands on those that are `compared`."""
    if by.height != len(predictions.truth):
        raise InputError(
            f"{option('by')} has {count(by.height, 'row')}, but the truth has "
            f"{len(predictions.truth):,}. Give one value for each row."
        )
    named = slice_rows(by)
    # Bonferroni's rule. Two slices are each other's rest, so they make one comparison.
    tests = len(compared) * (len(named) if len(named) > 2 else 1)
    strict = 1 - (1 - level) / tests if level and tests and len(named) > 1 else None
    # If slices are alike, any of them could have held the largest error.
    wary = replace(predictions, refits=None, unseen_error=largest_error(predictions))
    slices, own = [], []
    for name, rows in named:
        part = predictions.take(rows)
        slices.append(Slice(name, len(rows), measure_all(part, chosen, level)))
        own.append(measure_all(_wary(part, wary), compared, strict))
    for metric in compared:
        estimates = [found[metric.name] for found in own]
        rests = (
            _mean_of_others(estimates)
            if isinstance(metric, Area)
            else _other_rows(wary, [rows for _, rows in named], metric, strict)
        )
        for at, (estimate, rest) in enumerate(zip(estimates, rests, strict=True)):
            contrasts = {**slices[at].contrasts, metric.name: _contrast(estimate, rest, metric)}
            slices[at] = replace(slices[at], contrasts=contrasts)
    return tuple(slices)


def _wary(part: Predictions, whole: Predictions) -> Predictions:
    return replace(part, unseen_error=whole.unseen_error) if whole.unseen_error else part


def _other_rows(
    whole: Predictions, slices: Sequence[Array], metric: Metric, level: float | None
) -> list[Measured]:
    def rest(rows: Array) -> Measured:
        others = np.ones(whole.rows, bool)
        others[rows] = False
        return measure(_wary(whole.take(others), whole), metric, level)

    everyone = measure(whole, metric, level)
    return [everyone if len(rows) < _SMALL_SHARE * whole.rows else rest(rows) for rows in slices]


def _mean_of_others(estimates: Sequence[Measured]) -> list[Measured | None]:
    """Areas, weighted by rows. Pooled rows would also get credit for ranking across slices."""
    table = np.array([(e.value, e.low, e.high, e.n) for e in estimates], dtype=float)
    known = ~np.isnan(table).any(axis=1)
    value, low, high, rows = np.where(known, table.T, 0)
    parts = np.array(
        [rows, rows * value, (rows * (value - low)) ** 2, (rows * (high - value)) ** 2]
    )
    others = (parts.sum(axis=1, keepdims=True) - parts).clip(0)
    return [
        Estimate(total / n, (total - down**0.5) / n, (total + up**0.5) / n, "", round(n))
        if n
        else None
        for n, total, down, up in others.T.tolist()
    ]


def _contrast(own: Measured, rest: Measured | None, metric: Metric) -> Contrast | None:
    """They differ if the gap is more than their intervals' reaches, added in quadrature."""
    if not (isinstance(own, Estimate) and isinstance(rest, Estimate)):
        return None
    lower, higher = sorted([own, rest], key=lambda estimate: estimate.value)
    if lower.high is None or higher.low is None:
        return None
    reach = math.hypot(lower.high - lower.value, higher.value - higher.low)
    if higher.value - lower.value <= reach + 1e-12 * abs(higher.value):
        return "tied"
    if metric.better is None:
        return "higher" if own is higher else "lower"
    return "better" if (own is higher) == metric.higher_is_better else "worse"
