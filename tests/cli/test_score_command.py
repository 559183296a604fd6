import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

TABLE = "y,p,q,site\n0,0.1,0.6,a\n0,0.6,0.7,b\n1,0.4,0.2,a\n1,0.9,0.8,b\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "p.csv").write_text(TABLE)
    return tmp_path / "p.csv"


def test_score_writes_json_a_page_and_the_thresholds(cli, file):
    ran = cli(
        "score",
        file,
        "--truth=y",
        "--score=p",
        "--by=site",
        "--json",
        "--html=p.html",
        "--thresholds=t.csv",
    )
    assert (ran.status, ran.json["task"], ran.json["rows"]) == (0, "binary", 4)
    assert ran.json["metrics"]["roc_auc"]["value"] == 0.75
    assert pl.read_csv("t.csv")["tp"].to_list() == [1, 1, 2, 2]
    assert "ROC curve" in file.with_suffix(".html").read_text(encoding="utf-8")


def test_a_failed_requirement_exits_with_1(cli):
    ran = cli("score", "--counts", "45,6,5,44", "--require", "recall>=0.8")
    assert ran.status == 1
    assert "the interval reaches 0.782" in ran.text


@pytest.mark.parametrize("arguments", [[], ["--counts", "1,2,3"], ["--counts", "0,0,0,0"]])
def test_bad_usage_exits_with_2(cli, arguments):
    ran = cli("score", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert "TP,FP,FN,TN" in ran.err


def test_the_thresholds_never_replace_the_input(cli, file):
    assert cli("score", file, "--truth=y", "--score=p", "--thresholds=p.csv").status == 2
    assert file.read_text() == TABLE


def test_compare_takes_all_other_columns(cli, file):
    ran = cli("compare", file, "--truth=y", "--score=*", "--group=site", "--tried=9", "--json")
    assert (ran.json["best"], ran.json["tried"]) == ("p", 9)
    assert [model["verdict"] for model in ran.json["models"]] == ["best", "tied"]


def test_a_table_of_thresholds_replaces_a_file_only_when_forced(cli):
    Path("said.csv").write_text("y,p\n0,0.1\n1,0.9\n1,0.4\n0,0.5\n")
    Path("precious.csv").write_text("kept")
    command = ["score", "said.csv", "--truth", "y", "--score", "p", "--thresholds", "precious.csv"]
    assert (cli(*command).status, Path("precious.csv").read_text()) == (2, "kept")
    assert cli(*command, "--force").status == 0
    assert Path("precious.csv").read_text().startswith("threshold,")
    assert cli(*command[:-1], "said.csv", "--force").status == 2


def test_a_brier_interval_of_two_classes_ends_at_one(cli):
    Path("said.csv").write_text("y,p\n0,0.9\n1,0.9\n0,0.1\n1,0.2\n0,0.1\n")
    found = cli("score", "said.csv", "--truth", "y", "--score", "p", "--json").json
    assert found["metrics"]["brier"]["high"] == 1


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_is_utf8_whatever_the_system_prefers(tmp_path, encoding):
    (tmp_path / "said.csv").write_text("y,said\n猫,猫\n犬,猫\n犬,犬\n", encoding="utf-8")
    command = ["score", tmp_path / "said.csv", "--truth", "y", "--prediction", "said"]
    environment = {**os.environ, "PYTHONIOENCODING": encoding}
    out = subprocess.check_output([sys.executable, "-m", "heldout", *command], env=environment)
    assert "predicted 猫" in out.decode()


def test_by_repeats_and_a_gate_on_every_slice_sets_the_status(cli, file):
    command = ["score", file, "--truth=y", "--score=p", "--by=site", "--by=y", "--json"]
    ran = cli(*command, "--require=accuracy>=0.05")
    assert (ran.status, ran.json["by"], len(ran.json["slices"])) == (0, "site × y", 4)
    assert cli(*command, "--require=accuracy>=0.05 in every slice").status == 1


def test_costs_give_a_decision_and_the_page_a_curve(cli, file):
    ran = cli("score", file, "--truth=y", "--score=p", "--costs=1:4", "--json", "--html=p.html")
    assert (ran.json["threshold"]["value"], ran.json["decision"]["cost"]["value"]) == (0.2, 0.25)
    assert "flag everyone" in file.with_suffix(".html").read_text(encoding="utf-8")
