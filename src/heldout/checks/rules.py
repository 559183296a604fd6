"""Targets that a few columns spell out by a rule: a lookup, or a formula cut into classes."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.special import expit

from heldout.checks.evidence import Cut, Lookup
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Floats, Integers, Mask
from heldout.stats.codes import dense

_LEVELS, _MOST_COLUMNS, _PAIRED, _MOST_KEYS = 30, 40, 16, 8
_LEFT = (0.06, 0.01)  # of the target's variance: for classes, and for a quantity
_STEP = 0.97  # a column must leave this share of the error, at most, to join a lookup
_ROWS_A_CELL = 4
_MOST_TERMS, _ROWS_A_TERM, _STEPS = 6, 12, 14
_WRONG, _WRONG_NEARBY = 0.025, 0.04  # shares of all rows, and of those beside the cut
_NEARBY, _FEWEST_NEARBY, _WITHIN = 0.1, 25, 0.3  # their share, their number, and their distance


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


def cut(sample: Subsample, columns: Sequence[str]) -> Cut | None:
    """A sum or a product of a few columns, whose ranges are the classes.

    Honest classes overlap, or else lie apart. These meet at a sharp edge, with rows on both sides.
    """
    names, x = sample.numbers(columns, min(_MOST_COLUMNS, len(sample.y) // _ROWS_A_TERM))
    if len(names) < 2 or not sample.classes:
        return None
    positive = (x > 0).mean(axis=0) > 1 - _WRONG
    logs = np.log(np.where(x > 0, x, 1)) * positive
    forms: list[tuple[Literal["sum", "product"], Floats]] = [("sum", x), ("product", logs)]
    for operation, terms in forms[: 1 + (positive.sum() > 1)]:
        terms = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), 1e-100)
        above = _upper_classes(terms, sample.truth.astype(np.intp))
        weights = _boundary(terms, above)
        if _wrong(terms, weights, above).mean() > _allowed(above):
            continue
        heaviest = np.argsort(-np.abs(weights[:-1]))
        for size in range(1, min(_MOST_TERMS, len(names)) + 1):
            few = terms[:, heaviest[:size]]
            if _is_sharp(few, _boundary(few, above), above):
                used = tuple(
                    name for name in columns if name in {names[at] for at in heaviest[:size]}
                )
                return (
                    Cut(used, sample.dataset.target.name, len(above), operation)
                    if size > 1
                    else None
                )
    return None


def _upper_classes(x: Floats, classes: Integers) -> Mask:
    """The rows above the middle cut, with the classes in the order that parts them best."""
    classes = dense(classes)
    sizes = np.bincount(classes)
    means = np.stack([np.bincount(classes, column) for column in x.T], axis=1) / sizes[:, None]
    spread = np.linalg.pinv(x.T @ x, hermitian=True)
    weighted = means * np.sqrt(sizes)[:, None]
    order = np.argsort(np.linalg.eigh(weighted @ spread @ weighted.T)[1][:, -1] / np.sqrt(sizes))
    middle = np.abs(sizes[order].cumsum()[:-1] - len(classes) / 2).argmin()
    return np.isin(classes, order[middle + 1 :])


def _boundary(x: Floats, above: Mask) -> Floats:
    """Logistic weights and intercept. Rows far on the wrong side are slips, and are left out."""
    x = np.column_stack([x, np.ones(len(x))])
    weights, ridge, sides = np.zeros(x.shape[1]), 1e-5 * np.eye(x.shape[1]), 2 * above - 1
    for step in range(_STEPS):
        margins = sides * (x @ weights)
        kept = margins >= min(0, np.quantile(margins, _WRONG)) if step > 3 else margins > -np.inf
        missed = expit(-margins) * kept
        curvature = (x.T * (missed * (1 - missed))) @ x + ridge
        weights += np.linalg.solve(curvature, x.T @ (sides * missed) - ridge @ weights)
        if step == 3 and np.mean(margins < 0) > 4 * _allowed(above):
            break
    return weights


def _allowed(above: Mask) -> float:
    return min(_WRONG, 0.1 * float(min(above.mean(), 1 - above.mean())))


def _wrong(x: Floats, weights: Floats, above: Mask) -> Mask:
    return np.asarray((x @ weights[:-1] + weights[-1] > 0) != above)


def _is_sharp(x: Floats, weights: Floats, above: Mask) -> bool:
    scores, wrong = x @ weights[:-1] + weights[-1], _wrong(x, weights, above)
    size = max(_FEWEST_NEARBY, round(min(_NEARBY * len(x), above.sum(), (~above).sum())))
    nearby = np.argsort(np.abs(scores))[:size]
    is_close = np.abs(scores[nearby]).max() <= _WITHIN * scores.std()
    is_right = wrong[nearby].mean() <= _WRONG_NEARBY and wrong.mean() <= _allowed(above)
    return bool(is_close and is_right and 0.15 < above[nearby].mean() < 0.85)
