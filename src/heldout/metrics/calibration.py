"""Metrics of whether probabilities come true. Of several classes, the likeliest one's is judged."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout.core.arrays import Floats, Mask
from heldout.core.wording import quoted
from heldout.metrics.definition import Interval, Metric, NoValue
from heldout.metrics.predictions import Predictions, remembered
from heldout.stats import logistic
from heldout.stats.chunks import dot
from heldout.stats.logistic import Coefficient
from heldout.stats.means import padded_gamma
from heldout.stats.spread import Spread, critical

QUICK_ROWS = 50_000  # of more, the fits would take longer than all the usual metrics together
_EPSILON = float(np.finfo(np.float64).eps)
_FEW = 10  # rows of the rarer outcome, below which a normal interval is rough


class Claims(NamedTuple):
    """Each row's probability, whether its event happened, and its weight, which averages 1."""

    said: Floats
    happened: Mask
    weights: Floats

    @property
    def log_odds(self) -> Floats:
        return np.asarray(special.logit(self.said.clip(_EPSILON, 1 - _EPSILON)))


@remembered
def claims(predictions: Predictions) -> Claims:
    said, happened = predictions.task.claims(predictions.given_scores, predictions.truth)
    weights = predictions.weighted(np.full(len(said), len(said) / predictions.total))
    return Claims(said.astype(np.float64), happened.astype(bool), weights)


def slope(predictions: Predictions) -> Coefficient | None:
    rows = _with_both_outcomes(predictions)
    log_odds = rows.log_odds
    if log_odds.min() == log_odds.max():
        raise NoValue("the probability is the same in every row")
    yes, no = log_odds[rows.happened], log_odds[~rows.happened]
    if yes.min() >= no.max() or no.min() >= yes.max():
        raise NoValue("the probabilities separate the classes, so no slope is steep enough")
    return logistic.slope(log_odds, rows.happened, rows.weights)


def intercept(predictions: Predictions) -> Coefficient | None:
    rows = _with_both_outcomes(predictions)
    return logistic.intercept(rows.log_odds, rows.happened, rows.weights)


def observed_expected(predictions: Predictions) -> Coefficient:
    said, happened, weights = claims(predictions)
    if not (expected := dot(weights, said)):
        raise NoValue("every probability is 0")
    ratio = dot(weights, happened) / expected
    chances = np.minimum(ratio * said, 1)
    return Coefficient(ratio, weights / expected, happened - ratio * said, chances)


def _with_both_outcomes(predictions: Predictions) -> Claims:
    if (rows := claims(predictions)).happened.all() or not rows.happened.any():
        raise NoValue(f"every row is {quoted(predictions.classes[int(predictions.truth[0])])}")
    return rows


@dataclass(frozen=True)
class Calibration(Metric):
    """A number that `fit` gives. It is `ideal` for true probabilities, and may miss either way."""

    _: KW_ONLY
    fit: Callable[[Predictions], Coefficient | None]
    ideal: float

    def usual_for(self, predictions: Predictions) -> bool:
        return predictions.rows <= QUICK_ROWS and super().usual_for(predictions)

    def value(self, predictions: Predictions) -> float:
        return _fitted(predictions, self).value

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        fit, happened = _fitted(predictions, self), claims(predictions).happened
        influence = fit.leverage * fit.residuals
        variance = max(dot(influence, influence), _expected_variance(fit, claims(predictions)))
        reach = critical(level, predictions.rows - 1) * math.sqrt(variance)
        if predictions.groups is not None:
            moments = self.spread(predictions, value).moments()
            reach = moments.tail_critical(level) * max(moments.error, math.sqrt(variance))
        rough = bool(min(happened.sum(), (~happened).sum()) < _FEW)
        if self.bounds[0] < 0:
            return Interval(value - reach, value + reach, "sandwich t", rough)
        # A ratio of counts is skewed, and may be 0 for want of one more event.
        events = fit.leverage[happened] if happened.any() else fit.leverage
        event = dot(events, events) / float(events.sum())
        high = padded_gamma(value, reach / critical(level), event, level)
        return Interval(value and value * math.exp(-reach / value), high, "log-t and gamma", rough)

    def spread(self, predictions: Predictions, value: float) -> Spread:
        fit = _fitted(predictions, self)
        return predictions.spread(fit.leverage * fit.residuals)


def _expected_variance(fit: Coefficient, rows: Claims) -> float:
    """If the fit is right. A sample that lacks the rare surprises shows less than this."""
    weights, chances = rows.weights, fit.chances
    # A row's weight may depend on its outcome, as when one class was sampled.
    sides = (weights * side if side.any() else weights for side in (rows.happened, ~rows.happened))
    yes, no = (dot(side, side) / side.sum() for side in sides)
    squares = chances * (1 - chances) * (yes * (1 - chances) + no * chances)
    return dot(fit.leverage**2 / weights, squares)


@remembered
def _fitted(predictions: Predictions, metric: Calibration) -> Coefficient:
    if (fit := metric.fit(predictions)) is None:
        raise NoValue("the logistic fit does not settle")
    return fit
