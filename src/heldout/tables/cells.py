"""Giving a column of text its type. Decisions are made on the distinct cells."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import time

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import count, listed, option, quoted
from heldout.tables import dates, numbers
from heldout.tables.labels import look_alikes
from heldout.tables.limits import MAX_CELL_LENGTH, MAX_CLASSES
from heldout.tables.missing import NO_NUMBER, NO_VALUE, na_is_a_class
from heldout.tables.options import ReadOptions
from heldout.tables.text import tidy

_TRUTH = {"true": True, "false": False, "wahr": True, "falsch": False, "vrai": True, "faux": False}
# So few words, in so few rows or among so many values, are strays and not categories.
_STRAY_WORDS = 3
_STRAY_SHARE = 0.05
_MANY_VALUES = 20
_GLANCE = 1_000


@dataclass(frozen=True, kw_only=True)
class Habits:
    """What the options and the table as a whole say about any one of its columns."""

    reading: ReadOptions
    typed: bool  # the format stores types, so its text was meant as text
    marks: dict[str, numbers.Mark]  # the decimal mark meant by 1.234 (".") and by 1,234 (",")
    order: dates.Order | None
    place: Callable[[int], str]  # "line 12", from a row's index


@dataclass
class TextColumn:
    """One column on its way from text to values.

    Attributes
    ----------
    label
        It holds classes or keys.
    wanted
        The type that it must have, if the user or an earlier table has settled that.
    """

    name: str
    text: pl.Series
    habits: Habits
    label: bool = False
    wanted: pl.DataType | None = None
    lenient: bool = False  # words among its numbers are missing values
    needed: bool = True  # a stray word stops the command, where otherwise it is noted
    notes: list[str] = field(default_factory=list)

    def typed(self) -> pl.Series:
        """The column's values. What the user must be told is then in `notes`."""
        self._written = self.text.unique(maintain_order=True).drop_nulls()
        self._check_length()
        cells, reading = tidy(self._written), self.habits.reading
        given = ["", *(text.strip() for text in reading.missing)]
        cells = cells.set(cells.is_in(given), None)
        absent = cells.str.to_lowercase().is_in(list(NO_NUMBER))
        values = self._values(cells.set(absent & ~cells.is_in(reading.not_missing), None))
        if values is None:
            values = self._words(cells)
        self._note_missing(cells, values)
        if values.dtype == pl.String and values.equals(self._written):
            return self.text
        if self._written.is_empty():
            return self.text.cast(values.dtype)
        return self.text.replace_strict(self._written, values, return_dtype=values.dtype)

    def _values(self, cells: pl.Series) -> pl.Series | None:
        """Truth values, dates or numbers; None for text."""
        wanted, present = self.wanted, cells.drop_nulls()
        if wanted == pl.String or (wanted is None and present.is_empty()):
            return None
        truth = cells.head(_GLANCE).str.to_lowercase().is_in(list(_TRUTH))
        if wanted is None and truth.any():
            return self._truth(cells) if truth.all() and not self.habits.typed else None
        if wanted is None:
            return self._dates(cells) if dates.look_like_dates(present) else self._numbers(cells)
        if wanted.is_temporal():
            return self._dates(cells)
        return self._truth(cells) if truth.any() else self._numbers(cells)

    def _truth(self, cells: pl.Series) -> pl.Series | None:
        read = cells.str.to_lowercase().replace_strict(
            _TRUTH, default=None, return_dtype=pl.Boolean
        )
        return read if self._fits(cells, read, "truth values") else None

    def _dates(self, cells: pl.Series) -> pl.Series | None:
        habits = self.habits
        read, doubtful = dates.read_dates(cells, habits.reading.date_order)
        if doubtful and habits.order:
            read, doubtful = dates.read_dates(cells, habits.order)
        if not self._fits(cells, read, "dates"):
            return None
        if doubtful and habits.typed and self.wanted is None:
            return self._keep(f"the day or the month may come first in {quoted(doubtful)}")
        if doubtful:
            raise dates.two_ways(self.name, doubtful, f" ({self._place(cells == doubtful)})")
        return read.cast(pl.Date) if (read.dt.time() == time()).all() else read

    def _numbers(self, cells: pl.Series) -> pl.Series | None:
        guessing = self.wanted is None
        if guessing and not cells.head(_GLANCE).str.contains(r"^\S{0,4}\d|^(?i:inf)").any():
            return None
        typed = numbers.numerals(cells)
        point, comma = typed.read("point"), typed.read("comma")
        read = comma if comma.count() > point.count() else point
        units = typed.units.filter(read.is_not_null()).drop_nulls().unique(maintain_order=True)
        if len(units) > 1 or (units.to_list() == ["%"] and typed.units.count() < read.count()):
            if guessing and len(units) <= _STRAY_WORDS and read.count() == cells.count():
                return self._keep(f"its numbers do not share one unit, such as {listed(units)}")
            read, units = read.set(typed.units.is_not_null(), None), units.clear()
        if guessing and self._is_codes(cells, read, len(units) > 0):
            return None
        if not self._fits(cells, read, "numbers"):
            return None
        if point.count() == comma.count() and (doubtful := point.ne_missing(comma)).any():
            read = typed.read(self._mark(cells, typed.digits, doubtful)).set(read.is_null(), None)
        values = numbers.to_numbers(read)
        if values is None:
            too_long = "its whole numbers are too long to hold exactly"
            return self._keep(too_long) if guessing else numbers.to_floats(read)
        if units.to_list() == ["%"]:
            self.notes.append(f"{quoted(self.name)} is in per cent, so `50%` is read as 0.5.")
            return values / 100
        if len(units):
            self.notes.append(f"{quoted(self.name)} is read as numbers, without {listed(units)}.")
        return values

    def _is_codes(self, cells: pl.Series, read: pl.Series, has_unit: bool) -> bool:
        """Whether cells that could be numbers are names."""
        if has_unit and self.label and cells.count() <= min(10, self.text.count() // 2):
            return True
        if self.habits.typed:
            return read.count() < cells.count() or not cells.str.contains("[.,]").any()
        padded = cells.filter(read.is_not_null() & cells.str.contains(numbers.LEADING_ZERO))
        if len(padded) and 2 * read.count() > cells.count():
            self._keep(f"{quoted(padded[0])} starts with a zero")
        return len(padded) > 0

    def _mark(self, cells: pl.Series, digits: pl.Series, doubtful: pl.Series) -> numbers.Mark:
        """The decimal mark of a column that could be read with either."""
        cell = cells.filter(doubtful)[0]
        sign = "," if "," in digits.filter(doubtful)[0] else "."
        mark = self.habits.marks.get(sign)
        if mark is None:
            raise InputError(
                f"{quoted(self.name)} has numbers such as {quoted(cell)} ({self._place(doubtful)}), "
                f"where `{sign}` may mark decimals or thousands. Name the decimal mark with "
                f"{option('decimal', 'point')} or {option('decimal', 'comma')}."
            )
        if (sign == ",") != (mark == "comma") and self.habits.reading.decimal is None:
            other = option("decimal", "comma" if mark == "point" else "point")
            self.notes.append(
                f"In {quoted(self.name)}, the `{sign}` of {quoted(cell)} is read as marking "
                f"thousands. If it marks decimals, use {other}."
            )
        return mark

    def _fits(self, cells: pl.Series, read: pl.Series, kind: str) -> bool:
        """Whether all cells were read. Stray words are an error, and many make the column text."""
        unread = cells.is_not_null() & read.is_null()
        words = cells.filter(unread)
        if words.is_empty() or (read.count() == 0 and self.wanted is None):
            return words.is_empty()
        rows, good = self._rows(unread), self._rows(read.is_not_null())
        if self.lenient:
            self.notes.append(
                f"In {quoted(self.name)}, {count(rows, 'cell')} such as {quoted(words[0])} "
                "could not be read as numbers and count as missing."
            )
            return True
        rare = good > rows and rows <= max(1, _STRAY_SHARE * good)
        strays = len(words) <= _STRAY_WORDS and (rare or read.count() > _MANY_VALUES)
        if self.wanted is None and (self.habits.typed or not strays):
            if good >= rows:
                self._keep(f"{count(rows, 'cell')}, such as {quoted(words[0])}, are not {kind}")
            return False
        fix = f"Mend it, or use {option('missing', words[0][:60])} if it means no value"
        if self.wanted is None:
            fix += f", or {option('as_text', self.name)} if the column is text"
        if strays and not self.needed:
            self.notes.append(
                f"{quoted(self.name)} holds {kind}, but {self._place(unread)} has "
                f"{quoted(words[0])}, so {count(rows, 'cell')} had to be read as missing. {fix}."
            )
            return True
        raise InputError(
            f"{quoted(self.name)} should hold {kind}, but {self._place(unread)} has "
            f"{quoted(words[0])}. {fix}."
        )

    def _keep(self, reason: str) -> None:
        fix = option("date_order") if "month" in reason else option("as_number", self.name)
        advice = "" if reason.endswith("dates") else f" To change that, use {fix}."
        self.notes.append(f"{quoted(self.name)} is kept as text: {reason}.{advice}")

    def _words(self, cells: pl.Series) -> pl.Series:
        absent = set() if self.habits.typed else NO_VALUE - set(self.habits.reading.not_missing)
        if self.label and "NA" in cells and na_is_a_class(cells.drop_nulls()):
            absent -= {"NA"}
        words = cells.set(cells.is_in(list(absent)), None) if absent else cells
        if self.label and len(words) <= MAX_CLASSES:
            for alike in look_alikes(words.drop_nulls().unique())[:3]:
                self.notes.append(
                    f"{listed(alike)} in {quoted(self.name)} look alike, but are kept apart. "
                    "If they are one class, mend the file."
                )
        return words

    def _note_missing(self, cells: pl.Series, values: pl.Series) -> None:
        """Say so when a label that may be a class is read as missing."""
        lost = cells.is_not_null() & values.is_null()
        if self.label and lost.any() and not self.lenient:
            spelt = cells.filter(lost).unique(maintain_order=True)
            self.notes.append(
                f"In {quoted(self.name)}, {listed(spelt, 'or')} is read as missing "
                f"({count(self._rows(lost), 'row')}). If it is a real value, use "
                f"{option('not_missing', spelt[0])}."
            )

    def _check_length(self) -> None:
        long = self._written.str.len_chars() > MAX_CELL_LENGTH
        if long.any():
            raise InputError(
                f"A cell of {quoted(self.name)} ({self._place(long)}) is longer than the limit of "
                f"{MAX_CELL_LENGTH:,} characters. Shorten it, or look there for a stray quote."
            )

    def _among(self, which: pl.Series) -> pl.Series:
        return self.text.is_in(self._written.filter(which).implode())

    def _rows(self, which: pl.Series) -> int:
        return int(self._among(which).sum())

    def _place(self, which: pl.Series) -> str:
        return self.habits.place(self._among(which).arg_true()[0])
