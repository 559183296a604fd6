"""Tests and intervals for the difference between two estimates from the same rows."""

import math
from collections.abc import Callable
from typing import NamedTuple

from scipy import special

from heldout.core.arrays import Array, Integers
from heldout.stats.means import mean_error, outer_reach
from heldout.stats.proportions import clopper_pearson
from heldout.stats.serial import Span
from heldout.stats.spread import Moments, critical

Ends = Callable[[float], tuple[float, float]]  # an interval at any level

_FARTHEST_Z = 8.0  # beyond it a level rounds to 1


def p_value_of(ends: Ends) -> float:
    """One minus the highest level at which the interval leaves out zero, found by halving."""
    clear, unclear = 0.0, _FARTHEST_Z
    for _ in range(18):
        z = (clear + unclear) / 2
        low, high = ends(math.erf(z / math.sqrt(2)))
        clear, unclear = (z, unclear) if low > 0 or high < 0 else (clear, z)
    return math.erfc(clear / math.sqrt(2))


class Lead(NamedTuple):
    """How far one estimate lies above another from the same rows, and that difference's moments."""

    value: float
    moments: Moments

    @classmethod
    def of_rows(
        cls, differences: Array, groups: Integers | None = None, span: Span | None = None
    ) -> Lead:
        return cls.with_error(*mean_error(differences, groups, span))

    @classmethod
    def with_error(cls, value: float, error: float, freedom: float) -> Lead:
        return cls(value, Moments(error, 0.0, freedom, math.inf))

    @property
    def error(self) -> float:
        return self.moments.error

    @property
    def p_value(self) -> float:
        """Student's two-sided test of no difference."""
        if self.error == 0:
            return float(self.value == 0)
        return 2 * float(special.stdtr(self.moments.freedom, -abs(self.value) / self.error))

    def interval(self, level: float, *, skewed: bool = False) -> tuple[float, float]:
        """The worse model may have rare large losses that the sample lacks.

        With `skewed`, the end away from zero allows for them, which leaves the test as it is.
        """
        value, moments = self
        if moments.freedom < 1 or math.isnan(self.error):
            return -math.inf, math.inf
        away = math.copysign(1, value)
        near = far = critical(level, moments.freedom) * self.error
        if skewed and self.error:
            far = outer_reach(self.error, away * moments.skew, moments.tail_critical(level))
        low, high = sorted([value - away * near, value + away * far])
        return low, high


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
