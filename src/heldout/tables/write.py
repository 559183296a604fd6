"""Writing the tables that heldout composes, such as predictions."""

from pathlib import Path

import polars as pl

from heldout.core.errors import InputError
from heldout.core.files import replacing


def write_table(frame: pl.DataFrame, path: str | Path) -> None:
    """Write `frame` in the format of the path's extension."""
    path = Path(path)
    with replacing(path) as scratch:
        if path.suffix == ".parquet":
            frame.write_parquet(scratch)
        elif path.suffix == ".csv":
            scratch.write_text(csv_text(frame), encoding="utf-8")
        else:
            raise InputError("Use .csv or .parquet.")


def csv_text(frame: pl.DataFrame) -> str:
    """The frame as CSV."""
    return frame.write_csv()
