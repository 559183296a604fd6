"""Tables that store their types: Parquet, Arrow and frames in memory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import narwhals as nw
import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import count, quoted
from heldout.tables.columns import usable
from heldout.tables.header import name_columns
from heldout.tables.options import ReadOptions
from heldout.tables.series import as_series
from heldout.tables.source import Body, Source, check_width, named
from heldout.tables.verbatim import Verbatim


def open_typed(
    frame: pl.LazyFrame, kind: Literal["parquet", "arrow"], reading: ReadOptions
) -> Source:
    written = frame.collect_schema().names()
    rows = frame.rename({name: str(at) for at, name in enumerate(written)})
    return _source(rows, written, kind, reading)


def open_parts(parts: list[Path], place: Path, reading: ReadOptions) -> Source:
    """Open several Parquet files as one. Folders named `year=2024` under `place` are columns."""
    hive = any("=" in folder.name for folder in parts[0].parents if folder not in place.parents)
    frame = pl.scan_parquet([part.absolute() for part in parts], glob=False, hive_partitioning=hive)
    return open_typed(frame, "parquet", reading)


def open_memory(data: Any, reading: ReadOptions) -> Source:
    """Open a caller's frame, mapping of columns, list of rows or 2-D array."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return open_typed(data.lazy(), "parquet", reading)
    if hasattr(data, "__arrow_c_stream__") and not nw.dependencies.is_pandas_like_dataframe(data):
        return open_typed(pl.DataFrame(data).lazy(), "parquet", reading)
    given = _columns(data)
    check_width(len(given))
    columns = [as_series(values, name) for name, values in given]
    for column in columns:
        if len(column) != len(columns[0]):
            raise InputError(
                f"{quoted(column.name)} has {count(len(column), 'value')} but "
                f"{quoted(columns[0].name)} has {len(columns[0]):,}. Give columns of one length."
            )
    rows = pl.LazyFrame({str(at): column for at, column in enumerate(columns)})
    return _source(rows, [name for name, _ in given], "parquet", reading)


def _columns(data: Any) -> list[tuple[str, Any]]:
    if isinstance(data, Mapping) or nw.dependencies.is_pandas_like_dataframe(data):
        return [(str(name), values) for name, values in data.items()]
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return [(str(key), [row.get(key) for row in data]) for key in keys]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    cells = np.asarray(data) if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if cells.ndim != 2:
        raise InputError(
            f"Cannot read this {type(data).__name__} as a table. Give a path, a data frame, "
            "a dict of columns or a dense 2-D array."
        )
    return [(f"column_{at + 1}", values) for at, values in enumerate(cells.T)]


def _source(
    rows: pl.LazyFrame, written: list[str], kind: Literal["parquet", "arrow"], reading: ReadOptions
) -> Source:
    if not written:
        raise InputError("The table has no columns. Check how it was made.")
    check_width(len(written))
    # A program chose these names, and will ask for them as they are.
    names = {usable(name): str(at) for at, name in enumerate(written)}
    notes: tuple[str, ...] = ()
    if len(names) < len(written) or "" in names:
        names, notes = name_columns(dict(enumerate(written)), reading)
    return Source(
        format=kind,
        names=names,
        body=lambda: Body(rows),
        saved=lambda data: Verbatim(frame=named(data, names), format=kind, suffix=f".{kind}"),
        notes=notes,
    )
