"""New rows as a test: what the study has already seen is left out."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Mask
from heldout.core.errors import InputError, SealError
from heldout.core.wording import count, option, quoted
from heldout.splits.parts import TEST
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.looks import rows_digest
from heldout.study.marking import Paper
from heldout.study.recognition import UNKNOWN, find_again
from heldout.study.records import State
from heldout.study.snapshot import Snapshot, read_frame
from heldout.tables.columns import folded
from heldout.tables.copies import find_copies
from heldout.tables.dates import as_times
from heldout.tables.labels import label_text
from heldout.tables.load import column_names, load
from heldout.tables.options import ReadOptions


def fresh_paper(folder: Path, bench: Bench, data: Any, reading: ReadOptions) -> Paper:
    state, known = bench.state, bench.data.frame
    frame, notes = _read(bench, data, reading)
    with ledger.opened(folder) as book:
        spent = {look.table: look.rows for look in book.looks() if look.table}
    offered, doubtful = frame.height, 0
    for name in [*dict.fromkeys(it.table for it in state.versions), *spent]:
        if spent.get(name) == rows_digest(frame, state):
            break  # these very rows again: the seal decides
        seen, alike = _seen(frame, read_frame(folder, name), state)
        frame, doubtful = frame.filter(~seen), max(doubtful, int(alike.sum()))
        if (group := state.split.group) and frame.height:
            trained = label_text(known[group]).unique().implode()
            frame = frame.filter(~label_text(frame[group]).is_in(trained).fill_null(False))
    whose = f", or their {quoted(state.split.group)}" if state.split.group else ""
    if frame.is_empty():
        raise SealError(
            f"The study has already seen all {count(offered, 'row')}{whose}, so they are no clean "
            "test. Give rows that it has never seen."
        )
    if frame.height < offered:
        notes.append(
            f"Left out {count(offered - frame.height, 'row')}: the study has seen them{whose}."
        )
    if (time := state.split.time) and (
        early := as_times(frame[time]) < as_times(known[time]).max()
    ).any():
        notes.append(f"{count(int(early.sum()), 'row')} precede the last training row in time.")
    is_fresh = 2 * doubtful <= frame.height
    if not is_fresh:
        notes.append(
            f"{doubtful:,} of these rows equal earlier ones, and their few values cannot show "
            f"whether they are new, so this counts as a look at the test. {option('id')} can tell."
        )
    rows = Snapshot(frame, np.full(frame.height, TEST), None, np.arange(frame.height))
    return Paper(rows, is_fresh, tuple(notes))


def _read(bench: Bench, data: Any, reading: ReadOptions) -> tuple[pl.DataFrame, list[str]]:
    """The new rows that have a target, under the study's own column names and types."""
    state, known = bench.state, bench.data.frame
    target, split = state.settings.target, state.split
    needed = {target, *state.features, split.group, split.time, state.settings.id}
    present = {folded(name) for name in column_names(data, reading)}
    names = [name for name in known.columns if name in needed or folded(name) in present]
    like = {name: kind for name, kind in known.schema.items() if name in needed}
    table = load(data, reading, columns=names, labels=[target, split.group], like=like)
    frame = table.frame.rename(dict(zip(table.frame.columns, names, strict=True)))
    frame = frame.filter(frame[target].is_not_null())
    lacking = table.frame.height - frame.height
    notes = [f"Set aside {count(lacking, 'row')} without a target."] if lacking else []
    if frame.is_empty():
        raise InputError(
            f"No new row has a value in {quoted(target)}. To only predict, use `predict`."
        )
    return frame, [*table.notes, *notes]


def _seen(new: pl.DataFrame, old: pl.DataFrame, state: State) -> tuple[Mask, Mask]:
    """The new rows that are old ones, and those that equal old ones but may do so by chance."""
    target, id = state.settings.target, state.settings.id
    matched = find_again(new, old, target, id, state.ids) != UNKNOWN
    content = [name for name in state.features if name in old.columns]
    if id is not None or not matched.any() or not content:
        return matched, np.zeros(new.height, bool)
    copies = find_copies(pl.concat([old[content], new[content]], how="vertical_relaxed"))
    certain = np.zeros(new.height, bool) if copies is None else copies[old.height :] < old.height
    return certain, matched & ~certain
