"""The kinds of prediction problem, and all that differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Mask
from heldout.core.names import ITEMS, Direction, TaskName
from heldout.files.labels import label_text
from heldout.stats.chunks import tally, weighted_mean

_QUANTILES = 10
_ROWS_A_QUANTILE = 10
_NOISE = 1e-6
_ROUNDING = 0.005  # a class's probability may have been saved with only two decimals


class Output(NamedTuple):
    """What a model says of some rows: class codes or amounts, and the task's scores."""

    prediction: Array | None = None
    scores: Array | None = None

    def take(self, rows: Array | slice) -> Output:
        return Output(*(None if values is None else values[rows] for values in self))

    @classmethod
    def joined(cls, outputs: Sequence[Output]) -> Output:
        """One after another, with only what all of them have."""
        columns = zip(*outputs, strict=True)
        return cls(
            *(
                None if any(part is None for part in parts) else np.concatenate(parts)
                for parts in columns
            )
        )

    def is_close(self, other: Output) -> bool:
        """Equal but for rounding, which may vary with the threads and the processor."""
        return all(
            ours is theirs
            if ours is None or theirs is None
            else np.allclose(ours, theirs, atol=_NOISE * np.abs(ours).max())
            for ours, theirs in zip(self, other, strict=True)
        )


@dataclass(frozen=True)
class Task:
    """A class is coded as its place in `classes`. Scores have a column a class, unless overridden.

    Attributes
    ----------
    metrics, losses
        The metrics to rank by, and those whose row losses diagnose a fit: the first that every
        model can give is used.
    unknown
        The code of a row whose target is missing or withheld.
    has_baseline
        Whether a constant answer can be scored beside a model's.
    unit, outcome
        What a row is called, and what its `outcomes` are.
    """

    classes: tuple[str, ...] = ()

    name: ClassVar[TaskName]
    metrics: ClassVar[tuple[str, ...]]
    losses: ClassVar[tuple[str, ...]] = ("brier", "accuracy")
    unknown: ClassVar[float] = -1
    worst_brier: ClassVar[float] = 2.0
    has_baseline: ClassVar[bool] = True
    unit: ClassVar[str] = "row"
    outcome: ClassVar[str] = "right"

    @property
    def positive(self) -> str | None:
        return None

    @property
    def scored_classes(self) -> tuple[str, ...]:
        """The classes that have scores of their own."""
        return self.classes

    def encode(self, column: pl.Series) -> Array:
        """Labels as codes, with `unknown` for any that is no class."""
        codes = {label: code for code, label in enumerate(self.classes)}
        text = label_text(column)
        return text.replace_strict(codes, default=self.unknown, return_dtype=pl.Int32).to_numpy()

    def is_known(self, values: Array) -> Mask:
        return np.asarray(values >= 0)

    def strata(self, truth: Array) -> Array:
        """Codes from 0 that a split spreads evenly."""
        return truth

    def baseline(self, truth: Array, weights: Floats | None = None) -> Floats:
        """The best constant for these rows: here, each class's share of them."""
        (sizes,) = tally(None, truth, (1, len(self.classes)), weights)
        return np.asarray(sizes / sizes.sum())

    def constant(self, baseline: Floats, rows: int) -> Output:
        """The output of always answering with the baseline."""
        shares = np.broadcast_to(baseline, (rows, len(baseline)))
        return Output(np.broadcast_to(baseline.argmax(), rows), self.scores_from(shares))

    def widened(self, output: Output, unseen: Sequence[str]) -> tuple[Task, Output]:
        """The task with more classes, and the output with the lowest score for each of them."""
        if not unseen:
            return self, output
        if output.scores is not None:
            table = self.by_class(output.scores)
            scores = np.pad(table, [(0, 0), (0, len(unseen))], constant_values=min(0, table.min()))
            output = output._replace(scores=scores)
        return Multiclass((*self.classes, *unseen)), output

    def scores_from(self, by_class: Array) -> Array:
        """This task's scores, from a column for each class."""
        return by_class

    def by_class(self, scores: Array) -> Array:
        return scores

    def scores_of(self, scores: Array, code: int) -> Array:
        return scores[:, code]

    def are_probabilities(self, scores: Array) -> bool:
        slack = min(_ROUNDING * len(self.classes), 0.05) + 1e-9
        return _in_unit_range(scores) and np.abs(np.einsum("ij->i", scores) - 1).max() <= slack

    def implies_class(self, scores: Array) -> bool:
        """Whether such scores say which class is predicted."""
        return True

    def likeliest(self, scores: Array) -> Array:
        return np.asarray(scores.argmax(axis=1))

    @property
    def higher_outcome_is_better(self) -> bool:
        return True

    def outcomes(self, prediction: Array, truth: Array) -> Floats:
        """How each row went: here, 1 if it is right."""
        return np.asarray(prediction == truth, np.float64)

    def claims(self, probabilities: Array, truth: Array) -> tuple[Array, Array]:
        """One probability a row, and whether its event happened: here, of the likeliest class."""
        return probabilities.max(axis=1), self.likeliest(probabilities) == truth

    def of_truth(self, probabilities: Array, truth: Array) -> Floats:
        """The probability that each row's true class was given."""
        return probabilities[np.arange(len(truth)), truth.astype(np.intp)].astype(np.float64)

    def brier(self, probabilities: Array, truth: Array) -> Floats:
        errors = probabilities.astype(np.float64)
        errors[np.arange(len(errors)), truth.astype(np.intp)] -= 1
        return np.asarray(np.einsum("ij,ij->i", errors, errors))


class Multiclass(Task):
    name = "multiclass"
    metrics = ("log_loss", "accuracy")


@dataclass(frozen=True)
class Binary(Task):
    """The classes are (negative, positive), and the scores are the positive one's."""

    classes: tuple[str, ...] = ("0", "1")

    name = "binary"
    metrics = ("roc_auc", "accuracy")
    worst_brier = 1.0

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def scored_classes(self) -> tuple[str, ...]:
        return self.classes[1:]

    def scores_from(self, by_class: Array) -> Array:
        return by_class[:, -1]

    def by_class(self, scores: Array) -> Array:
        return np.column_stack([1 - scores, scores])

    def scores_of(self, scores: Array, code: int) -> Array:
        return scores

    def are_probabilities(self, scores: Array) -> bool:
        return _in_unit_range(scores)

    implies_class = are_probabilities

    def likeliest(self, scores: Array) -> Array:
        return scores >= 0.5

    def claims(self, probabilities: Array, truth: Array) -> tuple[Array, Array]:
        return probabilities, truth

    def of_truth(self, probabilities: Array, truth: Array) -> Floats:
        return np.asarray(np.abs(np.subtract(probabilities, truth == 0, dtype=np.float64)))

    def brier(self, probabilities: Array, truth: Array) -> Floats:
        errors: Floats = np.subtract(probabilities, truth, dtype=np.float64)
        return np.square(errors, out=errors)


class Regression(Task):
    """A quantity has no classes and no scores."""

    name: ClassVar[TaskName] = "regression"
    metrics = ("rmse",)
    losses = ("mse",)
    unknown = np.nan
    outcome = "error"

    def encode(self, column: pl.Series) -> Array:
        return column.cast(pl.Float64, strict=False).to_numpy()

    def is_known(self, values: Array) -> Mask:
        return np.asarray(np.isfinite(values))

    def strata(self, truth: Array) -> Array:
        ordered = np.sort(truth)
        bins = min(_QUANTILES, max(1, len(ordered) // _ROWS_A_QUANTILE))
        strata = np.zeros(len(ordered), np.int8)
        for edge in np.unique(ordered[np.arange(1, bins) * len(ordered) // bins - 1]):
            strata += truth > edge
        return strata

    def baseline(self, truth: Array, weights: Floats | None = None) -> Floats:
        return np.array([weighted_mean(truth, weights)])

    def constant(self, baseline: Floats, rows: int) -> Output:
        return Output(np.broadcast_to(baseline, rows))

    @property
    def higher_outcome_is_better(self) -> bool:
        return False

    def outcomes(self, prediction: Array, truth: Array) -> Floats:
        return np.asarray(np.abs(np.subtract(prediction, truth, dtype=np.float64)))


@dataclass(frozen=True)
class PerItem(Regression):
    """Scores that came ready-made. A row is an item, and its prediction is the item's value.

    The truth is unknown, except that where the values are `judged`, a few have a trusted grade.
    """

    scale: tuple[float, float] = (0.0, 1.0)
    better: Direction = "higher"
    judged: bool = False

    name = ITEMS
    metrics = ("mean",)
    has_baseline = False
    unit = "item"
    outcome = "value"

    @property
    def worst(self) -> float:
        return self.scale[self.better == "lower"]

    @property
    def higher_outcome_is_better(self) -> bool:
        return self.better == "higher"

    def outcomes(self, prediction: Array, truth: Array) -> Floats:
        return prediction


TASKS: dict[str, type[Task]] = {kind.name: kind for kind in (Binary, Multiclass, Regression)}


def _in_unit_range(scores: Array) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)
