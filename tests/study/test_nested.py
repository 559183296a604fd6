"""A study with no test part, whose result is a nested estimate of the whole choice."""

from importlib import import_module

import numpy as np
import pytest
from conftest import ROOT
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

import heldout

RUN = ["--target", "churned", "--models", "linear", "--study", "s"]


def test_it_is_the_nested_cross_validation_of_scikit_learn(tmp_path):
    random = np.random.default_rng(3)
    X = random.normal(size=(60, 12))
    y, grid = X[:, 0] + 1.5 * random.normal(size=60), {"alpha": [10, 30, 100]}
    table = {f"x{at}": column for at, column in enumerate(X.T)} | {"y": y}
    study = heldout.Study(tmp_path, table, target="y", ratios="100/0")
    nested = study.select((Ridge(), grid)).nested
    search = GridSearchCV(Ridge(), grid, cv=heldout.Folds(3), scoring="neg_mean_squared_error")
    errors = y - cross_val_predict(search, X, y, cv=heldout.Folds(5))
    assert len(set(nested.chosen)) > 1
    assert nested.estimate.value == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert nested.estimate.n == 60


def test_it_is_free_of_the_luck_of_the_best_of_noise(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks" / "studies")
    known = import_module("known")
    found = known.simulate(known.best_of_noise, 6)
    assert found["bias of the nested"] > found["bias of the best"] + 0.01


def test_run_gives_it_as_the_result_and_fresh_rows_can_still_test(cli, csv, make_table):
    assert "Leave out --test" in cli("run", csv, *RUN, "--ratios", "100/0", "--test").err
    ran = cli("run", csv, *RUN, "--ratios", "100/0", "--json").json
    assert ran["split"]["sizes"] == {"train": 400, "validation": 0, "test": 0}
    assert ran["nested"]["chosen"] == ["linear"] * 5
    assert cli("report", "s", "--json").json["nested"] == ran["nested"]
    assert "by nested cross-validation on 400 rows" in cli("report", "s").text
    assert "no test rows. Give new ones with --data" in cli("test", "s").err
    make_table(200, seed=1).write_csv("new.csv")
    test = cli("test", "s", "--data", "new.csv", "--json").json
    assert (test["rows"], test["trained_on"], test["clean"]) == (200, 400, True)


def test_requirements_are_held_against_it(table, tmp_path):
    study = heldout.Study(tmp_path / "s", table, target="churned", ratios="100/0")
    report = study.select("linear", threshold="f1", require="recall>=0.99")
    assert not report.ok
    assert not report.validation.requirements
    assert report.nested.score.requirements[0].estimate == report.nested.score["recall"]


def test_it_allows_for_models_that_no_fold_could_choose(table, tmp_path):
    heldout.Study(tmp_path / "s", table, target="churned").select("linear")
    study = heldout.Study(tmp_path / "s", ratios="100/0")
    plain, declared = (study.select("linear", tried=tried).nested for tried in (0, 30))
    assert (plain.others, declared.others) == (0, 30)
    assert declared.estimate.low < plain.estimate.low
    assert declared.estimate.value < plain.estimate.value


@pytest.mark.parametrize("key", ["group", "time"])
def test_it_nests_folds_by_group_and_by_time(table, tmp_path, key):
    table = table.with_columns(key=np.arange(400) // 10)
    study = heldout.Study(tmp_path / "s", table, target="churned", ratios="100/0", **{key: "key"})
    report = study.select("linear")
    assert report.nested.estimate == report.comparison["linear"].estimate


def test_a_model_that_fails_inside_the_folds_is_named(table, tmp_path):
    study = heldout.Study(tmp_path / "s", table, target="churned", ratios="100/0")
    report = study.select({"wide": KNeighborsClassifier(300)})
    assert report.nested.estimate.reason == "`wide` could not be fitted inside the folds"
    assert "The nested estimate is undefined" in repr(report)


def test_run_and_plan_mention_it_only_where_the_test_is_small(cli, csv, make_table):
    assert "heldout run s --ratios 100/0 --models linear" in cli("run", csv, *RUN).text
    make_table(2000).write_csv("more.csv")
    assert "100/0" not in cli("run", "more.csv", *RUN[:-1], "t").text
    assert "--ratios 100/0" in cli("plan", "--rows", 400).text
    assert "--ratios 100/0" in cli("plan", "--rows", 4000, "--prevalence", 0.01).text
    assert "100/0" not in cli("plan", "--rows", 4000).text
    whole = heldout.plan(400, ratios="100/0")
    assert whole.parts["train"].standard_error == pytest.approx(0.025)
    assert "Cross-validation on all 400 rows" in repr(whole)


def test_split_needs_folds_or_a_held_out_part(cli, csv):
    split = ["split", csv, "--target", "churned", "--ratios", "100/0", "--out", "parts"]
    assert "holds no row out" in cli(*split).err
    assert "nothing to seal" in cli(*split, "--seal").err
    assert cli(*split, "--folds", 4).status == 0
