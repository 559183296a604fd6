"""What CSV files and sheets have in common: empty rows and columns, and rows that are not data."""

from collections.abc import Callable, Sequence
from functools import cache

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import joined, listed, read_option
from heldout.files.columns import name_columns
from heldout.files.header import Layout
from heldout.files.options import ReadOptions
from heldout.files.source import LINE, Body, Format, Source
from heldout.files.text import is_blank
from heldout.files.totals import footer, subtotals


def open_grid(
    kind: Format, layout: Layout, width: int, read: Callable[[], Body], reading: ReadOptions
) -> Source:
    """Name the columns, leaving out those with no name and no value.

    `read` gives the rows under the header. It is called once, and only when they are needed.
    """
    cells = cache(read)
    seen = {at for row in layout.body for at in row.filled} | layout.names.keys()
    empty: set[int] = set()
    if doubtful := [str(at) for at in range(width) if at not in seen]:
        blank = cells().rows.select(is_blank(pl.col(doubtful)).all()).collect()
        empty = {int(column.name) for column in blank if column.item()}
    where = f"The header on {layout.unit} {layout.header.line}" if layout.header else ""
    written = {at: layout.names.get(at, "") for at in range(width) if at not in empty}
    names, made_up = name_columns(written, reading, where)
    body = cache(lambda: _data_rows(cells(), layout, list(names.values()), reading))
    notes = layout.notes + made_up
    return Source(format=kind, names=names, body=lambda _: body(), reading=reading, notes=notes)


def _data_rows(cells: Body, layout: Layout, keys: list[str], reading: ReadOptions) -> Body:
    """Leave out empty rows, and settle those that are not data."""
    blank, repeats = ([], []) if cells.only_data else _blank_and_header(cells.rows, layout, keys)
    rows = _without(cells.rows, blank)
    if reading.extra_rows == "keep":
        return Body(rows, cells.notes)
    extra = dict.fromkeys(repeats, "repeats the header")
    top = layout.body[0].filled.values()
    dashes = len(top) > 1 and not "".join(top).strip("-–—=")
    if layout.header and (dashes or layout.head.is_heading(layout.start)):
        extra[layout.body[0].line] = f"looks like a second header or units ({listed(top, most=4)})"
    extra |= subtotals(rows, layout, keys)
    extra |= footer(_without(rows, list(extra)), layout)
    if not extra:
        return Body(rows, cells.notes)
    if reading.extra_rows is None:
        raise InputError(
            f"{layout.unit.capitalize()} {min(extra):,} {extra[min(extra)]}. Use "
            f"{read_option('extra_rows', 'skip')} to leave out such rows, or "
            f"{read_option('extra_rows', 'keep')} if they are data."
        )
    note = f"Left out as not data: {lines_text(sorted(extra), layout.unit)}."
    return Body(_without(rows, list(extra)), (*cells.notes, note))


def _blank_and_header(
    rows: pl.LazyFrame, layout: Layout, keys: list[str]
) -> tuple[list[int], list[int]]:
    def text(key: str) -> pl.Expr:
        return pl.col(key).fill_null("").str.strip_chars().str.strip_prefix("\ufeff")

    # The fullest column rules out most rows, which saves parsing the others.
    lead = max(keys, key=lambda key: sum(int(key) in cells for cells in layout.head.filled))
    suspect = text(lead).is_in(["", layout.names.get(int(lead), "")])
    if not rows.select(suspect.any()).collect().item():
        return [], []
    blank = pl.all_horizontal(text(key) == "" for key in keys)
    header = pl.all_horizontal(text(key) == layout.names.get(int(key), "") for key in keys)
    strays = rows.filter(suspect).filter(blank | header).select(LINE, blank=blank).collect()
    return strays.filter("blank")[LINE].to_list(), strays.remove("blank")[LINE].to_list()


def _without(rows: pl.LazyFrame, lines: list[int]) -> pl.LazyFrame:
    return rows.remove(pl.col(LINE).cast(pl.Int64).is_in(lines)) if lines else rows


def lines_text(lines: Sequence[int], unit: str = "line") -> str:
    """`line 4`, `lines 4, 9 and 12`."""
    return f"{unit}{'s' * (len(lines) > 1)} {joined(map(str, lines), most=5)}"
