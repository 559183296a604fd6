"""New rows as a test: what the study has already seen is left out."""

from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Mask
from heldout.core.errors import SealError
from heldout.core.wording import count, option, quoted
from heldout.data.dataset import Dataset
from heldout.data.digests import row_digests
from heldout.data.matching import FEWEST_PAIRS, UNKNOWN, agree, find_again
from heldout.data.near_copies import copies_in
from heldout.data.times import as_times
from heldout.files.labels import label_text
from heldout.files.options import ReadOptions
from heldout.stats.lookup import is_among
from heldout.study.new_rows import read_labelled
from heldout.study.records import State
from heldout.study.revision import Revision
from heldout.study.seal import HeldRows, rows_digest
from heldout.study.store import Store

_RARELY = 0.1


def fresh_rows(
    store: Store, revision: Revision, data: Any, reading: ReadOptions, reopen: str | None
) -> HeldRows:
    state, known = revision.state, revision.experiment.dataset.frame
    frame, notes = read_labelled(revision, data, reading)
    spent = {look.table: look.rows for look in store.looks() if look.table}
    offered, doubtful = frame.height, 0
    for name in [*dict.fromkeys(version.table for version in state.versions), *spent]:
        if spent.get(name) == rows_digest(frame):
            break  # these very rows again: the seal decides
        seen, alike = _seen(frame, store.read_frame(name), state)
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
    if time := state.split.time:
        early = int(np.sum(as_times(frame[time]) < as_times(known[time]).max()))
        notes += [f"{count(early, 'row')} precede the last training row in time."] if early else []
    rows = Dataset(frame, revision.experiment.dataset.roles)
    if not doubtful:
        return HeldRows(rows, True, tuple(notes))
    doubt = (
        f"{doubtful:,} of these rows equal earlier ones, and their few values cannot show whether "
        "they are new, so this counts as a look at the test."
    )
    if reopen is None:
        raise SealError(
            f"{doubt} Add an id column to both tables, or give {option('reopen')} a reason."
        )
    return HeldRows(rows, False, tuple(notes), (doubt,))


def _seen(new: pl.DataFrame, old: pl.DataFrame, state: State) -> tuple[Mask, Mask]:
    """The new rows that are old ones, and those that equal old ones but may do so by chance."""
    target, nobody = state.target, np.zeros(new.height, bool)
    content = [name for name in state.features if name in old.columns and name not in state.ids]
    id = state.settings.id or next(
        (name for name in state.ids if name in new and name in old), None
    )
    matched = find_again(new, old, target, id, state.ids) != UNKNOWN
    if not content or new.is_empty():
        return matched, nobody
    both = pl.concat([old[content], new[content]], how="vertical_relaxed")
    copies = copies_in(both)
    copied = nobody if copies is None else _is_old(copies, old.height)
    distinct = np.arange(old.height)
    if copies is not None:
        distinct = np.unique(copies[: old.height], return_index=True)[1]
    # Old rows may come back with some columns in other units: the rest still give them away.
    steady = [name for name in content if _shared_values(both[name], old.height) > _RARELY]
    if 0 < len(steady) < len(content) and _chance(row_digests(both[steady][distinct])) < _RARELY:
        copied = copied | _same_by(steady, new, old, target)
    digests = row_digests(both)
    equal, chance = _is_old(digests, old.height), _chance(digests[distinct])
    if chance < _RARELY:
        return matched | copied | equal, nobody
    if id is not None:
        return matched | copied, nobody
    is_chance = chance < 0.5 and equal.mean() < chance + _RARELY
    return copied, nobody if is_chance else equal & ~copied


def _same_by(columns: list[str], new: pl.DataFrame, old: pl.DataFrame, target: str) -> Mask:
    """The rows that match on these columns, if their targets do too: next year's days would not."""
    origin = find_again(new[columns], old[columns], target, None, ())
    paired = origin != UNKNOWN
    is_many = paired.sum() >= max(FEWEST_PAIRS, 2 * _RARELY * new.height)
    return np.asarray(paired & (is_many and agree(new[[target]], old[[target]], origin)))


def _shared_values(both: pl.Series, old_rows: int) -> float:
    """The share of a column's new, filled cells that hold an old value."""
    is_old = _is_old(row_digests(both.to_frame()), old_rows)
    filled = both[old_rows:].is_not_null().to_numpy()
    return float(is_old[filled].mean()) if filled.any() else 0.0


def _is_old(labels: Array, old_rows: int) -> Mask:
    """Which of the new rows, which come last, share a label with an old one."""
    return is_among(labels[old_rows:], labels[:old_rows])


def _chance(digests: Array) -> float:
    """How often a row equals another, among rows that are known not to be copies."""
    return float(pl.Series(digests).is_duplicated().to_numpy().mean())
