"""A model's error from one period to the next, and what that says of the period to come."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from heldout.core.arrays import Array, Integers
from heldout.core.estimate import Estimate, Measured, Undefined
from heldout.core.wording import count, number
from heldout.data.series import DAY, Clock
from heldout.experiment.leaderboard import Leaderboard
from heldout.metrics.definition import Metric
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions, fold_rows
from heldout.stats.serial import stretches
from heldout.stats.spread import critical

_DISTANCES, _MOST_PERIODS, _FEWEST_PERIODS = 4, 5, 3
_UNITS = {"day": DAY, "hour": DAY // 24, "minute": DAY // 1_440, "second": DAY // 86_400}


@dataclass(frozen=True)
class Stretch:
    """Some validation rows, from `first` to `last`, and two models' scores on them."""

    first: str
    last: str
    rows: int
    model: Measured
    rival: Measured

    @property
    def name(self) -> str:
        return self.first if self.first == self.last else f"{self.first} to {self.last}"

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "model": self.model.to_dict(), "rival": self.rival.to_dict()}


@dataclass(frozen=True)
class Backtest:
    """The best model beside the strongest rival, by fold and by distance from the fold's cut."""

    model: str
    rival: str
    metric: str
    unit: str  # of the distances; empty where the times are plain numbers
    folds: tuple[Stretch, ...]
    distances: tuple[Stretch, ...]

    @classmethod
    def of(cls, board: Leaderboard, name: str) -> Self | None:
        """None unless the folds go forward in time."""
        dataset, folds = board.experiment.dataset, board.experiment.folds
        if dataset.times is None or len(folds) < 2:
            return None
        pair = board.predictions(name), board.predictions(board.rival)
        dated = dataset.is_dated
        times, clock = dataset.times[board.rows], Clock.of(dataset.times, dated)
        cuts = [np.full(len(held), dataset.times[train].max()) for train, held in folds]
        ahead, unit = _in_units(times, np.concatenate(cuts), clock)

        def scored(rows: Array | slice, first: str, last: str) -> Stretch:
            own, rival = (measure(said.take(rows), board.metric, level) for said in pair)
            return Stretch(first, last, len(times[rows]), own, rival)

        level, bands = board.criterion.level, stretches(ahead, _DISTANCES)
        by_fold = (scored(rows, *period(times[rows], dated)) for rows in fold_rows(pair[0]))
        by_distance = (
            scored(rows, *period(ahead[rows], False))
            for rows in (bands == band for band in range(int(bands.max()) + 1))
        )
        return cls(name, board.rival, board.metric.name, unit, (*by_fold,), (*by_distance,))

    def to_dict(self) -> dict[str, Any]:
        parts = {"folds": self.folds, "distances": self.distances}
        return vars(self) | {key: [it.to_dict() for it in part] for key, part in parts.items()}


def period(times: Array, dated: bool) -> tuple[str, str]:
    """The first and the last of some times, in words."""
    ends = times.min().item(), times.max().item()
    if not dated:
        first, last = (f"{end:.0f}" if float(end).is_integer() else number(end) for end in ends)
        return first, last
    form = "%Y-%m-%d" if ends[1] - ends[0] > 3 * DAY or not ends[1] % DAY else "%Y-%m-%d %H:%M"
    first, last = (datetime.fromtimestamp(end // 10**6, UTC).strftime(form) for end in ends)
    return first, last


def _in_units(times: Array, cuts: Array, clock: Clock) -> tuple[Array, str]:
    if clock.monthly:
        return (clock.steps(times) - clock.steps(cuts)) * clock.step, "month"
    if not clock.dated:
        return times - cuts, ""
    units = {"week": 7 * DAY} if clock.step % (7 * DAY) == 0 else _UNITS
    fitting = (unit for unit in units if (times - cuts).max() >= 2 * _DISTANCES * units[unit])
    unit = next(fitting, next((u for u in units if units[u] <= clock.step), [*units][-1]))
    return np.ceil((times - cuts) / units[unit]), unit


def next_period(
    validated: Predictions, tested: Measured, metric: Metric, level: float
) -> Measured | None:
    """A range for the score on the next stretch, from how it varied over the folds and the test.

    It is a t range on the log of the error. None unless the folds go forward in time.
    """
    perfect = metric.bounds[metric.higher_is_better]
    if validated.folds is None or tested.value is None or not math.isfinite(perfect):
        return None
    periods: Integers = validated.folds * _MOST_PERIODS // max(len(fold_rows(validated)), 5)
    scores = [measure(validated.take(periods == p), metric, None) for p in np.unique(periods)]
    logs = _logs([*scores, tested], perfect)
    if len(logs) < _FEWEST_PERIODS or tested.value == perfect:
        return Undefined(f"it needs {_FEWEST_PERIODS} periods with some error", tested.n)
    reach = critical(level, len(logs) - 1) * np.std(logs, ddof=1) * math.sqrt(1 + 1 / len(logs))
    better, worse = (_drift(end, tested.value, perfect) for end in _best_first(tested, metric))
    # A model ages, so drift within the test period adds to the bad side.
    reaches = [-max(reach, better), math.hypot(reach, worse)]
    ends = perfect + (tested.value - perfect) * np.exp(reaches)
    low, high = np.sort(ends).clip(*metric.bounds).tolist()
    method = f"log-t over {count(len(logs), 'period')}"
    return Estimate(tested.value, low, high, method, tested.n, True)


def _best_first(score: Measured, metric: Metric) -> tuple[float | None, float | None]:
    return (score.high, score.low) if metric.higher_is_better else (score.low, score.high)


def _drift(end: float | None, value: float, perfect: float) -> float:
    """How far an end of the test's own interval lies from its value, in the log of the error."""
    return (
        0.0 if end in (None, perfect) else abs(math.log(((end or 0) - perfect) / (value - perfect)))
    )


def _logs(scores: Sequence[Measured], perfect: float) -> list[float]:
    errors = (abs(score.value - perfect) for score in scores if score.value is not None)
    return [math.log(error) for error in errors if error]
