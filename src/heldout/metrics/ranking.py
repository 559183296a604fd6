"""Scores sorted once within each class, from which every curve and area is read."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Array, Floats, Mask
from heldout.metrics.predictions import Predictions, fold_rows, remembered
from heldout.stats.chunks import CHUNK, dot, in_threads, summed
from heldout.stats.sorting import distinct, run_edges, sorted_where, sorted_with_weights
from heldout.stats.spread import effective_count

# Areas are always exact. Their variance is taken on at most about this many distinct scores.
_MOST_STEPS = 1 << 17
_LOWEST_KEPT = 1 << 12  # in a good model, the lowest positives carry nearly all of the variance


@dataclass(frozen=True)
class Side:
    """One class's scores in rising order, and the running sum of their weights from 0."""

    scores: Array
    running: Floats | None = None

    @cached_property
    def effective(self) -> float:
        """How many rows of equal weight would say as much."""
        return len(self.scores) if self.running is None else effective_count(np.diff(self.running))

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.running is None else self.running[-1])

    def weight_before(self, places: Array) -> Floats:
        return places.astype(np.float64) if self.running is None else self.running.take(places)

    def places(self, levels: Array) -> tuple[Array, Array]:
        """How many scores lie below each of these rising levels, and how many at or below it."""
        # Searching only the stretch that the levels span keeps it in the cache.
        start = self.scores.searchsorted(levels[0])
        window = self.scores[start : self.scores.searchsorted(levels[-1], "right") + 1]
        below = window.searchsorted(levels)
        through = below.copy()
        if len(window):
            (tied,) = (window.take(below, mode="clip") == levels).nonzero()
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
    def of(cls, is_positive: Mask, scores: Array, weights: Floats | None) -> Ranking:
        def side(positive: bool) -> Side:
            if weights is None:
                return Side(sorted_where(scores, is_positive, positive))
            return Side(*sorted_with_weights(scores, weights, is_positive, positive))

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
            edges = run_edges(own)
            if rows.start:  # a run of ties belongs to the chunk in which it ends
                edges += rows.start
                edges[0] = scores.searchsorted(own[0])
            if rows.stop < len(scores) and scores[rows.stop] == own[-1]:
                edges = edges[:-1]
            if len(edges) < 2:
                return np.zeros(2)
            return over(self._steps(edges))

        def over(steps: Steps) -> Array:
            _, positives, tp, below, through = steps
            precision = tp / (tp + (negatives - below))
            return np.array([dot(positives, below + through) / 2, dot(positives, precision)])

        # Of few scores `steps` has every one, and the intervals need them anyway.
        sums = over(self.steps) if len(scores) <= CHUNK else summed(add, len(scores))
        pairs, precision = sums.tolist()
        return pairs / self.positive.total / negatives, precision / self.positive.total

    @cached_property
    def steps(self) -> Steps:
        scores = self.positive.scores
        if len(scores) <= _MOST_STEPS:
            return self._steps(run_edges(scores))
        stride = -(-len(scores) // _MOST_STEPS)
        kept = np.concatenate([scores[:_LOWEST_KEPT], scores[_LOWEST_KEPT::stride]])
        return self._steps(np.append(scores.searchsorted(distinct(kept)), len(scores)))

    def _steps(self, edges: Array) -> Steps:
        levels = self.positive.scores.take(edges[:-1])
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

    def stretches(self) -> list[tuple[slice, slice]]:
        """The negatives and positives in short ranges of the scores, from the highest down."""
        sides = self.negative.scores, self.positive.scores
        cuts = np.unique(np.concatenate([scores[::CHUNK] for scores in sides]))
        edges = ([*scores.searchsorted(cuts).tolist(), len(scores)] for scores in sides)
        negatives, positives = ([slice(*ends) for ends in pairwise(own)] for own in edges)
        return [*zip(negatives, positives, strict=True)][::-1]

    def counts_in(self, negatives: slice, positives: slice) -> tuple[Array, Floats, Floats]:
        """Every distinct score of a stretch, falling, with its true and false positives."""
        merged = np.concatenate([self.negative.scores[negatives], self.positive.scores[positives]])
        order = merged.argsort(kind="stable")[::-1]  # one merge of two runs
        falling = merged.take(order)
        last = run_edges(falling)[1:] - 1
        hits = (order >= negatives.stop - negatives.start).cumsum().take(last)
        tp = self.positive.total - self.positive.weight_before(positives.stop - hits)
        fp = self.negative.total - self.negative.weight_before(negatives.stop - 1 - last + hits)
        return falling.take(last), tp, fp


@remembered
def rankings(predictions: Predictions, code: int) -> list[tuple[Array | slice, Ranking]]:
    """One class against the rest, in each fold that has both: scores of two fits do not compare."""
    if predictions.folds is None:
        ranked: list[tuple[Array | slice, Ranking]] = [
            (slice(None), pooled_ranking(predictions, code))
        ]
    else:
        ranked = [(rows, _ranking(predictions, code, rows)) for rows in fold_rows(predictions)]
    return [(rows, ranking) for rows, ranking in ranked if ranking.has_both]


@remembered
def pooled_ranking(predictions: Predictions, code: int) -> Ranking:
    """All folds' scores together, since one threshold must serve them all."""
    return _ranking(predictions, code, slice(None))


def _ranking(predictions: Predictions, code: int, rows: Array | slice) -> Ranking:
    # `take` would copy the whole of a strided column at each call.
    scores = np.ascontiguousarray(predictions.task.scores_of(predictions.given_scores, code)[rows])
    weights = (
        None if predictions.weights is None else np.ascontiguousarray(predictions.weights[rows])
    )
    return Ranking.of(predictions.truth[rows] == code, scores, weights)
