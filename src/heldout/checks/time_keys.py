"""The columns, and sets of columns, that may say when a row happened."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from heldout.data.calendar import are_quarters, spread_time, unit_of
from heldout.data.dataset import Dataset
from heldout.data.keys import time_values
from heldout.data.times import years_spanned
from heldout.files.dates import is_named_date
from heldout.files.numbers import are_whole
from heldout.files.text import words_of
from heldout.models.model import columns_of

_NAMED_YEARS, _LIKELY_YEARS = (1400, 2200), (1900, 2050)  # with a name that says so, and without
_SHORT_YEARS, _FEWEST_STEPS = 99, 24
_COUNTERS = frozenset({"t", "time", "period", "step", "time step", "time idx", "day", "week"})
_FEW_DATES = 50
# Such a date is a trait of the row, like an age, and does not say when the row happened.
_BIRTH_WORDS = frozenset(
    {"birth", "birthdate", "birthday", "born", "dob", "built", "founded", "renovated", "remod"}
)
_TIME_WORDS = frozenset({"date", "time", "season", "period", "fy"})


def time_keys(dataset: Dataset, columns: Sequence[str]) -> dict[str, pl.Series]:
    """Their values by key. A year comes with the month, day and hour that the table has for it."""
    frame, keys = columns_of(dataset.frame, columns), []
    for series in frame:
        if _BIRTH_WORDS.intersection(words_of(series.name)):
            continue
        if is_year(series) or (series.dtype.is_temporal() and series.n_unique() < _FEW_DATES):
            keys.append(spread_time(frame, series.name))
        elif (
            years_spanned(series) is not None
            or are_quarters(series)
            or is_day_count(series)
            or is_counter(series)
        ):
            keys.append(series.name)
    return {key: time_values(frame, key) for key in keys}


def is_year(series: pl.Series) -> bool:
    """Whether a column holds years: plain ones, decimal ones or, if it says so, two digits."""
    if not series.dtype.is_numeric() or not series.count():
        return False
    low, high = pl.Series([series.min(), series.max()], dtype=pl.Float64, strict=False)
    if words_of(series.name) in (["year"], ["yr"]) and 0 <= low <= high <= _SHORT_YEARS:
        return are_whole(series.cast(pl.Float64))
    first, last = _NAMED_YEARS if is_named_time(series.name) else _LIKELY_YEARS
    return bool(first <= low <= high <= last)


def is_day_count(series: pl.Series) -> bool:
    """A date kept as the days since some start, as SAS and Stata keep it."""
    is_number = series.dtype.is_integer() and is_named_date(series.name) and series.count() > 0
    return (
        is_number
        and years_spanned(series) is None
        and not is_year(series)
        and series.n_unique() > _FEW_DATES
    )


def is_counter(series: pl.Series) -> bool:
    """Steps of time under a name such as `t`. They may as well be a patient's visits."""
    is_named = " ".join(words_of(series.name)) in _COUNTERS and series.dtype.is_integer()
    return (
        is_named
        and not is_year(series)
        and years_spanned(series) is None
        and series.n_unique() >= _FEWEST_STEPS
    )


def is_named_time(name: str) -> bool:
    return unit_of(name) == "year" or bool(_TIME_WORDS.intersection(words_of(name)))


def years_of(series: pl.Series) -> float:
    """The time from the first value to the last."""
    if series.dtype.is_temporal() or (not is_year(series) and years_spanned(series)):
        return years_spanned(series) or 0.0
    return float(np.ptp(series.drop_nulls().to_numpy())) / (1 if is_year(series) else 365.25)
