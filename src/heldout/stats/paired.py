"""Tests and intervals for the difference between two estimates from the same rows."""

import math

from scipy import special

from heldout.stats.means import outer_reach
from heldout.stats.proportions import clopper_pearson
from heldout.stats.spread import Moments, critical


def paired_t(
    difference: float, moments: Moments, level: float, *, skewed: bool
) -> tuple[float, float, float]:
    """The interval's ends and the two-sided p-value, from the moments of the difference.

    The worse model may have rare large losses that the sample lacks. With `skewed`, the end away
    from zero allows for them, which leaves the test and its verdict as they are.
    """
    error, freedom = moments.error, moments.freedom
    if error == 0:
        return difference, difference, float(difference == 0)
    p_value = 2 * float(special.stdtr(freedom, -abs(difference) / error))
    away = math.copysign(1, difference)
    near = far = critical(level, freedom) * error
    if skewed:
        far = outer_reach(error, away * moments.skew, moments.tail_critical(level))
    low, high = sorted([difference - away * near, difference + away * far])
    return low, high, p_value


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
