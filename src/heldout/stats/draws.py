"""Chance that is the same on every machine and release.

NumPy promises that PCG64's raw output never changes. It does not promise that of `Generator`.
"""

from numbers import Integral

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option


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

    def bytes(self, count: int) -> Array:
        return np.asarray(self._bits.random_raw(count // 8 + 1), "<u8").view(np.uint8)[:count]

    def some(self, count: int, most: int) -> Array:
        """About `most` different numbers below `count`, or all of them."""
        if count <= 10 * most:
            return self.order(count)[:most]
        return np.unique((self.fractions(most) * count).astype(np.int64))

    def order(self, count: int, strata: Array | None = None) -> Array:
        """0 to count − 1, by stratum and at random within each."""
        # Stratum, random bits and index share one integer, as a sort is far faster than an argsort.
        index_bits = count.bit_length()
        stratum_bits = 0 if strata is None else int(strata.max(initial=0)).bit_length()
        keys = np.asarray(self._bits.random_raw(count)) >> (index_bits + stratum_bits) << index_bits
        keys |= np.arange(count, dtype=np.uint64)
        if strata is not None and stratum_bits:
            keys |= strata.astype(np.uint64) << (64 - stratum_bits)
        keys.sort()
        return np.asarray(keys & ((1 << index_bits) - 1)).view(np.int64)
