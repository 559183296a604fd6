"""Copies of a row, and what they add to a score when they lie on both sides of a split."""

import numpy as np
import polars as pl

from heldout.checks.evidence import RepeatedRows
from heldout.checks.prices import NoGain, Price
from heldout.checks.quick_model import fit, gain, two_scores
from heldout.checks.subsample import subsample
from heldout.core.arrays import Integers
from heldout.data.dataset import Dataset
from heldout.data.parts import TEST, VALIDATION, count_crossings

_GLANCE = 2_000


def measure(dataset: Dataset, *, near: bool) -> RepeatedRows:
    """The exact copies, or the near ones beyond those."""
    matches, parts = dataset.matches, dataset.parts
    labels, counted = (matches.near, matches.exact) if near else (matches.exact, None)

    def repeats(labels: Integers | None) -> int:
        if parts is not None or labels is None:
            return 0 if parts is None else count_crossings(parts, labels)
        return len(labels) - int(np.count_nonzero(np.bincount(labels)))

    return RepeatedRows(
        repeats(labels) - repeats(counted),
        dataset.frame.height if parts is None else int(np.isin(parts, (VALIDATION, TEST)).sum()),
        parts is not None,
        max(0, _conflicts(dataset, labels) - _conflicts(dataset, counted)),
        _is_detailed(dataset),
        dataset.ids,
        matches.differences if near else (),
    )


def price(dataset: Dataset, labels: Integers, repeated: RepeatedRows, seed: int) -> Price | None:
    sample = subsample(dataset, dataset.features, seed, labels)
    if sample is None:
        return None
    leaky = sample.folds_by(None)
    if repeated.across_parts:
        # Test rows are never scored, so the same share of open rows is leaked in their stead.
        share = repeated.repeats / repeated.rows
        leaky = [
            (np.append(train, held[: round(share * len(held))]), held)
            for train, held in sample.folds
        ]
    mixed, together = (fit(sample, dataset.features, folds) for folds in (leaky, sample.folds))
    flattery = gain(mixed, together)
    return NoGain() if flattery.value <= flattery.error else two_scores(mixed, together, "copies")


def _is_detailed(dataset: Dataset) -> bool:
    """Whether two columns or more have a fresh value in most rows, or one of text does."""
    head = dataset.frame[dataset.features].head(_GLANCE)
    fresh = [series for series in head if series.n_unique() > head.height / 2]
    return len(fresh) > 1 or any(series.dtype == pl.String for series in fresh)


def _conflicts(dataset: Dataset, labels: Integers | None) -> int:
    """The sets of copies whose targets differ."""
    if labels is None:
        return 0
    labels, values = labels[dataset.labelled], dataset.target.values[dataset.labelled]
    some = np.empty(labels.max() + 1, values.dtype)
    some[labels] = values
    return len(np.unique(labels[values != some[labels]]))
