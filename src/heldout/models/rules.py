"""Rivals that need no learning: the naive forecasts, and a column that holds the user's own rule.

They take a table's columns as they are. Classes are forecast as rows of probabilities.
"""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from heldout.core.arrays import Array, Floats, Integers
from heldout.data.keys import time_values
from heldout.data.series import Clock, series_labels
from heldout.data.task import TASKS, Task
from heldout.data.times import as_times
from heldout.metrics.predictions import Predictions
from heldout.models.adjustment import Calibration
from heldout.splits.timeline import parse_span

_SEASONS_BACK = 3  # where the last season has no row
_LONGEST_SEASON, _MOST_SEASONS = 400, 3
_TRIED_SHARE = 0.25  # of the training times, on which a season's length is chosen
_MOST_TRUST = 0.98


@dataclass(frozen=True)
class History:
    """Each series' mean target at each step, sorted by series and then by step.

    `totals` and `masses` are the weighted sums of the targets and of the weights, and `means` the
    series' mean up to and including each step.
    """

    labels: Array
    series: Integers
    steps: Integers
    totals: Floats
    masses: Floats
    means: Floats

    @classmethod
    def of(cls, labels: Array, steps: Integers, sums: Floats, weights: Floats) -> Self:
        names, series = np.unique(labels, return_inverse=True)
        order = np.lexsort((steps, series))
        series, steps = series[order], steps[order]
        starts = np.flatnonzero(np.r_[True, (np.diff(series) != 0) | (np.diff(steps) != 0)])
        totals, masses = (np.add.reduceat(values[order], starts) for values in (sums, weights))
        table = pl.DataFrame(np.column_stack([totals, masses]))
        running = table.select(pl.all().cum_sum().over(pl.Series(series[starts]))).to_numpy()
        means = running[:, :-1] / running[:, -1:]
        return cls(names, series[starts], steps[starts], totals, masses, means)

    def upto(self, labels: Array, steps: Integers) -> tuple[Integers, Integers]:
        """For each row, where its series starts here, and where its part up to that step ends."""
        series = self.labels.searchsorted(labels).clip(max=len(self.labels) - 1)
        first, span = self.steps.min(), int(np.ptp(self.steps)) + 2
        cells = self.series * span + (self.steps - first)
        starts = cells.searchsorted(series * span)
        ends = cells.searchsorted(series * span + (steps - first).clip(-1, span - 1), "right")
        return starts, np.where(self.labels[series] == labels, ends, starts)

    def at(self, places: Integers, found: Array) -> Floats:
        return np.asarray(
            self.totals[places] / np.where(found, self.masses[places], np.nan)[:, None]
        )


class Rule(BaseEstimator):  # type: ignore[misc]
    """`classes` is their number, and 0 for an amount."""

    classes: int
    usual_: Floats

    def predict(self, X: pl.DataFrame) -> Array:
        said = self.predict_proba(X)
        return np.asarray(said.argmax(axis=1) if self.classes else said[:, 0])

    def predict_proba(self, X: pl.DataFrame) -> Floats:
        raise NotImplementedError

    def _table(self, y: Array) -> Floats:
        return np.eye(self.classes)[y] if self.classes else np.asarray(y, float)[:, None]


class Naive(Rule):
    """A series' `last_value`, its value in the `last_season`, or its mean so far.

    A row is forecast from the steps before its own, and with a `horizon` from those that long
    before. Where its series has no such value, the series' mean stands in, and then that of all.
    """

    def __init__(
        self,
        kind: str = "last_value",
        classes: int = 0,
        time: str = "",
        series: str | None = None,
        horizon: str | None = None,
    ) -> None:
        self.kind, self.classes = kind, classes
        self.time, self.series, self.horizon = time, series, horizon

    def fit(self, X: pl.DataFrame, y: Array, sample_weight: Floats | None = None) -> Self:
        values = time_values(X, self.time)
        self.clock_ = Clock.of(as_times(values), not values.dtype.is_numeric())
        self.lag_ = self.clock_.reach(parse_span(self.horizon, self.clock_.dated, "horizon"))
        labels, steps = self._keys(X)
        table, weights = self._table(y), np.ones(len(y)) if sample_weight is None else sample_weight
        self.usual_, self.trust_ = np.average(table, axis=0, weights=weights), 1.0
        self.history_ = History.of(labels, steps, table * weights[:, None], weights)
        self.period_ = self._period(labels, steps, table) if self.kind == "last_season" else 0
        if self.classes:  # one past class is no certainty, so it is drawn toward the usual shares
            said = self._forecast(labels, steps, steps - self.lag_) - self.usual_
            trust = np.vdot(said, table - self.usual_) / (np.vdot(said, said) or 1)
            self.trust_ = float(np.clip(trust, 1 - _MOST_TRUST, _MOST_TRUST))
        return self

    def knowing(self, X: pl.DataFrame, y: Array, weights: Floats | None) -> Self:
        """With later rows in its history, which a horizon lets it use as they grow old enough."""
        (labels, steps), past = self._keys(X), self.history_
        new, weights = steps > past.steps.max(), np.ones(len(y)) if weights is None else weights
        parts = zip(
            (past.labels[past.series], past.steps, past.totals, past.masses),
            (labels[new], steps[new], self._table(y[new]) * weights[new, None], weights[new]),
            strict=True,
        )
        longer = copy(self)
        longer.history_ = History.of(*map(np.concatenate, parts))
        return longer

    def predict_proba(self, X: pl.DataFrame) -> Floats:
        labels, steps = self._keys(X)
        said = self._forecast(labels, steps, steps - self.lag_)
        return self.usual_ + self.trust_ * (said - self.usual_) if self.classes else said

    def _keys(self, X: pl.DataFrame) -> tuple[Array, Integers]:
        steps = self.clock_.steps(as_times(time_values(X, self.time)))
        return series_labels(X, self.series), steps

    def _forecast(
        self, labels: Array, steps: Integers, known: Integers, period: int | None = None
    ) -> Floats:
        """From the history up to each row's `known` step."""
        past, period = self.history_, self.period_ if period is None else period
        known = known.clip(max=past.steps.max())
        starts, ends = past.upto(labels, known)
        said = np.where((ends > starts)[:, None], past.means[ends - 1], np.nan)
        if self.kind == "last_value":
            said = past.at(ends - 1, ends > starts)
        for back in reversed(range(_SEASONS_BACK if period else 0)):
            wanted = steps + ((known - steps) // period - back) * period
            ends = past.upto(labels, wanted)[1]
            value = past.at(ends - 1, (ends > starts) & (past.steps[ends - 1] == wanted))
            said = np.where(np.isnan(value), said, value)
        return np.where(np.isnan(said), self.usual_, said)

    def _period(self, labels: Array, steps: Integers, table: Floats) -> int:
        """The season that best forecasts the latest training rows; 0 if none has come round."""
        periods = seasons(self.clock_, steps, labels, table[:, -1])
        cut = int(np.quantile(steps, 1 - _TRIED_SHARE))
        late = steps > cut
        known = steps[late] - self.lag_ if self.horizon else np.full(late.sum(), cut)

        def error(period: int) -> float:
            said = self._forecast(labels[late], steps[late], known, period)
            return float(np.sum((said - table[late]) ** 2))

        return min(periods, key=error, default=0)


def seasons(clock: Clock, steps: Integers, labels: Array, y: Floats) -> list[int]:
    """The calendar's that have come round. For plain numbers, the peaks of the autocorrelation."""
    span = int(np.ptp(steps)) + 1
    if clock.dated or not clock.is_regular or span > 100 * len(steps):
        return [period for period in clock.seasons if period <= span and clock.is_regular]
    _, series = np.unique(labels, return_inverse=True)
    centred = y - (np.bincount(series, y) / np.bincount(series))[series]
    places = steps - steps.min()
    means = np.bincount(places, centred) / np.maximum(np.bincount(places), 1)
    changes = np.diff(means) - np.diff(means).mean() if span > 2 else np.zeros(1)
    power = np.abs(np.fft.rfft(changes, 2 * len(changes))) ** 2
    alike = np.fft.irfft(power)[: min(span // 2, _LONGEST_SEASON) + 2]
    lags = np.arange(2, len(alike) - 1)
    is_peak = (alike[lags] > alike[lags - 1]) & (alike[lags] >= alike[lags + 1])
    peaks = lags[is_peak & (alike[lags] > alike[0] * max(3 / span**0.5, 0.2))]
    return sorted(peaks[np.argsort(-alike[peaks])][:_MOST_SEASONS].tolist())


class Given(Rule):
    """The amounts, classes or scores in a `column`. An empty cell gets the usual answer.

    Classes become probabilities by how often each was right in training, and scores that are no
    probabilities are calibrated, so that every metric can set a model against them.
    """

    def __init__(self, column: str = "", labels: tuple[str, ...] = ()) -> None:
        self.column, self.labels = column, labels

    @property
    def classes(self) -> int:  # type: ignore[override]
        return len(self.labels)

    def fit(self, X: pl.DataFrame, y: Array, sample_weight: Floats | None = None) -> Self:
        table, cells = self._table(y), X[self.column]
        weights = np.ones(len(y)) if sample_weight is None else sample_weight / sample_weight.mean()
        self.usual_ = np.average(table, axis=0, weights=weights)
        self.rates_: Floats | None = None
        self.calibration_: Calibration | None = None
        if self.classes and not holds_scores(cells, self._task):
            codes = self._task.encode(cells) + 1  # 0 where there is no class
            sums = np.tile(self.usual_, (self.classes + 1, 1))
            np.add.at(sums, codes, table * weights[:, None])
            self.rates_ = sums / sums.sum(axis=1, keepdims=True)
        elif self.classes and not cells.drop_nulls().is_between(0, 1).all():
            scores = _numbers(cells)
            rows = Predictions(self._task, y, scores=scores, weights=weights)
            self.calibration_ = Calibration.of(rows.take(~np.isnan(scores)), False)
        return self

    def predict(self, X: pl.DataFrame) -> Array:
        likeliest = super().predict(X)
        codes = self._task.encode(X[self.column])
        return likeliest if self.rates_ is None else np.where(codes < 0, likeliest, codes)

    def predict_proba(self, X: pl.DataFrame) -> Floats:
        if self.rates_ is not None:
            return np.asarray(self.rates_[self._task.encode(X[self.column]) + 1])
        said = _numbers(X[self.column])
        if self.calibration_:
            said = self.calibration_.applied(self._task, said)
        said = np.where(np.isfinite(said), said, self.usual_[-1])
        return np.asarray(self._task.by_class(said) if self.classes else said[:, None])

    @property
    def _task(self) -> Task:
        kind = {0: "regression", 2: "binary"}.get(self.classes, "multiclass")
        return TASKS[kind](tuple(self.labels))


def holds_scores(cells: pl.Series, task: Task) -> bool:
    """For two classes: numbers that are not just the classes."""
    is_class = task.is_known(task.encode(cells.drop_nulls()))
    return len(task.classes) == 2 and cells.dtype.is_numeric() and not is_class.all()


def _numbers(cells: pl.Series) -> Any:
    return cells.cast(pl.Float64, strict=False).to_numpy()
