"""The one way in for tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.tables.columns import find_column
from heldout.tables.options import ReadOptions
from heldout.tables.series import as_series
from heldout.tables.verbatim import Dialect, Verbatim


@dataclass(frozen=True)
class Table:
    """A typed table, and what the reader did that the user must be told."""

    frame: pl.DataFrame
    notes: tuple[str, ...]
    name: str


def load(
    source: Any,
    reading: ReadOptions | None = None,
    *,
    columns: Iterable[str] | None = None,
    labels: Iterable[str] = (),
    like: Mapping[str, pl.DataType] | None = None,
) -> Table:
    """Read a table."""
    saved = load_verbatim(source, reading)
    frame = saved.frame.collect()
    if columns is not None:
        frame = frame.select(*dict.fromkeys(find_column(frame.columns, c) for c in columns))
    if saved.format == "csv":
        missing = ["", "NA", "?", "n/a", *(reading.missing if reading else ())]
        frame = frame.select(pl.all().str.strip_chars())
        text = frame.write_csv().encode()
        frame = pl.read_csv(
            text, null_values=missing, infer_schema_length=None, try_parse_dates=True
        )
    frame = frame.cast({name: kind for name, kind in (like or {}).items() if name in frame})
    return Table(frame, (), Path(source).stem if isinstance(source, str | Path) else "table")


def column_names(source: Any, reading: ReadOptions | None = None) -> list[str]:
    """The table's columns."""
    return load_verbatim(source, reading).frame.collect_schema().names()


def load_verbatim(source: Any, reading: ReadOptions | None = None) -> Verbatim:
    """The rows of `load`, untyped."""
    if not isinstance(source, str | Path):
        if isinstance(source, Mapping) or hasattr(source, "iloc"):
            source = [as_series(values, str(name)) for name, values in source.items()]
        return Verbatim(frame=pl.DataFrame(source).lazy(), format="parquet", suffix=".parquet")
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file `{path}`.")
    if path.suffix == ".parquet":
        return Verbatim(frame=pl.scan_parquet(path), format="parquet", suffix=".parquet")
    with path.open() as file:
        separator = max(",;\t", key=file.readline().count)
    frame = pl.scan_csv(path, separator=separator, infer_schema=False)
    frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    return Verbatim(
        frame=frame, format="csv", suffix=path.suffix, dialect=Dialect(separator=separator)
    )
