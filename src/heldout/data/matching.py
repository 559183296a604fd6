"""Finding a table's rows again in an earlier version of it."""

from collections.abc import Collection

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.data.digests import row_digests
from heldout.stats.codes import mix

UNKNOWN = -1
FEWEST_PAIRS = 10
_JUDGED = 5_000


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
