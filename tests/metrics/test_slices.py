import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit

import heldout
from heldout import InputError, ReadOptions
from heldout.data.task import Binary
from heldout.metrics.evaluate import evaluate
from heldout.metrics.predictions import Predictions


def table(rows=3000, seed=0):
    """The model errs on a tenth of the rows, and on three tenths at site c."""
    random = np.random.default_rng(seed)
    y, site = random.integers(2, size=rows), random.choice([*"abcd"], rows)
    wrong = random.random(rows) < np.where(site == "c", 0.3, 0.1)
    age = pl.Series(random.integers(18, 72, rows)).scatter(range(40), None)
    return pl.DataFrame({"y": y, "said": y ^ wrong, "site": site, "age": age})


def sizes(result):
    return {part.name: part.rows for part in result.slices}


def test_numbers_are_cut_into_bands_that_hold_what_their_names_say():
    data = table()
    result = heldout.score("y", "said", data=data, by="age")
    counts = np.histogram(data["age"].drop_nulls(), [0, 30, 40, 50, 60, 99])[0].tolist()
    names = ["<30", "30 to <40", "40 to <50", "50 to <60", "≥60", "(missing)"]
    assert sizes(result) == dict(zip(names, [*counts, 40], strict=True))
    assert "as_text" in result.notes[-1]
    each = heldout.score("y", "said", data=data, by="age", reading=ReadOptions(as_text=["age"]))
    assert len(each.slices) == 55


@pytest.mark.parametrize("seed", range(12))
def test_bands_of_any_numbers_are_few_and_lose_no_row(seed):
    random = np.random.default_rng(seed)
    values = random.standard_cauchy(500) * 10.0 ** random.integers(-30, 30)
    values[random.random(500) < [0, 0.5, 0.9][seed % 3]] = [0, values.min(), values.max()][
        seed % 4 % 3
    ]
    values[:3] = np.nan, np.inf, -np.inf
    found = sizes(heldout.score(np.arange(500) % 2, np.ones(500), by=values, metrics="accuracy"))
    assert sum(found.values()) == 500 and found["(missing)"] == 1 and 3 <= len(found) <= 8


def test_crossed_columns_match_a_group_by_in_any_form():
    data = table().with_columns(old=pl.col("age") > 50)
    result = heldout.score("y", "said", data=data, by=["site", "old"])
    shown = pl.format("{} × {}", "site", pl.col("old").cast(pl.String).fill_null("(missing)"))
    expected = dict(data.group_by(shown).agg((pl.col("y") == pl.col("said")).mean()).rows())
    assert {it.name: it.metrics["accuracy"].value for it in result.slices} == pytest.approx(
        expected
    )
    columns = data.select("site", "old")
    for by in (columns, columns.to_dict(), pd.DataFrame(columns.to_dict(as_series=False))):
        assert heldout.score(data["y"], data["said"], by=by).slices == result.slices
    labels = heldout.score("y", "said", data=data, by=data["site"].to_list())
    assert (result.by, list(sizes(labels))) == ("site × old", [*"abcd"])


def test_the_worse_slice_is_named():
    result = heldout.score("y", "said", data=table(), by="site")
    worse = [part.name for part in result.slices if part.contrasts["accuracy"] == "worse"]
    assert worse == ["c"] and "`c` is worse in accuracy" in " ".join(repr(result).split())
    assert json.loads(json.dumps(result.to_dict()))["slices"][2]["differs"]
    assert "None of the 6 slices" in repr(heldout.score("y", "said", data=table(), by="age"))


@pytest.mark.parametrize("design", ["plain", "weight", "group"])
def test_slices_of_noise_are_seldom_said_to_differ(design):
    random, reports, groups = np.random.default_rng(0), 0, np.arange(600) // 10
    for _ in range(60):
        unit = groups if design == "group" else np.arange(600)
        errors, by = random.lognormal(size=600)[unit], random.integers(6, size=600)[unit]
        extra = {"weight": {"weight": random.lognormal(size=600)}, "group": {"group": groups}}
        result = heldout.score(
            errors, 0 * errors, by=by, metrics=["mae", "rmse"], **extra.get(design, {})
        )
        reports += any(part.differences for part in result.slices)
    assert reports <= 3


def test_slicing_by_what_predicts_does_not_make_every_area_worse():
    random = np.random.default_rng(0)
    band, y = random.integers(5, size=20_000), random.random(20_000)
    y = y < expit(band - 2.0)
    scores = band + y + random.normal(size=20_000)
    result = heldout.score(y, scores=scores, by=band, metrics="roc_auc")
    assert all(part.metrics["roc_auc"].high < result["roc_auc"].low for part in result.slices)
    assert [part.contrasts for part in result.slices] == [{"roc_auc": "tied"}] * 5


def test_slices_of_one_group_each_are_not_called_alike():
    result = heldout.score("y", "said", data=table(), by="site", group="site")
    assert "too few rows or groups" in repr(result)


def test_a_requirement_gates_slices_only_when_it_says_so():
    def gate(text):
        return heldout.score("y", "said", data=table(), by="site", require=text).requirements[0]

    assert gate("accuracy>=0.8").holds and "not gated" in gate("accuracy>=0.8").message
    failed = gate("accuracy >= 80% in every slice")
    assert not failed.holds and failed.to_dict()["failed_slices"] == ["c"]
    assert "each of 4 slices" in gate("accuracy>=0.6 in every slice").message
    assert not heldout.score(
        [0, 1] * 50, [0, 1] * 50, by=[0, 1] * 50, require="recall>=0 in every slice"
    ).ok
    with pytest.raises(InputError, match="needs slices"):
        heldout.score("y", "said", data=table(), require="accuracy>=0.8 in every slice")


def test_the_worst_of_many_slices_stay_in_view():
    shop = np.arange(6000) % 60
    y, wrong = np.arange(6000) // 60 % 2, (shop == 59) & (np.arange(6000) < 3000)
    result = heldout.score(y, y ^ wrong, by=[f"<i>shop {at}" for at in shop])
    assert "The 12 worst of 60 slices" in repr(result) and repr(result).count("shop 59") == 2
    assert "The 25 worst of 60" in result.to_html() and "<i>" not in result.to_html()


def test_evaluate_takes_a_frame_of_columns_for_out_of_fold_rows():
    data = table()
    rows = Predictions(Binary(), *data["y", "said"].to_numpy().T, folds=np.arange(3000) % 5)
    assert evaluate(rows, by=data.select("site")).slices[2].contrasts["accuracy"] == "worse"
    assert evaluate(rows, by=data.select([])).slices == ()
    with pytest.raises(InputError, match="has 5 rows"):
        evaluate(rows, by=data.head())
    with pytest.raises(InputError, match="3,000 slices"):
        evaluate(rows, by=pl.DataFrame({"id": map(str, range(3000))}))
