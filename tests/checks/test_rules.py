"""Targets that a few columns spell out, and what a score rests on."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import heldout

ROWS = 1_500


@pytest.fixture
def table(random):
    columns = {name: random.lognormal(3, 0.3, ROWS).round(2) for name in "abcdef"}
    columns |= {name: (random.random(ROWS) < 0.04).astype(int) for name in "pqrs"}
    columns |= {name: random.choice(list("vwxyz"), ROWS) for name in "klm"}
    return pl.DataFrame(columns)


a, b, c = (pl.col(name) for name in "abc")
RULES = {
    "flags": (pl.any_horizontal(pl.col(name) == 1 for name in "pqr"), "pqr"),
    "lookup": (pl.concat_str("k", "l").rank("dense") * 7 % 11 % 3, "kl"),
    "price list": (pl.concat_str("k", "m").rank("dense") ** 2 % 37 * 1.5, "km"),
    "ratio in classes": (((a / b**2).rank() * 4 // (ROWS + 1) * 3 % 4).cast(int), "ab"),
    "difference over a limit": (a - b > 3, "ab"),
    "rare difference": (a - b > 14, "ab"),
    "mean in classes": ((a + b + c > 54).cast(int) + (a + b + c > 69), "abc"),
    "ratio": ((a / b).round(4), "ab"),
    "log of a ratio": ((a / b).log(), "ab"),
    "share": (100 * a / (a + b), "ab"),
    "difference from 0": ((a - b).clip(0), "ab"),
}


@pytest.mark.parametrize("rule", RULES)
def test_all_the_columns_of_a_rule_are_named(table, rule):
    target, columns = RULES[rule]
    found = heldout.audit(table.with_columns(y=target), target="y")["target_leak"]
    assert (found.status, sorted(found.columns)) == ("failed", list(columns))


def test_a_rule_is_found_behind_a_copy_of_the_target(table):
    frame = table.with_columns(y=RULES["flags"][0]).with_columns(z=pl.col("y").cast(pl.String))
    assert sorted(heldout.audit(frame, target="y")["target_leak"].columns) == list("pqrz")


def test_every_term_of_a_sum_is_named_though_they_move_together(table, random):
    size = random.lognormal(8, 2, ROWS)
    stars = pl.DataFrame(
        (np.outer(size, [50, 9, 4, 2, 6]) * random.normal(1, 0.02, (ROWS, 5))).round()
    )
    frame = table.hstack(stars).with_columns(y=stars.sum_horizontal())
    assert set(heldout.audit(frame, target="y")["target_leak"].columns) == set(stars.columns)


def test_a_questionnaire_with_a_pass_mark(table, random):
    answers = pl.DataFrame(random.integers(0, 2, (ROWS, 10)))
    frame = table.hstack(answers).with_columns(y=answers.sum_horizontal() > 5)
    assert list(heldout.audit(frame, target="y")["target_leak"].columns) == answers.columns


def test_flags_that_match_most_rows_are_no_exact_sum(table, random):
    one = random.random(ROWS) < 0.4
    other = ~one & (random.random(ROWS) < 0.1)
    y = (one | other) ^ (random.random(ROWS) < 0.13)
    assert heldout.audit(table.with_columns(p=one * 1, q=other * 1, y=y), target="y").ok


def test_a_few_slips_do_not_hide_a_cut(table, random):
    frame = table.with_columns(y=(a > b) ^ pl.Series(random.random(ROWS) < 0.01))
    assert sorted(heldout.audit(frame, target="y")["target_leak"].columns) == ["a", "b"]


@pytest.mark.parametrize("apart", [1, 2.5, 5])
def test_classes_that_overlap_or_lie_apart_are_no_cut(table, random, apart):
    y = random.random(ROWS) < 0.5
    x = {name: random.normal(apart * y) for name in "abc"}
    found = heldout.audit(table.with_columns(**x, y=y), target="y")["target_leak"]
    assert found.status == "passed"


@pytest.fixture
def loans(random):
    """Three repayment columns follow the outcome and cover for each other."""
    risk, noise = random.normal(size=ROWS), random.normal(size=(ROWS, 6))
    bad = risk + random.normal(0, 2, ROWS) > 1
    paid = random.normal(0, 0.6, ROWS) - 1.5 * bad
    paid = {f"paid{at}": paid + random.normal(0, 0.3, ROWS) for at in range(3)}
    return pl.DataFrame(noise).with_columns(**paid, risk=risk, bad=bad)


def test_no_leak_is_never_claimed_without_what_the_score_rests_on(loans):
    result = heldout.audit(loans, target="bad")
    assert set(result.rests_on[:3]) == {"paid0", "paid1", "paid2"}
    said = " ".join(repr(result).split())
    assert said.startswith("No leak was found. The score rests on `paid")
    assert "known when you predict?" in said


def test_a_run_gives_the_score_that_dropping_them_would(loans, tmp_path):
    study = heldout.Study(tmp_path / "s", loans, target="bad")
    report = study.select("linear")
    assert report.ok and report.to_dict()["rests_on"] == list(report.rests_on)
    dropped = study.select("linear", drop=report.rests_on).comparison["linear"].estimate
    assert report.questions.without.value == pytest.approx(dropped.value, abs=0.002)
    assert dropped.value < report.comparison["linear"].estimate.value - 0.15


def test_a_users_model_is_not_fitted_again_for_that(loans, tmp_path):
    report = heldout.Study(tmp_path / "s", loans, target="bad").select(LogisticRegression())
    assert report.questions.without is None
    assert "a quick model's ROC AUC goes from" in " ".join(repr(report).split())


@pytest.mark.parametrize("tells", [True, False])
def test_titles_are_features_if_their_words_tell_and_ids_if_not(random, tmp_path, tells):
    vocabulary = ["".join(random.choice(list("abcdefgh"), 6)).title() for _ in range(150)]
    words = random.integers(0, 150, (ROWS, 3))
    y = tells * random.normal(size=150)[words].sum(axis=1) + random.normal(size=ROWS) > 0
    titles = [" ".join(vocabulary[at] for at in row) for row in words]
    frame = pl.DataFrame({"title": titles, "x": random.normal(size=ROWS), "y": y})
    report = heldout.Study(tmp_path / "s", frame, target="y").select("linear")
    assert ("title" in report.state.features) == tells
    if tells:
        assert report.comparison["linear"].estimate.value > 0.7
        assert report.rests_on[0] == "title"
