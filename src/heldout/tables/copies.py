"""Identical rows that chance cannot explain."""

import math

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.tables.digests import mix
from heldout.tables.identical import Features, Runs, take_rows

_CHANCE = 0.01  # identical rows are copies where fewer than this many are expected
_SAMPLE = 100_000  # rows from which the values' frequencies are taken
_COMPARED_COLUMNS = 30


def find_copies(features: Features) -> Array | None:
    """A label a row, shared by copies: the number of the first of them. None if there are none.

    Rows that merely coincide keep their own labels. The caller leaves out the target and ids.
    A lazy frame is streamed, and only its repeated rows and a sample are held.
    """
    names = features.collect_schema().names()
    if not names:
        return None
    # So that no name can clash with those that Polars gives, such as `count`.
    features = features.rename({name: str(at) for at, name in enumerate(names)})
    runs = Runs(features)
    if not len(runs.sizes):
        return None
    judge = _Judge(features, runs.total, runs.sizes)
    # Large coincidences go first, or a table of a few discrete columns would be held whole.
    large = runs.sizes >= 10
    coincide = large.copy()
    coincide[large] = ~judge.are_copies(runs.firsts[large], runs.sizes[large])
    runs.keep(~coincide)
    repeats, firsts = runs.verified()
    originals, sets, extra = np.unique(firsts, return_inverse=True, return_counts=True)
    kept = judge.are_copies(originals, extra + 1)[sets]
    return _labels(runs.total, repeats[kept], firsts[kept])


def find_repeats(ids: pl.Series) -> Array | None:
    """Labels like those of `find_copies`, shared by rows of one id. A missing id joins nothing."""
    repeats, firsts = Runs(ids.to_frame("id")).verified()
    named = ids.gather(repeats).is_not_null().to_numpy()
    return _labels(len(ids), repeats[named], firsts[named])


def _labels(total: int, repeats: Array, firsts: Array) -> Array | None:
    if not len(repeats):
        return None
    labels = np.arange(total, dtype=np.int32)
    labels[repeats] = firsts
    return labels


class _Judge:
    """Tells copies from coincidences: would independent columns often give this very row?"""

    def __init__(self, features: Features, total: int, sizes: Array) -> None:
        self.features, self.total = features, total
        drawn = np.arange(min(total, _SAMPLE), dtype=np.uint64)
        self.sample = take_rows(features, drawn if total <= _SAMPLE else mix(drawn) % total)
        self.columns = _informative_columns(self.sample)
        # A few rows that are far commoner than any other are defaults, such as an empty form.
        usual = np.sort(sizes)[-5] if len(sizes) >= 5 else 1
        self.default_size = max(10, math.isqrt(total), 4 * usual)

    def are_copies(self, firsts: Array, sizes: Array) -> Array:
        """For each set of identical rows, given as its first row and its size."""
        if not len(firsts):
            return np.zeros(0, bool)
        rows = take_rows(self.features, firsts)
        expected = np.full(len(firsts), float(self.total))
        for name in self.columns:
            unsettled = np.flatnonzero(expected >= _CHANCE)
            if not len(unsettled):
                break
            values, counts = rows[name].gather(unsettled), self.sample[name].value_counts()
            seen = values.to_frame().join(
                counts, on=name, how="left", nulls_equal=True, maintain_order="left"
            )
            frequency = seen["count"].fill_null(1).to_numpy() / self.sample.height
            if counts.height >= max(10, self.sample.height / 5):
                # Where most values are rare, copying a row is what made its value common.
                frequency -= (sizes[unsettled] - 1) / self.total
                frequency = np.maximum(frequency, 1 / self.sample.height)
                frequency[_too_detailed_to_recur(values)] = 0
            expected[unsettled] *= frequency
        return np.asarray((expected < _CHANCE) & (sizes <= self.default_size))


def _informative_columns(sample: pl.DataFrame) -> list[str]:
    """Columns from the most varied down, less those that another gives away (a city's country)."""
    rows = sample[:: sample.height // 5_000 + 1].unique()
    levels = {column.name: column.n_unique() for column in rows.iter_columns()}
    kept: list[str] = []
    categories: list[str] = []
    for name in sorted(levels, key=lambda name: -levels[name]):
        pairs = rows.select(pl.struct(other, name).n_unique() for other in categories)
        if any(pairs[other].item() == levels[other] for other in categories):
            continue
        kept.append(name)
        if levels[name] <= rows.height / 2 and len(kept) <= _COMPARED_COLUMNS:
            categories.append(name)
    return kept


def _too_detailed_to_recur(values: pl.Series) -> Array:
    """A sentence or a number of many digits is evidence enough, even as the only column."""
    if values.dtype == pl.String:
        return (values.str.len_bytes() >= 20).fill_null(False).to_numpy()
    if values.dtype == pl.Float64:
        digits = values.cast(pl.String).str.count_matches("[0-9]")
        return (digits >= 13).fill_null(False).to_numpy()
    return np.zeros(len(values), bool)
