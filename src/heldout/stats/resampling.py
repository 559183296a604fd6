"""Seeded draws, so that every run gives the same result."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from heldout.core.arrays import Floats, Integers

_FEWEST_IN_TAIL = 20


def generator() -> np.random.Generator:
    return np.random.default_rng(0)


def resamples(rows: int, groups: Integers | None, draws: int) -> Iterator[Integers]:
    """Row numbers of bootstrap samples of whole groups: the same samples for the same rows."""
    random = generator()
    numbers = np.arange(rows)
    unit = numbers if groups is None else np.unique(groups, return_inverse=True)[1]
    units = int(unit.max()) + 1
    for _ in range(draws):
        times = np.bincount(random.integers(units, size=units), minlength=units)
        yield np.repeat(numbers, times[unit])


def tail_ends(draws: Floats, level: float) -> tuple[float, float]:
    """The draws' outer quantiles. One with too few draws beyond it is extended as if normal."""
    tail = (1 - level) / 2
    seen = max(tail, min(_FEWEST_IN_TAIL / len(draws), 0.16))
    ordered = np.sort(draws)
    at = int(seen * len(draws))
    low, middle, high = ordered[[at, len(draws) // 2, -1 - at]].tolist()
    stretch = float(special.ndtri(tail) / special.ndtri(seen))
    return middle + (low - middle) * stretch, middle + (high - middle) * stretch
