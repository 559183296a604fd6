"""Classes that are ranges of a formula, as those of the body mass index are."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit

from heldout.checks.evidence import Cut
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Floats, Integers, Mask
from heldout.stats.codes import dense

_MOST_COLUMNS, _MOST_TERMS, _ROWS_A_TERM = 40, 12, 12
_STEPS, _HOPELESS, _SLIP = 20, 0.08, 3  # of Newton's method; errors to give up at; log odds
_WRONG, _WRONG_NEARBY = 0.025, 0.04  # shares of all rows, and of those beside the cut
_NEARBY, _NEARBY_A_TERM, _WITHIN = 0.1, 9, 0.35  # their share, their number and their distance
_SIDE = 0.15  # of them lie on either side, at least


def cut(sample: Subsample, columns: Sequence[str]) -> Cut | None:
    """A sum or a product of a few columns, whose ranges are the classes.

    Honest classes overlap, or else lie apart. These meet at a sharp edge, with rows on both sides.
    """
    names, x = sample.numbers(columns, min(_MOST_COLUMNS, len(sample.y) // _ROWS_A_TERM))
    if len(names) < 2 or not sample.classes:
        return None
    classes, positive = dense(sample.truth), (x > 0).mean(axis=0) > 1 - _WRONG
    logs = np.log(np.where(x > 0, x, 1)) * positive
    forms: list[tuple[Literal["sum", "product"], Floats]] = [("sum", x), ("product", logs)]
    for operation, terms in forms[: 1 + (positive.sum() > 1)]:
        terms = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), 1e-100)
        above = _upper_classes(terms, classes)
        weights = _boundary(terms, above)
        if np.mean((_scores(terms, weights) > 0) != above) > _allowed(above):
            continue
        heaviest = np.argsort(-np.abs(weights[:-1]))
        for size in range(1, min(_MOST_TERMS, len(names)) + 1):
            few = terms[:, heaviest[:size]]
            scores = _scores(few, _boundary(few, above))
            if _is_sharp(scores, above, size) and _are_ranges(scores, classes):
                used = tuple(sorted((names[at] for at in heaviest[:size]), key=columns.index))
                target = sample.dataset.target.name
                return Cut(used, target, len(above), operation) if size > 1 else None
    return None


def _upper_classes(x: Floats, classes: Integers) -> Mask:
    """The rows above the middle cut, with the classes in the order that parts them best."""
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
        missed = expit(-margins) * (margins > -_SLIP if step >= _STEPS // 2 else 1)
        curvature = (x.T * (missed * (1 - missed))) @ x + ridge
        weights += np.linalg.solve(curvature, x.T @ (sides * missed) - ridge @ weights)
        if step == 4 and np.mean(margins < 0) > _HOPELESS:
            break
    return weights


def _allowed(above: Mask) -> float:
    return min(_WRONG, 0.1 * float(min(above.mean(), 1 - above.mean())))


def _scores(x: Floats, weights: Floats) -> Floats:
    return np.asarray(x @ weights[:-1] + weights[-1])


def _is_sharp(scores: Floats, above: Mask, terms: int) -> bool:
    """Each term lets the boundary bend round a few rows, so more must lie beside it."""
    wrong, smaller = (scores > 0) != above, min(above.sum(), (~above).sum())
    size = max(_NEARBY_A_TERM * (terms + 1), round(min(_NEARBY * len(scores), smaller / 2)))
    nearby = np.argsort(np.abs(scores))[:size]
    is_close = np.abs(scores[nearby]).max() <= _WITHIN * scores.std()
    is_right = wrong[nearby].mean() <= _WRONG_NEARBY and wrong.mean() <= _allowed(above)
    return bool(is_close and is_right and _SIDE < above[nearby].mean() < 1 - _SIDE)


def _are_ranges(scores: Floats, classes: Integers) -> bool:
    """Whether the scores that part the classes in two put all of them in order."""
    sizes = np.bincount(classes)
    order = np.argsort([np.median(scores[classes == code]) for code in range(len(sizes))])
    in_ranges = np.repeat(order, sizes[order])
    return bool(np.mean(classes[np.argsort(scores)] != in_ranges) <= _WRONG * (len(sizes) - 1))
