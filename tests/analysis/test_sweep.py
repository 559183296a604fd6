import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsRegressor

import heldout


def wave(rows, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, rows)
    return pl.DataFrame({"x": x, "y": np.sin(2 * x) + noise * rng.normal(size=rows)})


def test_the_ninety_point_example(cli, shared):
    flags = ["--target", "y", "--split-column", "split", "--model", "polynomial", "--study", "s"]
    command = ["sweep", shared / "playground_90.csv", *flags, "--vary", "degree=1..18"]
    found = cli(*command, "--json").json
    fits = {it["name"]: it for it in found["models"]}
    assert (found["best"], found["recommended"]) == ("15", "5")
    assert (fits["3"]["train"], fits["3"]["validation"]) == pytest.approx(
        (0.3784, 0.7160), abs=5e-5
    )
    assert (fits["18"]["train"], fits["18"]["validation"]) == pytest.approx(
        (0.186, 1.020), abs=5e-4
    )
    assert (fits["1"]["verdict"], fits["3"]["verdict"]) == ("underfit", "good")
    assert "overfit" in (fits["18"]["verdict"], fits["18"]["lean"])

    advice = cli(*command, "--html", "curve.html").out.splitlines()[-1]
    assert cli(*shlex.split(advice)[1:], "--json").json["model"] == "polynomial degree=5"
    study = heldout.Study("s")
    assert study.report().comparison.tried == 19
    table = pl.read_csv(shared / "playground_90.csv")
    train, test = table.filter(split="train"), table.filter(split="test")
    fitted = [heldout.Polynomial(it).fit(train[["x"]], train["y"]) for it in (15, 6)]
    errors = [np.mean((it.predict(test[["x"]]) - test["y"].to_numpy()) ** 2) for it in fitted]
    assert errors == pytest.approx([0.863, 0.508], abs=5e-4)


def test_degree_nine_on_ten_points_interpolates():
    table = wave(60, seed=2).with_columns(part=pl.Series(["train"] * 10 + ["validation"] * 50))
    found = heldout.sweep(
        table, target="y", split_column="part", model="polynomial", vary="degree=1,3,9"
    )
    assert found[9].train == pytest.approx(0, abs=1e-12)
    assert (found[9].interpolates, found[9].verdict) == (True, "overfit")
    assert not found[3].interpolates


def test_it_never_reads_a_test_target():
    table = wave(120).with_columns(part=pl.Series(["train", "validation", "test"] * 40))
    spoilt = table.with_columns(y=pl.when(part="test").then(1e9).otherwise("y"))
    first, second = (
        heldout.sweep(it, target="y", split_column="part", model="polynomial", vary="degree=1..6")
        for it in (table, spoilt)
    )
    assert first.to_dict() == second.to_dict()


def test_the_simplest_setting_may_be_the_largest():
    vary = {"n_neighbors": np.array([40, 1, 2, 5, 10, 15, 20, 150])}
    found = heldout.sweep(wave(300), target="y", model=KNeighborsRegressor(), vary=vary)
    assert [it.name for it in found.models][:3] == ["1", "2", "5"]
    assert int(found.best) < int(found.recommended) < 150
    assert (found[1].verdict, found[150].verdict) == ("overfit", "underfit")
    assert all(
        it.low < fit.validation < it.high
        for it, fit in zip(found.estimates, found.models, strict=True)
    )


@pytest.mark.parametrize(("model", "helps"), [(KNeighborsRegressor(10), True), ("linear", False)])
def test_the_learning_curve_says_whether_more_rows_help(model, helps):
    found = heldout.sweep(wave(200, noise=0.1), target="y", model=model, vary="rows")
    assert found.more_rows_help is helps
    assert found.models[-1].name == "136"
    assert "<svg" in found.to_html()


@pytest.mark.parametrize(
    ("vary", "said"),
    [
        ("degree", "not a range"),
        ("degree=a..b", "not a range"),
        ("degree=3", "two different values"),
        ("degree=1..999999", "1,000"),
        ("depth=1..3", "no parameter"),
    ],
)
def test_bad_input_leaves_no_study(cli, tmp_path, vary, said):
    wave(40).write_csv("wave.csv")
    ran = cli("sweep", "wave.csv", "--target", "y", "--model", "polynomial", "--vary", vary)
    assert (ran.status, [it.name for it in tmp_path.iterdir()]) == (2, ["wave.csv"])
    assert said in ran.err


@pytest.mark.parametrize("vary", ["degree=1..4", "rows"])
def test_a_study_that_is_not_kept_gives_the_same_curve(tmp_path, vary):
    kept, unkept = (
        heldout.sweep(wave(200), target="y", model="polynomial", vary=vary, study=study)
        for study in (tmp_path / "s", None)
    )
    assert kept.to_dict() == unkept.to_dict()


def test_it_does_not_advise_testing_a_setting_that_an_earlier_model_beats(cli):
    wave(200).write_csv("wave.csv")
    cli("run", "wave.csv", "--target", "y", "--models", "boosting", "--study", "s")
    ran = cli("sweep", "s", "--model", "polynomial", "--vary", "degree=1,2")
    assert ran.out.splitlines()[-1].strip() == "heldout test s --model boosting"
    assert "polynomial degree=2" in Path("s/report.html").read_text(encoding="utf-8")
