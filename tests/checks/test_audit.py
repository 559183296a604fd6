"""Parts split elsewhere, the command, and bad input."""

from typing import get_args

import numpy as np
import polars as pl
import pytest

import heldout
from heldout.checks.evidence import ClassSize, Crossing
from heldout.checks.finding import Code


def test_entities_across_parts_fail_and_whole_ones_pass(visits):
    crossed = heldout.audit(visits[:450], visits[450:], target="y")
    assert crossed["group_leak"].status == "failed"
    assert crossed["group_leak"].evidence == (Crossing("group", "code", 150, 150),)
    whole = visits.sort("code")
    assert heldout.audit(whole[:450], whole[450:], target="y")["group_leak"].status == "passed"


def test_training_rows_later_than_held_out_ones_fail(drifting):
    backwards = heldout.audit(drifting[150:], drifting[:150], target="y")["time_leak"]
    assert backwards.status == "failed"
    assert backwards.evidence == (Crossing("time", "when", 150, 150),)
    # The cut falls within a day, which is not the future.
    assert heldout.audit(drifting[:451], drifting[451:], target="y")["time_leak"].status == "passed"


def test_a_split_column_is_the_same_as_files(visits):
    parts = np.repeat(["train", "val", "test"], [400, 100, 100])
    by_column = heldout.audit(visits.with_columns(part=parts), target="y", split_column="part")
    by_files = heldout.audit(visits[:400], visits[400:500], visits[500:], target="y")
    assert by_column.findings == by_files.findings
    assert by_column.sizes == {"train": 400, "validation": 100, "test": 100}


@pytest.mark.parametrize(
    ("change", "evidence"),
    [
        (pl.col("a") + 1, "`a` (mostly"),
        (pl.col("kind").replace("elm", "fir"), "`kind` (`"),
        (pl.when(pl.row_index() % 2 == 0).then("b"), "`b` (empty in 50% against 0%)"),
        (pl.col("y") + 4, "`y` (mostly"),
    ],
)
def test_shift_names_the_column(honest, change, evidence):
    found = heldout.audit(honest[:400], honest[400:].with_columns(change), target="y")["shift"]
    assert (found.status, len(found.columns)) == ("warning", 1)
    assert evidence in found.message


@pytest.mark.parametrize("seed", range(3))
def test_a_random_split_shows_no_shift(honest, seed):
    rows = honest.sample(fraction=1, shuffle=True, seed=seed)
    assert heldout.audit(rows[:400], rows[400:], target="y")["shift"].status == "passed"


def test_a_class_that_training_never_saw(labelled):
    test = labelled[580:].with_columns(y=pl.when(pl.row_index() < 8).then(2).otherwise("y"))
    result = heldout.audit(labelled[:580], test, target="y")
    assert result["rare_class"].evidence[0] == ClassSize("2", 8, 8, False, False)
    assert result["small_sample"].status == "warning"
    assert result["small_sample"].evidence[0].rows == 20


@pytest.mark.parametrize(("rows", "status"), [(32, "passed"), (29, "warning")])
def test_a_class_is_rare_under_five_test_rows(honest, rows, status):
    frame = honest.with_columns(y=pl.row_index() < rows)
    assert heldout.audit(frame, target="y")["rare_class"].status == status


def test_a_column_that_the_test_file_lacks_is_left_out_and_named(labelled):
    result = heldout.audit(labelled[:450].with_columns(z="y"), labelled[450:], target="y")
    assert result.ok
    assert any("`z`" in note for note in result.notes)


def test_the_command_fails_then_passes_on_its_own_advice(cli, labelled, tmp_path):
    labelled.with_columns(pl.col("y").alias("paid late")).write_csv(tmp_path / "t.csv")
    ran = cli("audit", "t.csv", "--target", "y", "--html", "a.html")
    assert ran.status == 1
    assert "--drop 'paid late'" in ran.text
    assert "<code>paid late</code>" in (tmp_path / "a.html").read_text()
    assert cli("audit", "t.csv", "--target", "y", "--drop", "paid late").status == 0


def test_json_has_every_check_and_the_split(cli, visits, tmp_path):
    visits.write_csv(tmp_path / "t.csv")
    document = cli("audit", "t.csv", "--target", "y", "--json").json
    assert {found["code"] for found in document["findings"]} == set(get_args(Code))
    assert "fixed" not in {found["status"] for found in document["findings"]}
    assert document["split"] == {"strategy": "group", "group": "code", "time": None}


def test_the_command_takes_files_whose_types_differ(cli, labelled, tmp_path):
    labelled[:450].with_columns(pl.col("a").round().cast(pl.Int64)).write_csv(tmp_path / "a.csv")
    labelled[450:].drop("y").write_csv(tmp_path / "b.csv")
    ran = cli("audit", "a.csv", "b.csv", "--target", "y", "--json")
    assert (ran.status, ran.json["sizes"]) == (0, {"train": 450, "validation": 0, "test": 150})


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (4, {}, "train, validation and test"),
        (2, {"split_column": "kind"}, "splits one table"),
        (1, {"drop": "y"}, "is the target"),
        (1, {"group": "knd"}, "Did you mean `kind`"),
        (1, {"time": "kind"}, "`kind`"),
        (1, {"split": "group"}, "Name one with group="),
        (1, {"split": "group_time", "group": "kind"}, "Name one with time="),
        (1, {"split": "sideways"}, "is unknown"),
    ],
)
def test_bad_options_are_refused(honest, files, options, message):
    with pytest.raises(heldout.InputError, match=message):
        heldout.audit(*[honest] * files, target="y", **options)


def test_the_manual_covers_every_check(penguins):
    manual = (penguins.parent.parent / "docs" / "audit.md").read_text()
    assert [code for code in get_args(Code) if f"`{code}`" not in manual] == []


def test_json_holds_a_finding_as_data_and_as_words(cli, labelled):
    labelled.with_columns(z=pl.col("y")).write_csv("t.csv")
    finding = cli("audit", "t.csv", "--target", "y", "--json").json["findings"][0]
    assert finding["evidence"] == [
        {"kind": "recoded", "columns": ["z"], "target": "y", "rows": 600}
    ]
    assert finding["effect"]["leaky"] == 1 > finding["effect"]["honest"]
    assert finding["remedy"] == {"action": "ask_known", "options": {"drop": ["z"], "accept": ["z"]}}
    assert finding["fix"] == "If not, --drop z; if so, --accept z."
