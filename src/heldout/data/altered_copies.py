"""Rows of one table that agree in most of their cells, and in far more than chance would give."""

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers
from heldout.stats.codes import counts_of, first_rows, mix, sorted_codes

FEWEST_COLUMNS, _MOST_COLUMNS = 5, 40
_ROUNDS, _KEYED = 24, 0.45  # each round pairs the rows that agree in this share of the columns
_SHARED = 0.75  # of the information in a row, but for its rarest cell
_BEYOND_CHANCE = 2  # times the information that it takes to name one row of the table


def altered_sets(frame: pl.DataFrame) -> Integers | None:
    """For each row, the first row of its set. Rows come with the most often copied first.

    A row joins one that it is close to, never one that is close to that, so sets do not chain.
    """
    columns = sorted(frame, key=lambda series: -series.head(1_000).n_unique())[:_MOST_COLUMNS]
    codes = np.stack([sorted_codes(series) for series in columns])
    weights = np.stack([-np.log(counts_of(column)[column] / len(column)) for column in codes])
    first, second = _close_pairs(codes, weights)
    if not len(first):
        return None
    sets = np.arange(frame.height)
    is_leader = np.zeros(frame.height, bool)
    for earlier, later in zip(first.tolist(), second.tolist(), strict=True):
        if sets[later] == later and not is_leader[later]:
            sets[later] = sets[earlier]
            is_leader[sets[earlier]] = True
    return sets


def _close_pairs(codes: Integers, weights: Floats) -> Integers:
    """Pairs of an earlier and a later row, in that order. A cell weighs as much as it is rare."""
    (width, rows), random = codes.shape, np.random.default_rng(0)
    hashes = mix(
        codes.astype(np.uint64) * np.uint64(width) + np.arange(width, dtype=np.uint64)[:, None]
    )
    totals, found = weights.sum(axis=0) - weights.max(axis=0), []
    for _ in range(_ROUNDS):
        keys = hashes[random.permutation(width)[: round(_KEYED * width)]].sum(axis=0)
        firsts = first_rows(keys)
        later = np.flatnonzero(firsts != np.arange(rows))
        earlier = firsts[later]
        shared = np.sum(weights[:, later], axis=0, where=codes[:, later] == codes[:, earlier])
        needed = _SHARED * np.minimum(totals[earlier], totals[later])
        close = shared >= np.maximum(needed, _BEYOND_CHANCE * np.log(rows))
        found.append(earlier[close] * rows + later[close])
    return np.stack(np.divmod(np.unique(np.concatenate(found)), rows))
