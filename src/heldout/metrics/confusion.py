"""The confusion matrix: counted once, then read, differentiated or redrawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.metrics.predictions import Predictions, remembered
from heldout.stats.chunks import tally
from heldout.stats.resampling import generator

_CELLS_DRAWN_SINGLY = 400
_GAMMAS = 500_000  # a budget that sets the number of draws


@dataclass(frozen=True)
class Margins:
    """Each class against the rest. Classes run along the last axis, and draws along any other."""

    tp: Array
    actual: Array
    predicted: Array

    @classmethod
    def of(cls, matrix: Array) -> Margins:
        return cls(matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0))

    @cached_property
    def total(self) -> Array:
        return np.asarray(self.actual.sum(axis=-1, keepdims=True))

    @cached_property
    def tn(self) -> Array:
        return np.asarray(self.total - self.actual - self.predicted + self.tp)


@remembered
def confusion(predictions: Predictions, power: int) -> Floats:
    """Each cell's sum of weights to this power. Rows are actual, and columns predicted."""
    if power != 1 and (predictions.weights is None or predictions.counted):
        return confusion(predictions, 1)
    k, weights = len(predictions.classes), predictions.weights
    weights = weights if weights is None or power == 1 else weights**power
    return tally(predictions.truth, predictions.predicted, (k, k), weights).astype(np.float64)


@remembered
def margins(predictions: Predictions, power: int) -> Margins:
    return Margins.of(confusion(predictions, power))


def cell_influence(counts: Margins, formula: Callable[[Margins], Array]) -> Floats:
    """How far one more unit of weight in each cell moves the formula."""
    k = len(counts.tp)
    # A step along the imaginary axis gives a derivative without any subtraction to lose digits.
    step = 1e-20 * float(counts.total[0])
    sums = np.stack([counts.tp, counts.actual, counts.predicted])
    slopes = []
    for margin in range(3):
        nudged = list(np.broadcast_to(sums[:, None], (3, k, k)))
        nudged[margin] = sums[margin] + 1j * step * np.eye(k)
        slopes.append(np.nan_to_num(formula(Margins(*nudged)).imag / step))
    influence: Floats = np.diag(slopes[0]) + slopes[1][:, None] + slopes[2]
    return influence


@remembered
def redrawn(predictions: Predictions, effect: float) -> tuple[Margins, Margins]:
    """Dirichlet draws of the matrix: with a prior of errors, and with a prior of hits.

    `effect` is the number of rows that count as one.
    """
    counts, squares = confusion(predictions, 1), confusion(predictions, 2) * effect
    k = len(counts)
    typical = np.full(k, squares.sum() / counts.sum())
    np.divide(squares.sum(axis=1), counts.sum(axis=1), out=typical, where=counts.any(axis=1))
    hits = np.eye(k)
    # Half a row a class for two classes. With more, it shrinks as the error of their mean does.
    prior = (2 * k) ** -0.5

    def with_prior(cells: Floats) -> Margins:
        added = prior * cells * typical[:, None]
        return _draw(counts + added, squares + added * typical[:, None])

    return with_prior((1 - hits) / (k - 1)), with_prior(hits)


def _draw(means: Floats, variances: Floats) -> Margins:
    """Gamma draws of each cell. With many classes, the small cells are pooled by row and column."""
    k, random = len(means), generator()
    errors = means * (1 - np.eye(k))
    largest = np.argsort(-errors, axis=None, kind="stable")[: min(_CELLS_DRAWN_SINGLY, k * k - k)]
    actual, predicted = np.divmod(largest, k)
    draws = int(np.clip(_GAMMAS // (len(largest) + 3 * k), 400, 4000))

    def gammas(mean: Floats, variance: Floats) -> Floats:
        """A row a cell and a column a draw."""
        scale = np.divide(variance, mean, out=np.ones_like(mean), where=mean > 0)
        drawn = random.standard_gamma(mean / scale, (draws, len(mean)))
        return np.multiply(drawn.T, scale[:, None], order="C")

    tp = gammas(means.diagonal(), variances.diagonal())
    single = gammas(errors.flat[largest], variances.flat[largest])
    hot = np.eye(k)
    missed, false = hot[actual].T @ single, hot[predicted].T @ single
    errors.flat[largest] = 0
    if errors.any():
        down, across = (gammas(errors.sum(a), (variances * (errors > 0)).sum(a)) for a in (1, 0))
        missed += down
        false += across * (down.sum(axis=0) / across.sum(axis=0).clip(1e-300))
    # Stored class by class, since NumPy is slow to sum along a short last axis.
    return Margins(tp.T, (tp + missed).T, (tp + false).T)
