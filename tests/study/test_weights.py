import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout

PARTS = slice(200), slice(200, 400), slice(400, 600)


@pytest.fixture
def table():
    """Heavy rows follow another line than light ones, so ignoring weights shows everywhere."""
    random = np.random.default_rng(0)
    x, w = random.normal(size=600), random.choice([1.0, 30.0], 600, p=[0.7, 0.3])
    y = np.where(w > 1, 2 * x + 3, -x) + random.normal(size=600)
    part = np.repeat(["train", "validation", "test"], 200)
    return pl.DataFrame({"x": x, "w": w, "y": y, "part": part})


def start(tmp_path, table, name="s", **settings):
    settings = {"target": "y", "split_column": "part", "weight": "w", **settings}
    return heldout.Study(tmp_path / name, table, **settings)


def by_hand(table, fitted, scored, model=None):
    X, y, w = table[["x"]].to_numpy(), table["y"].to_numpy(), table["w"].to_numpy()
    said = (model or LinearRegression()).fit(X[fitted], y[fitted], w[fitted]).predict(X[scored])
    return metrics.mean_squared_error(y[scored], said, sample_weight=w[scored])


def test_weights_reach_the_fit_the_baseline_the_ranking_the_diagnosis_and_the_test(tmp_path, table):
    from sklearn.dummy import DummyRegressor

    train, validation, test = PARTS
    study = start(tmp_path, table)
    report = study.select({"line": LinearRegression()})
    assert report.state.features == ("x",)
    for name, model in [("line", None), ("baseline", DummyRegressor())]:
        expected = by_hand(table, train, validation, model)
        assert report.comparison[name].estimate.value ** 2 == pytest.approx(expected)
        assert report.diagnosis[name].validation == pytest.approx(expected)
        assert report.diagnosis[name].train == pytest.approx(by_hand(table, train, train, model))
    study.test()
    tested = heldout.Study(study.folder).report().test
    assert tested["mse"].value == pytest.approx(by_hand(table, slice(400), test))
    constant = by_hand(table, slice(400), test, DummyRegressor())
    assert tested.score.baselines["mse"].value == pytest.approx(constant)
    assert "weighted" in tested["mse"].method
    assert study.predict(table[["x"]]).height == 600


@pytest.mark.parametrize(
    "model",
    [
        *("linear", "boosting", "blend", "forest", "polynomial"),
        make_pipeline(StandardScaler(), Ridge()),
        GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [1, 2]}, cv=2),
        VotingRegressor([("a", Ridge()), ("b", LinearRegression())]),
    ],
)
def test_each_kind_of_model_learns_the_heavy_rows_line(tmp_path, table, model):
    study = start(tmp_path, table)
    report = study.select({"model": model})
    assert (report.failures, report.unweighted) == ({}, ())
    assert study.model.predict({"x": np.linspace(0, 1, 50)}).mean() == pytest.approx(
        4, abs=0.8
    )  # not 0.85


def test_a_search_gets_both_groups_and_weights(tmp_path, table):
    search = make_pipeline(
        StandardScaler(), GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2))
    )
    grouped = table.drop("part").with_columns(site=np.arange(600) // 10)
    study = start(tmp_path, grouped, split_column=None, group="site")
    assert not study.select({"search": search}).failures
    assert study.predict({"x": [0.5]})["prediction"][0] == pytest.approx(4, abs=1)


def test_a_model_that_takes_no_weights_is_named_and_still_scored_with_them(tmp_path, table):
    report = start(tmp_path, table).select({"knn": KNeighborsRegressor()})
    assert report.unweighted == ("knn",)
    assert "cannot be fitted with weights" in " ".join(str(report).split())
    assert "weighted" in report.comparison["knn"].estimate.method


def test_the_unit_of_the_weights_changes_nothing(tmp_path, table):
    one, other = (
        start(tmp_path, table.with_columns(pl.col("w") * unit), str(unit)).select().comparison
        for unit in (1, 4096)
    )
    assert [it.estimate.value for it in one.models] == pytest.approx(
        [it.estimate.value for it in other.models]
    )


def test_rows_of_weight_zero_count_for_nothing(tmp_path, table):
    spoilt = table.with_columns(w=pl.col("w") - 1, y=pl.when(w=1).then(500).otherwise("y"))
    study = start(tmp_path, spoilt)
    study.select({"line": LinearRegression()})
    assert study.test()["mse"].value == pytest.approx(by_hand(spoilt, slice(400), PARTS[2]), 1e-5)


def test_adding_weights_keeps_the_split_and_clears_the_leaderboard(tmp_path, table):
    study = start(tmp_path, table.drop("part"), split_column=None, weight=None)
    study.select({"old": LinearRegression()})
    weighted = heldout.Study(study.folder, weight="w")
    assert weighted.train.equals(study.train)
    assert set(weighted.select("linear").comparison) == {"linear", "baseline"}


@pytest.mark.parametrize(
    ("bad", "said"), [(None, "missing in 1 row"), (-1, "negative in 1 row"), ("x", "hold numbers")]
)
def test_a_bad_weight_in_any_part_leaves_no_study(tmp_path, table, bad, said):
    weights = ["light"] * 600 if bad == "x" else [*table["w"][:-1], bad]
    with pytest.raises(heldout.InputError, match=said):
        start(tmp_path, table.with_columns(w=pl.Series(weights, strict=False)))
    assert not (tmp_path / "s").exists()


def claims(rows, seed):
    random = np.random.default_rng(seed)
    age, exposure = random.normal(size=rows), random.uniform(0.05, 1, rows)
    counts = random.poisson(exposure * np.exp(0.6 * age - 0.5))
    return pl.DataFrame({"age": age, "exposure": exposure, "claims": counts})


def test_claims_with_exposures_from_file_to_fresh_rows(cli):
    claims(3000, 0).write_csv("claims.csv")
    (fresh := claims(800, 1)).write_csv("fresh.csv")
    flags = ["--target", "claims/exposure", "--weight", "exposure", "--metric", "poisson_deviance"]
    report = cli("run", "claims.csv", *flags, "--test", "--json").json
    assert (report["features"], report["diagnosis"]["loss"]) == (["age"], "Poisson deviance")
    assert report["candidates"]["linear"]["class"] == "sklearn.linear_model.PoissonRegressor"
    assert report["test"]["lead"]["high"] < 0
    study = "claims.claims_exposure.heldout"
    assert cli("run", "claims.csv", *flags, "--test", "--json").json["test"]["replayed"]

    said = heldout.Study(study).predict(fresh[["age"]])["prediction"]
    expected = metrics.mean_poisson_deviance(
        fresh["claims"] / fresh["exposure"], said, sample_weight=fresh["exposure"]
    )
    tested = cli("test", study, "--data", "fresh.csv", "--json").json
    assert tested["metrics"]["poisson_deviance"]["value"] == pytest.approx(expected)
    assert np.corrcoef(said, np.exp(0.6 * fresh["age"]))[0, 1] > 0.95


def test_a_deviance_that_is_undefined_says_why(tmp_path, table):
    report = start(tmp_path, table).select(metric="gamma_deviance")
    assert not report.failures
    assert "the truth is 0 or less" in " ".join(str(report).split())


def test_a_model_that_predicts_below_zero_ranks_last_on_a_deviance(tmp_path):
    study = heldout.Study(tmp_path, claims(2000, 0), target="claims/exposure", weight="exposure")
    models = {"line": LinearRegression(), "glm": PoissonRegressor(alpha=0.001)}
    report = study.select(models, metric="poisson_deviance")
    assert list(report.comparison) == ["glm", "baseline", "line"]
    assert report.diagnosis.loss == "MSE"
