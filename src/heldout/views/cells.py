"""How a table's cells read, in the terminal and on the page alike."""

from heldout.core.estimate import Estimate, Undefined
from heldout.core.wording import number
from heldout.views.blocks import Cell, Rounded, Table

_PHONE_LETTERS, _MOST_STACKED = 42, 8


def cell_text(cell: Cell) -> str:
    match cell:
        case None:
            return ""
        case Undefined():
            return "undefined"
        case str() | Estimate():
            return str(cell)
        case Rounded(value, like):
            return number(value, like)
        case int():
            return f"{cell:,}"
    return number(cell)


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so align to the right."""
    return [
        any(not isinstance(row[at], str | None) for row in table.rows)
        for at in range(len(table.columns))
    ]


def is_wide(table: Table) -> bool:
    """Whether its rows are too long for a phone. A matrix of plain numbers scrolls instead."""
    columns = zip(*table.rows, strict=True)
    letters = sum(max(len(cell_text(cell)) for cell in column) + 2 for column in columns)
    return letters > _PHONE_LETTERS and len(table.columns) <= _MOST_STACKED
