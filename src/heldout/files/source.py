"""An opened table whose cells have not been given types yet."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

from heldout.core.errors import InputError
from heldout.core.limits import MAX_COLUMNS
from heldout.core.wording import Note, read_option
from heldout.files.options import ReadOptions

Format = Literal["csv", "parquet", "arrow", "jsonl", "xlsx"]
LINE = "line"


@dataclass(frozen=True)
class Body:
    """A table's data rows, and what was done to find them.

    The columns are named "0", "1"... by position, so that rows of a text file or a sheet can also
    carry their number in the file, as `LINE`.
    """

    rows: pl.LazyFrame
    notes: tuple[Note, ...] = ()
    only_data: bool = False  # no row is blank, or the header again


@dataclass(frozen=True, kw_only=True)
class Source:
    """What every format offers, and what it takes to write a file like this one.

    Attributes
    ----------
    format
        "parquet" for a table in memory.
    names
        Each column's name, and its key in the body.
    body
        The rows, with at least the columns of these keys.
    suffix
        The extension of a text file, such as ".tsv.gz".
    encoding
        A Python codec. "utf-8-sig" and "utf-16" write a byte-order mark.
    records, members
        For JSON Lines, each row's own text, and each column's name as it is spelt there.
    """

    format: Format
    names: dict[str, str]
    body: Callable[[Iterable[str]], Body]
    reading: ReadOptions
    notes: tuple[Note, ...] = ()
    path: Path | None = None
    suffix: str = ""
    encoding: str = "utf-8"
    separator: str | None = None
    line_end: str = "\n"
    records: list[str] = field(default_factory=list)
    members: dict[str, str] = field(default_factory=dict)

    @property
    def typed(self) -> bool:
        """Whether the format stores types, so that its text was meant as text."""
        return self.format in ("parquet", "arrow")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep fewer, "
            f"or check {read_option('separator')} and that each row is one example."
        )


def empty() -> InputError:
    return InputError("The table is empty. Check that it was saved or exported in full.")


def no_rows() -> InputError:
    return InputError("The table has column names but no rows. Check that it was saved in full.")


@contextmanager
def readable(*errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into heldout's."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeDecodeError)
    try:
        yield
    except errors as error:
        cause = str(error).strip().partition("\n")[0][:200]
        fix = f", or name its {read_option('encoding')}" if "utf" in cause.lower() else ""
        raise InputError(f"The table cannot be read ({cause}). Save it again{fix}.") from error
