"""Long texts that are the same but for a few words, found by MinHash."""

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Integers

_FEWEST_WORDS = 8
_SHARED = 0.6  # of two texts' word pairs
_BANDS, _HASHES_A_BAND = 10, 2
_LARGEST_SET = 50  # more texts than this that are all alike come from a template
_LONG, _VARIED = 0.2, 0.3  # the least share of long cells, and of different ones among those
_BOILERPLATE = 0.02  # of the texts
_GLANCE = 2_000
_NONE = np.empty((2, 0), np.intp)


def reworded_pairs(series: pl.Series) -> Integers:
    """Pairs of rows, as a 2 × n array."""
    if not (series.str.len_bytes() >= 2 * _FEWEST_WORDS - 1).any():
        return _NONE
    glance = series.gather_every(max(1, len(series) // _GLANCE)).drop_nulls()
    long = glance.filter(glance.str.count_matches(r"\w+") >= _FEWEST_WORDS)
    if len(long) <= _LONG * len(glance) or long.n_unique() < _VARIED * len(long):
        return _NONE
    words = series.str.to_lowercase().str.extract_all(r"\w+")
    lengths = words.list.len().fill_null(0).to_numpy().astype(np.intp)
    rows = np.flatnonzero(lengths >= _FEWEST_WORDS)
    ends = lengths[rows].cumsum()
    hashes = words.gather(rows).explode().hash().to_numpy()
    shingles = np.delete(hashes[:-1] * np.uint64(31) + hashes[1:], ends[:-1] - 1)
    owners: Integers = np.repeat(np.arange(len(rows)), lengths[rows] - 1)
    shingles, owners = _without_boilerplate(shingles, owners, len(rows))
    if not len(owners):
        return _NONE
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    pairs = _candidates(shingles, starts)
    sets = pl.DataFrame({"owner": owners, "shingle": shingles})
    lists = sets.group_by("owner", maintain_order=True).agg("shingle")["shingle"]
    one, other = lists.gather(pairs[0]), lists.gather(pairs[1])
    shared = one.list.set_intersection(other).list.len().to_numpy()
    either = one.list.set_union(other).list.len().to_numpy()
    alike = (shared >= _SHARED * either) & (shared >= _FEWEST_WORDS - 3)
    alike_rows: Integers = rows[owners[starts]][pairs[:, alike]]
    return alike_rows


def _without_boilerplate(shingles: Array, owners: Integers, texts: int) -> tuple[Array, Integers]:
    """Leave out word pairs so common that they say nothing about one text."""
    buckets = (shingles >> np.uint64(42)).astype(np.intp)
    rare = np.bincount(buckets)[buckets] <= max(10, _BOILERPLATE * texts)
    return shingles[rare], owners[rare]


def _candidates(shingles: Array, starts: Integers) -> Integers:
    """Texts that agree on a whole band of minimum hashes, each paired with the next such."""
    random = np.random.default_rng(0)
    short = (shingles >> np.uint64(32)).astype(np.uint32)
    links = []
    for _ in range(_BANDS):
        key = np.zeros(len(starts), np.uint64)
        for odd in random.integers(2**32, size=_HASHES_A_BAND, dtype=np.uint32) | np.uint32(1):
            key = key << np.uint64(32) | np.minimum.reduceat(short * odd, starts)
        order = np.argsort(key, kind="stable")
        sets = np.cumsum(np.diff(key[order], prepend=key[order[:1]]) != 0)
        linked = (np.diff(sets) == 0) & (np.bincount(sets)[sets[1:]] <= _LARGEST_SET)
        links.append(order[:-1][linked] * len(starts) + order[1:][linked])
    return np.stack(np.divmod(np.unique(np.concatenate(links)), len(starts)))
