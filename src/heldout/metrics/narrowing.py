"""What would narrow the interval of a mean of per-item scores."""

import math

import numpy as np

from heldout.core.arrays import Floats
from heldout.metrics.item_means import corrected_mean, is_judged, plain_mean
from heldout.metrics.predictions import Predictions
from heldout.metrics.refits import with_spread
from heldout.metrics.registry import find_metric
from heldout.metrics.runs import run_spread
from heldout.stats.chunks import dot
from heldout.stats.spread import critical


def narrowing(predictions: Predictions, noise: Floats | None, level: float) -> dict[str, float]:
    """The share of its width that twice as many would take off, for each thing that there is.

    `noise` is the variance that each item's value has from having only so many repeats.
    """
    mean, units = find_metric("mean", predictions.task), predictions.units
    if units < 2:
        return {}
    shares, runs = plain_mean(predictions).shares, run_spread(mean, predictions)
    own = with_spread(predictions, mean)[1].variance
    more = "items" if predictions.groups is None else "groups"
    doubled = {more: own / 2}
    if is_judged(predictions):
        # Beyond what grading every item would leave, the variance goes as 1/graded − 1/items.
        graded = corrected_mean(predictions).shares
        share = np.count_nonzero(graded) / predictions.rows
        variance = float(np.var(predictions.truth[graded > 0], ddof=1))
        floor = min(variance * dot(shares, shares), own)
        excess = (own - floor) / (1 - share) if share < 1 else 0.0
        doubled[more] = floor / 2 + excess * (1 - share / 2) if share < 1 else own / 2
        if share < 1:
            doubled["trusted grades"] = floor + excess * max(0.5 - share, 0)
    elif noise is not None:
        doubled["repeats"] = own - min(dot(shares * shares, noise), own) / 2
    of_runs = (critical(level, runs.freedom) / critical(level) * runs.error) ** 2
    after = {name: variance + of_runs for name, variance in doubled.items()}
    if runs.error:
        stretch = critical(level, 2 * runs.freedom + 1) / critical(level)
        after["runs"] = own + (stretch * runs.error) ** 2 / 2
    if not own + of_runs > 0:  # only the allowance for unseen items is left, and that halves
        return {more: 0.5}
    return {name: max(1 - math.sqrt(it / (own + of_runs)), 0) for name, it in after.items()}
