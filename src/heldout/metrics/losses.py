"""Metrics that are a mean of one loss a row."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.core.wording import count
from heldout.metrics.definition import Interval, Metric, NoValue
from heldout.metrics.predictions import Sample, remembered
from heldout.stats.chunks import CHUNK, summed
from heldout.stats.means import loss_interval, outer_reach, padded_gamma
from heldout.stats.spread import Moments, Spread, critical, effective_count, power_sums, spread_of

Loss = Callable[[Sample, slice], Floats]

_EPSILON = float(np.finfo(np.float64).eps)
_HEAVY_SKEW = 0.3  # of the mean: beyond it a few rows decide the loss


def squared_error(sample: Sample, rows: slice) -> Floats:
    errors = _errors(sample, rows)
    return np.square(errors, out=errors)


def absolute_error(sample: Sample, rows: slice) -> Floats:
    errors = _errors(sample, rows)
    return np.abs(errors, out=errors)


def relative_error(sample: Sample, rows: slice) -> Floats:
    return np.abs(_errors(sample, rows) / sample.truth[rows], dtype=np.float64)


def squared_deviation(sample: Sample, rows: slice) -> Floats:
    deviations = np.subtract(sample.truth[rows], sample.truth_mean, dtype=np.float64)
    return np.square(deviations, out=deviations)


def brier(sample: Sample, rows: slice) -> Floats:
    errors = sample.given_scores[rows].astype(np.float64)
    if errors.ndim == 1:
        errors -= sample.truth[rows]
        return np.square(errors, out=errors)
    errors[np.arange(len(errors)), sample.truth[rows].astype(np.intp)] -= 1
    return np.asarray(np.einsum("ij,ij->i", errors, errors))


def worst_brier(sample: Sample) -> float:
    return 1.0 if sample.task == "binary" else 2.0


def log_loss(sample: Sample, rows: slice) -> Floats:
    scores, truth = sample.given_scores[rows], sample.truth[rows]
    if scores.ndim == 1:
        given = np.abs(np.subtract(scores, truth == 0, dtype=np.float64))
    else:
        given = scores[np.arange(len(scores)), truth.astype(np.intp)].astype(np.float64)
    return np.asarray(-np.log(given.clip(_EPSILON, 1 - _EPSILON, out=given), out=given))


def _errors(sample: Sample, rows: slice) -> Floats:
    return np.subtract(sample.truth[rows], sample.predicted[rows], dtype=np.float64)


def row_losses(sample: Sample) -> Floats:
    """Each row's squared error, Brier loss or, without probabilities, 0 or 1 for its label."""
    if sample.task == "regression":
        return squared_error(sample, slice(None))
    if sample.has_probabilities:
        return brier(sample, slice(None))
    return np.asarray(sample.truth != sample.predicted, dtype=np.float64)


def mean_losses(sample: Sample, losses: Iterable[Loss]) -> list[float]:
    """The means, remembered. Those not yet known share one pass over the rows."""
    wanted = list(losses)
    if new := [loss for loss in dict.fromkeys(wanted) if loss not in sample.memory]:
        if squared_deviation in new:
            _ = sample.truth_mean  # found once, before the threads ask for it

        def add(rows: slice) -> Array:
            return np.array([sample.weighted_sum(loss(sample, rows), rows) for loss in new])

        totals = summed(add, len(sample.truth), _chunk(sample))
        sample.memory.update(zip(new, (totals / sample.total).tolist(), strict=True))
    return [sample.memory[loss] for loss in wanted]


def _chunk(sample: Sample) -> int:
    return CHUNK // (len(sample.classes) if sample.task == "multiclass" else 1)


@dataclass(frozen=True)
class MeanLoss(Metric):
    """The mean of `loss`, or that mean's square `root`.

    `surprise` is the loss of a confident mistake, which a good model's sample may happen to lack.
    `worst` is the most that a row can lose, where that depends on the task.
    """

    _: KW_ONLY
    loss: Loss
    root: bool = False
    surprise: Callable[[Sample], float] | None = None
    worst: Callable[[Sample], float] | None = None

    heavy_tailed: ClassVar[bool] = True

    @property
    def losses(self) -> tuple[Loss, ...]:
        return (self.loss,)

    def value(self, sample: Sample) -> float:
        (mean,) = mean_losses(sample, self.losses)
        if self.loss is relative_error and (zeros := int(np.count_nonzero(sample.truth == 0))):
            raise NoValue(f"the truth is 0 in {count(zeros, 'row')}")
        return math.sqrt(mean) if self.root else mean

    def interval(self, sample: Sample, value: float, level: float) -> Interval:
        (mean,), moments = mean_losses(sample, self.losses), _moments(sample, self)
        low, high = loss_interval(mean, moments, level)
        if self.surprise:
            jump = max(self.surprise(sample) - mean, 0) / sample.rows
            high = max(high, padded_gamma(mean, moments.error, jump, level))
        if self.worst:
            high = min(high, self.worst(sample))
        if self.root:
            low, high = math.sqrt(max(low, 0)), math.sqrt(high)
        return Interval(low, high, "Hall and log-t", abs(moments.skew) > _HEAVY_SKEW)

    def spread(self, sample: Sample, value: float) -> Spread:
        scale = self._slope(value) / sample.total
        return spread_of(self.deviations(sample, slice(None)), sample.groups, scale)

    def paired_spread(self, a: Spread, b: Spread, values: tuple[float, float]) -> Spread:
        if not self.root or not any(values):
            return a.minus(b)
        # √x − √y is (x − y) / (√x + √y), so roots get the same verdict as the means under them.
        one, other = (2 * value / sum(values) for value in values)
        parts = a.parts * one
        parts -= b.parts * other
        return Spread(parts, a.freedom)

    def paired_method(self) -> str:
        return "paired t" if len(self.losses) == 1 else super().paired_method()

    def _slope(self, value: float) -> float:
        """The metric's change for a unit change in the mean of `deviations`."""
        return 0.5 / value if self.root and value else 1.0

    def deviations(self, sample: Sample, rows: slice) -> Floats:
        """Each row's influence on the mean, times the total weight."""
        (mean,), losses = mean_losses(sample, self.losses), self.loss(sample, rows)
        losses -= mean
        return sample.weighted(losses, rows)


@remembered
def _moments(sample: Sample, metric: MeanLoss) -> Moments:
    if sample.groups is not None:
        deviations = metric.deviations(sample, slice(None))
        return spread_of(deviations, sample.groups, 1 / sample.total).moments()
    rows = len(sample.truth)
    effective = rows if sample.weights is None else effective_count(sample.weights)
    freedom = max(effective - 1, 1)
    scale = math.sqrt(effective / freedom) / sample.total

    def add(rows: slice) -> Array:
        parts = metric.deviations(sample, rows)
        parts *= scale
        return power_sums(parts)

    return Moments.of(summed(add, rows, _chunk(sample)), freedom)


@dataclass(frozen=True)
class Explained(MeanLoss):
    """One minus the mean loss over the truth's variance. Its interval is built on the log ratio."""

    @property
    def losses(self) -> tuple[Loss, ...]:
        return self.loss, squared_deviation

    def value(self, sample: Sample) -> float:
        mean, variance = mean_losses(sample, self.losses)
        # The mean of equal numbers can differ from them by rounding.
        if math.sqrt(variance) <= 1e-14 * abs(sample.truth_mean):
            raise NoValue("the truth is the same in every row")
        return 1 - mean / variance

    def interval(self, sample: Sample, value: float, level: float) -> Interval:
        error, skew, freedom, _ = _moments(sample, self)
        below, above = (outer_reach(error, it, critical(level, freedom)) for it in (-skew, skew))
        high, low = 1 - (1 - value) * np.exp([-below, above])
        return Interval(float(low), float(high), "Hall and log-t", abs(skew) > _HEAVY_SKEW)

    def _slope(self, value: float) -> float:
        return value - 1

    def deviations(self, sample: Sample, rows: slice) -> Floats:
        mean, variance = mean_losses(sample, self.losses)
        if mean == 0:
            return np.zeros(len(sample.truth[rows]))
        ratios = self.loss(sample, rows) / mean - squared_deviation(sample, rows) / variance
        return sample.weighted(ratios, rows)
