"""How much an estimate would vary, from each row's influence on it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Floats, Integers
from heldout.stats.chunks import dot
from heldout.stats.serial import MOST_BLOCKS, Span, blocks


class Moments(NamedTuple):
    """An estimate's standard error and skew, and how well that error is itself known.

    `carriers` is the effective number of parts that make up the variance.
    """

    error: float
    skew: float
    freedom: float
    carriers: float

    @classmethod
    def of(cls, powers: Floats, freedom: float) -> Moments:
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

    With `shares`, the parts are stretches of time that hold those shares of the rows, and only
    become independent once `in_blocks` has joined them.
    """

    parts: Floats
    freedom: float
    step: float = 0.0
    shares: Floats | None = None
    span: Span = "period"

    @property
    def variance(self) -> float:
        return dot(self.parts, self.parts)

    def in_blocks(self) -> Spread:
        if self.shares is None:
            return self
        block, factor = blocks(self.parts, self.shares, self.span)
        joined = _jackknife(np.bincount(block, self.parts), np.bincount(block, self.shares))
        return Spread(
            joined.parts * math.sqrt(factor), min(joined.freedom, self.freedom), self.step
        )

    def moments(self) -> Moments:
        """With the step added to the error, in quadrature."""
        spread = self.in_blocks()
        moments = Moments.of(power_sums(spread.parts), spread.freedom)
        return moments._replace(error=math.hypot(moments.error, self.step))

    def minus(self, other: Spread) -> Spread:
        freedom, step = min(self.freedom, other.freedom), max(self.step, other.step)
        return replace(self, parts=self.parts - other.parts, freedom=freedom, step=step)


def spread_of(
    influence: Floats,
    groups: Integers | None,
    scale: float = 1.0,
    step: float = 0.0,
    *,
    span: Span | None = None,
) -> Spread:
    """The spread from rows' influences, each times `scale`.

    For a mean it is the leave-one-group-out jackknife. With a `span`, groups are stretches of time.
    """
    if groups is None:
        rows = len(influence)
        return Spread(influence * (scale * math.sqrt(rows / max(rows - 1, 1))), rows - 1, step)
    sizes = np.bincount(groups)
    present = sizes > 0
    sums, shares = np.bincount(groups, influence)[present] * scale, sizes[present] / len(groups)
    if span:
        return Spread(np.asarray(sums), math.inf, step, shares, span)
    return replace(_jackknife(sums, shares), step=step)


def _jackknife(sums: Array, shares: Array) -> Spread:
    if len(shares) == 1:
        return Spread(np.zeros(1), 0)
    freedom = max(effective_count(shares) - 1, 1)
    return Spread(sums / (1 - shares) * math.sqrt(1 - 1 / len(shares)), freedom)


def effective_count(weights: Array) -> float:
    """Kish's count: how many equal weights would be as informative as these."""
    total = float(weights.sum())
    return 1 / dot(shares := weights / total, shares) if total else 0.0


def critical(level: float, freedom: float = math.inf) -> float:
    """The standard errors on each side of a two-sided interval: Student's t, or z."""
    tail = (1 - level) / 2
    return -float(special.ndtri(tail) if math.isinf(freedom) else special.stdtrit(freedom, tail))


def design_effect(
    influence: Floats,
    reach: Floats,
    groups: Integers,
    level: float,
    truth: Array,
    span: Span | None,
) -> float:
    """The `clumping`, raised as Student's t would for there being few groups."""
    runs = _runs(truth, groups, span) if span else None
    effect, freedom = clumping(influence, reach, groups, span, runs)
    return effect * (critical(level, freedom) / critical(level)) ** 2


def clumping(
    influence: Floats,
    reach: Floats,
    groups: Integers,
    span: Span | None = None,
    runs: float | None = None,
) -> tuple[float, float]:
    """How many rows say as much as one independent row would, and that figure's freedom.

    `reach` is each row's weight in the metric. A few errors cannot show whether errors come in
    clumps, so the measured effect is drawn toward that of wholly alike groups. Over a `span`
    of time, errors are instead taken to clump as much as the classes do in their `runs`.
    """
    spread = spread_of(influence, groups, span=span).in_blocks()
    squares = influence * influence
    by_group = np.bincount(groups, reach)
    alike = dot(by_group, by_group) / dot(reach, reach) if runs is None else runs
    evidence = effective_count(squares)
    measured = spread.variance / squares.sum() if evidence else 0.0
    effect = (evidence * measured + alike) / (evidence + 1)
    return max(effect, 1.0), max(min(spread.freedom, effective_count(by_group) - 1), 1)


def _runs(truth: Array, stretches: Integers, span: Span) -> float:
    """The design effect of the commonest class's share, and at most the rows of one block."""
    is_usual, most = truth == np.bincount(truth).argmax(), len(truth) / MOST_BLOCKS
    if is_usual.all():
        return most
    deviations = is_usual - is_usual.mean()
    clumped = spread_of(deviations, stretches, span=span).in_blocks().variance
    return min(clumped / dot(deviations, deviations), most)
