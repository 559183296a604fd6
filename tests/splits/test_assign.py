"""What must hold of every strategy, on seeded random tables."""

import hashlib

import numpy as np
import pytest

from heldout import InputError
from heldout.data.parts import TEST, TRAIN, UNUSED, VALIDATION
from heldout.splits.resampling import Resampling
from heldout.splits.rows import Rows
from heldout.splits.strategies import STRATEGIES

RATIOS = [(70, 15, 15), (80, 10, 10), (60, 30, 10), (80, 0, 20), (75, 25, 0)]


def assign(rows, split=None, *, known=None, **settings):
    return Resampling(split=split, **settings).assign(rows, known)


def fold_indices(rows, folds, seed=0):
    return Resampling(folds=folds, seed=seed).fold_indices(rows)


def table(seed, strategy, with_copies):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(300, 900))
    groups = rng.integers(0, rng.integers(40, 400), n)
    copies = np.arange(n)
    copies[rng.choice(np.arange(n // 2, n), 20, replace=False)] = rng.integers(0, n // 2, 20)
    places = (copies if with_copies else np.arange(n)) / n
    return Rows(
        n,
        places=places if strategy == "blocks" else None,
        strata=rng.choice(3, n, p=[0.7, 0.25, 0.05]),
        groups=groups if "group" in strategy else None,
        times=rng.integers(0, 200, n) if "time" in strategy else None,
        copies=copies if with_copies else None,
        keys=rng.integers(0, 2**63, n).astype(np.uint64),
    )


def assert_no_leak(rows, parts, gap=0):
    assert set(parts) <= {TRAIN, VALIDATION, TEST, UNUSED}
    assert len(parts) == rows.count
    for earlier, later in [(TRAIN, VALIDATION), (TRAIN, TEST), (VALIDATION, TEST)]:
        a, b = parts == earlier, parts == later
        for labels in (rows.groups, rows.copies):
            assert labels is None or not set(labels[a]) & set(labels[b])
        if rows.times is not None and a.any() and b.any():
            assert rows.times[a].max() + gap < rows.times[b].min()


@pytest.mark.parametrize("with_copies", [False, True])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_nothing_leaks_and_shares_are_near(strategy, with_copies):
    for seed in range(20):
        rows, ratios = table(seed, strategy, with_copies), RATIOS[seed % 5]
        gap = 3 * (seed % 2) if "time" in strategy else 0
        parts = assign(rows, strategy, ratios=ratios, seed=seed, gap=gap).parts
        assert_no_leak(rows, parts, gap)
        sizes = np.bincount(parts, minlength=4)[:3]
        assert list(sizes > 0) == [share > 0 for share in ratios]
        tolerances = {"hash": 0.08, "group_time": 0.1, "time": 0.04, "group": 0.04, "blocks": 0.01}
        tolerance = tolerances.get(strategy)
        assert sizes / sizes.sum() == pytest.approx(
            np.array(ratios) / 100, abs=tolerance or 1 / rows.count
        )


@pytest.mark.parametrize("with_copies", [False, True])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_new_rows_join_without_leaking(strategy, with_copies):
    for seed in range(15):
        rows = table(seed, strategy, with_copies)
        options = {"ratios": RATIOS[seed % 5], "seed": seed, "gap": 2 * ("time" in strategy)}
        old = np.random.default_rng(seed).random(rows.count) < 0.7
        known = np.full(rows.count, -1, np.int8)
        known[old] = assign(rows.take(old), strategy, **options).parts
        parts = assign(rows, strategy, known=known, **options).parts
        assert list(parts[old]) == list(known[old])
        assert_no_leak(rows, parts, options["gap"])
        assert np.mean(parts[~old] == UNUSED) < (0.8 if strategy == "group_time" else 0.25)


def test_rows_added_one_at_a_time_keep_the_shares():
    parts = assign(Rows(20)).parts
    for count in range(21, 101):
        parts = assign(Rows(count), "random", known=np.append(parts, [-1])).parts
    assert np.bincount(parts) == pytest.approx([70, 15, 15], abs=1)


def test_a_new_row_that_bridges_two_parts_is_unused():
    rows = Rows(5, groups=np.array([0, 1, 2, 0, 0]), copies=np.array([0, 1, 2, 2, 4]))
    grown = assign(rows, "group", known=np.array([0, 1, 2, -1, -1]))
    assert list(grown.parts) == [TRAIN, VALIDATION, TEST, UNUSED, TRAIN]
    assert "1 new row" in grown.notes[0]


def test_a_new_group_follows_its_copy():
    rows = Rows(5, groups=np.array([0, 1, 2, 3, 3]), copies=np.array([0, 1, 2, 1, 4]))
    assert (
        list(assign(rows, "group", known=np.array([0, 1, 2, -1, -1])).parts[3:]) == [VALIDATION] * 2
    )


def test_new_rows_follow_the_old_time_cuts():
    rows = Rows(8, times=np.array([10, 20, 30, 5, 19, 21, 29, 99]))
    parts = assign(rows, "time", known=np.array([0, 1, 2, -1, -1, -1, -1, -1]), gap=2).parts
    assert list(parts[3:]) == [TRAIN, UNUSED, VALIDATION, UNUSED, TEST]


def test_every_class_is_within_a_row_of_its_share():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        counts = rng.geometric(rng.choice([0.5, 0.1, 0.01]), rng.integers(3, 30))
        strata = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        parts = assign(Rows(len(strata), strata), ratios=RATIOS[seed % 5], seed=seed).parts
        plain = assign(Rows(len(strata)), ratios=RATIOS[seed % 5]).parts
        for part in range(3):
            size = np.sum(plain == part)
            found = np.bincount(strata[parts == part], minlength=len(counts))
            assert found.sum() == size
            assert np.abs(found - counts * size / len(strata)).max() < 1


@pytest.mark.parametrize("rows", [40, 4_000])
def test_every_row_is_as_likely_to_be_tested(rows):
    tested = np.mean([assign(Rows(rows), seed=seed).parts == TEST for seed in range(400)], axis=0)
    assert np.abs(tested - 0.15).max() < 5 * np.sqrt(0.15 * 0.85 / 400)


def test_held_out_groups_are_of_typical_size():
    sizes = np.random.default_rng(0).integers(1, 40, 120)
    groups = np.repeat(np.arange(120), sizes)
    chosen = [
        np.unique(groups[assign(Rows(len(groups), groups=groups), seed=seed).parts == TEST])
        for seed in range(60)
    ]
    assert sizes[np.concatenate(chosen)].mean() == pytest.approx(sizes.mean(), rel=0.08)
    assert len({tuple(it) for it in chosen}) == 60


def test_groups_are_stratified_too():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        groups = rng.integers(0, 600, 5_000)
        strata = (rng.random(5_000) < rng.beta(0.3, 2, 600)[groups]).astype(int)
        parts = assign(Rows(5_000, strata, groups), seed=seed).parts
        assert np.bincount(parts) == pytest.approx([3_500, 750, 750], abs=1)
        assert np.bincount(parts, strata) / np.bincount(parts) == pytest.approx(
            [strata.mean()] * 3, abs=0.003
        )


@pytest.mark.parametrize(("rare_groups", "parts"), [(1, {0}), (2, {0, 2}), (3, {0, 1, 2})])
def test_a_class_in_few_groups_reaches_train_then_test_then_validation(rare_groups, parts):
    for seed in range(10):
        groups = np.repeat(np.arange(60), np.random.default_rng(seed).integers(10, 40, 60))
        rare = groups < rare_groups
        made = assign(Rows(len(groups), rare.astype(int), groups, classes=("a", "b")), seed=seed)
        assert set(made.parts[rare]) >= parts
        assert made.sizes["test"] / len(groups) == pytest.approx(0.15, abs=0.01)


def test_a_giant_group_trains_and_the_rest_fill_in():
    groups = np.r_[np.zeros(6_000, int), np.arange(3_000) // 3 + 1]
    for seed in range(5):
        made = assign(Rows(9_000, groups=groups), seed=seed)
        assert made.parts[0] == TRAIN
        assert made.sizes == {"train": 6_300, "validation": 1_350, "test": 1_350}
        assert made.notes == ("One group holds 95% of the train rows.",)


def test_stray_copies_do_not_fuse_large_groups():
    groups, copies = np.arange(1_000) // 50, np.arange(1_000)
    copies[50::50] = copies[49:-1:50]
    rows = Rows(1_000, groups=groups, copies=copies)
    parts = assign(rows).parts
    assert_no_leak(rows, parts)
    assert [len(set(groups[parts == part])) for part in range(3)] == [14, 3, 3]
    folds = fold_indices(rows, 5)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(1_000))
    assert all(not set(copies[train]) & set(copies[held]) for train, held in folds)


def test_held_out_parts_are_capped_unless_classes_or_groups_need_more():
    n = 400_000
    common, rare = np.arange(n) % 2, (np.arange(n) % 80 == 0).astype(int)
    assert assign(Rows(n, common, classes=("a", "b"))).sizes["test"] == 20_000
    assert assign(Rows(n, rare, classes=("a", "b"))).sizes["test"] == 32_000
    assert assign(Rows(n, groups=np.arange(n) % 50)).sizes["test"] == 40_000


def test_brief_groups_waste_few_rows_in_a_split_by_time():
    rows = Rows(3_000, groups=np.arange(3_000) // 7, times=np.arange(3_000))
    assert assign(rows).sizes["unused"] < 14


def test_a_gap_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="shorter gap="):
        assign(Rows(10, times=np.arange(10)), gap=4)
    assert list(assign(Rows(11, times=np.arange(11)), gap=4).parts) == [
        0,
        3,
        3,
        3,
        3,
        1,
        *[3] * 4,
        2,
    ]


def fixed_rows(n, strategy):
    at = np.arange(n)
    return Rows(
        n,
        strata=at * at % 7 % 3,
        groups=at * at % (n // 3 + 1) if "group" in strategy else None,
        times=at * 37 % 101 if "time" in strategy else None,
        copies=np.where(at % 50 == 49, at - 7, at),
        keys=at.astype(np.uint64),
        places=np.where(at % 50 == 49, at - 7, at) / n if strategy == "blocks" else None,
        classes=("a", "b", "c"),
    )


def fingerprint(n, strategy):
    rows = fixed_rows(n, strategy)
    folds = [held for _, held in fold_indices(rows, 4, seed=7)]
    numbers = np.concatenate([assign(rows, strategy, seed=7).parts, *folds])
    return hashlib.sha256(numbers.astype("<i8").tobytes()).hexdigest()[:12]


# Users rely on a seed giving the same split in every release. Never update these to pass.
GOLDEN = {
    "group_time": ["4caa06eee34b", "80adf0bf480f"],
    "time": ["685a51b6c80a", "5952c25672e7"],
    "group": ["30f4cb3b32a7", "8e763208ed36"],
    "stratified": ["78fb563d1bec", "337146cdd75d"],
    "random": ["e80a4e2cfe4f", "e6cc9c0cc72c"],
    "hash": ["8efc4791f70c", "92280782aa87"],
    "blocks": ["094371afb849", "0161fe2582c9"],
}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_seed_always_gives_the_same_split(strategy):
    assert [fingerprint(n, strategy) for n in (300, 70_000)] == GOLDEN[strategy]
