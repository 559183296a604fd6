"""Rows that must not be parted: a group, a set of copies, and groups that copies join."""

import numpy as np

from heldout.core.arrays import Array
from heldout.data.parts import UNUSED

NEW = -1  # the part of a row that has none yet
_LARGEST_UNIT = 0.05  # of the rows


def compact(labels: Array) -> Array:
    """Labels that are small enough to index an array."""
    if len(labels) and not 0 <= labels.min() <= labels.max() < 4 * len(labels):
        return np.unique(labels, return_inverse=True)[1]
    return labels


def counts_of(codes: Array, size: int = 0, kind: type[np.int32 | np.int64] = np.int64) -> Array:
    """`np.bincount`, without its 64-bit copy of the codes."""
    counts = np.zeros(max(size, int(codes.max(initial=0)) + 1), kind)
    np.add.at(counts, codes, kind(1))
    return counts


def renumbered(labels: Array) -> Array:
    """Labels as 0, 1, 2... in order of first appearance, so that their spelling decides nothing."""
    labels, rows = compact(labels), np.arange(len(labels) + 1, dtype=np.int32)
    first = np.full(int(labels.max(initial=0)) + 1, len(labels), np.int32)
    np.minimum.at(first, labels, rows[:-1])
    rows[:] = 0  # reused, as it may be 400 MB
    rows[first] = 1
    first = np.cumsum(rows, out=rows)[first] - 1
    del rows
    return np.asarray(first[labels])


def linked(groups: Array | None, copies: Array | None) -> Array | None:
    """A unit's number for each row; None where every row stands alone."""
    if groups is None or copies is None:
        labels = copies if groups is None else groups
        return None if labels is None else renumbered(labels)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups, copies = compact(groups), compact(copies)
    anchor = np.zeros(int(copies.max(initial=0)) + 1, np.int32)
    anchor[copies] = groups  # any one group of each set of copies
    apart = anchor[copies] != groups
    edges = (np.ones(apart.sum(), bool), (groups[apart], anchor[copies[apart]]))
    graph = coo_array(edges, shape=(int(groups.max(initial=0)) + 1,) * 2)
    del anchor
    return renumbered(connected_components(graph, directed=False)[1][groups])


def whole_units(groups: Array | None, copies: Array | None, bins: int) -> Array | None:
    """What to deal into this many bins: as `linked`, unless that would fuse the groups.

    A few stray copies can chain large groups into one. Then the groups are dealt alone, and the
    caller sets aside the copies that cross.
    """
    units = linked(groups, copies)
    if units is None or groups is None or copies is None:
        return units
    sizes = counts_of(units)
    bearable = max(2 * counts_of(compact(groups)).max(initial=0), _LARGEST_UNIT * len(groups))
    return units if len(sizes) >= bins and sizes.max() <= bearable else renumbered(groups)


def following(units: Array | None, known: Array) -> Array:
    """`known`, with each new row in the part that its unit is already in."""
    return known if units is None else np.where(known == NEW, settled_parts(units, known), known)


def settled_parts(units: Array, known: Array) -> Array:
    """For each row, the part that its unit is already in: NEW if none, UNUSED if several."""
    parts = np.full(int(units.max(initial=0)) + 1, NEW, np.int8)
    for part in range(UNUSED):
        here = units[known == part]
        parts[here] = np.where(parts[here] == NEW, part, UNUSED)
    return np.asarray(parts[units])


def without_crossings(parts: Array, labels: Array | None, known: Array | None = None) -> Array:
    """Set aside the rows whose label is also in an earlier part, or is known to be in another."""
    if labels is None:
        return parts
    units = compact(labels)
    earliest = np.full(int(units.max(initial=0)) + 1, UNUSED, np.int8)
    np.minimum.at(earliest, units, parts)
    home = earliest[units]
    if known is not None:
        settled = settled_parts(units, known)
        home = np.where(known != NEW, known, np.where(settled == NEW, home, settled))
    return np.where(parts == home, parts, np.int8(UNUSED))


def count_crossings(parts: Array, labels: Array | None) -> int:
    """The held-out rows whose label is also in an earlier part."""
    return int(np.count_nonzero(without_crossings(parts, labels) != parts))
