"""Studies that the first release stored open whole. `format_1.py` says how each was made."""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import heldout

ARCHIVE = Path(__file__).parent / "format-1.tar.xz"
with tarfile.open(ARCHIVE) as _archive:
    RECORDED = json.load(_archive.extractfile("./recorded.json"))
SENTENCES = ("message", "price", "fix", "notes", "reason", "advice", "remarks", "doubts")
# Validation is worked out afresh from the stored fits, by today's intervals.
INFERRED = ("low", "high", "method", "approximate", "p_value", "p_unadjusted", "rows_to_settle")
INFERRED += ("corrected", "flattery", "verdict", "lean")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def stored(unpacked, tmp_path, monkeypatch):
    """Copy a study, with the tables that it was made from, into the working folder."""

    def copy(name):
        shutil.copytree(unpacked / name, tmp_path / name)
        for file in [*unpacked.glob("*.csv"), *unpacked.glob("*.py")]:
            shutil.copy(file, tmp_path)
        return name

    monkeypatch.chdir(tmp_path)
    yield copy
    sys.modules.pop("format_1_models", None)


def assert_holds(document, recorded):
    """Every recorded value is there. Later versions may add keys and reword sentences."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            if key in SENTENCES:
                added = key == "remarks" and not value
                assert added or bool(document[key]) == bool(value), key
            else:
                assert_holds(document[key], value)
    elif isinstance(recorded, list):
        for pair in zip(document, recorded, strict=True):
            assert_holds(*pair)
    else:
        assert document == (pytest.approx(recorded) if isinstance(recorded, float) else recorded)


def without(recorded, keys):
    if isinstance(recorded, dict):
        return {key: without(value, keys) for key, value in recorded.items() if key not in keys}
    return [without(it, keys) for it in recorded] if isinstance(recorded, list) else recorded


@pytest.mark.parametrize("name", RECORDED)
def test_the_report_is_what_it_was(cli, stored, name):
    report, recorded = cli("report", stored(name), "--json").json, RECORDED[name]["report"]
    assert_holds(report["test"], recorded["test"])
    recorded = without(recorded, INFERRED)
    if validation := recorded["validation"]:
        validation["baselines"] = without(validation["baselines"], ["f1", "mae", "mape"])
    if name == "threshold":  # which is now cross-fitted
        recorded["validation"] = {"threshold": without(validation["threshold"], ["tuned"])}
    assert_holds(report, recorded)


@pytest.mark.parametrize("name", [name for name in RECORDED if RECORDED[name]["predict"]])
def test_the_model_predicts_what_it_did(cli, stored, name):
    ran = cli("predict", stored(name), RECORDED[name]["rows"], "--json")
    assert_holds(ran.json, RECORDED[name]["predict"])


@pytest.mark.parametrize("name", ["forest-binary", "polynomial-regression"])
def test_the_same_run_adds_no_candidate_and_replays_the_look(cli, stored, name):
    before = RECORDED[stored(name)]["report"]
    after = cli("run", name, "--models", name.partition("-")[0], "--test", "--json").json
    assert (after["comparison"]["tried"], after["looks"]) == (before["comparison"]["tried"], 1)
    assert after["test"]["metrics"].items() >= before["test"]["metrics"].items()
    assert cli("test", name, "--model", "baseline").status == 1


@pytest.mark.parametrize("name", ["linear-binary", "linear-regression", "threshold", "groups"])
def test_an_untuned_model_keeps_its_look_and_the_tuned_one_is_another_model(cli, stored, name):
    before = RECORDED[stored(name)]
    assert cli("test", name, "--model", "linear", "--json").json["replayed"]
    after = cli("run", name, "--models", "linear", "--json").json
    assert after["comparison"]["tried"] == before["report"]["comparison"]["tried"] + 1
    assert_holds(after["test"]["metrics"], before["report"]["test"]["metrics"])
    assert cli("test", name, "--model", "linear").status == 1
    assert_holds(cli("predict", name, before["rows"], "--json").json, before["predict"])


def test_its_rows_are_known_in_another_order(stored):
    shuffled = pl.read_csv(Path(stored("threshold")).with_name("birds.csv")).reverse()
    assert heldout.Study("threshold", shuffled).test().replayed


def test_fresh_rows_and_outside_predictions_stay_spent(cli, stored):
    again = ["test", stored("fresh"), "--data", "more.csv", "--json"]
    assert cli(*again, "--model", "linear").json["replayed"]
    assert cli(*again, "--model", "boosting").status == 1
    assert cli("test", stored("sealed"), "--predictions", "guesses.csv", "--json").json["replayed"]


def test_a_model_from_a_module_can_still_be_tested(cli, stored):
    tested = cli("test", stored("module"), "--json").json
    assert (tested["model"], tested["look"]) == ("tree", 1)


def test_models_from_python_are_known_again(stored):
    study = heldout.Study(stored("pipeline"))
    scaled = make_column_transformer((StandardScaler(), ["bill_depth_mm", "body_mass_g"]))
    report = study.select({"logit": make_pipeline(scaled, LogisticRegression()), "svc": SVC()})
    assert report.comparison.tried == RECORDED["pipeline"]["report"]["comparison"]["tried"]
    assert study.test("logit").replayed


def test_advice_that_was_stored_in_pythons_spelling_is_shown_in_the_shells(cli, stored):
    finding = cli("report", stored("python-question"), "--json").json["findings"][0]
    assert finding["fix"] == "If not, --drop leak; if so, --accept leak."


def test_reading_changes_nothing_and_writing_marks_the_format(cli, stored):
    def stored_format():
        with closing(sqlite3.connect("question/ledger.sqlite")) as db:
            return db.execute("PRAGMA user_version").fetchone()[0]

    ledger = Path(stored("question"), "ledger.sqlite")
    before = ledger.read_bytes()
    cli("report", "question")
    assert (ledger.read_bytes(), stored_format()) == (before, 1)
    assert cli("run", "question", "--drop", "aftercare_cost", "--models", "linear").status == 0
    assert stored_format() == 2
