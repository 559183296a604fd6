"""Columns long enough to be handled in pieces and on several threads."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import heldout
from heldout.data.target import read_target
from heldout.files.load import load

ROWS = 600_000
random = np.random.default_rng(0)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_narrowing_changes_no_value(tmp_path, kind):
    last = pl.int_range(ROWS) == ROWS - 1
    frame = pl.DataFrame({"code": random.integers(3, size=ROWS), "p": random.random(ROWS)})
    frame = frame.with_columns(
        grows=pl.when(last).then(-(2**40)).otherwise("code"),
        fraction=pl.when(last).then(0.5).otherwise("code"),
        gappy=pl.when(~last).then("code"),
        word=pl.format("kind {}", "code"),
        p=pl.when(~last).then("p"),
    )
    getattr(frame, f"write_{kind}")(path := tmp_path / f"long.{kind}")
    found = load(path, labels=frame.drop("p").columns, narrow=True).frame
    assert found["code"].dtype == pl.Int8
    assert found.cast(frame.schema).equals(frame)
    alone = load(path, columns=["fraction", "p"], labels=["fraction"], narrow=True).frame
    assert alone.equals(frame["fraction", "p"])


@pytest.mark.parametrize(
    "labels",
    [
        pl.Series([f"a label that is long, number {at}" for at in range(900)]),
        pl.Series([0, 1, 255, 256, 999]),
        pl.Series([1, 0, -1, 127], dtype=pl.Int8),
        pl.Series([0, 1, 65_536, 2**40 + 1]),
        pl.Series([0.0, 1.5, 2.0]),
        pl.Series([True, False]),
    ],
)
@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_every_row_keeps_its_label(labels, order):
    column = labels.gather(order(random.integers(len(labels), size=ROWS)))
    target = read_target(column, "multiclass")
    spelt = pl.Series(target.classes).gather(target.values)
    read = spelt == "true" if labels.dtype == pl.Boolean else spelt.cast(labels.dtype)
    assert read.equals(column)


def test_weights_follow_scores_that_differ_in_their_last_bits():
    scores = random.choice([-1.0, -0.0, 0.0, 1.0], ROWS) * (
        1 + random.integers(99, size=ROWS) * 2e-16
    )
    truth = random.random(ROWS) < 0.2 + (scores > 1 + 1e-14) / 2
    weights = random.random(ROWS) + (np.abs(scores) > 1 + 5e-15)
    found = heldout.score(truth, scores=scores, weight=weights, metrics="roc_auc", level=None)
    expected = metrics.roc_auc_score(truth, scores, sample_weight=weights)
    assert found["roc_auc"].value == pytest.approx(expected, rel=1e-10)
    _, recall, _ = metrics.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    assert found.thresholds()["recall"].to_numpy() == pytest.approx(recall[1:], rel=1e-9)


def test_copies_are_found_across_pieces():
    x = random.normal(size=(ROWS, 2))
    x[-1_000:] = x[:1_000]
    parts = heldout.split(x).parts
    assert (parts[-1_000:] == parts[:1_000]).all()
    assert len(set(parts[:1_000])) == 3


def test_a_long_file_is_split_and_scored_as_its_frame_is(tmp_path):
    y, who = random.integers(-120, 120, (2, ROWS))
    frame = pl.DataFrame({"y": y, "said": y // 2, "who": who, "weight": random.random(ROWS)})
    frame.write_parquet(path := tmp_path / "long.parquet")
    for how in ("hash", "group"):
        one, other = (
            heldout.split(it, target="y", group="who", split=how).parts for it in (frame, path)
        )
        assert (one == other).all()
    one, other = (
        heldout.score("y", "said", data=it, weight="weight", group="who") for it in (frame, path)
    )
    assert one.to_dict() == other.to_dict()
