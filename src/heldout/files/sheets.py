"""Spreadsheet workbooks."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import fastexcel
import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import Note, listed, quoted
from heldout.files.columns import folded
from heldout.files.content import Content
from heldout.files.grid import open_grid
from heldout.files.header import HEAD_ROWS, Row, find_header
from heldout.files.options import ReadOptions, advice
from heldout.files.outline import Merge, Outline, outline
from heldout.files.source import LINE, Body, Source, check_width, readable

_DAY, _MIDNIGHT = "[0-9]{4}-[0-9]{2}-[0-9]{2}", " 00:00:00"


def open_workbook(content: Content, reading: ReadOptions) -> Source:
    """Open one sheet as text, so that its cells are read as a CSV file's are."""
    with readable(fastexcel.FastExcelError):
        book = fastexcel.read_excel(content)
        outline_of = cache(partial(outline, content))
        sheet, chosen = _choose(book, reading.sheet, outline_of)
        _refuse_scattered(sheet, outline_of(sheet))
        cells = _text(book, sheet, outline_of(sheet).merges)
    grid = cells.with_row_index(LINE, offset=1)
    first = max((reading.header_line or 1) - 1, 0)
    filled = grid[first:].filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
    head = [Row(line, rest) for line, *rest in filled.head(HEAD_ROWS).rows()] if cells.width else []
    layout = find_header(head, reading, "row")
    rows = Body(grid[layout.body[0].line - 1 :].lazy())
    opened = open_grid("xlsx", layout, cells.width, lambda: rows, reading)
    return replace(opened, suffix=".csv", notes=chosen + opened.notes)


def _choose(
    book: fastexcel.ExcelReader, wanted: str | None, outline_of: Callable[[str], Outline]
) -> tuple[str, tuple[Note, ...]]:
    """The sheet asked for, or else the first visible one that is not small beside the others."""
    sheets = book.sheet_names
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(sheets, 1)}
        known = numbered | {folded(name): name for name in sheets}
        if folded(str(wanted)) not in known:
            raise InputError(f"There is no sheet {quoted(wanted)}. Choose {listed(sheets, 'or')}.")
        return known[folded(str(wanted))], ()
    if len(sheets) == 1:
        return sheets[0], ()
    sizes = {}
    for name in sheets:
        if outline_of(name).is_scattered:  # too vast to load
            if outline_of(name).visible:
                sizes[name] = outline_of(name).filled
            continue
        try:
            sheet = book.load_sheet(name, header_row=None, dtypes="string")
        except fastexcel.CalamineError:  # a chart on a sheet of its own
            continue
        if sheet.visible == "visible" and sheet.height > 1:
            sizes[name] = sheet.height * sheet.width
    tables = [name for name, size in sizes.items() if 4 * size > max(sizes.values())]
    chosen = next(iter(tables), sheets[0])
    if len(sizes) < 2:
        return chosen, ()
    others = listed((name for name in sizes if name != chosen), "or")
    fact = f"Read the sheet {quoted(chosen)}, and not {others}."
    return chosen, (advice(fact, "For another, use {}.", ("sheet",)),)


def _refuse_scattered(sheet: str, cells: Outline) -> None:
    if cells.is_scattered:
        raise InputError(
            f"The sheet {quoted(sheet)} has only {cells.filled:,} filled cells, but they reach row "
            f"{cells.last_row:,} and column {cells.columns[-1]}. Delete the stray cells far from "
            "the table, or copy the table to a new sheet."
        )


def _text(book: fastexcel.ExcelReader, sheet: str, merges: list[Merge]) -> pl.DataFrame:
    """Every cell as text. The library's own text has nine decimals, so numbers are read twice."""
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    check_width(loaded.width)
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for at, (text, exact) in enumerate(zip(loaded.to_polars(), numbers, strict=True)):
        if not text.count():  # a stray cell can bring thousands of empty columns
            columns[str(at)] = text
            continue
        rounded = (text.cast(pl.Float64, strict=False) != exact) & exact.is_finite()
        if not (text.str.contains(f"^{_DAY} ") & ~text.str.ends_with(_MIDNIGHT)).any():
            text = text.str.replace(rf"^({_DAY}){_MIDNIGHT}$", "$1")
        columns[str(at)] = exact.cast(pl.String).zip_with(rounded.fill_null(False), text)
    keys = {column.absolute_index: str(at) for at, column in enumerate(loaded.selected_columns)}
    return _fill_down(pl.DataFrame(columns), merges, keys)


def _fill_down(cells: pl.DataFrame, merges: list[Merge], keys: dict[int, str]) -> pl.DataFrame:
    """Give a merged cell's value to each row that it spans. `keys` are by the sheet's columns.

    It is not spread sideways, nor into rows with nothing else, so a title or a note stays one cell.
    """
    origins: defaultdict[str, Array] = defaultdict(lambda: np.arange(cells.height))
    for merge in merges:
        if merge.column in keys and merge.top < merge.bottom:
            origins[keys[merge.column]][merge.top : merge.bottom + 1] = merge.top
    in_use = pl.any_horizontal(pl.all().is_not_null())
    return cells.with_columns(
        pl.when(in_use).then(cells[key].gather(rows)).alias(key) for key, rows in origins.items()
    )
