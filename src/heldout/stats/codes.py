"""Labels as small whole numbers, and quick ways to count and group by them."""

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Integers

_SHORT = 20_000  # up to here, sorting every row is quicker than looking each one up


def sorted_codes(series: pl.Series) -> Integers:
    """Each value's place in sorted order, from 1. Missing is 0."""
    if series.has_nulls():
        places = np.zeros(len(series), np.intp)
        places[series.is_not_null().to_numpy()] = sorted_codes(series.drop_nulls())
        return places
    if series.dtype != pl.String and len(series) <= _SHORT:
        return np.asarray(np.unique(series.to_numpy(), return_inverse=True)[1] + 1)
    return series.unique().sort().search_sorted(series, "right").to_numpy().astype(np.intp)


def group_labels(series: pl.Series) -> Integers:
    """A label a row. Rows with no value are strangers to each other."""
    labels = sorted_codes(series)
    return np.where(labels == 0, labels.max() + 1 + np.arange(len(labels)), labels)


def dense(labels: Array) -> Integers:
    """Labels as 0, 1, 2... in sorted order."""
    return np.unique(labels, return_inverse=True)[1]


def first_rows(labels: Array) -> Integers:
    """For each row, the first row that has its label."""
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    return firsts[codes]


def compact(labels: Array) -> Array:
    """Labels that are small enough to index an array."""
    if len(labels) and not 0 <= labels.min() <= labels.max() < 4 * len(labels):
        return dense(labels)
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


def rows_by_code(codes: Integers) -> dict[int, Array]:
    sizes = np.bincount(codes)
    narrow = codes.astype(np.min_scalar_type(len(sizes)))  # NumPy sorts short integers by radix
    pieces = np.split(np.argsort(narrow, kind="stable"), sizes.cumsum()[:-1])
    return {code: rows for code, rows in enumerate(pieces) if len(rows)}


def mix(values: Array) -> Array:
    """SplitMix64's output function: every bit of a uint64 stirs every bit of the result."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values


def components(pairs: Array, size: int) -> Integers:
    """A label for each of `size` items, shared by those that the 2 × n pairs join."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs[0]), bool), tuple(pairs)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def linked(one: Array | None, other: Array | None) -> Array | None:
    """A number a row, shared by rows that either labelling joins. None if neither is given."""
    if one is None or other is None:
        labels = other if one is None else one
        return None if labels is None else renumbered(labels)
    one, other = compact(one), compact(other)
    anchor = np.zeros(int(other.max(initial=0)) + 1, np.int32)
    anchor[other] = one  # any first label of each second one
    apart = anchor[other] != one
    pairs = np.stack([one[apart], anchor[other[apart]]])
    del anchor
    return renumbered(components(pairs, int(one.max(initial=0)) + 1)[one])
