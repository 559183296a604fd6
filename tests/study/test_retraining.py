"""A month later: a new model against the one in use, refits, and rows that have shifted."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import heldout


def orders(first, last, slope=1.0):
    """Ten orders a day. From day 100 the price depends on `rush` too."""
    random = np.random.default_rng([first, last])
    day = np.repeat(np.arange(first, last), 10)
    size, rush = random.normal(size=(2, len(day)))
    price = slope * size + 2 * rush * (day >= 100) + random.normal(size=len(day))
    days = [date(2024, 1, 1) + timedelta(int(at)) for at in day]
    return pl.DataFrame({"day": days, "size": size, "rush": rush, "price": price})


def after_a_test(folder, table):
    study = heldout.Study(folder, table, target="price", time="day", accept=["size", "rush"])
    study.select("linear")
    study.test()
    return study


def test_two_models_in_one_clean_look_give_the_paired_difference(tmp_path):
    table = orders(100, 200).drop("day")
    study = heldout.Study(tmp_path, table, target="price", accept=["size", "rush"])
    study.select({"line": LinearRegression()}, metric="mae")
    study.select(("linear", {"alpha": [2000]}))
    tested = study.test(against="linear alpha=2000", require="difference>=0")
    rows = study.test_features.join(table, on=["size", "rush"], maintain_order="left")
    known = pl.concat([study.train, study.validation])
    X, y = known[["size", "rush"]].to_numpy(), known["price"].to_numpy()
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    ridge = np.linalg.solve(Z.T @ Z + 2000 * np.eye(2), Z.T @ (y - y.mean())) / X.std(axis=0)
    new = rows[["size", "rush"]].to_numpy()
    said = LinearRegression().fit(X, y).predict(new), y.mean() + (new - X.mean(axis=0)) @ ridge
    ours, theirs = (np.abs(it - rows["price"].to_numpy()) for it in said)
    assert tested.against.estimate.value == pytest.approx(theirs.mean())
    assert tested.against.difference.low == pytest.approx(
        stats.ttest_rel(theirs, ours).confidence_interval().low
    )
    assert (tested.look, tested.against.verdict, tested.ok) == (1, "better", True)
    assert study.test().replayed and study.test(against="linear alpha=2000").replayed
    assert not study.test(against="linear alpha=2000", require="difference>=5").ok
    with pytest.raises(heldout.SealError, match="`baseline` too"):
        study.test(against="baseline")


def test_three_months_of_retraining(cli):
    months = [orders(0, 100), orders(100, 130), orders(130, 160), orders(160, 190)]
    for at, month in enumerate(months):
        month.write_csv(f"month{at}.csv")
        pl.concat(months[: at + 1]).write_csv(f"upto{at}.csv")
    flags = ["--study", "s", "--target", "price", "--time", "day", "--models", "linear"]
    first = cli("run", "upto0.csv", *flags, "--test", "--json").json["test"]

    watched = cli("test", "s", "--data", "month1.csv", "--model", "tested")
    assert "fallen beyond chance" in watched.text
    grown = cli("run", "upto1.csv", *flags, "--json").json
    assert grown["split"]["sizes"]["train"] + grown["split"]["sizes"]["validation"] == 1300
    gate = ["--against", "tested", "--require", "difference>=0", "--json"]
    second = cli("test", "s", "--data", "month2.csv", *gate)
    assert (second.status, second.json["clean"], second.json["trained_on"]) == (0, True, 1300)
    assert second.json["against"]["verdict"] == "better"
    assert cli("test", "s", "--data", "month2.csv", *gate).json["replayed"]

    # This time the newest month comes in the table, and is the sealed test.
    ran = cli("run", "upto3.csv", *flags)
    assert "Sealed: never looked at" in ran.text and "--against tested" in ran.text
    third = cli("test", "s", *gate).json
    assert (third["clean"], third["rows"], third["trained_on"]) == (True, 300, 1600)
    assert third["against"]["estimate"]["value"] > third["metrics"]["rmse"]["value"]
    assert first["trained_on"] < 1000
    assert cli("test", "s", "--model", "baseline").status == 1
    assert "on each batch" in heldout.Study("s").report().to_html()


def test_a_model_that_loses_does_not_take_the_place_of_the_one_in_use(tmp_path):
    study, new = after_a_test(tmp_path, orders(100, 200)), orders(200, 230)
    before = study.predict(new)
    study.select({"stiff": ("linear", {"alpha": [1e5]})})
    tested = study.test("stiff alpha=100000.0", data=new, against="tested", require="difference>=0")
    assert (tested.ok, tested.against.verdict) == (False, "worse")
    assert heldout.Study(tmp_path).predict(new).equals(before)


def test_another_studys_model_meets_only_rows_that_it_never_learnt_from(tmp_path, make_table):
    table = make_table(900)
    old = heldout.Study(tmp_path / "old", table[:500], target="churned", positive="no")
    old.select("linear")
    old.test()
    study = heldout.Study(tmp_path / "new", table, target="churned", seed=1)
    study.select("boosting")
    tested = study.test(against=tmp_path / "old")
    learnt = pl.concat([old.train, old.validation])
    rows = study.test_features.join(learnt, on=["usage", "tenure"], how="anti")
    rows = rows.join(table[["usage", "tenure", "churned"]], on=["usage", "tenure"])
    assert tested.score.rows == rows.height < study.test_features.height
    expected = heldout.score(rows["churned"], scores=old.predict(rows)["probability_yes"])
    assert tested.against.estimate.value == pytest.approx(expected["roc_auc"].value)
    fresh = pl.concat([make_table(100, seed=5), table[:50]])
    for is_again in (False, True):
        again = study.test(data=fresh, against=tmp_path / "old")
        assert (again.score.rows, again.look, again.replayed) == (100, 1, is_again)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"against": "nowhere"}, "neither a model nor a study"),
        ({"against": "linear"}, "the very model"),
        ({"against": "tested"}, "tested no other model"),
        ({"against": "baseline", "require": "difference<=0"}, "asks for a worse"),
        ({"require": "difference>=0"}, "against"),
    ],
)
def test_a_bad_comparison_spends_no_look(study, given, said):
    with pytest.raises(heldout.InputError, match=said):
        study.test(**given)
    assert study.report().looks == 0


def test_a_refit_learns_from_every_labelled_row_once_and_predict_says_so(cli, tmp_path):
    table, batch = orders(100, 200), orders(200, 220)
    study = heldout.Study("s", table, target="price", time="day", drop="day")
    study.select({"line": LinearRegression()})
    with pytest.raises(heldout.InputError, match="No model has been tested"):
        study.refit()
    study.test()
    study.test(data=batch)
    assert study.refit().to_dict() == {
        "model": "line",
        "rows": 1200,
        "fresh_rows": 200,
        "tested_rows": 850,
    }
    whole, new = pl.concat([table, batch]), orders(220, 240)
    line = LinearRegression().fit(whole[["size", "rush"]].to_numpy(), whole["price"])
    new.write_csv("new.csv")
    ran = cli("predict", "s", "new.csv", "--json")
    assert "refitted on all 1,200 labelled rows" in " ".join(ran.err.split())
    said = [row["prediction"] for row in ran.json["predictions"]]
    assert said == pytest.approx(line.predict(new[["size", "rush"]].to_numpy()))
    with pytest.raises(heldout.SealError, match="learnt from all 150 test rows"):
        study.test("refitted", reopen="to see")
    assert study.test("refitted", data=new).look == 1
    assert study.refit().rows == 1400


def test_batches_of_one_population_seldom_fall(tmp_path, make_table):
    study = heldout.Study(tmp_path, make_table(1000), target="churned")
    study.select("linear")
    study.test()
    assert sum(bool(study.test(data=make_table(150, seed)).fall) for seed in range(1, 11)) == 0
    broken = make_table(300, 11).with_columns(-pl.col("usage"))
    assert study.test(data=broken).fall.model == "linear"


def test_predict_warns_of_a_shift_that_matters_and_of_no_other(cli, study, make_table):
    def findings(table):
        table.write_csv("new.csv")
        return cli("predict", study.folder, "new.csv", "--json").json["findings"]

    study.test()
    new = make_table(300, seed=1)
    assert findings(new) == []
    column, mean = findings(new.with_columns(pl.col("usage") - 2))
    assert (column["code"], column["columns"]) == ("shift", ["usage"])
    assert "mean probability of `yes`" in mean["message"]
    assert findings(new.with_columns(pl.col("tenure") / 1000))[0]["columns"] == ["tenure"]
    with pytest.warns(UserWarning, match="differ from training in `usage`"):
        study.predict(new.with_columns(pl.col("usage") * 1000))


def test_a_shift_in_a_column_that_the_model_ignores_is_no_warning(tmp_path):
    study = after_a_test(tmp_path, orders(0, 100))
    found = []
    study.predict(orders(0, 30).with_columns(pl.col("rush") / 1000), warn=found.append)
    assert found == []
