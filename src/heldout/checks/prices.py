"""What a finding does to the score."""

from typing import Literal

from heldout.checks.evidence import Measurement, Recorded
from heldout.core.wording import count, listed, number, quoted
from heldout.metrics.registry import METRICS

Change = Literal["group", "time", "blocks", "copies", "made_up", "column", "columns"]


class TwoScores(Measurement, frozen=True):
    """A quick model's `metric`, `leaky` and `honest`, and the `change` that lies between them.

    A split by group names the `column`. Both scores are `without` any columns that hid the cost.
    """

    metric: str
    leaky: float
    honest: float
    change: Change
    column: str | None = None
    without: tuple[str, ...] = ()

    def __str__(self) -> str:
        before, after = {
            "group": ("split at random", f"split by {quoted(self.column)}"),
            "time": ("split at random", "split by time"),
            "blocks": ("split at random", "split into blocks"),
            "made_up": ("with them", "on the real rows"),
            "copies": ("with copies across parts", "without"),
            "column": ("with it", "without"),
            "columns": ("with them", "without"),
        }[self.change]
        after += f" (without {listed(self.without, most=2)})" * bool(self.without)
        title = METRICS[self.metric].title
        return f"{title} {number(self.leaky)} {before}, {number(self.honest)} {after}"


class NoGain(Measurement, frozen=True):
    def __str__(self) -> str:
        return "They do not measurably raise a quick model's score"


class Share(Measurement, frozen=True):
    """The share `of` the target that a column explains alone, or of the error that groups share."""

    of: Literal["target", "error"]
    share: float

    def __str__(self) -> str:
        if self.of == "target":
            return f"Alone it explains {self.share:.0%} of the target"
        return f"{self.share:.0%} of a model's error is common to the rows of each"


class Separable(Measurement, frozen=True):
    roc_auc: float

    def __str__(self) -> str:
        return f"A model tells them apart with ROC AUC {number(self.roc_auc)}"


class FewRows(Measurement, frozen=True):
    """The test rows of the rarest class."""

    rows: int

    def __str__(self) -> str:
        return (
            f"The test may hold {'only ' + count(self.rows, 'such row') if self.rows else 'none'}"
        )


class Margin(Measurement, frozen=True):
    """How far off a rate may be, at 95%. A quantity has no such bound."""

    rate: float | None

    def __str__(self) -> str:
        if self.rate is None:
            return "A score on so few is rough"
        return f"A rate on so few can be {self.rate * 100:.0f} points off"


Price = Recorded | TwoScores | NoGain | Share | Separable | FewRows | Margin
