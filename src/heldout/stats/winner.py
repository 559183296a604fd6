"""The winner's curse: the best of several noisy scores is partly the luckiest."""

import numpy as np
from scipy import special

from heldout.core.arrays import Floats
from heldout.stats.resampling import generator

_DRAWS = 2000


def sidak_level(level: float, tried: int) -> float:
    """The level at which all `tried` models' pessimistic ends hold together."""
    return float(2 * ((1 + level) / 2) ** (1 / tried) - 1)


def luck(values: Floats, covariance: Floats, tried: int) -> float:
    """How far the largest of `values` overstates what picking the largest really gets.

    This is bootstrap bias correction (pick in the bag, score out of it) in its normal limit,
    where the rows out of the bag err by as much as those in it, the other way. Models that were
    tried but are not here are taken to be like those that are.
    """
    random = generator()
    errors = np.sqrt(np.diag(covariance))
    sizes, directions = np.linalg.eigh(covariance)
    root = (directions * np.sqrt(sizes.clip(0))) @ directions.T
    half = random.standard_normal((_DRAWS // 2, len(values))) @ root
    noise = np.concatenate([half, -half])
    best = int(values.argmax())
    if tried > len(values):
        rivals = (errors * errors[best] > 0) & (np.arange(len(values)) != best)
        correlations = covariance[best, rivals] / (errors[rivals] * errors[best])
        shared = float(correlations.mean().clip(0, 1)) if rivals.any() else 0.0
        luckiest = special.ndtri_exp(
            -random.standard_exponential(noise.shape) * len(values) / (tried - len(values))
        )
        noise = np.maximum(noise, shared**0.5 * noise + (1 - shared) ** 0.5 * errors * luckiest)
    picked = (values + noise).argmax(axis=1)
    out_of_bag = values[picked] - noise[np.arange(_DRAWS), picked]
    return max(float(values[best] - out_of_bag.mean()), 0.0)
