"""The study's SQLite record. Every change to it is one transaction."""

import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import StudyError
from heldout.core.wording import quoted
from heldout.study.records import Entry, FitRecord, Look, State

FORMAT = 1
FILE = "ledger.sqlite"
_PATIENCE = 120  # seconds to wait for another process

_USUAL_FIX = "Check the free space and the folder's permissions, or restore a copy."
_FIXES: dict[str | None, str] = {
    "SQLITE_BUSY": "Another program is holding it: close that, or try again when it has finished.",
    "SQLITE_TOOBIG": "One model's predictions pass 1 GB: validate on fewer rows, without folds.",
}
_SCHEMA = (
    "CREATE TABLE state (about TEXT NOT NULL)",
    "CREATE TABLE fits (key TEXT PRIMARY KEY, about TEXT NOT NULL, arrays BLOB NOT NULL)",
    "CREATE TABLE candidates (id INTEGER PRIMARY KEY, name TEXT NOT NULL, fit TEXT,"
    " recipe TEXT, error TEXT)",
    "CREATE TABLE looks (id INTEGER PRIMARY KEY, about TEXT NOT NULL, arrays BLOB NOT NULL)",
    "CREATE TABLE history (id INTEGER PRIMARY KEY, time TEXT NOT NULL, event TEXT NOT NULL)",
    f"PRAGMA user_version = {FORMAT}",
)


@contextmanager
def opened(folder: Path, *, write: bool = False) -> Iterator["Ledger"]:
    """A consistent view of the ledger. With `write`, no one else can change it meanwhile."""
    try:
        path = (folder / FILE).absolute()  # SQLite may read a relative `file:…` as an address
        with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise StudyError(
                    f"The study {quoted(folder)} has format {found}, and this heldout reads up to "
                    f"format {FORMAT}. Upgrade heldout to open it."
                )
            for statement in _SCHEMA if write and not found else ():
                db.execute(statement)
            yield Ledger(db, blank=not found and not write)
            db.execute("COMMIT")
    except sqlite3.Error as error:
        fix = _FIXES.get(getattr(error, "sqlite_errorname", None), _USUAL_FIX)
        raise StudyError(
            f"The ledger of {quoted(folder)} cannot be used: {error}. Nothing was changed. {fix}"
        ) from error


def stored_state(folder: Path) -> State | None:
    """None where the folder is not, or not yet, a study."""
    if not (folder / FILE).is_file():
        return None
    with opened(folder) as ledger:
        return ledger.state()


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")


def as_json(record: Any) -> str:
    return json.dumps(record and asdict(record), sort_keys=True)


class Ledger:
    def __init__(self, db: sqlite3.Connection, blank: bool) -> None:
        self._db, self._blank = db, blank

    def state(self) -> State | None:
        row = None if self._blank else self._db.execute("SELECT about FROM state").fetchone()
        return State.from_dict(json.loads(row[0])) if row else None

    def require_state(self, state: State | None) -> None:
        """Refuse to build on a state that another process has replaced."""
        if as_json(self.state()) != as_json(state):
            raise StudyError("Another command changed the study meanwhile. Run this one again.")

    def set_state(self, state: State) -> None:
        self._db.execute("DELETE FROM state")
        self._db.execute("INSERT INTO state VALUES (?)", [json.dumps(asdict(state))])

    def fit(self, key: str | None) -> FitRecord | None:
        row = self._db.execute("SELECT about FROM fits WHERE key = ?", [key]).fetchone()
        return FitRecord(**json.loads(row[0])) if row else None

    def predictions(self, fit: FitRecord) -> dict[str, Array]:
        return _unpacked(self._db.execute("SELECT arrays FROM fits WHERE key = ?", [fit.key]))

    def add_fit(self, fit: FitRecord, arrays: Mapping[str, Array]) -> None:
        values = [fit.key, as_json(fit), _packed(arrays)]
        self._db.execute("INSERT OR REPLACE INTO fits VALUES (?, ?, ?)", values)

    def entries(self) -> list[Entry]:
        """Every candidate ever entered, oldest first."""
        rows = self._db.execute("SELECT name, fit, recipe, error FROM candidates ORDER BY id")
        return [
            Entry(name, self.fit(key), json.loads(recipe), error)
            for name, key, recipe, error in rows.fetchall()
        ]

    def add_entry(self, entry: Entry) -> bool:
        """Enter a candidate, unless that is just what its name already stands for."""
        values = (entry.name, entry.fit and entry.fit.key, json.dumps(entry.recipe), entry.error)
        latest = self._db.execute(
            "SELECT name, fit, recipe, error FROM candidates WHERE name = ? ORDER BY id DESC",
            [entry.name],
        ).fetchone()
        if latest != values:
            self._db.execute("INSERT INTO candidates VALUES (NULL, ?, ?, ?, ?)", values)
        return bool(latest != values)

    def looks(self) -> list[Look]:
        rows = self._db.execute("SELECT about FROM looks ORDER BY id")
        return [Look(**json.loads(about)) for (about,) in rows]

    def look_arrays(self, look: Look) -> dict[str, Array]:
        query = "SELECT arrays FROM looks ORDER BY id LIMIT 1 OFFSET ?"
        return _unpacked(self._db.execute(query, [self.looks().index(look)]))

    def add_look(self, look: Look, arrays: Mapping[str, Array]) -> Look:
        """Record the look, and return it as it will be read back."""
        values = [json.dumps(asdict(look)), _packed(arrays)]
        self._db.execute("INSERT INTO looks VALUES (NULL, ?, ?)", values)
        return self.looks()[-1]

    def history(self) -> list[tuple[str, str]]:
        return self._db.execute("SELECT time, event FROM history ORDER BY id").fetchall()

    def note(self, event: str) -> None:
        self._db.execute("INSERT INTO history VALUES (NULL, ?, ?)", [now(), event])


def _packed(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _unpacked(cursor: sqlite3.Cursor) -> dict[str, Array]:
    with np.load(io.BytesIO(cursor.fetchone()[0]), allow_pickle=False) as arrays:
        return dict(arrays)
