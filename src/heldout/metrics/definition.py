"""What every metric declares, and what every family of metrics must be able to do."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, NamedTuple

from heldout.core.arrays import Mask
from heldout.core.names import Direction, TaskName
from heldout.data.task import Task
from heldout.metrics.predictions import Needs, Predictions
from heldout.stats.paired import Ends
from heldout.stats.spread import Spread

# One class by its code, or the mean over classes: plain, or weighted by their rows.
Over = int | Literal["macro", "weighted"]


class NoValue(Exception):
    """Raised with the reason why a metric is undefined on a sample."""


class Interval(NamedTuple):
    low: float
    high: float
    method: str
    approximate: bool = False


@dataclass(frozen=True)
class Metric(ABC):
    name: str
    title: str
    meaning: str
    _: KW_ONLY
    tasks: tuple[TaskName, ...] = ("binary", "multiclass")
    needs: Needs = "prediction"
    better: Direction | None = "higher"
    bounds: tuple[float, float] = (0.0, 1.0)

    heavy_tailed: ClassVar[bool] = False  # whether one row can move it without limit
    built_in: ClassVar[bool] = True
    pools_runs: ClassVar[bool] = False  # whether its mean over runs is its value on their mean

    @property
    def higher_is_better(self) -> bool:
        return self.better == "higher"

    def suited_to(self, task: Task) -> Metric:
        """With whatever the task decides, such as its bounds."""
        return self

    def usual_for(self, predictions: Predictions) -> bool:
        """Whether it is shown when no metric is asked for by name."""
        return predictions.task.name in self.tasks and predictions.offers(self.needs)

    @abstractmethod
    def value(self, predictions: Predictions) -> float:
        """The metric on these rows. Raises `NoValue` where it is undefined."""

    @abstractmethod
    def interval(self, predictions: Predictions, value: float, level: float) -> Interval:
        """Its interval, given at least two independent units."""

    @abstractmethod
    def spread(self, predictions: Predictions, value: float) -> Spread:
        """Its sampling error, in the form that pairs two models on the same rows."""

    def of_run(self, run: Predictions) -> float:
        """What is compared between runs, to see how much they vary."""
        return self.value(run)

    def right_rows(self, predictions: Predictions) -> Mask | None:
        """Which rows are right, if the metric is just their share."""
        return predictions.predicted == predictions.truth if self.name == "accuracy" else None

    def paired_ends(self, a: Predictions, b: Predictions) -> tuple[Ends, str] | None:
        """The interval of `a` minus `b` and its method, where the `paired_spread` is not enough."""
        return None

    def best_constant(self, rows: Predictions) -> float | None:
        """The amount or class that scores best on these rows, if the task's baseline may not."""
        return None

    def paired_spread(self, a: Spread, b: Spread, values: tuple[float, float]) -> Spread:
        """The spread of the difference between two models with these values."""
        return a.minus(b)

    def paired_method(self) -> str:
        return "paired delta method"


UNBOUNDED = (-math.inf, math.inf)
