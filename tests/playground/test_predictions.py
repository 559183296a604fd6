"""Explore predictions: which columns it takes, and what it does with awkward files."""

import csv
import html
import json
import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

PATH = "/data/predictions"


@pytest.fixture
def explore(server):
    def draw(columns, **values):
        content = pl.DataFrame(columns).write_csv().encode()
        return server.draw(PATH, file=server.upload("p.csv", content), **values)

    return draw


@pytest.fixture
def sample():
    random = np.random.default_rng(0)
    chance = random.random(200).round(4)
    return (random.random(200) < chance).astype(int), chance


def test_predictions_match_the_reference(server, shared):
    token = server.upload("asah.csv", (shared / "asah.csv").read_bytes())
    chosen = {"file": token, "truth": "outcome", "score": "s100b"}
    assert "Which class" in server.draw(PATH, **chosen).text
    drawn = server.draw(PATH, positive="Poor", threshold=0.22, **chosen)
    with (shared / "asah.csv").open() as file:
        poor = [float(row["s100b"]) for row in csv.DictReader(file) if row["outcome"] == "Poor"]
    assert "ROC AUC 0.731" in drawn.text
    assert drawn.tiles["Recall"] == f"{np.mean(np.array(poor) >= 0.22):.1%}"


@pytest.mark.parametrize(("said", "actual"), [("predicted", "label"), ("call", "churned")])
def test_the_truth_and_the_score_are_not_the_first_that_fit(explore, sample, said, actual):
    truth, chance = sample
    columns = {"id": np.arange(200), said: (chance >= 0.5).astype(int), actual: truth}
    drawn = explore(columns | {"prob_0": 1 - chance, "prob_1": chance})
    assert (drawn.chosen("True class")[1], drawn.chosen("Score")[1]) == (actual, "prob_1")
    area = f"ROC AUC {roc_auc_score(truth, chance):.3f}"
    assert area in drawn.text
    assert area in explore(columns | {"prob_0": 1 - chance}).text
    assert "not the truth" in explore(columns | {"p": chance}, truth=said).text


def test_in_doubt_it_asks(explore, sample):
    truth, chance = sample
    drawn = explore({"smoker": truth[::-1], "ill": truth, "p": chance})
    assert "Which column holds the true classes" in drawn.text and not drawn.tiles
    drawn = explore({"id": np.arange(200), "ill": truth})
    assert "Which column holds the scores" in drawn.text and not drawn.tiles


def test_blanks_and_stray_labels_are_named_and_left_out(explore, sample):
    truth, chance = sample
    labels = [None, "maybe", *np.array(["no", "yes"])[truth[2:]].tolist()]
    columns = {"truth": labels, "score": [*chance[:-1].tolist(), None]}
    asked = explore(columns)
    assert "has maybe in 1 row, first in row 2" in asked.text and not asked.tiles
    drawn = explore(columns, strays="on")
    assert "truth has no label in 1 row, first in row 1" in drawn.text
    assert "score has no number in 1 row, first in row 200" in drawn.text
    assert f"ROC AUC {roc_auc_score(truth[2:-1], chance[2:-1]):.3f}" in drawn.text


@pytest.mark.parametrize(
    "squeezed", [lambda p: p * 1e-6, lambda p: 10 ** (12 * p - 12), lambda p: 1 - 1e-7 * (1 - p)]
)
def test_the_slider_moves_among_bunched_scores(explore, sample, squeezed):
    truth, scores = sample[0], squeezed(sample[1])
    drawn = explore({"truth": truth, "score": scores})
    stops = json.loads(html.unescape(re.search(r'data-stops="([^"]*)"', drawn.html)[1]))
    recalls = sorted({np.mean(scores[truth == 1] >= stop) for stop in stops})
    assert recalls[-1] == 1 and np.diff(recalls).max() < 0.06
    moved = explore({"truth": truth, "score": scores}, threshold=stops[len(stops) // 3])
    assert moved.tiles["Recall"] == f"{np.mean(scores[truth == 1] >= stops[len(stops) // 3]):.1%}"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"a,b\n1,0.1\n2,0.2\n3,0.3\n", "two classes"),
        (b"a,b\nyes,x\nno,y\nno,z\n", "numeric scores"),
        (b"a,b\nyes,1e300\nno,-1e300\nno,3.5\n", "Rescale"),
    ],
)
def test_unusable_predictions_are_explained(server, content, words):
    drawn = server.draw(PATH, file=server.upload("p.csv", content))
    assert words in drawn.text and not drawn.tiles
    assert str(server.temporary) not in drawn.html
