from datetime import date
from math import inf

import polars as pl
import pytest

from heldout import InputError
from heldout.data.target import read_target
from heldout.files.labels import conventional_positive, label_text
from heldout.files.load import load


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0, 1], "binary"),
        ([2, 4, 4, 2], "binary"),
        ([True, False], "binary"),
        (["a", "b", "c"], "multiclass"),
        ([0, 1, 2], "multiclass"),
        ([3.0, 4.0, 5.0, 6.0, 7.0, 8.0] * 9, "multiclass"),
        (list(range(21)) * 9, "regression"),
        ([120.0, 340.0, 560.0] * 9, "regression"),
        ([10, 200], "regression"),
        ([0.1, 0.1, 0.2], "regression"),
        ([0] * 5000 + list(range(2000)), "regression"),
        ([0] * 5000 + list(range(50)), "regression"),
    ],
)
def test_the_task_is_guessed(values, task):
    assert read_target(pl.Series(values)).task.name == task


@pytest.mark.parametrize(
    ("file", "name", "task", "positive"),
    [
        ("winequality-red", "quality", "multiclass", None),
        ("student-mat", "G3", "regression", None),
        ("bank", "y", "binary", "yes"),
        ("adult_8000", "income", "binary", ">50K."),
        ("penguins", "sex", "binary", "female"),
    ],
)
def test_reference_targets(shared, file, name, task, positive):
    target = read_target(load(shared / f"{file}.csv", labels=[name]).frame[name].drop_nulls())
    assert (target.task.name, target.task.positive) == (task, positive)


@pytest.mark.parametrize(
    ("values", "given", "classes", "why"),
    [
        ([1, 1, 0], None, ("0", "1"), "convention"),
        ([1.0, 1.0, -1.0, 1.0], None, ("-1", "1"), "convention"),
        (["Yes", "Yes", "No"], None, ("No", "Yes"), "convention"),
        (["ok", "fraud", "ok"], None, ("ok", "fraud"), "rarer"),
        (["ok", "fraud", "ok"], "OK", ("fraud", "ok"), "given"),
        ([True, False], False, ("true", "false"), "given"),
        ([1, 0], 0.0, ("1", "0"), "given"),
        (["yes", "Yes"], "Yes", ("yes", "Yes"), "given"),
    ],
)
def test_the_positive_class_has_code_one(values, given, classes, why):
    series = pl.Series("y", values)
    target = read_target(series, positive=given)
    assert target.classes == classes
    assert [classes[code] for code in target.values] == label_text(series).to_list()
    assert why in target.note


def test_numbered_classes_are_in_order_of_size():
    assert read_target(pl.Series("y", [10, 9, 2, 9])).classes == ("2", "9", "10")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["a", "a"], {}, "in every row"),
        ([0.5, 0.5], {}, "in every row"),
        ([0.5, 1e300], {}, "Rescale"),
        ([0.0, 1e-300], {}, "Rescale"),
        ([0.5, inf, 2.0], {}, "infinite in 1 row"),
        ([f"id{n}" for n in range(5000)], {}, "limit is 1,000 classes"),
        ([f"id{n}" for n in range(200)], {}, "names rows"),
        (list(range(5000)), {"task": "multiclass"}, "task='regression'"),
        (["a", "b", "c"], {"task": "binary"}, "needs two classes"),
        (["a", "b"], {"task": "regression"}, "needs numbers"),
        (["a", "b"], {"task": "ranking"}, "must be"),
        (["a", "b"], {"positive": "c"}, "`a` or `b`"),
        ([date(2024, 1, 1), date(2024, 1, 2)], {}, "holds dates"),
    ],
)
def test_unusable_targets(values, options, message):
    with pytest.raises(InputError, match=message):
        read_target(pl.Series("y", values), **options)


def test_labels_agree_across_types_and_otherwise_stay_exact():
    for values in ([1, 0, None], [1.0, -0.0, float("nan")], ["1.0", "0", None]):
        assert label_text(pl.Series(values)).to_list() == ["1", "0", None]
    for values in ([True, False], ["TRUE", "False"]):
        assert label_text(pl.Series(values)).to_list() == ["true", "false"]
    exact = ["01", "Yes", "yes", "1.10", "1234567890123456789"]
    assert label_text(pl.Series(exact)).to_list() == exact
    assert conventional_positive(["1", "2"]) is None


def test_the_positive_class_may_be_spelt_as_a_bit():
    assert read_target(pl.Series([True, False, True]), positive=0).task.positive == "false"


@pytest.mark.parametrize("rare", [["late"], [f"rare {at}" for at in range(300)], [7]])
def test_labels_too_rare_for_a_sample_of_the_rows_are_found(rare):
    common = pl.Series([0, 1] if rare == [7] else ["a", "b"])
    column = common.gather(pl.int_range(300_000, eager=True) % 2).append(pl.Series(rare))
    target = read_target(column, "multiclass")
    assert pl.Series(target.classes).gather(target.values).equals(column.cast(pl.String))
