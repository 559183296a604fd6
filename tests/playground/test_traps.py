"""Each trap shows what its story says, and loses it when the cause is taken away."""

import pytest
from scipy.stats import binom


@pytest.fixture
def trap(server):
    return lambda slug, **values: server.draw(f"/traps/{slug}", guess="a", **values)


def test_nothing_is_shown_before_a_guess(server):
    assert not server.draw("/traps/folds").tiles
    assert "Not quite" in server.draw("/traps/folds", guess="a").text
    assert "Right." in server.draw("/traps/folds", guess="b").text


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
    assert modest.number("Reported error") > 0 and "interpolates" not in modest.text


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
