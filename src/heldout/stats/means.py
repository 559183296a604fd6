"""The error of a mean, and an interval for a mean of skewed losses."""

import math

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Integers
from heldout.stats.spread import spread_of


def mean_error(values: Array, groups: Integers | None = None) -> tuple[float, float, float]:
    """The mean, its standard error and that error's degrees of freedom (0 for a lone unit)."""
    mean = float(values.mean(dtype=np.float64))
    spread = spread_of((values.astype(np.float64) - mean) / len(values), groups)
    return mean, math.sqrt(spread.variance), spread.freedom


def hall_offsets(error: float, skew: float, t: float) -> tuple[float, float]:
    """From a mean to its interval's ends by Hall's correction. `skew` is that of the mean."""

    def offset(x: float) -> float:
        if abs(skew) < 1e-8:
            return -error * x
        return -error * 3 / skew * (math.cbrt(1 + skew * (x - skew / 6)) - 1)

    return offset(t), offset(-t)


def skewed_interval(mean: float, error: float, skew: float, t: float) -> tuple[float, float]:
    """The outer ends of Hall's interval and of the t interval, on a log scale above zero."""
    below, above = hall_offsets(error, skew, t)
    if mean >= error > 0:
        # A sample that lacks the rare large losses hides their skew: assume at least a gamma's.
        above = max(above, hall_offsets(error, 2 * error / mean, t)[1])
        ratio = math.exp(min(t * error / mean, 50))
        return min(mean + below, mean / ratio), max(mean + above, mean * ratio)
    return mean + min(below, -t * error), mean + max(above, t * error)


def padded_gamma(mean: float, error: float, jump: float, level: float) -> float:
    """An upper end that allows for half of an unseen row that would raise the mean by `jump`."""
    mean, variance = mean + jump / 2, error**2 + jump**2 / 2
    if variance == 0:
        return mean
    return float(special.gammaincinv(mean**2 / variance, (1 + level) / 2)) * variance / mean
