"""Opening a study with new data or settings: all is checked before anything is written."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError, StudyError
from heldout.core.wording import count, listed, quoted
from heldout.files.columns import folded
from heldout.files.formats import path_of
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.metrics.registry import find_metric
from heldout.models.handover import callers_categories, callers_feed
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.folder import refuse_own_code, require_free
from heldout.study.placement import Placement, place_afresh, place_again
from heldout.study.preparation import prepared
from heldout.study.recognition import copies_in, crossing_rows
from heldout.study.records import Source, State, Version
from heldout.study.settings import Settings, tidied, updated
from heldout.study.snapshot import Snapshot, file_name, write_frame

FEWEST_ROWS = 12


@dataclass(frozen=True)
class Draft:
    """A study as it will be once saved. `news` says what became of `old`'s rows."""

    folder: Path
    old: State | None
    state: State
    snapshot: Snapshot
    bench: Bench
    news: tuple[str, ...]

    def save(self) -> None:
        if ledger.as_json(self.state) == ledger.as_json(self.old):
            return
        is_ours = not self.folder.exists()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._write()
        except BaseException:
            if is_ours and not _was_started(self.folder):
                shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def _write(self) -> None:
        version = self.state.versions[-1]
        write_frame(self.folder, version.table, self.snapshot.frame)
        write_frame(self.folder, version.parts, self.snapshot.marks)
        with ledger.opened(self.folder, write=True) as book:
            if ledger.as_json(book.state()) == ledger.as_json(self.state):
                return  # another process made the very same change
            book.require_state(self.old)
            book.set_state(self.state)
            for event in (*self.news, *_changes(self.old, self.state)):
                book.note(event)


def draft(
    folder: Path, data: Any, given: Mapping[str, Any], reading: ReadOptions | None = None
) -> Draft:
    """The study in `folder` with this table, if any, and these settings."""
    old, given = ledger.stored_state(folder), tidied(given)
    refuse_own_code(folder, given.get("metric", old and old.settings.metric))
    news: tuple[str, ...] = ()
    if old is None and data is None:
        raise InputError(f"{quoted(folder)} is not a study. Start one from a table and a target.")
    if old is None:
        require_free(folder)
        state, snapshot = first_state(data, given, reading)
    else:
        state, snapshot, news = _next_state(folder, old, data, given, reading)
    if given.get("metric") is not None:
        find_metric(given["metric"], state.task)
    bench = prepared(state, snapshot)
    return Draft(folder, old, bench.state, snapshot, bench, news)


def first_state(
    data: Any, given: Mapping[str, Any], reading: ReadOptions | None
) -> tuple[State, Snapshot]:
    frame, numbers, settings, source = _read(data, given, reading, None)
    placed = place_afresh(frame, numbers, settings)
    return _state(placed, settings, source, None), placed.snapshot


def _next_state(
    folder: Path, old: State, data: Any, given: Mapping[str, Any], reading: ReadOptions | None
) -> tuple[State, Snapshot, tuple[str, ...]]:
    snapshot, source = Snapshot.read(folder, old.versions[-1]), old.source
    if data is None:
        frame = snapshot.frame
        settings = updated(old.settings, given, frame.columns)
    else:
        frame, _, settings, source = _read(data, given, reading, old)
    is_same = data is None or file_name("table", frame) == old.versions[-1].table
    if (
        is_same
        and settings.places_like(old.settings)
        and not _bares_copies(settings, old, snapshot)
    ):
        found = old.design_findings
        if set(settings.drop) != set(old.settings.drop):  # they were priced with other columns
            found = [replace(finding, price=None) for finding in found]
        return replace(old, settings=settings, source=source, design_findings=found), snapshot, ()
    placed = place_again(frame, settings, old, folder)
    return _state(placed, settings, source, old), placed.snapshot, placed.events


def _read(
    data: Any, given: Mapping[str, Any], reading: ReadOptions | None, old: State | None
) -> tuple[pl.DataFrame, Array, Settings, Source]:
    """The rows that have a target, and their places in the table."""
    file = path.name if (path := path_of(data)) else None
    if old and reading in (None, ReadOptions()):
        is_again = file == old.source.file
        reading = ReadOptions(**old.source.reading) if is_again else carried(old, None)
    known = {**(asdict(old.settings) if old else {}), **given}
    table = load(data, reading, labels=[known.get(role) for role in ("target", "group", "id")])
    whole = _as_spelt_before(table.frame, old) if old else table.frame
    settings = updated(old.settings if old else None, given, whole.columns)
    has_target = whole[settings.target].is_not_null()
    frame = whole.filter(has_target)
    if frame.height < FEWEST_ROWS:
        raise InputError(
            f"The table has {count(frame.height, 'row')} with a value in {quoted(settings.target)},"
            f" and training, validating and testing need at least {FEWEST_ROWS}. Add rows."
        )
    source = Source(
        table.name,
        file,
        asdict(reading or ReadOptions()),
        callers_feed(data),
        callers_categories(data),
        whole.height - frame.height,
        table.notes,
    )
    return frame, np.flatnonzero(has_target.to_numpy()), settings, source


def carried(state: State, reading: ReadOptions | None) -> ReadOptions:
    """How to read another file: as told, and with the same spellings of a missing value."""
    reading = reading or ReadOptions()
    return replace(
        reading,
        missing=reading.missing or state.source.reading["missing"],
        not_missing=reading.not_missing or state.source.reading["not_missing"],
    )


def _as_spelt_before(frame: pl.DataFrame, old: State) -> pl.DataFrame:
    """A dropped column must stay dropped when the file comes back with `BOAT` for `boat`."""
    absent = {folded(name): name for name in old.columns if name not in frame}
    strangers = [name for name in frame.columns if name not in old.columns]
    return frame.rename({it: absent.pop(folded(it)) for it in strangers if folded(it) in absent})


def _bares_copies(settings: Settings, old: State, snapshot: Snapshot) -> bool:
    """Whether a column that is now dropped was all that told rows in different parts apart."""
    if set(settings.drop) <= set(old.settings.drop):
        return False
    unseen = {settings.target, settings.split_column, *old.ids, *settings.drop}
    content = snapshot.frame[[name for name in old.columns if name not in unseen]]
    return bool(crossing_rows(snapshot, copies_in(content)))


def _state(placed: Placement, settings: Settings, source: Source, old: State | None) -> State:
    earlier, data = list(old.versions) if old else [], placed.snapshot
    split = (earlier[-1].split if earlier else 0) + placed.is_new_split
    version = Version(file_name("table", data.frame), file_name("parts", data.marks), split)
    return State(
        settings,
        source,
        versions=[*(it for it in earlier if it != version), version],
        split=placed.split,
        task=placed.target.task,
        classes=placed.target.classes,
        target_note=placed.target.note,
        columns=data.frame.columns,
        ids=placed.design.ids,
        features=(),
        design_findings=placed.design.findings,
        split_notes=placed.notes,
        findings=old.findings if old else (),
        audited=old.audited if old else "",
    )


def _changes(old: State | None, new: State) -> list[str]:
    events = [] if old else [f"Started with {count(new.rows, 'row')} of {quoted(new.source.name)}."]
    for role, verb in [("drop", "Dropped"), ("accept", "Accepted")]:
        before = getattr(old.settings, role) if old else ()
        if added := [name for name in getattr(new.settings, role) if name not in before]:
            events.append(f"{verb} {listed(added)}.")
    if old and old.split.folds != new.split.folds and old.split.sizes == new.split.sizes:
        events.append("The folds changed, which clears the leaderboard.")
    return events


def _was_started(folder: Path) -> bool:
    """Whether the ledger holds a study, perhaps from a command that ran at the same time."""
    try:
        return ledger.stored_state(folder) is not None
    except StudyError:
        return False
