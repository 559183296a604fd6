"""From a fit's outputs to predictions beside the truth, with all that their intervals need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from heldout.core.arrays import Array, Floats, Integers
from heldout.data.dataset import Dataset
from heldout.data.series import step_sizes
from heldout.data.task import Output, Task
from heldout.experiment.fitting import FoldOutputs
from heldout.metrics.definition import Metric
from heldout.metrics.predictions import Predictions, fold_rows
from heldout.metrics.tails import with_tail
from heldout.splits.rounds import Fold
from heldout.stats.codes import counts_of, dense

_Twice = tuple[Predictions, list[Integers]]  # rows, and two places of each in the training output


def truth_of(dataset: Dataset, task: Task, truth: Array, rows: Array | slice) -> Predictions:
    """Some rows' truth, and which of them vary together. It awaits a model's output."""
    stretches = dataset.stretches(rows)
    groups = dataset.units(rows) if stretches is None else stretches
    in_time = stretches is not None
    return replace(_weighted(dataset, task, truth, rows), groups=groups, in_time=in_time)


def _weighted(dataset: Dataset, task: Task, truth: Array, rows: Array | slice) -> Predictions:
    weights = None if dataset.weights is None else dataset.weights[rows]
    return Predictions(task, truth[rows], weights=weights)


def scales_of(dataset: Dataset, trained: Array | slice, series: Array) -> Floats:
    """MASE's scale for rows of these series, from some rows of a dataset in time."""
    assert dataset.times is not None
    known = dataset.series[trained], dataset.times[trained], dataset.target.values[trained]
    return step_sizes(*known, series)


@dataclass
class Validation:
    """The rows that some folds validate on, fold after fold."""

    dataset: Dataset
    folds: Sequence[Fold]
    _trained: dict[bytes, Predictions] = field(default_factory=dict)
    _twice: dict[bytes, _Twice] = field(default_factory=dict)

    def held_out(self, outputs: FoldOutputs) -> Predictions:
        predictions = self._allowing_for_unseen(self.truth.with_output(outputs.validation))
        return with_tail(replace(predictions, refits=self._refits(outputs)))

    def training(self, outputs: FoldOutputs) -> Predictions:
        rows, target = outputs.training_rows, self.dataset.target
        if (key := rows.tobytes()) not in self._trained:
            units = self.dataset.units(rows)
            groups = dense(rows) if units is None else units  # a row trains in several folds
            truth = _weighted(self.dataset, target.task, target.values, rows)
            self._trained[key] = replace(truth, groups=groups)
        return self._trained[key].with_output(outputs.training)

    def best_constant(self, metric: Metric, rows: Array | slice = slice(None)) -> float | None:
        """For these training rows, where the constant model's own answer may not be the best."""
        target = self.dataset.target
        return metric.best_constant(_weighted(self.dataset, target.task, target.values, rows))

    def baseline(self, outputs: FoldOutputs, metric: Metric) -> Predictions:
        """The constant model, answering in each fold what is best for the metric in training."""
        predictions = self.held_out(outputs)
        answers = np.array(predictions.predicted)
        for (train, _), rows in zip(self.folds, fold_rows(predictions), strict=True):
            if (constant := self.best_constant(metric, train)) is not None:
                answers[rows] = constant
        refits = predictions.refits
        if refits and constant is not None:
            refits = refits[0].answering(constant), refits[1].answering(constant)
        return with_tail(replace(predictions, prediction=answers, refits=refits))

    @cached_property
    def unseen(self) -> dict[str, int]:
        """Each class's rows that are validated in a fold whose training rows lack that class."""
        target = self.dataset.target
        rows = np.zeros(len(target.classes), int)
        for (_, held), lacking in zip(self.folds, self._lacking, strict=True):
            rows[lacking] += (target.values[held, None] == lacking).sum(axis=0)
        return {name: n for name, n in zip(target.classes, rows.tolist(), strict=True) if n}

    @cached_property
    def _rows(self) -> Integers:
        return np.concatenate([held for _, held in self.folds])

    @cached_property
    def truth(self) -> Predictions:
        """The validation rows, awaiting a model's output."""
        sizes, target = [len(held) for _, held in self.folds], self.dataset.target
        folds = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) > 1 else None
        truth = truth_of(self.dataset, target.task, target.values, self._rows)
        if self.dataset.times is None or target.classes:
            return replace(truth, folds=folds)
        scales = [
            scales_of(self.dataset, train, self.dataset.series[held]) for train, held in self.folds
        ]
        return replace(truth, folds=folds, scales=np.concatenate(scales))

    @cached_property
    def _lacking(self) -> list[Integers]:
        """The classes that each fold's training rows lack."""
        target = self.dataset.target
        if not target.classes:
            return [np.zeros(0, np.intp)] * len(self.folds)
        sizes = (counts_of(target.values[train], len(target.classes)) for train, _ in self.folds)
        return [np.flatnonzero(rows == 0) for rows in sizes]

    def _allowing_for_unseen(self, predictions: Predictions) -> Predictions:
        """A class that a fold never saw gets one row's share, as in Laplace's rule, and not 0."""
        if not (self.unseen and predictions.has_probabilities):
            return predictions
        table = predictions.task.by_class(predictions.given_scores).astype(np.float64)
        folds = zip(self.folds, fold_rows(predictions), self._lacking, strict=True)
        for (train, _), rows, lacking in folds:
            share = np.zeros(table.shape[1])
            share[lacking] = 1 / (len(train) + len(lacking))
            table[rows] = table[rows] * (1 - share.sum()) + share
        return predictions.with_output(
            Output(predictions.prediction, predictions.task.scores_from(table))
        )

    def _refits(self, outputs: FoldOutputs) -> tuple[Predictions, Predictions] | None:
        """For each validation row, what the next two folds that trained on it make of it.

        None where no two folds train on each other's rows: forward folds, and one validation part.
        """
        if self.truth.folds is None or self.dataset.times is not None:
            return None
        if (key := outputs.training_rows.tobytes()) not in self._twice:
            self._twice[key] = self._trained_twice(outputs.training_rows, self.truth.folds)
        truth, places = self._twice[key]
        one, other = (truth.with_output(outputs.training.take(at)) for at in places)
        return one, other

    def _trained_twice(self, trained: Array, folds: Integers) -> _Twice:
        by_row = trained.argsort(kind="stable")
        times = np.bincount(trained, minlength=self.dataset.frame.height)
        twice = np.flatnonzero(times[self._rows] >= 2)
        rows = self._rows[twice]
        starts = (times.cumsum() - times)[rows]
        places = [by_row[starts + (folds[twice] + turn) % times[rows]] for turn in (0, 1)]
        return self.truth.take(twice), places
