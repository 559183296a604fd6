"""New rows as a test: what the study has already seen is left out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Mask
from heldout.core.errors import SealError
from heldout.core.wording import count, option, quoted
from heldout.data.alignment import aligned
from heldout.data.dataset import Dataset
from heldout.data.digests import rows_digest
from heldout.data.keys import group_values, key_columns, time_values
from heldout.data.linkage import link
from heldout.data.matching import UNKNOWN, by_id
from heldout.data.near_copies import copies_in
from heldout.data.times import as_times
from heldout.files.labels import label_text
from heldout.files.options import ReadOptions
from heldout.stats.lookup import is_among
from heldout.study.entrants import HeldRows
from heldout.study.new_rows import read_labelled
from heldout.study.records import State
from heldout.study.revision import Revision
from heldout.study.store import Store


def fresh_rows(
    store: Store,
    revision: Revision,
    data: Any,
    reading: ReadOptions,
    reopen: str | None,
    foreign: Sequence[pl.DataFrame] = (),
) -> HeldRows:
    """`foreign` are the rows that another study's model has learnt from."""
    state, known = revision.state, revision.experiment.dataset.frame
    frame, notes = read_labelled(revision, data, reading)
    spent = {look.table: look.rows for look in store.looks() if look.table}
    offered, doubtful = frame.height, 0
    frame = frame.filter(~_learnt(frame, foreign, state))
    for name in [*dict.fromkeys(version.table for version in state.versions), *spent]:
        if spent.get(name) == rows_digest(frame):
            break  # these very rows again: the seal decides
        seen, alike = _seen(frame, store.read_frame(name), state)
        doubtful = max(doubtful, alike)
        frame = frame.filter(~(seen | _of_known_groups(frame, known, state)))
    who = "this study or the other" if foreign else "the study"
    whose = f", or their {quoted(state.split.group)}" if state.split.group else ""
    if frame.is_empty():
        raise SealError(
            f"{who.capitalize()} has already seen all {count(offered, 'row')}{whose}, so they "
            "are no clean test. Give rows that it has never seen."
        )
    if frame.height < offered:
        notes.append(
            f"Left out {count(offered - frame.height, 'row')}: {who} has seen them{whose}."
        )
    if time := state.split.time:
        # Together, so that two-digit years are in one century.
        columns = key_columns(time, known.columns)
        both = pl.concat([frame[columns], known[columns]], how="vertical_relaxed")
        now, then = np.split(as_times(time_values(both, time)), [frame.height])
        early = int(np.sum(now < then.max()))
        notes += [f"{count(early, 'row')} precede the last training row in time."] if early else []
    rows = Dataset(frame, revision.experiment.dataset.roles)
    rows = rows.in_blocks() if state.split.strategy == "blocks" else rows
    if not doubtful:
        return HeldRows(rows, True, tuple(notes))
    doubt = (
        f"{doubtful:,} of these rows match earlier ones, and their few values cannot show whether "
        "they are new, so this counts as a look at the test."
    )
    if reopen is None:
        raise SealError(
            f"{doubt} Add an id column to both tables, or give {option('reopen')} a reason."
        )
    return HeldRows(rows, False, tuple(notes), (doubt,))


def unseen_test_rows(test: Dataset, state: State, learnt: Sequence[pl.DataFrame]) -> HeldRows:
    """The study's own test rows, less those that an earlier model has learnt from."""
    if not (seen := _learnt(test.frame, learnt, state)).any():
        return HeldRows(test)
    if seen.all():
        raise SealError(
            f"One of these models has learnt from all {count(len(seen), 'test row')}. "
            f"Give rows that neither has seen with {option('data')}."
        )
    note = f"Left out {count(int(seen.sum()), 'test row')} that a model here has learnt from."
    return HeldRows(test.take(np.flatnonzero(~seen)), notes=(note,), is_subset=True)


def _learnt(new: pl.DataFrame, learnt: Sequence[pl.DataFrame], state: State) -> Mask:
    seen = np.zeros(new.height, bool)
    for old in learnt:
        seen |= _seen(new, old, state)[0] | _of_known_groups(new, old, state)
    return seen


def _of_known_groups(new: pl.DataFrame, old: pl.DataFrame, state: State) -> Mask:
    group = state.split.group
    if not (group and new.height and set(key_columns(group, new.columns)) <= set(old.columns)):
        return np.zeros(new.height, bool)
    trained = label_text(group_values(old, group)).unique().implode()
    return label_text(group_values(new, group)).is_in(trained).fill_null(False).to_numpy()


def _seen(new: pl.DataFrame, old: pl.DataFrame, state: State) -> tuple[Mask, int]:
    """The new rows that are old ones, and how many more match old ones, perhaps by chance."""
    target = state.target
    content = [name for name in state.features if name in old.columns and name not in state.ids]
    id = state.settings.id or next(
        (name for name in state.ids if name in new and name in old), None
    )
    named = by_id(new, old, id)
    seen = np.zeros(new.height, bool) if named is None else named != UNKNOWN
    if not content or new.is_empty():
        return seen, 0
    copies = copies_in(pl.concat([old[content], new[content]], how="vertical_relaxed"))
    if copies is not None:
        seen |= is_among(copies[old.height :], copies[: old.height])
    ours, theirs = aligned(new[[*content, target]], old)
    links = link(ours.filter(~seen), theirs, target)
    seen[~seen] = links.sure
    return seen, int(links.doubtful.sum()) if named is None else 0
