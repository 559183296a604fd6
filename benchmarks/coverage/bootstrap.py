"""The percentile bootstrap that heldout's intervals are set beside, on all resamples at once."""

import numpy as np

from heldout.metrics.areas import Area
from heldout.metrics.confusion import Margins
from heldout.metrics.rates import CountMetric

RESAMPLES = 200


def percentile_intervals(sample, metrics, random):
    """A (low, high) for each metric. Groups are resampled whole, and folds are pooled."""
    unit = np.arange(sample.rows) if sample.groups is None else sample.groups
    units = unit.max() + 1
    picks = random.integers(units, size=(RESAMPLES, units)) + units * np.arange(RESAMPLES)[:, None]
    times = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    weights = sample.weighted(times[:, unit].astype(float))
    with np.errstate(all="ignore"):
        draws = [_values(sample, metric, weights) for metric in metrics]
    kept = [values[np.isfinite(values)] for values in draws]
    return [np.quantile(v, [0.025, 0.975]) if len(v) else (np.nan, np.nan) for v in kept]


def _values(sample, metric, weights):
    if isinstance(metric, CountMetric):
        hot = np.eye(len(sample.classes))
        actual, predicted = hot[sample.truth], hot[sample.predicted.astype(int)]
        return metric.of(Margins(*(weights @ x for x in (actual * predicted, actual, predicted))))
    if isinstance(metric, Area):
        if sample.task.name == "binary":
            return _area(sample.truth == 1, sample.scores, weights, metric.is_auc)
        columns = enumerate(sample.scores.T)
        return np.mean([_area(sample.truth == c, s, weights, metric.is_auc) for c, s in columns], 0)
    shares = weights / weights.sum(axis=1, keepdims=True)
    mean = shares @ metric.loss(sample, slice(None))
    if metric.name == "r2":
        return 1 - mean / (shares @ sample.truth**2 - (shares @ sample.truth) ** 2)
    return np.sqrt(mean) if metric.root else mean


def _area(is_positive, scores, weights, is_auc):
    levels = np.unique(scores[is_positive])[:, None]
    here = weights @ ((scores == levels) & is_positive).T
    if is_auc:
        beaten = weights @ (((scores < levels) + (scores == levels) / 2) * ~is_positive).T
        return (here * beaten).sum(axis=1) / here.sum(axis=1) / (weights @ ~is_positive)
    found = here[:, ::-1].cumsum(axis=1)[:, ::-1]
    precision = np.nan_to_num(found / (weights @ (scores >= levels).T))
    return (here * precision).sum(axis=1) / here.sum(axis=1)
