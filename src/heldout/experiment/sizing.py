"""Whether a held-out part is large enough, counted in what limits it and not just in rows."""

import math

import numpy as np

from heldout.core.arrays import Mask
from heldout.data.dataset import Dataset
from heldout.data.parts import TEST
from heldout.splits.plan import is_small_test, should_cross_validate
from heldout.splits.ratios import HELD_OUT_CAP
from heldout.stats.spread import effective_count


def is_noisy(dataset: Dataset, validation: Mask) -> bool:
    """Whether these rows alone are too noisy to choose a model by."""
    rows = int(validation.sum())
    units = _groups(dataset, validation)
    if dataset.weights is not None:
        units = min(units, effective_count(dataset.weights[validation]))
    if dataset.places is not None and rows < HELD_OUT_CAP:
        return True  # one stretch of a file may be a single recording
    return should_cross_validate(rows, _rare(dataset, rows), units)


def says_little(dataset: Dataset) -> bool:
    """Whether a score on the test rows would. Their targets are not read."""
    test = np.asarray(dataset.parts == TEST)
    rows = int(test.sum())
    return is_small_test(min(rows, _groups(dataset, test)), _rare(dataset, rows))


def _groups(dataset: Dataset, part: Mask) -> float:
    return math.inf if dataset.groups is None else len(np.unique(dataset.groups[part]))


def _rare(dataset: Dataset, rows: int) -> float:
    """How many of so many rows are of the rare class, to judge by the open ones."""
    if not dataset.target.classes:
        return math.inf
    sizes = np.sort(np.bincount(dataset.target.values[dataset.open_rows]))
    # On a large table, one stray class among many is not worth five times the fitting.
    return float(rows * (sizes[0] if rows < HELD_OUT_CAP else sizes[:-1].sum()) / sizes.sum())
