"""Heavy-tailed errors: how large one may be that a sample lacks, and when a few decide a score."""

import math
from dataclasses import replace

import numpy as np

from heldout.core.arrays import Floats
from heldout.core.wording import Advice, Option
from heldout.metrics.definition import Metric
from heldout.metrics.losses import MeanLoss, absolute_error, squared_error
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.stats.spread import effective_count

_MORE_ROWS = 10
_HEAVIEST = 0.5  # Hill's index, beyond which errors have no variance
_HEAVY_KURTOSIS = 6  # that of Laplace's distribution; a normal one has 3
_ENOUGH_CARRIERS = 30  # rows that make up the variance, from which its tail is well sampled
_WORST_SHARE = 0.02


def largest_error(predictions: Predictions) -> float:
    """0 for classes, whose losses have their own allowance."""
    return float(_sizes(predictions).max())


def with_tail(predictions: Predictions) -> Predictions:
    """Allowing for the largest error to expect in ten times the rows, by Hill's tail index."""
    sizes = _sizes(predictions)
    first = max(len(sizes) - math.isqrt(len(sizes)) - 1, 0)
    top = np.sort(np.partition(sizes, first)[first:])
    index = np.log(top[1:] / top[0]).mean() if len(top) > 1 and top[0] > 0 else _HEAVIEST
    return replace(predictions, unseen_error=float(top[-1] * _MORE_ROWS ** min(index, _HEAVIEST)))


def caution(predictions: Predictions, metric: Metric, rows: str, level: float) -> Advice | None:
    """What to say beside a metric of squared errors, where a few of these `rows` decide it."""
    if not (isinstance(metric, MeanLoss) and metric.loss is squared_error):
        return None
    if not (sizes := np.sort(_sizes(predictions)))[-1] > 0:
        return None
    squares = (sizes / sizes[-1]) ** 2
    kurtosis = len(squares) / effective_count(squares)
    if kurtosis <= _HEAVY_KURTOSIS or effective_count(squares**2) >= _ENOUGH_CARRIERS:
        return None
    worst = math.ceil(_WORST_SHARE * len(squares))
    return Advice(
        f"A few large errors decide {metric.title}: {worst:,} of the {len(squares):,} {rows} "
        f"{'makes' if worst == 1 else 'make'} {squares[-worst:].sum() / squares.sum():.0%} of the "
        "squared error. New rows may hold larger ones, so its interval can be too narrow. MAE "
        f"depends less on them, and is {measure(predictions, 'mae', level)} on those rows.",
        "{} ranks by it.",
        (Option("metric", ("mae",)),),
    )


def _sizes(predictions: Predictions) -> Floats:
    return np.zeros(1) if predictions.classes else absolute_error(predictions, slice(None))
