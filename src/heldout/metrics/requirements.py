"""Conditions on a metric that hold only if its whole interval meets them."""

import operator
import re
from dataclasses import dataclass
from typing import Any

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import number, option, quoted
from heldout.data.task import Task
from heldout.metrics.registry import find_metric

_FORM = re.compile(
    r"\s*([^<>=]+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*(%?)\s*"
)
_TESTS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Requirement:
    metric: str
    sign: str
    bound: float

    def __str__(self) -> str:
        return f"{self.metric}{self.sign}{self.bound:.12g}"


@dataclass(frozen=True)
class RequirementCheck:
    """A requirement, and the estimate that it was held against."""

    requirement: Requirement
    estimate: Measured

    @property
    def end(self) -> float | None:
        """The interval's pessimistic end."""
        return self.estimate.low if ">" in self.requirement.sign else self.estimate.high

    @property
    def holds(self) -> bool:
        return self._meets(self.end)

    @property
    def message(self) -> str:
        asked, estimate = quoted(self.requirement), self.estimate
        if estimate.value is None:
            return f"{asked} fails: the metric is {estimate}."
        if self.end is None:
            return f"{asked} fails: the value is {estimate}, with {estimate.method}."
        if self.holds:
            return f"{asked} holds over the whole interval: {estimate}."
        if self._meets(estimate.value):
            return (
                f"{asked} is not shown: {number(estimate.value)} meets it, but the interval "
                f"reaches {number(self.end)}. More rows would narrow it."
            )
        return f"{asked} fails: the value is {estimate}."

    def _meets(self, value: float | None) -> bool:
        return value is not None and _TESTS[self.requirement.sign](value, self.requirement.bound)

    def to_dict(self) -> dict[str, Any]:
        return {
            "requirement": str(self.requirement),
            "metric": self.requirement.metric,
            "holds": self.holds,
            "end": self.end,
            "message": self.message,
        }


def parse_requirement(text: str, task: Task) -> Requirement:
    """Read `recall>=0.8`, refusing what is mistyped or could never be meant."""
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
    return Requirement(metric.name, sign, bound)
