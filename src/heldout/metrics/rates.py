"""Metrics of predicted classes, all read from the confusion matrix."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.core.wording import listed
from heldout.metrics.confusion import Margins, cell_influence, confusion, margins, redrawn
from heldout.metrics.definition import Interval, Metric, NoValue, Over
from heldout.metrics.predictions import Predictions
from heldout.stats.proportions import clopper_pearson
from heldout.stats.resampling import tail_ends
from heldout.stats.spread import Spread

OfMargins = Callable[[Margins], Array]


@dataclass(frozen=True)
class CountMetric(Metric):
    """Any smooth function of the matrix."""

    @abstractmethod
    def of(self, counts: Margins) -> Array:
        """The metric of one matrix, or of many draws at once."""

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        drawn = map(self.of, redrawn(predictions, self._effect(predictions, level)))
        gloomy, hopeful = (
            tail_ends(np.where(np.isfinite(draws), draws, value), level) for draws in drawn
        )
        low, high = (gloomy, hopeful) if self.higher_is_better else (hopeful, gloomy)
        return Interval(low[0], high[1], "two-prior Dirichlet")

    def spread(self, predictions: Predictions, value: float) -> Spread:
        cells = cell_influence(margins(predictions, 1), self.of)
        typical = confusion(predictions, 2).sum() / predictions.total
        step = float(np.ptp(cells, axis=1).max() * typical)
        if (
            predictions.counted and predictions.weights is not None
        ):  # a cell stands for so many independent rows
            parts = _by_row(predictions, cells) / np.sqrt(predictions.weights.clip(1))
            return Spread(parts, predictions.rows - 1, step)
        return predictions.spread(_by_row(predictions, cells), step=step)

    def _reach(self, counts: Margins) -> Array:
        """How much a row of each cell counts: here, every class counts the same."""
        return np.broadcast_to(1 / counts.actual[:, None], (len(counts.tp),) * 2)

    def _effect(self, predictions: Predictions, level: float) -> float:
        if predictions.groups is None:
            return 1.0
        counts = margins(predictions, 1)
        influence = _by_row(predictions, cell_influence(counts, self.of))
        reach = _by_row(predictions, self._reach(counts))
        return predictions.design_effect(influence, reach, level)


@dataclass(frozen=True)
class Agreement(CountMetric):
    """A formula of the whole matrix. `empty` says why it can be undefined."""

    _: KW_ONLY
    formula: OfMargins
    empty: str

    def of(self, counts: Margins) -> Array:
        return self.formula(counts)

    def value(self, predictions: Predictions) -> float:
        value = float(self.of(margins(predictions, 1)))
        if not math.isfinite(value):
            raise NoValue(self.empty)
        return value if abs(value) > 1e-15 else 0.0  # a constant's is 0 but for rounding


@dataclass(frozen=True)
class Rate(CountMetric):
    """Hits out of trials, for one class or averaged over classes.

    `empty` says why a class can have no trials, with {} for its name. `rescale` is an increasing
    map from the proportion to the metric, and `needs_hit` leaves a lone class undefined at 0.
    """

    _: KW_ONLY
    hits: OfMargins
    trials: OfMargins
    empty: str = ""
    over: Over = 1
    rescale: Callable[[Array], Array] = np.asarray
    needs_hit: bool = False

    def usual_for(self, predictions: Predictions) -> bool:
        spelt_out = self.name.endswith(f"_{self.over}") and predictions.task.positive is not None
        return super().usual_for(predictions) and not spelt_out

    def best_constant(self, rows: Predictions) -> float | None:
        return self.over if self.needs_hit and isinstance(self.over, int) else None

    def of(self, counts: Margins) -> Array:
        each = self.rescale(self.hits(counts) / self.trials(counts))
        if self.over == "weighted":
            shares = counts.actual / counts.total
            return np.asarray(np.where(shares == 0, 0, shares * each).sum(axis=-1))
        return np.asarray(each.mean(axis=-1) if self.over == "macro" else each[..., self.over])

    def value(self, predictions: Predictions) -> float:
        counts = margins(predictions, 1)
        # Subtraction can leave a crumb of weight where there is none.
        codes = (self.trials(counts) <= 1e-14 * predictions.total).nonzero()[0].tolist()
        if self.over == "weighted":
            codes = [code for code in codes if counts.actual[code]]
        if lacking := [code for code in codes if isinstance(self.over, str) or code == self.over]:
            raise NoValue(
                self.empty.format(listed((predictions.classes[code] for code in lacking), "or"))
            )
        if self.needs_hit and isinstance(self.over, int) and counts.tp[self.over] == 0:
            if counts.predicted[self.over] and counts.actual[self.over]:
                raise NoValue("precision and recall are both 0")
            raise NoValue(
                f"{'recall' if counts.predicted[self.over] else 'precision'} is undefined"
            )
        return float(self.of(counts))

    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        if not isinstance(self.over, int):
            return super().interval(predictions, value, level)
        (hits, trials), (hit_squares, squares) = (
            (float(self.hits(counts)[self.over]), float(self.trials(counts)[self.over]))
            for counts in (margins(predictions, 1), margins(predictions, 2))
        )
        share = min(max(hits / trials, 0.0), 1.0)
        # Kish's count, or fewer where the heavy rows are the ones that decide the share.
        if 0 < share < 1:
            odds = share / (1 - share)
            deciding = hit_squares / odds + (squares - hit_squares) * odds
            squares = max(squares, deciding)
        effective = trials**2 / max(squares, trials**2 / predictions.rows)
        ends = clopper_pearson(share, effective / self._effect(predictions, level), level)
        low, high = self.rescale(np.array(ends)).tolist()
        return Interval(low, high, "Clopper–Pearson")

    def _reach(self, counts: Margins) -> Array:
        if not isinstance(code := self.over, int):
            return super()._reach(counts)
        # Trials are a sum of cells, so their slope is 1 in the cells that they count.
        return cell_influence(counts, lambda nudged: self.trials(nudged)[..., code])


def _by_row(predictions: Predictions, cells: Floats) -> Floats:
    return predictions.weighted(
        cells[predictions.truth.astype(np.intp), predictions.predicted.astype(np.intp)]
    )


def all_hits(counts: Margins) -> Array:
    return np.broadcast_to(counts.tp.sum(axis=-1, keepdims=True), counts.tp.shape)


def all_rows(counts: Margins) -> Array:
    return np.broadcast_to(counts.total, counts.tp.shape)


def matthews(counts: Margins) -> Array:
    def variance(sizes: Array) -> Array:
        return np.asarray((sizes * (sizes.sum(axis=-1, keepdims=True) - sizes)).sum(axis=-1))

    # The product of the two variances would overflow for large weights.
    actual, predicted = variance(counts.actual), variance(counts.predicted)
    return np.asarray(_beyond_chance(counts) / actual * np.sqrt(actual / predicted))


def kappa(counts: Margins) -> Array:
    chance_errors = (counts.predicted * (counts.total - counts.actual)).sum(axis=-1)
    return np.asarray(_beyond_chance(counts) / chance_errors)


def _beyond_chance(counts: Margins) -> Array:
    return np.asarray((counts.tp * counts.total - counts.actual * counts.predicted).sum(axis=-1))
