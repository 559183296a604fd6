"""Conditions on a metric that hold only if its whole interval meets them."""

import operator
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import count, listed, number, option, quoted
from heldout.data.task import Task
from heldout.metrics.registry import find_metric
from heldout.metrics.subsets import Slice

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


@dataclass(frozen=True)
class RequirementCheck:
    """A requirement, the estimate on all rows that it was held against, and the score's slices."""

    requirement: Requirement
    estimate: Measured
    slices: tuple[Slice, ...] = ()

    @property
    def end(self) -> float | None:
        """The interval's pessimistic end."""
        return self.estimate.low if ">" in self.requirement.sign else self.estimate.high

    @property
    def holds(self) -> bool:
        return self._meets(self.end) and not self.failed_slices

    @cached_property
    def failed_slices(self) -> dict[str, "RequirementCheck"]:
        """Those that miss a requirement on every slice. Any whose very value misses come first."""
        asked = self.requirement
        gated = self.slices if asked.every_slice else ()
        checks = [(it.name, RequirementCheck(asked, it.metrics[asked.metric])) for it in gated]
        checks.sort(key=lambda it: (it[1].end is None, self._meets(it[1].estimate.value)))
        return {name: check for name, check in checks if not check.holds}

    @property
    def message(self) -> str:
        asked, slices = self.requirement, count(len(self.slices), "slice")
        if self.failed_slices:
            name, first = next(iter(self.failed_slices.items()))
            return (
                f"{quoted(asked)} is not met by {len(self.failed_slices):,} of {slices}: "
                f"{listed(self.failed_slices, most=5)}. In {quoted(name)} it {first._outcome}"
            )
        text = f"{quoted(asked)} {self._outcome}"
        if not (self.slices and self.holds):
            return text
        if asked.every_slice:
            return f"{text} That is on all rows, and it holds in each of {slices} too."
        each = option("require", str(replace(asked, every_slice=True)))
        return f"{text} That is on all rows; the slices were not gated. For that, give {each}."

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
                f"reaches {number(self.end)}. More rows would narrow it."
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
        }


def parse_requirement(text: str, task: Task) -> Requirement:
    """Read `recall>=0.8`, perhaps `in every slice`. Refuse what is mistyped or cannot be meant."""
    form = _FORM.fullmatch(text)
    if not form:
        raise InputError(
            f"{option('require', text)} is not a requirement. Write a metric, >= or <=, and a "
            f"number, with quotes in a shell: {option('require', 'recall>=0.8')}."
        )
    metric, sign = find_metric(form[1], task), form[2]
    bound = float(form[3]) / (100 if form[4] else 1)
    least, most = metric.bounds
    if not least <= bound <= most:
        raise InputError(
            f"{quoted(metric.name)} lies between {least:g} and {most:g}, so {quoted(text)} "
            "tests nothing. Give a bound in that range."
        )
    return Requirement(metric.name, sign, bound, every_slice=bool(form[5]))
