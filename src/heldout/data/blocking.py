"""The most similar old row for each of many rows, without comparing every pair."""

import numpy as np

from heldout.core.arrays import Array, Floats, Integers

_ROUNDS = 20
_KEY_BITS = 64


def nearest(rows: Array, old: Array, gains: Array, own: Integers, kept: Floats) -> Integers:
    """For each row of codes, the old row whose equal cells add up to most of its `gains`.

    Each round sorts by the columns in another order and compares neighbours, so a row is found
    once the columns that tell it apart come before those that changed. Columns that are seldom
    `kept` come late. The last rows are old ones, and must not find their `own` selves.
    """
    random, columns = np.random.default_rng(0), np.ascontiguousarray(np.vstack([old, rows]).T)
    widths = [int(codes.max()).bit_length() for codes in columns]
    best, most = np.zeros(len(rows), np.intp), np.full(len(rows), -1, np.float32)
    places = np.empty(len(old), np.intp)
    for _ in range(_ROUNDS):
        keys = _sort_keys(columns, widths, np.argsort(random.exponential(size=len(kept)) / kept**2))
        order = np.argsort(keys[: len(old)], kind="stable")
        places[order] = np.arange(len(old))
        ours = keys[len(old) : len(keys) - len(own)]
        turn, after = np.argsort(ours), np.empty(len(ours), np.intp)
        after[turn] = np.searchsorted(keys[order], ours[turn])  # far quicker in order
        for step in (-1, 1):
            beside = np.concatenate([after + min(step, 0), places[own] + step])
            neighbours = order[beside % len(old)]
            gain = np.einsum("ij,ij->i", gains, old.take(neighbours, axis=0) == rows)
            is_better = gain > most
            best[is_better], most[is_better] = neighbours[is_better], gain[is_better]
    return best


def _sort_keys(columns: Array, widths: list[int], order: Integers) -> Array:
    """The columns' codes end to end, for as many columns as fit."""
    keys, room = np.zeros(columns.shape[1], np.uint64), _KEY_BITS
    for column in order:
        if widths[column] <= room:
            keys <<= np.uint64(widths[column])
            keys |= columns[column]
            room -= widths[column]
    return keys
