"""Verdicts in a study, held against fits that scikit-learn makes by hand on the same rows."""

import numpy as np
import polars as pl
import pytest
from conftest import skip_outside_ci
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import brier_score_loss
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import heldout

PART = np.repeat(["train", "validation", "test"], [400, 600, 400])


def wave():
    random = np.random.default_rng(0)
    X = random.uniform(-3, 3, (len(PART), 2))
    return X, np.sin(2 * X[:, 0]) + 0.5 * random.normal(size=len(X))


def rare_class():
    random = np.random.default_rng(0)
    X = random.normal(size=(len(PART), 2))
    return X, (1.5 * X[:, 0] + random.logistic(size=len(X)) > 3).astype(int)


def start(tmp_path, X, y):
    table = pl.DataFrame(X, ["a", "b"]).with_columns(y=y, part=PART)
    return heldout.Study(tmp_path / "s", table, target="y", split_column="part", accept="a")


def by_hand(model, X, y, **change):
    fitted = clone(model).set_params(**change).fit(X[:400], y[:400])
    return np.mean((fitted.predict(X[400:1000]) - y[400:1000]) ** 2)


def boosted(library, **params):
    try:
        kind = {"lightgbm": "LGBMRegressor", "xgboost": "XGBRegressor"}[library]
        return getattr(__import__(library), kind)(n_jobs=1, verbosity=0, random_state=0, **params)
    except OSError, ValueError:
        skip_outside_ci("LightGBM and XGBoost need the system's OpenMP library")


CASES = [
    (lambda: DecisionTreeRegressor(random_state=0), "overfit", "min_samples_leaf"),
    (lambda: DecisionTreeRegressor(max_depth=1, random_state=0), "underfit", "max_depth"),
    (
        lambda: RandomForestRegressor(10, min_samples_leaf=80, random_state=0),
        "underfit",
        "min_samples_leaf",
    ),
    (lambda: KNeighborsRegressor(1), "overfit", "n_neighbors"),
    (lambda: KNeighborsRegressor(150), "underfit", "n_neighbors"),
    (lambda: make_pipeline(StandardScaler(), SVR(C=0.01)), "underfit", "svr__C"),
    (
        lambda: make_pipeline(PolynomialFeatures(3), LinearRegression()),
        "underfit",
        "polynomialfeatures__degree",
    ),
    (lambda: HistGradientBoostingRegressor(max_iter=200), "overfit", "max_iter"),
    (
        lambda: make_pipeline(
            StandardScaler(), GradientBoostingRegressor(n_estimators=5, random_state=0)
        ),
        "underfit",
        "gradientboostingregressor__n_estimators",
    ),
    (lambda: boosted("lightgbm", min_child_samples=3), "overfit", "n_estimators"),
    (lambda: boosted("xgboost"), "overfit", "n_estimators"),
]


@pytest.mark.parametrize(("make", "verdict", "parameter"), CASES)
def test_a_verdict_names_the_step_that_did_better(tmp_path, make, verdict, parameter):
    model, (X, y) = make(), wave()
    report = start(tmp_path, X, y).select({"model": model})
    fit = report.diagnosis["model"]
    assert (fit.verdict, list(fit.change)) == (verdict, [parameter])
    own, better = by_hand(model, X, y), by_hand(model, X, y, **fit.change)
    assert fit.validation == pytest.approx(own, rel=1e-5)
    assert f"{better:.3f}, against {own:.3f}" in fit.reason
    assert (list(report.comparison), report.comparison.tried) in [
        (["model", "baseline"], 2),
        (["baseline", "model"], 2),
    ]
    assert heldout.Study(tmp_path / "s").report().diagnosis["model"] == fit


def test_a_penalty_that_is_far_too_strong_is_followed_until_it_matters(tmp_path):
    X, _ = wave()
    fit = start(tmp_path, X, X[:, 0] + wave()[1]).select(Ridge(1e8)).diagnosis["Ridge"]
    assert (fit.verdict, fit.change) == ("underfit", {"alpha": 10_000})


def test_a_model_that_no_step_helps_is_good_whatever_its_gap(tmp_path):
    X, y = wave()
    fit = start(tmp_path, X, y).select(KNeighborsRegressor(12)).diagnosis["KNeighborsRegressor"]
    assert fit.verdict == "good"
    assert [point.name for point in fit.curves[0].points] == ["36", "12", "4"]


def test_a_grid_is_judged_by_its_own_settings_and_only_its_best_is_probed(tmp_path):
    fitted, grid = set(), (KNeighborsRegressor(), {"n_neighbors": [1, 10, 200]})
    study = start(tmp_path, *wave())
    report = study.select({"knn": grid}, progress=lambda done, total, name: fitted.add(name))
    verdicts = [report.diagnosis[f"knn n_neighbors={k}"].verdict for k in (1, 10, 200)]
    assert verdicts == ["overfit", "good", "underfit"]
    assert len(fitted) == 1 + 3 + 2
    assert "error by" in report.to_html()


def test_without_probes_a_model_is_fitted_once(tmp_path):
    fitted = []
    study = start(tmp_path, *wave())
    study.select(KNeighborsRegressor(1), probe=False, progress=lambda *step: fitted.append(step))
    assert len(fitted) == 2


class Blurred(RegressorMixin, BaseEstimator):
    """Of no known family: a tree's predictions, drawn halfway to 0."""

    def fit(self, X, y):
        self.tree_ = DecisionTreeRegressor(random_state=0).fit(X, y)
        return self

    def predict(self, X):
        return self.tree_.predict(X) * 0.3


def test_an_unknown_family_gets_no_verdict_that_its_rivals_do_not_settle(tmp_path):
    study = start(tmp_path, *wave())
    assert study.select(Blurred()).diagnosis["Blurred"].verdict == "inconclusive"
    fit = study.select({"line": LinearRegression(), "trees": "boosting"}).diagnosis
    assert (fit["line"].verdict, fit["trees"].verdict) == ("underfit", "good")
    assert fit["Blurred"].train > fit["trees"].train
    assert "overfit" not in fit["Blurred"].label


def test_an_error_that_is_nothing_beside_the_baselines_is_no_fault(tmp_path):
    X, _ = rare_class()
    y = (X[:, 0] > 1.5).astype(int)
    X[:, 0] += 3 * y
    models = {"logit": LogisticRegression(alpha=1e-4), "tree": DecisionTreeClassifier()}
    diagnosis = start(tmp_path, X, y).select(models).diagnosis
    assert 0 == diagnosis["tree"].validation < diagnosis["logit"].validation
    assert diagnosis["logit"].verdict == "good"


def test_balanced_class_weights_are_miscalibrated_and_calibrating_mends_them(tmp_path):
    X, y = rare_class()
    study, models = start(tmp_path, X, y), {"balanced": LogisticRegression(class_weight="balanced")}
    before = study.select({**models, "plain": LogisticRegression()})
    assert [before.diagnosis[name].verdict for name in ("balanced", "plain")] == [
        "miscalibrated",
        "good",
    ]
    assert "calibrate=True" in str(before)
    after = study.select(models, calibrate=True)
    assert after.diagnosis["balanced"].verdict == "good"
    tested = study.test("balanced")
    plain = LogisticRegression().fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1]
    assert tested["brier"].value == pytest.approx(brier_score_loss(y[1000:], plain), rel=0.05)
    rows = pl.DataFrame(X[1000:], ["a", "b"])
    stored = heldout.Study(study.folder).predict(rows)["probability_1"]
    assert brier_score_loss(y[1000:], stored) == pytest.approx(tested["brier"].value)
    study.select(models, calibrate=False)
    with pytest.raises(heldout.SealError):
        study.test("balanced")


def test_calibrating_turns_margins_into_platts_probabilities(tmp_path):
    X, y = rare_class()
    study = start(tmp_path, X, y)
    study.select(LinearSVC(), calibrate=True, threshold="f1", metric="log_loss")
    margins = LinearSVC().fit(X[:400], y[:400]).decision_function(X[400:1000])
    platt = LogisticRegression(alpha=0).fit(margins[:, None], y[400:1000])
    final = LinearSVC().fit(X[:1000], y[:1000]).decision_function(X[1000:])
    said = study.predict(pl.DataFrame(X[1000:], ["a", "b"]))
    expected = platt.predict_proba(final[:, None])[:, 1]
    assert said["probability_1"].to_numpy() == pytest.approx(expected, abs=0.02)
    assert (said["prediction"] == (said["probability_1"] >= study.model.threshold)).all()


@pytest.mark.parametrize("ratios", [None, "100/0"])
def test_calibrating_mends_many_classes(tmp_path, ratios):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 2))
    y = (np.c_[X, 0 * X[:, 0]] + [-2, -1, 1] + random.gumbel(size=(1500, 3))).argmax(axis=1)
    table = pl.DataFrame(X, ["a", "b"]).with_columns(y=y)
    study = heldout.Study(tmp_path, table, target="y", ratios=ratios)
    plain = study.select({"plain": LogisticRegression()}).comparison["plain"].estimate.value
    model = {"balanced": LogisticRegression(class_weight="balanced")}
    assert study.select(model).diagnosis["balanced"].verdict == "miscalibrated"
    report = study.select(model, calibrate=True)
    assert report.comparison["balanced"].estimate.value == pytest.approx(plain, rel=0.02)
    assert not ratios or report.nested.estimate.value == pytest.approx(plain, rel=0.03)


def test_amounts_cannot_be_calibrated(tmp_path):
    with pytest.raises(heldout.InputError, match="probabilities of classes"):
        start(tmp_path, *wave()).select("linear", calibrate=True)
