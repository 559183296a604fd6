"""Writing the tables that heldout composes, such as predictions."""

import gzip
import io
from pathlib import Path

import polars as pl

from heldout.core.atomic import replacing
from heldout.core.errors import InputError
from heldout.core.wording import listed, quoted
from heldout.files.write_sheet import sheet_bytes

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".arrow", ".jsonl", ".xlsx")
_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_NUMBER = r"^[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?$"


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
    # Each library reports a full disk in its own way, so none of them is given the file.
    content = _encoded(frame, check_destination(path))
    try:
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot write {quoted(path)} ({error.strerror}). Check the folder's free space and "
            "permissions, or name a file in another folder."
        ) from error


def _encoded(frame: pl.DataFrame, suffix: str) -> bytes:
    if suffix == ".xlsx":
        return sheet_bytes(frame)
    if suffix == ".jsonl":
        return frame.write_ndjson().encode()
    if suffix in (".parquet", ".arrow"):
        file = io.BytesIO()
        (frame.write_parquet if suffix == ".parquet" else frame.write_ipc)(file)
        return file.getvalue()
    text = csv_text(frame, "\t" if ".tsv" in suffix else ",").encode()
    return gzip.compress(text, mtime=0) if ".gz" in suffix else text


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
