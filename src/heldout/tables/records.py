"""JSON Lines, or a JSON array of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.tables.content import Content, beginning
from heldout.tables.header import name_columns
from heldout.tables.options import ReadOptions
from heldout.tables.source import LINE, Body, Source, check_width, named
from heldout.tables.verbatim import Verbatim

_BETWEEN = re.compile(r"(?:[\s,\ufeff]+|//[^\r\n]*)*+")
_BREAK = re.compile(r"\s*[\r\n]\s*")


def open_records(content: Content, reading: ReadOptions) -> Source:
    """Open records as text, so that their values are read as a CSV file's cells are.

    Polars' own reader refuses the NaN that Python writes, and names no line when it fails.
    """
    found = list(_records(beginning(content).decode("utf-8-sig")))
    lines = [line for line, _, _ in found]
    keys = dict.fromkeys(key for _, _, record in found for key in record)
    if not keys:
        raise InputError("The table is empty. Check that it was saved or exported in full.")
    check_width(len(keys))
    try:
        names, notes = name_columns({at: _text(key) or "" for at, key in enumerate(keys)}, reading)
        pl.Series(list(names))
        columns = {
            str(at): pl.Series([_text(record.get(key)) for _, _, record in found], dtype=pl.String)
            for at, key in enumerate(keys)
        }
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise InputError(f"A text holds {half}, which is half a character. Mend it.") from None
    body = Body(pl.LazyFrame({LINE: lines, **columns}))

    def saved(rows: pl.LazyFrame) -> Verbatim:
        written = pl.LazyFrame({"line": [_BREAK.sub(" ", text) for _, text, _ in found]})
        return Verbatim(frame=named(rows, names), format="jsonl", suffix=".jsonl", lines=written)

    return Source(format="jsonl", names=names, body=lambda: body, saved=saved, notes=notes)


def _records(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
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


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return repr(value) if type(value) in (int, float) else json.dumps(value, ensure_ascii=False)
