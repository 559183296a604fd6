"""Checked predictions with their truth: what every metric is computed from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal

import numpy as np

from heldout.core.arrays import Array, Floats, Integers
from heldout.data.task import Output, Task
from heldout.stats.codes import rows_by_code
from heldout.stats.serial import Span
from heldout.stats.spread import Spread, design_effect, spread_of

Needs = Literal["prediction", "scores", "probabilities"]

_BY_ROW = ("truth", "prediction", "scores", "weights", "groups", "folds", "scales")


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's predictions for some rows, as NumPy arrays without missing values.

    Parameters
    ----------
    truth, prediction
        Class codes (of two classes, 1 is the positive), or numbers.
    scores
        In the form that the task gives them.
    weights
        Positive importance weights.
    groups
        Codes from 0. Rows of one group vary together, so intervals treat it as one unit.
    folds
        Codes from 0, where the predictions are out-of-fold.
    scales
        For rows in time, how far each row's series moved in a step, on average, in training.
    counted
        The weights are counts of identical rows.
    in_time
        The groups are consecutive stretches of time, and neighbouring ones may vary together.
    refits
        Where folds share training rows: two folds' predictions for rows that both were fitted on.
    unseen_error
        The size of an error that new rows can have, though these may happen to lack it.
    runs
        Where a method was trained or run several times, each run's predictions for these rows.
        The output above is then the mean of per-item scores, and otherwise the first run's.
    """

    task: Task
    truth: Array
    prediction: Array | None = None
    scores: Array | None = None

    weights: Floats | None = None
    groups: Integers | None = None
    folds: Integers | None = None
    scales: Floats | None = None
    counted: bool = False
    in_time: bool = False
    refits: tuple[Predictions, Predictions] | None = None
    unseen_error: float = 0.0
    runs: tuple[Predictions, ...] = ()
    memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @cached_property
    def rows(self) -> int:
        return round(self.total) if self.counted else len(self.truth)

    @cached_property
    def total(self) -> float:
        return float(len(self.truth) if self.weights is None else self.weights.sum())

    @cached_property
    def units(self) -> int:
        """The number of independent pieces: groups, or else rows."""
        return self.rows if self.groups is None else int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def span(self) -> Span | None:
        return ("period" if self.folds is None else "folds") if self.in_time else None

    @cached_property
    def has_probabilities(self) -> bool:
        return self.scores is not None and self.task.are_probabilities(self.scores)

    @cached_property
    def predicted(self) -> Array:
        """The prediction that was given, or else the likeliest class."""
        return (
            self.task.likeliest(self.given_scores) if self.prediction is None else self.prediction
        )

    @property
    def given_scores(self) -> Array:
        assert self.scores is not None, "ask `offers` first"
        return self.scores

    @cached_property
    def baseline(self) -> Floats:
        """The classes' shares of these rows' weight, or their mean amount."""
        return self.task.baseline(self.truth, self.weights)

    @cached_property
    def has_prediction(self) -> bool:
        return self.prediction is not None or self.task.implies_class(self.given_scores)

    @property
    def output(self) -> Output:
        return Output(self.prediction, self.scores)

    def with_output(self, output: Output) -> Predictions:
        """Another model's predictions for the same rows."""
        return replace(self, **output._asdict(), refits=None, unseen_error=0.0, runs=())

    def answering(self, constant: float | None) -> Predictions:
        """With this amount or class as every row's prediction, unless it is None."""
        if constant is None:
            return self
        return self.with_output(Output(np.broadcast_to(constant, len(self.truth)), self.scores))

    def offers(self, needs: Needs) -> bool:
        if self.runs:
            return all(run.offers(needs) for run in self.runs)
        if needs == "prediction":
            return self.has_prediction
        return self.scores is not None and (needs == "scores" or self.has_probabilities)

    def weighted(self, values: Array, rows: slice = slice(None)) -> Floats:
        """The values of these rows, times their weights."""
        return values if self.weights is None else values * self.weights[rows]

    def spread(self, influence: Floats, scale: float = 1.0, step: float = 0.0) -> Spread:
        return spread_of(influence, self.groups, scale, step, span=self.span)

    def design_effect(self, influence: Floats, reach: Floats, level: float) -> float:
        assert self.groups is not None
        return design_effect(influence, reach, self.groups, level, self.truth, self.span)

    def take(self, rows: Array | slice) -> Predictions:
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: values[rows] for name, values in arrays.items() if values is not None}
        runs = tuple(run.take(rows) for run in self.runs)
        return Predictions(self.task, **taken, in_time=self.in_time, runs=runs)


def remembered[**Options, Summary](
    summarise: Callable[Concatenate[Predictions, Options], Summary],
) -> Callable[Concatenate[Predictions, Options], Summary]:
    """Keep a summary with its predictions, so that all metrics share one pass over the rows."""

    @wraps(summarise)
    def recall(
        predictions: Predictions, /, *args: Options.args, **kwargs: Options.kwargs
    ) -> Summary:
        key = (summarise, args, *kwargs.items())
        if key not in predictions.memory:
            predictions.memory[key] = summarise(predictions, *args, **kwargs)
        summary: Summary = predictions.memory[key]
        return summary

    return recall


@remembered
def fold_rows(predictions: Predictions) -> list[Array | slice]:
    """The rows of each fold; without folds, all rows as one."""
    return (
        [slice(None)] if predictions.folds is None else [*rows_by_code(predictions.folds).values()]
    )
