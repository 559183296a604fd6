"""A column of text on its way to a type, and what to say about cells that do not fit one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import Advice, Note, count, quoted
from heldout.files import dates
from heldout.files.dates import Order
from heldout.files.numbers import Mark
from heldout.files.options import ReadOptions, advice
from heldout.files.schema import ColumnSchema

# So few words, in so few rows or among so many values, are strays and not categories.
_STRAY_WORDS = 3
_STRAY_SHARE = 0.05
_MANY_VALUES = 20

TRUTH = {"true": True, "false": False, "wahr": True, "falsch": False, "vrai": True, "faux": False}


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """What the options and the table as a whole say about any one of its columns."""

    reading: ReadOptions
    typed: bool  # the format stores types, so its text was meant as text
    marks: dict[str, Mark]  # the decimal mark to assume on seeing 1.234 (".") or 1,234 (",")
    order: Order | None
    separator: str | None
    same_kind: bool  # as the file that the schema was learnt from
    place: Callable[[int], str]  # "line 12", from a row's index


@dataclass(frozen=True, kw_only=True)
class ColumnRequest:
    """What the caller or the user says about one column."""

    schema: ColumnSchema | None  # how it was read before
    as_text: bool
    label: bool  # it holds classes or keys
    dated: bool  # its name says that its numbers may be dates
    as_number: bool  # it holds numbers, and any word in it is a missing value
    needed: bool  # the command rests on it, so a stray word is an error and not only a note
    narrow: bool  # its whole numbers should take as few bytes as they can
    coded: bool = False  # its text may be held as `Categorical`
    is_id: bool = False


@dataclass(frozen=True)
class TextColumn:
    """A column's text. Every `cells`, `read` and `which` here runs over `distinct`."""

    name: str
    text: pl.Series
    request: ColumnRequest
    conventions: Conventions
    notes: list[Note] = field(default_factory=list)
    spelling: dict[str, Any] = field(default_factory=dict)  # fields of its `ColumnSchema`

    @cached_property
    def distinct(self) -> pl.Series:
        return self.text.unique(maintain_order=True).drop_nulls().cast(pl.String)

    @property
    def is_open(self) -> bool:
        """Whether its type is still to be found."""
        return self.request.schema is None and not self.request.as_number

    def rows(self, which: pl.Series) -> int:
        return int(self._among(which).sum())

    def place(self, which: pl.Series) -> str:
        """Where the first of some cells is."""
        return self.conventions.place(self._among(which).arg_true()[0])

    def _among(self, which: pl.Series) -> pl.Series:
        return self.text.is_in(self.distinct.filter(which).cast(self.text.dtype).implode())

    def note(self, fact: str, fix: str = "", *options: tuple[str, ...]) -> None:
        self.notes.append(advice(fact, fix, *options, column=self.name))

    def keep_as_text(self, reason: str, *, may_be_numbers: bool = True) -> None:
        fix = "If it holds numbers, use {}." if may_be_numbers else ""
        self.note(f"{quoted(self.name)} is kept as text: {reason}.", fix, ("as_number", self.name))

    def read_dates(self, cells: pl.Series, order: Order | None) -> tuple[pl.Series, Advice | None]:
        """In this order, or else the one that the table shows; and any doubt that remains."""
        read, doubtful = dates.read_dates(cells, order)
        if doubtful and self.conventions.order:
            read, doubtful = dates.read_dates(cells, self.conventions.order)
        if not doubtful:
            return read, None
        return read, dates.two_ways(self.name, doubtful, f" ({self.place(cells == doubtful)})")

    def fits(self, cells: pl.Series, read: pl.Series) -> bool:
        """Whether the column holds dates or numbers, given the cells that could be `read` so."""
        unread = cells.is_not_null() & read.is_null()
        words = cells.filter(unread)
        if words.is_empty() or (self.is_open and read.count() == 0):
            return words.is_empty()
        name, word = quoted(self.name), quoted(words[0])
        kind = "dates" if read.dtype.is_temporal() else "numbers"
        rows, good = self.rows(unread), self.rows(read.is_not_null())
        if self.request.as_number:
            self.note(f"In {name}, {count(rows, 'cell')} such as {word} count as missing.")
            return True
        rare = good > rows and rows <= max(1, _STRAY_SHARE * good)
        strays = len(words) <= _STRAY_WORDS and (rare or read.count() > _MANY_VALUES)
        declared = words.is_in(self.conventions.reading.not_missing).any()
        if self.is_open and (self.conventions.typed or declared or not strays):
            if good >= rows and not declared:
                reason = f"it has {count(rows, 'cell')} such as {word} among {kind}"
                self.keep_as_text(reason, may_be_numbers=not read.dtype.is_temporal())
            return False
        fault = f"{name} should hold {kind}, but {self.place(unread)} has {word}"
        typable = [words[0]] if words[0].isprintable() and len(words[0]) < 60 else []
        fix = (
            "Mend it, or use {} if it means no value"
            + ", or {} if the column is text" * self.is_open
        )
        options = ("missing", *typable), ("as_text", self.name)
        if self.request.needed or not strays:
            raise InputError(str(advice(f"{fault}.", f"{fix}.", *options)))
        self.spelling["missing"] = tuple(words)
        self.note(f"{fault}: read as missing in {count(rows, 'row')}.", f"{fix}.", *options)
        return True
