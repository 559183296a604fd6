"""Rows that split, and that find copies. Splits agree if their parts have the same class counts."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import polars as pl
from race import Race

import heldout
from heldout.data.copies import find_copies


def examples(rows: int, groups: int | None = None) -> SimpleNamespace:
    random = np.random.default_rng(0)
    return SimpleNamespace(
        X=random.normal(size=(rows, 4)),
        y=random.choice(3, rows, p=[0.6, 0.3, 0.1]),
        groups=groups and random.integers(groups, size=rows),
    )


def class_counts(data, parts):
    return lambda: [np.bincount(data.y[rows]) for rows in parts]


def our_split(data, ignore_copies=True):
    made = heldout.split(data.X, target=data.y, ratios="80/20", ignore_copies=ignore_copies)
    indices = made.indices
    return class_counts(data, [indices["train"], indices["test"]])


def sklearn_split(data):
    from sklearn.model_selection import StratifiedShuffleSplit

    splitter = StratifiedShuffleSplit(1, test_size=0.2, random_state=0)
    return class_counts(data, next(splitter.split(data.X, data.y)))


def folded(splitter, data):
    return class_counts(data, [held for _, held in splitter.split(data.X, data.y, data.groups)])


def sklearn_folds(data):
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    kind = StratifiedKFold if data.groups is None else StratifiedGroupKFold
    return folded(kind(5, shuffle=True, random_state=0), data)


def with_copies() -> SimpleNamespace:
    """Amounts, counts and words, of which one row in a hundred repeats another."""
    import duckdb

    random, rows = np.random.default_rng(0), 4_950_000
    words = pl.Series([f"word {at}" for at in range(1_000)])
    makers = (
        *[lambda: random.normal(size=rows)] * 2,
        *[lambda: random.integers(100, size=rows)] * 2,
        lambda: words.gather(random.integers(len(words), size=rows)),
    )
    frame = pl.DataFrame({f"x{at}": makers[at % 5]() for at in range(20)})
    order = np.concatenate([np.arange(rows), random.integers(rows, size=50_000)])
    frame = frame[random.permutation(order)]
    database = duckdb.connect()
    database.sql("set enable_progress_bar = false")
    database.from_arrow(frame.to_arrow()).create("rows")
    return SimpleNamespace(frame=frame, database=database)


def our_copies(data):
    labels = find_copies(data.frame)
    return np.count_nonzero(labels != np.arange(len(labels)))


def duckdb_copies(data):
    query = "select sum(n - 1) from (select *, count(*) as n from rows group by all)"
    return data.database.sql(query).fetchall()[0][0]


def _against_sklearn(work: str, goal: str, ours, theirs, rows=10**7, groups=None) -> Race:
    entrants = {"heldout": ours, "scikit-learn": theirs}
    return Race(work, goal, partial(examples, rows, groups), entrants, 5e-3 if groups else 1e-5)


_PLAIN, _DEFAULT = (partial(folded, heldout.Folds(5, ignore_copies=it)) for it in (True, False))
RACES = {
    "split": _against_sklearn("stratified split, 1e7 × 4", "5×", our_split, sklearn_split),
    "split-copies": _against_sklearn(
        "the same, also keeping copies together",
        "5×",
        partial(our_split, ignore_copies=False),
        sklearn_split,
    ),
    "folds": _against_sklearn("5 stratified folds, 1e7 × 4", "5×", _PLAIN, sklearn_folds),
    "folds-copies": _against_sklearn(
        "the same, also keeping copies together", "5×", _DEFAULT, sklearn_folds
    ),
    "group-folds": _against_sklearn(
        "stratified group folds, 1e6 rows, 1e5 groups", "30×", _DEFAULT, sklearn_folds, 10**6, 10**5
    ),
    "copies": Race(
        "exact duplicates, 5e6 × 20",
        "2×",
        with_copies,
        {"heldout": our_copies, "DuckDB": duckdb_copies},
    ),
}
