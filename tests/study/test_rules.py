"""Naive forecasts, the user's own rule, and backtests."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import heldout

RULES = ("last_value", "last_season", "series_mean")


def panel(days=140, shops=4, seed=0):
    """Each shop has a level and a weekly pattern of its own, which no feature tells."""
    random = np.random.default_rng(seed)
    day, shop = np.divmod(np.arange(days * shops), shops)
    pattern = random.normal(0, 5, (shops, 7))[shop, day % 7]
    return pl.DataFrame(
        {
            "day": [date(2024, 1, 1) + timedelta(int(at)) for at in day],
            "shop": [f"shop {at}" for at in shop],
            "rain": random.normal(size=len(day)),
            "sold": 50 + 10 * shop + pattern + random.normal(size=len(day)),
        }
    )


def start(folder, table, **settings):
    return heldout.Study(folder, table, target="sold", time="day", **settings)


# By statsforecast 2.1.1 (Naive, SeasonalNaive, HistoricAverage) and utilsforecast 0.2.17.
@pytest.mark.parametrize(
    ("horizon", "rmse"),
    [
        (None, (101618.52216219362, 83777.19658302268, 107060.61150760198)),
        ("4w", (85922.65602577734, 83777.19658302268, 104007.41404322571)),
    ],
)
def test_the_stores_forecasts_match_an_independent_librarys(cli, shared, horizon, rmse):
    flags = ["--target", "Weekly_Sales", "--time", "Date", "--models", "linear", "--study", "s"]
    flags += ["--horizon", horizon] * bool(horizon)
    ran = cli("run", shared / "traps" / "store_sales.csv.gz", *flags)
    assert ran.text.startswith("Nothing beats the rule `last_season`")
    tested = cli("test", "s", "--model", "linear", "--json").json
    assert [tested["rivals"][name]["value"] for name in RULES] == pytest.approx(rmse)
    assert tested["rival"] == "last_season"
    assert tested["baselines"]["mase"]["value"] == pytest.approx(0.6963292152660958)
    assert tested["lead"]["low"] > 0


def test_a_rule_can_win_be_tested_and_predict(tmp_path):
    study = start(tmp_path, table := panel())
    report = study.select()
    assert (report.selected, report.rival, report.series) == ("last_season", "last_season", "shop")
    assert report.diagnosis["last_season"].verdict == "rule"
    assert "good" not in {report.diagnosis[name].verdict for name in ("linear", "boosting")}
    assert study.test()["rmse"].value == pytest.approx(2**0.5, rel=0.25)
    last_week = study.validation.sort("day").tail(28)
    later = last_week.select(pl.col("day") + timedelta(70), "shop")
    assert heldout.Study(tmp_path).predict(later)["prediction"].to_list() == pytest.approx(
        last_week["sold"].to_list()
    )
    study.refit()
    later = table.tail(28).select(pl.col("day") + timedelta(7), "shop")
    assert heldout.Study(tmp_path).predict(later)["prediction"].to_list() == pytest.approx(
        table.tail(28)["sold"].to_list()
    )


@pytest.mark.parametrize("horizon", [None, "3d", "2w"])
def test_scrambling_later_targets_changes_no_earlier_forecast(tmp_path, horizon):
    table, cut = panel(), date(2024, 3, 20)
    noise = np.random.default_rng(1).normal(0, 1e4, table.height)
    scrambled = table.with_columns(sold=pl.when(pl.col("day") > cut).then(noise).otherwise("sold"))
    one, other = (
        start(tmp_path / n, t, horizon=horizon) for n, t in [("a", table), ("b", scrambled)]
    )
    one.select("linear"), other.select("linear")
    reach = cut + timedelta({None: 0, "3d": 3, "2w": 14}[horizon])
    for rule in RULES:
        before, after = (study.validation_predictions(rule) for study in (one, other))
        is_same = before["prediction"] == after["prediction"]
        assert is_same.filter(before["day"] <= reach).all()
        assert not is_same.filter(before["day"] > reach).all()


def test_with_a_horizon_the_folds_roll_and_a_rule_looks_back_that_far(tmp_path):
    study = start(tmp_path, table := panel(), horizon="5d")
    study.select("linear")
    said = study.validation_predictions("last_value").with_columns(
        then=pl.col("day") - timedelta(5)
    )
    assert set(said.group_by("fold").agg(pl.col("day").n_unique())["day"]) == {5}
    known = said.join(table, left_on=["then", "shop"], right_on=["day", "shop"], suffix="_then")
    assert known["prediction"].to_list() == pytest.approx(known["sold_then"].to_list())


@pytest.mark.parametrize(
    ("times", "period"),
    [
        (pl.date_range(date(2010, 1, 31), date(2019, 12, 31), "1mo", eager=True), 12),
        (pl.date_range(date(1990, 1, 1), date(2019, 12, 1), "3mo", eager=True), 4),
        (pl.datetime_range(date(2024, 1, 1), date(2024, 2, 20), "1h", eager=True), 168),
        (pl.Series(range(300)), 9),
    ],
)
def test_the_season_is_found(tmp_path, times, period):
    random, at = np.random.default_rng(0), np.arange(len(times))
    sold = random.normal(0, 9, period)[at % period] + random.normal(size=len(at))
    study = start(tmp_path, {"day": times, "sold": sold})
    assert study.select("linear").selected == "last_season"
    assert study.model.estimator.period_ % period == 0


def test_two_columns_can_name_a_series_and_missing_rows_do_no_harm(tmp_path):
    table = panel(shops=6).with_columns(
        town=pl.col("shop").str.tail(1).cast(int) // 2,
        shop=pl.col("shop").str.tail(1).cast(int) % 2,
    )
    report = start(tmp_path, table.sample(fraction=0.9, shuffle=True, seed=0)).select("linear")
    assert (report.series, report.selected) == ("shop+town", "last_season")
    assert report.comparison["last_season"].estimate.value < 2.5


def test_classes_in_time_meet_the_rules_too(tmp_path):
    table = panel().with_columns(sold=pl.col("sold") > pl.col("sold").median().over("shop"))
    study = start(tmp_path, table)
    assert study.select("linear").selected == "last_season"
    tested = study.test("linear")
    assert tested.rival == "last_season"
    assert tested.score.baselines["roc_auc"].value > 0.8 > tested["roc_auc"].value


def test_rows_that_are_no_series_get_no_naive_rule(tmp_path):
    random = np.random.default_rng(0)
    table = {"day": random.gamma(0.3, size=400).cumsum(), "x": random.normal(size=400)}
    report = start(tmp_path, table | {"sold": table["x"] + random.normal(size=400)}).select(
        "linear"
    )
    assert set(report.comparison) == {"linear", "baseline"}
    with pytest.raises(heldout.InputError, match="joins by itself"):
        heldout.Study(tmp_path).select("last_value")


def test_the_backtest_gives_each_folds_error_and_the_next_period_a_range(tmp_path):
    study = start(tmp_path, panel(), folds=5)
    backtest = (report := study.select("linear")).backtest
    said = study.validation_predictions("linear").with_columns(
        loss=(pl.col("sold") - pl.col("prediction")) ** 2
    )
    by_fold = said.group_by("fold", maintain_order=True).agg(pl.col("loss").mean().sqrt())["loss"]
    assert [fold.model.value for fold in backtest.folds] == pytest.approx(by_fold.to_list())
    assert sum(band.rows for band in backtest.distances) == said.height
    assert backtest.folds[0].name in str(report) and "days ahead" in report.to_html()
    tested = study.test("linear")
    logs = np.log([*by_fold, tested["rmse"].value])
    reach = 2.5706 * logs.std(ddof=1) * (7 / 6) ** 0.5
    coming = tested.next_period
    low, high = np.log([tested["rmse"].low, tested["rmse"].high]) - logs[-1]
    ends = np.exp(logs[-1] + [min(-reach, low), np.hypot(reach, high)])
    assert (coming.low, coming.high) == pytest.approx(ends, rel=1e-4)


def test_a_table_with_plenty_of_validation_rows_is_backtested_too(tmp_path):
    random = np.random.default_rng(0)
    table = {
        "day": range(40_000),
        "x": random.normal(size=40_000),
        "sold": random.normal(size=40_000),
    }
    assert start(tmp_path, table).report().split.folds == 5


@pytest.mark.parametrize("form", ["probability", "points", "label"])
def test_the_users_own_rule_is_no_feature_and_has_to_be_beaten(tmp_path, table, form):
    knows = (table["churned"] == "yes") * 3.0 + np.random.default_rng(1).normal(size=table.height)
    rule = {
        "probability": 1 / (1 + (-knows).exp()),
        "points": knows * 100,
        "label": pl.select(
            pl.when(knows > 1.5).then(pl.lit("yes")).otherwise(pl.lit("no"))
        ).to_series(),
    }[form]
    study = heldout.Study(tmp_path, table.with_columns(old=rule), target="churned", baseline="old")
    report = study.select("linear")
    assert (report.selected, "old" in report.state.features) == ("old", False)
    assert report.diagnosis["linear"].verdict == "no_skill"
    tested, given = study.test("linear"), study.test_features
    truth = given.join(table, on=["usage", "tenure"], maintain_order="left")["churned"] == "yes"
    scores = given["old"] == "yes" if form == "label" else given["old"]
    assert tested.rivals["old"].value == pytest.approx(roc_auc_score(truth, scores))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"time": "day", "baseline": "shop"}, "must hold a rule's predictions: amounts"),
        ({"split": "random", "horizon": "1w"}, "needs a split by time"),
        ({"split": "random", "series": "shop"}, "needs a split by time"),
        ({"time": "day", "horizon": "soon"}, "not a length of time"),
        ({"time": "day", "horizon": "0d"}, "longer than zero"),
        ({"time": "day", "horizon": "5y"}, "too long"),
    ],
)
def test_bad_settings_leave_no_study(tmp_path, settings, said):
    with pytest.raises(heldout.InputError, match=said):
        heldout.Study(tmp_path / "s", panel(), target="sold", **settings)
    assert not (tmp_path / "s").exists()
