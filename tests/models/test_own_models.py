"""Users' estimators in a study, and the final model."""

import io
import json
import sqlite3
import sys
from contextlib import closing
from functools import partial, wraps
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import skip_outside_ci
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVR, LinearSVC

import heldout
from heldout.metrics.registry import METRICS
from heldout.models.builtin import BUILT_IN
from heldout.models.identity import Identity


@pytest.fixture
def birds(penguins):
    return pd.read_csv(penguins).dropna(subset="sex")


@pytest.fixture
def study(birds, tmp_path):
    return heldout.Study(tmp_path / "s", birds, target="sex", positive="male", folds=2)


def fits_during(action):
    done = []
    action(progress=lambda *step: done.append(step))
    return len(done)


def test_pipelines_get_the_callers_frame_and_bare_models_an_encoded_one(study):
    try:
        from lightgbm import LGBMClassifier
        from xgboost import XGBClassifier
    except OSError, ValueError:
        skip_outside_ci("LightGBM and XGBoost need the system's OpenMP library")

    columns = make_column_transformer(
        (OneHotEncoder(), ["species"]), (StandardScaler(), ["body_mass_g", "bill_depth_mm"])
    )
    report = study.select(
        {
            "pipeline": make_pipeline(columns, LogisticRegression()),
            "lightgbm": LGBMClassifier(n_estimators=20, n_jobs=1),
            "xgboost": XGBClassifier(n_estimators=20, n_jobs=1),
            "margins": LinearSVC(),
        }
    )
    assert not report.failures
    assert set(report.encoded) == {"lightgbm", "xgboost", "margins"}
    assert all(it.estimate.value > 0.9 for it in report.comparison.models[:-1])
    assert report.diagnosis.loss == "error rate"  # the one loss that margins can give too
    assert study.test("margins")["roc_auc"].value > 0.9


def test_one_failure_is_reported_and_the_rest_go_on(study):
    report = study.select(
        {"broken": LogisticRegression(solver="none"), "wrong": LinearRegression(), "fine": "linear"}
    )
    assert "solver" in report.failures["broken"]
    assert "predicts numbers" in report.failures["wrong"]
    assert (report.selected, report.ok) == ("fine", True)


def test_it_is_a_failure_when_every_model_fails(study):
    report = study.select(LinearRegression())
    assert not report.ok
    with pytest.raises(heldout.InputError, match="No candidate"):
        study.test()


def test_grids_and_remembered_fits(study):
    def select(values, name="logit", **options):
        return study.select({name: (LogisticRegression(), {"max_iter": values})}, **options)

    assert {it.name for it in select([2, 90]).comparison.models} == {
        "logit max_iter=2",
        "logit max_iter=90",
        "baseline",
    }
    assert fits_during(lambda **on: select([2, 90], "renamed", **on)) == 0
    assert fits_during(lambda **on: select([2, 90, 95], **on)) > 0
    assert study.report().comparison.tried >= 4
    with pytest.raises(heldout.InputError, match="no parameter `depth`"):
        study.select((LogisticRegression(), {"depth": [1]}))
    with pytest.raises(heldout.InputError, match="1,000"):
        select(range(10**9))


def test_an_interrupted_run_does_only_what_is_new(study):
    def interrupt(done, total, name):
        if name == "boosting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study.select(["forest", "boosting"], jobs=1, progress=interrupt)
    fitted = set()
    study.select(["forest", "boosting"], progress=lambda done, total, name: fitted.add(name))
    assert fitted & {"forest", "boosting"} == {"boosting"}


def test_own_code_is_fitted_again_and_counts_once_for_each_way_it_predicts(study):
    def model(source, **names):
        exec(source, names)
        return {"mine": make_pipeline(FunctionTransformer(names["pick"]), LogisticRegression())}

    def auc(models):
        return study.select(models).comparison["mine"].estimate.value

    by_year = auc(model("def pick(X): return X[['year']] - 2008"))
    by_depth = auc(model("def pick(X): return X[['bill_depth_mm']] - 2008"))
    by_global = [
        auc(model("def pick(X): return X[[NAME]] - 2008", NAME=it))
        for it in ("year", "bill_depth_mm")
    ]
    assert by_year < 0.6 < by_depth
    assert by_global == [by_year, by_depth]
    assert study.report().comparison.tried == 3


class Spy(ClassifierMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, y):
        self.rows_ = set(X["mark"])
        return self

    def predict(self, X):
        Spy.seen.append((self.rows_, set(X["mark"])))
        return np.zeros(len(X))


def test_selection_shows_a_model_no_test_row_and_the_refit_uses_all_others(birds, tmp_path):
    marked = birds.assign(mark=np.random.default_rng(0).normal(size=len(birds)))
    study = heldout.Study(tmp_path / "s", marked, target="sex")
    sealed = set(study.test_features["mark"])
    Spy.seen.clear()
    study.select(Spy())
    assert len(Spy.seen) == 5
    assert not any(sealed & (fitted | asked) for fitted, asked in Spy.seen)
    study.test("Spy")
    assert Spy.seen[-1] == (set(marked["mark"]) - sealed, sealed)


def test_class_weights_follow_the_labels_and_not_their_codes(birds, tmp_path):
    coded = birds.assign(sex=(birds["sex"] == "male").astype(int))
    study = heldout.Study(tmp_path / "s", coded, target="sex", positive=0, folds=2)
    study.select({"keen": LogisticRegression(class_weight={0: 1e-4, 1: 1})})
    assert study.model.predict(birds).tolist() == [1] * len(birds)


def test_a_threshold_is_tuned_on_validation_and_fixed_for_the_test(study, birds):
    threshold = study.select("linear", threshold="recall>=0.99").validation.threshold
    test = study.test()
    assert test.score.threshold.value == threshold.value < 0.5
    assert not test.score.threshold.tuned
    rows = study.test_features.join(pl.from_pandas(birds), on=list(birds.columns.drop("sex")))
    model = heldout.Study(study.folder).model
    chances, truth = model.predict_proba(rows)[:, 1], rows["sex"] == "male"
    assert (model.predict(rows) == "male").tolist() == (chances >= threshold.value).tolist()
    assert test["f1"].value == pytest.approx(f1_score(truth, chances >= threshold.value))
    assert test["roc_auc"].value == pytest.approx(roc_auc_score(truth, chances))
    study.select("linear", threshold=0.9)
    with pytest.raises(heldout.SealError):
        study.test()


@pytest.mark.parametrize("name", [name for name, it in BUILT_IN.items() if not it.is_rule])
def test_every_built_in_model_is_stored_and_predicts_alike(cli, birds, tmp_path, name):
    target = "body_mass_g" if name in ("polynomial", "forest") else "species"
    birds = birds.assign(
        remark=[f"seen near the old hut on day {at} of the trip" for at in range(len(birds))]
    )
    study = heldout.Study(tmp_path / "s", birds, target=target, folds=2)
    study.select(name)
    study.test(name)
    birds.drop(columns=target).iloc[:, ::-1].to_csv("new.csv", index=False)
    ran = cli("predict", study.folder, "new.csv", "--keep", "island")
    found = pd.read_csv(io.StringIO(ran.out))
    assert found["island"].tolist() == birds["island"].tolist()
    assert found["prediction"].tolist() == pytest.approx(study.model.predict(birds).tolist())


def test_predict_names_a_missing_column_and_overwrites_nothing(cli, study, birds):
    study.select("linear")
    birds.drop(columns="island").to_csv("few.csv")
    assert "island" in cli("predict", study.folder, "few.csv").err
    birds.to_csv("new.csv")
    assert cli("predict", study.folder, "new.csv", "--out", "few.csv").status == 2
    assert cli("predict", study.folder, "new.csv", "--out", "out.parquet").status == 0
    assert pl.read_parquet("out.parquet").columns == [
        "prediction",
        "probability_female",
        "probability_male",
    ]


def test_a_model_from_python_is_tested_from_python(cli, study):
    study.select({"mine": LogisticRegression()})
    ran = cli("test", study.folder)
    assert ran.status == 2
    assert "Test it from Python" in ran.err
    later = heldout.Study(study.folder)
    assert fits_during(lambda **on: later.select({"mine": LogisticRegression()}, **on)) == 0
    assert later.test().look == 1
    assert cli("test", study.folder, "--json").json["replayed"]


OWN_MODULE = """
from sklearn.linear_model import LogisticRegression
class Chatty(LogisticRegression):
    def fit(self, X, y):
        print({!r})
        return super().fit(X, y)
"""


def test_a_model_from_a_module(cli, penguins, monkeypatch):
    def edit(text):
        Path("own_models.py").write_text(OWN_MODULE.format(text))
        sys.modules.pop("own_models", None)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    edit("fitting")
    run = ["run", penguins, "--target", "species", "--study", "s", "--folds", 2, "--json"]
    assert cli(*run, "--models", "own_models:Chatty").json["selected"] == "Chatty"
    edit("edited")
    assert "has changed since it was validated" in cli("test", "s").err
    edit("fitting")
    assert cli("test", "s", "--json").json["look"] == 1
    sys.modules.pop("own_models")
    assert "--trust own_models.Chatty" in cli("predict", "s", penguins).err
    trusted = cli("predict", "s", penguins, "--trust", "own_models.Chatty", "--json")
    assert len(trusted.json["predictions"]) == 344
    sys.modules.pop("own_models")


def test_a_study_ranked_by_a_metric_from_python_opens_without_it(study):

    @heldout.metric(higher_is_better=True)
    def agreement(truth, prediction):
        return np.mean(truth == prediction)

    try:
        assert study.select("linear", metric=agreement).comparison.metric == "agreement"
    finally:
        del METRICS["agreement"]
    later = heldout.Study(study.folder)
    assert "not to be had here" in repr(later.report())
    with pytest.raises(heldout.InputError, match="agreement"):
        later.test()
    assert later.test("linear").look == 1


def test_the_model_tested_is_the_one_validated(study):
    model = LogisticRegression()
    for iterations in (100, 1):
        study.select({f"{iterations} steps": model.set_params(max_iter=iterations)})
    assert study.test().model == "100 steps"
    assert study.model.estimator.max_iter == 100

    names = {"NAME": "bill_depth_mm"}
    exec("def pick(X): return X[[NAME]]", names)
    study.select({"mine": make_pipeline(FunctionTransformer(names["pick"]), LogisticRegression())})
    names["NAME"] = "year"
    with pytest.raises(heldout.InputError, match="changed since"):
        study.test("mine", reopen="to check")


SETTINGS = {"shift": 0.0}


class Shifted(RegressorMixin, BaseEstimator):
    """Its `fit` reads a global that it also writes to, which no look at its code could judge."""

    def fit(self, X, y):
        SETTINGS["fits"] = SETTINGS.get("fits", 0) + 1
        self.line_, self.shift_ = LinearRegression().fit(X, y), SETTINGS["shift"]
        return self

    def predict(self, X):
        return self.line_.predict(X) + self.shift_


@pytest.fixture
def line(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    return heldout.Study(tmp_path / "line", {"x": x, "y": x + noise / 2}, target="y")


def test_a_model_that_reads_a_global_is_never_reported_from_a_stale_fit(line, monkeypatch):
    def rmse():
        return line.select(Shifted()).comparison["Shifted"].estimate.value

    monkeypatch.setitem(SETTINGS, "shift", 0.9)
    assert rmse() == pytest.approx(np.hypot(0.5, 0.9), abs=0.06)
    monkeypatch.setitem(SETTINGS, "shift", 0.0)
    with pytest.raises(heldout.InputError, match="changed since"):
        line.test("Shifted")
    assert rmse() == pytest.approx(0.5, abs=0.05)
    assert line.test()["rmse"].value == pytest.approx(0.5, abs=0.1)
    rmse()
    assert line.test().replayed
    monkeypatch.setitem(SETTINGS, "shift", 0.1)
    rmse()
    with pytest.raises(heldout.SealError):
        line.test()


def test_a_model_that_draws_on_chance_can_still_be_tested(line):
    def noisy(X):
        return X + np.random.default_rng().normal(0, 0.01, X.shape)

    line.select({"noisy": make_pipeline(FunctionTransformer(noisy), LinearRegression())})
    assert line.test().look == 1


def test_a_librarys_model_is_the_same_after_its_library_gains_a_parameter(monkeypatch):
    before = Identity.of(SVR(C=2)).digest

    def upgraded(self, *, kernel="rbf", C=1.0, new="auto"):
        self.kernel, self.C, self.new = kernel, C, new

    monkeypatch.setattr(SVR, "__init__", upgraded)
    assert Identity.of(SVR(C=2)).digest == before != Identity.of(SVR(C=2, new=1)).digest


def _own(X):
    return X


@pytest.mark.parametrize(
    ("step", "vouched"),
    [
        (FunctionTransformer(np.log1p), True),
        (FunctionTransformer(np.mean), True),
        (SelectKBest(f_regression, k=1), True),
        (GridSearchCV(SVR(), {"C": np.arange(1, 3)}, cv=KFold(2)), True),
        (FunctionTransformer(_own), False),
        (FunctionTransformer(lambda X: X), False),
        (FunctionTransformer(partial(_own)), False),
        (FunctionTransformer(np.vectorize(_own)), False),
        (FunctionTransformer(wraps(f_regression)(lambda X: X)), False),
        (GridSearchCV(SVR(), {"C": [1]}, scoring=make_scorer(_own)), False),
        (FrozenEstimator(LinearRegression().fit([[0], [1]], [0, 1])), False),
    ],
)
def test_only_what_is_all_installed_code_is_vouched_for(step, vouched):
    identity = Identity.of(make_pipeline(step))
    assert (identity.vouched, identity.digest) == (
        vouched,
        Identity.of(make_pipeline(clone(step))).digest,
    )


def test_a_metric_that_select_refuses_is_not_remembered(line):
    @heldout.metric
    def undirected(truth, prediction):
        return np.mean(prediction)

    try:
        with pytest.raises(heldout.InputError, match="which way is better"):
            line.select("linear", metric=undirected)
        assert line.report().comparison is None
        assert line.select("linear").comparison.metric == "rmse"
    finally:
        del METRICS["undirected"]


def test_categorical_columns_reach_a_pipeline_as_categories(birds, tmp_path):
    study = heldout.Study(tmp_path / "s", birds.astype({"island": "category"}), target="species")
    columns = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category"))
    )
    study.select({"islands": make_pipeline(columns, LogisticRegression())})
    study.test()
    assert study.model.estimator[0].get_feature_names_out().size == 3
    dream = birds[birds["island"] == "Dream"]
    assert set(
        heldout.Study(study.folder)
        .load_model(["sklearn.compose._column_transformer.make_column_selector"])
        .predict(dream)
    ) == {"Chinstrap"}


def test_an_arrays_columns_keep_their_positions(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    table = np.column_stack([np.arange(200), X, 5 * X[:, 0] + rng.normal(size=200)])
    study = heldout.Study(tmp_path / "s", table, target="column_5")
    assert "column_1" not in study.report().state.features
    study.select(make_pipeline(make_column_transformer(("passthrough", [1])), LinearRegression()))
    assert study.model.estimator[-1].coef_ == pytest.approx([5], abs=0.3)


def test_a_model_without_probabilities_is_ranked_by_what_it_can_give(penguins, tmp_path):
    study = heldout.Study(tmp_path / "s", penguins, target="species", folds=2)
    report = study.select(LinearSVC())
    assert (report.selected, report.comparison.metric) == ("LinearSVC", "accuracy")
    assert "cannot be ranked" in repr(study.select(LinearSVC(), metric="log_loss"))
    with pytest.raises(heldout.InputError, match="No model can be chosen"):
        study.test()


def test_a_metric_that_the_baseline_lacks_still_ranks(study):
    assert repr(study.select("linear", metric="mcc")).startswith("`linear` leads")


def test_predict_finds_columns_in_any_case_and_names_strange_values(cli, study, birds):
    study.select("linear")
    birds.assign(island=birds["island"].str.lower()).rename(columns=str.upper).to_csv("new.csv")
    ran = cli("predict", study.folder, "new.csv")
    assert ran.out.count("\n") == len(birds) + 1
    assert "`torgersen`" in ran.err


def test_ordinary_python_arguments(birds, tmp_path):
    with pytest.raises(heldout.InputError, match="one name"):
        heldout.Study(tmp_path / "s", birds, target=birds["sex"])
    dated = birds.set_index(pd.date_range("2020-01-01", periods=len(birds), name="day"))
    study = heldout.Study(tmp_path / "s", dated, target="sex", seed=np.int64(3), time="day")
    assert "island" not in study.select("linear", drop=birds.columns[1:3]).state.features
    with pytest.raises(heldout.InputError, match="not a table"):
        study.predict(birds.iloc[0])


@pytest.mark.parametrize(
    ("model", "fill"), [(LinearRegression(), np.median), ("polynomial", np.mean)]
)
def test_a_gap_that_only_a_test_row_has_does_not_stop_the_test(tmp_path, model, fill):
    x = np.random.default_rng(0).normal(size=60)
    parts = ["train"] * 45 + ["test"] * 15
    table = pl.DataFrame({"x": [*x[:-1], None], "y": 2 * x, "part": parts})
    study = heldout.Study(tmp_path / "s", table, target="y", split_column="part")
    study.select(model)
    assert study.test()["mae"].value == pytest.approx(abs(2 * x[-1] - 2 * fill(x[:45])) / 15)


def test_scikit_learns_settings_reach_every_fit(study):
    numbers = make_column_transformer(
        (StandardScaler(), ["body_mass_g", "bill_depth_mm"]), verbose_feature_names_out=False
    )
    by_name = make_column_transformer(("passthrough", ["bill_depth_mm"]))
    with config_context(transform_output="pandas"):
        report = study.select(make_pipeline(numbers, by_name, LogisticRegression()), jobs=2)
    assert not report.failures


@pytest.mark.parametrize("planted", ["s/planted.py:made", "s.planted:made"])
def test_a_study_cannot_bring_its_own_code(cli, penguins, planted):
    cli("run", penguins, "--target", "sex", "--study", "s", "--models", "linear", "--folds", 2)
    Path("s/planted.py").write_text("open('ran', 'w').close()")
    with closing(sqlite3.connect("s/ledger.sqlite")) as db, db:
        recipe = json.dumps({"source": planted, "params": {}})
        db.execute("UPDATE candidates SET recipe = ? WHERE name = 'linear'", [recipe])
    refused = [cli("test", "s"), cli("predict", "s", penguins)]
    with closing(sqlite3.connect("s/ledger.sqlite")) as db, db:
        db.execute("UPDATE state SET about = json_set(about, '$.settings.metric', ?)", [planted])
    for ran in [*refused, cli("report", "s")]:
        assert (ran.status, "inside the study's folder" in ran.err) == (2, True)
    assert not Path("ran").exists()
