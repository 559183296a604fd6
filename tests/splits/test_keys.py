"""Groups and times that are pieces of a column or several columns, and blocks of rows."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import heldout
from heldout import InputError

MONTHS = [
    "January",
    "Feb",
    "mar",
    "April",
    "May",
    "June",
    "Jul",
    "Aug",
    "Sept",
    "Oct",
    "Nov",
    "Dec",
]


def parts_of(result):
    return [result.train, result.validation, result.test]


@pytest.fixture
def takes():
    rng = np.random.default_rng(0)
    speaker, take = np.repeat(np.arange(40), 6), np.tile(np.arange(6), 40)
    return pl.DataFrame(
        {
            "file": [f"rec_R01S{s:02}-{t}.wav" for s, t in zip(speaker, take, strict=True)],
            "speaker": speaker,
            "site": speaker // 10,
            "seat": speaker % 10,
            "x": rng.normal(size=240),
            "y": rng.normal(size=240),
        }
    )


@pytest.mark.parametrize("key", ["file[:3]", "file[2]", "file[:-2]", "FILE[-3]", "site+seat"])
def test_a_key_splits_as_the_column_that_it_stands_for(takes, key):
    by_key, by_column = (heldout.split(takes, group=group) for group in (key, "speaker"))
    assert by_key.parts.tolist() == by_column.parts.tolist()


def test_a_column_named_like_a_key_is_that_column(takes):
    named = heldout.split(takes.rename({"speaker": "site+x"}), group="site+x")
    assert named.parts.tolist() == heldout.split(takes, group="speaker").parts.tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"group": "file[9]"}, "No value of `file` has the pieces"),
        ({"group": "flie[:2]"}, "Did you mean `file`"),
        ({"group": "site+y", "target": "y"}, "`y` is the target"),
        ({"time": "site+speaker"}, "which is no month"),
    ],
)
def test_a_bad_key_names_its_fault(takes, options, words):
    with pytest.raises(InputError, match=words):
        heldout.split(takes, **options)


@pytest.mark.parametrize(
    "key", ["year+month+day+hour", "day+hour+year+month", "a+b+c+d", "yr+name+c+d", "date+clock"]
)
def test_a_time_in_several_columns_splits_as_the_moment_does(key):
    hours = np.random.default_rng(0).permutation(30_000)[:400].tolist()
    moment = pl.Series([dt.datetime(1998, 5, 1) + dt.timedelta(hours=it) for it in hours])
    units = {unit: getattr(moment.dt, unit)() for unit in ("year", "month", "day", "hour")}
    frame = pl.DataFrame(
        units
        | dict(zip("abcd", units.values(), strict=True))
        | {
            "moment": moment,
            "yr": units["year"] % 100,
            "name": [MONTHS[month - 1] for month in units["month"]],
            "date": moment.dt.date(),
            "clock": moment.dt.strftime("%H:%M"),
        }
    )
    by_key, by_column = (heldout.split(frame, time=time, gap="3d") for time in (key, "moment"))
    assert by_key.parts.tolist() == by_column.parts.tolist()


def test_two_digit_years_run_on_past_the_century():
    years = [96, 97, 98, 99, 0, 1, 2, 3, 4, 5]
    result = heldout.split(pl.DataFrame({"year": years}), time="year", ratios="80/20")
    assert result.test["year"].to_list() == [4, 5]


def test_blocks_are_consecutive_within_each_class():
    label = np.repeat(["a", "b", "a", "c"], [100, 60, 100, 40])
    frame = pl.DataFrame({"row": np.arange(300), "label": label})
    result = heldout.split(frame, target="label", split="blocks", folds=5)
    assert result.sizes == {"train": 210, "validation": 45, "test": 45}
    for name in "abc":
        assert np.all(np.diff(result.parts[label == name]) >= 0)
        folds = result.fold.filter(label == name).drop_nulls()
        assert folds.is_sorted() and folds.n_unique() == 5


def test_blocks_keep_copies_and_groups_whole(takes):
    frame = pl.concat([takes, takes.head(30)])
    speakers = [set(it["speaker"]) for it in parts_of(heldout.split(frame, split="blocks"))]
    assert not speakers[0] & speakers[2]
    seats = [set(it["seat"]) for it in parts_of(heldout.split(takes, split="blocks", group="seat"))]
    assert sorted(seat for part in seats for seat in part) == list(range(10))


def test_a_study_keeps_a_key_for_later_rows(takes, tmp_path):
    old = takes.drop("speaker", "site", "seat")
    heldout.Study(tmp_path / "s", old.head(180), target="y", group="file[:3]").select("linear")
    study = heldout.Study(tmp_path / "s")
    assert study.report().state.features == ("x",)
    known = study.train["file"].head(5).str.replace(".wav", "9.wav")
    new = pl.concat([old.tail(60), old.head(5).with_columns(file=known, x=pl.col("x") + 1)])
    assert study.test(data=new).score.rows == 60


def test_rows_inserted_into_a_file_in_blocks_join_their_neighbours(takes, tmp_path):
    frame = takes.select("x", "y")
    early = pl.int_range(240).is_between(20, 29)
    before = heldout.Study(tmp_path / "s", frame.filter(~early), target="y", split="blocks")
    tested = before.test_features["x"].to_list()
    after = heldout.Study(tmp_path / "s", frame)
    assert set(frame.filter(early)["x"]) <= set(after.train["x"])
    assert after.test_features["x"].to_list() == tested
    assert after.select("linear").split.strategy == "blocks"


def test_blocks_are_ranked_on_folds_though_validation_has_many_rows(tmp_path):
    x = np.random.default_rng(0).normal(size=12_000)
    study = heldout.Study(tmp_path / "s", {"x": x, "y": x > 0.1}, target="y", split="blocks")
    assert (study.report().split.sizes["validation"], study.report().split.folds) == (1_200, 5)


def test_new_rows_after_a_turn_of_the_century_are_later(tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 280))
    frame = pl.DataFrame({"yr": (92 + np.arange(280) // 20) % 100, "x": x[0], "y": x.sum(axis=0)})
    study = heldout.Study(tmp_path / "s", frame.head(240), target="y", time="yr")
    study.select("linear")
    assert "precede" not in repr(study.test(data=frame.tail(40)))
