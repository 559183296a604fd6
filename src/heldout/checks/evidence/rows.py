"""Evidence of rows that belong together."""

from typing import Literal

from heldout.checks.evidence.measurement import Measurement
from heldout.core.wording import count, joined, listed, option, quoted
from heldout.data.keys import LONGEST_KEY
from heldout.data.near_copies import Difference

_DIFFERENCES = {
    "spelling": "case or spacing",
    "numbers": "tiny numeric differences",
    "words": "a few words of a text",
    "cells": "some edited cells",
}


class RepeatedRows(Measurement, frozen=True):
    """`repeats` of the `rows`: of all of them, or of the held-out ones if counted `across_parts`.

    They are identical but for the `ids` and any `differences`. `conflicts` counts the sets whose
    targets differ. `detailed` is whether the columns are fine enough to tell honest rows apart.
    """

    repeats: int
    rows: int
    across_parts: bool
    conflicts: int
    detailed: bool
    ids: tuple[str, ...]
    differences: tuple[Difference, ...]

    def __str__(self) -> str:
        alike = "identical" + f" but for {listed(self.ids, most=3)}" * bool(self.ids)
        if self.differences:
            alike = f"alike but for {joined(map(_DIFFERENCES.__getitem__, self.differences), 'or')}"

        what = f"rows repeat{'s' * (self.repeats == 1)} another"
        what = "held-out rows repeat an earlier part's" if self.across_parts else what
        sets = count(self.conflicts, "set")
        conflicts = f", {sets} with differing targets" if self.conflicts else ""
        return f"{self.repeats:,} of {self.rows:,} {what} ({alike}){conflicts}"


class MadeUpRows(Measurement, frozen=True):
    """So many of the `rows` are `made_up`, in these `classes`. Unless `known`, it is a guess."""

    made_up: int
    rows: int
    classes: tuple[str, ...]
    known: bool

    def __str__(self) -> str:
        amount = f"{'' if self.known else 'about '}{self.made_up:,} of {count(self.rows, 'row')}"
        classes = f"class{'es' * (len(self.classes) > 1)} {listed(self.classes, most=3)}"
        return f"{amount} lie between other rows of {classes}, as those that SMOTE makes up do"


class UnrecognisedRows(Measurement, frozen=True):
    """Train or validation rows are `gone` from the table, and others `joined` the test."""

    gone: int
    joined: int

    def __str__(self) -> str:
        return (
            f"{count(self.gone, 'row')} used for training or choosing can no longer be found, and "
            f"the test has gained {count(self.joined, 'unknown row')}. If rows were edited, it may "
            f"hold some that were used. Keep rows known with {option('id')}, or test on new ones "
            f"with {option('data')}"
        )


class Entity(Measurement, frozen=True):
    """A column whose values repeat, with the `signs` that they name patients or the like.

    Attributes
    ----------
    fixed
        The columns that never vary within one of its values.
    sparse, category_name
        Most rows have a value to themselves; its name is that of an ordinary category.
    shared_target, shared_error
        The share of the target's variance, and of a model's error, common to each value's rows.
    cost, recognised_cost
        The skill that a random split overstates beyond noise, or else 0; and that without the
        column, when models can only recognise its values by the other columns.
    example
        One value, where the `column` is a piece of an id.
    crossed
        Its values are few and even, and each has every class, as the speakers of a corpus do.
    adjacent
        The rows of each value follow one another.
    """

    column: str
    rows: int
    values: int
    signs: int
    sparse: bool
    category_name: bool
    fixed: tuple[str, ...] = ()
    shared_target: float = 0.0
    shared_error: float = 0.0
    cost: float = 0.0
    recognised_cost: float = 0.0
    example: str | None = None
    crossed: bool = False
    adjacent: bool = False

    def __str__(self) -> str:
        fixed = f", each with one {listed(self.fixed[:2])}" * bool(self.fixed)
        values = count(self.values, "value")
        example = f" (such as {quoted(self.example, 30)})" if self.example else ""
        return f"{count(self.rows, 'row')} share {values} of {quoted(self.column)}{example}{fixed}"


class Dates(Measurement, frozen=True):
    """A column of dates, or of plain years, that spans so many `years`.

    Attributes
    ----------
    ordered
        The file is in its order.
    trend, spells
        Stretches of time differ in the target; and by more than a smooth trend explains.
    classes_recur
        The latest rows hold the classes that the earlier ones do.
    panel
        An entity that has a row at most of these times.
    spread, counter
        The time is made from several columns; it counts steps, and is judged as plain years are.
    """

    column: str
    rows: int
    values: int
    missing: int
    years: float
    plain_years: bool
    ordered: bool
    trend: bool
    spells: bool
    classes_recur: bool
    cost: float
    panel: str | None = None
    spread: bool = False
    counter: bool = False

    def __str__(self) -> str:
        dates = count(
            self.values, "step" if self.counter else "year" if self.plain_years else "date"
        )
        rest = ", in order" if self.ordered else ""
        rest += f", for each {quoted(self.panel)}" if self.panel else ""
        rest += f", and {self.missing:,} have none" if self.missing else ""
        key = quoted(self.column, LONGEST_KEY)
        return f"{count(self.rows, 'row')} span {dates} of {key}{rest}"


class Order(Measurement, frozen=True):
    """Neighbouring rows are `alike` in so many of the `columns` that do not sort the file.

    Attributes
    ----------
    difference
        How much neighbours differ in the median column, as a share of how much other rows do.
    cost, short_cost
        The skill that a random split overstates against a few long blocks, and many short ones.
    """

    alike: int
    columns: int
    difference: float
    cost: float = 0.0
    short_cost: float = 0.0

    def __str__(self) -> str:
        columns = f"{self.alike:,} of {count(self.columns, 'column')}"
        return f"Consecutive rows resemble each other in {columns}, as those of one recording do"


class Crossing(Measurement, frozen=True):
    """The held-out `rows`, and those of them that are `crossed` by a group or by time."""

    role: Literal["group", "time", "order"]
    column: str
    crossed: int
    rows: int

    def __str__(self) -> str:
        if self.role == "order":
            return f"{self.crossed:,} of {self.rows:,} held-out rows lie beside a training row"
        fault = {
            "group": "belong to one seen in an earlier part",
            "time": "come before rows of an earlier part",
        }[self.role]
        return f"By {quoted(self.column)}, {self.crossed:,} of {self.rows:,} held-out rows {fault}"
