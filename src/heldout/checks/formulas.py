"""Columns from which the target can be worked out exactly, as a sum, a product or a share."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from heldout.checks.evidence import Formula, Operation
from heldout.checks.subsample import Subsample
from heldout.core.arrays import Floats, Mask

_EXACT = 1e-4  # of the target's variance
_MOST_COLUMNS = 200
_MOST_TERMS = 30
_KEPT, _ROUNDS = 0.8, 5  # a formula may be broken in some rows, which are trimmed in rounds
_FEWEST_SHARE, _KEPT_OF_CLASSES = 0.25, 0.97
_WORSE = 3  # times the error, without a term
_ROUNDED = 0.01  # a weight this near 1 is 1


def formula(sample: Subsample, columns: list[str]) -> Formula | None:
    """The columns of an exact formula for the target, if there is one."""
    names, x = sample.numbers(columns, min(_MOST_COLUMNS, len(sample.rows) // 4))
    if len(names) < 2:
        return None
    target = sample.dataset.target
    y = target.values[sample.rows].astype(np.float64)
    for kind, terms, total in islice(_forms(x, y), 1 if sample.classes else None):
        if len(total) < max(_FEWEST_SHARE * len(y), 3 * len(names)) or not np.ptp(total):
            continue
        weights, exact = _exact_fit(terms, total)
        used = np.flatnonzero(weights)
        # A few flags match most rows of a few classes by chance.
        if len(used) >= 2 and (exact.mean() >= _KEPT_OF_CLASSES or not sample.classes):
            terms_used = tuple(name for name in columns if name in {names[at] for at in used})
            weighted = not np.allclose(np.abs(weights[used]), 1, atol=_ROUNDED)
            return Formula(terms_used, target.name, int(exact.sum()), kind, weighted, len(exact))
    return None


def _forms(x: Floats, y: Floats) -> Iterator[tuple[Operation, Floats, Floats]]:
    """Each formula as a sum, on the rows where it can hold."""
    yield "sum", x, y
    logs, positive = np.log(np.where(x > 0, x, 1)), y > 0
    yield "product", logs[positive], np.log(y[positive])
    if np.mean(y == 0) > 1 - _KEPT:  # a difference is often cut off there
        yield "sum", x[positive], y[positive]
    yield "log of a product", logs, y
    if y.min() >= 0 and y.max() <= (whole := 1 if y.max() <= 1 else 100):
        inside = positive & (y < whole)
        yield "share", logs[inside], np.log(y[inside] / (whole - y[inside]))


def _exact_fit(x: Floats, y: Floats) -> tuple[Floats, Mask]:
    """The weights of the fewest columns that give `y`, and the rows where they do; or zeros."""
    weights, rows = np.zeros(x.shape[1]), np.ones(len(y), bool)
    for _ in range(_ROUNDS):
        fitted, errors = _least_squares(x, y, rows)
        if errors[rows].mean() < _EXACT * y[rows].var():
            break
        rows = errors <= np.quantile(errors, _KEPT)
    else:
        return weights, rows
    unusual = y != np.median(y)
    if np.count_nonzero(rows & unusual) < unusual.sum() / 2:
        return weights, rows
    limit = _EXACT * y[rows].var()
    sizes = np.abs(fitted) * x[rows].std(axis=0)
    used = [at for at in np.argsort(sizes) if sizes[at] ** 2 > limit / 100]
    # Columns that move together can nearly stand in for each other, and still all be terms.
    needed = min(limit, max(_WORSE * errors[rows].mean(), limit * 1e-6))
    for at in list(used) if len(used) <= _MOST_TERMS else ():
        fewer = [other for other in used if other != at]
        if _least_squares(x[:, fewer], y, rows)[1][rows].mean() < needed:
            used = fewer
    weights[used], errors = _least_squares(x[:, used], y, rows)
    return weights, errors < 25 * limit


def _least_squares(x: Floats, y: Floats, rows: Mask) -> tuple[Floats, Floats]:
    """Weights fitted on some rows, and the squared error in every row."""
    scale = x[rows].std(axis=0)
    scale[scale == 0] = 1
    x, y = (x - x[rows].mean(axis=0)) / scale, y - y[rows].mean()
    known = x[rows]
    ridge = 1e-10 * len(known) * np.eye(x.shape[1])
    weights = np.linalg.solve(known.T @ known + ridge, known.T @ y[rows])
    return weights / scale, (y - x @ weights) ** 2
