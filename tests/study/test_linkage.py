"""Edited rows stay known to a study, and honest look-alikes stay new."""

import numpy as np
import polars as pl
import pytest

import heldout

RENAMED = pl.col("contact").replace("cellular", "mobile")
BANK_EDITS = {
    "a year older": [pl.col("age") + 1],
    "a level renamed": [RENAMED],
    "three columns": [pl.col("age") // 10, pl.col("balance").round_sig_figs(2), RENAMED],
    "scattered cells": [
        pl.when(pl.int_range(pl.len()) % 7 == at).then(0).otherwise(name).alias(name)
        for at, name in enumerate(["age", "balance", "day", "duration"])
    ],
}


@pytest.fixture(scope="module")
def bank(shared):
    return pl.read_csv(shared / "bank.csv", separator=";").head(2_000)


def bank_study(bank, folder):
    return heldout.Study(folder, bank.head(1_500), target="y", accept="duration")


def warnings_of(study):
    findings = study.report().to_dict()["findings"]
    return [
        f["message"] for f in findings if "unrecognised_rows" in {e["kind"] for e in f["evidence"]}
    ]


@pytest.mark.parametrize("edit", BANK_EDITS)
def test_the_audit_finds_edited_training_rows_in_a_test_file(bank, edit):
    train, edited = bank.head(1_500), bank.with_columns(BANK_EDITS[edit])
    findings = heldout.audit(train, edited.tail(800), target="y")
    near = findings["near_duplicates"]
    assert near.status == "failed"
    unedited = findings["duplicates"].evidence
    assert sum(copies.repeats for copies in (*near.evidence, *unedited)) == pytest.approx(
        300, rel=0.1
    )
    assert heldout.audit(train, edited.tail(500), target="y")["near_duplicates"].status == "passed"


@pytest.mark.parametrize("edit", BANK_EDITS)
def test_edited_customers_are_left_out_and_new_ones_kept(bank, tmp_path, edit):
    study, edited = bank_study(bank, tmp_path / "s"), bank.with_columns(BANK_EDITS[edit])
    study.select("linear")
    with pytest.raises(heldout.SealError, match="already seen all 1,500"):
        study.test(data=edited.head(1_500))
    scored = study.test(data=edited.sample(fraction=1, shuffle=True, seed=0)).score.rows
    assert (495 if edit == "scattered cells" else 500) <= scored <= 500


@pytest.mark.parametrize("edit", BANK_EDITS)
def test_edited_customers_keep_their_parts(bank, tmp_path, edit):
    before = bank_study(bank, tmp_path / "s").test_features
    edited = (
        bank.with_columns(BANK_EDITS[edit]).head(1_500).sample(fraction=1, shuffle=True, seed=0)
    )
    study = heldout.Study(tmp_path / "s", edited)
    untouched = ["row_id", "job", "month", "campaign", "pdays"]
    assert study.test_features[untouched].equals(before[untouched])
    assert not warnings_of(study)


@pytest.mark.parametrize(
    "edit",
    [
        pl.col("usage").round(1),
        pl.col("usage", "tenure", "noise").round(2),
        pl.col("usage", "tenure", "noise") * 2.54,
        pl.col("usage", "noise").exp(),
        pl.col("plan").str.to_uppercase(),
    ],
    ids=["one rounded", "all rounded", "all rescaled", "two transformed", "recoded"],
)
def test_no_used_row_enters_the_test_of_an_edited_table(study, table, make_table, edit):
    mixed = pl.concat([table.tail(-40), make_table(100, seed=9)])
    again = heldout.Study(study.folder, mixed.with_columns(edit).reverse())

    def rows(frame):
        return set(frame.select("usage", "tenure", "noise").rows())

    used, test = pl.concat([study.train, study.validation]), rows(again.test_features)
    assert not test & rows(used.with_columns(edit))
    assert test >= rows(study.test_features.with_columns(edit)) & rows(mixed.with_columns(edit))


def test_rows_that_cannot_be_told_leave_a_lasting_warning(study, table):
    lost = pl.concat(
        [table.head(300), table.tail(100).with_columns(pl.col("usage", "tenure", "noise").exp())]
    )
    for version in (lost, lost.with_columns(extra=pl.col("usage") ** 2)):
        (warning,) = warnings_of(heldout.Study(study.folder, version))
        assert "it may hold some that were used" in warning


def test_rows_that_only_join_or_are_known_by_id_leave_no_warning(
    study, table, make_table, tmp_path
):
    grown = pl.concat([table, make_table(100, seed=9)])
    assert not warnings_of(heldout.Study(study.folder, grown))
    named = grown.with_row_index("customer")
    heldout.Study(tmp_path / "named", named.head(400), target="churned", id="customer")
    assert not warnings_of(heldout.Study(tmp_path / "named", named.tail(400)))


def survey(rows, seed, questions):
    answers = np.random.default_rng(seed).integers(0, 4, (rows, questions + 1))
    frame = pl.DataFrame(answers[:, 1:], [f"q{at}" for at in range(questions)], orient="row")
    return frame.with_columns(y=answers[:, 0] + answers[:, 1] > 3)


def test_look_alikes_in_a_coarse_table_are_fresh_but_recoded_rows_are_not(tmp_path):
    old, new = survey(600, 0, questions=6), survey(400, 1, questions=6)
    assert new.join(old, on=old.columns, how="semi").height > 20
    study = heldout.Study(tmp_path / "s", old, target="y")
    study.select("linear")
    with pytest.raises(heldout.SealError):
        study.test(data=old.head(500).with_columns(pl.col("q3") + 10))
    assert study.test(data=new).score.rows == 400


def test_a_few_old_rows_of_one_class_are_found_among_new_ones(study, table, make_table):
    old = table.filter(churned="no").head(12).with_columns(pl.col("usage").exp())
    assert study.test(data=pl.concat([old, make_table(200, seed=9)])).score.rows == 200


def test_later_hours_are_fresh(shared, tmp_path):
    hours = pl.read_csv(shared / "bike_hour.csv", infer_schema_length=None)
    hours = hours.drop("instant", "casual", "registered")
    study = heldout.Study(tmp_path / "s", hours.head(2_000), target="cnt")
    study.select("linear")
    assert study.test(data=hours.filter(yr=1).head(2_000)).score.rows == 2_000
