"""The error of a mean, and an interval for a mean of skewed losses."""

import math

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Floats, Integers
from heldout.stats.serial import Span
from heldout.stats.spread import Moments, critical, spread_of


def mean_error(
    values: Array,
    groups: Integers | None = None,
    span: Span | None = None,
    weights: Floats | None = None,
) -> tuple[float, float, float]:
    """The mean, its standard error and that error's degrees of freedom (0 for a lone unit)."""
    shares = np.float64(1 / len(values)) if weights is None else weights / (weights.sum() or 1)
    mean = float(values.mean(dtype=np.float64) if weights is None else values @ shares)
    deviations = np.subtract(values, mean, dtype=np.float64) * shares
    spread = spread_of(deviations, groups, span=span).in_blocks()
    return mean, math.sqrt(spread.variance), spread.freedom


def _hall_reach(error: float, skew: float, t: float) -> float:
    """From a mean up to its interval's end, by Hall's correction for the mean's `skew`.

    With the skew's sign changed, it is the way down to the other end.
    """
    if abs(skew) < 1e-8:
        return error * t
    return error * 3 / skew * (1 - math.cbrt(1 - skew * (t + skew / 6)))


def outer_reach(error: float, skew: float, t: float) -> float:
    """Hall's reach or t standard errors, whichever is more."""
    return max(_hall_reach(error, skew, t), error * t)


def loss_interval(mean: float, moments: Moments, level: float) -> tuple[float, float]:
    """The outer ends of Hall's interval and of the t interval on a log scale."""
    error, skew = moments.error, moments.skew
    down, up = critical(level, moments.freedom), moments.tail_critical(level)
    if not mean >= error > 0:
        return mean - outer_reach(error, -skew, down), mean + outer_reach(error, skew, up)
    # A sample that lacks the rare large losses hides their skew: assume at least a gamma's.
    above = max(_hall_reach(error, skew, up), _hall_reach(error, 2 * error / mean, up))
    low, high = (mean * math.exp(min(t * error / mean, 50)) for t in (-down, up))
    return min(low, mean - _hall_reach(error, -skew, down)), max(high, mean + above)


def padded_gamma(mean: float, error: float, jump: float, level: float) -> float:
    """An upper end that allows for half of an unseen row that would raise the mean by `jump`."""
    mean, variance = mean + jump / 2, error**2 + jump**2 / 2
    if variance == 0:
        return mean
    return float(special.gammaincinv(mean**2 / variance, (1 + level) / 2)) * variance / mean
