"""Passes over long arrays in pieces that fit the cache, shared between threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import reduce
from operator import add

import numpy as np

from heldout.core.arrays import Array

CHUNK = 1 << 16
WIDE_CHUNK = 1 << 18  # for work so light that threads would mostly wait for each other
_FEW_CELLS = 12
_ROWS_A_THREAD = 1 << 17  # below this, starting a thread costs more than it saves
_MOST_THREADS = 8


def in_threads[Input, Output](
    work: Callable[[Input], Output], items: Sequence[Input], rows: int
) -> list[Output]:
    """`work` on each item, in order. `rows` says how much there is to do."""
    threads = min(rows // _ROWS_A_THREAD, len(items))
    if threads < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1, _MOST_THREADS)) as pool:
        # NumPy's error state lives in the context, which a new thread does not inherit.
        futures = [pool.submit(copy_context().run, work, item) for item in items]
        return [future.result() for future in futures]


def in_chunks[Output](
    work: Callable[[slice], Output], rows: int, chunk: int = CHUNK
) -> list[Output]:
    """`work` on each slice of the rows."""
    if rows <= chunk:
        return [work(slice(0, chunk))]
    shares = in_threads(lambda share: [*map(work, share)], _shares(rows, chunk), rows)
    return [answer for share in shares for answer in share]


def summed(work: Callable[[slice], Array], rows: int, chunk: int = CHUNK) -> Array:
    """The sum of `work` over slices of the rows, added in the same order on every machine."""
    if rows <= chunk:
        return work(slice(0, chunk))
    shares = in_threads(lambda share: reduce(add, map(work, share)), _shares(rows, chunk), rows)
    return np.asarray(reduce(add, shares))


def _shares(rows: int, chunk: int) -> list[list[slice]]:
    slices = [slice(start, start + chunk) for start in range(0, rows, chunk)]
    size = -(-len(slices) // _MOST_THREADS)
    return [slices[at : at + size] for at in range(0, len(slices), size)]


def tally(
    down: Array | None, across: Array, shape: tuple[int, int], weights: Array | None = None
) -> Array:
    """The rows, or their weight, in each cell of a table, from two columns of codes."""
    size = shape[0] * shape[1]
    few = size <= _FEW_CELLS and weights is None
    narrow = np.min_scalar_type(size)

    def count(rows: slice) -> Array:
        cells = across[rows].astype(narrow, copy=False)
        if down is not None and few and shape == (2, 2):  # bits need no comparing
            bits = down[rows].astype(narrow, copy=False)
            right, lower, both = map(np.count_nonzero, (cells, bits, cells & bits))
            return np.array([len(cells) - right - lower + both, right - both, lower - both, both])
        if down is not None:
            cells = down[rows].astype(narrow, copy=False) * narrow.type(shape[1]) + cells
        if few:  # `bincount` stalls when it keeps adding to the same cell
            later = [np.count_nonzero(cells == cell) for cell in range(1, size)]
            return np.array([len(cells) - sum(later), *later])
        return np.bincount(cells.astype(np.intp), None if weights is None else weights[rows], size)

    chunk = 2 * WIDE_CHUNK if few else max(CHUNK, 4 * size)
    return summed(count, len(across), chunk).reshape(shape)


def dot(a: Array, b: Array) -> float:
    """Σ a·b without BLAS, whose threads would fight ours and vary the rounding."""
    return float(np.einsum("i,i->", a, b, dtype=np.float64))


def weighted_mean(values: Array, weights: Array | None) -> float:
    total = len(values) if weights is None else weights.sum()
    sums = summed(lambda rows: np.array(weighted_sum(values[rows], weights, rows)), len(values))
    return float(sums / total)


def weighted_sum(values: Array, weights: Array | None, rows: slice) -> float:
    """The sum of the values of these rows, each times its weight."""
    return float(values.sum(dtype=np.float64)) if weights is None else dot(values, weights[rows])
