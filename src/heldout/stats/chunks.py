"""Passes over long arrays in pieces that fit the cache, shared between threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from heldout.core.arrays import Array

CHUNK = 1 << 16
_ROWS_A_THREAD = 1 << 18  # below this, starting a thread costs more than it saves
_MOST_THREADS = 8

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def in_threads(work: Callable[[Item], Answer], items: Sequence[Item], rows: int) -> list[Answer]:
    """`work` on each item, in order. `rows` says how much there is to do."""
    threads = min(rows // _ROWS_A_THREAD, len(items))
    if threads < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1, _MOST_THREADS)) as pool:
        # NumPy's error state lives in the context, which a new thread does not inherit.
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        return [future.result() for future in futures]


def summed(work: Callable[[slice], Array], rows: int, chunk: int = CHUNK) -> Array:
    """The sum of `work` over slices of the rows, added in the same order on every machine."""
    starts = range(0, max(rows, 1), chunk)
    size = -(-len(starts) // _MOST_THREADS)

    def add_up(share: range) -> Array:
        total = work(slice(share[0], share[0] + chunk))
        for start in share[1:]:
            total = total + work(slice(start, start + chunk))
        return total

    shares = [starts[at : at + size] for at in range(0, len(starts), size)]
    first, *others = in_threads(add_up, shares, rows)
    return sum(others, first)


def dot(a: Array, b: Array) -> float:
    """Σ a·b without BLAS, whose threads would fight ours and vary the rounding."""
    return float(np.einsum("i,i->", a, b, dtype=np.float64))
