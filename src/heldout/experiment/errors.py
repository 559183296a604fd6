"""A fit's training and validation losses, and how they change with its complexity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from heldout.core.arrays import Floats
from heldout.core.wording import quoted
from heldout.metrics.losses import ROW_LOSSES
from heldout.metrics.measure import measure, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.models.complexity import Knob
from heldout.stats.means import mean_error
from heldout.stats.paired import Lead

TAIL = 0.05  # each question is one-sided


class Parts(NamedTuple):
    """A fit's predictions for some of its training rows, and for its validation rows."""

    training: Predictions
    validation: Predictions


@dataclass(frozen=True)
class Errors:
    """One model's mean losses, with as much as is known of their noise."""

    name: str
    train: float
    validation: float
    train_noise: float = 0.0  # standard errors
    validation_noise: float = 0.0
    freedom: float = math.inf
    losses: Floats | None = field(default=None, repr=False)  # a loss a validation row
    rows: Predictions | None = field(default=None, repr=False)
    like_training: float = 0.0  # the validation noise, if those rows varied as training rows do
    label: str = ""  # how a sentence names it, if not by its name

    @classmethod
    def of(cls, name: str, parts: Parts, loss: str) -> Errors:
        (train, held), by_row = parts, ROW_LOSSES[loss].by_row
        fitted, losses = by_row(train, slice(None)), by_row(held, slice(None))
        mean, noise, _ = mean_error(fitted, train.groups, weights=train.weights)
        error, held_noise, freedom = mean_error(losses, held.groups, held.span, held.weights)
        alike = float(fitted.std()) / math.sqrt(len(losses))
        return cls(name, mean, error, noise, held_noise, freedom, losses, held, alike)

    @property
    def shown(self) -> str:
        return self.label or quoted(self.name)

    @property
    def gap(self) -> float:
        return self.validation - self.train

    def gap_margin(self, comparisons: int = 1) -> float:
        """A few rows that happen to lack large losses also understate their own noise."""
        noise = math.hypot(self.train_noise, max(self.validation_noise, self.like_training))
        return Lead.with_error(0.0, noise, self.freedom).interval(1 - 2 * TAIL / comparisons)[1]


def proven_lead(leader: Errors, other: Errors, comparisons: int = 1) -> float:
    """The least by which `leader`'s validation loss is lower, once noise is allowed for."""
    if leader.losses is not None and other.losses is not None and (rows := other.rows):
        lead = Lead.with_error(
            *mean_error(other.losses - leader.losses, rows.groups, rows.span, rows.weights)
        )
    else:
        noise = math.hypot(leader.validation_noise, other.validation_noise)
        lead = Lead.with_error(other.validation - leader.validation, noise, other.freedom)
    return lead.interval(1 - 2 * TAIL / comparisons)[0]


def errors_of(
    fits: Mapping[str, Parts], metric: str | None = None
) -> tuple[dict[str, Errors], str]:
    """By the ranking `metric` if that is a deviance, or else the first loss that all can give."""
    both = [predictions for parts in fits.values() for predictions in parts]
    loss = usable_metric(both, *both[0].task.losses).name
    if metric and metric.endswith("_deviance") and metric in ROW_LOSSES:
        is_defined = all(measure(own, metric, None).value is not None for own in both)
        loss = metric if is_defined else loss
    return {name: Errors.of(name, parts, loss) for name, parts in fits.items()}, loss


@dataclass(frozen=True)
class Point:
    """One value of a parameter. `lead` is the least by which it beats the model's own."""

    name: str
    train: float
    validation: float
    lead: float = 0.0


@dataclass(frozen=True)
class Curve:
    """A model's errors at some values of one parameter, the simplest first.

    Attributes
    ----------
    own
        The name of the point that the model has.
    words
        A value in a sentence.
    is_tuned, is_calibrated
        The model chose its own point; and the errors are those after calibration.
    """

    parameter: str
    loss: str
    points: tuple[Point, ...]
    own: str
    words: str = "{}"
    is_tuned: bool = False
    is_calibrated: bool = False

    @classmethod
    def of(cls, knob: Knob, loss: str, errors: Sequence[Errors], own: Errors) -> Curve:
        def point(other: Errors) -> Point:
            lead = proven_lead(other, own) if other.validation < own.validation else 0
            return Point(other.name, other.train, other.validation, max(lead, 0.0))

        points = (point(other) for other in errors if math.isfinite(other.train + other.validation))
        return cls(knob.name, ROW_LOSSES[loss].title, tuple(points), own.name, knob.words)

    @property
    def place(self) -> int:
        return [point.name for point in self.points].index(self.own)

    def within(self, member: str) -> Curve:
        return replace(self, parameter=f"{member}__{self.parameter}")
