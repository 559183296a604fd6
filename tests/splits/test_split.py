import pickle
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import heldout
from heldout import InputError


def measurements(n, seed=0):
    return pl.DataFrame(np.random.default_rng(seed).normal(size=(n, 3)), schema=["a", "b", "c"])


def said(result):
    return " ".join(repr(result).split())


def test_ninety_rows():
    parts = heldout.split(measurements(90))
    assert parts.sizes == {"train": 63, "validation": 14, "test": 13}
    assert sorted(np.concatenate(list(parts.indices.values()))) == list(range(90))
    assert parts.to_frame().filter(part="test")["row"].to_list() == list(parts.indices["test"])
    assert "63" in parts.to_html()
    assert pickle.loads(pickle.dumps(parts)).test.equals(parts.test)


def test_two_way():
    parts = heldout.split(measurements(50), ratios="80/20")
    assert (len(parts.train), len(parts.validation), len(parts.test)) == (40, 0, 10)


@pytest.mark.parametrize("as_text", [False, True])
def test_five_years_by_time(as_text):
    days = [
        date(year, 1, 1) + timedelta(at * 360 // 2000)
        for year in range(2019, 2024)
        for at in range(2000)
    ]
    frame = pl.DataFrame({"day": days}).sample(fraction=1, shuffle=True, seed=0)
    when = frame["day"].dt.strftime("%d/%m/%Y") if as_text else frame["day"]
    parts = heldout.split(frame.with_columns(when=when), time="when", ratios="80/10/10")
    assert parts.sizes == {"train": 8_000, "validation": 1_000, "test": 1_000}
    assert parts.train["day"].max().year == 2022
    assert date(2023, 1, 1) == parts.validation["day"].min()
    assert parts.validation["day"].max() < parts.test["day"].min() < date(2023, 7, 1)


def test_under_drift_a_shuffled_split_flatters():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"t": np.arange(10_000), "y": np.cumsum(rng.normal(size=10_000))})

    def error(parts):
        guess = np.interp(parts.test["t"], parts.train["t"], parts.train["y"])
        return np.abs(guess - parts.test["y"].to_numpy()).mean()

    assert error(heldout.split(frame)) < error(heldout.split(frame, time="t")) / 5


@pytest.mark.parametrize("gap", ["7d", "1w", "168 hours", 7, timedelta(days=7)])
def test_a_gap_is_paid_for_by_train(gap):
    days = pl.date_range(date(2024, 1, 1), date(2024, 4, 9), eager=True).to_frame("day")
    parts = heldout.split(days, time="day", gap=gap)
    assert parts.sizes == {"train": 56, "validation": 15, "test": 15, "unused": 14}
    assert parts.test["day"].min() - parts.validation["day"].max() == timedelta(days=8)


def test_no_day_straddles_a_cut():
    parts = heldout.split({"day": [1, 1, 1, 2, 2, 2, 3, 3, 3]}, time="day")
    assert [parts.train, parts.validation, parts.test] == [{"day": [day] * 3} for day in (1, 2, 3)]
    assert "33.3/33.3/33.3, not 70/15/15" in said(parts)


def test_a_rare_class_is_spread_and_the_part_without_is_named():
    for seed in range(10):
        parts = heldout.split({"y": [0] * 38 + [1] * 2}, target="y", seed=seed)
        assert [sum(part["y"]) for part in (parts.train, parts.validation, parts.test)] == [1, 0, 1]
    assert "The validation part has no row of class `1`" in said(parts)


def test_shares_count_rows_not_groups():
    for seed in range(10):
        parts = heldout.split({"g": [0] * 16 + [1, 2, 3, 4]}, group="g", ratios="80/20", seed=seed)
        assert parts.test == {"g": [1, 2, 3, 4]}
    assert "20.0%" in said(parts)


def test_a_numeric_target_is_stratified_by_quantiles():
    y = np.random.default_rng(0).lognormal(size=1_000)
    test = heldout.split(measurements(1_000), target=y).indices["test"]
    assert list(np.bincount(y.argsort().argsort()[test] // 100)) == [15] * 10


def test_rows_without_a_target_are_counted_and_unused(penguins):
    parts = heldout.split(penguins, target="sex", folds=3)
    assert parts.unused["sex"].to_list() == [None] * 11
    assert parts.fold.null_count() == 11 + parts.sizes["test"]
    assert "11 rows with no `sex`" in said(parts)


@pytest.mark.parametrize("strategy", [None, "random", "stratified", "hash"])
def test_groups_that_differ_only_in_type_are_one(strategy):
    groups = pd.Series([kind(at) for kind in (int, float, str) for at in range(60)], dtype=object)
    parts = heldout.split(measurements(180), group=groups, split=strategy).parts
    assert list(parts) == list(parts[:60]) * 3
    numbers = heldout.split(measurements(180), group=[*range(60)] * 3, split=strategy).parts
    assert list(numbers) == list(parts)


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.uint64, np.int64, np.float32])
def test_the_number_type_of_a_column_changes_nothing(kind):
    frame = pl.concat([measurements(300), measurements(2)])
    groups, times = np.arange(302) % 128, np.arange(302) * 7 % 128
    for options in ({"group": groups}, {"time": times}, {"group": groups, "time": times}):
        gap = 5 * ("time" in options)
        typed = {role: values.astype(kind) for role, values in options.items()}
        wanted = heldout.split(frame, gap=gap, **options).parts
        assert list(heldout.split(frame, gap=gap, **typed).parts) == list(wanted)


def test_missing_groups_stay_together():
    parts = heldout.split(measurements(100), group=[None] * 10 + list(range(90)))
    assert len(set(parts.parts[:10])) == 1
    assert "missing in 10 rows" in said(parts)


def test_copies_behind_an_id_stay_together():
    frame = pl.concat([measurements(200), measurements(200).head(100)]).with_row_index("id")
    parts = heldout.split(frame)
    assert list(parts.parts[:100]) == list(parts.parts[200:])
    assert parts.sizes == {"train": 210, "validation": 45, "test": 45}
    plain = heldout.split(frame, ignore_copies=True).parts
    assert list(plain[:100]) != list(plain[200:])


def test_copies_may_differ_in_dropped_columns():
    frame = pl.concat([measurements(50)] * 2).with_columns(noise=measurements(100, 1)["a"])
    parts = heldout.split(frame, drop="noise").parts
    assert list(parts[:50]) == list(parts[50:])


def test_rows_of_one_id_stay_together():
    parts = heldout.split(measurements(100), id=[*range(40), *range(40), *[None] * 20]).parts
    assert list(parts[:40]) == list(parts[40:80])
    assert len(set(parts[80:])) > 1


def test_coincidences_do_not_change_the_split():
    frame = pl.DataFrame(np.random.default_rng(0).integers(0, 3, (600, 3)))
    assert list(heldout.split(frame).parts) == list(heldout.split(measurements(600)).parts)


def test_a_later_copy_is_not_tested_on():
    frame = pl.concat([measurements(99), measurements(1)])
    parts = heldout.split(frame, time=np.arange(100))
    assert list(parts.indices["unused"]) == [99]


@pytest.mark.parametrize("key", [{"id": "id"}, {"group": "g"}, {}])
def test_a_hash_split_stays_put_as_the_table_grows_and_is_reordered(key):
    frame = measurements(20_000).with_row_index("id").with_columns(g=pl.col("id") % 700)
    small = heldout.split(frame.head(500), split="hash", **key)
    grown = heldout.split(frame.reverse().cast({"id": pl.Float64}), split="hash", **key)
    assert list(grown.parts[::-1][:500]) == list(small.parts)
    assert grown.shares["test"] == pytest.approx(0.1, abs=0.035)


def test_a_dropped_column_is_not_part_of_a_hash_key():
    frame = measurements(100)
    wanted = heldout.split(frame.drop("c"), split="hash").parts
    assert list(heldout.split(frame, split="hash", drop="C").parts) == list(wanted)


def test_a_hash_split_is_pinned():
    parts = heldout.split({"id": [f"u{at}" for at in range(40)]}, id="id", split="hash").parts
    assert "".join(map(str, parts)) == "0110020200002000000100000000000120000002"


def test_a_split_column_is_taken_and_its_leaks_are_named():
    frame = {"set": ["Train", "train", "val", "TEST"], "g": [1, 2, 2, 3]}
    parts = heldout.split(frame, split_column="set", group="g")
    assert list(parts.parts) == [0, 0, 1, 2]
    assert "same group as 1 held-out row" in said(parts)


KINDS = {
    "polars": lambda frame: frame,
    "lazy": lambda frame: frame.lazy(),
    "arrow": lambda frame: frame.to_arrow(),
    "pandas": lambda frame: frame.to_pandas(),
    "numpy": lambda frame: frame.to_numpy(),
    "records": lambda frame: frame.to_numpy(structured=True),
    "images": lambda frame: frame.to_numpy().reshape(-1, 3, 1),
    "sparse": lambda frame: sparse.coo_array(frame.to_numpy()),
    "dict": lambda frame: frame.to_dict(as_series=False),
    "rows": lambda frame: frame.rows(),
    "dicts": lambda frame: frame.to_dicts(),
    "ragged": lambda frame: [[a] * (1 + (a > 0)) for a in frame["a"]],
    "list": lambda frame: frame["a"].to_list(),
    "vector": lambda frame: frame["a"].to_numpy(),
    "series": lambda frame: frame["a"].to_pandas(),
    "arrow array": lambda frame: frame["a"].to_arrow(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_inputs_come_back_as_they_came(kind):
    frame, y = measurements(40), np.arange(40) % 2
    rows = heldout.split(frame, target=y).indices["test"]
    found, wanted = heldout.split(KINDS[kind](frame), target=y).test, KINDS[kind](frame[rows])
    assert type(found) is type(wanted)
    if kind == "lazy":
        found, wanted = found.collect(), wanted.collect()
    elif kind == "arrow array":
        found, wanted = found.to_pylist(), wanted.to_pylist()
    elif kind == "sparse":
        found, wanted = found.toarray(), wanted.toarray()
    elif kind in ("pandas", "series"):
        wanted.index = rows
    assert repr(found) == repr(wanted)


def test_pandas_keeps_its_index_and_types_even_if_changed_afterwards():
    frame = pd.DataFrame(
        {0: pd.Categorical(list("ab") * 10), "*": pd.array([None, *range(19)], "Int64")},
        index=list("abcdefghij") * 2,
    )
    before, parts = frame.copy(), heldout.split(frame, target="0")
    frame[0] = 1
    pd.testing.assert_frame_equal(parts.train, before.iloc[parts.indices["train"]])


def test_nested_columns_pass_through():
    table = pa.table({"tokens": [[at, at + 1] for at in range(20)] * 2, "raw": [b"x"] * 40})
    assert heldout.split(table).train.schema == table.schema


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": [1] * 5 + [2] * 5}, "at least 3 groups.*has 2.*ratios='50/50'"),
        ({"time": [1] * 10}, "at least 3 different times"),
        ({"time": [None, *range(9)]}, "time"),
        ({"time": range(10), "gap": "2d"}, "holds numbers"),
        ({"time": range(10), "gap": -1}, "not a length of time"),
        ({"gap": "1d"}, "give time="),
        ({"split": "time"}, "give time="),
        ({"split": "stratified"}, "give target="),
        ({"split": "shuffle"}, "unknown"),
        ({"split": "hash", "id": [1] * 10}, "many different keys"),
        ({"group": [1, 2]}, "2 values for 10 rows"),
        ({"group": "z"}, "no column `z`"),
        ({"group": "a", "target": "a"}, "is the target"),
        ({"seed": -1}, "whole number"),
        ({"folds": 10}, "at most 9"),
        ({"split_column": ["train"] * 9 + ["later"]}, "`later`"),
        ({"split_column": ["train"] * 10}, "some as validation or test"),
        ({"split_column": "a", "ratios": "1/1"}, "already is the split"),
    ],
)
def test_an_impossible_request_says_why(options, message):
    with pytest.raises(InputError, match=message):
        heldout.split(measurements(10), **options)


def test_the_red_wines_copies_stay_together(shared):
    parts = heldout.split(shared / "winequality-red.csv", target="quality")
    assert parts.sizes == {"train": 1_119, "validation": 240, "test": 240}
    distinct = sum(part.n_unique() for part in (parts.train, parts.validation, parts.test))
    assert distinct == 1_599 - 240


def test_a_query_whose_row_order_varies_is_split_without_overlap():
    query = pl.LazyFrame({"key": np.arange(200_000) % 50_000}).group_by("key").len()
    parts = heldout.split(query)
    keys = pl.concat([parts.train, parts.validation, parts.test]).collect()["key"]
    assert keys.sort().to_list() == list(range(50_000))


@pytest.mark.parametrize(
    "other",
    [
        pl.Series([f"u{at}" for at in range(320)], dtype=pl.Categorical),
        pl.Series(range(320)).cast(pl.Decimal(10, 0)),
        pl.Series([None] * 300 + [float("nan")] * 20),
        pl.Series([0.0] * 300 + [-0.0] * 20),
        pl.Series([{"tags": [at % 10]} for at in range(320)]),
        pl.Series(np.arange(320) % 10).cast(pl.Datetime("ns", "Asia/Tokyo")),
    ],
    ids=["category ids", "decimal ids", "NaN and null", "two zeros", "nested", "zoned"],
)
def test_no_column_type_hides_copies(other):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(300, 3)).round(3))
    parts = heldout.split(frame[np.r_[:300, :20]].with_columns(other=other)).parts
    assert list(parts[:20]) == list(parts[300:])
