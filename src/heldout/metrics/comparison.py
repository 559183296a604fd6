"""What `heldout.compare` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from heldout.core.estimate import Measured
from heldout.core.names import TaskName
from heldout.core.result import KeyedResult
from heldout.metrics.pairing import Unscored
from heldout.metrics.requirements import RequirementCheck
from heldout.metrics.values import Values
from heldout.metrics.versus import Versus

Rank = Literal["best", "tied", "worse"]


@dataclass(frozen=True)
class Standing:
    """One model's place.

    Attributes
    ----------
    difference
        This model's metric minus the leader's; None for the leader.
    p_value, p_unadjusted
        The paired test against the leader, with and without allowing for the other comparisons.
    rows_to_settle, runs_to_settle
        For a tie, about how many rows in all would show this difference four times in five; and
        how many runs, where those are too few.
    """

    name: str
    estimate: Measured
    verdict: Rank
    difference: Measured | None = None
    p_value: float | None = None
    p_unadjusted: float | None = None
    rows_to_settle: int | None = None
    runs_to_settle: int | None = None

    def to_dict(self) -> dict[str, Any]:
        difference = self.difference and self.difference.to_dict()
        return {**vars(self), "estimate": self.estimate.to_dict(), "difference": difference}


@dataclass(frozen=True, repr=False)
class Comparison(KeyedResult[Standing]):
    """Models on the same rows, best first. `comparison["forest"]` is one model's standing.

    Attributes
    ----------
    corrected
        The best model's score, allowing for its having been picked as the best of `tried`.
    flattery
        How much better its raw score looks than the corrected one.
    against, versus
        The reference, and each other model's advantage over it. With slices and no reference,
        `versus` is against the best model.
    values, unscored
        Of per-item scores, their scale and direction; and the items that a model lacks.
    """

    layout = "compare"

    metric: str
    title: str
    higher_is_better: bool
    task: TaskName
    rows: int
    level: float
    tried: int
    models: tuple[Standing, ...]
    corrected: Measured
    flattery: float | None
    notes: tuple[str, ...] = ()
    unit: str = "row"
    against: str | None = None
    by: str | None = None
    versus: tuple[Versus, ...] = ()
    requirements: tuple[RequirementCheck, ...] = ()
    values: Values | None = None
    unscored: tuple[Unscored, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return all(check.holds for check in self.requirements)

    @property
    def best(self) -> str:
        return self.models[0].name

    @property
    def _by_name(self) -> Mapping[str, Standing]:
        return {model.name: model for model in self.models}

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "best": self.best,
            "corrected": self.corrected.to_dict(),
            "models": [model.to_dict() for model in self.models],
            "versus": [gap.to_dict() for gap in self.versus],
            "requirements": [check.to_dict() for check in self.requirements],
            "values": self.values and self.values.to_dict(),
            "unscored": [lack.to_dict() for lack in self.unscored],
            "remarks": list(self.remarks),
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        ends = ("value", "low", "high")
        gaps = ["difference", "difference_low", "difference_high"]
        rows = [
            [
                model.name,
                model.verdict,
                *(
                    getattr(x, end, None)
                    for x in (model.estimate, model.difference)
                    for end in ends
                ),
                model.p_value,
                model.rows_to_settle,
            ]
            for model in self.models
        ]
        schema = {
            **dict.fromkeys(["model", "verdict"], pl.String),
            **dict.fromkeys([*ends, *gaps, "p_value"], pl.Float64),
            "rows_to_settle": pl.Int64,
        }
        return pl.DataFrame(rows, schema, orient="row")
