"""Writing the tables that heldout composes, such as predictions."""

import gzip
from pathlib import Path

import polars as pl

from heldout.core.atomic import replacing
from heldout.core.errors import InputError
from heldout.core.wording import listed, quoted

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".arrow", ".jsonl", ".xlsx")
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"^[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?$"
_SHEET_ROWS = 1_048_575


def check_destination(path: str | Path) -> str:
    """The format that `write_table` would give `path`. Ask before work that cannot be redone."""
    path = Path(path)
    suffix = next((end for end in _SUFFIXES if path.name.lower().endswith(end)), None)
    if suffix is None:
        raise InputError(f"Cannot write {quoted(path)}. End its name in {listed(_SUFFIXES, 'or')}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {quoted(path)}. Name a file in a folder that exists.")
    return suffix


def write_table(frame: pl.DataFrame, path: str | Path) -> None:
    """Write `frame` in the format of the path's extension, whole or not at all."""
    suffix = check_destination(path)
    with replacing(Path(path)) as scratch:
        if suffix == ".parquet":
            frame.write_parquet(scratch)
        elif suffix == ".arrow":
            frame.write_ipc(scratch)
        elif suffix == ".jsonl":
            frame.write_ndjson(scratch)
        elif suffix == ".xlsx":
            write_sheet(frame, scratch)
        else:
            text = csv_text(frame, "\t" if ".tsv" in suffix else ",").encode()
            scratch.write_bytes(gzip.compress(text, mtime=0) if ".gz" in suffix else text)


def csv_text(frame: pl.DataFrame, separator: str = ",") -> str:
    """The frame as CSV, with `'` before any text that a spreadsheet would run as a formula."""
    names = inert(pl.Series(frame.columns, dtype=pl.String))
    header = pl.DataFrame([names.to_list()], orient="row")
    cells = pl.DataFrame({str(at): inert(column) for at, column in enumerate(frame)})
    return "".join(
        part.write_csv(separator=separator, include_header=False) for part in (header, cells)
    )


def inert(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    text = column.cast(pl.String)
    active = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(active.fill_null(False), text)


def write_sheet(frame: pl.DataFrame, path: Path, sheet: str | None = None) -> None:
    """Write a workbook of one sheet, in which text is stored as text and never as a formula."""
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    if frame.height > _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows at most. Use CSV or Parquet.")
    settings = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with Workbook(path, settings) as book:
        page = book.add_worksheet(sheet)
        page.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
        for at, row in enumerate([frame.columns, *frame.iter_rows()]):
            page.write_row(at, 0, row)
