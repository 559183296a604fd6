"""Reading a column by its schema, so that no cell's value depends on the cells around it."""

from collections.abc import Callable

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import count, quoted, read_option
from heldout.files import dates, numbers
from heldout.files.cells import TRUTH, TextColumn
from heldout.files.schema import ColumnSchema, Zone
from heldout.files.text import NO_NUMBER, NO_VALUE

_USUAL_MARKS = {";": "comma", ",": "point", None: "point"}  # by the separator
_CLOCK = r"[0-9]:[0-9]{2}(?::[0-9.]+)?(?i: ?[ap]m)?"
_ZONES: dict[Zone, str] = {
    "local": _CLOCK + r" ?[+-](?:[0-9][1-9]|[1-9]0|00:?[1-9])",
    "utc": _CLOCK + r"(?: ?(?:Z|[+-]00)| UTC| GMT)",
}


def conform(column: TextColumn, cells: pl.Series, schema: ColumnSchema) -> pl.Series:
    """The values of a column's tidied cells. What contradicts the schema is refused."""
    real = [*schema.real, *column.conventions.reading.not_missing]
    if schema.dtype == pl.String:
        return _restored(column, cells.set(cells.is_in(list(NO_VALUE - {*real})), None), schema)
    absent = cells.str.to_lowercase().is_in(list(NO_NUMBER)) | cells.is_in(schema.missing)
    cells = cells.set(absent & ~cells.is_in(real), None)
    read = (_dates if schema.dtype.is_temporal() else _numbers)(column, cells, schema)
    if not schema.any_word_is_missing:
        column.fits(cells, read)
    return read


def zone_of(cells: pl.Series) -> Zone | None:
    """The kind of zone that any of these times name."""
    return next((zone for zone, shape in _ZONES.items() if cells.str.contains(shape).any()), None)


def conform_stored(values: pl.Series, schema: ColumnSchema, place: Callable[[int], str]) -> None:
    """Refuse stored numbers or times that cannot be on the scale of the earlier ones."""
    name = values.name
    if schema.largest is not None and (beyond := values.abs() > max(schema.largest, 1)).any():
        first = beyond.arg_true()[0]
        raise InputError(
            f"{quoted(name)} was in per cent, with `50%` read as 0.5, but {place(first)} has "
            f"{values[first]:g}. Give text such as `50%`, or fractions. If these are fractions, "
            f"use {read_option('as_number', name)}."
        )
    if schema.zone is None and stored_zone(values) == "local":
        raise InputError(
            f"{quoted(name)} had no time zone, but has one from {place(0)} on. "
            "Give the times as the clock showed them, without their zone."
        )


def stored_zone(values: pl.Series) -> Zone | None:
    zone = getattr(values.dtype, "time_zone", None)
    return None if zone is None else "utc" if zone == "UTC" else "local"


def _restored(column: TextColumn, words: pl.Series, schema: ColumnSchema) -> pl.Series:
    restored = words.replace(schema.aliases) if schema.aliases else words
    if schema.code_width:
        digits = restored.str.extract(r"^([0-9]+)(?:\.0+)?$")
        restored = digits.str.zfill(schema.code_width).fill_null(restored)
    changed = (restored != words).fill_null(False) & ~words.str.starts_with("'").fill_null(False)
    if changed.any():
        given, meant = words.filter(changed)[0], restored.filter(changed)[0]
        column.note(
            f"In {count(column.rows(changed), 'row')}, {quoted(column.name)} is read as it was "
            f"spelt before: {quoted(given)} as {quoted(meant)}."
        )
    return restored


def _numbers(column: TextColumn, cells: pl.Series, schema: ColumnSchema) -> pl.Series:
    bits = {word: str(int(truth)) for word, truth in TRUTH.items()}
    typed = numbers.numerals(
        cells.str.to_lowercase().replace_strict(bits, default=cells), known=True
    )
    read = _under_mark(column, cells, typed, schema)
    units = typed.units.set(read.is_null(), None)
    unit = schema.unit or next((unit for unit in units.drop_nulls() if unit != "%"), None)
    strange = units.is_not_null() & units.ne_missing(unit)
    values = numbers.to_numbers(read)
    values = numbers.to_floats(read) if values is None else values
    if unit == "%" and not column.request.as_number:
        strange |= units.is_null() & (values != 0).fill_null(False)
    if schema.any_word_is_missing and unit is None:
        values = values.set(strange, None)
    else:
        was = f"was in {quoted(unit)}" if schema.unit else "had no unit"
        fix = "Write it as before"
        if unit == "%":
            fix += f", or use {read_option('as_number', column.name)} if 0.5 means 50%"
        _refuse(column, cells, strange, was, fix)
    if schema.dtype == pl.Boolean:
        _refuse(
            column, cells, (values != 0) & (values != 1), "should hold true or false", "Mend it"
        )
    return (values / 100).zip_with(units.is_not_null(), values) if unit == "%" else values


def _under_mark(
    column: TextColumn, cells: pl.Series, typed: numbers.Numerals, schema: ColumnSchema
) -> pl.Series:
    """A file of another kind may have the other decimal mark, wherever that cannot mislead."""
    conventions, given = column.conventions, column.conventions.reading.decimal
    mark = given or schema.mark
    ours, theirs = (typed.comma, typed.point) if mark == "comma" else (typed.point, typed.comma)
    foreign = ours.is_null() & theirs.is_not_null()
    fix = f"Name this table's mark with {read_option('decimal', 'point')} or "
    fix += read_option("decimal", "comma")
    was = f"had the decimal {mark}" if mark else "showed no decimal mark"
    if given is None and mark and conventions.same_kind:
        _refuse(column, cells, foreign, was, fix)
    elif given is None:
        usual = _USUAL_MARKS.get(conventions.separator, mark)
        own = theirs.is_null() & ours.is_not_null()
        # Where a lone doubtful cell would be read our way, others may only confirm that.
        is_presumed = usual == (mark or "point")
        if not is_presumed and foreign.any() and not own.any():
            return theirs
        if foreign.any() or not (is_presumed or own.any()):
            _refuse(column, cells, ours != theirs, was, f"That can be read in two ways. {fix}")
    return ours.fill_null(theirs)


def _dates(column: TextColumn, cells: pl.Series, schema: ColumnSchema) -> pl.Series:
    packed = dates.packed_dates(cells, schema.date_digits) if schema.date_digits else None
    read = dates.numbered_dates(cells, expected=True) if packed is None else packed
    if read is not None:
        return read
    order = column.conventions.reading.date_order or schema.date_order
    read, doubt = column.read_dates(cells, order)
    if doubt:
        raise InputError(str(doubt))
    if order and read.count() < cells.count():
        other: dates.Order = "month-first" if order == "day-first" else "day-first"
        swapped = read.is_null() & dates.read_dates(cells, other)[0].is_not_null()
        fix = f"Mend it, or use {read_option('date_order', other)} if the whole table is so"
        _refuse(column, cells, swapped, f"had {order} dates", fix)
    if schema.zone is None:
        zoned = cells.str.contains(_ZONES["local"])
        _refuse(column, cells, zoned, "had no time zone", "Give the times without their zone")
    elif schema.zone == "local":
        bare = cells.str.contains(f"{_CLOCK}$") & ~cells.str.contains("|".join(_ZONES.values()))
        _refuse(column, cells, bare, "had a time zone", "Add the zone, such as `+01:00` or `Z`")
    return read


def _refuse(column: TextColumn, cells: pl.Series, wrong: pl.Series, before: str, fix: str) -> None:
    if (wrong := wrong.fill_null(False)).any():
        raise InputError(
            f"{quoted(column.name)} {before}, but {column.place(wrong)} has "
            f"{quoted(cells.filter(wrong)[0])}. {fix}."
        )
