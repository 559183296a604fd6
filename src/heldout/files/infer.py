"""Whether a column of text holds truth values, dates, numbers or words."""

import re
from dataclasses import replace
from datetime import time

import polars as pl

from heldout.core.errors import InputError
from heldout.core.limits import MAX_CELL_LENGTH, MAX_CLASSES
from heldout.core.wording import count, listed, quoted, read_option
from heldout.files import dates, numbers
from heldout.files.cells import TRUTH, TextColumn
from heldout.files.conform import conform, zone_of
from heldout.files.labels import conventional_positive, look_alikes
from heldout.files.text import NO_NUMBER, NO_VALUE, tidy

_GLANCE = 1_000
_FEW_UNITS = 3
_FEW_CLASSES = 10


def infer(column: TextColumn) -> pl.Series:
    """The column's values. What the user must be told is added to its notes."""
    _check_length(column)
    reading = column.conventions.reading
    cells = tidy(column.distinct)
    cells = cells.set(cells.is_in(["", *(text.strip() for text in reading.missing)]), None)
    schema = column.request.schema
    values = conform(column, cells, schema) if schema else _values(column, cells)
    if values is None:
        values = _words(column, cells)
    if column.request.label:
        _note_lost_labels(column, cells, values)
    kind = column.text.dtype if values.dtype == pl.String else values.dtype
    if values.is_empty() or (values.dtype == pl.String and values.equals(column.distinct)):
        return column.text.cast(kind)
    old = column.distinct.cast(column.text.dtype)
    return column.text.replace_strict(old, values.cast(kind), return_dtype=kind)


def _check_length(column: TextColumn) -> None:
    long = column.distinct.str.len_chars() > MAX_CELL_LENGTH
    if long.any():
        raise InputError(
            f"A cell of {quoted(column.name)} ({column.place(long)}) is longer than the limit of "
            f"{MAX_CELL_LENGTH:,} characters. Shorten it, or look there for a stray quote."
        )


def _values(column: TextColumn, cells: pl.Series) -> pl.Series | None:
    """Truth values, dates or numbers; None for words."""
    conventions = column.conventions
    if column.request.as_text:
        return None
    absent = cells.str.to_lowercase().is_in(list(NO_NUMBER))
    cells = cells.set(absent & ~cells.is_in(conventions.reading.not_missing), None)
    glance = cells.drop_nulls().head(_GLANCE)
    if column.is_open and glance.is_empty():
        return None
    if len(glance) < _GLANCE and glance.str.to_lowercase().is_in(list(TRUTH)).all():
        truth = cells.str.to_lowercase().replace_strict(
            TRUTH, default=None, return_dtype=pl.Boolean
        )
        return None if column.is_open and conventions.typed else truth
    if (days := _numbered_dates(column, cells)) is not None:
        return days
    if not column.is_open:
        column.spelling["any_word_is_missing"] = True
        return _numbers(column, cells)
    if dates.look_like_dates(glance):
        return _dates(column, cells)
    return _numbers(column, cells) if numbers.has_numbers(glance) else None


def _dates(column: TextColumn, cells: pl.Series) -> pl.Series | None:
    conventions = column.conventions
    read, doubt = column.read_dates(cells, conventions.reading.date_order)
    if not column.fits(cells, read):
        return None
    if doubt:
        if not conventions.typed:
            raise InputError(str(doubt))
        column.notes.append(replace(doubt, advice=f"{doubt.advice} Until then it is kept as text."))
        return None
    column.spelling.update(date_order=dates.order_used(cells, read), zone=zone_of(cells))
    return _days_if_whole(read)


def _numbered_dates(column: TextColumn, cells: pl.Series) -> pl.Series | None:
    if not (column.request.dated and column.is_open):
        return None
    if (read := dates.numbered_dates(cells, expected=False)) is None:
        return None
    if (packed := dates.packed_dates(cells, "%y%m%d")) is not None and packed.equals(read):
        column.spelling["date_digits"] = "%y%m%d"
    read = _days_if_whole(read)
    example = f"{quoted(cells.drop_nulls()[0])} is {read.drop_nulls()[0]}"
    fact = f"{quoted(column.name)} is read as dates, so {example}."
    column.note(fact, "If it holds numbers, use {}.", ("as_number", column.name))
    return read


def _days_if_whole(read: pl.Series) -> pl.Series:
    return read.cast(pl.Date) if (read.dt.time() == time()).all() else read


def _numbers(column: TextColumn, cells: pl.Series) -> pl.Series | None:
    typed = numbers.numerals(cells)
    read = max(typed.point, typed.comma, key=pl.Series.count)
    units = (
        typed.units.filter(read.is_not_null()).drop_nulls().unique(maintain_order=True).to_list()
    )
    if len(units) > 1 or (units == ["%"] and typed.units.count() < read.count()):
        if column.is_open and len(units) <= _FEW_UNITS and read.count() == cells.count():
            column.keep_as_text(
                f"its numbers do not share one unit ({listed(units)})", may_be_numbers=False
            )
            return None
        read, units = read.set(typed.units.is_not_null(), None), []
    if column.is_open and _is_codes(column, cells, read, bool(units)):
        return None
    if not column.fits(cells, read):
        return None
    doubtful = (typed.point != typed.comma).fill_null(False)
    if typed.point.count() != typed.comma.count():
        column.spelling["mark"] = "point" if typed.point.count() > typed.comma.count() else "comma"
    elif doubtful.any():
        column.spelling["mark"] = mark = _mark(column, cells, doubtful)
        chosen = typed.point if mark == "point" else typed.comma
        read = chosen.zip_with(doubtful & read.is_not_null(), read)
    values = numbers.to_numbers(read)
    if values is None and column.is_open:
        column.keep_as_text("its whole numbers are too long to hold exactly")
        return None
    values = numbers.to_floats(read) if values is None else values
    column.spelling["unit"] = next(iter(units), None)
    if units == ["%"]:
        column.note(f"{quoted(column.name)} is in per cent, so `50%` is read as 0.5.")
        return values / 100
    if units:
        column.note(f"{quoted(column.name)} is read as numbers, without {listed(units)}.")
    return values


def _is_codes(column: TextColumn, cells: pl.Series, read: pl.Series, has_unit: bool) -> bool:
    """Whether cells that could be numbers are names, such as `007` or the class `36 months`."""
    few = cells.count() <= min(_FEW_CLASSES, column.text.count() // 2)
    if has_unit and column.request.label and few:
        return True
    if column.conventions.typed and (
        read.count() < cells.count() or not cells.str.contains("[.,]").any()
    ):
        return True
    padded = cells.filter(read.is_not_null() & cells.str.contains(numbers.LEADING_ZERO))
    if len(padded) and 2 * read.count() > cells.count():
        column.keep_as_text(f"{quoted(padded[0])} starts with a zero")
    return len(padded) > 0


def _mark(column: TextColumn, cells: pl.Series, doubtful: pl.Series) -> numbers.Mark:
    """The decimal mark of a column that could be read with either."""
    name, cell = quoted(column.name), cells.filter(doubtful)[0]
    sign = "," if "," in cell else "."
    mark = column.conventions.marks.get(sign)
    if mark is None:
        raise InputError(
            f"{name} has numbers such as {quoted(cell)} ({column.place(doubtful)}), where `{sign}` "
            f"may mark decimals or thousands. Name the decimal mark with "
            f"{read_option('decimal', 'point')} or {read_option('decimal', 'comma')}."
        )
    if (sign == ",") != (mark == "comma") and column.conventions.reading.decimal is None:
        fact = f"In {name}, the `{sign}` of {quoted(cell)} is read as marking thousands."
        other = "comma" if mark == "point" else "point"
        column.note(fact, "If it marks decimals, use {}.", ("decimal", other))
    return mark


def _words(column: TextColumn, cells: pl.Series) -> pl.Series:
    conventions, label = column.conventions, column.request.label
    absent = set() if conventions.typed else set(NO_VALUE) - set(conventions.reading.not_missing)
    if label and "NA" in cells and _na_is_a_class(cells.drop_nulls()):
        absent.discard("NA")
    words = cells.set(cells.is_in(list(absent)), None) if absent else cells
    if label and len(words) <= MAX_CLASSES:
        for alike in look_alikes(words.drop_nulls().unique())[:3]:
            column.note(
                f"{listed(alike)} in {quoted(column.name)} look alike, but are kept apart. "
                "If they are one class, mend the file."
            )
    return words


def _na_is_a_class(labels: pl.Series) -> bool:
    """Whether `NA` stands among codes like itself, as with EU and APAC, and so is one of them."""
    codes = [label for label in labels.head(300) if label not in NO_VALUE]
    return (
        all(re.fullmatch("[A-Z]{2,5}", code) for code in codes)
        and any(len(code) == 2 and code not in ("NO", "OK") for code in codes)
        and conventional_positive(codes) is None
    )


def _note_lost_labels(column: TextColumn, cells: pl.Series, values: pl.Series) -> None:
    lost = cells.is_not_null() & values.is_null()
    if lost.any() and not column.request.as_number:
        spelt = cells.filter(lost).unique(maintain_order=True)
        rows = count(column.rows(lost), "row")
        fact = f"In {quoted(column.name)}, {listed(spelt, 'or')} is read as missing ({rows})."
        column.note(fact, "If it is a real value, use {}.", ("not_missing", spelt[0]))
