"""What a study stores keeps working, and never hands out what the user has since withdrawn."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import heldout

ARCHIVE = Path(__file__).parent / "older-sklearn.tar.xz"


@pytest.mark.parametrize("name", ["boosting-sex", "boosting-body_mass_g", "linear-sex"])
def test_a_model_stored_under_scikit_learn_1_8_predicts_as_it_did(cli, name):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
    assert cli("predict", name, "birds.csv", "--out", "now.parquet").status == 0
    assert_frame_equal(pl.read_parquet("now.parquet"), pl.read_parquet(f"{name}.parquet"))


@pytest.mark.parametrize("fresh", [False, True])
def test_a_lost_model_is_fitted_again_from_the_rows_of_its_time(study, table, make_table, fresh):
    study.select("forest", threshold="f1")
    study.test("forest", data=make_table(seed=1) if fresh else None)
    before = study.predict(table)
    next(study.folder.glob("model-*")).write_bytes(b"damaged")
    later = heldout.Study(study.folder, pl.concat([table, make_table(100, seed=2)]), seed=5)
    with pytest.warns(UserWarning, match="fitted again.*recorded predictions"):
        assert_frame_equal(later.predict(table), before)


def test_a_refit_that_scores_otherwise_is_not_passed_off_as_the_tested_model(study, table):
    study.test()
    next(study.folder.glob("model-*")).unlink()
    with closing(sqlite3.connect(study.folder / "ledger.sqlite")) as db, db:
        db.execute("UPDATE candidates SET recipe = replace(recipe, 'linear', 'baseline')")
        db.execute("UPDATE fits SET about = json_remove(about, '$.tuned')")
    with pytest.raises(heldout.StudyError, match="not the model that was tested"):
        heldout.Study(study.folder).predict(table)


def test_a_model_that_used_a_column_since_dropped_does_not_predict(cli, csv):
    start = ["--target", "churned", "--study", "s", "--models", "linear"]
    assert cli("run", csv, *start, "--test").status == 0
    assert cli("run", csv, *start, "--drop", "usage").status == 0
    refused = cli("predict", "s", csv)
    assert (refused.status, refused.out) == (2, "")
    assert "--reopen" in refused.err and "--accept usage" in refused.err
    assert cli("test", "s", "--reopen", "it leaked").status == 0
    pl.read_csv(csv).drop("usage").write_csv("without.csv")
    assert cli("predict", "s", "without.csv").status == 0


@pytest.mark.parametrize(
    "command",
    ["run s --seed 1", "run s --ratios 60/20/20", "split churn.csv --out s --force"],
)
def test_the_files_of_a_sealed_split_stay_true(cli, csv, command):
    assert cli("split", csv, "--target", "churned", "--out", "s", "--seal").status == 0
    before = {path: path.read_bytes() for path in Path("s").iterdir()}
    assert cli(*command.split()).status == 2
    assert {path: path.read_bytes() for path in Path("s").iterdir()} == before


def test_a_study_whose_page_cannot_be_written_is_still_shown(cli, study):
    (study.folder / "report.html").mkdir()
    ran = cli("report", study.folder, "--json")
    assert (ran.status, ran.json["selected"]) == (0, "linear")
    assert "report.html" in ran.err


def test_a_study_of_format_1_reads_a_lone_row_as_it_read_its_table(cli):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(filter="data")
    header = "body_mass_g\tbill_depth_mm\tshare\n"
    Path("one.tsv").write_text(f"{header}3.750\t18,700\t31%\n")
    (row,) = cli("predict", "spelt", "one.tsv", "--json").json["predictions"]
    assert row["prediction"] == pytest.approx(pl.read_parquet("spelt.parquet")["prediction"][0])
    Path("bare.tsv").write_text(f"{header}3.750\t18,7\t31\n")
    assert cli("predict", "spelt", "bare.tsv").status == 2
