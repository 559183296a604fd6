"""Logistic fits of outcomes on one column of log odds, with each row's influence on them."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Floats
from heldout.stats.chunks import dot

_MOST_STEPS = 100
_SETTLED = 1e-7  # Newton's next step would be about the square of this


class Coefficient(NamedTuple):
    """A fitted number. Its error is about the sum over rows of `leverage` × `residuals`.

    `chances` are the rows' fitted probabilities.
    """

    value: float
    leverage: Floats
    residuals: Floats
    chances: Floats


def intercept(log_odds: Floats, outcomes: Array, weights: Floats) -> Coefficient | None:
    """What to add to all log odds for the expected outcomes to add up to the observed ones."""
    shift = 0.0
    for _ in range(_MOST_STEPS):
        residuals = outcomes - (chances := special.expit(log_odds + shift))
        if not (information := dot(weights, chances * (1 - chances))) > 0:
            break
        if abs(step := dot(weights, residuals) / information) < _SETTLED:
            return Coefficient(shift + step, weights / information, residuals, chances)
        shift += min(max(step, -1), 1)  # a longer step could overshoot without end
    return None


def slope(log_odds: Floats, outcomes: Array, weights: Floats) -> Coefficient | None:
    """The slope of a logistic regression with an intercept. None if the fit does not settle."""
    fitted, value = np.zeros(len(log_odds)), 0.0
    for _ in range(_MOST_STEPS):
        residuals = outcomes - (chances := special.expit(fitted))
        curvature = weights * chances * (1 - chances)
        if not (total := float(curvature.sum())) > 0:
            break
        centred = log_odds - dot(curvature, log_odds) / total  # so the two steps are independent
        leverage = weights * centred / dot(curvature, centred * centred)
        shift, step = dot(weights, residuals) / total, dot(leverage, residuals)
        if not math.isfinite(value := value + step):
            break
        if max(abs(shift), abs(step) / (1 + abs(value))) < _SETTLED:
            return Coefficient(value, leverage, residuals, chances)
        fitted += shift + step * centred
    return None
