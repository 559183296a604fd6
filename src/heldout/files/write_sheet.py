"""A table as a workbook of one sheet, with nothing rounded or cut."""

import io
import math
from datetime import date
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.files.series import plain

_ROWS, _COLUMNS, _CHARACTERS, _DIGITS = 1_048_575, 16_384, 32_767, 15
_FIRST_DAY = date(1900, 3, 1)  # spreadsheets disagree about earlier days, or have none
_OTHER_FORMAT = "Write CSV or Parquet instead."


def sheet_bytes(frame: pl.DataFrame) -> bytes:
    """The xlsx file. Text is stored as text and never as a formula."""
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    if frame.height > _ROWS or frame.width > _COLUMNS:
        raise InputError(
            f"A sheet holds {_ROWS:,} rows and {_COLUMNS:,} columns at most. {_OTHER_FORMAT}"
        )
    columns = [_storable(column) for column in frame]
    for column in columns:
        _check_length(column)
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        page = book.add_worksheet()
        page.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
        page.add_write_handler(float, _write_float)
        for at, row in enumerate([frame.columns, *zip(*columns, strict=True)]):
            page.write_row(at, 0, row)
    return file.getvalue()


def _storable(column: pl.Series) -> pl.Series:
    """The column as it is, or as text if a sheet's numbers and dates cannot hold all of it."""
    kind = column.dtype
    if kind.is_integer() or kind.is_decimal():
        fits = (column.cast(pl.String).str.count_matches("[0-9]") <= _DIGITS).all()
    elif kind in (pl.Date, pl.Datetime):
        zoned = isinstance(kind, pl.Datetime) and kind.time_zone is not None
        fits = not zoned and (column.cast(pl.Date) >= _FIRST_DAY).all()
    else:
        return plain(column)
    return column if fits else column.cast(pl.String)


def _check_length(column: pl.Series) -> None:
    text = column.to_list() if column.dtype == pl.String else []
    for row, cell in enumerate([column.name, *text], 1):
        if cell and len(cell) > _CHARACTERS:
            raise InputError(
                f"{quoted(column.name)} has {len(cell):,} characters in row {row:,}, and a "
                f"sheet's cell holds {_CHARACTERS:,} at most. {_OTHER_FORMAT}"
            )


def _write_float(page: Any, row: int, column: int, value: float, *style: Any) -> Any:
    if math.isfinite(value):
        return page.write_number(row, column, value)
    return page.write_string(row, column, str(value))
