"""Evidence of parts that are too small, or unlike each other."""

from typing import Literal

from heldout.checks.evidence.measurement import Measurement
from heldout.core.wording import count, listed, number, quoted


class Shift(Measurement, frozen=True):
    """The `columns` in which a part differs from training, the most shifted first.

    `held` and `train` describe the first: by the share of cells that are `empty` or hold a `value`,
    by its earliest date (`start`), or by the middle 80% of its numbers (`range`).
    """

    part: str
    columns: tuple[str, ...]
    aspect: Literal["empty", "value", "start", "range"]
    held: tuple[int | float | str, ...]
    train: tuple[int | float | str, ...]
    value: str | None = None

    def __str__(self) -> str:
        def shown(ends: tuple[int | float | str, ...]) -> str:
            if self.aspect in ("empty", "value"):
                return f"{ends[0]:.0%}"
            return " to ".join(number(end) if isinstance(end, float) else str(end) for end in ends)

        words = {"empty": "empty in", "start": "from", "range": "mostly"}
        how = words.get(self.aspect, f"{quoted(self.value, 20)} in")
        first, *others = self.columns
        more = f", and in {listed(others, most=2)}" if others else ""
        return (
            f"The {self.part} rows differ from training in {quoted(first)} "
            f"({how} {shown(self.held)} against {shown(self.train)}){more}"
        )


class MovedPredictions(Measurement, frozen=True):
    """The mean prediction on `new` rows and on `held`-out ones: an amount, or of a `label`."""

    new: float
    held: float
    label: str | None = None

    def __str__(self) -> str:
        what = "prediction" if self.label is None else f"probability of {quoted(self.label)}"
        return (
            f"The mean {what} is {number(self.new)} on the new rows, and was {number(self.held)} "
            "on held-out ones"
        )


class ClassSize(Measurement, frozen=True):
    """A class's `rows`, those that the test will hold or is `expected` to, and if training has any.

    With `sealed`, its test rows were not counted.
    """

    label: str
    rows: int
    expected: int
    in_training: bool
    sealed: bool

    def __str__(self) -> str:
        rows = count(self.rows, "row") + " outside the test" * self.sealed
        rows += ", none in training" * (not self.in_training)
        return f"class {quoted(self.label, 20)} ({rows}) is too rare to score well"


class OneClassTest(Measurement, frozen=True):
    label: str

    def __str__(self) -> str:
        cannot = "the test cannot show whether a model tells the classes apart"
        return f"Every test row is {quoted(self.label)}, so {cannot}"


class HeldOutSize(Measurement, frozen=True):
    """The rows that give the final score, and their groups. No `part` exists before a split."""

    part: str | None
    rows: int
    group: str | None = None
    groups: int | None = None

    def __str__(self) -> str:
        holds = f"The {self.part} part holds" if self.part else "A usual test part would hold"
        values = count(self.groups or 0, "value")
        groups = f" and {values} of {quoted(self.group)}" if self.group else ""
        return f"{holds} {count(self.rows, 'row')}{groups}"
