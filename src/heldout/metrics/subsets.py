"""The scores of some of the rows: a class against the rest, or a slice."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from heldout.core.estimate import Measured


@dataclass(frozen=True)
class Subset:
    name: str
    rows: int
    metrics: Mapping[str, Measured]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "rows": self.rows, "metrics": plain(self.metrics)}


class Contrast(NamedTuple):
    """A metric on the other rows, and how a slice stands to that: None if it cannot be tested."""

    rest: float | None
    verdict: Literal["worse", "better", "lower", "higher", "tied"] | None


@dataclass(frozen=True)
class Slice(Subset):
    """`contrasts` has the few metrics on which slices are compared."""

    contrasts: Mapping[str, Contrast] = field(default_factory=dict)

    @property
    def differences(self) -> dict[str, Contrast]:
        """The contrasts that are beyond chance, allowing for all slices and metrics compared."""
        return {name: it for name, it in self.contrasts.items() if it.verdict not in (None, "tied")}

    def to_dict(self) -> dict[str, Any]:
        contrasts = {name: contrast._asdict() for name, contrast in self.contrasts.items()}
        return {**super().to_dict(), "differs": bool(self.differences), "contrasts": contrasts}


def plain(metrics: Mapping[str, Measured]) -> dict[str, Any]:
    return {name: measured.to_dict() for name, measured in metrics.items()}
