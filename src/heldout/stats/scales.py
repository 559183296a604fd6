"""Intervals for the mean of values on a scale, which allow for an unseen item at its end."""

import math
from typing import NamedTuple

from scipy import special

from heldout.stats.spread import critical

Scale = tuple[float, float]

_NEAR, _FAR = 0.85, 0.15  # of one more item: put at the end that is being found, and at the other


class ScaledMean(NamedTuple):
    """A mean, its standard error, and the independent items that it is worth.

    `freedom` is finite where that error was measured on a few groups.
    """

    value: float
    error: float
    size: float
    freedom: float = math.inf

    def interval(self, scale: Scale, level: float) -> tuple[float, float]:
        """An end is the value itself where the scale is open on that side."""
        least, most = scale
        stretch = critical(level, self.freedom) / critical(level)
        error, size, width = self.error * stretch, self.size / stretch**2, most - least
        return (
            self.value - _reach(self.value - least, width, error, size, level),
            self.value + _reach(most - self.value, width, error, size, level),
        )


def _reach(room: float, width: float, error: float, size: float, level: float) -> float:
    """From a mean toward the end of its scale that lies `room` away.

    The Bayesian bootstrap of the padded items has a known mean and variance. Its quantile is taken
    from the Beta distribution that has them, or the gamma if the scale has no other end.
    """
    if room <= 0 or math.isinf(room):
        return 0.0
    far = width if math.isfinite(width) else room
    mean = (size * room + _FAR * far) / (size + 1)
    own = size * (error**2 * max(size - 1, 1) + (room - mean) ** 2)
    variance = (own + _NEAR * mean**2 + _FAR * (far - mean) ** 2) / (size + 1) / (size + 2)
    tail = (1 - level) / 2
    if math.isinf(width):
        return room - float(special.gammaincinv(mean**2 / variance, tail)) * variance / mean
    share, count = mean / width, max(mean * (width - mean) / variance - 1, 1e-3)
    return room - width * float(special.betaincinv(share * count, (1 - share) * count, tail))
