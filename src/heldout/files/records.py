"""JSON Lines, or a JSON array of records."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.files.columns import name_columns
from heldout.files.options import ReadOptions
from heldout.files.source import LINE, Body, Source, check_width, empty

_BETWEEN = re.compile(r"(?:[\s,\ufeff]+|//[^\r\n]*)*+")


def open_records(text: str, reading: ReadOptions) -> Source:
    """Open records as text, so that their values are read as a CSV file's cells are.

    Polars' own reader refuses the NaN that Python writes, and names no line when it fails.
    """

    lines: list[int] = []
    written: list[str] = []
    values: defaultdict[str, list[Any]] = defaultdict(list)
    for line, own_text, record in each_record(text):
        for key, value in record.items():
            column = values[key]
            if len(column) < len(lines):
                check_width(len(values))
                column += [None] * (len(lines) - len(column))
            column.append(value)
        lines.append(line)
        written.append(own_text)
    if not values:
        raise empty()
    check_width(len(keys := list(values)))
    try:
        names, notes = name_columns(dict(enumerate(_as_text(keys))), reading)
        columns = {
            str(at): _as_text(column).extend_constant(None, len(lines) - len(column))
            for at, column in enumerate(values.values())
        }
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise InputError(f"A text holds {half}, which is half a character. Mend it.") from None
    body = Body(pl.LazyFrame({LINE: lines, **columns}))
    return Source(
        format="jsonl",
        names=names,
        body=lambda _: body,
        reading=reading,
        notes=notes,
        suffix=".jsonl",
        records=written,
        members=dict(zip(names, keys, strict=True)),
    )


def each_record(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each record's line, its text and its values."""
    if (whole := text.strip()).startswith("[") and whole.endswith("]"):
        text = text.replace("[", " ", 1).rstrip()[:-1]
    decode = json.JSONDecoder().raw_decode
    line, counted, end = 1, 0, 0
    while (between := _BETWEEN.match(text, end)) and (start := between.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            record, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "a value is too large")
            raise InputError(f"Line {line:,} is not valid JSON ({cause}). Mend it.") from None
        if not isinstance(record, dict):
            raise InputError(
                f'Line {line:,} is not a record. Give one a line, such as {{"age": 31, "y": 1}}.'
            )
        if record:
            yield line, text[start:end], record


def _as_text(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({float}, {bool}):
        return pl.Series(values).cast(pl.String)
    spell = str if kinds <= {str, int, float} else _spell
    return pl.Series([None if value is None else spell(value) for value in values], dtype=pl.String)


def _spell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
