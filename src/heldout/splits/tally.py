"""Counting rows by stratum, unit or bin."""

import numpy as np

from heldout.core.arrays import Array
from heldout.stats.chunks import tally


def dealt(strata: Array | None, bins: Array, shape: tuple[int, int]) -> Array:
    """Strata down, bins across. Rows in bin −1 are not counted."""
    shifted = bins.view(f"u{bins.itemsize}") + 1
    return tally(strata, shifted, (shape[0], shape[1] + 1))[:, 1:]


def counts_of(codes: Array, size: int = 0, kind: type[np.int32 | np.int64] = np.int64) -> Array:
    """`np.bincount`, without its 64-bit copy of the codes."""
    counts = np.zeros(max(size, int(codes.max(initial=0)) + 1), kind)
    np.add.at(counts, codes, kind(1))
    return counts
