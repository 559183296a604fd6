"""Times that are kept as calendar numbers: short years, and a column for each unit."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.files.dates import read_dates
from heldout.files.numbers import are_whole
from heldout.files.text import words_of

# From the largest down, with the words that name each and the range of its values.
_UNITS = {
    "year": (("year", "yr", "yyyy", "yy"), 0, 9_999),
    "quarter": (("quarter", "qtr"), 1, 4),
    "month": (("month", "mnth", "mon", "mo"), 1, 12),
    "week": (("week", "wk"), 0, 53),
    "day": (("day", "dom", "doy", "yday"), 1, 366),
    "hour": (("hour", "hr"), 0, 24),
    "minute": (("minute", "min"), 0, 59),
    "second": (("second", "sec"), 0, 60),
}
_UNNAMED = ("year", "month", "day", "hour", "minute", "second")
_FINER = (_UNNAMED[1:], _UNNAMED[2:], ("week",), ("quarter",))  # the first that a table has
_FILLERS = {"of", "the", "number", "num", "no", "name"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_QUARTER = r"^(\d{4})\W?[Qq]([1-4])$"
_WRAP_EDGE, _WRAP_GAP = 20, 50  # years


def unit_of(name: str) -> str | None:
    """The unit that a column's name gives: `day` for `day_of_month`. A weekday has none."""
    units = [unit for word in _words(name) for unit in _UNITS if word in _UNITS[unit][0]]
    return None if not units or {"day", "week"} <= set(units) else units[0]


def in_order(series: pl.Series) -> pl.Series:
    """A column of times in a form that sorts: quarters such as `2024-Q1` as dates."""
    if not are_quarters(series):
        return _without_wrap(series)
    year, quarter = series.str.extract_groups(_QUARTER).struct.unnest()
    return moments([year.alias("year"), quarter.alias("quarter")]).alias(series.name)


def are_quarters(series: pl.Series) -> bool:
    if series.dtype != pl.String or not series.count():
        return False
    return all(cells.str.contains(_QUARTER).all() for cells in (series.head(10), series))


def _without_wrap(series: pl.Series) -> pl.Series:
    """Two-digit years that run from 98 to 03 as 98 to 103. Any other column as it is."""
    if not series.dtype.is_numeric() or unit_of(series.name) != "year":
        return series
    years = series.drop_nulls().unique().sort().to_numpy()
    if len(years) < 2 or not 0 <= years[0] <= _WRAP_EDGE <= 100 - _WRAP_EDGE <= years[-1] < 100:
        return series
    gaps = years[1:] - years[:-1]
    if gaps.max() < _WRAP_GAP:
        return series
    later = series <= float(years[gaps.argmax()])
    return series + later.cast(pl.Int64) * 100


def spread_time(frame: pl.DataFrame, year: str) -> str:
    """The key of a column of years or days and those that make it finer: `year+month+day`."""
    if frame[year].dtype.is_temporal():
        clocks = (c for c in frame if {"time", "hour", "hr"} & {*words_of(c.name)})
        clocks = (c for c in clocks if "+" not in c.name and not _numbers(c, "hour").has_nulls())
        is_day = (frame[year] == frame[year].dt.truncate("1d")).all()
        return "+".join([year, *(c.name for c in islice(clocks, int(is_day)))])
    if "+" in year or not are_whole(frame[year].cast(pl.Float64)):
        return year
    found = {
        unit: column.name
        for column in reversed(frame.get_columns())
        if (unit := unit_of(column.name)) and _stem(column.name) == _stem(year)
        if "+" not in column.name and column.n_unique() > 1
        if not _numbers(column, unit).filter(frame[year].is_not_null()).has_nulls()
    }
    # Days of the month or of the week say nothing without the month.
    if (
        "day" in found
        and "month" not in found
        and _numbers(frame[found["day"]], "day").le(31).all()
    ):
        del found["day"]
    finer = next((units for units in _FINER if units[0] in found), ())
    return "+".join([year, *(found[unit] for unit in takewhile(found.__contains__, finer))])


def moments(columns: Sequence[pl.Series]) -> pl.Series:
    """Datetimes from a year or a date and its finer units, known by their names or their order."""
    first, *rest = columns
    if first.dtype == pl.String and not (dates := read_dates(first, None)[0]).has_nulls():
        first = dates
    is_date = first.dtype.is_temporal()
    named = [unit_of(column.name) for column in columns]
    if is_date or not all(named) or len(set(named)) < len(named) or "year" not in named:
        order = _UNNAMED[3:] if is_date else _UNNAMED[1:]
        named = [None if is_date else "year", *order][: len(columns)]
    if len(named) < len(columns):
        raise InputError("A time has too many columns. Give them from the year to the second.")
    parts = {
        unit: _checked(column, unit)
        for unit, column in zip(named, (first, *rest), strict=True)
        if unit
    }
    part: dict[str, Any] = {unit: pl.lit(values) for unit, values in parts.items()}
    start = pl.lit(first).cast(pl.Datetime("us"))
    if not is_date:
        years = parts["year"]
        if years.is_between(0, 199).all():
            years = _without_wrap(years.cast(pl.Int64).alias("year")) + 1900
        month = part.get("month", part.get("quarter", pl.lit(1)) * 3 - 2)
        start = pl.datetime(pl.lit(years).cast(pl.Int32), month.cast(pl.Int32), 1)
    days = part.get("day", 1) - 1 + (0 if "month" in part else 7 * part.get("week", 0))
    hours = days * 24 + part.get("hour", 0)
    seconds = (hours * 60 + part.get("minute", 0)) * 60 + part.get("second", 0)
    offset = pl.duration(microseconds=pl.lit(1e6).mul(seconds).cast(pl.Int64))
    return pl.select(start + offset).to_series()


def _words(name: str) -> list[str]:
    name = re.sub("(?i)date(?=.?of.?month)", "day", name)
    return words_of(re.sub("(?i)of(?=month|week|year)", " of ", name))


def _stem(name: str) -> set[str]:
    """What is left of `arrival_day_of_month` without its units."""
    return {word for word in _words(name) if word not in _FILLERS and not unit_of(word)}


def _checked(column: pl.Series, unit: str) -> pl.Series:
    numbers = _numbers(column, unit)
    if len(strange := column.filter(numbers.is_null() & column.is_not_null())):
        raise InputError(
            f"{quoted(column.name)} holds {quoted(strange[0])}, which is no {unit}. Mend it, or "
            "give the time's columns in order, from the year or the date down."
        )
    return numbers


def _numbers(column: pl.Series, unit: str) -> pl.Series:
    """Null where a cell is no such unit. Months may be names, quarters `Q1`, and hours `18:30`."""
    cell = pl.first()
    number = cell.cast(pl.Float64, strict=False)
    if column.dtype == pl.String:
        text = cell.str.strip_chars().str.to_lowercase()
        number = text.str.strip_prefix("q" * (unit == "quarter")).cast(pl.Float64, strict=False)
        if unit == "month":
            months = text.str.head(3).replace_strict(_MONTHS, range(1, 13), default=None)
            number = number.fill_null(months)
        if unit == "hour":
            clock = text.str.extract_groups(r"^(\d+):(\d+)(?::(\d+))?$").struct
            hours, minutes, seconds = (clock[at].cast(pl.Float64) for at in range(3))
            number = number.fill_null(hours + minutes / 60 + seconds.fill_null(0) / 3_600)
    elif not column.dtype.is_numeric():
        number = pl.repeat(None, len(column), dtype=pl.Float64)
    _, low, high = _UNITS[unit]
    return column.to_frame().select(pl.when(number.is_between(low, high)).then(number))[:, 0]
