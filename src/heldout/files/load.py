"""The one way in for tables."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import Note
from heldout.files.cells import ColumnRequest
from heldout.files.columns import find_column, folded
from heldout.files.convert import convert
from heldout.files.dates import is_named_date
from heldout.files.formats import open_source, path_of
from heldout.files.options import ReadOptions
from heldout.files.schema import ColumnSchema, Schema
from heldout.files.source import Source, no_rows, readable


@dataclass(frozen=True)
class LoadedTable:
    """A typed table.

    Attributes
    ----------
    frame
        Columns of integers, floats (NaN is null), truth values, dates, datetimes or text.
    notes
        What the reader did that the user must be told.
    name
        The file's name without its extensions, or "table".
    spelling
        The part of its schema that the values do not show.
    """

    frame: pl.DataFrame
    notes: tuple[Note, ...]
    name: str
    spelling: Schema

    @property
    def schema(self) -> Schema:
        return self.spelling.completed(self.frame)


def open_table(source: Any, reading: ReadOptions | None = None) -> Source:
    """What to give `load` and its kin in place of a source that they will be given often."""
    with _opened(source, reading) as opened:
        return opened


def load(
    source: Any,
    reading: ReadOptions | None = None,
    *,
    columns: Iterable[str] | None = None,
    labels: Iterable[str | None] = (),
    like: Schema | None = None,
    narrow: bool = False,
    coded: Iterable[str] = (),
    ids: Iterable[str] = (),
) -> LoadedTable:
    """Read a table and give each column its type.

    Parameters
    ----------
    source
        A path, "-" for standard input, a pandas, Polars or Arrow frame, a dict of columns or a
        2-D array.
    reading
        What the file alone cannot say.
    columns
        Read only these, in this order. They come back under the table's own spelling.
    labels
        The columns that hold classes or keys, where `NA` may be a real value.
    like
        The schema of an earlier load. Columns of the same names are read by it, and a cell that
        contradicts it is refused.
    narrow
        Let a long file's `labels` hold their whole numbers in as few bytes as they need.
    coded
        Those of the narrow labels whose text may come back as `Categorical`, a quarter of the size.
    ids
        Those of the labels whose text only names things, so that `2.10` is not `2.1`.
    """
    with _opened(source, reading) as opened:
        requests = _requests(
            opened,
            columns,
            labels,
            like.columns if like else {},
            narrow and opened.path is not None,
        )
        for name in (find_column(requests, given) for given in coded):
            requests[name] = replace(requests[name], coded=True)
        for name in (find_column(requests, given) for given in ids):
            requests[name] = replace(requests[name], is_id=True, as_text=not opened.typed)
        body = opened.body(opened.names[name] for name in requests)
        frame, spelling, notes = convert(opened, body.rows, requests, like)
        if frame.is_empty():
            raise no_rows()
    return LoadedTable(frame, opened.notes + body.notes + notes, table_name(source), spelling)


def column_names(source: Any, reading: ReadOptions | None = None) -> list[str]:
    """The names of a table's columns."""
    return list(open_table(source, reading).names)


def load_verbatim(source: Any, reading: ReadOptions | None = None) -> pl.LazyFrame:
    """The rows and columns that `load` gives, as text or in the types that the format stores."""
    with _opened(source, reading) as opened:
        names = {key: name for name, key in opened.names.items()}
        return opened.body(names).rows.select(names.keys()).rename(names)


@contextmanager
def _opened(source: Any, reading: ReadOptions | None) -> Iterator[Source]:
    """Open a table. A command may read several, so errors name the file."""
    path = path_of(source)
    try:
        with readable():
            is_open = isinstance(source, Source)
            yield source if is_open else open_source(source, reading or ReadOptions())
    except InputError as error:
        if path is None or not path.exists():
            raise
        raise InputError(f"{path.name}: {error}") from error.__cause__


def _requests(
    opened: Source,
    columns: Iterable[str] | None,
    labels: Iterable[str | None],
    like: Mapping[str, ColumnSchema],
    narrow: bool,
) -> dict[str, ColumnRequest]:
    reading = opened.reading
    picked = [find_column(opened.names, name) for name in columns or ()]
    asked = list(opened.names) if columns is None else picked or list(opened.names)[:1]
    as_text = {find_column(opened.names, name, "as_text") for name in reading.as_text}
    as_number = {find_column(opened.names, name, "as_number") for name in reading.as_number}
    label_keys = {folded(str(name)) for name in labels if name is not None}
    earlier = {folded(name): kind for name, kind in like.items() if name not in opened.names}
    return {
        name: ColumnRequest(
            schema=like.get(name, earlier.get(folded(name))),
            as_text=name in as_text,
            label=folded(name) in label_keys,
            dated=is_named_date(name) and not opened.typed,
            as_number=name in as_number,
            needed=bool(picked) or folded(name) in label_keys,
            narrow=narrow and folded(name) in label_keys,
        )
        for name in asked
    }


def table_name(source: Any) -> str:
    path = path_of(source)
    if path is None:
        return "table"
    while not path.exists():  # a pattern is named after its folder
        path = path.parent
    path = path.resolve() if path.is_dir() else path
    return Path(path.name.removesuffix(".gz")).stem or "table"
