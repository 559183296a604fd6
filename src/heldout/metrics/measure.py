"""One metric on one sample: a finite estimate with its interval, or the reason for none."""

import math

import numpy as np

from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured, Undefined
from heldout.core.wording import count, option
from heldout.metrics.definition import Metric, NoValue
from heldout.metrics.predictions import Sample
from heldout.metrics.registry import find_metric

_WANTED = {
    "prediction": "predicted classes",
    "scores": "scores, not only predicted classes",
    "probabilities": "probabilities: scores from 0 to 1 that add up to 1 over the classes",
}


def check_level(level: float | None) -> None:
    if level is not None and not (isinstance(level, float | np.floating) and 0.5 <= level < 1):
        raise InputError(
            f"{option('level', level)} is not a confidence level. "
            "Give at least 0.5 and less than 1, such as 0.95."
        )


def lacking(sample: Sample, metric: Metric) -> str | None:
    """What the sample would need to give this metric at all."""
    return None if sample.offers(metric.needs) else f"needs {_WANTED[metric.needs]}"


def measure(sample: Sample, metric: str | Metric, level: float | None = 0.95) -> Measured:
    """The metric's value and its interval at this level; with None, the value alone."""
    if isinstance(metric, str):
        metric = find_metric(metric, sample.task)
    rows = sample.rows
    if reason := "there are no rows" if rows == 0 else lacking(sample, metric):
        return Undefined(reason, rows)
    least, most = metric.bounds
    with np.errstate(all="ignore"):
        try:
            value = metric.value(sample)
        except NoValue as error:
            return Undefined(str(error), rows)
        if not math.isfinite(value):
            return Undefined("the numbers are too large to add up", rows)
        value = min(max(value, least), most)
        if level is None:
            return Estimate(value, None, None, "no interval asked for", rows)
        if sample.units < 2:
            unit = "row" if sample.groups is None else "group"
            return Estimate(value, None, None, f"no interval from one {unit}", rows)
        try:
            low, high, method, approximate = metric.interval(sample, value, level)
        except NoValue as error:
            return Estimate(value, None, None, f"no interval: {error}", rows)
    if not math.isfinite(high - low):
        return Estimate(value, None, None, "no interval: the rows vary too widely", rows)
    low, high = max(min(low, value), least), min(max(high, value), most)
    return Estimate(
        value, low, high, method + design_words(sample), rows, approximate or is_dependent(sample)
    )


def design_words(sample: Sample) -> str:
    """What follows a method's name where rows are not plain and independent."""
    words = [
        sample.weights is not None and not sample.counted and "weighted",
        sample.groups is not None and f"over {count(sample.units, 'group')}",
        sample.folds is not None and "cross-validated",
    ]
    return "".join(f", {word}" for word in words if word)


def is_dependent(sample: Sample) -> bool:
    """Folds share training rows, and a few groups say little about how groups differ."""
    return sample.folds is not None or (sample.groups is not None and sample.units < 100)
