import math

import numpy as np
import pytest
from scipy import stats

import heldout


def test_one_percent_of_two_million_rows_is_plenty(cli):
    arguments = ("plan", "--rows", 2_000_000, "--ratios", "98/1/1")
    found = cli(*arguments, "--json").json
    assert found["sizes"] == {"train": 1_960_000, "validation": 20_000, "test": 20_000}
    assert found["standard_error"] == pytest.approx(
        {"validation": 0.0035, "test": 0.0035}, abs=5e-5
    )
    assert found["cross_validate"] is False
    assert "20,000 rows is plenty" in cli(*arguments).text


def test_one_percent_of_a_thousand_rows_is_useless(cli):
    assert "10 rows is useless" in cli("plan", "--rows", 1000, "--ratios", "98/1/1").text


def test_the_refit_uses_train_and_validation():
    found = heldout.plan(40_000, ratios="80/10/10")
    assert found.sizes == {"train": 32_000, "validation": 4_000, "test": 4_000}
    assert found.refit == 36_000
    assert found.to_frame()["rows"].to_list() == [32_000, 4_000, 4_000]
    assert "36,000" in found.to_html()


@pytest.mark.parametrize(("rows", "error"), [(100, 0.0458), (10_000, 0.00458), (10**6, 0.000458)])
def test_the_standard_error_falls_with_the_root_of_the_rows(rows, error):
    found = heldout.plan(10 * rows, ratios=(8, 1, 1), error=0.3)
    assert found.standard_error["test"] == pytest.approx(error, rel=1e-3)
    assert found.margin["test"] == pytest.approx(1.96 * error, rel=1e-3)


@pytest.mark.parametrize(
    ("rows", "prevalence", "sizes"),
    [
        (90, None, [63, 14, 13]),
        (9_000, None, [6_300, 1_350, 1_350]),
        (10_000, None, [8_000, 1_000, 1_000]),
        (3_000_001, None, [2_960_001, 20_000, 20_000]),
        (3_000_000, 0.005, [2_840_000, 80_000, 80_000]),
        (3_000_000, 0.0001, [2_400_000, 300_000, 300_000]),
        (3, None, [1, 1, 1]),
    ],
)
def test_default_sizes(rows, prevalence, sizes):
    assert list(heldout.plan(rows, prevalence=prevalence).sizes.values()) == sizes


def test_folds_are_sized_with_and_without_a_test_part(cli):
    text = cli("plan", "--rows", 1000, "--folds", 5).text
    assert "trains on 680 rows and validates on 170" in text
    assert "trains on 800 rows and validates on 200" in text


def test_a_rare_class_decides_the_advice():
    found = heldout.plan(50_000, prevalence=0.001)
    assert found.parts["test"].grade == "useless"
    assert found.cross_validate
    assert "about 5 positives" in " ".join(repr(found).split())


def test_rows_for_a_margin_and_for_recall():
    overall, recall = heldout.plan(margin=0.05, prevalence=0.02, recall=0.9).needs
    assert overall.rows == 385
    assert recall.rows == math.ceil(1.959964**2 * 0.9 * 0.1 / 0.05**2) * 50
    assert heldout.plan(overall.table_rows).sizes["test"] == 385


def test_rows_for_a_difference_give_the_promised_power():
    rows = heldout.plan(difference=0.02, disagreement=0.1).needs[0].rows
    wins, losses, _ = np.random.default_rng(0).multinomial(rows, [0.06, 0.04, 0.9], 20_000).T
    found = stats.chi2.sf((wins - losses) ** 2 / (wins + losses), 1) < 0.05
    assert found.mean() == pytest.approx(0.8, abs=0.015)


def test_a_goal_that_the_test_misses_leads(cli):
    assert "falls short of the 9,604" in cli("plan", "--rows", 5000, "--margin", 0.01).text


def test_a_two_way_plan_has_no_validation_error():
    found = heldout.plan(1000, ratios="80/20").to_dict()
    assert found["sizes"] == {"train": 800, "validation": 0, "test": 200}
    assert found["standard_error"]["validation"] is None


@pytest.mark.parametrize(
    "ratios", ["80/10/10", "8:1:1", "0.8, 0.1, 0.1", "80% 10% 10%", [0.8, 0.1, 0.1]]
)
def test_spellings_of_ratios(ratios):
    assert heldout.plan(50, ratios=ratios).sizes == {"train": 40, "validation": 5, "test": 5}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "--rows"),
        ("--rows 0", "whole number"),
        ("--rows 2", "--ratios 50/50"),
        ("--rows 100 --ratios 80/10/5", "add up to 95"),
        ("--rows 100 --ratios 0.7/0.2/0.2", "add up to 1.1"),
        ("--rows 100 --ratios 0/50/50", "above zero"),
        ("--rows 100 --ratios nan/1/1", "two or three shares"),
        ("--rows 100 --error 30", "between 0 and 1"),
        ("--rows 100 --folds 1", "from 2"),
        ("--rows 10 --folds 20", "at most 9"),
        ("--difference 0.1 --disagreement 0.05", "no larger"),
    ],
)
def test_bad_requests(cli, arguments, said):
    ran = cli("plan", *arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert said in ran.err
