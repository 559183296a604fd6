"""Tests and intervals for the difference between two estimates from the same rows."""

import math

from scipy import special

from heldout.stats.proportions import clopper_pearson
from heldout.stats.spread import Spread, critical


def paired_t(difference: float, spread: Spread, level: float) -> tuple[float, float, float]:
    """The interval's ends and the two-sided p-value, from the spread of the difference."""
    error = math.sqrt(spread.variance + spread.step**2)
    if error == 0:
        return difference, difference, float(difference == 0)
    reach = critical(level, spread.freedom) * error
    p_value = 2 * float(special.stdtr(spread.freedom, -abs(difference) / error))
    return difference - reach, difference + reach, p_value


def mcnemar(wins: int, losses: int, rows: int, level: float) -> tuple[float, float, float]:
    """McNemar's exact test, with an interval for (wins − losses) / rows that always agrees with it.

    The difference is the share of rows on which two models disagree, times the balance of wins
    among those rows. Each factor has an exact interval, and the two are combined in quadrature.
    """
    disputed = wins + losses
    share = disputed / rows
    fewest, most = clopper_pearson(share, rows, level)

    def lower(won: int) -> float:
        rate = won / disputed if disputed else 0.0
        least = 2 * clopper_pearson(rate, disputed, level)[0] - 1
        from_share = least * (share - (fewest if least > 0 else most))
        return share * (2 * rate - 1) - math.hypot(share * (2 * rate - 1 - least), from_share)

    fewer = min(wins, losses)
    p_value = 2 * float(special.betainc(disputed - fewer, fewer + 1, 0.5)) if disputed else 1.0
    return lower(wins), -lower(losses), min(p_value, 1.0)
