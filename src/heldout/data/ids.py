"""Which columns only name the rows."""

import numpy as np
import polars as pl

from heldout.files.dates import packed_dates
from heldout.files.numbers import are_whole

JUDGED_ROWS = 100_000
_FEWEST_ROWS = 10
_TOO_MANY_DIGITS = 1e15  # for a measurement
_DISTINCT = 0.95  # an id may be missing or repeated now and then


def id_columns(frame: pl.DataFrame) -> list[str]:
    """The columns that hold row numbers, codes or names, judged by their values alone."""
    head = frame.head(JUDGED_ROWS)
    suspects = [column.name for column in head.iter_columns() if _could_name_rows(column)]
    if not suspects:
        return []
    # A row that was copied whole repeats its id too.
    rows = head.filter(head.hash_rows().is_first_distinct())
    return [name for name in suspects if _names_rows(rows[name])]


def _could_name_rows(column: pl.Series) -> bool:
    if column.dtype.is_float():
        return are_whole(column)
    return column.dtype.is_integer() or column.dtype == pl.String


def _names_rows(column: pl.Series) -> bool:
    values = column.drop_nulls()
    if len(values) < _FEWEST_ROWS or values.n_unique() < _DISTINCT * len(column):
        return False
    if values.dtype == pl.String:
        return _are_names(values)
    return _are_serial_numbers(values) and not _are_days(values)


def _are_days(values: pl.Series) -> bool:
    """Numbers such as 240131 that skip from each month's end to the next one's start."""
    digits = values.cast(pl.Int64, strict=False).drop_nulls().cast(pl.String)
    spelt = (packed_dates(digits, shape) for shape in ("%y%m%d", "%Y%m%d"))
    return any(days is not None and days.dt.month().n_unique() > 1 for days in spelt)


def _are_names(values: pl.Series) -> bool:
    """Codes are one word and names a few capitalised ones; the rest is free text."""
    words = values.str.count_matches(r"\S+").to_numpy()
    # Scripts without spaces have no capitals either, and a whole sentence is one word in them.
    unspaced = values.str.count_matches(r"\p{Lo}").to_numpy()
    if words.mean() > 6 or unspaced.mean() > 6:
        return False
    lower_case = values.str.count_matches(r"\s\p{Ll}+\b").to_numpy()
    return bool(lower_case.sum() <= 0.25 * words.sum())


def _are_serial_numbers(values: pl.Series) -> bool:
    numbers = values.cast(pl.Float64).to_numpy()
    ordered = np.sort(numbers)
    low, high, size = ordered[0], ordered[-1], len(ordered)
    if low < 0:
        return False
    if high - low < 1.2 * size or low >= _TOO_MANY_DIGITS:
        return True
    # Measurements this closely packed would often be equal.
    repeats = size - values.n_unique()
    spacing = np.maximum((ordered[8:] - ordered[:-8]) / 8, 1)
    by_chance = np.sum(0.5 / spacing)
    if by_chance >= 10 and repeats <= by_chance / 10:
        return True
    # Counters with gaps and random codes spread evenly; amounts bunch up.
    unevenness = np.abs((ordered - low) / (high - low) - np.linspace(0, 1, size)).max()
    rising = bool(np.all(numbers[1:] > numbers[:-1]))
    long_code = np.median(ordered) >= 1e7 and repeats == 0
    return bool((rising or long_code) and size >= 30 and unevenness < 1.7 / np.sqrt(size))
