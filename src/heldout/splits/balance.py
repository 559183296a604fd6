"""Trading units between bins until no move or swap brings the bins nearer their quotas.

The distance is chi-squared, over each stratum and over the bins' sizes. Only element-wise
arithmetic is used: a matrix product rounds differently from one processor to the next.
"""

import numpy as np

from heldout.core.arrays import Array

_SIZE_WEIGHT = 8  # a row too many in a bin, against a row of the wrong stratum
_MOST_TRADES = 400


def balance(contents: Array, bins: Array, excess: Array, quotas: Array, members: Array) -> Array:
    """New bins for the units whose rows by stratum are `contents`. No bin loses its last unit."""
    bins, members = bins.astype(np.int64), members.copy()
    sizes = quotas.sum(axis=0)
    overlap, pull = _products(contents, excess, quotas)
    own = overlap.diagonal()
    distance = own[:, None] + own - 2 * overlap
    weights = sizes.sum() / np.maximum(sizes, 1)
    units = np.arange(len(bins))
    for _ in range(_MOST_TRADES):
        # What each move, and each swap, would add to the distance.
        weight, weighted = weights[bins], 2 * weights * pull
        shift = weighted - weighted[units, bins][:, None]
        moves = shift + own[:, None] * (weight[:, None] + weights)
        moves[members[bins] == 1] = moves[:, sizes == 0] = 0
        one_way = shift[:, bins] + distance * weight
        swaps = one_way + one_way.T
        if min(moves.min(), swaps.min()) > -1e-12:
            break
        if moves.min() <= swaps.min():
            steps = [divmod(int(moves.argmin()), len(sizes))]
        else:
            first, second = divmod(int(swaps.argmin()), len(bins))
            steps = [(first, bins[second]), (second, bins[first])]
        for unit, to in steps:
            for where, sign in ((bins[unit], -1), (to, 1)):
                pull[:, where] += sign * overlap[unit]
                members[where] += sign
            bins[unit] = to
    return bins


def _products(contents: Array, excess: Array, quotas: Array) -> tuple[Array, Array]:
    """The weighted inner products of the units with each other, and with each bin's excess."""
    overlap = np.zeros((len(contents), len(contents)))
    pull = np.zeros((len(contents), quotas.shape[1]))
    totals, weights = quotas.sum(axis=1), 1 / np.maximum(quotas.sum(axis=1), 1)
    terms = [
        (contents.sum(axis=1), np.cumsum(excess, axis=0)[-1], _SIZE_WEIGHT / totals.sum()),
        *(
            (contents[:, at], excess[at], weights[at])
            for at in np.flatnonzero(contents.any(axis=0))
        ),
    ]
    for rows, over, weight in terms:
        overlap += np.outer(rows, rows) * weight
        pull += np.outer(rows, over) * weight
    return overlap, pull
