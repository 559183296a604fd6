"""How many rows a rate needs. These are for planning: reported intervals use exact methods."""

import math

from scipy.special import ndtri

POWER = 0.8


def rate_error(rate: float, rows: float) -> float:
    """The standard error of a rate that is measured on this many rows."""
    return math.sqrt(rate * (1 - rate) / rows)


def rate_margin(rate: float, rows: float, level: float) -> float:
    """Half the width of the rate's interval."""
    return _z(level) * rate_error(rate, rows)


def rows_for_margin(rate: float, margin: float, level: float) -> int:
    """The fewest rows that give this margin."""
    return math.ceil((rate_margin(rate, 1, level) / margin) ** 2)


def rows_for_difference(difference: float, disagreement: float, level: float) -> int:
    """Rows on which McNemar's test finds this difference in error rates with 80% power.

    `disagreement` is the share of rows that exactly one of the two models gets right.
    """
    null, alternative = math.sqrt(disagreement), math.sqrt(disagreement - difference**2)
    return math.ceil(((_z(level) * null + float(ndtri(POWER)) * alternative) / difference) ** 2)


def _z(level: float) -> float:
    return float(ndtri((1 + level) / 2))
