"""One metric on one sample: a finite estimate with its interval, or the reason for none."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured, Undefined
from heldout.core.wording import count, option
from heldout.metrics.definition import Interval, Metric, NoValue
from heldout.metrics.losses import MeanLoss, mean_losses
from heldout.metrics.predictions import Predictions
from heldout.metrics.refits import inflation
from heldout.metrics.registry import find_metric
from heldout.metrics.runs import run_spread, samples_of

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


def lacking(predictions: Predictions, metric: Metric) -> str | None:
    """What the sample would need to give this metric at all."""
    return None if predictions.offers(metric.needs) else f"needs {_WANTED[metric.needs]}"


def usable_metric(models: Collection[Predictions], *wanted: object) -> Metric:
    """The first of the wanted metrics, and then of the task's usual ones, that all can give."""
    task = next(iter(models)).task
    choices = [find_metric(name, task) for name in (*wanted, *task.metrics)]
    usable = (metric for metric in choices if all(model.offers(metric.needs) for model in models))
    return next(usable, choices[0])


def measure(predictions: Predictions, metric: str | Metric, level: float | None = 0.95) -> Measured:
    """The metric's value and its interval at this level; with None, the value alone."""
    if isinstance(metric, str):
        metric = find_metric(metric, predictions.task)
    rows = predictions.rows
    if reason := "there are no rows" if rows == 0 else lacking(predictions, metric):
        return Undefined(reason, rows)
    (least, most), samples = metric.bounds, samples_of(predictions, metric)
    with np.errstate(all="ignore"):
        try:
            values = [metric.value(sample) for sample in samples]
        except NoValue as error:
            return Undefined(str(error), rows)
        if not math.isfinite(value := sum(values) / len(values)):
            return Undefined("the numbers are too large to add up", rows)
        value = min(max(value, least), most)
        if level is None:
            return Estimate(value, None, None, "no interval asked for", rows)
        if predictions.units < 2:
            unit = predictions.task.unit if predictions.groups is None else "group"
            return Estimate(value, None, None, f"no interval from one {unit}", rows)
        try:
            low, high, method, approximate = _interval(samples, values, metric, level)
        except NoValue as error:
            return Estimate(value, None, None, f"no interval: {error}", rows)
    if not math.isfinite(high - low):
        return Estimate(value, None, None, "no interval: the rows vary too widely", rows)
    if (stretch := math.sqrt(shared_training(metric, predictions))) > 1:
        low, high = (value + (end - value) * stretch for end in (low, high))
    low, high = run_spread(metric, predictions).widened(value, low, high, level)
    low, high = max(min(low, value), least), min(max(high, value), most)
    return Estimate(
        value,
        low,
        high,
        method + design_words(predictions),
        rows,
        approximate or is_dependent(predictions),
    )


def _interval(
    samples: Sequence[Predictions], values: Sequence[float], metric: Metric, level: float
) -> Interval:
    """Runs share their rows, so chance in the rows moves their mean about as far as each one."""
    least, most = metric.bounds
    each = [
        metric.interval(sample, min(max(value, least), most), level)
        for sample, value in zip(samples, values, strict=True)
    ]
    low, high = (sum(interval[:2][end] for interval in each) / len(each) for end in (0, 1))
    return each[0]._replace(low=low, high=high)


def measure_all(
    predictions: Predictions, chosen: Sequence[Metric], level: float | None
) -> dict[str, Measured]:
    means = [m for m in chosen if isinstance(m, MeanLoss) and predictions.offers(m.needs)]
    if means and predictions.rows:
        with np.errstate(all="ignore"):
            mean_losses(predictions, (loss for metric in means for loss in metric.losses))
    return {metric.name: measure(predictions, metric, level) for metric in chosen}


def shared_training(metric: Metric, *models: Predictions) -> float:
    """The `inflation`. For a user's metric, which is slow to resample, that of the usual one."""
    return inflation(metric if metric.built_in else usable_metric(models), models)


def design_words(predictions: Predictions) -> str:
    """What follows a method's name where rows are not plain and independent."""
    units = "consecutive blocks" if predictions.in_time else count(predictions.units, "group")
    words = [
        predictions.weights is not None and not predictions.counted and "weighted",
        predictions.groups is not None and f"over {units}",
        predictions.folds is not None and "cross-validated",
        bool(predictions.runs) and "allowing for runs",
    ]
    return "".join(f", {word}" for word in words if word)


def is_dependent(predictions: Predictions) -> bool:
    """Folds share training rows, and a few groups say little about how groups differ."""
    return predictions.folds is not None or (
        predictions.groups is not None and (predictions.units < 100 or predictions.in_time)
    )
