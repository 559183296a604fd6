"""Rows that must not be parted: a group, a set of copies, and groups that copies join."""

import numpy as np

from heldout.core.arrays import Array
from heldout.data.parts import UNUSED, earliest_parts
from heldout.stats.codes import compact, counts_of, linked, renumbered

NEW = -1  # the part of a row that has none yet
_LARGEST_UNIT = 0.05  # of the rows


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
    home = earliest_parts(parts, units)
    if known is not None:
        settled = settled_parts(units, known)
        home = np.where(known != NEW, known, np.where(settled == NEW, home, settled))
    return np.where(parts == home, parts, np.int8(UNUSED))
