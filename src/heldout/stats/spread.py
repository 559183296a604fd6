"""How much an estimate would vary, from each row's influence on it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Floats, Integers
from heldout.stats.chunks import dot


class Moments(NamedTuple):
    """An estimate's standard error and skew, and how well that error is itself known.

    `carriers` is the effective number of parts that make up the variance.
    """

    error: float
    skew: float
    freedom: float
    carriers: float

    @classmethod
    def of(cls, powers: Floats, freedom: float) -> "Moments":
        """From the `power_sums` of the estimate's independent parts."""
        second, third, fourth = powers
        with np.errstate(all="ignore"):
            skew, carriers = third / second**1.5, second / fourth * second
        if not 0 < carriers < math.inf:  # no spread, or powers beyond what floats hold
            skew, carriers = 0.0, math.inf
        return cls(math.sqrt(second), float(skew), freedom, float(carriers))

    def tail_critical(self, level: float) -> float:
        """Student's t with Satterthwaite's degrees of freedom, which heavy tails make few."""
        return critical(level, min(self.freedom, 2 * self.carriers))


def power_sums(parts: Floats) -> Floats:
    squares = parts * parts
    return np.array([squares.sum(), dot(squares, parts), dot(squares, squares)])


@dataclass(frozen=True)
class Spread:
    """An estimate's sampling error, in independent parts whose squares add up to its variance.

    Two estimates from the same rows have matching parts, so subtracting them pairs the estimates.
    `step` is how far one more row could move an estimate that moves in jumps.
    """

    parts: Floats
    freedom: float
    step: float = 0.0

    @property
    def variance(self) -> float:
        return dot(self.parts, self.parts)

    def moments(self) -> Moments:
        """With the step added to the error, in quadrature."""
        moments = Moments.of(power_sums(self.parts), self.freedom)
        return moments._replace(error=math.hypot(moments.error, self.step))

    def minus(self, other: "Spread") -> "Spread":
        return Spread(
            self.parts - other.parts, min(self.freedom, other.freedom), max(self.step, other.step)
        )


def spread_of(
    influence: Floats, groups: Integers | None, scale: float = 1.0, step: float = 0.0
) -> Spread:
    """The spread from rows' influences, each times `scale`.

    For a mean it is the leave-one-group-out jackknife.
    """
    if groups is None:
        rows = len(influence)
        return Spread(influence * (scale * math.sqrt(rows / max(rows - 1, 1))), rows - 1, step)
    sizes = np.bincount(groups)
    present = sizes > 0
    shares = sizes[present] / len(groups)
    if len(shares) == 1:
        return Spread(np.zeros(1), 0, step)
    parts = np.bincount(groups, influence)[present] / (1 - shares)
    freedom = max(effective_count(shares) - 1, 1)
    return Spread(parts * (scale * math.sqrt(1 - 1 / len(shares))), freedom, step)


def effective_count(weights: Array) -> float:
    """Kish's count: how many equal weights would be as informative as these."""
    total = float(weights.sum())
    return 1 / dot(shares := weights / total, shares) if total else 0.0


def critical(level: float, freedom: float = math.inf) -> float:
    """The standard errors on each side of a two-sided interval: Student's t, or z."""
    tail = (1 - level) / 2
    return -float(special.ndtri(tail) if math.isinf(freedom) else special.stdtrit(freedom, tail))


def design_effect(influence: Floats, reach: Floats, groups: Integers, level: float) -> float:
    """How many rows it takes to say as much as one independent row would.

    `reach` is each row's weight in the metric. A few errors cannot show whether errors come in
    clumps, so the measured effect is drawn toward that of wholly alike groups.
    """
    spread = spread_of(influence, groups)
    squares = influence * influence
    by_group = np.bincount(groups, reach)
    alike = dot(by_group, by_group) / dot(reach, reach)
    evidence = effective_count(squares)
    measured = spread.variance / squares.sum() if evidence else 0.0
    effect = (evidence * measured + alike) / (evidence + 1)
    freedom = max(min(spread.freedom, effective_count(by_group) - 1), 1)
    return max(effect, 1.0) * (critical(level, freedom) / critical(level)) ** 2
