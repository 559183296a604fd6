"""Targets that a few categories or flags spell out, as an OR of alarms or a price list does."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from heldout.checks.evidence import Lookup
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Floats, Integers
from heldout.stats.codes import dense

_LEVELS, _MOST_COLUMNS, _PAIRED, _MOST_KEYS = 30, 40, 16, 8
_LEFT = (0.06, 0.01)  # of the target's variance: for classes, and for a quantity
_STEP = 0.97  # a column must leave this share of the error, at most, to join a lookup
_ROWS_A_CELL = 4


def lookup(sample: Subsample, columns: Sequence[str]) -> Lookup | None:
    """A few categories or flags whose values together settle the target."""
    names = [
        name for name in sample.strongest(columns) if 1 < sample.codes[name].max() + 1 <= _LEVELS
    ]
    # One row for each set of copies, or each would look its twin up.
    rows = np.arange(len(sample.y))
    if (copies := sample.dataset.copies) is not None:
        rows = np.unique(copies[sample.rows], return_index=True)[1]
    y, limit = sample.y[rows], _LEFT[not sample.classes]
    codes = {name: sample.codes[name][rows] for name in names[:_MOST_COLUMNS]}
    if len(codes) < 2 or not y.var(axis=0).sum():
        return None

    def cells_of(keys: Sequence[str]) -> Integers:
        cells = np.zeros(len(rows), np.intp)
        for name in keys:
            cells = cells * _LEVELS + codes[name]
        return dense(cells)

    def left_by(keys: Sequence[str]) -> float:
        return _left(cells_of(keys), y)

    pairs = combinations(names[:_PAIRED], 2)
    keys = list(min(pairs, key=lambda pair: _left(codes[pair[0]] * _LEVELS + codes[pair[1]], y)))
    left = left_by(keys)
    while len(keys) < min(_MOST_KEYS, len(codes)):
        cells = cells_of(keys) * _LEVELS
        errors = {name: _left(cells + codes[name], y) for name in codes if name not in keys}
        if errors[best := min(errors, key=errors.__getitem__)] >= _STEP * left:
            break
        keys, left = [*keys, best], errors[best]
    for name in reversed(keys.copy()):
        if (
            len(keys) > 1
            and left_by(fewer := [k for k in keys if k != name]) * _STEP <= left + 1e-9
        ):
            keys = fewer
    cells = cells_of(keys)
    if len(keys) < 2 or left > limit or (cells.max() + 1) * _ROWS_A_CELL > len(rows):
        return None
    used = tuple(name for name in columns if name in keys)
    return Lookup(used, sample.dataset.target.name, len(rows), 1 - left)


def _left(cells: Integers, y: Floats) -> float:
    """The variance left when each row is predicted from the others of its cell, as a share."""
    others, centred = np.bincount(cells)[cells] - 1, y - y.mean(axis=0)
    means = (np.bincount(cells, column)[cells] - column for column in centred.T)
    errors = sum(
        ((c - m / np.maximum(others, 1)) ** 2).sum() for c, m in zip(centred.T, means, strict=True)
    )
    return float(errors / (centred**2).sum())
