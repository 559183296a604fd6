"""The requirement `difference>=X`: a model against another, on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured
from heldout.core.wording import count, number, option, quoted
from heldout.metrics.definition import Metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference, to_settle
from heldout.metrics.registry import rankable_metric
from heldout.metrics.requirements import DIFFERENCE, Requirement, RequirementCheck, read_requirement
from heldout.metrics.slices import slice_rows

Outcome = Literal["holds", "worse", "too_few", "unscored", "undefined"]


@dataclass(frozen=True)
class DifferenceCheck(RequirementCheck):
    """`estimate` is the model's advantage: above zero is better, whatever the metric's direction.

    Attributes
    ----------
    rows_to_settle, runs_to_settle
        Where there are too few to tell: about how many in all would do, four times in five.
    """

    rows_to_settle: int | None = None
    runs_to_settle: int | None = None
    by_slice: Mapping[str, DifferenceCheck] = field(default_factory=dict)

    @property
    def slice_checks(self) -> Mapping[str, RequirementCheck]:
        return self.by_slice

    @property
    def verdict(self) -> Outcome:
        """`worse` only if a whole interval misses the requirement."""
        if self.holds:
            return "holds"
        gated = [self, *self.by_slice.values()] if self.requirement.every_slice else [self]
        if any(check._is_worse for check in gated):
            return "worse"
        if self.unscored and self._meets(self.end) and not self.failed_slices:
            return "unscored"
        return "undefined" if self.estimate.value is None else "too_few"

    @property
    def _is_worse(self) -> bool:
        return self.estimate.high is not None and not self._meets(self.estimate.high)

    @property
    def _severity(self) -> tuple[bool, ...]:
        return not self._is_worse, *super()._severity

    @property
    def _outcome(self) -> str:
        if self.end is None or self._meets(self.end):
            return super()._outcome
        if self._is_worse:
            return f"fails: the model is worse, with the whole interval below it: {self.estimate}."
        few = count(self.estimate.n, self.unit) + " with these runs" * bool(self.runs_to_settle)
        text = f"is not shown: the difference is {self.estimate}, and {few} are too few to tell."
        if self.rows_to_settle is None:
            return f"{text} It lies so near {number(self.requirement.bound)} that no number would."
        runs = f" and {self.runs_to_settle:,} runs of each" if self.runs_to_settle else ""
        way = "pass" if self._meets(self.estimate.value) else "show that it falls short"
        return (
            f"{text} If the difference stays as it is, about "
            f"{count(self.rows_to_settle, self.unit)} in all{runs} would {way}."
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "verdict": self.verdict,
            "difference": self.estimate.to_dict(),
            "rows_to_settle": self.rows_to_settle,
            "runs_to_settle": self.runs_to_settle,
        }


def is_difference(text: str) -> bool:
    """Whether a requirement is for `parse_difference`."""
    return read_requirement(text).metric.lower() == DIFFERENCE


def parse_difference(text: str, metric: Metric) -> Requirement:
    """Read `difference>=-0.01`, perhaps `in every slice`. Refuse what cannot be meant."""
    asked, widest = read_requirement(text), metric.bounds[1] - metric.bounds[0]
    if ">" not in asked.sign:
        raise InputError(
            f"A difference above zero is always the better one, so {quoted(text)} asks for a worse "
            f"model. To allow a small loss, give {option('require', 'difference>=-0.01')}."
        )
    if not abs(asked.bound) < widest:
        raise InputError(
            f"A difference in {quoted(metric.name)} lies between {-widest:g} and {widest:g}, so "
            f"{quoted(text)} tests nothing. Give a bound inside that range."
        )
    return replace(asked, metric=DIFFERENCE)


def advantage(
    model: Predictions, against: Predictions, metric: Metric, level: float, comparisons: int = 1
) -> tuple[Measured, float | None]:
    """As `difference`, signed so that above zero is better."""
    pair = (model, against) if metric.higher_is_better else (against, model)
    return difference(*pair, metric, level=level, comparisons=comparisons)


def check_difference(
    asked: Requirement,
    model: Predictions,
    against: Predictions,
    metric: object,
    *,
    level: float = 0.95,
    comparisons: int = 1,
    by: pl.DataFrame | None = None,
) -> DifferenceCheck:
    """Judge it, as one of so many `comparisons`. Slices also allow for their own number."""
    asked.check_slices(by)
    chosen = rankable_metric(metric, model.task)
    gap, _ = advantage(model, against, chosen, level, comparisons)
    slices = [] if by is None else slice_rows(by)
    by_slice = {
        name: check_difference(
            replace(asked, every_slice=False),
            model.take(rows),
            against.take(rows),
            chosen,
            level=level,
            comparisons=comparisons * len(slices),
        )
        for name, rows in slices
    }
    check = DifferenceCheck(asked, gap, unit=model.task.unit, by_slice=by_slice)
    if not isinstance(gap, Estimate) or gap.low is None or gap.high is None:
        return check
    if not gap.low <= asked.bound <= gap.high or check._meets(gap.low):
        return check
    margin = gap.value - asked.bound
    reach = gap.value - gap.low if margin > 0 else gap.high - gap.value
    rows, runs = to_settle(model, against, chosen, margin, 1 - (1 - level) / comparisons, reach)
    return replace(check, rows_to_settle=rows, runs_to_settle=runs)
