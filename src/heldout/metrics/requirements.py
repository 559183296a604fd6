"""Conditions on a metric that hold only if its whole interval meets them."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import count, listed, number, option, quoted
from heldout.data.task import Task
from heldout.metrics.registry import METRICS, find_metric
from heldout.metrics.subsets import Slice

DIFFERENCE = "difference"
_FORM = re.compile(
    r"\s*([^<>=]+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*(%?)\s*"
    r"(in\s+(?:every|each)\s+slice\s*)?"
)
_TESTS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Requirement:
    metric: str
    sign: str
    bound: float
    every_slice: bool = False

    def __str__(self) -> str:
        return f"{self.metric}{self.sign}{self.bound:.12g}" + " in every slice" * self.every_slice

    def check_slices(self, by: pl.DataFrame | None) -> None:
        if self.every_slice and by is None:
            raise InputError(f"{quoted(self)} needs slices. Name a column with {option('by')}.")


@dataclass(frozen=True)
class RequirementCheck:
    """A requirement, the estimate on all rows that it was held against, and the score's slices.

    `unscored` counts items that the estimate lacks. Failures may be among them, so it cannot hold.
    `model` says whose estimate it is, in a comparison.
    """

    requirement: Requirement
    estimate: Measured
    slices: tuple[Slice, ...] = ()
    unit: str = "row"
    unscored: int = 0
    model: str | None = None

    @property
    def end(self) -> float | None:
        """The interval's pessimistic end."""
        return self.estimate.low if ">" in self.requirement.sign else self.estimate.high

    @property
    def holds(self) -> bool:
        return self._meets(self.end) and not self.failed_slices and not self.unscored

    @property
    def slice_checks(self) -> Mapping[str, RequirementCheck]:
        asked = self.requirement
        return {
            part.name: RequirementCheck(asked, part.metrics[asked.metric], unit=self.unit)
            for part in self.slices
        }

    @cached_property
    def failed_slices(self) -> dict[str, RequirementCheck]:
        """Those that miss a requirement on every slice. Any whose very value misses come first."""
        gated = self.slice_checks if self.requirement.every_slice else {}
        checks = sorted(gated.items(), key=lambda it: it[1]._severity)
        return {name: check for name, check in checks if not check.holds}

    @property
    def _severity(self) -> tuple[bool, ...]:
        return self.end is None, self._meets(self.estimate.value)

    @property
    def message(self) -> str:
        asked, slices = self.requirement, count(len(self.slice_checks), "slice")
        if self.failed_slices:
            name, first = next(iter(self.failed_slices.items()))
            return (
                f"{quoted(asked)} is not met by {len(self.failed_slices):,} of {slices}: "
                f"{listed(self.failed_slices, most=5)}. In {quoted(name)} it {first._outcome}"
            )
        text = f"{quoted(asked)} {self._outcome}"
        if self.unscored and self._meets(self.end):
            return (
                f"{quoted(asked)} is not shown: {self.estimate} meets it, but it lacks scores for "
                f"{count(self.unscored, 'item')}, and failures may be among them. Score them, or "
                f"decide with {option('unscored', 'skip')} or {option('unscored', 'worst')}."
            )
        if not (self.slice_checks and self.holds):
            return text
        text += f" That is on all {self.unit}s"
        if asked.every_slice:
            return f"{text}, and it holds in each of {slices} too."
        each = option("require", str(replace(asked, every_slice=True)))
        return f"{text}; the slices were not gated. For that, give {each}."

    @property
    def _outcome(self) -> str:
        estimate = self.estimate
        if estimate.value is None:
            return f"fails: the metric is {estimate}."
        if self.end is None:
            return f"fails: the value is {estimate}, with {estimate.method}."
        if self._meets(self.end):
            return f"holds over the whole interval: {estimate}."
        if self._meets(estimate.value):
            return (
                f"is not shown: {number(estimate.value)} meets it, but the interval "
                f"reaches {number(self.end)}. More {self.unit}s would narrow it."
            )
        return f"fails: the value is {estimate}."

    def _meets(self, value: float | None) -> bool:
        return value is not None and _TESTS[self.requirement.sign](value, self.requirement.bound)

    def to_dict(self) -> dict[str, Any]:
        return {
            "requirement": str(self.requirement),
            "metric": self.requirement.metric,
            "holds": self.holds,
            "end": self.end,
            "every_slice": self.requirement.every_slice,
            "failed_slices": list(self.failed_slices),
            "message": self.message,
        } | ({} if self.model is None else {"model": self.model})


def read_requirement(text: str) -> Requirement:
    """Read `recall>=0.8`, perhaps `in every slice`, with the metric's name as it was typed."""
    form = _FORM.fullmatch(text)
    if not form:
        raise InputError(
            f"{option('require', text)} is not a requirement. Write a metric, >= or <=, and a "
            f"number, with quotes in a shell: {option('require', 'recall>=0.8')}."
        )
    return Requirement(form[1], form[2], float(form[3]) / (100 if form[4] else 1), bool(form[5]))


def parse_requirement(text: str, task: Task) -> Requirement:
    """A requirement on one model's metric. Refuse what is mistyped or cannot be meant."""
    asked = read_requirement(text)
    if asked.metric.lower() == DIFFERENCE and DIFFERENCE not in METRICS:
        raise InputError(
            f"{quoted(text)} sets a model against another. Name that one with {option('against')}, "
            "in `compare`."
        )
    metric = find_metric(asked.metric, task)
    least, most = metric.bounds
    if not least <= asked.bound <= most:
        raise InputError(
            f"{quoted(metric.name)} lies between {least:g} and {most:g}, so {quoted(text)} "
            "tests nothing. Give a bound in that range."
        )
    return replace(asked, metric=metric.name)
