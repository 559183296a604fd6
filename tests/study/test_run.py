"""The main job through the command line."""

import datetime as dt
import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout


def scores(report):
    return {it["name"]: it["estimate"]["value"] for it in report["comparison"]["models"]}


def test_penguins_from_file_to_test_score(cli, penguins):
    ran = cli("run", penguins, "--target", "species")
    assert ran.status == 0
    assert len(ran.out.splitlines()) < 30
    assert ran.out.splitlines()[-1].strip() == "heldout test penguins.species.heldout"
    assert "fitted 170 of 170" in ran.err
    assert "still sealed" in Path("penguins.species.heldout/report.html").read_text()

    tested = cli("test", "penguins.species.heldout", "--json").json
    assert (tested["look"], tested["replayed"]) == (1, False)
    assert tested["metrics"]["accuracy"]["value"] > 0.95
    assert tested["baselines"]["accuracy"]["value"] < 0.5
    assert "used once" in Path("penguins.species.heldout/report.html").read_text()


@pytest.mark.parametrize(
    ("file", "flags", "task", "low", "high"),
    [
        ("titanic3", "--target survived --drop boat --drop body", "binary", 0.83, 0.88),
        ("bank", "--target y --drop duration", "binary", 0.70, 0.77),
        (
            "bike_hour",
            "--target cnt --time dteday --drop casual --drop registered --drop instant --metric r2",
            "regression",
            0.78,
            0.95,
        ),
    ],
)
def test_real_tables_agree_with_their_reference_scores(cli, shared, file, flags, task, low, high):
    ran = cli("run", shared / f"{file}.csv", *flags.split(), "--json")
    report = ran.json
    assert (ran.status, report["task"], report["test"]) == (0, task, None)
    assert low < scores(report)[report["selected"]] < high
    verdicts = {it["name"]: it["verdict"] for it in report["diagnosis"]["models"]}
    assert verdicts[report["selected"]] == "good"
    assert verdicts["baseline"] == "underfit"  # even where drift gives it a gap


def test_it_says_plainly_when_nothing_beats_the_baseline(cli, shared):
    flags = ["--target", "total_UPDRS", "--group", "subject#", "--drop", "motor_UPDRS"]
    models = ["--models", "linear", "--models", "boosting"]
    assert cli("run", shared / "parkinsons_updrs.csv", *flags, *models).text.startswith(
        "Nothing beats the baseline"
    )


def test_a_leak_blocks_the_test_until_it_is_answered(cli, shared):
    run = ["run", shared / "titanic3.csv", "--target", "survived", "--models", "linear", "--json"]
    ran = cli(*run, "--test")
    (question,) = [it for it in ran.json["open_questions"] if it["blocking"]]
    assert (ran.status, ran.json["test"], ran.json["looks"]) == (1, None, 0)
    assert set(question["columns"]) == {"boat", "body"}
    assert scores(ran.json)["linear"] > 0.97 > 0.87 > question["without"]["value"]
    assert cli("test", "titanic3.survived.heldout").status == 1

    advice = cli("report", "titanic3.survived.heldout").out.splitlines()[-1]
    assert cli(*shlex.split(advice)[1:], "--models", "linear").status == 0
    answered = cli(*run, "--test")
    assert scores(answered.json)["linear"] == question["without"]["value"]
    assert answered.json["split"] == ran.json["split"]
    assert (answered.status, answered.json["test"]["look"]) == (0, 1)


def test_a_dominant_column_is_asked_about_and_blocks_nothing(cli, shared):
    ran = cli("run", shared / "bank.csv", "--target", "y", "--models", "linear", "--test")
    assert ran.status == 0
    assert "Is `duration` known when you predict?" in ran.text
    assert "without it" in ran.text
    again = cli("run", "bank.y.heldout", "--accept", "duration", "--models", "linear").text
    assert "The score rests on `duration`" in again
    assert "`duration` known" not in again


def test_found_groups_and_dates_decide_the_split(shared, tmp_path):
    subjects = heldout.Study(tmp_path / "a", shared / "parkinsons_updrs.csv", target="total_UPDRS")
    assert not set(subjects.train["subject#"]) & set(subjects.test_features["subject#"])
    assert "subject#" not in subjects.report().state.features
    days = heldout.Study(tmp_path / "b", shared / "bike_hour.csv", target="cnt")
    assert days.validation["dteday"].max() < days.test_features["dteday"].min()


@pytest.mark.parametrize("target", ["churned", "usage"])
def test_scrambling_the_test_targets_changes_nothing_that_run_reports(cli, table, target):
    rng = np.random.default_rng(1)
    table = table.with_columns(part=pl.Series(rng.choice(["train", "test"], 400, p=[0.7, 0.3])))
    nonsense = pl.Series(
        rng.choice(["yes", "never"], 400) if target == "churned" else 1e6 * rng.random(400)
    )
    scrambled = table.with_columns(
        nonsense.zip_with(table["part"] == "test", table[target]).alias(target)
    )
    reports = []
    for name, frame in [("a", table), ("b", scrambled)]:
        frame.write_csv("data.csv")
        flags = ["--target", target, "--split-column", "part", "--folds", 2, "--study", name]
        reports.append(cli("run", "data.csv", *flags, "--json").json)
    assert reports[0] == reports[1]
    tests = [cli("test", name, "--json").json["metrics"] for name in "ab"]
    assert tests[0] != tests[1]


def test_scores_match_scikit_learn_by_hand(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3)) * [1, 10, 100]
    y = X @ [1, 0.1, 0.01] + rng.normal(size=300)
    part = np.repeat(["train", "validation", "test"], 100)
    frame = pl.DataFrame(X, ["a", "b", "c"]).with_columns(y=y, part=part)
    study = heldout.Study(tmp_path / "s", frame, target="y", split_column="part")

    fit = study.select("linear").diagnosis["linear"]
    (curve,) = fit.curves

    def by_hand(fitted, scored, alpha):
        model = make_pipeline(StandardScaler(), Ridge(alpha)).fit(X[fitted], y[fitted])
        return np.mean((model.predict(X[scored]) - y[scored]) ** 2)

    path = {it.name: by_hand(slice(100), slice(100, 200), float(it.name)) for it in curve.points}
    assert {it.name: it.validation for it in curve.points} == pytest.approx(path)
    assert curve.own == min(path, key=path.get)
    assert fit.train == pytest.approx(by_hand(slice(100), slice(100), float(curve.own)))
    test = study.test()
    assert test["mse"].value == pytest.approx(
        by_hand(slice(200), slice(200, 300), float(curve.own))
    )
    assert test.score.baselines["mse"].value == pytest.approx(
        np.mean((y[200:] - y[:200].mean()) ** 2)
    )


def test_a_second_run_keeps_the_split_and_remembers_everything(cli, csv):
    first = cli("run", csv, "--target", "churned", "--models", "linear", "--json").json
    second = cli("run", csv, "--target", "CHURNED", "--models", "boosting", "--json").json
    assert scores(second).keys() == {"baseline", "linear", "boosting"}
    assert scores(second)["linear"] == scores(first)["linear"]

    dropped = cli(
        "run", csv, "--target", "churned", "--models", "linear", "--drop", "noise", "--json"
    ).json
    assert scores(dropped).keys() == {"baseline", "linear"}
    assert (dropped["split"], dropped["comparison"]["tried"]) == (first["split"], 4)
    again = cli("run", csv, "--target", "churned", "--models", "linear", "--json")
    assert "noise" not in again.json["features"]
    assert "fitted" not in again.err


def test_a_new_split_before_any_look_costs_nothing_but_the_leaderboard(study, table):
    again = heldout.Study(study.folder, table, seed=5)
    report = again.report()
    assert report.comparison is None
    assert any("split changed" in event for _, event in report.history)
    assert again.select("linear").comparison.tried == 3
    assert again.test().look == 1


def test_text_dates_gaps_and_rows_without_a_target(cli):
    rng = np.random.default_rng(0)
    happy = rng.random(300) < 0.3
    words = np.array(["the", "parcel", "came", "on", "monday", "and", "was", "left", "by", "door"])
    pl.DataFrame(
        {
            "review": [
                " ".join([*rng.choice(words, 9), "lovely" if it and rng.random() < 0.7 else "fine"])
                for it in happy
            ],
            "born": [
                dt.date(1950, 1, 1) + dt.timedelta(int(it)) for it in rng.integers(0, 18_000, 300)
            ],
            "empty": pl.Series([None] * 300, dtype=pl.Float64),
            "wild": np.where(rng.random(300) < 0.05, np.inf, rng.normal(size=300)),
            "mood": [None if at < 7 else "happy" if it else "sad" for at, it in enumerate(happy)],
        }
    ).write_parquet("reviews.parquet")
    report = cli(
        "run", "reviews.parquet", "--target", "mood", "--accept", "review", "--folds", 3, "--json"
    ).json
    assert (report["rows"], report["rows_without_target"], report["positive"]) == (293, 7, "happy")
    assert min(value for name, value in scores(report).items() if name != "baseline") > 0.75


def test_requirements_gate_the_exit_status(cli, csv):
    run = ["run", csv, "--target", "churned", "--models", "linear"]
    assert cli(*run, "--require", "roc_auc>=0.6").status == 0
    assert cli(*run, "--require", "roc_auc>=0.95").status == 1
    assert cli("test", "churn.churned.heldout", "--require", "nonsense>=1").status == 2
    failed = cli("test", "churn.churned.heldout", "--require", "recall>=0.99", "--json")
    assert (failed.status, failed.json["replayed"]) == (1, False)
    assert cli("test", "churn.churned.heldout", "--require", "roc_auc>=0.5").status == 0


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        (None, "--target y", "bad.csv"),
        ("x,y\n", "--target y", "no rows"),
        ("x,y\n" + "1,2\n3,4\n" * 10, "--target z", "`z`"),
        ("x,y\n" + "1,2\n3,4\n" * 10, "", "--target"),
        ("x,y\n" + "1,2\n3,2\n" * 10, "--target y", "nothing to predict"),
        ("x,y\n1,2\n3,4\n", "--target y", "at least 12"),
        ("y\n" + "a\nb\n" * 10, "--target y", "only the target"),
        *(
            ("x,y\n" + "1,2\n3,4\n" * 10, f"--target y {flags}", said)
            for flags, said in [
                ("--drop x", "No column is left"),
                ("--drop y", "never a feature"),
                ("--group y", "cannot be --group"),
                ("--drop x --accept x", "both"),
                ("--models forrest", "forest"),
                ("--models nowhere:model", "no module"),
                ("--models polynomial", "for regression"),
                ("--metric rmse", "binary"),
                ("--require recall", "not a requirement"),
                ("--threshold high", "not a threshold"),
                ("--folds 500", "fold"),
                ("--level 95", "confidence level"),
                ("--jobs 0", "cores"),
                ("--html bad.csv", ".html"),
                ("--html nowhere/page.html", "folder that exists"),
                ("--study .", "not a study"),
            ]
        ),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, tmp_path, content, flags, said):
    if content is not None:
        Path("bad.csv").write_text(content)
    ran = cli("run", "bad.csv", *flags.split())
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert said in ran.err
    assert {it.name for it in tmp_path.iterdir()} <= {"bad.csv"}


@pytest.mark.parametrize("verb", ["test", "report"])
def test_a_folder_that_is_no_study(cli, tmp_path, verb):
    ran = cli(verb, "nowhere")
    assert (ran.status, list(tmp_path.iterdir())) == (2, [])
    assert "is not a study" in ran.err


def test_results_share_their_faces(study):
    for result in (study.report(), study.test(), study.report()):
        json.dumps(result.to_dict(), allow_nan=False)
        assert result.to_frame().height > 1
        assert "`linear`" in repr(result)
        assert "<svg" in result._repr_html_()


def test_the_readers_notes_outlast_a_new_split(cli, penguins):
    first = cli("run", penguins, "--target", "sex", "--models", "linear", "--study", "s", "--json")
    again = cli("run", "s", "--seed", 1, "--models", "linear", "--json")
    (note,) = [it for it in first.json["notes"] if "is read as missing" in it]
    assert note in again.json["notes"]


def test_a_folder_whose_name_looks_like_an_address(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heldout.Study("file:s", table, target="churned")
    assert heldout.Study("file:s").report().rows == table.height


@pytest.mark.parametrize(("rows", "seed", "beats"), [(60, 1, False), (60, 3, True), (400, 0, True)])
def test_the_verdict_the_ranks_and_the_fits_agree_about_the_baseline(
    make_table, tmp_path, rows, seed, beats
):
    table = make_table(rows, seed).drop("noise")
    study = heldout.Study(tmp_path / "s", table, target="churned", accept=["usage", "tenure"])
    report = study.select(("linear", {"C": [0.3, 0.5, 1, 2, 3, 5, 8]}))
    assert report.beats_baseline == beats
    assert (report.comparison["baseline"].verdict == "worse") == beats
    assert ("good" in [fit.verdict for fit in report.diagnosis.models]) == beats
    assert repr(report).startswith("Nothing beats the baseline") != beats


def test_a_metric_that_the_baseline_lacks_leaves_the_fit_verdict_alone(study):
    assert study.select("boosting", metric="precision").diagnosis["linear"].verdict == "good"


def test_results_are_looked_up_as_dicts_are(study, penguins):
    report, test = study.report(), study.test()
    for result, present, absent in [
        (test, "auc", "mae"),
        (test.score, "roc_auc", "mae"),
        (report.comparison, "linear", "mae"),
        (report.diagnosis, "linear", 0),
        (study.sweep("linear", {"C": [1, 2]}), 2, 3),
        (heldout.audit(penguins, target="sex"), "shift", "mae"),
    ]:
        assert (present in result, absent in result) == (True, False)
        assert result[present] in [result[name] for name in result]
        with pytest.raises(KeyError):
            result[absent]


def test_advice_is_spelt_for_the_interface_that_shows_it(cli, table):
    codes = pl.Series(["007", "1", "2", "3"] * 100)
    table.with_columns(leak="churned", code=codes).write_csv("rows.csv")
    heldout.Study("python", "rows.csv", target="churned")
    cli("run", "rows.csv", "--target", "churned", "--models", "linear", "--study", "shell")
    for folder in ("python", "shell"):
        shell, python = (
            cli("report", folder, "--json").json,
            heldout.Study(folder).report().to_dict(),
        )
        assert shell["findings"][0]["fix"] == "If not, --drop leak; if so, --accept leak."
        assert python["findings"][0]["fix"] == "If not, drop='leak'; if so, accept='leak'."
        assert "--as-number code" in shell["notes"][1]
        assert "as_number='code'" in python["notes"][1]


def test_a_remembered_setting_can_be_forgotten(cli, penguins):
    start = "run", penguins, "--target", "sex", "--study", "s", "--models", "baseline"
    assert cli(*start, "--group", "island", "--drop", "year").status == 0
    again = "run", "s", "--models", "baseline", "--json", "--forget"
    report = cli(*again, "group", "--forget", "drop").json
    assert report["split"]["group"] is None and "year" in report["features"]
    assert "other than its target" in cli(*again, "target").err
    assert "needs the table" in cli(*again, "date-order").err
