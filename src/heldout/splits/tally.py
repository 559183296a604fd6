"""Counting rows by stratum and bin."""

import numpy as np

from heldout.core.arrays import Array

CHUNK = 1 << 16  # rows at a time: the work stays in the processor's cache


def tally(strata: Array | None, bins: Array, shape: tuple[int, int]) -> Array:
    """Strata down, bins across. Rows in bin −1 are not counted."""
    width = shape[1] + 1
    counts = np.zeros(shape[0] * width, np.int64)
    step = max(CHUNK, len(counts))
    for start in range(0, len(bins), step):
        cells = bins[start : start + step].astype(np.intp) + 1
        if strata is not None:
            cells += strata[start : start + step].astype(np.intp) * width
        counts += np.bincount(cells, minlength=len(counts))
    return counts.reshape(-1, width)[:, 1:]


def counts_of(codes: Array, size: int = 0, kind: type[np.int32 | np.int64] = np.int64) -> Array:
    """`np.bincount`, without its 64-bit copy of the codes."""
    counts = np.zeros(max(size, int(codes.max(initial=0)) + 1), kind)
    np.add.at(counts, codes, kind(1))
    return counts
