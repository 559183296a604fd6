from pathlib import Path

import numpy as np
import optuna
import polars as pl
import pytest
from scipy.stats import loguniform, randint
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import heldout


def table(rows=500, columns=3, signal=1.0, bend=0.0, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    y = signal * X.sum(axis=1) + bend * np.sign(X[:, 0] * X[:, 1]) + random.normal(size=rows)
    return pl.DataFrame(X).with_columns(y=y)


def start(folder, data, **settings):
    return heldout.Study(folder, data, target="y", **settings)


def test_the_built_in_models_get_simpler_as_the_signal_fades(tmp_path):
    strong, weak = (
        start(tmp_path / str(signal), table(300, 20, signal)).select().candidates
        for signal in (2, 0.03)
    )
    assert (
        weak["linear"]["params"]["alpha"] >= 100 > 3 >= strong["linear"]["params"].get("alpha", 1)
    )
    assert weak["boosting"]["params"]["max_iter"] < 20 < strong["boosting"]["params"]["max_iter"]


def test_the_final_model_has_the_settings_that_validation_chose(tmp_path):
    study = start(tmp_path, data := table(1500, 6, bend=0.7))
    report = study.select()
    assert (report.selected, report.comparison.tried) == ("blend", 4)
    chosen = {name: report.diagnosis[name].curves[0].own for name in ("linear", "boosting")}
    study.test()
    blend = heldout.Study(tmp_path).model.estimator
    assert (blend.linear.alpha, blend.boosting.n_iter_) == (
        float(chosen["linear"]),
        int(chosen["boosting"]),
    )
    members = []
    for name in chosen:
        alone = start(tmp_path.with_name(f"{tmp_path.name}-{name}"), data)
        alone.select(name)
        members.append(alone.model.predict(data))
    mean = np.average(members, axis=0, weights=[1 - blend.share, blend.share])
    assert study.model.predict(data) == pytest.approx(mean)
    assert all(f"its <code>{name}</code> part" in report.to_html() for name in chosen)


def test_no_row_scores_a_setting_that_it_helped_to_choose(tmp_path):
    """Only one row wants a strong penalty, and it is far out enough to decide for all."""
    x = np.r_[np.linspace(-1, 1, 100), np.linspace(-0.99, 0.99, 99), 1000]
    data = {"x": x, "y": np.where(x < 1000, x, 0), "part": ["train"] * 100 + ["validation"] * 100}
    fit = start(tmp_path, data, split_column="part").select("linear").diagnosis["linear"]
    assert fit.curves[0].own == "1000"
    assert fit.validation == pytest.approx(1000**2 / 100, rel=0.01)


def test_a_built_in_model_with_parameters_does_not_tune_itself(tmp_path):
    report = start(tmp_path, table()).select(("linear", {"alpha": [5000]}))
    assert report.candidates["linear alpha=5000"]["params"] == {"alpha": 5000}
    assert report.diagnosis["linear alpha=5000"].verdict == "underfit"


def test_a_race_drops_most_trials_and_finds_what_fitting_them_all_would(tmp_path):
    fitted, space = [], (KNeighborsRegressor(), {"n_neighbors": range(1, 301, 10)})
    whole = start(tmp_path / "grid", table()).select(space, probe=False).comparison
    study = start(tmp_path / "race", table())
    report = study.select(space, trials=30, probe=False)
    raced = report.comparison
    assert (raced.best, raced.tried) == (whole.best, whole.tried) == (whole.best, 31)
    assert raced.models[0].estimate == whole.models[0].estimate
    assert len(raced.models) - 1 == 30 - report.dropped_trials < 8
    again = study.select(space, trials=30, probe=False, progress=lambda *step: fitted.append(step))
    assert (again.comparison.tried, fitted) == (31, [])


def test_distributions_are_drawn_from_by_the_studys_seed(tmp_path):
    space = {"n_neighbors": randint(1, 200), "p": loguniform(1, 3), "weights": ["distance"]}
    one, same, other = (
        start(tmp_path / name, table(), seed=seed).select((KNeighborsRegressor(), space), trials=6)
        for name, seed in [("a", 0), ("b", 0), ("c", 1)]
    )
    assert one.selected == same.selected != other.selected
    assert one.comparison.tried == 7
    params = one.candidates[one.selected]["params"]
    assert one.selected.endswith(
        f"n_neighbors={params['n_neighbors']} p={params['p']} weights=distance"
    )


def test_trials_from_the_command_line_can_be_tested_later(cli):
    table().write_csv("t.csv")
    Path("searched.py").write_text(
        "from scipy.stats import loguniform\nfrom sklearn.linear_model import Ridge\n"
        "ridge = Ridge(), {'alpha': loguniform(0.01, 1e5)}\n"
    )
    flags = ["t.csv", "--target", "y", "--study", "s"]
    refused = cli("run", *flags, "--trials", 12)
    assert (refused.status, Path("s").exists()) == (2, False)
    assert "no model here has one" in refused.text or "no model here has one" in refused.err
    report = cli("run", *flags, "--models", "searched:ridge", "--trials", 12, "--json").json
    assert (report["comparison"]["tried"], report["dropped_trials"] > 3) == (13, True)
    assert cli("test", "s", "--json").json["model"] == report["selected"]


def test_dropped_trials_count_in_a_nested_estimate(tmp_path):
    space = Ridge(), {"alpha": loguniform(0.01, 1e5)}
    report = start(tmp_path, table(200), ratios="100/0").select(space, trials=10)
    assert report.nested.others == report.dropped_trials > 0
    assert report.nested.estimate.value == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("trials", [0, 1.5, 5000])
def test_a_bad_number_of_trials(tmp_path, trials):
    with pytest.raises(heldout.InputError, match="whole number from 1 to 1,000"):
        start(tmp_path, table()).select((Ridge(), {"alpha": [1]}), trials=trials)


def test_every_trial_of_an_optuna_search_counts_and_the_test_stays_sealed(tmp_path):
    study = start(tmp_path, table())

    def objective(trial):
        name, model = f"trial {trial.number}", Ridge(trial.suggest_float("a", 0.01, 1e4, log=True))
        return study.select({name: model}, probe=False).comparison[name].estimate.value

    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    search.optimize(objective, n_trials=8)
    report = study.report()
    assert (report.selected, report.comparison.tried) == (f"trial {search.best_trial.number}", 9)
    assert report.comparison.corrected.value >= search.best_value
    assert (report.looks, study.test().look) == (0, 1)
