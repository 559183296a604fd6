"""How many rows an answer needs. These are for planning: reported intervals use exact methods."""

import math

from heldout.stats.spread import critical

_POWER = critical(0.6)  # the normal quantile of 80%


def rate_error(rate: float, rows: float) -> float:
    """The standard error of a rate that is measured on this many rows."""
    return math.sqrt(rate * (1 - rate) / rows)


def rate_margin(rate: float, rows: float, level: float) -> float:
    """Half the width of the rate's interval."""
    return critical(level) * rate_error(rate, rows)


def rows_for_margin(rate: float, margin: float, level: float) -> int:
    """The fewest rows that give this margin."""
    return math.ceil((rate_margin(rate, 1, level) / margin) ** 2)


def rows_for_difference(difference: float, disagreement: float, level: float) -> int:
    """Rows on which McNemar's test finds this difference in error rates with 80% power.

    `disagreement` is the share of rows that exactly one of the two models gets right.
    """
    null, alternative = math.sqrt(disagreement), math.sqrt(disagreement - difference**2)
    return math.ceil(((critical(level) * null + _POWER * alternative) / difference) ** 2)


def rows_to_settle(difference: float, error: float, rows: int, level: float) -> int | None:
    """Rows on which a difference, with this error on these rows, is found with 80% power.

    To two digits. None where the difference is so small that no real sample would do.
    """
    needed = (critical(level) + _POWER) * error
    if abs(difference) <= needed * 1e-5:
        return None
    return int(float(f"{rows * max((needed / difference) ** 2, 1.5):.2g}"))
