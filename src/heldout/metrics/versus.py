"""A model against a reference: overall, slice by slice and item by item."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats
from heldout.core.estimate import Measured, is_clear_lead
from heldout.metrics.pairing import row_names
from heldout.metrics.predictions import Predictions

Side = Literal["better", "tied", "worse"]

MOST_FLIPS = 10_000  # that are listed each way
_ROUNDING = 1e-12


class Flip(NamedTuple):
    item: str
    before: float
    after: float


@dataclass(frozen=True)
class Flips:
    """How many items went worse and better, and those that changed most, largest first.

    `outcome` says what `before` and `after` are: the item's `value`, its `error`, or 1 if `right`.
    """

    outcome: str
    worse: int
    better: int
    lost: tuple[Flip, ...]
    gained: tuple[Flip, ...]

    def to_dict(self) -> dict[str, Any]:
        lists = {way: [flip._asdict() for flip in vars(self)[way]] for way in ("lost", "gained")}
        return vars(self) | lists


@dataclass(frozen=True)
class Gap:
    """A model's advantage on some rows: above zero is better, whatever the metric's direction."""

    name: str
    rows: int
    difference: Measured
    p_value: float | None

    @property
    def verdict(self) -> Side:
        if is_clear_lead(self.difference, True):
            return "better"
        return "worse" if is_clear_lead(self.difference, False) else "tied"

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"difference": self.difference.to_dict(), "verdict": self.verdict}


@dataclass(frozen=True)
class Versus(Gap):
    """The gap of the model `name` on all rows, and on each slice."""

    slices: tuple[Gap, ...]
    flips: Flips | None

    def to_dict(self) -> dict[str, Any]:
        flips = self.flips and self.flips.to_dict()
        return super().to_dict() | {"slices": [it.to_dict() for it in self.slices], "flips": flips}


def flips(model: Predictions, against: Predictions, names: pl.Series | None) -> Flips | None:
    """None for scores that only rank, as no row is then right or wrong by itself."""
    if not (model.offers("prediction") and against.offers("prediction")):
        return None
    before, after = _outcomes(against), _outcomes(model)
    gain = after - before if model.task.higher_outcome_is_better else before - after
    gain[np.abs(gain) <= _ROUNDING * np.abs(before)] = 0

    def largest(rows: Array) -> tuple[Flip, ...]:
        rows = rows[np.argsort(-np.abs(gain[rows]), kind="stable")[:MOST_FLIPS]]
        items = row_names(rows) if names is None else names.gather(rows)
        return tuple(map(Flip, items, before[rows].tolist(), after[rows].tolist(), strict=True))

    lost, gained = np.flatnonzero(gain < 0), np.flatnonzero(gain > 0)
    return Flips(model.task.outcome, len(lost), len(gained), largest(lost), largest(gained))


def _outcomes(model: Predictions) -> Floats:
    each = [run.task.outcomes(run.predicted, run.truth) for run in model.runs or [model]]
    return np.asarray(np.mean(each, axis=0))
