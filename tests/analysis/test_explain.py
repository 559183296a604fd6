"""`heldout.explain` and `heldout explain FILE`, against rows that are picked and scored by hand."""

import json
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special

import heldout

ROWS = 3_000
TESTS = {
    "=": pl.Expr.eq,
    "<=": pl.Expr.le,
    ">": pl.Expr.gt,
    "is missing": lambda column, _: column.is_null(),
    "is filled": lambda column, _: column.is_not_null(),
}
age, income, region, day = map(pl.col, ["age", "income", "region", "day"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def people(random, rows=ROWS):
    income = np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows))
    return pl.DataFrame(
        {
            "age": random.integers(20, 80, rows),
            "income": income,
            "region": random.choice(["north", "south", "east", "west"], rows),
            "day": [date(2024, 1, 1) + timedelta(int(it)) for it in random.integers(0, 366, rows)],
            "member": random.random(rows) < 0.3,
        },
        nan_to_null=True,
    )


def rows_of(frame, *conditions):
    return frame.select(pl.all_horizontal(conditions).fill_null(False)).to_series().to_numpy()


def picked(frame, segment):
    return rows_of(
        frame, *(TESTS[it.test](pl.col(it.column), it.value) for it in segment.conditions)
    )


def labels(random, wrong):
    truth = random.integers(2, size=len(wrong))
    return truth, truth ^ (random.random(len(wrong)) < wrong)


@pytest.mark.parametrize(
    ("rule", "columns"),
    [
        (age > 70, ["age"]),
        (age.is_between(41, 50), ["age"]),
        (income.is_null(), ["income"]),
        (day > date(2024, 11, 25), ["day"]),
        ((region == "north") & (age <= 40), ["age", "region"]),
        (pl.col("member") & (region == "east"), ["region", "member"]),
    ],
    ids=str,
)
def test_a_planted_segment_is_found_once_and_scored_as_by_hand(random, rule, columns):
    frame = people(random)
    inside = rows_of(frame, rule)
    truth, said = labels(random, np.where(inside, 0.6, 0.1))
    (segment,) = heldout.explain(truth, said, data=frame).segments
    rows = picked(frame.with_columns(pl.col("member").cast(pl.String)), segment)
    assert list(segment.columns) == columns and segment.rows == rows.sum()
    assert (rows & inside).sum() >= 0.85 * (rows | inside).sum()
    assert segment.estimate.value == pytest.approx(np.mean((truth != said)[rows]))
    assert segment.rest.value == pytest.approx(np.mean((truth != said)[~rows]))
    assert segment.rest.high < segment.estimate.low < 0.6 < segment.estimate.high


def test_two_segments_come_worst_first_and_a_like_column_adds_none(random):
    frame = people(random).with_columns(months=age * 12 + random.integers(12, size=ROWS))
    wrong = np.select(
        [rows_of(frame, income.is_null()), rows_of(frame, age > 65)], [0.7, 0.35], 0.05
    )
    result = heldout.explain(*labels(random, wrong), data=frame)
    assert result.segments[0].rule == "income is missing"
    assert [set(it.columns) <= {"age", "months"} for it in result.segments] == [False, True]
    assert result.to_frame()["rows"].to_list() == [it.rows for it in result.segments]


@pytest.mark.parametrize(("said", "true", "kind"), [(0.1, 0.45, "biased"), (0.45, 0.45, "harder")])
def test_wrong_probabilities_are_biased_and_right_ones_harder(random, said, true, kind):
    frame, usual = people(random), random.uniform(0.02, 0.15, ROWS)
    inside = rows_of(frame, region == "west")
    truth = random.random(ROWS) < np.where(inside, true, usual)
    result = heldout.explain(truth, scores=np.where(inside, said, usual), data=frame)
    (segment,) = result.segments
    assert (segment.rule, segment.kind) == ("region = west", kind)
    assert (segment.predicted, segment.actual) == pytest.approx((said, truth[inside].mean()))
    assert segment.estimate.value == pytest.approx(np.mean((truth[inside] - said) ** 2))
    assert kind in repr(result).split("\n\n")[0]


def test_a_bias_is_found_where_the_errors_are_small(random):
    frame, said = people(random), random.uniform(0.2, 0.4, ROWS)
    truth = random.random(ROWS) < np.where(rows_of(frame, age > 70), 0.02, said)
    segments = heldout.explain(truth, scores=said, data=frame).segments
    (biased,) = (it for it in segments if it.kind == "biased")
    assert biased.columns == ("age",) and biased.estimate.value < biased.rest.value


@pytest.mark.parametrize(("shift", "scale", "kind"), [(2, 1, "biased"), (0, 3, "harder")])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_amounts_in_any_unit(random, shift, scale, kind, unit):
    frame, said = people(random), random.normal(size=ROWS)
    inside = rows_of(frame, region == "west")
    truth = said + random.normal(size=ROWS) * np.where(inside, scale, 1) + shift * inside
    (segment,) = heldout.explain(truth * unit, said * unit, data=frame).segments
    assert (segment.rule, segment.kind) == ("region = west", kind)
    assert segment.estimate.value / unit == pytest.approx(np.abs(truth - said)[inside].mean())


@pytest.mark.parametrize("noise", ["labels", "rare class", "heavy tails", "groups", "weights"])
def test_noise_seldom_has_a_segment(random, noise):
    def reports():
        frame, groups = people(random, 1_000), np.arange(1_000) // 25
        if noise == "rare class":
            said = special.expit(random.normal(-4, 1, 1_000))
            return heldout.explain(random.random(1_000) < said, scores=said, data=frame)
        if noise == "heavy tails":
            return heldout.explain(random.standard_cauchy(1_000), np.zeros(1_000), data=frame)
        if noise == "groups":
            wrong = random.beta(1, 4, 40)[groups]
            return heldout.explain(*labels(random, wrong), data=frame[groups], group=groups)
        weight = np.exp(frame["age"].to_numpy() / 15) if noise == "weights" else None
        return heldout.explain(*labels(random, np.full(1_000, 0.15)), data=frame, weight=weight)

    assert sum(bool(reports().segments) for _ in range(40)) <= 3


def test_groups_do_not_hide_a_segment(random):
    frame, groups = people(random), np.arange(ROWS) // 10
    wrong = np.where(rows_of(frame, region == "west"), 0.4, random.beta(1, 9, 300)[groups])
    (segment,) = heldout.explain(*labels(random, wrong), data=frame, group=groups).segments
    assert segment.rule == "region = west" and "groups" in segment.estimate.method


def test_weights_count_and_rows_without_weight_do_not(random):
    frame, weights = people(random), random.integers(0, 4, ROWS)
    inside = rows_of(frame, region == "west")
    truth, said = labels(random, np.where(weights == 0, rows_of(frame, age > 50), 0.1 + inside / 3))
    (segment,) = heldout.explain(truth, said, data=frame, weight=weights).segments
    assert (segment.rule, segment.rows) == ("region = west", (inside & (weights > 0)).sum())
    expected = np.average((truth != said)[inside], weights=weights[inside])
    assert segment.estimate.value == pytest.approx(expected)


def test_a_pair_is_found_in_a_wide_table(random):
    frame = pl.DataFrame(random.normal(size=(ROWS, 80)))
    inside = rows_of(frame, pl.col("column_70") > 0, pl.col("column_75") > 0.5)
    (segment,) = heldout.explain(*labels(random, 0.1 + inside / 2), data=frame).segments
    assert segment.columns == ("column_70", "column_75")


def test_the_truth_ids_and_dropped_columns_make_no_rule(random):
    truth, names = random.random(ROWS) < 0.1, [f"case-{at}" for at in range(ROWS)]
    frame = people(random).with_columns(y=truth, name=pl.Series(names), cost=truth * 5).to_pandas()
    result = heldout.explain(frame["y"], scores=np.full(ROWS, 0.1), data=frame, drop="cost")
    assert result.searched == ("age", "income", "region", "day", "member")
    assert (result.segments, result.id_column) == ((), "name")


def test_the_truth_relabelled_and_the_other_probability_make_no_rule(random):
    said = random.beta(1, 9, ROWS)
    truth = random.random(ROWS) < said
    again = {"status": pl.Series(np.where(truth, "lost", "kept")), "p_kept": (1 - said).round(4)}
    result = heldout.explain(truth, scores=said, data=people(random).with_columns(**again))
    assert result.searched == ("age", "income", "region", "day", "member")
    assert "`status` and `p_kept`" in result.notes[-1]


@pytest.mark.parametrize("positive", [True, False])
def test_a_class_that_is_mostly_missed_is_named_with_its_counts(random, positive):
    said = random.beta(1, 9, ROWS)
    truth = random.random(ROWS) < said
    given = {"scores": said if positive else 1 - said, "positive": positive}
    frame = people(random).with_columns(late=truth)
    text = " ".join(repr(heldout.explain("late", data=frame, **given)).split())
    caught = (truth & (said > 0.5)).sum()
    assert f"they catch {caught} of the {truth.sum()} rows where `late` is `true`" in text
    assert "Do not trust" not in repr(heldout.explain("late", data=frame, costs="1:1", **given))


def test_a_lone_category_is_no_row_id(random):
    shop = random.choice([f"shop{at}" for at in range(12)], ROWS)
    truth, said = labels(random, np.where(shop == "shop7", 0.5, 0.1))
    assert heldout.explain(truth, said, data={"shop": shop}).segments[0].rule == "shop = shop7"


def test_a_failed_requirement_leads(random):
    truth, said = labels(random, np.full(ROWS, 0.2))
    result = heldout.explain(truth, said, data=people(random), require="accuracy>=0.9")
    assert not result.ok and repr(result).startswith("Failed: 1 requirement.")


@pytest.mark.parametrize("columns", [2, 12])
def test_the_rule_is_the_one_that_trying_every_rule_finds(random, columns):
    frame = pl.DataFrame(random.integers(5, size=(ROWS, columns)))
    one, other = frame.columns[-2:]
    truth, said = labels(random, 0.1 + rows_of(frame, pl.col(one) > 3, pl.col(other) <= 1) / 2)
    (segment,) = heldout.explain(truth, said, data=frame).segments
    sides = [it for column in frame for at in range(5) for it in (column > at, column <= at)]
    rules = [it for a, b in combinations(sides, 2) if 15 <= (it := (a & b).to_numpy()).sum() < ROWS]
    best = max(rules, key=lambda rows: np.corrcoef(rows, truth != said)[0, 1])
    assert (picked(frame, segment) == best).all()


def test_mistakes_are_the_surest_and_named(random):
    frame = people(random).with_columns(y=random.integers(2, size=ROWS), p=random.random(ROWS))
    frame = frame.with_row_index("key").with_columns(own=(1 - pl.col("y") - pl.col("p")).abs())
    result = heldout.explain("y", scores="p", data=frame, id="key", drop="own")
    worst = frame.sort("own").head(20)
    assert [it.id for it in result.mistakes] == list(map(str, worst["key"]))
    assert [it.probability for it in result.mistakes] == pytest.approx(worst["own"].to_list())
    amounts = heldout.explain([1.5, 9.5, 2.5], [1.0, 2.0, 2.5], data={"x": [1, 1, 2]}).mistakes
    assert [it[:3] for it in amounts] == [("2", 9.5, 2.0), ("1", 1.5, 1.0)]


@pytest.mark.parametrize(
    "column",
    [
        [None] * 200,
        [7] * 200,
        [np.inf, -np.inf, 1.0, 2.0] * 50,
        np.linspace(-1e308, 0, 200) * np.tile([1, -1], 100),
        np.arange(200, dtype=np.uint8) // 2 + 156,
        pd.date_range("2024-01-01", periods=200, freq="h", tz="Europe/Paris"),
        ["", " ", "a", None] * 50,
    ],
    ids=["empty", "constant", "infinite", "huge", "narrow", "zoned", "blank"],
)
@pytest.mark.parametrize("wrong", [0, 1, 4, "late"])
def test_odd_columns_and_errors_give_strict_json(column, wrong):
    at = np.arange(200)
    said = at >= 150 if wrong == "late" else at % 4 < wrong
    result = heldout.explain(at % 2 == 0, (at % 2 == 0) ^ said, data=pd.DataFrame({"x": column}))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"] == 200
    assert all(it.estimate.value > it.rest.value for it in result.segments)
    assert wrong not in (0, 4) or not result.segments


@pytest.mark.parametrize(
    ("given", "fix"),
    [
        ({"prediction": [0, 1, 1]}, "data="),
        ({"data": {"x": [1, 2, 3]}}, "prediction="),
        ({"prediction": [0, 1, 1], "data": {"x": [1, 2, 3]}, "level": None}, "level="),
        ({"prediction": [0, 1, 1], "data": {"x": [1, 2, 3]}, "level": 95}, "0.95"),
        ({"prediction": [0, 1, 1], "data": {"x": [1, 2]}}, "The table has 2 rows"),
        ({"scores": [-3, 2, 5], "data": {"x": [1, 2, 3]}}, "threshold="),
        ({"prediction": [0, 1, 1], "data": {"x": [1, 2, 3]}, "drop": "z"}, "`z`"),
    ],
)
def test_bad_input_names_the_fix(given, fix):
    with pytest.raises(heldout.InputError, match=fix):
        heldout.explain([0, 1, 0], **given)


def test_the_command_shows_costs_and_slices_and_keeps_text_as_text(cli, random):
    hostile, said = "<script>alert(1)</script>\x1b[31m", random.uniform(0.05, 0.3, ROWS)
    frame = people(random).with_columns(region.replace("west", hostile), p=said)
    truth = random.random(ROWS) < np.where(rows_of(frame, region == hostile), 0.7, said)
    frame.with_columns(y=truth).write_csv("p.csv")
    line = ["explain", "p.csv", "--truth", "y", "--score", "p", "--costs", "1:4", "--by", "member"]
    ran = cli(*line, "--html", "p.html")
    assert ran.status == 0 and "\x1b" not in ran.out
    assert all(words in ran.text for words in ("is biased", "flagging", "slices by `member`"))
    assert "<script" not in (text := Path("p.html").read_text()) and "&lt;script&gt;" in text
    document = cli(*line, "--json").json
    assert document["segments"][0]["rule"] == f"region = {hostile}"
    assert document["importance"] == [] and len(document["slices"]) == 2
    assert cli(*line, "--require", "roc_auc>=0.9 in every slice").status == 1
