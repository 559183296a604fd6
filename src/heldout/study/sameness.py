"""Rows that are the same to a model, whatever else tells them apart."""

import numpy as np
import polars as pl

from heldout.checks.similar import find_near_copies
from heldout.core.arrays import Array
from heldout.splits.parts import TEST, TRAIN, UNUSED
from heldout.study.snapshot import Snapshot
from heldout.tables.copies import find_copies

_TOLERATED = 0.05  # of the held-out rows: a few chance matches do not justify a new split


def copies_in(features: pl.DataFrame) -> Array | None:
    """A label a row, shared by exact and near copies."""
    return find_near_copies(features, find_copies(features))[0] if features.width else None


def crossing_rows(data: Snapshot, copies: Array | None) -> int:
    """The held-out rows that have a copy in an earlier part, if they are enough to matter."""
    if copies is None:
        return 0
    earliest = np.full(copies.max() + 1, UNUSED, data.parts.dtype)
    np.minimum.at(earliest, copies, data.parts)
    held = (data.parts > TRAIN) & (data.parts <= TEST)
    crossing = int(np.count_nonzero(held & (earliest[copies] < data.parts)))
    return crossing if crossing > max(2, _TOLERATED * np.count_nonzero(held)) else 0
