"""A study's folder and its SQLite ledger. Nothing else opens them.

Every change to the ledger is one transaction, and files are written whole before it points to them.
"""

import io
import json
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
import numpy as np
import polars as pl

from heldout.analysis.shuffling import Importances
from heldout.core.arrays import Array
from heldout.core.atomic import replacing
from heldout.core.errors import InputError, StudyError
from heldout.core.names import LEDGER
from heldout.core.objects import home_of
from heldout.core.wording import option, quoted
from heldout.data.parts import TEST
from heldout.data.task import TASKS, Output
from heldout.data.weights import ratio_columns
from heldout.experiment.fits import CrossFit, FitRecord
from heldout.experiment.fitting import FoldOutputs
from heldout.files.columns import find_column
from heldout.files.formats import path_of
from heldout.files.load import column_names, table_name
from heldout.files.options import ReadOptions
from heldout.metrics.predictions import Predictions
from heldout.splits.files import MANIFEST
from heldout.study import format_1
from heldout.study.records import Entry, Look, Snapshot, State
from heldout.study.settings import no_target

FORMAT = 2
_PATIENCE = 120  # seconds to wait for another process
_KEPT_ERRORS = 200_000
_USUAL_FIX = "Check the free space and the folder's permissions, or restore a copy."
_FIXES: dict[str | None, str] = {
    "SQLITE_BUSY": "Another program is holding it: close that, or try again when it has finished.",
    "SQLITE_TOOBIG": "One model's predictions pass 1 GB: validate on fewer rows, without folds.",
}
_TABLES = (
    "state (about TEXT NOT NULL)",
    "fits (key TEXT PRIMARY KEY, about TEXT NOT NULL, arrays BLOB NOT NULL)",
    "candidates (id INTEGER PRIMARY KEY, name TEXT NOT NULL, fit TEXT, recipe TEXT, error TEXT)",
    "looks (id INTEGER PRIMARY KEY, about TEXT NOT NULL, arrays BLOB NOT NULL)",
    "history (id INTEGER PRIMARY KEY, time TEXT NOT NULL, event TEXT NOT NULL)",
)


class Store:
    """It is also an experiment's cache of fits."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._fits: dict[str, CrossFit] = {}

    @classmethod
    def beside(
        cls, data: Any, folder: str | Path | None, target: str | None, reading: ReadOptions | None
    ) -> tuple[Store, Any]:
        """The store for a table, and that table. `data` may be a study, which has its own."""
        if (path := path_of(data)) is not None and (path / LEDGER).is_file():
            if folder is not None and Path(folder).resolve() != path.resolve():
                raise InputError(f"{quoted(path)} is a study itself. Leave out {option('study')}.")
            return cls(path), None
        if folder is not None:
            return cls(folder), data
        columns = column_names(data, reading)
        if target is None:
            raise no_target(columns)
        ratio = ratio_columns(target, columns) if target not in columns else None
        name = "/".join(ratio) if ratio else find_column(columns, target, "target")
        safe = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name.strip())
        return cls(f"{table_name(data)}.{safe[:40]}.heldout"), data

    def require_free(self) -> None:
        """Never write a study over someone's files."""
        folder, ours = self.folder, (LEDGER, "table-", "parts-", ".")
        is_taken = folder.is_file() or any(
            not path.name.startswith(ours) for path in folder.glob("*")
        )
        if is_taken and self.state() is None:
            raise InputError(
                f"{quoted(folder)} holds other files and is not a study. "
                "Name a new or empty folder."
            )

    def has_sealed_files(self) -> bool:
        return (self.folder / MANIFEST).exists()

    def refuse_own_code(self, name: str | None) -> None:
        """A study remembers names such as `module:object`, but may not bring their code."""
        home = home_of(name) if name and ":" in name else None
        if home and home.is_relative_to(self.folder.resolve()):
            raise InputError(
                f"{quoted(name)} is code inside the study's folder, which heldout never runs. "
                "If you trust it, move it out of that folder and name it again."
            )

    def state(self) -> State | None:
        """None where the folder is not, or not yet, a study."""
        if not (self.folder / LEDGER).is_file():
            return None
        with self._ledger() as db:
            return _state(db)

    def save(
        self, old: State | None, new: State, snapshot: Snapshot, events: Iterable[str]
    ) -> None:
        """Replace the state that a command began from. A new study that fails leaves no folder."""
        is_ours = not self.folder.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self.write_frame(new.versions[-1].table, snapshot.dataset.frame)
            self.write_frame(new.versions[-1].parts, snapshot.marks)
            with self._ledger(write=True) as db:
                if _state(db) != new:  # else another process made the very same change
                    _require_state(db, old)
                    db.execute("DELETE FROM state")
                    db.execute("INSERT INTO state VALUES (?)", [_json(new)])
                    _note(db, events)
        except BaseException:
            with suppress(StudyError):
                is_ours = is_ours and self.state() is None  # another command may have started it
            if is_ours:
                shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def get(self, key: str) -> CrossFit | None:
        if key in self._fits:
            return self._fits[key]
        for about, blob in self._rows("about, arrays FROM fits WHERE key = ?", key):
            arrays = _unpacked(blob)
            outputs = FoldOutputs(
                _output(arrays, ""), _output(arrays, "train_"), arrays["train_rows"]
            )
            self._fits[key] = CrossFit(_record(about, FitRecord), outputs)
        return self._fits.get(key)

    def __setitem__(self, key: str, fit: CrossFit) -> None:
        validation, training, rows = fit.outputs
        arrays = _packed({"": validation, "train_": training}, train_rows=rows)
        with self._ledger(write=True) as db:
            db.execute(
                "INSERT OR REPLACE INTO fits VALUES (?, ?, ?)", [key, _json(fit.record), arrays]
            )
        self._fits[key] = fit

    def entries(self) -> list[Entry]:
        """Every candidate ever entered, oldest first."""
        rows = self._rows(
            "name, about, recipe, error FROM candidates LEFT JOIN fits ON key = fit ORDER BY id"
        )
        return [
            Entry(name, about and _record(about, FitRecord), json.loads(recipe), error)
            for name, about, recipe, error in rows
        ]

    def add_entries(
        self, entries: Sequence[Entry], events: Callable[[list[Entry]], Iterable[str]]
    ) -> None:
        """Enter those that are new under their name, and record the `events` of those."""
        latest = "SELECT name, fit, recipe, error FROM candidates WHERE name = ? ORDER BY id DESC"
        with self._ledger(write=True) as db:
            added = []
            for entry in entries:
                row = (
                    entry.name,
                    entry.fit and entry.fit.key,
                    json.dumps(entry.recipe),
                    entry.error,
                )
                if db.execute(latest, [entry.name]).fetchone() != row:
                    db.execute("INSERT INTO candidates VALUES (NULL, ?, ?, ?, ?)", row)
                    added.append(entry)
            _note(db, events(added))

    def looks(self) -> list[Look]:
        with self._ledger() as db:
            return _looks(db)

    def look_predictions(self, look: Look) -> tuple[Predictions, Predictions]:
        """The model's, and the baseline's."""
        arrays = self._look_arrays(look)
        task, in_time = TASKS[look.task](look.classes), "stretches" in arrays
        groups = arrays.get("stretches" if in_time else "groups")
        rows = Predictions(task, arrays["truth"], groups=groups, in_time=in_time)
        rows = replace(rows, weights=arrays.get("weights"), scales=arrays.get("scales"))
        return rows.with_output(_output(arrays, "")), rows.with_output(_output(arrays, "baseline_"))

    def look_against(self, look: Look) -> Predictions:
        model, _ = self.look_predictions(look)
        return model.with_output(_output(self._look_arrays(look), "other_"))

    def look_validation(self, look: Look) -> Predictions | None:
        """For an amount, the tested model's validation predictions. Older looks have none."""
        arrays = self._look_arrays(look)
        names = [f"validation_{name}" for name in ("truth", "prediction", "weights")]
        if names[0] not in arrays:
            return None
        truth, said = arrays[names[0]], arrays[names[1]]
        return Predictions(TASKS[look.task](), truth, said, weights=arrays.get(names[2]))

    def look_rows(self, look: Look, truth: Array) -> pl.DataFrame | None:
        """The rows that it scored, in the order of its predictions, if the study has them."""
        if own := look.table or look.subset:
            return self.read_frame(own)
        state, task = self.state(), TASKS[look.task](look.classes)
        assert state is not None
        for version in [look.version] if look.version else state.versions:
            is_test = self.read_frame(version.parts)["part"] == TEST
            rows = self.read_frame(version.table).filter(is_test)
            if np.array_equal(task.encode(rows[state.target]), truth):
                return rows
        return None

    def add_look(
        self,
        state: State,
        admit: Callable[[list[Look]], tuple[Look, str | None]],
        model: Predictions,
        baseline: Predictions,
        validated: Predictions | None,
        other: Predictions | None,
    ) -> tuple[Look, bool]:
        """Record the look that `admit` makes of those on record, while no one else can add any.

        It comes with its event, or with none if it is already there. Returns it, and if it is new.
        """
        outputs = {"": model.output, "baseline_": baseline.output}
        units: dict[str, Array | None] = {"stretches" if model.in_time else "groups": model.groups}
        units["scales"] = model.scales
        if other:
            outputs["other_"] = other.output
        if validated and not validated.classes:  # what the model's ranges are made from
            some = validated.take(slice(None, None, 1 + validated.rows // _KEPT_ERRORS))
            outputs["validation_"] = some.output
            units |= {"validation_truth": some.truth, "validation_weights": some.weights}
        arrays = _packed(outputs, truth=model.truth, weights=model.weights, **units)
        with self._ledger(write=True) as db:
            look, event = admit(_looks(db))
            if event is None:
                return look, False
            _require_state(db, state)
            db.execute("INSERT INTO looks VALUES (NULL, ?, ?)", [_json(look), arrays])
            _note(db, [event])
            return _looks(db)[-1], True

    def history(self) -> list[tuple[str, str]]:
        return self._rows("time, event FROM history ORDER BY id")

    def write_frame(self, name: str, frame: pl.DataFrame) -> None:
        if not (self.folder / name).exists():
            with replacing(self.folder / name) as scratch:
                try:
                    frame.write_parquet(scratch, compression="lz4")
                except pl.exceptions.PolarsError as error:  # how Polars reports a full disk
                    raise OSError(f"Cannot write to {self.folder}: {error}") from error

    def read_frame(self, name: str) -> pl.DataFrame:
        try:
            with (self.folder / Path(name).name).open("rb") as file:
                return pl.read_parquet(file)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise _damaged(name) from error

    def write_importances(self, key: str, importances: Importances) -> None:
        with replacing(self.folder / f"importance-{key}.json") as scratch:
            scratch.write_text(_json(importances), encoding="utf-8")

    def read_importances(self, key: str) -> Importances | None:
        """None also for a damaged file, since they can be measured again."""
        try:
            content = (self.folder / f"importance-{key}.json").read_bytes()
            return msgspec.json.decode(content, type=Importances)
        except OSError, msgspec.DecodeError:
            return None

    def write_model(self, key: str, content: bytes) -> str:
        with replacing(self.folder / (name := f"model-{key}.skops")) as scratch:
            scratch.write_bytes(content)
        return name

    def read_model(self, name: str) -> bytes:
        try:
            return format_1.upgraded_model((self.folder / Path(name).name).read_bytes())
        except (OSError, ValueError, LookupError, BadZipFile) as error:
            raise _damaged(name) from error

    def _look_arrays(self, look: Look) -> dict[str, Array]:
        ((blob,),) = self._rows(
            "arrays FROM looks ORDER BY id LIMIT 1 OFFSET ?", self.looks().index(look)
        )
        return _unpacked(blob)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._ledger() as db:
            return db.execute(f"SELECT {query}", values).fetchall()

    @contextmanager
    def _ledger(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """A consistent view of the ledger. With `write`, no one else can change it meanwhile."""
        try:
            path = (self.folder / LEDGER).absolute()  # SQLite reads `file:…` as an address
            with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as db:
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                (stored,) = db.execute("PRAGMA user_version").fetchone()
                if stored > FORMAT:
                    raise StudyError(
                        f"The study {quoted(self.folder)} has format {stored}, and this heldout "
                        f"reads up to format {FORMAT}. Upgrade heldout to open it."
                    )
                for table in () if stored else _TABLES:
                    db.execute(f"CREATE {'' if write else 'TEMP'} TABLE {table}")
                if write and stored < FORMAT:
                    db.execute(f"PRAGMA user_version = {FORMAT}")
                yield db
                db.execute("COMMIT")
        except sqlite3.Error as error:
            fix = _FIXES.get(getattr(error, "sqlite_errorname", None), _USUAL_FIX)
            raise StudyError(
                f"The ledger of {quoted(self.folder)} cannot be used: {error}. "
                f"Nothing was changed. {fix}"
            ) from error


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")


def _damaged(name: str) -> StudyError:
    return StudyError(
        f"The study's file {quoted(name)} is missing or damaged. Restore the folder whole."
    )


def _json(record: object) -> str:
    return msgspec.json.encode(record).decode()


def _record[Record](text: str, kind: type[Record]) -> Record:
    try:
        return msgspec.convert(format_1.upgraded(json.loads(text)), kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise StudyError(f"The study's ledger is damaged: {error}. Restore a copy.") from error


def _state(db: sqlite3.Connection) -> State | None:
    row = db.execute("SELECT about FROM state").fetchone()
    return _record(row[0], State) if row else None


def _require_state(db: sqlite3.Connection, state: State | None) -> None:
    if _state(db) != state:
        raise StudyError("Another command changed the study meanwhile. Run this one again.")


def _looks(db: sqlite3.Connection) -> list[Look]:
    return [_record(about, Look) for (about,) in db.execute("SELECT about FROM looks ORDER BY id")]


def _note(db: sqlite3.Connection, events: Iterable[str]) -> None:
    db.executemany("INSERT INTO history VALUES (NULL, ?, ?)", [(now(), event) for event in events])


def _packed(outputs: dict[str, Output], **arrays: Array | None) -> bytes:
    """An `.npz` file, in which each output's arrays have its prefix."""
    for prefix, output in outputs.items():
        arrays |= {prefix + name: values for name, values in output._asdict().items()}
    given = {name: values for name, values in arrays.items() if values is not None}
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **given)
    return buffer.getvalue()


def _unpacked(blob: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(blob), allow_pickle=False) as arrays:
        return dict(arrays)


def _output(arrays: dict[str, Array], prefix: str) -> Output:
    return Output(*(arrays.get(prefix + name) for name in Output._fields))
