"""What detectors measure. Each kind is plain data, and is put into words only when shown."""

import re
from typing import Literal

from msgspec import Struct

from heldout.core.wording import count, joined, listed, number, option, quoted
from heldout.data.near_copies import Difference

_DIFFERENCES = {
    "spelling": "case or spacing",
    "numbers": "tiny numeric differences",
    "words": "a few words of a text",
    "cells": "some edited cells",
}


def _kind(name: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", name).lower()


class Measurement(Struct, frozen=True, tag_field="kind", tag=_kind):
    """In JSON, `kind` is the class's name in snake case."""


class Recorded(Measurement, frozen=True):
    """A sentence from a study of format 1, which stored no more."""

    text: str

    def __str__(self) -> str:
        return self.text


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
    spread
        The time is made from several columns.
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

    def __str__(self) -> str:
        dates = count(self.values, "year" if self.plain_years else "date")
        rest = ", in order" if self.ordered else ""
        rest += f", for each {quoted(self.panel)}" if self.panel else ""
        rest += f", and {self.missing:,} have none" if self.missing else ""
        return f"{count(self.rows, 'row')} span {dates} of {quoted(self.column)}{rest}"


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


class RowIds(Measurement, frozen=True):
    """`tracking` are those of the ids whose order predicts the target."""

    columns: tuple[str, ...]
    tracking: tuple[str, ...]

    def __str__(self) -> str:
        looks = "looks like a row id" if len(self.columns) == 1 else "look like row ids"
        which = "" if len(self.columns) == 1 else f"{listed(self.tracking)} "
        verb = "tracks" if len(self.tracking) == 1 else "track"
        tracks = f"{',' * bool(which)} and {which}{verb} the target" * bool(self.tracking)
        return f"{listed(self.columns, most=4)} {looks}{tracks}"


class Giveaway(Measurement, frozen=True):
    """One way in which `columns` hand over the `target`, in so many `rows`."""

    columns: tuple[str, ...]
    target: str
    rows: int

    @property
    def name(self) -> str:
        return listed(self.columns, most=8)


class Equal(Giveaway, frozen=True):
    checked: int

    def __str__(self) -> str:
        return f"{self.name} equals {quoted(self.target)} in {self.rows:,} of {self.checked:,} rows"


class Recoded(Giveaway, frozen=True):
    def __str__(self) -> str:
        return f"{self.name} matches {quoted(self.target)} in all {count(self.rows, 'row')} checked"


class Bands(Giveaway, frozen=True):
    bands: int

    def __str__(self) -> str:
        return f"{self.name} cuts {quoted(self.target)} into {self.bands:,} ranges"


class Explains(Giveaway, frozen=True):
    share: float
    has_gaps: bool

    def __str__(self) -> str:
        where = f"{'where it is filled in,' if self.has_gaps else 'in'} {count(self.rows, 'row')}"
        return f"{self.name} alone explains {self.share:.1%} of {quoted(self.target)} {where}"


class SettlingValues(Giveaway, frozen=True):
    """Some `values` each settle the class, in a `share` of the rows."""

    values: int
    share: float

    def __str__(self) -> str:
        values, rows = count(self.values, "value"), count(self.rows, "row")
        return f"{values} of {self.name} settle the class in {rows}"


class TellingCells(Giveaway, frozen=True):
    """The rows where the column is empty, is filled in, or holds one `value`, and their targets.

    Of a class, that is the `usual` one and its `usual_rows`; of a quantity, the `medians` in these
    rows and in the rest. `reach` is the share of the rows with such a target that they settle.
    """

    cells: Literal["empty", "filled", "value"]
    value: str | None = None
    reach: float = 1.0
    usual: str | None = None
    usual_rows: int = 0
    medians: tuple[float, float] | None = None

    def __str__(self) -> str:
        states = {"empty": "empty", "filled": "filled in", "value": quoted(self.value, 20)}
        most = "all" if self.usual_rows == self.rows else f"{self.usual_rows:,}"
        outcome = f"{most} of class {quoted(self.usual, 20)}"
        if self.medians:
            here, rest = self.medians
            outcome = f"whose median {quoted(self.target)} is {here:g} against {rest:g}"
        return f"{self.name} is {states[self.cells]} for {count(self.rows, 'row')}, {outcome}"


class Formula(Giveaway, frozen=True):
    operation: Literal["sum", "product"]
    weighted: bool
    checked: int

    def __str__(self) -> str:
        rows = f"{'all' if self.rows == self.checked else f'{self.rows:,} of'} {self.checked:,}"
        exact = f"an exact {'weighted ' * self.weighted}{self.operation}"
        return f"{quoted(self.target)} is {exact} of {self.name} in {rows} rows checked"


class Lookup(Giveaway, frozen=True):
    """The columns' values together explain this `share` of the target."""

    share: float

    def __str__(self) -> str:
        share, rows = f"{self.share:.1%} of {quoted(self.target)}", count(self.rows, "row")
        return f"{self.name} together settle {share} in the {rows} checked"


class Cut(Giveaway, frozen=True):
    """The classes are ranges of a weighted sum of the columns, or of a product of their powers."""

    operation: Literal["sum", "product"]

    def __str__(self) -> str:
        formula = {"sum": "a sum or difference", "product": "a product or ratio"}[self.operation]
        return f"the classes of {quoted(self.target)} are ranges of {formula} of {self.name}"


class OutcomeDate(Giveaway, frozen=True):
    """A date that explains this `share` of the target, alone or as the time `since` another."""

    share: float
    since: str | None

    def __str__(self) -> str:
        what = f"the time from {quoted(self.since)} to {self.name}" if self.since else self.name
        explains = f"explains {self.share:.0%} of {quoted(self.target)}"
        return f"{what} {explains}, so the outcome may set that date"


class Dominant(Measurement, frozen=True):
    """Columns that a quick model leans on. All figures are skills.

    Attributes
    ----------
    skill, rest, alone
        With all the columns, without these, and with the best of these alone.
    lead, error
        What leaving them out costs, and its standard error.
    tie
        A lone column's R² on the others, given the target: 0 if within chance.
    echo
        It is one of very few telling columns that have no such tie.
    """

    columns: tuple[str, ...]
    skill: float
    rest: float
    alone: float
    lead: float
    error: float
    tie: float
    echo: bool
    two_valued: bool

    def __str__(self) -> str:
        verb = "carries" if len(self.columns) == 1 else "carry"
        size = "much" if self.lead >= min(self.skill / 3, 1 - self.skill) else "part"
        alone = f", explaining {self.alone:.0%} of the target alone" * (self.alone >= 0.1)
        return f"{listed(self.columns)} {verb} {size} of the score{alone}"


class Reliance(Measurement, frozen=True):
    """The few `columns` that a quick model's score rests on, the strongest first.

    Its `metric` is `score` with them, and `without` them.
    """

    columns: tuple[str, ...] = ()
    metric: str | None = None
    score: float | None = None
    without: float | None = None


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


Handover = (Equal | Recoded | Bands | Explains | SettlingValues | TellingCells) | (
    Formula | Lookup | Cut | OutcomeDate
)
Evidence = (
    Recorded
    | (RepeatedRows | MadeUpRows | UnrecognisedRows | Entity | Dates | Order | Crossing | RowIds)
    | (Handover | Dominant)
    | (Shift | ClassSize | OneClassTest | HeldOutSize)
)
