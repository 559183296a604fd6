"""What CSV files and sheets have in common: empty rows and columns, and rows that are not data."""

import math
import re
from collections.abc import Sequence

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import joined, listed
from heldout.tables.header import Layout, Row, is_value, name_columns
from heldout.tables.missing import NO_NUMBER
from heldout.tables.options import ReadOptions, setting
from heldout.tables.source import LINE, Body
from heldout.tables.text import is_blank

_SUMMARY = re.compile(
    r"(grand |sub)?totals?\b.*|(sum|average|mean|overall|summe|gesamt|totaal|totale|итого|合计):?",
    re.IGNORECASE,
)
_LAST_ROWS = 3


def unnamed(layout: Layout, width: int) -> list[int]:
    """The positions without a name. Only the whole file can tell whether they are empty."""
    names = layout.header.filled if layout.header else {}
    seen = {at for cells in layout.head.filled[layout.start :] for at in cells}
    return [at for at in range(width) if at not in names and at not in seen]


def grid_names(
    layout: Layout, width: int, rows: pl.LazyFrame | None, reading: ReadOptions, unit: str
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Name the columns, leaving out those with no name and no value.

    `rows` is needed only if there are `unnamed` columns.
    """
    empty: set[int] = set()
    if rows is not None and (doubtful := unnamed(layout, width)):
        blank = rows.select(is_blank(pl.col(map(str, doubtful))).all()).collect()
        empty = {int(column.name) for column in blank if column.item()}
    given = layout.header.filled if layout.header else {}
    where = f"The header on {unit} {layout.header.line}" if layout.header else ""
    written = {at: given.get(at, "") for at in range(width) if at not in empty}
    names, notes = name_columns(written, reading, where)
    return names, layout.notes + notes


def data_rows(
    rows: pl.LazyFrame, layout: Layout, keys: Sequence[str], reading: ReadOptions, unit: str
) -> Body:
    """Leave out empty rows, and settle those that are not data."""
    header = layout.header.filled if layout.header else {}
    # One column rules out most rows, which saves parsing the others.
    lead = max(keys, key=lambda key: sum(int(key) in cells for cells in layout.head.filled))
    cell, name = pl.col(lead), header.get(int(lead), "")
    suspect = is_blank(cell) | (cell.str.strip_chars(" \ufeff") == name)
    extra: dict[int, str] = {}
    if rows.select(suspect.any()).collect().item():
        text = {key: pl.col(key).fill_null("").str.strip_chars() for key in keys}
        blank = pl.all_horizontal(text[key] == "" for key in keys)
        repeat = pl.all_horizontal(
            text[key].str.strip_prefix("\ufeff") == header.get(int(key), "") for key in keys
        )
        found = rows.filter(suspect).filter(blank | repeat).select(LINE, blank=blank).collect()
        extra = dict.fromkeys(found.filter(~pl.col("blank"))[LINE], "repeats the header")
        rows = _without(rows, found.filter("blank")[LINE])
    if reading.extra_rows == "keep" or (tail := rows.tail(_LAST_ROWS).collect()).is_empty():
        return Body(rows)
    top = layout.body[0].filled.values()
    dashes = len(top) > 1 and not "".join(top).strip("-–—=")
    if layout.header and (dashes or layout.head.is_heading(layout.start)):
        extra[layout.body[0].line] = f"looks like a second header or units ({listed(top, most=4)})"
    extra |= _footer(rows, layout, tail)
    if not extra:
        return Body(rows)
    first = min(extra)
    if reading.extra_rows is None:
        raise InputError(
            f"{unit.capitalize()} {first:,} {extra[first]}. Use {setting('extra_rows', 'skip')} to "
            f"leave out such rows, or {setting('extra_rows', 'keep')} if they are data."
        )
    note = f"Left out as not data: {lines_text(sorted(extra), unit)}."
    return Body(_without(rows, pl.Series(list(extra))), (note,))


def lines_text(lines: Sequence[int], unit: str = "line") -> str:
    """`line 4`, `lines 4, 9 and 12`."""
    return f"{unit}{'s' * (len(lines) > 1)} {joined(map(str, lines), most=5)}"


def _without(rows: pl.LazyFrame, lines: pl.Series) -> pl.LazyFrame:
    return rows.filter(~pl.col(LINE).cast(pl.Int64).is_in(lines.cast(pl.Int64).implode()))


def _footer(rows: pl.LazyFrame, layout: Layout, tail: pl.DataFrame) -> dict[int, str]:
    """The last rows, for as long as they are totals or notes."""
    found = {}
    for line, cells in zip(tail[LINE][::-1], tail.drop(LINE).rows()[::-1], strict=True):
        above = [
            filled
            for row, filled in zip(layout.body, layout.head.filled[layout.start :], strict=True)
            if row.line < line
        ]
        filled = Row(line, cells).filled
        if len(above) < 2:
            break
        if _is_note(filled, above):
            kind = "a note"
        elif _is_total(filled, above, rows.filter(pl.col(LINE) < line)):
            kind = "a row of totals"
        else:
            break
        found[line] = f"looks like {kind} ({listed(filled.values(), most=4)})"
    return found


def _is_note(cells: dict[int, str], above: list[dict[int, str]]) -> bool:
    [text, *others] = cells.values()
    lone = not others and not is_value(text) and (" " in text or not text[0].isalnum())
    return lone and sum(len(other) < 3 for other in above) < _LAST_ROWS <= max(map(len, above))


def _is_total(cells: dict[int, str], above: list[dict[int, str]], earlier: pl.LazyFrame) -> bool:
    values = {at: cell for at, cell in cells.items() if is_value(cell)}
    words = {
        at: cell for at, cell in cells.items() if at not in values and cell.lower() not in NO_NUMBER
    }
    if words:
        [(at, word), *others] = words.items()
        return (
            not others
            and bool(values and _SUMMARY.fullmatch(word))
            and earlier.filter(pl.col(str(at)).str.strip_chars() == word)
            .head(1)
            .collect()
            .is_empty()
        )
    # Without a label, it must leave a cell empty that is always filled, and hold a true sum.
    if not values or set.intersection(*map(set, above)) <= cells.keys():
        return False
    numbers = pl.col(map(str, values)).str.strip_chars().str.replace(",", ".", literal=True)
    numbers = numbers.cast(pl.Float64, strict=False)
    sums = earlier.select(pl.when((numbers > 0).sum() > 2).then(numbers.sum())).collect().row(0)
    stated = pl.Series(values.values()).str.replace(",", ".").cast(pl.Float64, strict=False)
    return any(a and b and math.isclose(a, b) for a, b in zip(sums, stated, strict=True))
