"""Looks belong to rows: another study of the same test rows knows of them."""

import shutil

import numpy as np
import polars as pl
import pytest

import heldout


@pytest.fixture
def tested(tmp_path):
    """Test one model in a new study, which is then deleted."""

    def tested(table, model, target="churned", **settings):
        study = heldout.Study(tmp_path / "passing", table, target=target, **settings)
        before = study.select(model).to_dict()["looks_elsewhere"]
        result = study.test(model).to_dict()
        shutil.rmtree(study.folder)
        return before, result["look"], result["clean"]

    return tested


CHANGES = {
    "the same": lambda table: table,
    "a column less": lambda table: table.drop("noise"),
    "a column more": lambda table: table.with_columns(product=pl.col("usage") * pl.col("tenure")),
    "a column recoded": lambda table: table.with_columns(pl.col("usage").round(1)),
    "renamed": lambda table: table.rename({"usage": "use"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_another_model_on_the_same_rows_is_not_clean(tested, table, change):
    assert tested(table, "linear") == (0, 1, True)
    assert tested(CHANGES[change](table), "boosting") == (1, 2, False)


def test_a_table_that_has_grown_is_known_by_its_rows(tested, table):
    table = table.with_row_index("key")
    assert tested(table.head(350), "linear", split="hash", id="key")[2]
    assert not tested(table, "linear", split="hash", id="key")[2]


def test_the_very_same_run_is_no_new_look(tested, table):
    looks = [
        tested(table, model) for model in ["linear", "linear", "boosting", "linear", "boosting"]
    ]
    assert [look for _, look, _ in looks] == [1, 1, 2, 1, 2]


def test_a_repeat_does_not_call_its_rows_sealed(tested, table, tmp_path):
    tested(table, "linear")
    report = heldout.Study(tmp_path / "again", table, target="churned").select("linear")
    assert "only repeats that" in " ".join(str(report).split())
    assert "still sealed" not in report.to_html() and "never looked at" not in str(report)


def test_other_rows_and_other_targets_are_clean(tested, table, make_table):
    table = table.with_columns(part=pl.Series(["train", "train", "validation", "test"] * 100))
    assert tested(table, "linear", split_column="part")[2]
    assert tested(table, "boosting", target="plan", split_column="part")[2]
    assert tested(make_table(seed=1), "boosting")[2]


def test_coarse_tables_that_only_look_alike_are_clean(tested):
    for seed in range(8):
        cells = np.random.default_rng(seed).integers(0, 2, (300, 4))
        assert tested(pl.DataFrame(cells, ["a", "b", "c", "churned"]), "linear")[2]


def test_the_command_warns_first_and_still_tests(cli, csv, home):
    start = ["run", csv, "--target", "churned", "--models"]
    cli(*start, "linear", "--study", "a", "--test")
    assert "will not be clean" in cli(*start, "boosting", "--study", "b").text
    ran = cli("test", "b", "--json")
    assert (ran.status, ran.json["clean"]) == (0, False)
    assert "not a clean test" in cli("report", "b").text
    stored = b"".join(path.read_bytes() for path in home.iterdir())
    assert not any(word in stored for word in [b"churned", b"basic", b"usage", b"linear"])


def test_a_register_that_cannot_be_written_is_said_once(cli, csv, monkeypatch):
    monkeypatch.setenv("HELDOUT_HOME", str(csv / "under a file"))
    ran = cli("run", csv, "--target", "churned", "--models", "linear", "--test")
    assert (ran.status, (ran.text + ran.err).count("HELDOUT_HOME")) == (0, 1)
