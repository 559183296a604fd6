"""Finding identical rows: hash, sort, then compare the candidates cell by cell."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.stats.chunks import CHUNK, in_chunks, in_threads

Features = pl.DataFrame | pl.LazyFrame


class Runs:
    """The sets of rows that share a hash."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        self.features, self.seed = features, seed
        self.total: int = features.lazy().select(pl.len()).collect().item()
        bits = np.uint64(self.total.bit_length())
        # With the row's number in the low bits of its hash, a sort does the work of an argsort.
        keys, done = np.empty(self.total, np.uint64), 0
        as_before = np.zeros(self.total + 1, bool)

        def hash_into(own: Array, first: int, batch: pl.DataFrame, rows: slice) -> None:
            part, first = own[rows], first + rows.start
            np.left_shift(batch[rows].hash_rows(seed).to_numpy(), bits, out=part)
            part |= np.arange(first, first + len(part), dtype=np.uint64)

        def compare(rows: slice) -> None:
            hashes = keys[rows.start : rows.stop + 1] >> bits
            as_before[rows.start + 1 : rows.start + len(hashes)] = hashes[1:] == hashes[:-1]

        for batch in _batches(features):
            own = keys[done : done + batch.height]
            in_chunks(partial(hash_into, own, done, batch), batch.height)
            done += batch.height
        if self.total:
            keys.partition(self.total // 2)
        in_threads(np.ndarray.sort, np.split(keys, [self.total // 2]), self.total)
        in_chunks(compare, self.total)
        edges = np.flatnonzero(as_before[1:] != as_before[:-1])
        self.starts, self.sizes = edges[::2], edges[1::2] - edges[::2] + 1
        keys &= (np.uint64(1) << bits) - np.uint64(1)
        self.rows = keys.view(np.int64)

    @property
    def firsts(self) -> Array:
        return np.asarray(self.rows[self.starts])

    def keep(self, kept: Array) -> None:
        self.starts, self.sizes = self.starts[kept], self.sizes[kept]

    def verified(self) -> tuple[Array, Array]:
        """The rows that equal an earlier one, and the first that each equals."""
        extra = self.sizes - 1
        starts = np.repeat(self.starts, extra)
        steps = np.arange(1, len(starts) + 1) - np.repeat(np.cumsum(extra) - extra, extra)
        repeats, firsts = self.rows[starts + steps], self.rows[starts]
        if not len(repeats):
            return repeats, firsts
        del self.rows
        # In row order, memory is read forwards.
        in_order = np.sort(repeats << 32 | firsts)
        repeats, firsts = in_order >> 32, in_order & 0xFFFFFFFF
        pairs = take_rows(self.features, np.concatenate([repeats, firsts]))
        same = np.ones(len(repeats), bool)
        for column in pairs.iter_columns():
            same &= column[: len(repeats)].eq_missing(column[len(repeats) :]).to_numpy()
        # Rows that only share a hash with the first may still equal each other.
        others = np.flatnonzero(~same)
        again, again_firsts = Runs(pairs[others], self.seed + 1).verified()
        firsts[others[again]] = repeats[others[again_firsts]]
        same[others[again]] = True
        return repeats[same], firsts[same]


def _batches(features: Features) -> Iterable[pl.DataFrame]:
    if isinstance(features, pl.DataFrame):
        return [features]
    return features.collect_batches(chunk_size=CHUNK, maintain_order=True)


def take_rows(features: Features, rows: Array) -> pl.DataFrame:
    if isinstance(features, pl.DataFrame):
        return features[rows]
    wanted, places = np.unique(rows, return_inverse=True)
    found, done = [], 0
    for batch in _batches(features):
        low, high = np.searchsorted(wanted, [done, done + batch.height])
        picked = batch[wanted[low:high] - done]
        # A gathered string would keep its whole batch's text alive.
        found.append(picked.with_columns(pl.col(pl.String) + ""))
        done += batch.height
    held: pl.DataFrame = pl.concat(found)[places]
    return held
