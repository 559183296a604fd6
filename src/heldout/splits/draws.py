"""Chance that is the same on every machine and release.

NumPy promises that PCG64's raw output never changes. It does not promise that of `Generator`.
"""

from numbers import Integral

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option

_CHUNK = 1 << 15  # keeps the work in the processor's cache


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**64:
        raise InputError(f"{option('seed', seed)} must be a whole number from 0 up to 2^64.")
    return int(seed)


class Draws:
    """One stream of a seed's random numbers."""

    def __init__(self, seed: int, *stream: int) -> None:
        self._bits = np.random.PCG64(np.random.SeedSequence(checked_seed(seed), spawn_key=stream))

    def fractions(self, count: int) -> Array:
        return np.asarray((self._bits.random_raw(count) >> np.uint64(11)) / 2.0**53)

    def order(self, count: int, strata: Array | None = None) -> Array:
        """0 to count − 1, by stratum and at random within each."""
        # Stratum, random bits and index share one integer, as a sort is far faster than an argsort.
        index_bits = np.uint64(count.bit_length())
        stratum_bits = np.uint64(0 if strata is None else int(strata.max(initial=0)).bit_length())
        keys = np.arange(count, dtype=np.uint64)
        for start in range(0, count, _CHUNK):
            chunk = keys[start : start + _CHUNK]
            chunk |= self._bits.random_raw(len(chunk)) >> (index_bits + stratum_bits) << index_bits
            if strata is not None and stratum_bits:
                chunk |= strata[start : start + _CHUNK].astype(np.uint64) << (64 - stratum_bits)
        keys.sort()
        keys &= (np.uint64(1) << index_bits) - np.uint64(1)
        return keys.view(np.int64)
