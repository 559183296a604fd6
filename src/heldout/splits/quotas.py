"""How many rows of each stratum each part or fold should get: strata down, parts across."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from heldout.core.arrays import Array


def fold_quotas(counts: Array, folds: int) -> Array:
    """What dealing one stratum after another round the folds, like cards, gives each."""
    dealt = np.cumulative_sum(counts, include_initial=True)[:, None]
    return np.asarray(np.diff((dealt + folds - 1 - np.arange(folds)) // folds, axis=0))


def part_quotas(counts: Array, sizes: Sequence[int]) -> Array:
    """Every cell within a row of its exact share, with strata and parts both adding up."""
    total = sum(sizes)
    quotas, remainders = np.divmod(np.outer(counts, sizes), total)
    # A part that would get none of a class has the first claim on it: train, then test.
    claims = remainders + (quotas == 0) * np.array([3, 1, 2]) * total
    claims[remainders == 0] = -1
    rounded_up = _best(claims, counts - quotas.sum(axis=1))

    def movable(source: int, sink: int) -> Array:
        return np.flatnonzero(rounded_up[:, source] & ~rounded_up[:, sink] & (claims[:, sink] > 0))

    while (excess := (quotas + rounded_up).sum(axis=0) - sizes).any():
        pairs = list(
            product(np.flatnonzero(excess > 0).tolist(), np.flatnonzero(excess < 0).tolist())
        )
        steps = [pair for pair in pairs if len(movable(*pair))][:1]
        if not steps:  # then there is a way through the third part
            source, sink = pairs[0]
            steps = [(3 - source - sink, sink), (source, 3 - source - sink)]
        for source, sink in steps:
            strata = movable(source, sink)
            cheapest = strata[np.argmin(claims[strata, source] - claims[strata, sink])]
            rounded_up[cheapest, [source, sink]] = False, True
    return np.asarray(quotas + rounded_up)


def scaled(room: Array, counts: Array) -> Array:
    """Each stratum's count shared out in proportion to its row of `room`."""
    quotas, remainders = np.divmod(room * counts[:, None], np.maximum(room.sum(axis=1), 1)[:, None])
    return np.asarray(quotas + _best(remainders, counts - quotas.sum(axis=1)))


def _best(claims: Array, how_many: Array) -> Array:
    ranks = np.argsort(np.argsort(-claims, axis=1, kind="stable"), axis=1, kind="stable")
    return np.asarray(ranks < how_many[:, None])
