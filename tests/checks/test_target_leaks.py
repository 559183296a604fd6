import numpy as np
import polars as pl
import pytest

import heldout

y = pl.col("y")


def finding(frame, **options):
    return heldout.audit(frame, target="y", **options)["target_leak"]


def test_honest_tables_raise_nothing(honest, labelled):
    for frame in (honest, labelled):
        statuses = {found.status for found in heldout.audit(frame, target="y").findings}
        assert statuses == {"passed", "skipped"}


@pytest.mark.parametrize(
    ("leak", "evidence"),
    [
        (y.replace_strict({0: "kept", 1: "left"}), {"kind": "recoded", "rows": 600}),
        (y + pl.col("a") ** 2 / 100, {"kind": "explains", "has_gaps": False}),
        (pl.when(y == 1).then(pl.col("a")), {"cells": "filled", "usual": "1"}),
        (
            pl.when((y == 1) & (pl.row_index() % 3 == 0)).then(pl.col("a")),
            {"cells": "filled", "usual": "1"},
        ),
        (
            pl.when(pl.row_index() % 3 == 0).then(y).otherwise(9),
            {"kind": "settling_values", "values": 2, "rows": 200},
        ),
    ],
)
def test_a_column_that_gives_the_class_away(labelled, leak, evidence):
    found = finding(labelled.with_columns(z=leak))
    assert (found.status, found.columns) == ("failed", ("z",))
    assert evidence.items() <= found.to_dict()["evidence"][0].items()


@pytest.mark.parametrize(
    ("leak", "columns", "evidence"),
    [
        (y.log(), {"z"}, {"kind": "explains", "has_gaps": False}),
        (y > 52, {"z"}, {"bands": 2}),
        (
            pl.when(pl.row_index() % 5 == 0).then(y).otherwise(0),
            {"z"},
            {"kind": "equal", "rows": 120},
        ),
        (pl.when(pl.row_index() % 4 == 0).then(y**2), {"z"}, {"has_gaps": True, "rows": 150}),
        (y - pl.col("other"), {"z", "other"}, {"operation": "sum", "rows": 600}),
        (
            y + pl.col("other") + (pl.row_index() < 30),
            {"z", "other"},
            {"operation": "sum", "rows": 570},
        ),
        (y / pl.col("other"), {"z", "other"}, {"operation": "product"}),
    ],
)
def test_columns_that_give_a_quantity_away(honest, random, leak, columns, evidence):
    found = finding(honest.with_columns(other=random.uniform(1, 90, 600)).with_columns(z=leak))
    assert (found.status, set(found.columns)) == ("failed", columns)
    assert evidence.items() <= found.to_dict()["evidence"][0].items()


def test_the_price_is_the_score_with_and_without(honest):
    price = finding(honest.with_columns(z=y * 2)).effect
    using, without = price.leaky, price.honest
    assert using > 0.95
    # The honest columns explain 8 of the 12 units of variance.
    assert without == pytest.approx(8 / 12, abs=0.15)


def test_a_noisy_echo_asks_and_does_not_block(honest, random):
    frame = honest.with_columns(z=y + random.normal(0, 2, 600))
    result = heldout.audit(frame, target="y")
    assert result.ok
    assert (result["target_leak"].status, result["target_leak"].columns) == ("warning", ("z",))


def test_a_column_filled_in_only_for_high_quantities_asks(honest):
    high = (y > y.median()) & (pl.row_index() % 4 == 0)
    found = finding(honest.with_columns(z=pl.when(high).then(1.5)))
    assert (found.status, found.columns) == ("warning", ("z",))
    assert found.evidence[0].medians[0] > found.evidence[0].medians[1]
    anywhere = honest.with_columns(z=pl.when(pl.row_index() % 8 == 0).then(1.5))
    assert finding(anywhere).status == "passed"


def test_values_that_settle_the_class_in_few_rows_ask(labelled):
    frame = pl.concat([labelled] * 2).with_columns(a=pl.row_index().hash() / 1e19, b=0, c=1, d=2)
    found = finding(frame.with_columns(z=pl.when(pl.row_index() % 14 == 0).then(y).otherwise(9)))
    assert (found.status, found.columns) == ("warning", ("z",))
    assert (found.evidence[0].values, found.evidence[0].rows) == (2, 86)


def test_a_clock_may_carry_the_score_but_not_the_same_values_out_of_order(honest):
    hour = pl.row_index() % 24
    frame = honest.with_columns(z=hour, y=y + 10 * (hour / 4).sin())
    assert finding(frame).status == "passed"
    assert finding(frame.sample(fraction=1, shuffle=True, seed=0)).columns == ("z",)


def test_two_strong_columns_cannot_cover_for_each_other(honest, random):
    hidden = random.normal(0, 10, 600)
    frame = honest.with_columns(y=y + hidden).with_columns(
        v=hidden + random.normal(0, 2, 600), w=hidden + random.normal(0, 2, 600)
    )
    assert set(finding(frame).columns) == {"v", "w"}


@pytest.mark.parametrize("answer", ["drop", "accept"])
def test_either_answer_settles_the_question(labelled, answer):
    frame = labelled.with_columns(z=y)
    assert f"{answer}='z'" in finding(frame).fix
    assert finding(frame, **{answer: "z"}).status == "passed"


def test_a_leak_in_a_rare_class_survives_sampling(random):
    rare = np.arange(40_000) % 500 == 0
    frame = pl.DataFrame(random.normal(size=(40_000, 3))).with_columns(y=rare)
    found = finding(frame.with_columns(z=pl.when(y).then(1.5)))
    assert (found.status, found.columns) == ("failed", ("z",))
    assert (found.evidence[0].rows, found.evidence[0].usual_rows) == (80, 80)


def test_too_few_groups_to_fold_by_do_not_hide_a_leak(labelled):
    assert finding(labelled.with_columns(z=y), group="kind").status == "failed"


def test_what_cannot_be_checked_is_skipped(honest):
    assert finding(honest.head(10)).status == "skipped"
    assert finding(honest.select("a", "y")).status == "skipped"


def test_an_id_that_tracks_the_target(labelled):
    tickets = [f"T-{number}" for number in range(600)]
    for ids in (np.arange(600), np.array(tickets)):
        found = heldout.audit(labelled.sort("y").with_columns(n=ids), target="y")["id_column"]
        assert (found.status, found.columns) == ("warning", ("n",))
        assert (
            heldout.audit(labelled.with_columns(n=ids), target="y")["id_column"].status == "passed"
        )
