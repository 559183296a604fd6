"""Dates."""

import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError


def as_times(series: pl.Series) -> Array:
    """Sortable numbers from dates (as int64 microseconds), dates typed as text, or numbers."""
    if series.dtype == pl.String:
        try:
            series = series.str.to_datetime()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"`{series.name}` holds neither dates nor numbers.") from error
    if series.has_nulls():
        raise InputError(f"`{series.name}` has missing values.")
    return (series.dt.epoch("us") if series.dtype.is_temporal() else series).to_numpy()
