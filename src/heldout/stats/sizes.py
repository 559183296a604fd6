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


def rows_to_settle(
    difference: float, error: float, rows: int, level: float, padding: float = 0.0
) -> int | None:
    """Rows on which a difference, with this error on these rows, is found with 80% power.

    `padding` is the part of the interval's reach that allows for unseen rows, and so falls faster.
    To two digits. None where the difference is so small that no real sample would do.
    """
    needed, gap = (critical(level) + _POWER) * error, abs(difference)
    if gap <= (needed + padding) * 1e-5:
        return None
    # The root of: gap = needed / √times + padding / times.
    times = ((needed + math.sqrt(needed**2 + 4 * padding * gap)) / (2 * gap)) ** 2
    return int(float(f"{rows * max(times, 1.5):.2g}"))


def run_reach(error: float, freedom: float, level: float) -> float:
    """The least difference that shows with 80% power through this error of a few runs."""
    return (critical(level, freedom) + critical(0.6, freedom)) * error


def runs_to_settle(difference: float, error: float, runs: int, level: float) -> int:
    """Runs of each of two models on which a difference, with this error on these, is found."""
    needed = max(runs + 1, int(runs * (run_reach(error, math.inf, level) / difference) ** 2))
    while run_reach(error * math.sqrt(runs / needed), 2 * needed - 2, level) > abs(difference):
        needed += 1 + needed // 100
    return int(float(f"{needed:.2g}"))
