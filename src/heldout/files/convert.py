"""From a table's stored cells to typed columns, holding only those that were asked for."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.wording import Note, listed, quoted
from heldout.files import dates, numbers
from heldout.files.cells import ColumnRequest, Conventions, TextColumn
from heldout.files.conform import conform_stored, stored_zone
from heldout.files.infer import infer
from heldout.files.labels import label_text
from heldout.files.options import ReadOptions, advice
from heldout.files.schema import ColumnSchema, Schema
from heldout.files.series import plain
from heldout.files.source import LINE, Source
from heldout.files.text import tidy
from heldout.stats.chunks import WIDE_CHUNK

_SAMPLE_CELLS = 100_000
_SAMPLE_ROWS = 1_000
_PLAINLY_MISSING = ["", "NA", "NaN", "nan", "?"]
_TEXT = (pl.String, pl.Categorical)
_DECIMAL, _FEW_CODES = r"^[0-9]+\.[0-9]*[1-9]0*$", 50
_FLOATS: dict[pl.DataType, type] = {pl.Float32(): np.float32, pl.Float64(): np.float64}


def convert(
    source: Source, rows: pl.LazyFrame, requests: dict[str, ColumnRequest], like: Schema | None
) -> tuple[pl.DataFrame, Schema, tuple[Note, ...]]:
    """The requested columns, their spelling, and notes on how they were read."""
    keys = {source.names[name]: request for name, request in requests.items()}
    if source.typed:
        conventions = _conventions(source, rows, pl.DataFrame(), like)
        stored = _collect(rows.select(keys.keys()), keys, whole_floats=False)
    else:
        sample = rows.head(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(source.names))).collect()
        conventions = _conventions(source, rows, sample.drop(LINE), like)
        stored = _collect_text(rows, keys, sample, conventions)
    columns, spellings, notes = {}, {}, list[Note]()
    codes = _decimal_codes(
        {key: stored[key] for key in keys if keys[key].label and not keys[key].is_id}, keys
    )

    for name, request in requests.items():
        values = stored.pop(key := source.names[name]).alias(name)
        is_category = values.dtype in (pl.Categorical, pl.Enum) and not request.label
        request = replace(request, as_text=request.as_text or is_category or key in codes)
        columns[name], spellings[name], own = _typed(values, request, conventions)
        if key in codes:
            fact = f"{quoted(name)} is kept as text, or {listed(codes[key])} would be one number."
            notes.append(advice(fact, "If they are, use {}.", ("as_number", name), column=name))
        notes += own
    return pl.DataFrame(columns), Schema(spellings, source.separator), tuple(notes)


def _typed(
    values: pl.Series, request: ColumnRequest, conventions: Conventions
) -> tuple[pl.Series, ColumnSchema, list[Note]]:
    """One column's values, its spelling and its notes."""
    schema, usual = request.schema, conventions.marks.get(".") or conventions.marks.get(",")
    spelling: dict[str, Any] = {"mark": usual, "zone": stored_zone(values)}
    if schema and conventions.typed and not request.as_number and _is_like(values, schema):
        conform_stored(values, schema, conventions.place)
    if not (request.coded and values.dtype == pl.Categorical):
        values = plain(values)
    if request.is_id and conventions.typed:
        return values, ColumnSchema(**spelling), []
    is_text = not _is_like(values, schema) if schema else request.as_text
    if is_text and values.dtype not in _TEXT:
        values = label_text(values)
    column = TextColumn(values.name, values, request, conventions, spelling=spelling)
    if values.dtype in _TEXT:
        values = infer(column)
    values = _without_sentinels(values, conventions.reading)
    values = _as_kind(values, schema.dtype) if schema else values
    return values, ColumnSchema(**spelling), column.notes


def _is_like(values: pl.Series, schema: ColumnSchema) -> bool:
    """Whether stored values are of the schema's family. Others are read from their text."""
    kind = schema.dtype
    if kind.is_numeric():
        return values.dtype.is_numeric()
    return values.dtype in (pl.Date, pl.Datetime) if kind.is_temporal() else values.dtype == kind


def _decimal_codes(
    labels: dict[str, pl.Series], requests: dict[str, ColumnRequest]
) -> dict[str, list[str]]:
    """Columns of a few labels such as `1.1` and `1.10`, which only their text tells apart."""
    levels = {
        key: tidy(column.drop_nulls().unique())
        for key, column in labels.items()
        if not (requests[key].schema or requests[key].as_number) and _are_few_decimals(column)
    }
    if not levels:
        return {}
    spelt = label_text(pl.concat(levels.values())).unique().sort()
    values = numbers.to_floats(spelt.set(~spelt.str.contains(_DECIMAL), None))
    alike = spelt.filter(values.is_duplicated() & values.is_not_null())
    return dict.fromkeys(levels, alike.head(2).to_list()) if len(alike) else {}


def _are_few_decimals(cells: pl.Series) -> bool:
    head = cells.head(_SAMPLE_ROWS)
    if cells.dtype != pl.String or not head.str.contains(_DECIMAL).any():
        return False
    return head.n_unique() <= _FEW_CODES and cells.n_unique() <= min(_FEW_CODES, len(cells) / 2)


def _conventions(
    source: Source, rows: pl.LazyFrame, sample: pl.DataFrame, like: Schema | None
) -> Conventions:
    cells = tidy(pl.concat([pl.Series(dtype=pl.String), *sample]).drop_nulls())
    reading, separator = source.reading, source.separator
    shown = numbers.table_mark(cells)
    marks: dict[str, numbers.Mark] = {".": "point"}
    if mark := reading.decimal or (shown if separator not in (",", None) else None):
        marks = {".": mark, ",": mark}
    elif separator == ";":  # the separator of the countries that write 1.234 for a thousand
        marks = {}
    elif separator is None and shown == "comma":
        marks = {",": "comma"}
    elif mark := shown or ("point" if separator == "," else None):
        marks[","] = mark

    def place(index: int) -> str:
        line = index + 1 if source.typed else rows.select(LINE).slice(index, 1).collect().item()
        return f"{'line' if source.format in ('csv', 'jsonl') else 'row'} {line:,}"

    order = dates.table_order(cells)
    return Conventions(
        reading=reading,
        typed=source.typed,
        marks=marks,
        order=order,
        separator=separator,
        same_kind=bool(like and separator and like.separator == separator),
        place=place,
    )


def _collect_text(
    rows: pl.LazyFrame,
    requests: dict[str, ColumnRequest],
    sample: pl.DataFrame,
    conventions: Conventions,
) -> dict[str, pl.Series]:
    """Collect the columns: as numbers if all their cells are plain numbers, and else as text.

    Those that begin plainly are converted as they stream, so that their text is never held. One
    that turns out to hold anything else is read again.
    """
    absent = [text for text in _PLAINLY_MISSING if text not in conventions.reading.not_missing]
    points = conventions.marks.get(".") == "point"
    doubts = sample.select(_is_doubtful(pl.col(requests.keys()), absent, points).any())
    streamed = [
        key
        for (key, request), doubt in zip(requests.items(), doubts.row(0), strict=True)
        if not doubt and _may_stream(request, sample[key])
    ]
    labels = {key for key in streamed if requests[key].label}  # whose `NA` is worth a note
    outputs = rows.select(
        pl.col(requests.keys() - streamed),
        _number(pl.col(streamed)),
        _is_doubtful(pl.col(labels), [""], points).name.suffix("?"),
        _is_doubtful(pl.col(set(streamed) - labels), absent, points).name.suffix("?"),
    )
    converted, again = _collect(outputs, requests, whole_floats=True), []
    for key in streamed:
        values = plain(converted.pop(key))
        if converted.pop(f"{key}?").any() or not values.count():
            again.append(key)
        else:
            converted[key] = numbers.narrowed(values)
    return converted | (rows.select(again).collect().to_dict() if again else {})


def _may_stream(request: ColumnRequest, sample: pl.Series) -> bool:
    if schema := request.schema:
        return schema.dtype.is_numeric() and schema.mark == "point" and schema.unit != "%"
    is_word = request.as_text or (request.label and _are_few_decimals(sample))
    return not (is_word or request.dated or request.as_number)


def _collect(
    rows: pl.LazyFrame, requests: dict[str, ColumnRequest], *, whole_floats: bool
) -> dict[str, pl.Series]:
    """The columns. Where some should be narrow, their whole numbers are shrunk as they stream.

    Floats then go straight into one array, with NaN for null: joining batches would hold them
    twice. `whole_floats` is whether a float may stand for a whole number.
    """
    codes = [key for key, request in requests.items() if request.narrow]
    height = rows.select(pl.len()).collect().item() if codes else 0
    if height <= WIDE_CHUNK:
        return rows.collect().to_dict()
    floats = {
        key: np.empty(height, _FLOATS[kind])
        for key, kind in rows.collect_schema().items()
        if kind in _FLOATS and not (whole_floats and key in codes)
    }
    codes = [key for key in codes if key not in floats]
    others, done = [], 0
    for batch in rows.collect_batches(chunk_size=WIDE_CHUNK, maintain_order=True):
        for key, values in floats.items():
            values[done : done + batch.height] = batch[key].to_numpy()
        shrunk = (_shrunk(batch[key], requests[key].coded) for key in codes)
        others.append(batch.drop(*floats).with_columns(shrunk))
        done += batch.height
    columns = pl.concat(others, how="vertical_relaxed").to_dict()
    return columns | {key: pl.Series(key, values) for key, values in floats.items()}


def _shrunk(column: pl.Series, coded: bool) -> pl.Series:
    if coded and column.dtype in (*_TEXT, pl.Enum):
        return column.cast(pl.Categorical)
    column = numbers.narrowed(column)
    return column.shrink_dtype() if column.dtype.is_signed_integer() else column


def _number(cell: pl.Expr) -> pl.Expr:
    return cell.cast(pl.Float64, strict=False)


def _is_doubtful(cell: pl.Expr, absent: list[str], points: bool) -> pl.Expr:
    """Whether a cell needs more thought than a cast. `points`: a point marks decimals."""
    exact = (_number(cell).abs() < numbers.EXACT_BELOW).fill_null(False)
    odd = cell.str.contains(numbers.LEADING_ZERO + ("" if points else r"|\."))
    return ~(cell.is_in(absent) | (exact & ~odd))


def _without_sentinels(values: pl.Series, reading: ReadOptions) -> pl.Series:
    """`-200` also stands for `-200.0`, and a date for itself however it is spelt."""
    if not reading.missing:
        return values
    given = pl.Series(reading.missing).str.strip_chars()
    if values.dtype.is_temporal():
        given = dates.read_dates(given, reading.date_order)[0].cast(values.dtype)
    elif values.dtype.is_numeric():
        spelt = label_text(given.str.replace(",", ".", literal=True))
        given = spelt.cast(values.dtype, strict=False)
    else:
        return values
    return values.set(values.is_in(given.drop_nulls().implode()), None)


def _as_kind(values: pl.Series, kind: pl.DataType) -> pl.Series:
    """Whole numbers that have become fractions, or have outgrown their type, stay as they are."""
    if values.count() == 0:
        return pl.Series(dtype=kind).extend_constant(None, len(values))
    cast = values.cast(kind, strict=False)
    return values if kind.is_integer() and not cast.cast(values.dtype).equals(values) else cast
