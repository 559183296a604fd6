"""The scenes' numbers, against independent answers from the points that they draw."""

import random
import re

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.model_selection import cross_val_predict

import heldout

METRICS = ("Accuracy", "Precision", "Recall", "F1", "Specificity")


def metrics(drawn):
    return [drawn.tiles[name] for name in METRICS]


def test_split_counts_points_and_rows_agree(server):
    drawn = server.draw("/split")
    assert list(drawn.tiles.values()) == ["63", "14", "13"]
    shapes = ("circle", "square", "triangle")
    assert [drawn.points(0, shape).shape[1] for shape in shapes] == [63, 14, 13]
    assert [drawn.html.count(f"{mark}</td>") for mark in ("train", "validation", "test")] == [
        63,
        14,
        13,
    ]
    other = server.draw("/split", samples=200, validation=30, test=10, noise=0)
    assert list(other.tiles.values()) == ["120", "60", "20"]
    x, y = other.points(0, "circle")
    assert y == pytest.approx(3 * np.sin(x), abs=1e-3)


def test_the_scenes_share_their_data(server):
    values = {"samples": 55, "seed": 3, "noise": 1.5}
    split, diagnose = (server.draw(path, **values) for path in ("/split", "/diagnose"))
    assert (split.points(0, "circle") == diagnose.points(0, "circle")).all()
    x, y = split.points(0, "square")
    said = Polynomial.fit(*split.points(0, "circle"), 3)(x) > 0
    cells = server.draw("/measure", **values).sets("From the Split scene")
    expected = [said & (y > 0), said & (y <= 0), ~said & (y > 0), ~said & (y <= 0)]
    assert [cells[name] for name in ("tp", "fp", "fn", "tn")] == [it.sum() for it in expected]


def test_measure_matches_the_textbook(server):
    drawn = server.draw("/measure")
    assert metrics(drawn) == ["89.0%", "88.2%", "90.0%", "89.1%", "88.0%"]
    assert "[{:.1%}, {:.1%}]".format(*binomtest(89, 100).proportion_ci()) in drawn.text
    never = server.draw("/measure", **drawn.sets("Never predicts positive"))
    assert metrics(never) == ["95.0%", "undefined", "0.0%", "undefined", "100.0%"]
    assert "no better than the baseline" in never.text


def test_few_errors_do_not_read_as_none(server):
    drawn = server.draw("/measure", tp=99_990, fp=10, fn=10, tn=99_990)
    interval = binomtest(199_980, 200_000).proportion_ci()
    assert drawn.tiles["Accuracy"] == "99.990%"
    assert "[{:.3%}, {:.3%}]".format(*interval) in drawn.text


def test_the_metrics_that_a_remark_names_are_shown(server):
    drawn = server.draw("/measure", tp=8, fp=12, fn=22, tn=958)
    assert "Look at balanced accuracy or MCC" in drawn.text
    assert drawn.number("Balanced accuracy") == pytest.approx((8 / 30 + 958 / 970) / 2, abs=1e-3)
    mcc = (8 * 958 - 12 * 22) / (20 * 30 * 970 * 980) ** 0.5
    assert drawn.number("MCC") == pytest.approx(mcc, abs=1e-3)


def test_inverting_swaps_the_cells_and_keeps_the_rows(server):
    drawn = server.draw("/measure", threshold=0.3)
    flip = drawn.sets("Invert the positive class")
    assert [flip[name] for name in ("tp", "fp", "fn", "tn")] == [44, 5, 6, 45]
    flipped = server.draw("/measure", **flip)
    assert flipped.tiles["Recall"] == drawn.tiles["Specificity"]
    area = r"ROC AUC [\d.]+"
    assert re.search(area, flipped.text)[0] == re.search(area, drawn.text)[0]


def test_the_made_up_scores_give_back_any_matrix(server):
    chance = random.Random(0)
    for seed in range(30):
        tp, fp, fn, tn = (chance.choice([0, 1, 2, 7, 300, 5_000]) for _ in range(4))
        inverted = chance.choice(["yes", "no"])
        drawn = server.draw("/measure", tp=tp, fp=fp, fn=fn, tn=tn, seed=seed, inverted=inverted)
        for name, hits, misses in [
            ("Recall", tp, fn),
            ("Specificity", tn, fp),
            ("Precision", tp, fp),
        ]:
            decimals = len(drawn.tiles[name].partition(".")[2]) - 1
            expected = f"{hits / (hits + misses):.{decimals}%}" if hits + misses else "undefined"
            assert drawn.tiles[name] == expected
    assert "at least one row" in server.draw("/measure", tp=0, fp=0, fn=0, tn=0).messages["tp"]


@pytest.mark.parametrize(("degree", "verdict"), [(1, "underfit"), (5, "good"), (18, "overfit")])
def test_diagnose_matches_numpy(server, degree, verdict):
    drawn = server.draw("/diagnose", degree=degree)
    fit = Polynomial.fit(*drawn.points(0, "circle"), degree)
    for name, shape in [("Training MSE", "circle"), ("Validation MSE", "square")]:
        x, y = drawn.points(0, shape)
        assert drawn.number(name) == pytest.approx(mean_squared_error(y, fit(x)), rel=2e-3)
        assert f"R² {r2_score(y, fit(x)):.3f}" in drawn.text
    assert drawn.tiles["Verdict"] == verdict


def test_the_lowest_degree_is_marked(server):
    drawn = server.draw("/diagnose")
    train, (x, y) = drawn.points(0, "circle"), drawn.points(0, "square")
    errors = [mean_squared_error(y, Polynomial.fit(*train, d)(x)) for d in range(1, 19)]
    assert drawn.points(1, "square")[1] == pytest.approx(errors, rel=1e-3)
    assert drawn.points(1, "triangle")[0] == np.argmin(errors) + 1
    assert drawn.points(1, "diamond")[0] <= np.argmin(errors) + 1


def test_folds_match_scikit_learn_and_leave_the_test_out(server):
    drawn = server.draw("/diagnose", folds="on", degree=3)
    x, y = drawn.points(0, "circle")
    folds = heldout.Folds(5, stratify=False, seed=7)
    predicted = cross_val_predict(LinearRegression(), np.vander(x, 4), y, cv=folds)
    assert len(x) == 77
    assert drawn.number("Validation MSE") == pytest.approx(
        mean_squared_error(y, predicted), rel=2e-3
    )


def test_the_test_is_sealed_then_clean_then_tainted(server):
    sealed = server.draw("/diagnose", degree=5)
    assert sealed.tiles["Test MSE"] == "sealed" and sealed.points(0, "triangle").size == 0
    once = server.draw("/diagnose", degree=9, **sealed.sets("Final test"))
    known = np.hstack([once.points(0, "circle"), once.points(0, "square")])
    x, y = once.points(0, "triangle")
    expected = mean_squared_error(y, Polynomial.fit(*known, 5)(x))
    assert once.number("Test MSE of degree 5") == pytest.approx(expected, rel=2e-3)
    assert "tainted" not in once.text
    looks = once.sets("Test again")
    assert "Test MSE of degree 9, tainted" in server.draw("/diagnose", **looks).tiles
    assert server.draw("/diagnose", seed=8, **looks).tiles["Test MSE"] == "sealed"


@pytest.mark.parametrize("change", [{"samples": 91}, {"noise": 0.85}, {"test": 20}])
def test_a_used_test_stays_used_while_it_has_rows_that_were_seen(server, change):
    once = server.press(server.draw("/diagnose"), "Final test")
    assert once.button("Test again")[2]
    changed = server.draw("/diagnose", **once.values, **change)
    seen = np.intersect1d(once.points(0, "triangle")[0], changed.points(0, "triangle")[0])
    assert f"it used {len(seen)} of these" in changed.text
    assert changed.tiles["Test MSE of degree 3"] == once.tiles["Test MSE of degree 3"]
    assert "tainted" in server.press(changed, "Test again").text


@pytest.mark.parametrize("value", ["", "abc", "nan", "inf", "-1", "1e9", "20.5", '"><b>'])
def test_a_bad_value_gets_a_message_and_no_numbers(server, value):
    drawn = server.draw("/split", samples=value)
    assert drawn.messages == {"samples": "Enter a whole number from 20 to 300."}
    assert not drawn.tiles and "<b>" not in drawn.html


def test_every_scene_draws_at_the_corners_of_its_limits(server):
    paths = re.findall(r'href="(/traps/[^"]+)"', server.request("/traps/folds")[1])
    chance = random.Random(0)
    for path in ["/split", "/measure", "/diagnose", *sorted(set(paths))]:
        inputs = server.draw(path, guess="a").html
        limits = re.findall(r'type="number" id="(\w+)"[^>]* min="([^"]+)" max="([^"]+)"', inputs)
        assert limits
        for corner in range(8):
            ends = {n: (e[corner] if corner < 2 else chance.choice(e)) for n, *e in limits}
            values = {"guess": "a", "folds": chance.choice(["on", "off"])} | ends
            drawn = server.draw(path, **values)
            assert drawn.tiles or "at least one row" in drawn.text, (path, values)
            assert not re.search(r"\b(nan|inf|None)\b", drawn.text), (path, values)
