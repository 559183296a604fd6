"""The user's register of looks, which knows test rows again in any study. It holds only digests."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from platformdirs import user_state_path

from heldout.core.arrays import Array
from heldout.core.wording import quoted
from heldout.data.digests import row_digests, rows_digest

_MOST_ROWS, _MOST_COLUMNS, _MOST_LOOKS = 2_000, 200, 2_000
_FEWEST_ROWS = 5
_PATIENCE = 10  # seconds to wait for another process
_TABLE = "looks (model TEXT, rows BLOB, columns BLOB, UNIQUE (model, rows, columns))"


class Fingerprint(NamedTuple):
    """Two ways to know held-out rows again: one outlasts changes of rows, and one of columns.

    Attributes
    ----------
    rows
        The lowest digests of whole rows. Empty where rows are too coarse to be told apart.
    columns
        For each column, a digest of its cells paired with their targets, whatever their order.
    """

    rows: Array
    columns: Array

    @classmethod
    def of(cls, frame: pl.DataFrame, target: str) -> Fingerprint:
        truth = frame[target].alias("target")
        features = frame.drop(target)
        digests = row_digests(features.with_columns(truth.alias(f"\0{target}")))
        rows = np.unique(digests)
        pairs = (
            rows_digest(pl.DataFrame([column.alias("cell"), truth]))
            for column in features.get_columns()[:_MOST_COLUMNS]
            if column.n_unique() > 1
        )
        columns = np.unique(np.array([int(pair[:16], 16) for pair in pairs], np.uint64))
        is_detailed = len(rows) > 0.8 * len(digests)
        return cls(rows[: _MOST_ROWS * is_detailed], columns)

    def matches(self, other: Fingerprint) -> bool:
        """Whether most of the rows, or most of the columns, of the smaller are in the other."""
        if len(self.rows) and len(other.rows):
            cut = [rows[-1] for rows in (self.rows, other.rows) if len(rows) == _MOST_ROWS]
            ours, theirs = (
                rows[rows <= min(cut)] if cut else rows for rows in (self.rows, other.rows)
            )
            if _mostly_shared(ours, theirs, _FEWEST_ROWS):
                return True
        return _mostly_shared(self.columns, other.columns, 1)


def models_scored(frame: pl.DataFrame, target: str) -> list[str]:
    """The keys of the models that have been scored on these rows, in order."""
    records = []
    with suppress(sqlite3.Error, OSError), closing(_opened("ro")) as db:
        records = db.execute("SELECT model, rows, columns FROM looks ORDER BY rowid").fetchall()
    if not records or frame.is_empty():
        return []
    ours = Fingerprint.of(frame, target)
    marks = ((key, [np.frombuffer(blob, "<u8") for blob in blobs]) for key, *blobs in records)
    return list(dict.fromkeys(key for key, arrays in marks if ours.matches(Fingerprint(*arrays))))


def others_before(scored: list[str], key: str | None, own: set[str]) -> int:
    """How many other studies' models were scored before this one first was."""
    return len(set(scored[: scored.index(key)] if key in scored else scored) - own)


def enter(frame: pl.DataFrame, target: str, key: str) -> str | None:
    """Record a look. If that cannot be done, say why."""
    blobs = [digests.astype("<u8").tobytes() for digests in Fingerprint.of(frame, target)]
    try:
        _folder().mkdir(parents=True, exist_ok=True)
        with closing(_opened("rwc")) as db, db:
            db.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")
            db.execute("INSERT OR IGNORE INTO looks VALUES (?, ?, ?)", [key, *blobs])
            newest = "(SELECT max(rowid) FROM looks)"
            db.execute(f"DELETE FROM looks WHERE rowid <= {newest} - ?", [_MOST_LOOKS])
    except (sqlite3.Error, OSError) as error:
        return (
            f"The register of looks in {quoted(_folder(), 200)} cannot be written ({error}), so "
            "other studies will not know of this look. Set HELDOUT_HOME to a folder that can be."
        )
    return None


def _mostly_shared(one: Array, other: Array, fewest: int) -> bool:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared >= fewest and 2 * shared > min(len(one), len(other))


def _folder() -> Path:
    return Path(os.environ.get("HELDOUT_HOME") or user_state_path("heldout", appauthor=False))


def _opened(mode: str) -> sqlite3.Connection:
    address = (_folder() / "looks.sqlite").absolute().as_uri()
    return sqlite3.connect(f"{address}?mode={mode}", uri=True, timeout=_PATIENCE)
