"""How a table's cells read, in the terminal and on the page alike."""

from heldout.core.estimate import Estimate, Undefined
from heldout.core.wording import number
from heldout.views.blocks import Cell, Rounded, Table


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
