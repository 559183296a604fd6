"""Dealing single rows at random into bins of exact sizes, without shuffling them all."""

import numpy as np

from heldout.core.arrays import Array
from heldout.stats.chunks import CHUNK, in_chunks, tally
from heldout.stats.draws import Draws


def deal_rows(strata: Array | None, quotas: Array, draws: Draws) -> Array:
    """Each row's bin, at random, with exactly `quotas[stratum, bin]` rows in each.

    A roll of a 256-sided die places most rows of a large table, stopping safely short of each
    quota, and only the rest are shuffled. Rows are treated alike, so every split is as likely.
    """
    counts, labels = quotas.sum(axis=1), np.arange(quotas.shape[1], dtype=bin_type(quotas))
    safe = np.maximum(quotas - 6 * np.sqrt(quotas), 0).astype(np.int64)
    sides = safe * 256 // np.maximum(counts, 1)[:, None]
    sides = np.column_stack([sides, 256 - sides.sum(axis=1)])
    dice = np.repeat(np.tile(np.insert(labels, len(labels), -1), len(quotas)), sides.ravel())
    bins = np.empty(counts.sum(), labels.dtype)
    if not len(bins):
        return bins

    def look_up(rows: slice) -> Array:
        """Place these rows by their rolls, and give those that stay unplaced."""
        faces = rolls[rows.start // CHUNK]
        if strata is not None:
            faces = strata[rows].astype(np.min_scalar_type(len(dice))) * 256 + faces
        bins[rows] = dice.take(faces)
        return np.asarray(np.flatnonzero(bins[rows] < 0) + rows.start)

    while True:
        rolls = [draws.bytes(min(CHUNK, len(bins) - at)) for at in range(0, len(bins), CHUNK)]
        rest = np.concatenate(in_chunks(look_up, len(bins)))
        left = quotas - rows_by_bin(strata, bins, quotas.shape)
        if (left >= 0).all():  # false about once in a billion
            break
    rest = rest[draws.order(len(rest), None if strata is None else strata[rest])]
    bins[rest] = np.repeat(np.tile(labels, len(quotas)), left.ravel())
    return bins


def rows_by_bin(strata: Array | None, bins: Array, shape: tuple[int, int]) -> Array:
    """Strata down, bins across. Rows in bin −1 are not counted."""
    shifted = bins.view(f"u{bins.itemsize}") + 1
    return tally(strata, shifted, (shape[0], shape[1] + 1))[:, 1:]


def bin_type(quotas: Array) -> type[np.int8 | np.int32]:
    return np.int8 if quotas.shape[1] < 128 else np.int32
