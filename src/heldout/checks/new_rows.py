"""Rows to predict that differ from the training rows, in a way that moves the predictions."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from heldout.checks import shift
from heldout.checks.evidence import MovedPredictions, Shift
from heldout.checks.finding import Finding, Remedy
from heldout.core.arrays import Array, Floats, Integers
from heldout.data.dataset import Dataset
from heldout.data.keys import key_columns
from heldout.data.task import Output, Task
from heldout.metrics.predictions import Predictions
from heldout.models.model import Model
from heldout.stats.serial import stretches

_ROWS, _FEWEST_ROWS, _MOST_COLUMNS = 2_000, 10, 10
_RELIED_ON = 0.1  # of the predictions' spread, by which a column must move them
_MOVED = 0.2  # the same, for their mean
_FALSE_ALARMS, _DRAWS = 0.005, 1_000
_MOST_PERIODS = 24
_SLACK = 1.25  # on the most that any earlier period stood out


@dataclass(frozen=True)
class Comparer:
    """`trained` has the rows that the model learnt from, and `held` its output for some others."""

    model: Model
    trained: Dataset
    held: Predictions

    def findings(self, new: pl.DataFrame) -> list[Finding]:
        if new.height < _FEWEST_ROWS or not new.width:
            return []
        random = np.random.default_rng(0)
        sample = new[_some(new.height, random)]
        said = _numbers(self.model.task, self.model.output(sample))
        evidence = [self._columns(sample, said, new.height, random), self._mean(said, random)]
        remedy = Remedy("check_new_rows")
        return [
            Finding("shift", "warning", (found,), getattr(found, "columns", ()), remedy=remedy)
            for found in evidence
            if found
        ]

    @property
    def _rows_a_unit(self) -> float:
        """New rows are taken to come in groups as large as the old."""
        groups = self.trained.groups
        return 1.0 if groups is None else float(np.mean(np.bincount(groups)[groups]))

    def _columns(
        self, new: pl.DataFrame, said: Floats, rows: int, random: np.random.Generator
    ) -> Shift | None:
        trained = self.trained
        timed = key_columns(trained.roles.time, trained.frame.columns)
        names = [name for name in new.columns if name in trained.frame and name not in timed]
        some = _some(trained.frame.height, random)
        old = trained.frame[some, names]
        if not names:
            return None
        both = pl.concat([old, new[names]], how="vertical_relaxed")
        before, after = np.split(np.arange(both.height), [old.height])
        units = np.append(
            some if trained.groups is None else trained.groups[some],
            -1 - np.arange(new.height) // self._rows_a_unit,
        )
        sizes = shift.shifted(both, units, before, after)
        if trained.times is not None:  # any one period differs from the whole, as a season does
            periods = _periods(trained.times[some], rows / trained.frame.height)
            usual = {name: shift.largest_of(old[name], periods) for name in sizes}
            sizes = {name: size for name, size in sizes.items() if size > _SLACK * usual[name]}
        usual_output = _numbers(self.held.task, self.held.output)
        spread = max(said.std(axis=0).max(), usual_output.std(axis=0).max())
        moves = {}
        for name in sorted(sizes, key=lambda name: -sizes[name])[:_MOST_COLUMNS]:
            lent = new.with_columns(old[name].sample(new.height, with_replacement=True, seed=0))
            moves[name] = np.abs(_numbers(self.model.task, self.model.output(lent)) - said).mean()
        relied = sorted((n for n in moves if moves[n] > _RELIED_ON * spread), key=moves.__getitem__)
        if not relied:
            return None
        return Shift("new", (*relied[::-1],), *shift.contrast(both[relied[-1]], before, after))

    def _mean(self, said: Floats, random: np.random.Generator) -> MovedPredictions | None:
        if (held := self.held).task != self.model.task:
            return None
        old = _numbers(held.task, held.output)
        if old.shape[1] != said.shape[1]:
            return None
        gaps = said.mean(axis=0) - old.mean(axis=0)
        at = int(np.abs(gaps).argmax())
        values, gap = old[:, at], gaps[at]
        # Both means are noisy, and that of a few skewed predictions is far from normal.
        sizes = [max(round(min(n, _ROWS) / self._rows_a_unit), 1) for n in (len(said), len(old))]
        one, other = (random.choice(values, (_DRAWS, size)).mean(axis=1) for size in sizes)
        bar = max(
            np.quantile(np.sign(gap) * (one - other), 1 - _FALSE_ALARMS), _MOVED * values.std()
        )
        if abs(gap) <= bar or self._is_seasonal(said, at, values.std()):
            return None
        label = held.task.scored_classes[at] if held.has_probabilities else None
        return MovedPredictions(float(values.mean() + gap), float(values.mean()), label)

    def _is_seasonal(self, said: Floats, at: int, spread: float) -> bool:
        """In time, whether the mean is one that the target had, or nearly, in some period."""
        trained = self.trained
        if trained.times is None:
            return False
        task = trained.target.task
        if task.classes and not (task == self.model.task and self.model.gives_probabilities):
            return True  # margins, or other classes, cannot be set beside the target
        truth = _numbers(task, Output(trained.target.values))[:, at]
        periods = _periods(trained.times, len(said) / len(truth))
        means = np.bincount(periods, truth) / np.bincount(periods)
        margin = max(spread, _SLACK * np.abs(np.diff(means)).max(initial=0))
        return bool(means.min() - margin <= said[:, at].mean() <= means.max() + margin)


def _some(rows: int, random: np.random.Generator) -> Integers:
    return np.sort(random.choice(rows, min(rows, _ROWS), replace=False))


def _periods(times: Array, share: float) -> Integers:
    """Stretches of time that each hold about this share of the rows, as the new batch would."""
    return stretches(times, int(np.clip(round(1 / share), 2, _MOST_PERIODS)))


def _numbers(task: Task, output: Output) -> Floats:
    """A row a row: scores, an amount, or else the classes as ones and zeros."""
    said = np.asarray(output.prediction if output.scores is None else output.scores, float)
    if task.classes and output.scores is None:
        said = task.scores_from(np.eye(len(task.classes))[said.astype(int)])
    return said.reshape(len(said), -1)
