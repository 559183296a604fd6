"""An opened table whose cells have not been given types yet."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from heldout.core.errors import InputError
from heldout.tables.limits import MAX_COLUMNS
from heldout.tables.options import setting
from heldout.tables.verbatim import Dialect, Format, Verbatim

LINE = "line"


@dataclass(frozen=True)
class Body:
    """A table's data rows, and what was done to find them.

    The columns are named "0", "1"... by position, so that rows of a text file or a sheet can also
    carry their number in the file, as `LINE`.
    """

    rows: pl.LazyFrame
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Source:
    """What every format offers. Only `names` is known without reading the whole file.

    Attributes
    ----------
    names
        Each column's name, and its key in the body.
    body
        The rows, with at least the columns of these keys.
    saved
        The body's rows as `load_verbatim` gives them.
    """

    format: Format
    names: dict[str, str]
    body: Callable[[Iterable[str]], Body]
    saved: Callable[[pl.LazyFrame], Verbatim]
    dialect: Dialect | None = None
    notes: tuple[str, ...] = ()

    @property
    def typed(self) -> bool:
        """Whether the format stores types, so that its text was meant as text."""
        return self.format in ("parquet", "arrow")


def named(rows: pl.LazyFrame, names: dict[str, str]) -> pl.LazyFrame:
    """A body's columns under their own names."""
    return rows.select(names.values()).rename({key: name for name, key in names.items()})


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer, "
            f"or check {setting('separator')} and that each row is one example."
        )


@contextmanager
def readable(*errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into heldout's."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException)
    try:
        yield
    except errors as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"The table cannot be read ({cause}). Save it again.") from error
