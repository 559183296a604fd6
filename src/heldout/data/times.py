"""The order of rows in time, and the columns that could give it."""

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import count, option, quoted
from heldout.files.dates import packed_dates, read_dates, two_ways
from heldout.files.series import plain
from heldout.files.text import words_of

YEARS = (1800, 2200)
_PACKED_DAYS = (1900_01_01, 2100_12_31)
_UNIX_SECONDS = (5e8, 4e9)  # 1985 to 2096
_DAYS_A_YEAR = 365.25
_TIME_WORDS = frozenset({"date", "datetime", "timestamp", "time", "ts", "epoch", "created"})


def as_times(series: pl.Series) -> Array:
    """Sortable numbers from dates (as int64 microseconds), dates typed as text, or numbers."""
    name, series = quoted(series.name), plain(series)
    absent = series.is_null()
    if series.dtype.is_float():
        absent |= series.is_infinite()
    if absent.any():
        raise InputError(
            f"{name} has no time in {count(int(absent.sum()), 'row')}, first in row "
            f"{absent.arg_true()[0] + 1:,}. Fill them in or remove them: they cannot be ordered."
        )
    if series.dtype == pl.String:
        series = _times_from_text(series.str.strip_chars())
    if series.dtype == pl.Boolean:
        raise InputError(f"{name} holds true and false. Give {option('time')} dates or numbers.")
    return (series.dt.epoch("us") if series.dtype.is_temporal() else series).to_numpy()


def _times_from_text(text: pl.Series) -> pl.Series:
    for kind in (pl.Int64, pl.Float64):
        numbers = text.cast(kind, strict=False)
        if not numbers.has_nulls() and numbers.is_finite().all():
            return numbers
    dates, doubtful = read_dates(text, None)
    if dates.has_nulls():
        raise InputError(
            f"{quoted(text.name)} holds {quoted(text.filter(dates.is_null())[0])}, which is "
            f"neither a date nor a number. Mend it, or give {option('time')} another column."
        )
    if doubtful:
        raise InputError(str(two_ways(text.name, doubtful)))
    return dates


def years_spanned(series: pl.Series) -> float | None:
    """For dates, and numbers that plainly are such (20240131, 202401, Unix times, years)."""
    if series.dtype in (pl.Date, pl.Datetime) and series.count():
        return float(np.ptp(series.dt.epoch("d").drop_nulls().to_numpy()) / _DAYS_A_YEAR)
    if not series.dtype.is_numeric() or not series.count():
        return None
    words = words_of(series.name)
    low, high = pl.Series([series.min(), series.max()], dtype=pl.Float64, strict=False)
    if words in (["year"], ["yr"]) and YEARS[0] <= low <= high <= YEARS[1]:
        return float(high - low)
    if series.dtype.is_integer() and _PACKED_DAYS[0] <= low <= high <= _PACKED_DAYS[1]:
        days = packed_dates(series.unique().cast(pl.String), "%Y%m%d")
        return None if days is None else float(high - low) / 10_000
    if series.dtype.is_integer() and _PACKED_DAYS[0] <= 100 * low <= 100 * high <= _PACKED_DAYS[1]:
        months = series.drop_nulls().unique() % 100
        is_packed = months.is_between(1, 12).all() and months.n_unique() > 2
        return float(high - low) / 100 if is_packed else None
    for tick in (1, 1e3, 1e6, 1e9) if _TIME_WORDS.intersection(words) else ():
        if _UNIX_SECONDS[0] <= low / tick <= high / tick <= _UNIX_SECONDS[1]:
            return float(high - low) / tick / (_DAYS_A_YEAR * 86_400)
    return None
