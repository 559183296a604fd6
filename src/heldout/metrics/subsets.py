"""The scores of some of the rows: a class against the rest, or a slice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from heldout.core.estimate import Measured

Contrast = Literal["worse", "better", "lower", "higher", "tied"]


@dataclass(frozen=True)
class Subset:
    name: str
    rows: int
    metrics: Mapping[str, Measured]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "rows": self.rows, "metrics": plain(self.metrics)}


class Confusion(NamedTuple):
    """The rows, or their weight, of one class that were given another; and their share of it."""

    actual: str
    predicted: str
    rows: float
    share: float


@dataclass(frozen=True)
class Slice(Subset):
    """`contrasts`: how it stands to the other rows on a few metrics; None if untested."""

    contrasts: Mapping[str, Contrast | None] = field(default_factory=dict)

    @property
    def differences(self) -> dict[str, Contrast]:
        """The contrasts that are beyond chance, allowing for all slices and metrics compared."""
        return {name: it for name, it in self.contrasts.items() if it and it != "tied"}

    def to_dict(self) -> dict[str, Any]:
        contrasts = {"differs": bool(self.differences), "contrasts": dict(self.contrasts)}
        return super().to_dict() | contrasts


def worst_first(classes: Sequence[Subset]) -> list[Subset]:
    """By F1, or else by ROC AUC; of equals the larger first, and classes without rows last."""

    def place(part: Subset) -> tuple[bool, float, int]:
        measured = part.metrics["f1" if "f1" in part.metrics else "roc_auc"]
        return not part.rows, measured.value or 0, -part.rows

    return sorted(classes, key=place)


def plain(metrics: Mapping[str, Measured]) -> dict[str, Any]:
    return {name: measured.to_dict() for name, measured in metrics.items()}
