"""Which of a file's first rows holds the column names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_low

from heldout.core.errors import InputError
from heldout.core.wording import Note, listed, read_option
from heldout.files.options import ReadOptions, advice
from heldout.files.source import empty, no_rows
from heldout.files.text import NO_NUMBER

HEAD_ROWS = 100
_LONGEST_PREAMBLE = 8  # rows as wide as the table; narrower ones may be many more
_VALUE = re.compile(r"[-+−(]?[$€£]?[-+]?[.,]?\d[-+\d.,/:'()% eETZ]*|true|false|-?inf", re.I)


@dataclass
class Row:
    line: int
    cells: Sequence[str | None]

    @cached_property
    def filled(self) -> dict[int, str]:
        """The cells that hold something, by position."""
        return {at: text for at, cell in enumerate(self.cells) if (text := (cell or "").strip())}


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a truth value, rather than a word."""
    return _VALUE.fullmatch(cell) is not None


class Head:
    """The first rows that hold anything, and what kinds of cell their columns have."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [row for row in rows if row.filled]
        self.filled = [row.filled for row in self.rows]
        late = self.filled[len(self.filled) // 2 :]
        known = Counter(
            (at, is_value(cell))
            for cells in late
            for at, cell in cells.items()
            if cell.lower() not in NO_NUMBER
        )
        self.valued = {at for at, _ in known if known[at, True] > 2 * known[at, False]}
        self.usual = median_low(map(len, late)) if late else 0

    def recurring(self, index: int) -> set[int]:
        """Where a row's cells come again further down, in rows that are not copies of it."""
        cells = self.filled[index]
        below = [other for other in self.filled[index + 1 :] if other != cells]
        return {at for other in below for at, _ in cells.items() & other.items()}

    def is_heading(self, index: int) -> bool:
        """Whether a row has words over the columns of numbers, and nothing like the data."""
        cells = self.filled[index]
        over = [cells[at] for at in self.valued & cells.keys()]
        return (
            index < len(self.rows) - 1
            and not any(map(is_value, cells.values()))
            and any(cell.lower() not in NO_NUMBER for cell in over)
            and not self.recurring(index)
            # With one column of numbers, a word in it is more likely a stray cell.
            and (len(over) > 1 or len(cells) == 1 or not index or self._all_words(index))
        )

    def _all_words(self, index: int) -> bool:
        """Whether the other cells also stand out, over columns whose values repeat."""
        below = self.filled[index + 1 :]
        return all(
            len({cells.get(at) for cells in below}) < len(below)
            for at in self.filled[index].keys() - self.valued
        )

    def is_data(self, index: int) -> bool:
        """Whether a row is like the ones below it, and so may be no header."""
        cells = self.filled[index]
        over = [cells[at] for at in sorted(self.valued & cells.keys())]
        over = [cell for cell in over if cell.lower() not in NO_NUMBER - {"none", "missing"}]
        recurring = self.recurring(index)
        if not over:
            return len(recurring) == len(cells) >= self.usual and not self.valued
        if not all(map(is_value, over)):
            return False
        # Names that count up, such as classes 0, 1, 2 or the years 2019, 2020.
        counting = all(cell.isdecimal() and len(cell) < 9 for cell in over) and [
            step > 0 for step in {int(b) - int(a) for a, b in pairwise(over)}
        ] == [True]
        return not (counting and max(len(cells), self.usual) > 2 and len(recurring) < len(over) / 2)


@dataclass(frozen=True)
class Layout:
    """The header row, if any, and the index in the head of the first row after it."""

    head: Head
    header: Row | None
    start: int
    unit: str  # "line" or "row", for messages
    notes: tuple[Note, ...]

    @property
    def body(self) -> list[Row]:
        return self.head.rows[self.start :]

    @property
    def names(self) -> dict[int, str]:
        return self.header.filled if self.header else {}


def find_header(rows: Sequence[Row], reading: ReadOptions, unit: str) -> Layout:
    """Look past titles and notes to the header."""
    given = reading.header_line
    head = Head([row for row in rows if row.line >= (given or 0)])
    if given is not None and (reading.no_header or not head.rows or head.rows[0].line != given):
        raise InputError(
            f"{read_option('header_line', given)} needs column names on that {unit}, "
            f"and cannot go with {read_option('no_header')}."
        )
    if not head.rows:
        raise empty()
    at = 0 if given else _first_wide(head)
    if not (given or reading.no_header):
        at = _best_heading(head, at)
    line = head.rows[at].line
    fact = f"The table starts on {unit} {line}; the text above it is left out."
    notes = (advice(fact, "If that is wrong, use {}.", ("header_line",)),) if at else ()
    if reading.no_header:
        return Layout(head, None, at, unit, notes)
    if not given and head.is_data(at):
        raise InputError(
            f"{unit.capitalize()} {line} looks like data, not column names: "
            f"{listed(head.filled[at].values(), most=4)}. If there is no header, use "
            f"{read_option('no_header', True)}; if those are the names, "
            f"{read_option('header_line', line)}."
        )
    if at + 1 == len(head.rows):
        raise no_rows()
    return Layout(head, head.rows[at], at + 1, unit, notes)


def _first_wide(head: Head) -> int:
    for at, cells in enumerate(head.filled):
        unnamed_index = 0 not in cells and len(cells) + 1 == head.usual
        sparse_data = all(map(is_value, cells.values())) and cells.keys() <= head.valued
        if 2 * len(cells) > head.usual or unnamed_index or sparse_data:
            return at
    return 0


def _best_heading(head: Head, first: int) -> int:
    """A later row of names wins over export details or group names above it."""
    for at in range(first + 1, min(first + _LONGEST_PREAMBLE, len(head.rows))):
        names = set(head.filled[at].values())
        if len(names) < head.usual or not head.is_heading(at):
            continue
        if head.filled[at] == head.filled[first]:
            break
        set_apart = head.rows[at].line > head.rows[at - 1].line + 1
        if set_apart or all(
            len(set(cells.values())) < len(names) or cells.get(0, "").startswith("# ")
            for cells in head.filled[first:at]
        ):
            return at
    return first
