"""Each trap shows what its story says, and loses it when the cause is taken away."""

import re

import numpy as np
import pytest
from scipy.stats import binom


@pytest.fixture
def trap(server):
    return lambda slug, **values: server.draw(f"/traps/{slug}", guess="a", **values)


def test_nothing_is_shown_before_a_guess(server):
    assert not server.draw("/traps/folds").tiles
    assert "Not quite" in server.draw("/traps/folds", guess="a").text
    assert "✓ Right" in server.draw("/traps/folds", guess="b").text


def test_sizing(trap):
    large = trap("sizing")
    assert "1,960,000 / 20,000 / 20,000" in large.text
    assert "plenty: its standard error is at most 0.0035" in large.text
    assert "10 rows is useless" in trap("sizing", **large.sets("1,000 at 1%")).text
    middle = trap("sizing", **large.sets("40,000 at 10%"))
    assert "32,000 / 4,000 / 4,000; the final refit uses 36,000" in middle.text


def test_square_root_law(trap):
    errors = [trap("square-root", rows=n).tiles["Standard error"] for n in (100, 10**4, 10**6)]
    assert errors == ["0.0458", "0.00458", "0.000458"]


def test_folds(trap):
    drawn = trap("folds")
    assert drawn.points(1, "square")[1] == pytest.approx([0.30, 0.34, 0.28, 0.32, 0.36])
    assert drawn.number("Reported by all folds") == 0.32
    assert "trains on 800 rows and validates on the other 200" in drawn.text


def test_three_models(trap):
    picks = [trap("three-models", rule=rule) for rule in ("gap", "validation", "train")]
    assert [drawn.tiles["Your rule picks"] for drawn in picks] == ["P", "Q", "R"]
    for drawn, verdict in zip(picks, ["P underfit", "Q good", "R overfit"], strict=True):
        assert verdict in drawn.text
    assert trap("three-models", rule="validation", r=0.05).tiles["Your rule picks"] == "R"


def test_negative_gap(trap):
    few, many = trap("negative-gap"), trap("negative-gap", rows=5000)
    assert "within noise" in few.text and "beyond noise" in many.text
    lucky = float(few.tiles["Draws this lucky"].strip("%")) / 100
    assert lucky == pytest.approx(binom.cdf(20, 100, 0.27), abs=0.012)
    assert "dropout" in few.text and "different populations" in few.text


def test_interpolation(trap):
    exact, modest = trap("interpolation"), trap("interpolation", degree=3)
    assert exact.number("Reported error") == 0 and "interpolates" in exact.text
    assert exact.number("True error") > 3 * modest.number("True error")
    assert modest.number("Reported error") > 0 and "It interpolates" not in modest.text


def test_shuffled_time(trap):
    drawn = trap("shuffled-time", split="time")
    shuffled, by_time, true = map(drawn.number, drawn.tiles)
    assert shuffled < 0.6 * true and by_time == pytest.approx(true, rel=0.15)
    train, validation, test = (drawn.points(0, it)[0] for it in ("circle", "square", "triangle"))
    assert train.max() < 2023 <= validation.min() and validation.max() < 2023.5 <= test.min()
    still = trap("shuffled-time", drift=0)
    assert list(map(still.number, still.tiles)) == pytest.approx([1, 1, 1], abs=0.12)


def test_repeated_patients(trap):
    drawn = trap("patients", split="group")
    by_row, by_patient, true = map(drawn.number, drawn.tiles)
    assert by_row < 0.05 and by_patient == pytest.approx(true, abs=0.08)
    assert not set(drawn.points(0, "circle")[0]) & set(drawn.points(0, "triangle")[0])
    single = trap("patients", visits=1)
    assert single.number("Reported by a split by row") == pytest.approx(true, abs=0.1)


def test_best_of_50(trap):
    drawn = trap("best-of-50")
    assert (
        drawn.number("Reported error") == 0.18 == pytest.approx(drawn.points(0, "circle")[1].min())
    )
    assert "understated by 0.070, or 28%" in drawn.text
    assert drawn.number("Corrected for the picking") == pytest.approx(0.25, abs=0.03)
    alone = trap("best-of-50", models=1)
    assert alone.number("Corrected for the picking") == alone.number("Reported error")


# What a lesson says must hold of the numbers beside it, wherever its controls stand.


def numbers(pattern, drawn):
    return [float(it.replace(",", "")) for it in re.search(pattern, drawn.text).groups()]


@pytest.mark.parametrize("rows", [100, 1_000, 40_000, 10_000_000])
def test_sizing_owns_up_to_luck(trap, rows):
    reported = set()
    for share, seed in [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (10, 0), (25, 0)]:
        drawn = trap("sizing", rows=rows, share=share, seed=seed)
        errors = drawn.points(0, "circle")[1]
        ends = numbers(r"report from ([\d.]+) to ([\d.]*\d)", drawn)
        assert ends == pytest.approx([errors.min(), errors.max()], abs=1e-3)
        assert ("hits the truth" in drawn.text) == (errors[0] == 0.3)
        reported.add(errors[0])
    assert len(reported) > 2
    assert "hits the truth" not in trap("sizing", rows=1_000).text


def test_the_standard_error_follows_its_formula(trap):
    for rows in (10, 37, 1_000, 999_999):
        shown = trap("square-root", rows=rows).number("Standard error")
        assert shown == pytest.approx((0.3 * 0.7 / rows) ** 0.5, rel=5e-3)


def test_the_error_over_all_folds_stays_the_same(trap):
    for seed in (0, 1):
        overall = set()
        for folds in range(2, 21):
            drawn = trap("folds", folds=folds, seed=seed)
            best = drawn.points(1, "square")[1].min()
            assert drawn.number("Reported by the best fold") == pytest.approx(best, abs=1e-3)
            overall.add(drawn.number("Reported by all folds"))
        assert len(overall) == 1


@pytest.mark.parametrize("rule", ["train", "gap", "validation"])
def test_three_models_tell_the_story_from_the_screen(trap, rule):
    for r in np.arange(1, 51) / 100:
        drawn = trap("three-models", rule=rule, r=r)
        errors = {"P": 0.42, "Q": 0.15, "R": r}
        named = re.search(r"([PQR]) (can be kept|does better)", drawn.text)[1]
        assert errors[named] == min(errors.values())
        assert "In the story, the answer is “Q" in drawn.text
        assert ("moved from the story's" in drawn.text) == (r != 0.38)


def test_a_negative_gap_is_put_down_to_luck_only_while_luck_is_common(trap):
    for rows in [*range(20, 300, 10), 1_000, 10_000]:
        drawn = trap("negative-gap", rows=rows)
        lucky = float(drawn.tiles["Draws this lucky"].strip("%"))
        assert lucky > 1.5 if "within noise" in drawn.text else lucky < 5, rows


@pytest.mark.parametrize("seed", range(6))
def test_interpolation_says_which_way_the_true_error_went(trap, seed):
    pages = [trap("interpolation", degree=degree, seed=seed) for degree in range(1, 10)]
    trues, reported = (
        [it.number(f"{kind} error") for it in pages] for kind in ("True", "Reported")
    )
    assert reported == sorted(reported, reverse=True)
    for drawn, true in zip(pages[:-1], trues, strict=False):
        assert ("lower than" in drawn.text) == (true < trues[-1])
        assert ("higher than" in drawn.text) == (true > trues[-1])
        assert trues[int(numbers(r"lowest at degree (\d)", drawn)[0]) - 1] == min(trues)
        assert "It interpolates" not in drawn.text


def test_shuffling_flatters_as_the_drift_grows(trap):
    for drift in (0, 0.5, 1, 2, 3, 4):
        drawn = trap("shuffled-time", drift=drift)
        shuffled, by_time, true = map(drawn.number, drawn.tiles)
        assert by_time == pytest.approx(true, rel=0.2)
        assert shuffled < true if drift >= 1 else shuffled == pytest.approx(true, rel=0.2)


@pytest.mark.parametrize("split", ["random", "group"])
def test_patients_are_said_to_be_on_both_sides_only_if_they_are(trap, split):
    for visits in range(1, 13):
        drawn = trap("patients", visits=visits, split=split)
        both = set(drawn.points(0, "circle")[0]) & set(drawn.points(0, "triangle")[0])
        assert ("on both sides" in drawn.text) == bool(both)


@pytest.mark.parametrize("seed", range(4))
def test_a_curse_needs_a_choice_and_a_flattered_winner(trap, seed):
    for rows, models in [(50, 1), (50, 2), (200, 1), (200, 3), (200, 50), (2_000, 1), (2_000, 9)]:
        drawn = trap("best-of-50", rows=rows, models=models, seed=seed)
        short = 0.25 - drawn.points(0, "circle")[1].min()
        assert ("no curse" in drawn.text) == (models == 1)
        assert ("understated" in drawn.text) == (models > 1 and short > 1e-9)
