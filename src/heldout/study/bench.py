"""The train and validation rows, set up for fitting and judging. No test row gets in here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from heldout.analysis.verdicts import Errors
from heldout.core.arrays import Array
from heldout.data.parts import TRAIN, VALIDATION
from heldout.data.target import Target
from heldout.metrics.losses import row_losses
from heldout.metrics.predictions import Sample
from heldout.models.candidates import Candidate
from heldout.models.fitting import Outcome, cross_fit
from heldout.models.model import Outputs, Problem, columns_of
from heldout.models.workers import Workers
from heldout.splits.rounds import Fold, fold_indices
from heldout.splits.rows import Rows, describe_rows
from heldout.study.records import State
from heldout.study.snapshot import Snapshot, coded, digest

_TIME_BLOCKS = 20
_MANY_COPIES = 0.05  # a smaller share of copied rows hardly narrows an interval


@dataclass
class Bench:
    state: State
    data: Snapshot
    _column_digests: dict[str, str] = field(default_factory=dict)
    _trained: dict[bytes, Sample] = field(default_factory=dict)

    def __post_init__(self) -> None:
        settings, parts, k = self.state.settings, self.data.parts, self.state.split.folds
        self.folds: list[Fold] = (
            [(np.flatnonzero(parts == TRAIN), np.flatnonzero(parts == VALIDATION))]
            if k is None
            else fold_indices(self.rows, k, seed=settings.seed, gap=settings.gap)
        )

    @cached_property
    def target(self) -> Target:
        state, name = self.state, self.state.settings.target
        values = coded(self.data.frame[name], state.classes)
        return Target(name, state.task, tuple(state.classes), values, state.target_note)

    @cached_property
    def rows(self) -> Rows:
        return describe(self.data, self.state, self.target)

    @cached_property
    def held(self) -> Array:
        """The validated rows, fold after fold."""
        return np.concatenate([held for _, held in self.folds])

    def problem(self, columns: Sequence[str]) -> Problem:
        state, target = self.state, self.target
        slots = [
            name for name in state.columns if name != target.name and state.source.feed == "numpy"
        ]
        features, seed = columns_of(self.data.frame, columns), state.settings.seed
        return Problem(
            features,
            target.values,
            target.task,
            target.classes,
            seed,
            state.source.categorical,
            slots,
        )

    def fit(
        self,
        candidates: Sequence[Candidate],
        columns: Sequence[str],
        workers: Workers,
        folds: Sequence[Fold] | None = None,
    ) -> Iterator[Outcome]:
        feed = self.state.source.feed
        return cross_fit(candidates, self.problem(columns), folds or self.folds, feed, workers)

    def digest(self, columns: Sequence[str], folds: Sequence[Fold] | None = None) -> str:
        """Equal where a model given these columns would be fitted and judged on the same data."""
        for name in columns:
            if name not in self._column_digests:
                column = self.data.frame[[name]]
                self._column_digests[name] = digest(
                    column, column.dtypes[0].is_numeric(), name in self.state.source.categorical
                )
        layout = self._layout if folds is None else digest(self._layout, *(it for it, _ in folds))
        return digest(layout, [self._column_digests[name] for name in columns])

    @cached_property
    def _layout(self) -> str:
        target, rows = self.target, (rows for fold in self.folds for rows in fold)
        return digest(target.values, target.classes, self.state.settings.seed, *rows)

    @cached_property
    def _validated(self) -> Sample:
        sizes, target = [len(held) for _, held in self.folds], self.target
        return Sample(
            target.task,
            target.values[self.held],
            classes=target.classes,
            groups=units_of(self.rows.take(self.held)),
            folds=np.repeat(np.arange(len(sizes)), sizes) if len(sizes) > 1 else None,
        )

    def validation(self, arrays: Outputs) -> Sample:
        return replace(
            self._validated, prediction=arrays["prediction"], scores=arrays.get("scores")
        )

    def errors(self, fits: Mapping[str, Outputs]) -> tuple[dict[str, Errors], str]:
        """Each fit's training and validation losses, of a kind that all can give, and its name."""
        pairs = {name: (self._training(it), self.validation(it)) for name, it in fits.items()}
        loss = "MSE" if self.state.task == "regression" else "Brier loss"
        if loss != "MSE" and not all(it.has_probabilities for two in pairs.values() for it in two):
            loss = "error rate"
            pairs = {
                name: (replace(train, scores=None), replace(held, scores=None))
                for name, (train, held) in pairs.items()
            }
        return {
            name: Errors.of_rows(
                name, row_losses(train), row_losses(held), train.groups, held.groups
            )
            for name, (train, held) in pairs.items()
        }, loss

    def _training(self, arrays: Outputs) -> Sample:
        rows, target = arrays["train_rows"], self.target
        if (key := rows.tobytes()) not in self._trained:
            units = units_of(self.rows.take(rows))
            groups = _dense(rows) if units is None else units  # a row trains in several folds
            truth = target.values[rows]
            self._trained[key] = Sample(target.task, truth, classes=target.classes, groups=groups)
        prediction, scores = arrays["train_prediction"], arrays.get("train_scores")
        return replace(self._trained[key], prediction=prediction, scores=scores)


def describe(data: Snapshot, state: State, target: Target | None = None) -> Rows:
    split = state.split
    return describe_rows(
        data.frame, target=target, group=split.group, time=split.time, copies=data.copies
    )


def units_of(rows: Rows) -> Array | None:
    """The sets of rows that vary together, which intervals must treat as one."""
    if rows.groups is not None:
        return _dense(rows.groups)
    if rows.times is not None:
        earlier = np.searchsorted(np.sort(rows.times), rows.times)
        blocks = _dense(earlier * _TIME_BLOCKS // rows.count)
        if blocks.any():
            return blocks
    if rows.copies is not None and len(np.unique(rows.copies)) < (1 - _MANY_COPIES) * rows.count:
        return _dense(rows.copies)
    return None


def _dense(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]
