"""Scores sorted once within each class, from which every curve and area is read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Array, Floats, Mask
from heldout.stats.chunks import CHUNK, dot, in_threads, summed
from heldout.stats.spread import effective_count

# Areas are always exact. Their variance is taken on at most about this many distinct scores.
_MOST_STEPS = 1 << 17
_LOWEST_KEPT = 1 << 12  # in a good model, the lowest positives carry nearly all of the variance


@dataclass(frozen=True)
class Side:
    """One class's scores in rising order, and the running sum of their weights from 0."""

    scores: Array
    running: Floats | None
    effective: float

    @classmethod
    def of(cls, own: Array, weights: Floats | None) -> "Side":
        """From scores that may be sorted in place."""
        if weights is None:
            own.sort()
            return cls(own, None, len(own))
        own, order = _sorted(own)
        running = np.zeros(len(own) + 1)
        weights = weights.take(order, out=running[1:], mode="clip")
        effective = effective_count(weights)
        return cls(own, running.cumsum(out=running), effective)

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.running is None else self.running[-1])

    def weight_before(self, places: Array) -> Floats:
        return places.astype(np.float64) if self.running is None else self.running[places]

    def places(self, levels: Array) -> tuple[Array, Array]:
        """How many scores lie below each of these rising levels, and how many at or below it."""
        # Searching only the stretch that the levels span keeps it in the cache.
        start = self.scores.searchsorted(levels[0])
        window = self.scores[start : self.scores.searchsorted(levels[-1], "right") + 1]
        below = window.searchsorted(levels)
        through = below.copy()
        if len(window):
            tied = np.flatnonzero(window.take(below, mode="clip") == levels)
            through[tied] = window.searchsorted(levels[tied], "right")
        return below + start, through + start


class Steps(NamedTuple):
    """The weights that lie about some of the positives' distinct scores, which rise."""

    levels: Array
    positives: Floats  # from this level up to the next
    tp: Floats  # positives at or above it
    below: Floats  # negatives below it
    through: Floats  # negatives at or below it


@dataclass(frozen=True)
class Ranking:
    negative: Side
    positive: Side

    @classmethod
    def of(cls, is_positive: Mask, scores: Array, weights: Floats | None) -> "Ranking":
        def side(positive: bool) -> Side:
            own = _picked(scores, is_positive, positive)
            return Side.of(
                own, None if weights is None else _picked(weights, is_positive, positive)
            )

        return cls(*in_threads(side, [False, True], len(scores)))

    @property
    def has_both(self) -> bool:
        return bool(len(self.positive.scores) and len(self.negative.scores))

    @property
    def constant(self) -> bool:
        ends = [side.scores[at] for side in (self.negative, self.positive) for at in (0, -1)]
        return bool(min(ends) == max(ends))

    @cached_property
    def areas(self) -> tuple[float, float]:
        """ROC AUC, with ties as halves, and average precision as a step sum."""
        scores, negatives = self.positive.scores, self.negative.total

        def add(rows: slice) -> Array:
            own = scores[rows]
            changes = np.flatnonzero(own[1:] != own[:-1])
            edges = np.concatenate([[0], changes + 1, [len(own)]]) + rows.start
            if rows.start:  # a run of ties belongs to the chunk in which it ends
                edges[0] = scores.searchsorted(own[0])
            if edges[-1] < len(scores) and scores[edges[-1]] == own[-1]:
                edges = edges[:-1]
            if len(edges) < 2:
                return np.zeros(2)
            _, positives, tp, below, through = self._steps(edges)
            precision = tp / (tp + (negatives - below))
            return np.array([dot(positives, below + through) / 2, dot(positives, precision)])

        pairs, precision = summed(add, len(scores)) / self.positive.total
        return float(pairs / negatives), float(precision)

    @cached_property
    def steps(self) -> Steps:
        scores = self.positive.scores
        stride = -(-len(scores) // _MOST_STEPS)
        kept = np.concatenate([scores[:_LOWEST_KEPT], scores[_LOWEST_KEPT::stride]])
        return self._steps(np.append(scores.searchsorted(distinct(kept)), len(scores)))

    def _steps(self, edges: Array) -> Steps:
        levels = self.positive.scores[edges[:-1]]
        before = self.positive.weight_before(edges)
        below, through = map(self.negative.weight_before, self.negative.places(levels))
        tp = self.positive.total - before[:-1]
        return Steps(levels, before[1:] - before[:-1], tp, below, through)

    def counts_at(self, thresholds: Array) -> tuple[Floats, Floats]:
        """True and false positives when scores at or above each threshold are called positive."""
        tp, fp = (
            side.total - side.weight_before(side.scores.searchsorted(thresholds))
            for side in (self.positive, self.negative)
        )
        return tp, fp

    def every_count(self) -> tuple[Array, Floats, Floats]:
        """Every distinct score, rising, with its true and false positives."""
        merged = np.concatenate([self.negative.scores, self.positive.scores])
        merged.sort(kind="stable")  # one merge of two runs
        below = np.flatnonzero(_opens(merged))
        levels = merged[below]
        passed = np.bincount(levels.searchsorted(self.positive.scores) + 1, minlength=len(levels))
        passed = passed[: len(levels)].cumsum()
        tp = self.positive.total - self.positive.weight_before(passed)
        return levels, tp, self.negative.total - self.negative.weight_before(below - passed)


def _sorted(values: Array) -> tuple[Array, Array]:
    """The values in order, and where each came from: twice as fast as `argsort`."""
    # Each row's number replaces the last bits of its value, so that a plain sort will do.
    # That leaves only near neighbours out of order, which a merge sort soon mends.
    low = (1 << len(values).bit_length()) - 1
    keys = values.astype(np.float64).view(np.int64)
    np.bitwise_xor(keys, 2**63 - 1, out=keys, where=keys < 0)
    keys &= ~low
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    keys &= low
    values = values.take(keys)
    mended = values.argsort(kind="stable")
    values = values.take(mended)
    return values, keys.take(mended)


def _picked(values: Array, marks: Mask, mark: bool) -> Array:
    """`values[marks == mark]`, faster, and without a mask or an index as long as the column."""
    marked = np.count_nonzero(marks)
    picked, filled = np.empty(marked if mark else len(marks) - marked, values.dtype), 0
    for start in range(0, len(values), CHUNK):
        piece = values[start : start + CHUNK].compress(marks[start : start + CHUNK] == mark)
        picked[filled : filled + len(piece)] = piece
        filled += len(piece)
    return picked


def distinct(ordered: Array) -> Array:
    return np.compress(_opens(ordered), ordered)


def _opens(ordered: Array) -> Mask:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])
