"""The mean of per-item scores, corrected by trusted grades where a judge gave them."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from heldout.core.arrays import Floats, Mask
from heldout.data.task import PerItem, Task
from heldout.metrics.definition import Interval, Metric, NoValue
from heldout.metrics.predictions import Predictions, remembered
from heldout.stats.chunks import dot
from heldout.stats.means import loss_interval, outer_reach
from heldout.stats.paired import Ends
from heldout.stats.scales import Scale, ScaledMean
from heldout.stats.spread import Moments, Spread, clumping, effective_count, spread_of

FEWEST_TRUSTED = 5
_LEAST_OF_A_GROUP = 0.5  # scattered failures do not show that no group fails as a whole


class Parts(NamedTuple):
    """A mean, each item's influence on it, and each item's share of the evidence."""

    value: float
    influence: Floats
    shares: Floats


@dataclass(frozen=True)
class ItemMean(Metric):
    """So much of the mean of the values as `given`, and so much of the `corrected` mean.

    Without a judge the two are the same. Its bounds and direction come from the task.
    """

    _: KW_ONLY
    given: int = 0
    corrected: int = 0

    heavy_tailed: ClassVar[bool] = True
    pools_runs: ClassVar[bool] = True

    def suited_to(self, task: Task) -> Metric:
        assert isinstance(task, PerItem)
        if self.given and self.corrected:
            width = task.scale[1] - task.scale[0]
            return replace(self, bounds=(-width, width))
        return replace(self, bounds=task.scale, better=task.better)

    def usual_for(self, predictions: Predictions) -> bool:
        return super().usual_for(predictions) and (not self.given or is_judged(predictions))

    def value(self, predictions: Predictions) -> float:
        return _parts(predictions, self).value

    def of_run(self, run: Predictions) -> float:
        return (self.given + self.corrected) * plain_mean(run).value  # it may have no trusted grade

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        parts, (least, most) = _parts(predictions, self), self.bounds
        low, high = _ends(predictions, parts, self.bounds, _LEAST_OF_A_GROUP)(level)
        powered = ", prediction-powered" * bool(self.corrected and is_judged(predictions))
        if math.isfinite(most - least):
            return Interval(low, high, "padded Beta" + powered)
        moments = self.spread(predictions, value).moments()
        if moments.error <= 1e-14 * abs(value):
            raise NoValue("the values are all equal, and their scale is not known")
        below, above = _open_ends(value, moments, self.bounds, level)
        return Interval(min(low, below), max(high, above), "Hall and t" + powered, True)

    def spread(self, predictions: Predictions, value: float) -> Spread:
        parts = _parts(predictions, self)
        spread = predictions.spread(parts.influence)
        freedom = max(effective_count(parts.shares) - 1, 1)
        return replace(spread, freedom=min(spread.freedom, freedom))

    def right_rows(self, predictions: Predictions) -> Mask | None:
        right: Mask = predictions.predicted == 1
        is_plain = self.bounds == (0, 1) and not is_judged(predictions)
        return right if is_plain and np.array_equal(right, predictions.predicted) else None

    def paired_ends(self, a: Predictions, b: Predictions) -> tuple[Ends, str] | None:
        width = self.bounds[1] - self.bounds[0]
        if math.isinf(width):
            if not (a.predicted == b.predicted).any():
                return None
            # Ties mean steps, as in ratings, where a few items may happen to show no change at all.
            width = float(np.ptp([a.predicted, b.predicted])) or math.nan
        one, other = _parts(a, self), _parts(b, self)
        shares = min(one.shares, other.shares, key=effective_count)
        gap = Parts(one.value - other.value, one.influence - other.influence, shares)
        scale = (-width, width)
        plain, wary = _scaled(a, gap), _ends(a, gap, scale)

        def ends(level: float) -> tuple[float, float]:
            """Either of two equal models may lose a whole group, so the test ignores that."""
            (low, high), (lower, higher) = plain.interval(scale, level), wary(level)
            return low if low > 0 else lower, high if high < 0 else higher

        return wary if a.groups is None else ends, "paired padded Beta"

    def paired_method(self) -> str:
        return "paired t"


def is_judged(predictions: Predictions) -> bool:
    return isinstance(predictions.task, PerItem) and predictions.task.judged


@remembered
def _parts(predictions: Predictions, metric: ItemMean) -> Parts:
    given = plain_mean(predictions)
    if metric.given and not is_judged(predictions):
        raise NoValue("there are no trusted grades")
    if not (metric.corrected and is_judged(predictions)):
        return given
    value, influence, shares = corrected_mean(predictions)
    return Parts(
        metric.given * given.value + metric.corrected * value,
        metric.given * given.influence + metric.corrected * influence,
        shares,
    )


def _mean(values: Floats, weights: Floats) -> Parts:
    shares = weights / weights.sum()
    mean = dot(values, weights) / float(weights.sum())
    return Parts(mean, (values - mean) * shares, shares)


@remembered
def plain_mean(predictions: Predictions) -> Parts:
    return _mean(predictions.predicted, predictions.weighted(np.ones(predictions.rows)))


@remembered
def corrected_mean(predictions: Predictions) -> Parts:
    """PPI++: the trusted grades' mean, moved as far as the judge finds their items unusual."""
    is_trusted = predictions.task.is_known(predictions.truth)
    if (trusted := int(is_trusted.sum())) < FEWEST_TRUSTED:
        raise NoValue(f"fewer than {FEWEST_TRUSTED} items have a trusted grade")
    weights, everyone = predictions.weighted(is_trusted * 1.0), plain_mean(predictions)
    grades = _mean(np.where(is_trusted, predictions.truth, 0), weights)
    judge = _mean(predictions.predicted, weights)
    spread = dot(judge.influence, judge.influence)
    trust = min(max(dot(judge.influence, grades.influence) / spread, 0), 1) if spread else 0.0
    # Two numbers were fitted to these grades, which leaves their residuals too small.
    slack = math.sqrt(1 + 2 * (1 - trusted / predictions.rows) / (trusted - 2))
    return Parts(
        grades.value + trust * (everyone.value - judge.value),
        trust * everyone.influence + slack * (grades.influence - trust * judge.influence),
        grades.shares,
    )


def _ends(predictions: Predictions, parts: Parts, scale: Scale, least: float = 0.0) -> Ends:
    if predictions.groups is None:
        return partial(_scaled(predictions, parts).interval, scale)
    below, above = (_scaled(predictions, parts, end, least) for end in scale)
    return lambda level: (below.interval(scale, level)[0], above.interval(scale, level)[1])


def _scaled(
    predictions: Predictions, parts: Parts, end: float | None = None, least: float = 0.0
) -> ScaledMean:
    """With the `end` of the scale that is being found, a group may be unseen there.

    `least` is the smallest share of a group to allow for.
    """
    variance, size = spread_of(parts.influence, None).variance, effective_count(parts.shares)
    if predictions.groups is None:
        return ScaledMean(parts.value, math.sqrt(variance), size)
    effect, freedom = clumping(parts.influence, parts.shares, predictions.groups)
    unseen = effect  # the items that one unseen value stands for
    if end is not None and end != parts.value:
        # Only items near that end can show whether such values come singly or by the group.
        own = parts.shares > 0
        nearness = (parts.influence[own] / parts.shares[own] / (end - parts.value)).clip(0, 1)
        seen = float(np.sum(nearness**4))
        whole = size / effective_count(np.bincount(predictions.groups, parts.shares))
        unseen = max(effect, (seen * effect + whole) / (seen + 1), least * whole)
    return ScaledMean(parts.value, math.sqrt(variance * effect), size / unseen, freedom)


def _open_ends(value: float, moments: Moments, scale: Scale, level: float) -> tuple[float, float]:
    """Away from a scale's only end, values are taken to trail off as losses do."""
    least, most = scale
    if math.isfinite(least):
        low, high = loss_interval(value - least, moments, level)
        return least + low, least + high
    if math.isfinite(most):
        low, high = loss_interval(most - value, moments._replace(skew=-moments.skew), level)
        return most - high, most - low
    error, skew, t = moments.error, moments.skew, moments.tail_critical(level)
    return value - outer_reach(error, -skew, t), value + outer_reach(error, skew, t)
