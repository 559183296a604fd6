"""Held-out rows that come from another population than the training rows."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import chdtrc, kolmogorov

from heldout.checks.evidence import Shift
from heldout.checks.prices import Separable
from heldout.checks.quick_model import fit, score
from heldout.checks.subsample import FEWEST_ROWS, subsample
from heldout.core.arrays import Integers
from heldout.data.dataset import Dataset
from heldout.data.parts import PART_NAMES, TEST, TRAIN, VALIDATION
from heldout.data.roles import Roles
from heldout.data.target import Target
from heldout.data.task import Binary
from heldout.stats.codes import sorted_codes

_ROWS_A_PART = 2_000  # enough that chance alone stays well under the smallest shift
_SMALLEST = 0.15  # the share of rows that would have to change
_FALSE_ALARMS = 0.005
_LEVELS = 20
_MIDDLE = [0.1, 0.9]


def can_measure(dataset: Dataset) -> bool:
    if dataset.parts is None or not dataset.features:
        return False
    train, *held = np.bincount(dataset.parts, minlength=TEST + 1)[: TEST + 1]
    return bool(min(train, max(held)) >= FEWEST_ROWS)


def measure(dataset: Dataset, seed: int, *, priced: bool) -> tuple[Shift, Separable | None] | None:
    """The held-out part that differs most from training, if one does by enough to matter."""
    if not can_measure(dataset):
        return None
    random, target = np.random.default_rng(seed), dataset.target
    members = [np.flatnonzero(dataset.parts == part) for part in (TRAIN, VALIDATION, TEST)]
    drawn = [random.choice(rows, min(len(rows), _ROWS_A_PART), replace=False) for rows in members]
    rows, parts = np.concatenate(drawn), np.repeat(range(TEST + 1), list(map(len, drawn)))
    values = pl.Series(target.name, target.values[rows], nan_to_null=True)
    if target.classes:
        values = pl.Series(target.name, [*target.classes, None]).gather(values.cast(pl.Int64))
    names = [name for name in dataset.features if name != dataset.roles.time]
    frame = pl.DataFrame([*(dataset.frame[name][rows] for name in names), values])
    # Rows of one group or one set of copies are not separate evidence.
    labels = dataset.copies if dataset.groups is None else dataset.groups
    units, train = rows if labels is None else labels[rows], np.flatnonzero(parts == TRAIN)
    shifts = {}
    for part in (VALIDATION, TEST):
        if len(held := np.flatnonzero(parts == part)) >= FEWEST_ROWS:
            compared = frame if dataset.labelled[rows[held]].all() else frame.drop(target.name)
            shifts[part] = shifted(compared, units, train, held)
    part = max(shifts, key=lambda part: max(shifts[part].values(), default=0))
    if not (names := sorted(shifts[part], key=lambda name: -shifts[part][name])):
        return None
    held = np.flatnonzero(parts == part)
    shift = Shift(PART_NAMES[part], tuple(names), *contrast(frame[names[0]], train, held))
    return shift, _separable(frame[names], train, held, seed) if priced else None


def _separable(frame: pl.DataFrame, train: Integers, held: Integers, seed: int) -> Separable | None:
    is_held = Target("part", Binary(), np.repeat([0, 1], [len(train), len(held)]), "")
    sample = subsample(
        Dataset(frame[np.append(train, held)], Roles(), is_held), frame.columns, seed
    )
    area = score(fit(sample, frame.columns, sample.folds))[1] if sample else None
    return None if area is None else Separable(area)


def shifted(
    frame: pl.DataFrame, units: Integers, train: Integers, held: Integers
) -> dict[str, float]:
    """The columns that differ by more than chance and by enough to matter, with how much."""
    sizes = [pl.Series(units[rows]).n_unique() for rows in (train, held)]
    effective, found = sizes[0] * sizes[1] / sum(sizes), {}
    for series in frame:
        column = sorted_codes(series)
        size, p_value = _distance(column[train], column[held], series.dtype == pl.String, effective)
        if size >= _SMALLEST and p_value < _FALSE_ALARMS / frame.width:
            found[series.name] = size
    return found


def largest_of(series: pl.Series, periods: Integers) -> float:
    """The most that one of these sets of rows differs from all the others."""
    column, text = sorted_codes(series), series.dtype == pl.String
    sides = ((column[periods != at], column[periods == at]) for at in np.unique(periods))
    return max((_distance(*side, text, 1)[0] for side in sides if len(side[0])), default=1.0)


def _distance(train: Integers, held: Integers, text: bool, effective: float) -> tuple[float, float]:
    """Kolmogorov's distance for numbers or total variation for text, and its p-value."""
    column = np.append(train, held)
    if text:
        places = np.argsort(-np.bincount(column), kind="stable").argsort()
        column = np.minimum(places[column], _LEVELS)
    one, other = (
        np.bincount(side, minlength=column.max() + 1) / len(side)
        for side in np.split(column, [len(train)])
    )
    if not text:
        size = float(np.abs(np.cumsum(one - other)).max())
        return size, float(kolmogorov(size * np.sqrt(effective)))
    pooled = np.bincount(column) / len(column)
    statistic = effective * ((one - other) ** 2 / pooled).sum()
    return float(np.abs(one - other).sum() / 2), float(chdtrc(max(1, len(pooled) - 1), statistic))


def contrast(series: pl.Series, train: Integers, held: Integers) -> tuple[Any, ...]:
    """What `Shift` says of its first column."""
    sides = series.gather(held), series.gather(train)
    now, then = (side.null_count() / len(side) for side in sides)
    if abs(now - then) >= _SMALLEST or max(now, then) == 1:
        return "empty", (now,), (then,)
    if series.dtype.is_temporal():
        return "start", *((str(side.min()),) for side in sides)
    if series.dtype.is_numeric():
        ends = (np.quantile(side.drop_nulls(), _MIDDLE, method="nearest") for side in sides)
        return "range", *(tuple(np.unique(np.nan_to_num(pair)).tolist()) for pair in ends)
    both = pl.concat(sides)
    weights = np.repeat([1 / len(held), -1 / len(train)], [len(held), len(train)])
    column = sorted_codes(both)
    value = both[int(np.argmax(column == np.abs(np.bincount(column, weights)).argmax()))]
    return "value", *((side.eq_missing(value).sum() / len(side),) for side in sides), str(value)
