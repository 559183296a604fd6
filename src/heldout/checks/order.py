"""Recordings, frames or subjects in consecutive rows, with no column that says so."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from heldout.checks.evidence import Order
from heldout.checks.prices import Price
from heldout.checks.quick_model import fitter, split_cost
from heldout.checks.subsample import FOLDS, ROWS_A_UNIT, Subsample, subsample
from heldout.core.arrays import Integers
from heldout.data.dataset import Dataset
from heldout.splits.rounds import Fold
from heldout.stats.codes import dense, first_rows, rows_by_code, sorted_codes

_FEWEST_ROWS, _MOST_COLUMNS = 60, 100
_STRETCHES, _STRETCH_ROWS = 40, 100  # looked at in a long file
_OUT_OF_ORDER, _FEWEST_CHANGES, _MOST_KEYS = 0.03, 16, 10  # for a column that sorts the file
_SHORTEST_RUN, _PIECES, _FOLLOWING = 8, 10, 0.85
_ALIKE, _CHANCE, _DIFFERENT = 0.8, 3, 0.15
_SHORT_BLOCKS, _FEWEST_BLOCK_ROWS = 30, 15


def measure(dataset: Dataset, seed: int) -> Order | None:
    """How alike neighbouring rows are, beyond what the columns that sort the file explain."""
    rows, runs = _by_class(dataset)
    if len(rows) < _FEWEST_ROWS or not dataset.features:
        return None
    if len(rows) > _STRETCHES * _STRETCH_ROWS:
        starts = np.linspace(0, len(rows) - _STRETCH_ROWS, _STRETCHES).astype(np.intp)
        seen = (starts[:, None] + np.arange(_STRETCH_ROWS)).ravel()
        rows, runs = rows[seen], runs[seen]
    target, frame = dataset.target, dataset.frame[dataset.features[:_MOST_COLUMNS]][rows]
    if frame.n_unique() < _DIFFERENT * len(rows):  # too coarse to recognise a neighbour by
        return None
    columns = frame.to_dict()
    columns[target.name] = pl.Series(target.values[rows])
    codes = {name: sorted_codes(series) for name, series in columns.items()}
    texts = {name for name, series in columns.items() if series.dtype == pl.String}
    keys, runs = _sort_keys(codes, texts, runs)
    if target.name in keys:  # then a row's place is set by its target, and tells nothing more
        return None
    others = {name: codes[name] for name in codes if name not in (*keys, target.name)}
    if not len(shares := np.array(_differences(others, texts, runs, seed))):
        return None
    alike = min(_ALIKE, 1 - _CHANCE / np.sqrt(len(rows)))
    return Order(int(np.sum(shares <= alike)), len(shares), float(np.median(shares)))


def priced(dataset: Dataset, order: Order, seed: int) -> tuple[Order, Price | None] | None:
    """With what a random split overstates, against many short blocks and a few long ones."""
    rows = _by_class(dataset)[0]
    stretches = np.arange(dataset.frame.height) + len(rows)
    stretches[rows] = np.arange(len(rows)) // ROWS_A_UNIT
    if dataset.copies is not None:
        stretches = stretches[first_rows(dataset.copies)]
    if (sample := subsample(dataset, dataset.features, seed, stretches)) is None:
        return None
    features, loose = tuple(dataset.features), fitter(sample, sample.folds_keeping(dataset.copies))
    if loose(features).skill <= 0:  # there is no score to flatter
        return None
    (short_cost, _), (cost, scores) = (
        split_cost(sample, features, loose, fitter(sample, _dealt(sample, blocks)), "blocks")
        for blocks in (_SHORT_BLOCKS, FOLDS)
    )
    return replace(order, short_cost=short_cost, cost=cost), scores


def _by_class(dataset: Dataset) -> tuple[Integers, Integers]:
    """The different rows, class by class in the order of the file, and their classes."""
    rows, target = dataset.distinct_rows, dataset.target
    if not target.classes or not len(rows):
        return rows, np.zeros(len(rows), np.intp)
    rows = rows[np.concatenate(list(rows_by_code(target.values[rows]).values()))]
    return rows, target.values[rows].astype(np.intp)


def _sort_keys(
    codes: dict[str, Integers], texts: set[str], runs: Integers
) -> tuple[list[str], Integers]:
    """The columns that the rows are sorted by, each within the last, and the runs that they leave.

    Runs are never cut so short that neighbours would be all there is to compare.
    """
    keys, ties = list[str](), runs
    for _ in range(_MOST_KEYS):
        found = [name for name in codes if _sorts(codes[name], ties, name in texts)]
        if not found:
            break
        keys += found
        coarsest = min(found, key=lambda name: np.count_nonzero(np.diff(codes[name])))
        is_whole = ties is runs
        ties = np.r_[0, np.cumsum((np.diff(ties) != 0) | (np.diff(codes[coarsest]) != 0))]
        if is_whole and ties[-1] * _SHORTEST_RUN < len(ties):
            runs = ties
        elif is_whole:
            # A length follows the width that sorts the rows, and is alike for that reason alone.
            places = _blocks(runs, _PIECES, 1)
            keys += [name for name in codes if _follows(codes[name], places, runs)]
            runs = dense(runs * _PIECES + _blocks(runs, _PIECES, _SHORTEST_RUN))
    return keys, runs


def _sorts(column: Integers, runs: Integers, is_text: bool) -> bool:
    """Whether in each run a number only rises or only falls, or a text never comes back."""
    same_run = np.diff(runs) == 0
    steps = np.diff(column)[same_run]
    changes = np.count_nonzero(steps)
    if not changes or (
        not is_text and min(np.sum(steps > 0), np.sum(steps < 0)) > _OUT_OF_ORDER * changes
    ):
        return False
    _, firsts, sizes = np.unique(
        runs * (column.max() + 1) + column, return_index=True, return_counts=True
    )
    needed = len(sizes) - np.count_nonzero(~same_run) - 1
    # The changes that shuffled runs would show.
    by_chance = np.sum(sizes * (1 - sizes / np.bincount(runs)[runs[firsts]]))
    if is_text and (changes > (1 + _OUT_OF_ORDER) * needed or by_chance < 2 * changes):
        return False
    return bool(by_chance >= _FEWEST_CHANGES)


def _follows(column: Integers, places: Integers, runs: Integers) -> bool:
    one, other = (
        v - (np.bincount(runs, v) / np.maximum(1, np.bincount(runs)))[runs]
        for v in (column, places)
    )
    return bool((one @ other) ** 2 > _FOLLOWING**2 * (one @ one) * (other @ other))


def _differences(
    codes: dict[str, Integers], texts: set[str], runs: Integers, seed: int
) -> list[float]:
    """For each column, how much neighbours differ, as a share of how much any two of a run do."""
    firsts, sizes = np.flatnonzero(np.diff(runs) == 0), np.bincount(runs)
    own = runs[firsts]
    draws = np.random.default_rng(seed).integers(1, sizes[own], (3, len(own)))
    starts = (sizes.cumsum() - sizes)[own]
    strangers = starts + (firsts - starts + draws) % sizes[own]
    shares = []
    for name, column in codes.items():
        near, far = (np.abs(column[other] - column[firsts]) for other in (firsts + 1, strangers))
        if np.count_nonzero(far[0]) >= _FEWEST_CHANGES:
            near, far = (np.sign(near), np.sign(far)) if name in texts else (near, far)
            shares.append(float(near.mean() / far.mean()))
    return shares


def _blocks(runs: Integers, most: int, fewest_rows: int, fewest: int = 1) -> Integers:
    """Each row's block within its run."""
    sizes = np.bincount(runs)
    within = np.arange(len(runs)) - (sizes.cumsum() - sizes)[runs]
    blocks: Integers = within * np.clip(sizes // fewest_rows, fewest, most)[runs] // sizes[runs]
    return blocks


def _dealt(sample: Subsample, blocks: int) -> list[Fold]:
    """Folds that take turns at so many blocks of each class."""
    classes = sample.truth.astype(np.intp) * bool(sample.classes)
    order, turns = np.lexsort((sample.rows, classes)), np.empty(len(classes), np.intp)
    turns[order] = _blocks(classes[order], blocks, _FEWEST_BLOCK_ROWS, FOLDS) % FOLDS
    if (copies := sample.dataset.copies) is not None:
        turns = turns[first_rows(copies[sample.rows])]
    folds = [(np.flatnonzero(turns != k), np.flatnonzero(turns == k)) for k in range(FOLDS)]
    return [(train, held) for train, held in folds if len(train) and len(held)]
