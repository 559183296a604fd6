"""Rows in time: how far their dependence reaches, and the blocks that outlast it."""

from typing import Literal

import numpy as np

from heldout.core.arrays import Array, Floats, Integers
from heldout.stats.chunks import dot
from heldout.stats.codes import dense

Span = Literal["period", "folds"]  # one model's rows, or those of one fold after another

STRETCHES = 120  # few enough that slow errors show through the noise of single rows
MOST_BLOCKS, _FEWEST_BLOCKS = 20, 6
_JOINED, _FEWEST_JOINED = 4, 10  # stretches in a longer sum, and the sums that can show anything
_REACHES_A_BLOCK = 12
# The factor for blocks that are shorter than that was set on AR(1) series and real dated tables.
_SLOPE, _FREE = 0.6, 0.5
# Much of the drift from fold to fold comes of their different models, and is no chance.
_MOST_FACTOR: dict[Span, float] = {"period": 3.0, "folds": 1.5}


def stretches(times: Array, count: int = STRETCHES) -> Integers:
    """Codes in time order, for at most `count` runs of about as many rows. Ties stay together."""
    return dense(np.searchsorted(np.sort(times), times) * count // len(times))


def autocorrelation(series: Array) -> float:
    """At lag 1, for a series about zero, with Kendall's correction. From 0 to 0.999."""
    if not (largest := np.abs(series).max()) > 0:
        return 0.0
    series = series / largest
    seen = dot(series[1:], series[:-1]) / dot(series, series)
    return min(max(0.0, seen + (1 + 3 * seen) / len(series)), 0.999)


def blocks(sums: Floats, shares: Floats, span: Span) -> tuple[Integers, float]:
    """Each stretch's block, and the factor on their variance for what lies between neighbours.

    `sums` and `shares` are the stretches' summed influences and their shares of the rows. Blocks
    are long enough to be nearly independent, unless that would leave too few to say anything.
    """
    reach = _reach(autocorrelation(sums))
    # Slow errors under quick noise show only in longer sums, whose correlation is less well known.
    if len(longer := np.bincount(np.arange(len(sums)) // _JOINED, sums)) >= _FEWEST_JOINED:
        reach = max(reach, _JOINED * _reach(autocorrelation(longer) - 0.5 / len(longer) ** 0.5))
    length = _REACHES_A_BLOCK * reach
    count = min(int(np.clip(len(sums) / max(length, 1), _FEWEST_BLOCKS, MOST_BLOCKS)), len(sums))
    factor = min(1 + _SLOPE * max(length * count / len(sums) - _FREE, 0), _MOST_FACTOR[span])
    if count == len(sums):
        return np.arange(count), factor
    return dense(((shares.cumsum() - shares / 2) * count).astype(np.intp)), factor


def _reach(rho: float) -> float:
    """Blocks of length L miss this much over L of an AR(1) series' variance."""
    return 2 * rho / (1 - rho**2)
