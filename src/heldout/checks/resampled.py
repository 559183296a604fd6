"""Copies that only the score shows to be such: altered ones, and those in coarse columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from heldout.checks.quick_model import fitter, split_cost
from heldout.checks.subsample import subsample
from heldout.checks.suggestions import resampled_copies_matter
from heldout.core.arrays import Integers
from heldout.data.altered_copies import FEWEST_COLUMNS, altered_sets
from heldout.data.dataset import Dataset
from heldout.stats.codes import components, dense, linked, mix, rows_by_code

_GLANCE, _SCREENED = 2_000, 20_000
_ALTERED = 0.05  # of the rows
_KNOWN = 0.9  # with this share of the sets left, the search for copies had found them
_FEWEST_KINDS = 40  # of row, in a class
_LONE = 0.27, 0.55  # the share of kinds that occur once: at most if resampled, and at least if not


def with_resampled(dataset: Dataset, seed: int) -> Dataset | None:
    """The dataset with these among its copies, if they flatter a random split."""
    if dataset.parts is not None or not dataset.features:
        return None
    matches = dataset.matches
    if (drawn := _drawn_again(dataset)) is not None:
        matches = matches._replace(
            exact=linked(drawn, matches.exact), near=linked(drawn, matches.near)
        )
        wider = linked(drawn, dataset.copies)
    elif (wider := _with_altered(dataset)) is not None:
        matches = matches._replace(near=wider, differences=(*matches.differences, "cells"))
    if wider is None or (sample := subsample(dataset, dataset.features, seed, wider)) is None:
        return None
    loose = fitter(sample, sample.folds_keeping(dataset.copies))
    cost, _ = split_cost(sample, dataset.features, loose, fitter(sample, sample.folds), "copies")
    share = 1 - len(np.unique(wider)) / len(wider)
    if not resampled_copies_matter(share, cost):
        return None
    return replace(dataset, matches=matches, copies=wider)


def _drawn_again(dataset: Dataset) -> Integers | None:
    """Labels for identical rows, where one class has few that occur just once.

    Rows that coincide by chance leave many such. Drawing a class again and again does not.
    """
    rows = dataset.open_rows
    if not dataset.target.classes or len(dataset.distinct_rows) < _FEWEST_KINDS:
        return None
    kinds = dataset.frame[dataset.features].hash_rows().to_numpy()
    lone, varieties = {}, {}
    for code, at in rows_by_code(dataset.target.values[rows]).items():
        if len(sizes := pl.Series(kinds[rows[at]]).unique_counts().to_numpy()) >= _FEWEST_KINDS:
            lone[code], varieties[code] = np.mean(sizes == 1), len(sizes)
    most = max(varieties, key=varieties.__getitem__, default=None)  # the class that was left alone
    drawn = [code for code in lone if lone[code] <= _LONE[0]]
    if most is None or not drawn or lone[most] < _LONE[1]:
        return None
    is_copied = np.isin(kinds, kinds[np.isin(dataset.target.values, drawn)])
    labels = np.where(is_copied, dense(kinds), len(kinds) + np.arange(len(kinds)))
    is_known = dataset.copies is not None and len(np.unique(labels)) >= _KNOWN * len(
        dataset.distinct_rows
    )
    return None if is_known else labels


def _with_altered(dataset: Dataset) -> Integers | None:
    rows, frame = dataset.distinct_rows, dataset.frame[dataset.features]
    if frame.width < FEWEST_COLUMNS:
        return None
    labels = np.arange(dataset.frame.height) if dataset.copies is None else dataset.copies
    rows = rows[np.argsort(-np.bincount(labels)[labels[rows]], kind="stable")]
    if len(rows) > _SCREENED and _altered(frame[_neighbourhood(frame, rows)]) is None:
        return None
    if (sets := _altered(frame[rows])) is None:
        return None
    return components(labels[np.stack([rows, rows[sets]])], int(labels.max()) + 1)[labels]


def _altered(frame: pl.DataFrame) -> Integers | None:
    sets = altered_sets(frame)
    return None if sets is None or np.mean(sets != np.arange(len(sets))) < _ALTERED else sets


def _neighbourhood(frame: pl.DataFrame, rows: Integers) -> Integers:
    """A few of the rows, chosen by their most varied column so that copies come together."""
    column = max(frame, key=lambda series: series.head(_GLANCE).n_unique()).gather(rows)
    lots = mix(column.rank("dense").fill_null(0).to_numpy().astype(np.uint64))
    return rows[np.sort(np.argsort(lots, kind="stable")[:_SCREENED])]
