"""Evidence of columns that tell too much."""

from typing import Literal

from heldout.checks.evidence.measurement import Measurement
from heldout.core.wording import count, listed, quoted
from heldout.data.keys import LONGEST_KEY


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
    """`rounded` is whether the target has few values, which an earlier amount may well repeat."""

    checked: int
    rounded: bool = False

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


Operation = Literal["sum", "product", "log of a product", "share"]


class Formula(Giveaway, frozen=True):
    operation: Operation
    weighted: bool
    checked: int

    def __str__(self) -> str:
        rows = f"{'all' if self.rows == self.checked else f'{self.rows:,} of'} {self.checked:,}"
        words = {"product": "product or ratio", "log of a product": "log of a product or ratio"}
        exact = f"an exact {'weighted ' * self.weighted}{words.get(self.operation, self.operation)}"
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
        since = quoted(self.since, LONGEST_KEY)
        what = f"the time from {since} to {self.name}" if self.since else self.name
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


Handover = (Equal | Recoded | Bands | Explains | SettlingValues | TellingCells) | (
    Formula | Lookup | Cut | OutcomeDate
)
