"""Dates as people type them."""

import re
from typing import Literal, get_args

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import Advice, quoted, read_option
from heldout.files.options import advice
from heldout.files.series import plain
from heldout.files.text import words_of

Order = Literal["day-first", "month-first"]

_MONTH = r"(?P<month>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_YEAR = r"(?P<year>[12]\d{3}|\d\d)"
_DAYS = (
    r"(?P<year>[12]\d{3})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
    r"(?P<year>[12]\d{3})(?P<m>\d\d)(?P<d>\d\d)(?=T)",
    rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}",
    # With dots the day always comes first. 1.2.10 is a version number.
    r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<year>[12]\d{3})",
    r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<year>\d\d)",
    rf"(?P<d>\d\d?)\.?[- /]?{_MONTH}[- /,.]*{_YEAR}",
    rf"{_MONTH}[-. ]+(?P<d>\d\d?)[-, ]+{_YEAR}",
    rf"{_MONTH}[-, ]+(?P<year>[12]\d{{3}})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<m>\d\d)",
)
_CLOCK = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):?(?P<M>\d\d)(?::?(?P<S>\d\d)(?P<fraction>\.\d+)?)?"
    r"(?: ?(?P<p>[ap]m))?(?: ?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)| UTC| GMT)?)?"
)
_SHAPES = [re.compile(day + _CLOCK, re.IGNORECASE | re.ASCII) for day in _DAYS]
_ORNAMENTS = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(\d)(?:st|nd|rd|th)\b|\b(sep)t\b"
# Four digits before any clock, or straight after a month's name.
_LONG_YEAR = r"^[^:]*?\b[12][0-9]{3}(?:\b|[0-9]{4}T)|(?i:[a-z])[12][0-9]{3}\b"
_EITHER_ORDER = r"\b[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}"
_GLANCE = 200
_SERIAL_DAYS = (29_221, 60_000)  # 1980 to 2064, as a spreadsheet counts days
_SERIAL_1970 = 25_569
# A two-digit year is one of 1950 to 2049. The window is fixed, so that a cell always reads alike.
_LAST_SHORT_YEAR = 2049
_WIDEST_SHORT_SPAN = 80  # years: dates further apart more likely run across the window's edge


def look_like_dates(text: pl.Series) -> bool:
    """Whether most of the first cells have the shape of a date."""
    sample = _without_ornaments(text.head(_GLANCE))
    return 2 * sum(_format(cell, "day-first") is not None for cell in sample) >= len(sample)


def read_dates(text: pl.Series, order: Order | None) -> tuple[pl.Series, str | None]:
    """Datetimes in UTC, null where a cell is none; and a cell that could be read in two ways."""
    read, doubtful = _read_in_best_order(text, order)
    _check_century(text, read)
    return read, doubtful


def _read_in_best_order(text: pl.Series, order: Order | None) -> tuple[pl.Series, str | None]:
    if order or not text.str.contains(_EITHER_ORDER).any():
        return _read(text, order or "day-first"), None
    day_first, month_first = _read(text, "day-first"), _read(text, "month-first")
    if day_first.null_count() != month_first.null_count():
        return min(day_first, month_first, key=pl.Series.null_count), None
    differing = text.filter(day_first.ne_missing(month_first))
    return day_first, differing[0] if len(differing) else None


def _check_century(text: pl.Series, read: pl.Series) -> None:
    """Refuse two-digit years at both ends of the window. Any part of a column that passes does."""
    years = read.dt.year()
    if not years.count() or np.ptp(years.drop_nulls().to_numpy()) <= _WIDEST_SHORT_SPAN:
        return
    spelt_out = text.str.contains(_LONG_YEAR)
    cells = pl.DataFrame({"cell": text, "year": years}).remove(spelt_out).drop_nulls()
    if cells.is_empty():
        return
    (early, first), (late, last) = cells.sort("year", maintain_order=True)[[0, -1]].rows()
    if last - first > _WIDEST_SHORT_SPAN:
        raise InputError(
            f"{quoted(text.name)} has two-digit years whose century is in doubt: {quoted(early)} "
            f"would be in {first} and {quoted(late)} in {last}. Write the years with four digits, "
            f"or use {read_option('as_text', text.name)} if they are not needed as dates."
        )


def _in_window(moments: pl.Series, shape: str) -> pl.Series:
    """Move two-digit years from Polars' window, which ends in 2069, to ours."""
    if "%y" not in shape:
        return moments
    late = (moments.dt.year() > _LAST_SHORT_YEAR).fill_null(False)
    return moments.dt.offset_by("-100y").zip_with(late, moments) if late.any() else moments


def is_named_date(name: str) -> bool:
    """Whether a name such as `OrderDate`, but not `year_to_date`, says that it holds dates."""
    words = " ".join(words_of(name))
    return re.search(r"(?<!\bto )\b(date|datetime|datum|fecha)\b", words) is not None


def numbered_dates(text: pl.Series, *, expected: bool) -> pl.Series | None:
    """Datetimes if all cells are like 20240131, 240131 or a spreadsheet's 45322.

    Unless dates are `expected`, None also where the digits could well mean other dates.
    """
    digits, days = text.str.strip_suffix(".0"), text.cast(pl.Float64, strict=False)
    if (read := packed_dates(digits, "%Y%m%d")) is not None:
        return read
    read = packed_dates(digits, "%y%m%d")
    if days.count() == text.count() and days.is_between(*_SERIAL_DAYS).all():
        seconds = ((days - _SERIAL_1970) * 86_400).round().cast(pl.Int64)
        return (seconds * 10**6).cast(pl.Datetime("us")) if read is None or expected else None
    if read is None or not (expected or _year_comes_first(digits, read)):
        return None
    _check_century(digits, read)
    return read


def _year_comes_first(digits: pl.Series, read: pl.Series) -> bool:
    """Taken for the year, the day of the month would scatter the dates over decades."""
    rivals = (packed_dates(digits, shape) for shape in ("%d%m%y", "%m%d%y"))
    span = np.ptp(read.drop_nulls().to_numpy())
    return all(
        rival is None or np.ptp(rival.drop_nulls().to_numpy()) > 2 * span for rival in rivals
    )


def packed_dates(digits: pl.Series, shape: str) -> pl.Series | None:
    """Datetimes if every cell is a date of this shape, without separators."""
    if not digits.str.contains("^(19|20)[0-9]{6}$" if "%Y" in shape else "^[0-9]{5,6}$").all():
        return None
    read = digits.str.zfill(6).str.to_datetime(shape, time_unit="us", strict=False)
    return _in_window(read, shape) if read.count() == digits.count() else None


def two_ways(name: str, cell: str, place: str = "") -> Advice:
    fact = f"{quoted(name)} has dates such as {quoted(cell)}{place}, where the day or the month"
    orders = (("date_order", order) for order in get_args(Order))
    return advice(f"{fact} may come first.", "Say which with {} or {}.", *orders, column=name)


def order_used(cells: pl.Series, read: pl.Series) -> Order | None:
    """The order in which these cells were `read`, if any of them shows it."""
    shows_order = cells.str.contains(_EITHER_ORDER) & (read.dt.day() != read.dt.month())
    if (telling := shows_order.arg_true().head(1)).is_empty():
        return None
    day_first = read_dates(cells.gather(telling), "day-first")[0]
    return "day-first" if day_first.equals(read.gather(telling)) else "month-first"


def table_order(cells: pl.Series) -> Order | None:
    """The order that a sample of a table's cells shows beyond doubt, if only one."""
    day, month, year = "(?:1[3-9]|2[0-9]|3[01])", "(?:0?[1-9]|1[0-2])", r"(?:[12][0-9])?[0-9]{2}\b"
    day_first = cells.str.contains(f"^{day}[-/]{month}[-/]{year}").any()
    month_first = cells.str.contains(f"^{month}[-/]{day}[-/]{year}").any()
    return None if day_first == month_first else "day-first" if day_first else "month-first"


def _without_ornaments(text: pl.Series) -> pl.Series:
    return text.str.replace_all(_ORNAMENTS, "${1}${2}")


def _read(text: pl.Series, order: Order) -> pl.Series:
    """Learn a format from a cell not yet read, let Polars apply it to all, and go on."""
    text = _without_ornaments(text)
    read = pl.Series(text.name, dtype=pl.Datetime("us")).extend_constant(None, len(text))
    tried: set[str | None] = {None}
    while True:
        rest = text.filter(read.is_null()).drop_nulls().head(_GLANCE)
        shapes = (_format(cell, order) for cell in rest)
        shape = next((shape for shape in shapes if shape not in tried), None)
        if shape is None:
            return read
        tried.add(shape)
        moments = plain(text.str.to_datetime(shape, time_unit="us", strict=False, cache=False))
        moments = _in_window(moments, shape)
        # %Y would take the 23 of 1/2/23 for a year in antiquity.
        read = read.fill_null(moments.set(moments.dt.year() < 1000, None))


def _format(cell: str, order: Order) -> str | None:
    """The strptime format of a cell, if it has the shape of a date."""
    match = next(filter(None, (shape.fullmatch(cell) for shape in _SHAPES)), None)
    if match is None:
        return None
    parts = {name: text for name, text in match.groupdict().items() if text}
    codes = {
        "year": "%Y" if len(parts["year"]) == 4 else "%y",
        "month": "%B" if len(parts.get("month", "")) > 3 else "%b",
        "first": "%d" if order == "day-first" else "%m",
        "second": "%m" if order == "day-first" else "%d",
        "hour": "%I" if "p" in parts else "%H",
        "fraction": "%.f",
        "zone": "%#z",
    }
    for name in sorted(parts, key=match.start, reverse=True):
        cell = cell[: match.start(name)] + codes.get(name, f"%{name}") + cell[match.end(name) :]
    return cell
