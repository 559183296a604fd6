"""Metrics of how well scores rank the classes: areas under curves."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.core.wording import quoted
from heldout.metrics.definition import Interval, Metric, NoValue, Over
from heldout.metrics.predictions import Predictions
from heldout.metrics.ranking import Ranking, rankings
from heldout.stats.chunks import dot
from heldout.stats.proportions import padded_beta
from heldout.stats.spread import Spread

_MANY = 30  # rows of the smaller class from which DeLong's normal test holds its level


class Slopes(NamedTuple):
    """How far one unit of weight moves an area, at each of a ranking's steps."""

    positive: Floats
    tied: Floats  # a negative at the step's level
    between: Floats  # a negative below the first level, then above each level


def roc_slopes(ranking: Ranking, area: float) -> Slopes:
    """DeLong's placements."""
    _, positives, tp, below, through = ranking.steps
    p, n = ranking.positive.total, ranking.negative.total
    return Slopes(
        ((below + through) / (2 * n) - area) / p,
        ((tp - positives / 2) / p - area) / n,
        (np.append(tp, 0) / p - area) / n,
    )


def precision_slopes(ranking: Ranking, area: float) -> Slopes:
    _, positives, tp, below, _ = ranking.steps
    fp = ranking.negative.total - below
    pull = positives / (tp + fp) ** 2 / ranking.positive.total
    harm = -np.cumsum(pull * tp)
    own = (tp / (tp + fp) - area) / ranking.positive.total
    return Slopes(own + np.cumsum(pull * fp), harm, np.append(0.0, harm))


class _Term(NamedTuple):
    """One class in one fold, and its share of the metric."""

    share: float
    code: int
    rows: Array | slice
    ranking: Ranking
    centre: float  # the class's area over all folds
    sizes: tuple[float, float]  # its effective negatives and positives over all folds


@dataclass(frozen=True)
class Area(Metric):
    """The area under the ROC curve, or else under the precision-recall steps."""

    _: KW_ONLY
    is_auc: bool
    over: Over = 1

    def value(self, predictions: Predictions) -> float:
        return sum(
            share * self._area(predictions, code)
            for code, share in self._shares(predictions).items()
        )

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        pieces = self._pieces(predictions)
        if self.is_auc and all(piece.ranking.constant for piece in pieces):
            return Interval(value, value, "constant scores")
        effect = clump = 1.0
        if len(pieces) == 1 and predictions.weights is None and predictions.groups is None:
            variance = self._plain_variance(pieces[0])
        else:
            influence, reach = self._influence(predictions, pieces)
            variance = dot(influence, influence)
            if predictions.groups is not None:
                effect = clump = predictions.design_effect(influence, reach, level)
            if predictions.in_time:  # slow drift in the errors says nothing of a run of unseen ones
                clump = min(effect, predictions.design_effect(0 * influence, reach, level))
        ends = padded_beta(value, variance * effect, self._step(pieces) * clump, level)
        return Interval(*ends, "padded Beta", min(min(piece.sizes) for piece in pieces) < 10)

    def spread(self, predictions: Predictions, value: float) -> Spread:
        pieces = self._pieces(predictions)
        influence, _ = self._influence(predictions, pieces)
        fewest = min(min(piece.sizes) for piece in pieces) * len({piece.code for piece in pieces})
        freedom = math.inf if fewest >= _MANY else max(fewest - 1, 1)
        step = self._step(pieces) / 2
        # DeLong's variance needs no floor once a whole row's worth of pairs is out of order.
        if self.is_auc and min(value, 1 - value) >= 2 * step:
            step = 0.0
        if predictions.groups is None:
            return Spread(influence, freedom, step)
        grouped = predictions.spread(influence, step=step)
        return replace(grouped, freedom=min(freedom, grouped.freedom))

    def paired_method(self) -> str:
        return "DeLong" if self.is_auc else super().paired_method()

    def _shares(self, predictions: Predictions) -> dict[int, float]:
        """Each class's share of the metric."""
        if isinstance(self.over, int):
            return {self.over: 1.0}
        if self.over == "macro":
            return dict.fromkeys(range(len(predictions.classes)), 1 / len(predictions.classes))
        return {code: share for code, share in enumerate(predictions.baseline.tolist()) if share}

    def _area(self, predictions: Predictions, code: int) -> float:
        """One class's area, as the mean over folds."""
        if not (folds := rankings(predictions, code)):
            raise NoValue(_why_unranked(predictions, code))
        return sum(ranking.areas[not self.is_auc] for _, ranking in folds) / len(folds)

    def _pieces(self, predictions: Predictions) -> list[_Term]:
        pieces = []
        for code, share in self._shares(predictions).items():
            folds, centre = rankings(predictions, code), self._area(predictions, code)
            negatives, positives = (
                len(folds) ** 2 / sum(1 / side.effective for side in sides)
                for sides in zip(*((r.negative, r.positive) for _, r in folds), strict=True)
            )
            pieces += [
                _Term(share / len(folds), code, *fold, centre, (negatives, positives))
                for fold in folds
            ]
        return pieces

    def _step(self, pieces: list[_Term]) -> float:
        """The weight in the metric of one row of the scarcest kind."""
        return max(
            piece.share / min(piece.ranking.positive.effective, piece.ranking.negative.effective)
            for piece in pieces
        )

    def _slopes(self, piece: _Term) -> Slopes:
        slopes = roc_slopes if self.is_auc else precision_slopes
        positive, tied, between = slopes(piece.ranking, piece.centre)
        n, p = (piece.share * math.sqrt(size / max(size - 1, 1)) for size in piece.sizes)
        return Slopes(positive * p, tied * n, between * n)

    def _plain_variance(self, piece: _Term) -> float:
        """Σ influence², from the number of rows at each step rather than from the rows."""
        _, positives, _, below, through = piece.ranking.steps
        between = np.append(below, piece.ranking.negative.total) - np.append(0, through)
        counts = positives, through - below, between
        return sum(dot(n, slope**2) for n, slope in zip(counts, self._slopes(piece), strict=True))

    def _influence(self, predictions: Predictions, pieces: list[_Term]) -> tuple[Floats, Floats]:
        """Each row's influence on the metric, and its weight in it."""
        influence, reach = np.zeros((2, len(predictions.truth)))
        for piece in pieces:
            scores = predictions.task.scores_of(predictions.given_scores, piece.code)[piece.rows]
            is_positive = predictions.truth[piece.rows] == piece.code
            levels, slopes = piece.ranking.steps.levels, self._slopes(piece)
            at = levels.searchsorted(scores, "right") - 1
            negative = np.where(levels[at] == scores, slopes.tied[at], slopes.between[at + 1])
            influence[piece.rows] += np.where(is_positive, slopes.positive[at], negative)
            totals = piece.ranking.positive.total, piece.ranking.negative.total
            reach[piece.rows] += piece.share / np.where(is_positive, *totals)
        if self.over == "weighted":  # the classes' shares are estimates too
            areas = np.zeros(len(predictions.classes))
            areas[[piece.code for piece in pieces]] = [piece.centre for piece in pieces]
            influence += (areas - dot(areas, predictions.baseline))[
                predictions.truth
            ] / predictions.total
        return predictions.weighted(influence), predictions.weighted(reach)


def _why_unranked(predictions: Predictions, code: int) -> str:
    name, own = quoted(predictions.classes[code]), predictions.truth == code
    if own.all() or not own.any():
        return f"{'every' if own.any() else 'no'} row is {name}"
    return f"no fold has both {name} and another class"
