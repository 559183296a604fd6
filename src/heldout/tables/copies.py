"""Identical rows that chance cannot explain."""

import math

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.tables.digests import mix

_CHANCE = 0.01  # identical rows are copies where fewer than this many are expected
_SAMPLE = 100_000  # rows from which the values' frequencies are taken
_COMPARED_COLUMNS = 30

Features = pl.DataFrame | pl.LazyFrame


def find_copies(features: Features) -> Array | None:
    """A label a row, shared by copies: the number of the first of them. None if there are none.

    Rows that merely coincide keep their own labels. The caller leaves out the target and ids.
    A lazy frame is streamed, and only its repeated rows and a sample are held.
    """
    if not features.collect_schema():
        return None
    total, repeats, firsts = identical_rows(features)
    if not len(repeats):
        return None
    extra = np.bincount(firsts)
    originals = np.flatnonzero(extra)
    copied = np.zeros(len(extra), bool)
    copied[originals] = _are_copies(features, total, originals, extra[originals] + 1)
    kept = copied[firsts]
    if not kept.any():
        return None
    labels = np.arange(total, dtype=np.int32 if total < 2**31 else np.int64)
    labels[repeats[kept]] = firsts[kept]
    return labels


def identical_rows(features: Features, seed: int = 0) -> tuple[int, Array, Array]:
    """The number of rows, the rows that equal an earlier one, and the first that each equals."""
    total, repeats, firsts = _same_hash(features, seed)
    if not len(repeats):
        return total, repeats, firsts
    pairs = _take(features, np.concatenate([repeats, firsts]))
    same = np.ones(len(repeats), bool)
    for column in pairs.iter_columns():
        same &= column[: len(repeats)].eq_missing(column[len(repeats) :]).to_numpy()
    # Rows that only share a hash with the first may still equal each other.
    others = np.flatnonzero(~same)
    _, again, again_firsts = identical_rows(pairs[others], seed + 1)
    firsts[others[again]] = repeats[others[again_firsts]]
    same[others[again]] = True
    return total, repeats[same], firsts[same]


def _same_hash(features: Features, seed: int) -> tuple[int, Array, Array]:
    total = features.lazy().select(pl.len()).collect().item()
    bits = np.uint64(total.bit_length())
    # With its row's number in the low bits of each hash, a plain sort does the work of an argsort.
    keys = np.arange(total, dtype=np.uint64)
    hashes = features.lazy().select(pl.struct(pl.all()).hash(seed)).collect().to_series()
    for start in range(0, total, 1 << 16):
        keys[start : start + (1 << 16)] |= hashes.slice(start, 1 << 16).to_numpy() << bits
    del hashes
    keys.sort()
    row_bits = (np.uint64(1) << bits) - np.uint64(1)
    later = np.flatnonzero((keys[1:] ^ keys[:-1]) <= row_bits) + 1
    opens_run = np.diff(later, prepend=-1) > 1
    first = np.maximum.accumulate(np.where(opens_run, later - 1, 0))
    return total, (keys[later] & row_bits).view(np.int64), (keys[first] & row_bits).view(np.int64)


def _take(features: Features, rows: Array) -> pl.DataFrame:
    if isinstance(features, pl.DataFrame):
        return features[rows]
    wanted, places = np.unique(rows, return_inverse=True)
    chosen = pl.row_index().is_in(pl.Series(wanted, dtype=pl.get_index_type()).implode())
    return features.filter(chosen).collect()[places]


def _are_copies(features: Features, total: int, originals: Array, sizes: Array) -> Array:
    """For each set of identical rows: would independent columns rarely give that row at all?"""
    drawn = np.arange(total)
    if total > _SAMPLE:
        drawn = np.sort(mix(np.arange(_SAMPLE, dtype=np.uint64)) % np.uint64(total))
    sample, rows = _take(features, drawn), _take(features, originals)
    expected = np.full(len(originals), float(total))
    varied = total - (sizes - 1).sum() >= max(10, total / 5)
    for name in _informative_columns(sample):
        unsettled = np.flatnonzero(expected >= _CHANCE)
        if not len(unsettled):
            break
        values = rows[name].gather(unsettled).alias("value")
        counts = sample[name].alias("value").value_counts()
        seen = values.to_frame().join(
            counts, on="value", how="left", nulls_equal=True, maintain_order="left"
        )
        expected[unsettled] *= seen["count"].fill_null(1).to_numpy() / sample.height
        if varied and counts.height >= sample.height / 5:
            expected[unsettled[_too_detailed_to_recur(values)]] = 0
    # A few rows that are far commoner than any other are defaults, such as an empty form.
    usual = np.sort(sizes)[-5] if len(sizes) >= 5 else 1
    return (expected < _CHANCE) & (sizes <= max(10, math.isqrt(total), 4 * usual))


def _informative_columns(sample: pl.DataFrame) -> list[str]:
    """Columns from the most varied down, less those that another gives away (a city's country)."""
    rows = sample.head(5_000).unique()
    levels = {column.name: column.n_unique() for column in rows.iter_columns()}
    kept: list[str] = []
    categories: list[str] = []
    for name in sorted(levels, key=lambda name: -levels[name]):
        pairs = rows.select(pl.struct(other, name).n_unique() for other in categories)
        if any(pairs[other].item() == levels[other] for other in categories):
            continue
        kept.append(name)
        if levels[name] <= rows.height / 2 and len(kept) <= _COMPARED_COLUMNS:
            categories.append(name)
    return kept


def _too_detailed_to_recur(values: pl.Series) -> Array:
    """A sentence or a number of many digits is evidence enough, even as the only column."""
    if values.dtype == pl.String:
        return (values.str.len_bytes() >= 20).fill_null(False).to_numpy()
    if values.dtype == pl.Float64:
        digits = values.cast(pl.String).str.count_matches("[0-9]")
        return (digits >= 13).fill_null(False).to_numpy()
    return np.zeros(len(values), bool)
