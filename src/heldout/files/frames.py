"""Tables that store their types: Parquet, Arrow and frames in memory."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import count, quoted
from heldout.files.columns import name_columns, usable
from heldout.files.options import ReadOptions
from heldout.files.parts import parquet_parts
from heldout.files.series import as_series
from heldout.files.source import Body, Format, Source, check_width
from heldout.files.zones import without_offsets


def open_typed(frame: pl.LazyFrame, kind: Format, reading: ReadOptions) -> Source:
    frame = without_offsets(frame)
    written = frame.collect_schema().names()
    rows = frame.rename({name: str(at) for at, name in enumerate(written)})
    return _source(lambda _: rows, written, kind, reading)


def open_parts(place: Path, reading: ReadOptions) -> Source:
    """Open a folder or pattern of Parquet files as one. Folders named `year=2024` are columns."""
    parts = parquet_parts(place)
    hive = any("=" in folder.name for folder in parts[0].parents if folder not in place.parents)
    frame = pl.scan_parquet([part.absolute() for part in parts], glob=False, hive_partitioning=hive)
    return open_typed(frame, "parquet", reading)


def open_memory(data: Any, reading: ReadOptions) -> Source:
    """Open a caller's frame, mapping of columns, list of rows or 2-D array."""
    if nw.dependencies.is_pandas_series(data):
        raise InputError("A pandas Series is not a table. For one row, give `frame.iloc[[0]]`.")
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return open_typed(data.lazy(), "parquet", reading)
    if hasattr(data, "__arrow_c_stream__") and not nw.dependencies.is_pandas_like_dataframe(data):
        return open_typed(pl.DataFrame(data).lazy(), "parquet", reading)
    given = _columns(data)

    def rows(keys: Iterable[str]) -> pl.LazyFrame:
        columns = {key: _series(*given[int(key)]) for key in keys}
        first, *others = columns.values()
        for column in others:
            if len(column) != len(first):
                raise InputError(
                    f"{quoted(column.name)} has {count(len(column), 'value')} but "
                    f"{quoted(first.name)} has {len(first):,}. Give columns of one length."
                )
        return pl.LazyFrame(columns)

    return _source(rows, [name for name, _ in given], "parquet", reading)


def _series(name: str, values: Any) -> pl.Series:
    """Periods become the times at which they start, and categories of text stay categories."""
    series = as_series(values.dt.start_time if _is_periods(values) else values, name)
    is_category = str(getattr(values, "dtype", "")) == "category" and series.dtype == pl.String
    return series.cast(pl.Categorical) if is_category else series


def _is_periods(values: Any) -> bool:
    return str(getattr(values, "dtype", "")).startswith("period")


def _columns(data: Any) -> list[tuple[str, Any]]:
    if nw.dependencies.is_pandas_dataframe(data):
        # A named or dated index is data: it may be the very thing to split by.
        index = data.index
        levels = [index.get_level_values(at) for at in range(index.nlevels)]
        told = {
            level.name or "index": level
            for level in levels
            if level.name or level.dtype.kind == "M" or _is_periods(level)
        }
        extra = [(str(name), level.to_series()) for name, level in told.items() if name not in data]
        return [*((str(name), values) for name, values in data.items()), *extra]
    if isinstance(data, Mapping) or nw.dependencies.is_pandas_like_dataframe(data):
        return [(str(name), values) for name, values in data.items()]
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return [(str(key), [row.get(key) for row in data]) for key in keys]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    if isinstance(data, list | tuple) and any(map(_is_table, data[:2])):
        raise InputError(
            f"This {type(data).__name__} holds a table, as `(X, y)` does. Give one table that has "
            "the target among its columns, such as `X.assign(y=y)`, and name it with `target='y'`."
        )
    cells = np.asarray(data) if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if cells.ndim != 2:
        raise InputError(
            f"Cannot read this {type(data).__name__} as a table. Give a path, a data frame, "
            "a dict of columns or a dense 2-D array."
        )
    return [(f"column_{at + 1}", values) for at, values in enumerate(cells.T)]


def _is_table(item: Any) -> bool:
    if isinstance(item, list):
        return bool(item) and all(isinstance(row, list | tuple | np.ndarray) for row in item)
    return len(getattr(item, "shape", ())) > 1


def _source(
    rows: Callable[[Iterable[str]], pl.LazyFrame],
    written: list[str],
    kind: Format,
    reading: ReadOptions,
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
        format=kind, names=names, body=lambda keys: Body(rows(keys)), reading=reading, notes=notes
    )
