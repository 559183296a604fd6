"""Intervals and verdicts in whole studies. The bounds allow for the few repeats."""

from importlib import import_module

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.neighbors import KNeighborsRegressor

import heldout


@pytest.fixture
def known(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks" / "studies")
    return import_module("known")


@pytest.fixture
def start(tmp_path_factory):
    def study(table, **settings):
        table = pl.DataFrame(table)
        features = [name for name in table.columns if name != "y"]
        folder = tmp_path_factory.mktemp("study")
        return heldout.Study(folder, table, target="y", accept=features, **settings)

    return study


def width(estimate):
    return estimate.high - estimate.low


def test_the_auc_of_noise_covers_a_half(known):
    assert known.simulate(known.noise, 40)["covers"] >= 0.92


def test_equal_models_that_share_training_rows_are_seldom_told_apart(known):
    assert known.simulate(known.equal, 40)["one is worse"] <= 0.08


def test_slow_errors_in_time_are_covered_and_do_not_part_equal_models(known):
    found = known.simulate(known.slow_errors, 30)
    assert found["covers"] >= 0.9
    assert found["one is worse"] <= 0.1


def test_a_threshold_tuned_on_noise_gains_nothing(known):
    found = known.simulate(known.threshold, 20)
    assert found["claims a lead"] <= 0.05
    assert found["score"] == pytest.approx(0.5, abs=0.03)


def test_shared_training_rows_widen_only_a_model_that_varies_with_them(start):
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    study = start({"x": x, "y": x + random.uniform(-1, 1, 600)})
    ranking = study.select(
        {"line": LinearRegression(), "nearest": KNeighborsRegressor(1)}
    ).comparison
    # Uniform errors have squares with a variance of 0.8 times their mean's square.
    row_wise = 2 * 1.96 * ranking["line"].estimate.value * (0.8 / ranking.rows) ** 0.5 / 2
    assert width(ranking["line"].estimate) == pytest.approx(row_wise, rel=0.15)
    # The difference of two such errors has 1.4 in place of 0.8, and then the variance doubles.
    doubled = 2 * 1.96 * ranking["nearest"].estimate.value * (2 * 1.4 / ranking.rows) ** 0.5 / 2
    assert width(ranking["nearest"].estimate) == pytest.approx(doubled, rel=0.15)


def test_a_perfect_score_in_time_has_an_interval_that_says_something(start):
    random = np.random.default_rng(0)
    y = random.random(1001) < 0.3
    study = start({"day": range(1001), "x": 9 * y + random.normal(size=1001), "y": y}, time="day")
    ranking, test = study.select("linear").comparison, study.test()
    assert ranking["linear"].estimate.value == 1
    assert ranking.corrected.low > 0.95
    assert test["roc_auc"].low > 0.9
    assert test["roc_auc"].method.endswith("over consecutive blocks")


@pytest.mark.parametrize("folds", [None, 4])
def test_no_row_scores_a_threshold_that_it_helped_to_choose(start, known, folds):
    """The lowest positive is missed unless it takes part in the choice. No other is."""
    y = np.arange(300) % 2
    parts = np.repeat(["train", "validation", "test"], 100)
    table = {"x": y + np.random.default_rng(0).normal(size=300), "y": y, "part": parts}
    study = start(table, split_column="part", folds=folds)

    class Ranker(known.Given):
        def decision_function(self, X):
            return X["x"].to_numpy()

        def predict(self, X):
            return (self.decision_function(X) > 0).astype(int)

    score = study.select(Ranker(), threshold="recall>=1").validation
    used = slice(0 if folds else 100, 200)
    assert score.threshold.value == table["x"][used][y[used] == 1].min()
    assert 1 <= score.confusion[1][0] <= 3
    assert not score.threshold.tuned


def test_the_baseline_of_mae_is_the_median_from_ranking_to_prediction(start):
    random = np.random.default_rng(0)
    study = start({"x": random.normal(size=400), "y": random.lognormal(0, 1.5, 400)})
    report = study.select("linear", metric="mae")
    used = pl.concat([study.train, study.validation])["y"]
    least = (used - used.median()).abs().mean()
    assert report.selected == "baseline"
    assert report.comparison["baseline"].estimate.value == pytest.approx(least, rel=0.005)
    assert report.validation.baselines["rmse"].value == pytest.approx(used.std(), rel=0.01)
    test = study.test()
    assert test["mae"].value == pytest.approx(test.score.baselines["mae"].value)
    assert heldout.Study(study.folder).model.predict({"x": [0.0]}) == [used.median()]


def test_the_baseline_of_f1_calls_every_row_positive(start):
    y = np.arange(400) % 5 == 0
    study = start({"x": np.random.default_rng(0).normal(size=400), "y": y})
    ranking = study.select("linear", metric="f1").comparison
    assert ranking["baseline"].estimate.value == pytest.approx(f1_score(y, np.ones(400)))
    assert study.test("baseline")["recall"].value == 1
    assert heldout.Study(study.folder).model.predict({"x": [0.0]}) == [True]


@pytest.mark.parametrize(
    ("rare", "settings", "folds"),
    [(0.5, {}, None), (0.02, {}, 5), (0.5, {"group": "key"}, 5), (0.5, {"time": "key"}, 5)],
)
def test_folds_follow_the_rare_class_the_groups_and_the_times(start, rare, settings, folds):
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=8000), "y": random.random(8000) < rare}
    table |= {"key": np.arange(8000) // 40} if settings else {}
    split = start(table, **settings).report().split
    assert split.sizes["validation"] > 1000
    assert split.folds == folds


def test_a_study_keeps_its_validation_part_when_the_rule_for_folds_changes(start, monkeypatch):
    random = np.random.default_rng(0)
    with monkeypatch.context() as earlier:
        earlier.setattr("heldout.experiment.experiment.is_noisy", lambda *_: False)
        study = start({"x": random.normal(size=200), "y": random.normal(size=200)})
        study.select("linear")
    report = heldout.Study(study.folder).report()
    assert (report.split.folds, list(report.candidates)) == (None, ["baseline", "linear"])


def test_a_class_that_a_fold_never_saw_does_not_swamp_log_loss(start):
    random = np.random.default_rng(0)
    y = np.append(np.arange(99) % 2, 2)
    table = {"x": 4 * y + random.normal(size=100), "y": np.array([*"abc"])[y]}
    report = start(table, ratios="80/20/0").select("linear")
    # One row in 81 for the lone `c`, and a coin's toss for the others.
    shares = np.tile([40 / 81, 40 / 81, 1 / 81], (100, 1))
    assert report.comparison["baseline"].estimate.value == pytest.approx(
        log_loss(y, shares), abs=0.015
    )
    assert report.comparison["linear"].estimate.value < 0.25
    assert report.beats_baseline
    assert "Some training folds have no row of `c`" in " ".join(report.to_dict()["notes"])


def test_heavy_tails_are_named_and_the_test_allows_for_what_validation_showed(start):
    random = np.random.default_rng(0)
    x, parts = random.normal(size=900), np.repeat(["train", "validation", "test"], 300)
    y = 5 * x + random.normal(size=900)
    calm = start({"x": x, "y": y, "part": parts}, split_column="part")
    assert calm.select("linear").caution is None
    assert calm.test().to_dict()["caution"] is None

    y[[350, 450]] += 30
    wild = start({"x": x, "y": y, "part": parts}, split_column="part")
    assert "6 of the 300 validation rows make 8" in str(wild.select("linear").caution)
    test = wild.test()
    assert test["rmse"].value == pytest.approx(1, abs=0.1)
    assert test["rmse"].high > np.sqrt(1 + 2 * 30**2 / 900) > calm.test()["rmse"].high
    assert "metric='mae' ranks by it" in " ".join(repr(test).split())


def test_models_tuned_elsewhere_count_and_are_remembered(cli, csv):
    run = ["run", csv, "--target", "churned", "--models", "linear", "--json"]
    before, after = cli(*run).json["comparison"], cli(*run, "--tried", 40).json["comparison"]
    assert (before["tried"], after["tried"], cli(*run).json["comparison"]["tried"]) == (2, 42, 42)
    assert after["models"][0] == before["models"][0]
    assert after["corrected"]["value"] < before["corrected"]["value"]
    assert after["corrected"]["low"] < before["corrected"]["low"]
    assert cli(*run, "--tried", 0).json["comparison"]["tried"] == 2


@pytest.mark.parametrize("tried", [-1, 2.5, "many", True, 10**12])
def test_tried_must_be_a_count(study, tried):
    with pytest.raises(heldout.InputError, match="whole number of models"):
        study.select("linear", tried=tried)
