"""A table's columns as they were read, each with the controls of its type and its use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from heldout.core.wording import count
from heldout.data.digests import digest
from heldout.files.load import LoadedTable, column_names, load
from heldout.files.options import ReadOptions
from heldout.playground.form import Control, Form
from heldout.playground.settings import ask_reading
from heldout.playground.studies.steps import Options, reading_of

_TYPES = {"": "as found", "as_text": "text", "as_number": "numbers"}
_USES = {"": "as found", "drop": "drop", "accept": "accept"}
_EXAMPLES, _GLANCE, _LONGEST = 3, 200, 24


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    role: str
    blanks: int
    examples: str
    type_control: Control | None
    use_control: Control | None


@dataclass(frozen=True)
class Preview:
    title: str
    columns: Sequence[Column]
    is_open: bool

    @classmethod
    def of(
        cls, form: Form, frame: pl.DataFrame, roles: Mapping[str, str], rows: str, is_open: bool
    ) -> Preview:
        """`rows` is the noun for those of the frame."""
        columns = [
            Column(
                column.name,
                _kind(column.dtype),
                roles.get(column.name, ""),
                column.null_count(),
                _examples(column),
                *(form.controls.get(control_name(kind, column.name)) for kind in ("type", "use")),
            )
            for column in frame
        ]
        title = f"{count(frame.width, 'column')}, {count(frame.height, rows)}"
        return cls(title, columns, is_open)


def control_name(kind: str, column: str) -> str:
    """By the column's name, as its place may change with the way in which the file is read."""
    return f"{kind}_{digest(column)[:8]}"


def ask_types(form: Form, path: Path, known: Options) -> Options:
    """Declare the controls that say how to read a file, and return their options."""
    options = ask_reading(form, path, known)
    return options | _ask_each(form, "type", _TYPES, _names(path, reading_of(options)), known)


def ask_uses(form: Form, columns: Sequence[str], known: Options) -> Options:
    return _ask_each(form, "use", _USES, columns, known)


@lru_cache(maxsize=2)
def read(path: Path, reading: ReadOptions, labels: tuple[str, ...] = ()) -> LoadedTable:
    return load(path, reading, labels=labels)


_names = lru_cache(maxsize=8)(column_names)


def _ask_each(
    form: Form, kind: str, choices: Mapping[str, str], columns: Sequence[str], known: Options
) -> Options:
    """Each choice but the first is an option that takes columns."""
    chosen = {key: set(known.get(key, ())) - set(columns) for key in choices}
    for column in columns:
        name, label = control_name(kind, column), f"{kind.capitalize()} of {column}"
        told = next((key for key in choices if column in known.get(key, ())), "")
        chosen[form.choice(name, label, choices, told, "preview", "select")].add(column)
        form.controls[name].column = column
    return {key: tuple(sorted(names)) for key, names in chosen.items() if key and names}


def _kind(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "whole numbers" if dtype.is_integer() else "numbers"
    return "dates" if dtype.is_temporal() else "true or false" if dtype == pl.Boolean else "text"


def _examples(column: pl.Series) -> str:
    values = column.drop_nulls().head(_GLANCE).unique(maintain_order=True).head(_EXAMPLES)
    texts = (f"{value:.7g}" if isinstance(value, float) else str(value) for value in values)
    return " · ".join(text[:_LONGEST] + "…" * (len(text) > _LONGEST) for text in texts)
