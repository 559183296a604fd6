"""Quick ways to find a long column's different values, and the ones that repeat."""

from functools import partial

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.stats.chunks import WIDE_CHUNK, in_chunks, in_threads, tally

_GLANCE = 4_000
_SMALL = 128
_SLOT_BITS = 20  # a table of this size stays in the processor's cache


def own_places(series: pl.Series) -> tuple[list[int], Array] | None:
    """The values in use and a byte a row, if all are whole numbers small enough to be places."""
    if not (series.dtype.is_integer() or series.dtype == pl.Boolean):
        return None
    places = np.empty(len(series), np.uint8)
    top = max(in_chunks(partial(_narrow, series, places), len(series), WIDE_CHUNK))
    return (_used(places, top), places) if top < _SMALL else None


def recoded(places: Array, table: Array) -> Array:
    """`table[places]`, without NumPy's 64-bit copy of the places."""
    codes = np.empty(len(places), table.dtype)
    in_chunks(lambda rows: table.take(places[rows], out=codes[rows]), len(codes))
    return codes


def looked_up(series: pl.Series, most: int) -> tuple[pl.Series, Array]:
    """Guess each row's place from its hash and check the guess: twice as fast as a join.

    Only labels that a sample of the rows lacks, or that share a slot, are then matched in full.
    Beyond `most` values, the places are not filled in.
    """
    known = series.sample(min(len(series), _GLANCE), seed=0).unique().sort()
    slots = np.zeros(1 << 16, np.uint32)
    places = np.empty(len(series), np.min_scalar_type(len(known)))
    if len(known) > most:
        return series.unique(), places

    def slots_of(part: pl.Series) -> Array:
        return np.asarray(part.hash().to_numpy() >> 48).view(np.int64)

    def look_up(rows: slice) -> pl.Series:
        part = series[rows]
        places[rows] = guesses = slots.take(slots_of(part), mode="wrap")
        return known[pl.Series(guesses)] != part

    slots[slots_of(known)] = np.arange(len(known))
    missed = pl.concat(in_chunks(look_up, len(series), WIDE_CHUNK // 2))
    if missed.any():
        rest = series.filter(missed)
        known = pl.concat([known, rest.unique()]).unique(maintain_order=True)
        if len(known) <= most:
            places = places.astype(np.min_scalar_type(len(known)), copy=False)
            places[missed.to_numpy()] = rest.replace_strict(known, range(len(known))).to_numpy()
    return known, places


def _narrow(series: pl.Series, places: Array, rows: slice) -> int:
    """Copy these rows into `places`, and give their largest value, or `_SMALL` if larger."""
    part = series.slice(rows.start, WIDE_CHUNK).to_numpy()
    if not 0 <= int(np.bitwise_or.reduce(part)) < _SMALL:
        return _SMALL
    places[rows] = part
    return int(places[rows].max())


def _used(places: Array, top: int) -> list[int]:
    """Which of the places up to `top` have a row. As a rule, the first rows show that all do."""
    sizes = np.bincount(places[:_GLANCE], minlength=top + 1).tolist()
    if not all(sizes):
        (sizes,) = tally(None, places, (1, top + 1)).tolist()
    return [place for place, size in enumerate(sizes) if size]


def may_repeat(hashes: Array) -> Array:
    """Whether each row shares its hash with another: a sieve far quicker than grouping."""
    if (total := len(hashes)) < 2:
        return np.zeros(total, bool)
    ordered = np.partition(hashes, total // 2)
    in_threads(np.ndarray.sort, np.split(ordered, [total // 2]), total)
    later, earlier = ordered[1:], ordered[:-1]
    shared = np.concatenate(in_chunks(lambda at: later[at][later[at] == earlier[at]], total))
    if len(shared) > 0.45 * total:  # too few could be cleared to repay the search
        return np.ones(total, bool)
    # The last bits rule out most rows at a glance, and only the rest are searched for.
    slots = np.zeros(1 << min(max(_SLOT_BITS, len(shared).bit_length() + 4), 26), bool)
    last = len(slots) - 1
    slots[shared & last] = True
    near = np.concatenate(
        in_chunks(lambda at: np.flatnonzero(slots.take(hashes[at] & last)) + at.start, total)
    )
    present = np.zeros(total, bool)
    present[near] = is_among(hashes[near], shared)
    return present


def is_among(values: Array, others: Array) -> Array:
    """`np.isin`, which is far slower on many different hashes."""
    return pl.Series(values).is_in(pl.Series(others).implode()).to_numpy()
