"""Checked predictions with their truth: what every metric is computed from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import numpy as np

from heldout.core.arrays import Array, Floats, Integers
from heldout.data.task import Task
from heldout.stats.chunks import dot, summed, tally

Needs = Literal["prediction", "scores", "probabilities"]

_ROUNDING = 0.005  # a class's probability may have been saved with only two decimals


@dataclass(frozen=True, eq=False)
class Sample:
    """One model's predictions for some rows, as NumPy arrays without missing values.

    Parameters
    ----------
    truth, prediction
        Class codes (of two classes, 1 is the positive), or numbers.
    scores
        For two classes, the positive one's; for more, a column a class.
    weights
        Positive importance weights.
    groups
        Codes from 0. Rows of one group vary together, so intervals treat it as one unit.
    folds
        Codes from 0, where the predictions are out-of-fold.
    counted
        The weights are counts of identical rows.
    """

    task: Task
    truth: Array
    prediction: Array | None = None
    scores: Array | None = None
    classes: tuple[str, ...] = ()
    weights: Floats | None = None
    groups: Integers | None = None
    folds: Integers | None = None
    counted: bool = False
    memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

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

    @cached_property
    def has_probabilities(self) -> bool:
        if self.scores is None or self.scores.min() < 0 or self.scores.max() > 1:
            return False
        if self.scores.ndim == 1:
            return True
        slack = min(_ROUNDING * self.scores.shape[1], 0.05) + 1e-9
        return bool(np.abs(np.einsum("ij->i", self.scores) - 1).max() <= slack)

    @cached_property
    def predicted(self) -> Array:
        """The prediction that was given, or else the likeliest class."""
        if self.prediction is not None:
            return self.prediction
        scores = self.given_scores
        return scores >= 0.5 if scores.ndim == 1 else np.asarray(scores.argmax(axis=1))

    @property
    def given_scores(self) -> Array:
        assert self.scores is not None, "ask `offers` first"
        return self.scores

    def scores_of(self, code: int) -> Array:
        scores = self.given_scores
        return scores[:, code] if scores.ndim == 2 else scores

    @property
    def class_count(self) -> int:
        return len(self.classes) or 2

    @cached_property
    def class_shares(self) -> Floats:
        """Each class's share of the rows' weight."""
        (weights,) = tally(None, self.truth, (1, self.class_count), self.weights)
        return np.asarray(weights / self.total)

    @cached_property
    def truth_mean(self) -> float:
        def add(rows: slice) -> Array:
            return np.array(self.weighted_sum(self.truth[rows], rows))

        return float(summed(add, len(self.truth))) / self.total

    def offers(self, needs: Needs) -> bool:
        if needs == "prediction":
            several = self.scores is not None and self.scores.ndim == 2
            return self.prediction is not None or several or self.has_probabilities
        return self.scores is not None and (needs == "scores" or self.has_probabilities)

    def weighted(self, values: Array, rows: slice = slice(None)) -> Floats:
        """The values of these rows, times their weights."""
        return values if self.weights is None else values * self.weights[rows]

    def weighted_sum(self, values: Array, rows: slice) -> float:
        if self.weights is None:
            return float(values.sum(dtype=np.float64))
        return dot(values, self.weights[rows])

    def name_of(self, code: int) -> str:
        return self.classes[code] if self.classes else str(code)

    def take(self, rows: Array | slice) -> "Sample":
        def cut(values: Array | None) -> Array | None:
            return None if values is None else values[rows]

        return Sample(
            self.task,
            self.truth[rows],
            cut(self.prediction),
            cut(self.scores),
            self.classes,
            cut(self.weights),
            cut(self.groups),
            cut(self.folds),
        )


Options = ParamSpec("Options")
Summary = TypeVar("Summary")


def remembered(
    summarise: Callable[Concatenate[Sample, Options], Summary],
) -> Callable[Concatenate[Sample, Options], Summary]:
    """Keep a summary with its sample, so that all metrics share one pass over the rows."""

    @wraps(summarise)
    def recall(sample: Sample, /, *args: Options.args, **kwargs: Options.kwargs) -> Summary:
        key = (summarise, args, *kwargs.items())
        if key not in sample.memory:
            sample.memory[key] = summarise(sample, *args, **kwargs)
        summary: Summary = sample.memory[key]
        return summary

    return recall


@remembered
def fold_rows(sample: Sample) -> list[Array | slice]:
    """The rows of each fold; without folds, all rows as one."""
    return [slice(None)] if sample.folds is None else [*rows_by_code(sample.folds).values()]


def rows_by_code(codes: Integers) -> dict[int, Array]:
    sizes = np.bincount(codes)
    narrow = codes.astype(np.min_scalar_type(len(sizes)))  # NumPy sorts short integers by radix
    pieces = np.split(np.argsort(narrow, kind="stable"), sizes.cumsum()[:-1])
    return {code: rows for code, rows in enumerate(pieces) if len(rows)}
