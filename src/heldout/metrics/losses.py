"""Metrics that are a mean of one loss a row."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Floats
from heldout.core.wording import count
from heldout.metrics.definition import Interval, Metric, NoValue
from heldout.metrics.predictions import Predictions, remembered
from heldout.stats.chunks import CHUNK, summed, weighted_sum
from heldout.stats.means import loss_interval, outer_reach, padded_gamma
from heldout.stats.spread import Moments, Spread, critical, effective_count, power_sums

Loss = Callable[[Predictions, slice], Floats]

_EPSILON = float(np.finfo(np.float64).eps)
_HEAVY_SKEW = 0.3  # of the mean: beyond it a few rows decide the loss
_FAR_APART = 2  # one mean loss over another
_MEDIAN_ROWS = 1_000_000  # of more, evenly spaced ones give the median


def squared_error(predictions: Predictions, rows: slice) -> Floats:
    errors = _errors(predictions, rows)
    return np.square(errors, out=errors)


def absolute_error(predictions: Predictions, rows: slice) -> Floats:
    errors = _errors(predictions, rows)
    return np.abs(errors, out=errors)


def relative_error(predictions: Predictions, rows: slice) -> Floats:
    ratios: Floats = _errors(predictions, rows) / predictions.truth[rows]
    return np.abs(ratios)


def scaled_error(predictions: Predictions, rows: slice) -> Floats:
    scales = np.nan if predictions.scales is None else predictions.scales[rows]
    return absolute_error(predictions, rows) / scales


def no_scales(predictions: Predictions) -> str | None:
    if predictions.scales is None:
        return "it needs the training rows of a study that is split by time"
    return None if predictions.scales.all() else "the target never changes in the training rows"


def poisson_deviance(predictions: Predictions, rows: slice) -> Floats:
    truth, said = predictions.truth[rows], predictions.predicted[rows]
    return np.asarray(2 * special.kl_div(truth.astype(np.float64), said.astype(np.float64)))


def gamma_deviance(predictions: Predictions, rows: slice) -> Floats:
    ratio = np.divide(predictions.truth[rows], predictions.predicted[rows], dtype=np.float64)
    return np.asarray(2 * (ratio - 1 - np.log(ratio)))


def zero_truth(predictions: Predictions) -> str | None:
    return _where("the truth is 0", predictions.truth == 0)


def outside_poisson(predictions: Predictions) -> str | None:
    return _where("the truth is negative", predictions.truth < 0) or _no_mean(predictions)


def outside_gamma(predictions: Predictions) -> str | None:
    return _where("the truth is 0 or less", predictions.truth <= 0) or _no_mean(predictions)


def _no_mean(predictions: Predictions) -> str | None:
    return _where("the prediction is 0 or less", predictions.predicted <= 0)


def _where(fault: str, rows: Array) -> str | None:
    return f"{fault} in {count(int(np.count_nonzero(rows)), 'row')}" if rows.any() else None


def squared_deviation(predictions: Predictions, rows: slice) -> Floats:
    deviations: Floats = np.subtract(
        predictions.truth[rows], predictions.baseline[0], dtype=np.float64
    )
    return np.square(deviations, out=deviations)


def median(rows: Predictions, relative: bool = False) -> float | None:
    """The constant of least absolute error, or of least `relative` error if that is defined."""
    some = slice(None, None, math.ceil(len(rows.truth) / _MEDIAN_ROWS))
    truth = rows.truth[some].astype(np.float64)
    if relative and not truth.all():
        return None
    weights = rows.weighted(1 / np.abs(truth) if relative else np.ones(len(truth)), some)
    if not np.ptp(weights):
        return float(np.median(truth))
    order = truth.argsort()
    running = weights[order].cumsum()
    return float(truth[order[running.searchsorted(running[-1] / 2)]])


def brier(predictions: Predictions, rows: slice) -> Floats:
    return predictions.task.brier(predictions.given_scores[rows], predictions.truth[rows])


def worst_brier(predictions: Predictions) -> float:
    return predictions.task.worst_brier


def log_loss(predictions: Predictions, rows: slice) -> Floats:
    given = predictions.task.of_truth(predictions.given_scores[rows], predictions.truth[rows])
    return np.asarray(-np.log(given.clip(_EPSILON, 1 - _EPSILON, out=given), out=given))


def _errors(predictions: Predictions, rows: slice) -> Floats:
    return np.subtract(predictions.truth[rows], predictions.predicted[rows], dtype=np.float64)


def miss(predictions: Predictions, rows: slice) -> Floats:
    return np.asarray(predictions.truth[rows] != predictions.predicted[rows], dtype=np.float64)


class RowLoss(NamedTuple):
    """A loss that diagnoses a fit: its name in prose, and its value for each row."""

    title: str
    by_row: Loss


# By the name of the metric that is their mean, or one minus it.
ROW_LOSSES = {
    "mse": RowLoss("MSE", squared_error),
    "brier": RowLoss("Brier loss", brier),
    "accuracy": RowLoss("error rate", miss),
    "log_loss": RowLoss("log loss", log_loss),
    "poisson_deviance": RowLoss("Poisson deviance", poisson_deviance),
    "gamma_deviance": RowLoss("gamma deviance", gamma_deviance),
}


def mean_losses(predictions: Predictions, losses: Iterable[Loss]) -> list[float]:
    """The means, remembered. Those not yet known share one pass over the rows."""
    wanted = list(losses)
    if new := [loss for loss in dict.fromkeys(wanted) if loss not in predictions.memory]:
        if squared_deviation in new:
            _ = predictions.baseline  # found once, before the threads ask for it

        def add(rows: slice) -> Array:
            return np.array(
                [weighted_sum(loss(predictions, rows), predictions.weights, rows) for loss in new]
            )

        totals = summed(add, len(predictions.truth), _chunk(predictions))
        predictions.memory.update(zip(new, (totals / predictions.total).tolist(), strict=True))
    return [predictions.memory[loss] for loss in wanted]


def _chunk(predictions: Predictions) -> int:
    return CHUNK // (len(predictions.task.scored_classes) or 1)


@dataclass(frozen=True)
class MeanLoss(Metric):
    """The mean of `loss`, or that mean's square `root`.

    `surprise` is the loss of a confident mistake, which a good model's sample may happen to lack.
    `worst` is the most that a row can lose, where that depends on the task.
    `centre` finds the constant that loses least, where that is not the mean.
    `outside` says which rows have no loss, if any do.
    `on_request` keeps it out of the usual table.
    """

    _: KW_ONLY
    loss: Loss
    root: bool = False
    surprise: Callable[[Predictions], float] | None = None
    worst: Callable[[Predictions], float] | None = None
    centre: Callable[[Predictions], float | None] | None = None
    outside: Callable[[Predictions], str | None] | None = None
    on_request: bool = False

    heavy_tailed: ClassVar[bool] = True

    @property
    def losses(self) -> tuple[Loss, ...]:
        return (self.loss,)

    def usual_for(self, predictions: Predictions) -> bool:
        if self.loss is scaled_error and predictions.scales is None:
            return False
        return not self.on_request and super().usual_for(predictions)

    def value(self, predictions: Predictions) -> float:
        (mean,) = mean_losses(predictions, self.losses)
        if self.outside and (reason := self.outside(predictions)):
            raise NoValue(reason)
        return math.sqrt(mean) if self.root else mean

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        (mean,), moments = mean_losses(predictions, self.losses), _moments(predictions, self)
        low, high = loss_interval(mean, moments, level)
        if predictions.in_time and mean > 0:  # a few blocks cannot show a skew toward zero
            low = mean * math.exp(-critical(level, moments.freedom) * moments.error / mean)
        if self.surprise and (surprise := self.surprise(predictions)):
            jump = max(surprise - mean, 0) / predictions.rows
            high = max(high, padded_gamma(mean, moments.error, jump, level))
        if self.worst:
            high = min(high, self.worst(predictions))
        if self.root:
            low, high = math.sqrt(max(low, 0)), math.sqrt(high)
        return Interval(low, high, "Hall and log-t", abs(moments.skew) > _HEAVY_SKEW)

    def spread(self, predictions: Predictions, value: float) -> Spread:
        scale = self._slope(value) / predictions.total
        return predictions.spread(self.deviations(predictions, slice(None)), scale)

    def best_constant(self, rows: Predictions) -> float | None:
        return self.centre(rows) if self.centre else None

    def paired_spread(self, a: Spread, b: Spread, values: tuple[float, float]) -> Spread:
        plain = self._plain_difference(a, b, values)
        if a.shares is None or min(losses := [self._loss_of(value) for value in values]) <= 0:
            return plain
        # In time, hard and easy periods move both losses together, and cancel in their ratio.
        scale = losses[1] * special.exprel(math.log(losses[0] / losses[1]))
        ratio = replace(a, parts=(a.parts / losses[0] - b.parts / losses[1]) * scale)
        if (max(losses) / min(losses)) ** (1 + self.root) < _FAR_APART:
            return ratio
        # Far apart they need not move together, and one hard period would swamp the smaller.
        return min(ratio, plain, key=lambda spread: spread.in_blocks().variance)

    def _plain_difference(self, a: Spread, b: Spread, values: tuple[float, float]) -> Spread:
        if not self.root or not any(values):
            return a.minus(b)
        # √x − √y is (x − y) / (√x + √y), so roots get the same verdict as the means under them.
        one, other = (2 * value / sum(values) for value in values)
        parts = a.parts * one
        parts -= b.parts * other
        return replace(a, parts=parts)

    def paired_method(self) -> str:
        return "paired t" if len(self.losses) == 1 else super().paired_method()

    def _loss_of(self, value: float) -> float:
        return value

    def _slope(self, value: float) -> float:
        """The metric's change for a unit change in the mean of `deviations`."""
        return 0.5 / value if self.root and value else 1.0

    def deviations(self, predictions: Predictions, rows: slice) -> Floats:
        """Each row's influence on the mean, times the total weight."""
        (mean,), losses = mean_losses(predictions, self.losses), self.loss(predictions, rows)
        losses -= mean
        return predictions.weighted(losses, rows)


@remembered
def _moments(predictions: Predictions, metric: MeanLoss) -> Moments:
    if predictions.groups is not None:
        deviations = metric.deviations(predictions, slice(None))
        return predictions.spread(deviations, 1 / predictions.total).moments()
    rows = len(predictions.truth)
    effective = rows if predictions.weights is None else effective_count(predictions.weights)
    freedom = max(effective - 1, 1)
    scale = math.sqrt(effective / freedom) / predictions.total

    def add(rows: slice) -> Array:
        parts = metric.deviations(predictions, rows)
        parts *= scale
        return power_sums(parts)

    return Moments.of(summed(add, rows, _chunk(predictions)), freedom)


@dataclass(frozen=True)
class Explained(MeanLoss):
    """One minus the mean loss over the truth's variance. Its interval is built on the log ratio."""

    @property
    def losses(self) -> tuple[Loss, ...]:
        return self.loss, squared_deviation

    def value(self, predictions: Predictions) -> float:
        mean, variance = mean_losses(predictions, self.losses)
        # The mean of equal numbers can differ from them by rounding.
        if math.sqrt(variance) <= 1e-14 * abs(predictions.baseline[0]):
            raise NoValue("the truth is the same in every row")
        return 1 - mean / variance

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        error, skew, freedom, _ = _moments(predictions, self)
        skew = 0.0 if predictions.in_time else skew  # a few blocks cannot show it
        below, above = (
            outer_reach(error, lean, critical(level, freedom)) for lean in (-skew, skew)
        )
        high, low = 1 - (1 - value) * np.exp([-below, above])
        return Interval(float(low), float(high), "Hall and log-t", abs(skew) > _HEAVY_SKEW)

    def _loss_of(self, value: float) -> float:
        return 1 - value

    def _slope(self, value: float) -> float:
        return value - 1

    def deviations(self, predictions: Predictions, rows: slice) -> Floats:
        mean, variance = mean_losses(predictions, self.losses)
        if mean == 0:
            return np.zeros(len(predictions.truth[rows]))
        ratios = (
            self.loss(predictions, rows) / mean - squared_deviation(predictions, rows) / variance
        )
        return predictions.weighted(ratios, rows)
