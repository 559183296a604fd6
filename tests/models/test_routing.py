"""Groups and times reach the splitters inside users' models, and a report says what each is."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import AdaBoostRegressor
from sklearn.linear_model import LassoCV, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import heldout


@pytest.fixture
def table():
    """`x` is the key with a little noise, so that a model can tell which rows it is given."""
    random = np.random.default_rng(0)
    key = random.permutation(200) // 5
    return pl.DataFrame({"key": key, "x": key + random.random(200) / 2, "y": random.random(200)})


class Spy(RegressorMixin, BaseEstimator):
    """Scores 1 on rows whose keys are all new to it, or all `later`; else 0."""

    def __init__(self, later=False):
        self.later = later

    def fit(self, X, y):
        self.keys_ = set(X["x"].floor())
        return self

    def predict(self, X):
        return np.zeros(len(X))

    def score(self, X, y):
        keys = X["x"].floor()
        return keys.min() >= max(self.keys_) if self.later else self.keys_.isdisjoint(keys)


@pytest.mark.parametrize(
    ("role", "cv"),
    [
        ("group", GroupKFold(3)),
        ("group", heldout.Folds(3)),
        ("time", heldout.Folds(3)),
        ("time", TimeSeriesSplit(3)),
    ],
    ids=str,
)
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_a_search_folds_as_the_study_does(table, tmp_path, role, cv, in_pipeline):
    search = GridSearchCV(Spy(), {"later": [role == "time"]}, cv=cv)
    study = heldout.Study(tmp_path, table, target="y", accept="x", **{role: "key"})
    model = make_pipeline("passthrough", search) if in_pipeline else search
    assert study.select({"search": model}).failures == {}
    study.test("search")
    fitted = study.model.estimator
    assert (fitted[-1] if in_pipeline else fitted).best_score_ == 1


def test_other_models_get_the_groups_only_if_they_ask(table, tmp_path):
    class Named(Spy):
        def fit(self, X, y, groups):
            assert len(set(zip(X["x"].floor(), groups, strict=True))) == len(set(groups))
            return self

    models = {
        "named": Named(),
        "path": make_pipeline(StandardScaler(), LassoCV(alphas=3, cv=GroupKFold(2))),
        "unroutable": GridSearchCV(AdaBoostRegressor(), {"n_estimators": [2]}, cv=GroupKFold(2)),
        "plain": GridSearchCV(Ridge(), {"alpha": [1]}, cv=2),
    }
    study = heldout.Study(tmp_path, table, target="y", group="key", folds=2)
    assert study.select(models).failures == {}


def test_the_report_gives_each_candidates_class_and_parameters(table, tmp_path):
    class Hosted(Ridge):
        def __init__(self, api_key=None, limit=None):
            super().__init__()
            self.api_key, self.limit = api_key, limit

    pipeline = make_pipeline(FunctionTransformer(np.abs), Ridge())
    models = {"ours": (pipeline, {"ridge__alpha": [3]}), "api": Hosted("hush", np.inf)}
    heldout.Study(tmp_path, table, target="y").select({**models, "trees": "boosting"})
    report = heldout.Study(tmp_path).report()
    described = json.loads(json.dumps(report.to_dict(), allow_nan=False))["candidates"]
    assert described["ours ridge__alpha=3"]["params"]["steps"][1] == [
        "ridge",
        {"class": "sklearn.linear_model.Ridge", "params": {"alpha": 3}},
    ]
    assert described["trees"]["class"] == "sklearn.ensemble.HistGradientBoostingRegressor"
    assert described["trees"]["params"]["max_leaf_nodes"] in (8, 24)
    assert described["api"]["params"] == {"api_key": "…", "limit": "inf"}
    assert "Ridge(alpha=3)" in report.to_html()
