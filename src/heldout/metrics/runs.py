"""The variance that comes of training or running one method again, as with another seed."""

import math
from typing import NamedTuple

import numpy as np

from heldout.metrics.definition import Metric
from heldout.metrics.predictions import Predictions, remembered
from heldout.stats.spread import critical

_LONE_RUN = 1.5  # its variance cannot be seen, and is taken to be so many times the other's


class RunSpread(NamedTuple):
    """The standard error of a mean over runs, or of two such means' difference."""

    error: float = 0.0
    freedom: float = math.inf

    def widened(self, value: float, low: float, high: float, level: float) -> tuple[float, float]:
        """Reaches add in quadrature, so that many rows cannot make up for few runs."""
        if not self.error:
            return low, high
        reach = critical(level, self.freedom) * self.error
        return value - math.hypot(value - low, reach), value + math.hypot(high - value, reach)


def samples_of(predictions: Predictions, metric: Metric) -> tuple[Predictions, ...]:
    """The samples over which the metric is averaged: each run, or else just the one."""
    return predictions.runs if predictions.runs and not metric.pools_runs else (predictions,)


@remembered
def run_values(predictions: Predictions, metric: Metric) -> list[float]:
    with np.errstate(all="ignore"):
        return [metric.of_run(run) for run in predictions.runs]


def run_spread(metric: Metric, *models: Predictions) -> RunSpread:
    """By Welch's rule, which trusts a few runs too much where they happen to agree.

    So the model with fewer runs is taken to vary at least as much as the other.
    """
    if not (several := [run_values(model, metric) for model in models if model.runs]):
        return RunSpread()
    several.sort(key=len, reverse=True)
    variances = [float(np.var(values, ddof=1)) for values in several]
    if len(several[-1]) < len(several[0]):
        variances[-1] = max(variances)
    parts = [variance / len(values) for variance, values in zip(variances, several, strict=True)]
    if not (total := sum(parts)) > 0:
        return RunSpread()
    freedom = 1 / sum((p / total) ** 2 / (len(v) - 1) for p, v in zip(parts, several, strict=True))
    lone = (len(models) - len(several)) * _LONE_RUN * variances[0]
    return RunSpread(math.sqrt(total + lone), freedom)
