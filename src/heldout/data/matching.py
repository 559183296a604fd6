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
    shared columns: first by all of them, then without columns that only number rows, then by the
    evidence of the cells that were not edited, and last without a target that may have been mended.
    """
    if (origin := by_id(new, old, id)) is not None:
        return origin
    shared = [name for name in new.columns if name in old.columns and name != id]
    features = [name for name in shared if name != target]
    if not features:
        return np.full(new.height, UNKNOWN)
    origin = _paired(new[shared], old[shared])
    if np.count_nonzero(origin != UNKNOWN) == min(new.height, old.height):
        return origin
    content = [name for name in features if name not in ids] or features
    new, old = aligned(new[shared], old)
    origin, rows = np.full(new.height, UNKNOWN), np.arange(old.height)
    for columns, is_exact in [
        (shared, True),
        ([*content, target], True),
        ([*content, target], False),
        (features, True),
        (content, True),
    ]:
        lost, free = np.flatnonzero(origin == UNKNOWN), np.flatnonzero(~np.isin(rows, origin))
        if len(lost) and len(free):
            ours, theirs = new[columns][lost], old[columns]
            pairs = _paired(ours, theirs[free]) if is_exact else _edited(ours, theirs, free, target)
            origin[lost[pairs != UNKNOWN]] = free[pairs[pairs != UNKNOWN]]
    return origin


def by_id(new: pl.DataFrame, old: pl.DataFrame, id: str | None) -> Array | None:
    """Each new row's old row by its id. None without one, or if the ids were dealt afresh."""
    if id is None or id not in new or id not in old:
        return None
    origin, others = _paired(new[[id]], old[[id]]), [n for n in new.columns if n in old and n != id]
    return origin if _agree(new[others], old[others], origin) else None


def _edited(new: pl.DataFrame, old: pl.DataFrame, free: Array, target: str) -> Array:
    """Each row's place among the `free` old rows. The others still show what chance does."""
    links, origin = link(new, old, target), np.full(new.height, UNKNOWN)
    sure = np.flatnonzero(links.sure)
    sure = sure[np.argsort(-links.weight[sure], kind="stable")]
    # The surest claim comes first, and a later one gets a copy of that old row if one is free.
    origin[sure] = _paired(old[links.nearest[sure]], old[free])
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


def _paired(new: pl.DataFrame, old: pl.DataFrame) -> Array:
    origin = np.full(new.height, UNKNOWN)
    _, here, there = np.intersect1d(_keys(new), _keys(old), assume_unique=True, return_indices=True)
    origin[here] = there
    return origin


def _keys(frame: pl.DataFrame) -> Array:
    """A digest a row, with equal rows told apart by their turn."""
    digests = row_digests(frame)
    order, turns = np.argsort(digests, kind="stable"), np.empty(len(digests), np.uint64)
    turns[order] = np.arange(len(order)) - np.searchsorted(digests[order], digests[order])
    return np.asarray(digests + mix(turns))
