"""The variance that comes of folds sharing their training rows.

A row's loss has a part that varies with the rows that its model was fitted on. That part counts
twice, since the row in turn trains the models of those rows, and row-wise intervals count it once.
Its size shows in how two folds' models differ on the rows that both were fitted on.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from heldout.core.arrays import Floats
from heldout.metrics.definition import Metric, NoValue
from heldout.metrics.predictions import Predictions, fold_rows, remembered
from heldout.metrics.runs import samples_of
from heldout.stats.chunks import dot
from heldout.stats.spread import Spread


def inflation(metric: Metric, models: Sequence[Predictions]) -> float:
    """From 1 to 2: the factor on the variance of one model's metric, or of two's difference."""
    if all(model.refits is None for model in models):
        return 1.0
    with np.errstate(all="ignore"):
        try:
            values, spreads = zip(*(with_spread(model, metric) for model in models), strict=True)
        except NoValue:
            return 2.0
        whole = spreads[0]
        if len(models) == 2:
            whole = metric.paired_spread(whole, spreads[1], values)
        drift, missed = np.zeros(1), 0.0
        for sign, model, spread in zip((1, -1), models, spreads, strict=False):
            if (own := _drift(model, metric)) is None:
                missed += spread.variance
            else:
                drift = drift + sign * own * math.sqrt(spread.variance)
        missed += dot(drift, drift)
    return 1 + missed / whole.variance if missed < whole.variance else 2.0


@remembered
def with_spread(predictions: Predictions, metric: Metric) -> tuple[float, Spread]:
    with np.errstate(all="ignore"):
        if len(runs := samples_of(predictions, metric)) > 1:
            values, spreads = zip(*(with_spread(run, metric) for run in runs), strict=True)
            parts = np.mean([spread.parts for spread in spreads], axis=0)
            return sum(values) / len(runs), replace(spreads[0], parts=parts)
        value = metric.value(predictions)
        return value, metric.spread(predictions, value)


@remembered
def _drift(predictions: Predictions, metric: Metric) -> Floats | None:
    """Parts whose squares add up to the share of the variance that is due to the training rows.

    None where that cannot be seen, as in a model that makes no error on its training rows.
    """
    if predictions.refits is None:
        return np.zeros(1)
    if not all(refit.rows and refit.offers(metric.needs) for refit in predictions.refits):
        return None
    try:
        one, other = (with_spread(refit, metric)[1] for refit in predictions.refits)
    except NoValue:
        return None
    if not 0 < (both := one.variance + other.variance) < math.inf:
        return None
    return (one.parts - other.parts) * math.sqrt(len(fold_rows(predictions)) / both)
