"""Whether some rows' values differ from the others' by more than chance."""

import math

import numpy as np
from scipy import special

from heldout.core.arrays import Floats, Integers, Mask
from heldout.stats.chunks import dot

_MOST_STEPS, _MOST_HALVINGS = 30, 12
_SETTLED = 1e-3


def stands_out(inside: Mask, values: Floats, strata: Integers, chance: float) -> bool:
    """Whether rows drawn at random from the same strata are this high less often than `chance`.

    It is the likelihood-ratio test of a logistic regression of `inside` on the values. That follows
    the permutation test far into the tail, where a z-test fails on skewed values.
    """
    with np.errstate(all="ignore"):
        shares = np.bincount(strata, inside) / np.bincount(strata)
    if not (is_mixed := ((shares > 0) & (shares < 1))[strata]).all():
        inside, values, strata = inside[is_mixed], values[is_mixed], strata[is_mixed]
    if not dot(inside - shares[strata], values) > 0:
        return False

    def likelihood(logits: Floats) -> float:
        return dot(inside, logits) - float(np.log1p(np.exp(logits)).sum())

    logits = special.logit(shares)[strata]
    reached = likelihood(logits)
    needed = reached + special.ndtri(chance) ** 2 / 2
    with np.errstate(all="ignore"):
        for _ in range(_MOST_STEPS):
            step, before = _newton_step(inside, values, strata, logits), reached
            for _ in range(_MOST_HALVINGS):
                if (reached := likelihood(logits + step)) > before:
                    break
                step /= 2
            if reached >= needed or not reached > before + _SETTLED:
                break
            logits += step
    return math.isfinite(reached) and bool(reached >= needed)


def _newton_step(inside: Mask, values: Floats, strata: Integers, logits: Floats) -> Floats:
    """The change in each row's logit, with a level for each stratum and one slope."""
    expected = special.expit(logits)
    misses, weights = inside - expected, expected * (1 - expected)
    totals = np.bincount(strata, weights)
    centred = values - (np.bincount(strata, weights * values) / totals)[strata]
    slope = np.divide(dot(misses, centred), dot(weights * centred, centred))
    return np.asarray((np.bincount(strata, misses) / totals)[strata] + slope * centred)
