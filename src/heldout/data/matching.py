"""Finding a table's rows again in an earlier version of it."""

from collections.abc import Collection

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.data.alignment import aligned
from heldout.data.digests import row_digests
from heldout.data.linkage import link, mismatch_by_chance
from heldout.stats.codes import mix

UNKNOWN = -1
_FEWEST_PAIRS = 10
_JUDGED = 5_000
_CHANGED_CELLS = 0.2  # of those that would differ between strangers


def find_again(
    new: pl.DataFrame, old: pl.DataFrame, target: str, id: str | None, ids: Collection[str]
) -> Array:
    """For each new row, the old row that it is, or `UNKNOWN`. No old row is used twice.

    A row is known by `id`, unless the ids were dealt afresh. Else it is known by its values in the
    shared columns: first by all of them, so that equal features pair up by their target, then
    without the target, which may have been mended, then without columns that only number rows.
    The rows that are left are linked by the evidence of the cells that they still share.
    """
    if (origin := by_id(new, old, id)) is not None:
        return origin
    shared = [name for name in new.columns if name in old.columns and name != id]
    features = [name for name in shared if name != target]
    if not features:
        return np.full(new.height, UNKNOWN)
    content = [name for name in features if name not in ids]
    passes = [shared, features, [*content, target], content] if content else [shared, features]
    origin = _paired(new, old, passes[:1])
    if np.count_nonzero(origin != UNKNOWN) == min(new.height, old.height):
        return origin
    new, old = aligned(new[shared], old)
    compared = [*content, target]
    return _with_edited(_paired(new, old, passes), new[compared], old[compared], target)


def by_id(new: pl.DataFrame, old: pl.DataFrame, id: str | None) -> Array | None:
    """Each new row's old row by its id. None without one, or if the ids were dealt afresh."""
    if id is None or id not in new or id not in old:
        return None
    origin, others = _paired(new, old, [[id]]), [n for n in new.columns if n in old and n != id]
    return origin if _agree(new[others], old[others], origin) else None


def _with_edited(origin: Array, new: pl.DataFrame, old: pl.DataFrame, target: str) -> Array:
    lost, free = np.flatnonzero(origin == UNKNOWN), np.setdiff1d(np.arange(old.height), origin)
    if len(lost) and len(free):
        links = link(new[lost], old, target)
        sure = np.flatnonzero(links.sure)
        sure = sure[np.argsort(-links.weight[sure], kind="stable")]
        # The surest claim comes first, and a later one gets a copy of that old row if one is free.
        claimed = _paired(old[links.nearest[sure]], old[free], [old.columns])
        origin[lost[sure[claimed != UNKNOWN]]] = free[claimed[claimed != UNKNOWN]]
    return origin


def _agree(new: pl.DataFrame, old: pl.DataFrame, origin: Array) -> bool:
    """Whether paired rows agree, in some column, far more often than chance would."""
    here = np.flatnonzero(origin != UNKNOWN)[:_JUDGED]
    if len(here) < _FEWEST_PAIRS:
        return True
    for name in new.columns:
        ours, theirs = row_digests(new[[name]][here]), row_digests(old[[name]][origin[here]])
        if np.mean(ours != theirs) < _CHANGED_CELLS * mismatch_by_chance(theirs):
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
    digests = row_digests(frame)
    order, turns = np.argsort(digests, kind="stable"), np.empty(len(digests), np.uint64)
    turns[order] = np.arange(len(order)) - np.searchsorted(digests[order], digests[order])
    return np.asarray(digests + mix(turns))
