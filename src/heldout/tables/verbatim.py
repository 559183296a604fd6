"""A table as its file has it, and what it takes to write one like it."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

Format = Literal["csv", "parquet", "arrow", "jsonl", "xlsx"]


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How a delimited file is written."""

    separator: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"  # a Python codec; "utf-8-sig" and "utf-16" write a byte-order mark
    header: bool = True


@dataclass(frozen=True, kw_only=True)
class Verbatim:
    """The rows and columns that `load` gives, with every cell as it was saved.

    Attributes
    ----------
    frame
        Text for CSV and JSON Lines (an empty cell is null); else the stored types.
    format
        "parquet" for a frame that came from memory.
    suffix
        The extension for a file like this one, such as ".csv" or ".tsv.gz".
    lines
        For JSON Lines, each row's own line, in the one column `line`.
    keys
        For JSON Lines, each column's key in those lines, which may have spaces round it.
    """

    frame: pl.LazyFrame
    format: Format
    suffix: str
    gzip: bool = False
    dialect: Dialect = field(default_factory=Dialect)
    sheet: str | None = None
    lines: pl.LazyFrame | None = None
    keys: dict[str, str] = field(default_factory=dict)
