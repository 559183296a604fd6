"""One column of a caller's values as a Polars series of a plain type."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.files.columns import usable


def as_series(values: Any, name: str) -> pl.Series:
    """A list, or a NumPy, pandas, Polars or Arrow column, as a series.

    The result holds integers, floats (with NaN as null), truth values, dates or text.
    """
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise _not_a_column(name, f"a {type(values).__name__}")
    if isinstance(values, list | tuple) and values and isinstance(values[0], list | tuple):
        values = np.array(values, dtype=object)
    shape: tuple[int, ...] = getattr(values, "shape", (0,))
    if len(shape) == 2 and shape[1] == 1:
        values = np.asarray(values).reshape(-1)
    elif len(shape) != 1:
        raise _not_a_column(name, f"an array of shape {tuple(shape)}")
    return plain(_series(values).alias(usable(name)))


def _not_a_column(name: str, given: str) -> InputError:
    return InputError(f"{quoted(name)} needs one value a row, but it is {given}.")


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "isna"):
        return _from_pandas(sys.modules["pandas"].Series(values, copy=False))
    if hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__"):
        return pl.Series(values)
    if np.ma.isMaskedArray(values):
        return _from_numpy(values.data).scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)
    if hasattr(values, "__array__"):
        return _from_numpy(np.asarray(values))
    return _from_objects(list(values))


def _from_pandas(values: Any) -> pl.Series:
    if isinstance(values.dtype, np.dtype):
        return _from_numpy(values.to_numpy())
    if values.dtype == "category":
        codes = pl.Series(values.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        return _series(values.cat.categories).gather(codes)
    # Periods and intervals would come through Arrow as bare numbers.
    flat = not str(values.dtype).startswith(("period", "interval"))
    if flat and "pyarrow" in sys.modules and hasattr(values.array, "__arrow_array__"):
        return pl.Series(values.array.__arrow_array__())
    return _from_objects(values.astype(object).where(values.notna(), None).tolist())


def _from_numpy(values: Array) -> pl.Series:
    kind = values.dtype.kind
    if kind in "Mm":
        whole_days = values.dtype == "datetime64[D]"
        return pl.Series(values if whole_days else values.astype(f"{kind}8[us]"))
    if kind == "f" and values.itemsize not in (4, 8):
        return pl.Series(values.astype(np.float64))
    if kind in "biuf":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    return _from_objects(values.tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 or not kinds <= {str, int, float, bool}:
        values = [_bare(value) for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if float in kinds and kinds <= {bool, int, float}:
        return pl.Series([value if value is None else float(value) for value in values])
    if kinds == {bool, int}:
        values = [value if value is None else int(value) for value in values]
    elif len(kinds) > 1 or kinds & {list, tuple, dict, np.ndarray}:
        return _as_text(values)
    try:
        return pl.Series(values)
    except TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError:
        return _as_text(values)


def _bare(value: Any) -> Any:
    """A NumPy scalar as Python's, and each library's own "missing" as None."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    absent = type(value).__name__ in ("NAType", "NaTType")
    return None if absent or (isinstance(value, float) and value != value) else value


def _as_text(values: Iterable[Any]) -> pl.Series:
    text = (None if value is None else str(value) for value in values)
    whole = [cell and cell.encode(errors="replace").decode() for cell in text]
    return pl.Series(whole, dtype=pl.String)


def plain(series: pl.Series) -> pl.Series:
    """A series in one of the few types that the rest of heldout knows."""
    kind = series.dtype
    if kind.is_float():
        series = series if kind in (pl.Float32, pl.Float64) else series.cast(pl.Float32)
        return series.fill_nan(None) if math.isnan(series.sum()) else series
    if isinstance(kind, pl.Datetime):
        return series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).dt.cast_time_unit("us")
    if kind in (pl.Int128, pl.UInt128) or (isinstance(kind, pl.Decimal) and kind.scale == 0):
        narrow = series.cast(pl.Int64, strict=False)
        return narrow if narrow.null_count() == series.null_count() else series.cast(pl.String)
    if kind.is_decimal():
        return series.cast(pl.Float64)
    if kind.is_integer() or kind in (pl.Boolean, pl.Date, pl.String):
        return series
    if kind in (pl.Duration, pl.Time):
        return series.cast(pl.Duration("us")).cast(pl.Int64) / 1e6
    if kind in (pl.Categorical, pl.Enum, pl.Null):
        return series.cast(pl.String)
    return _as_text(map(_written, series.to_list())).alias(series.name)


def _written(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return json.dumps(value, default=str) if isinstance(value, list | dict) else value
