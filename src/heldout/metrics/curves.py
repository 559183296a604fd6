"""Curves of bounded size that describe predictions without holding any row."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.metrics.predictions import Predictions
from heldout.metrics.ranking import Ranking, Side
from heldout.stats.chunks import summed
from heldout.stats.codes import rows_by_code
from heldout.stats.proportions import clopper_pearson
from heldout.stats.resampling import generator
from heldout.stats.sorting import distinct

_MOST_BINS = 10
_ROWS_A_BIN = 10
_MOST_RESIDUALS = 200_000  # enough to place a bin's quantiles to the width of a line


class Point(NamedTuple):
    """A threshold's place on the ROC and precision-recall curves."""

    threshold: float
    recall: float
    false_positive_rate: float
    precision: float


class Bin(NamedTuple):
    """Rows with like predictions: their mean prediction, their mean outcome and a range for it."""

    predicted: float
    observed: float
    low: float
    high: float
    rows: int


class Benefit(NamedTuple):
    """The net benefit of flagging rows from a probability, and of flagging everyone."""

    threshold: float
    model: float
    everyone: float


@dataclass(frozen=True)
class Curve:
    """One class against the rest, from the highest threshold down."""

    name: str
    prevalence: float
    points: tuple[Point, ...]


def curve(name: str, ranking: Ranking, points: int) -> Curve:
    """Every threshold where they are few; else some spread evenly along each axis."""
    sides = ranking.positive, ranking.negative
    thresholds = distinct(np.sort(np.concatenate([_spaced(side, points) for side in sides])))[::-1]
    tp, fp = ranking.counts_at(thresholds)
    positives, negatives = (side.total for side in sides)
    columns = thresholds, tp / positives, fp / negatives, tp / (tp + fp).clip(1e-300)
    rows = np.column_stack(columns).tolist()
    return Curve(name, positives / (positives + negatives), tuple(map(Point._make, rows)))


def net_benefit(ranking: Ranking) -> tuple[Benefit, ...]:
    """At each hundredth up to the highest probability; at finer steps if all are small.

    A threshold's odds are what it takes a false positive to cost, in true positives.
    """
    highest = float(max(ranking.positive.scores[-1], ranking.negative.scores[-1]))
    thresholds = np.arange(1, 100) / 10.0 ** (2 - math.ceil(math.log10(max(highest, 1e-9))))
    thresholds = thresholds[: thresholds.searchsorted(highest) + 1]
    # In the scores' own width, or NumPy would copy them all.
    tp, fp = ranking.counts_at(
        thresholds.astype(np.result_type(ranking.positive.scores, np.float32))
    )
    positives, negatives = ranking.positive.total, ranking.negative.total
    odds, total = thresholds / (1 - thresholds), positives + negatives
    columns = thresholds, (tp - fp * odds) / total, (positives - negatives * odds) / total
    return tuple(map(Benefit._make, np.column_stack(columns).tolist()))


def _spaced(side: Side, points: int) -> Array:
    if len(side.scores) <= points:
        return side.scores
    return side.scores[np.linspace(0, len(side.scores) - 1, points).astype(np.intp)]


def calibration(predictions: Predictions, level: float) -> tuple[Bin, ...]:
    """How often rows in each band of probability are positive; of many classes, are right.

    The ranges are Clopper–Pearson intervals that take rows to be independent.
    """
    bins = int(np.clip(predictions.rows // _ROWS_A_BIN, 2, _MOST_BINS))

    def add(rows: slice) -> Array:
        said, happened = predictions.task.claims(
            predictions.given_scores[rows], predictions.truth[rows]
        )
        band = np.minimum((said * bins).astype(np.intp), bins - 1)
        band += bins * happened.astype(np.uint8)  # so that one count gives both outcomes
        sizes = np.bincount(band, minlength=2 * bins)
        sums = np.bincount(band, predictions.weighted(said, rows), 2 * bins)
        if predictions.weights is None:
            return np.array([sizes, sizes, sizes, sums])
        weights = predictions.weights[rows]
        return np.array([sizes, *(np.bincount(band, weights**n, 2 * bins) for n in (1, 2)), sums])

    bands = []
    no, yes = np.hsplit(summed(add, predictions.rows), 2)
    for size, weight, squares, said, happened in np.vstack([no + yes, yes[1]]).T.tolist():
        if size:
            share = min(happened / weight, 1.0)
            ends = clopper_pearson(share, weight**2 / squares, level)
            bands.append(Bin(said / weight, share, *ends, int(size)))
    return tuple(bands)


def residuals(predictions: Predictions) -> tuple[Bin, ...]:
    """Truth minus prediction in bands of the prediction: its mean and its middle 80%."""
    rows: Array | slice = slice(None)
    if predictions.rows > _MOST_RESIDUALS:
        rows = generator().integers(predictions.rows, size=_MOST_RESIDUALS)
    predicted = predictions.predicted[rows].astype(np.float64)
    errors = predictions.truth[rows] - predicted
    weights: Floats = (
        np.ones(len(errors)) if predictions.weights is None else predictions.weights[rows]
    )
    bins = int(np.clip(len(errors) // _ROWS_A_BIN, 1, 2 * _MOST_BINS))
    edges = np.sort(predicted)[len(errors) * np.arange(1, bins) // bins]
    bands = []
    for own in rows_by_code(edges.searchsorted(predicted, "right")).values():
        said, error = (float(np.average(x[own], weights=weights[own])) for x in (predicted, errors))
        ends = np.quantile(errors[own], [0.1, 0.9], weights=weights[own], method="inverted_cdf")
        low, high = ends.tolist()
        bands.append(Bin(said, error, low, high, round(len(own) * predictions.rows / len(errors))))
    return tuple(one for one in bands if np.isfinite(one).all())
