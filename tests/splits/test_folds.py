import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate

from heldout import Folds, InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
Y = (X[:, 0] + RNG.normal(size=200) > 0.5).astype(int)
GROUPS = RNG.integers(0, 30, 200)


def test_a_thousand_rows_in_five_folds():
    y = np.zeros(1_000)
    folds = list(Folds(5).split(np.zeros((1_000, 1))))
    assert [(len(train), len(held)) for train, held in folds] == [(800, 200)] * 5
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(1_000))
    for (_, held), error in zip(folds, [0.30, 0.34, 0.28, 0.32, 0.36], strict=True):
        y[held[: round(200 * error)]] = 1
    assert y.mean() == pytest.approx(0.32)


@pytest.mark.parametrize("grouped", [False, True])
def test_folds_partition_the_rows_and_none_is_empty(grouped):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(12, 300))
        y = rng.choice(["a", "b", "c"], n, p=[0.8, 0.15, 0.05])
        groups = np.r_[np.arange(6), rng.zipf(1.5, n - 6)] if grouped else np.arange(n)
        k = int(rng.integers(2, min(len(set(groups)), 12) + 1))
        folds = list(Folds(k, seed=seed).split(range(n), y, groups if grouped else None))
        assert len(folds) == k
        assert sorted(np.concatenate([held for _, held in folds])) == list(range(n))
        for train, held in folds:
            assert len(held)
            assert sorted([*train, *held]) == list(range(n))
            assert not set(groups[train]) & set(groups[held])
            if not grouped:
                assert abs(len(held) - n / k) < 1
                assert all(abs(sum(y[held] == it) - sum(y == it) / k) < 1 for it in "abc")


def test_grouped_folds_are_even_and_stratified():
    for _, held in Folds(5).split(X, Y, GROUPS):
        assert len(held) == pytest.approx(40, abs=1)
        assert Y[held].sum() == pytest.approx(Y.sum() / 5, abs=1.5)


def test_repeats_differ():
    folds = Folds(4, repeats=3)
    assert len({tuple(held) for _, held in folds.split(X, Y, GROUPS)}) == folds.get_n_splits() == 12


def test_leave_one_out():
    assert [list(held) for _, held in Folds("loo").split(X[:3])] == [[0], [1], [2]]
    held = [set(GROUPS[held]) for _, held in Folds("loo").split(X, Y, GROUPS)]
    assert sorted(map(tuple, held)) == [(it,) for it in np.unique(GROUPS)]
    assert Folds("loo").get_n_splits(X, Y, GROUPS) == len(held)


def test_copies_share_a_fold():
    for _, held in Folds().split(np.r_[X, X], np.r_[Y, Y]):
        assert list(held[:40] + 200) == list(held[40:])


def lists(folds):
    return [(train.tolist(), held.tolist()) for train, held in folds]


def test_forward_folds_never_part_a_day():
    days = [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert lists(Folds(2, time=days).split(days)) == [
        ([0, 1, 2], [3, 4, 5]),
        ([0, 1, 2, 3, 4, 5], [6, 7, 8]),
    ]
    with pytest.raises(InputError, match="at most 2"):
        list(Folds(3, time=days).split(days))


def test_a_sliding_window_with_a_gap():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=13)[::-1]})
    folds = Folds(3, time="day", gap="1d", window="3d").split(frame)
    assert [(sorted(12 - train), sorted(12 - held)) for train, held in folds] == [
        ([0, 1, 2], [4, 5, 6]),
        ([3, 4, 5], [7, 8, 9]),
        ([6, 7, 8], [10, 11, 12]),
    ]


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_forward_folds_train_on_the_past_only(groups):
    for seed in range(20):
        times = np.random.default_rng(seed).geometric(0.05, 200)
        folds = list(Folds(4, time=times, gap=seed % 3, seed=seed).split(X, Y, groups))
        assert len(folds) == 4
        for train, held in folds:
            assert times[train].max() + seed % 3 < times[held].min()
            assert groups is None or not set(groups[train]) & set(groups[held])


@pytest.mark.parametrize("routing", [False, True])
def test_scikit_learn_passes_groups(routing):
    passed = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with sklearn.config_context(enable_metadata_routing=routing):
        found = cross_validate(
            LogisticRegression(), X, Y, cv=Folds(), return_indices=True, **passed
        )
        search = GridSearchCV(LogisticRegression(), {"fit_intercept": [True]}, cv=Folds())
        clone(search).fit(X, Y)
        search.fit(X, Y, groups=GROUPS)
    indices = zip(found["indices"]["train"], found["indices"]["test"], strict=True)
    assert lists(indices) == lists(Folds().split(X, Y, GROUPS))
    assert search.best_score_ == pytest.approx(found["test_score"].mean())


def test_other_users_of_cv():
    assert CalibratedClassifierCV(LogisticRegression(), cv=Folds(3)).fit(X, Y).score(X, Y) > 0.7
    assert LassoCV(cv=Folds(3, time=True)).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.99
    both = cross_val_predict(LinearRegression(), sparse.csr_array(X), X[:, :2], cv=Folds())
    assert both == pytest.approx(X[:, :2], abs=1e-3)


def test_more_columns_than_a_table_may_have():
    assert len(list(Folds(2).split(np.zeros((4, 30_000))))) == 2


def test_folds_pickle_and_print():
    folds = Folds(3, time=np.arange(200), gap=2, seed=4)
    assert lists(pickle.loads(pickle.dumps(folds)).split(X)) == lists(folds.split(X))
    assert repr(folds) == "Folds(3, time=<200 values>, gap=2, seed=4)"


def test_folds_do_not_import_scikit_learn():
    code = "import sys, heldout; list(heldout.Folds().split(range(9))); print(*sys.modules)"
    assert "sklearn" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Folds(1), "from 2"),
        (lambda: Folds(10**9), "to 1,000"),
        (lambda: Folds(2.5), "from 2"),
        (lambda: Folds(repeats=0), "from 1"),
        (lambda: Folds(gap="1d"), "give time="),
        (lambda: Folds(time=True, repeats=2), "repeat exactly"),
        (lambda: list(Folds(4).split(X, Y, GROUPS % 3)), "3 groups. Use at most 3"),
        (lambda: list(Folds().split(X, Y[:9])), "y has 9"),
        (lambda: list(Folds(time=range(9)).split(X)), "9 values for 200 rows"),
        (lambda: list(Folds(time=True, window=0).split(X)), "Widen"),
        (lambda: list(Folds(time=True).split(X, Y, [1] * 200)), "no new group"),
    ],
)
def test_impossible_folds_say_why(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_groups_alone_give_the_number_of_leave_one_out_folds():
    assert Folds("loo").get_n_splits(groups=GROUPS) == len(set(GROUPS))


def test_tables_that_kfold_takes_are_taken():
    assert lists(Folds().split(np.empty((200, 0)))) == lists(Folds().split(X))
    twice = np.r_[X, X]
    repeated_names = pd.DataFrame(twice, columns=["a", "a", "b"])
    assert lists(Folds().split(repeated_names)) == lists(Folds().split(twice))
