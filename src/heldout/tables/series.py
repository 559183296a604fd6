"""One column of a caller's values as a Polars series."""

from typing import Any

import numpy as np
import polars as pl


def as_series(values: Any, name: str) -> pl.Series:
    """A list, or a NumPy, pandas, Polars or Arrow column, as a series. NaN becomes null."""
    if hasattr(values, "iloc"):
        values = pl.from_pandas(values)
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = values.tolist()
    series = pl.Series(name, values, strict=False)
    if series.dtype in (pl.Categorical, pl.Enum):
        return series.cast(pl.String)
    return series.fill_nan(None) if series.dtype.is_float() else series
