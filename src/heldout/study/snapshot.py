"""A study's own copy of its table, and the one door to the test rows in it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.atomic import replacing
from heldout.core.errors import StudyError
from heldout.core.wording import quoted
from heldout.data.digests import mix, row_digests
from heldout.files.labels import label_text
from heldout.study.records import Version

ROW_ID = "row_id"  # the column that `split --seal` adds where the user names no id


@dataclass(frozen=True)
class Snapshot:
    """The rows that have a target, with each one's part, set of copies and lasting number."""

    frame: pl.DataFrame
    parts: Array
    copies: Array | None
    numbers: Array

    @classmethod
    def read(cls, folder: Path, version: Version) -> "Snapshot":
        marks = read_frame(folder, version.parts)
        copies = marks["copy"].to_numpy() if "copy" in marks else None
        frame = read_frame(folder, version.table)
        return cls(frame, marks["part"].to_numpy(), copies, marks["number"].to_numpy())

    @property
    def marks(self) -> pl.DataFrame:
        marks = {"part": self.parts, "number": self.numbers, "copy": self.copies}
        return pl.DataFrame({name: it for name, it in marks.items() if it is not None})

    def take(self, rows: Array) -> "Snapshot":
        copies = None if self.copies is None else self.copies[rows]
        return Snapshot(self.frame[rows], self.parts[rows], copies, self.numbers[rows])

    def of(self, *parts: int) -> "Snapshot":
        return self.take(np.flatnonzero(np.isin(self.parts, parts)))


def row_ids(numbers: Array) -> pl.Series:
    """Ids that survive a spreadsheet and hide the rows' order, which may follow the target."""
    return pl.Series(ROW_ID, [f"r{bits:016x}" for bits in mix(numbers.astype(np.uint64)).tolist()])


def coded(column: pl.Series, classes: Sequence[str]) -> Array:
    """A target as numbers, or as places in `classes` with −1 for any other label."""
    if not classes:
        return column.cast(pl.Float64, strict=False).to_numpy()
    places = {label: at for at, label in enumerate(classes)}
    return label_text(column).replace_strict(places, default=-1, return_dtype=pl.Int32).to_numpy()


def digest(*pieces: object) -> str:
    """A stable digest of arrays, frames and plain values, in order."""
    total = hashlib.sha256()
    for piece in pieces:
        if isinstance(piece, pl.DataFrame):
            piece = row_digests(piece)
        if isinstance(piece, np.ndarray):
            wide = piece if piece.dtype.itemsize == 8 else piece.astype(np.int64)
            total.update(np.ascontiguousarray(wide).data)
        else:
            total.update(repr(piece).encode())
    return total.hexdigest()


def file_name(kind: str, frame: pl.DataFrame) -> str:
    """Files are named by their content, so one that a ledger points to is never changed."""
    return f"{kind}-{digest(frame, frame.columns, [str(it) for it in frame.dtypes])[:16]}.parquet"


def write_frame(folder: Path, name: str, frame: pl.DataFrame) -> None:
    if not (folder / name).exists():
        with replacing(folder / name) as scratch:
            try:
                frame.write_parquet(scratch, compression="lz4")
            except pl.exceptions.PolarsError as error:  # how Polars reports a full disk
                raise OSError(f"Cannot write to {folder}: {error}") from error


def read_frame(folder: Path, name: str) -> pl.DataFrame:
    try:
        with (folder / Path(name).name).open("rb") as file:
            return pl.read_parquet(file)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise StudyError(
            f"The study's file {quoted(name)} is missing or damaged. Restore the folder whole."
        ) from error
