"""Finding rows again: in an earlier table, or as copies in another part."""

from collections.abc import Collection

import numpy as np
import polars as pl

from heldout.checks.near_duplicates import find_near_copies
from heldout.core.arrays import Array
from heldout.data.copies import find_copies
from heldout.data.digests import mix, row_digests
from heldout.data.parts import TEST, TRAIN
from heldout.splits.links import count_crossings
from heldout.study.snapshot import Snapshot

UNKNOWN = -1
FEWEST_PAIRS = 10
_JUDGED = 5_000
_TOLERATED = 0.05  # of the held-out rows: a few chance matches do not justify a new split


def find_again(
    new: pl.DataFrame, old: pl.DataFrame, target: str, id: str | None, ids: Collection[str]
) -> Array:
    """For each new row, the old row that it is, or `UNKNOWN`. No old row is used twice.

    A row is known by `id`, unless the ids were dealt afresh. Else it is known by its values in the
    shared columns: first by all of them, so that equal features pair up by their target, then
    without the target, which may have been mended, then without columns that only number rows.
    """
    shared = [name for name in new.columns if name in old.columns]
    if id is not None and id in shared:
        shared.remove(id)
        origin = _paired(new, old, [[id]])
        if agree(new[shared], old[shared], origin):
            return origin
    features = [name for name in shared if name != target]
    content = [name for name in features if name not in ids]
    passes = [shared, features, [*content, target], content] if content else [shared, features]
    return _paired(new, old, passes if features else [])


def copies_in(features: pl.DataFrame) -> Array | None:
    """A label a row, shared by exact and near copies."""
    return find_near_copies(features, find_copies(features))[0] if features.width else None


def crossing_rows(data: Snapshot, copies: Array | None) -> int:
    """The held-out rows that have a copy in an earlier part, if they are enough to matter."""
    crossing = count_crossings(data.parts, copies)
    held = np.count_nonzero((data.parts > TRAIN) & (data.parts <= TEST))
    return crossing if crossing > max(2, _TOLERATED * held) else 0


def agree(new: pl.DataFrame, old: pl.DataFrame, origin: Array) -> bool:
    """Whether paired rows agree, in some column, far more often than chance would."""
    here = np.flatnonzero(origin != UNKNOWN)[:_JUDGED]
    if len(here) < FEWEST_PAIRS:
        return True
    for name in new.columns:
        ours, theirs = row_digests(new[[name]][here]), row_digests(old[[name]][origin[here]])
        shares = np.unique(theirs, return_counts=True)[1] / len(here)
        if np.mean(ours != theirs) < 0.2 * (1 - np.sum(shares**2)):
            return True
    return False


def _paired(new: pl.DataFrame, old: pl.DataFrame, passes: list[list[str]]) -> Array:
    origin = np.full(new.height, UNKNOWN)
    free = np.ones(old.height, bool)
    for columns in dict.fromkeys(map(tuple, passes)):
        lost, left = np.flatnonzero(origin == UNKNOWN), np.flatnonzero(free)
        if not len(lost) or not len(left):
            break
        keys, known = _keys(new[list(columns)][lost]), _keys(old[list(columns)][left])
        _, here, there = np.intersect1d(keys, known, assume_unique=True, return_indices=True)
        origin[lost[here]] = left[there]
        free[left[there]] = False
    return origin


def _keys(frame: pl.DataFrame) -> Array:
    """A digest a row, with equal rows told apart by their turn."""
    rows = pl.DataFrame({"digest": row_digests(frame)})
    turns = rows.select(pl.int_range(pl.len(), dtype=pl.UInt64).over("digest")).to_series()
    return np.asarray(rows["digest"].to_numpy() + mix(turns.to_numpy()))
