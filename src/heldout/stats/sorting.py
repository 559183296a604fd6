"""Sorting some of a long column's rows, alone or with their weights."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from heldout.core.arrays import Array, Floats, Mask
from heldout.stats.chunks import CHUNK, in_threads

_TINY = 1e-300  # keeps a zero's key from being subnormal, which some processors take for zero


def sorted_where(values: Array, marks: Mask, mark: bool) -> Array:
    """`np.sort(values[marks == mark])`, without a mask or an index as long as the column."""
    return _sorted(marks, mark, values.dtype, values.take)


def sorted_with_weights(
    values: Array, weights: Floats, marks: Mask, mark: bool
) -> tuple[Array, Floats]:
    """The same values, and the running sum of their weights from 0."""
    # Each row's number replaces the last bits of its value, so that a plain sort will do: several
    # times as fast as `argsort`. That leaves only near neighbours out of order.
    low = (1 << len(values).bit_length()) - 1

    def keyed(rows: Array) -> Floats:
        bits = np.add(values.take(rows), _TINY, dtype=np.float64).view(np.int64)
        bits &= ~low
        bits |= rows
        return bits.view(np.float64)

    keys = _sorted(marks, mark, np.float64, keyed)
    # Each piece of the keys is read once, so values of their size can take their place.
    ordered = keys.view(values.dtype) if values.itemsize == 8 else np.empty(len(keys), values.dtype)
    running = np.zeros(len(keys) + 1)

    def fetch(piece: slice) -> None:
        rows = keys[piece].view(np.int64) & low
        # Any mode but the default spares a check of each index and a copy of `out`.
        nearly, their_weights = values.take(rows, mode="wrap"), weights.take(rows, mode="wrap")
        mended = nearly.argsort(kind="stable")
        nearly.take(mended, out=ordered[piece], mode="wrap")
        their_weights.take(mended, out=running[1:][piece], mode="wrap")

    # No piece ends among near neighbours. Below zero, the least of them has all its last bits set.
    cuts = keys[::CHUNK].view(np.int64)
    least = np.minimum((cuts & ~low).view(np.float64), (cuts | low).view(np.float64))
    edges = [*keys.searchsorted(least), len(keys)]
    in_threads(fetch, [slice(*ends) for ends in pairwise(edges)], len(keys))
    return ordered, running.cumsum(out=running)


def _sorted(marks: Mask, mark: bool, dtype: Any, read: Callable[[Array], Array]) -> Array:
    """What `read` gives for the numbers of the rows that have the mark, in rising order."""
    marked = np.count_nonzero(marks)
    picked, filled = np.empty(marked if mark else len(marks) - marked, dtype), 0
    for start in range(0, len(marks), CHUNK):
        (rows,) = (marks[start : start + CHUNK] == mark).nonzero()
        rows += start
        picked[filled : filled + len(rows)] = read(rows)
        filled += len(rows)
    picked.sort()
    return picked


def run_edges(ordered: Array) -> Array:
    """Where each run of equal values starts, and then the number of values."""
    opens = np.empty(len(ordered) + 1, bool)
    opens[0] = opens[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=opens[1:-1])
    return opens.nonzero()[0]


def distinct(ordered: Array) -> Array:
    return ordered.take(run_edges(ordered)[:-1])
