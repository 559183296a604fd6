"""A measured number with its interval, or the reason why there is none."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

from heldout.core.wording import number


@dataclass(frozen=True)
class Estimate:
    """A finite value, its interval, the interval's method and the rows behind it.

    `low` and `high` are None where intervals were skipped or none can be had; `method` says which.
    """

    value: float
    low: float | None
    high: float | None
    method: str
    n: int
    approximate: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def complement(self) -> Estimate:
        """One minus a rate: an error rate from an accuracy."""
        low, high = (None if end is None else 1 - end for end in (self.high, self.low))
        return replace(self, value=1 - self.value, low=low, high=high)

    def __str__(self) -> str:
        return " ".join(self.pieces()).strip()

    def pieces(self) -> tuple[str, str]:
        """The value as it is printed, and its interval in brackets."""
        if self.low is None or self.high is None:
            return number(self.value), ""
        # One precision for all three, fine enough to tell the ends apart.
        reach = max if self.low < 0 < self.high else min  # a difference is no finer than its reach
        like = max(abs(self.value), reach(abs(self.low), abs(self.high))) or self.high - self.low
        apart = (n for n in range(3) if number(self.low, like, n) != number(self.high, like, n))
        finer = next(apart, 0)
        value, low, high = (number(end, like, finer) for end in (self.value, self.low, self.high))
        return value, f"[{low}, {high}]"


@dataclass(frozen=True)
class Undefined:
    """A metric that has no value on these rows. It is never 0, NaN or infinity."""

    reason: str
    n: int

    value: ClassVar[None] = None
    low: ClassVar[None] = None
    high: ClassVar[None] = None
    method: ClassVar[None] = None

    def to_dict(self) -> dict[str, Any]:
        return {"value": None, "low": None, "high": None, "method": None, **asdict(self)}

    def __str__(self) -> str:
        return " ".join(self.pieces())

    def pieces(self) -> tuple[str, str]:
        return "undefined", f"({self.reason})"


Measured = Estimate | Undefined


def measured_from_dict(stored: Mapping[str, Any]) -> Measured:
    """Undo `to_dict`."""
    if stored["value"] is None:
        return Undefined(stored["reason"], stored["n"])
    return Estimate(**stored)


def is_clear_lead(lead: Measured | None, higher_is_better: bool) -> bool:
    """Whether the whole interval of a difference lies on the better side of zero."""
    if lead is None or lead.low is None or lead.high is None:
        return False
    return lead.low > 0 if higher_is_better else lead.high < 0
