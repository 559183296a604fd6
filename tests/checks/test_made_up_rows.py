"""Rows that were oversampled or resampled before the table was saved."""

import numpy as np
import polars as pl
import pytest

import heldout


def smote(x, rows, random):
    nearest = np.argsort(((x[:, None] - x) ** 2).sum(axis=2), axis=1)[:, 1:6]
    one = random.integers(0, len(x), rows)
    other = nearest[one, random.integers(0, 5, rows)]
    return x[one] + random.random((rows, 1)) * (x[other] - x[one])


def oversampled(x, random, rare=80):
    """Noise whose first rows are the rare class, balanced by SMOTE. `real` tells the rows apart."""
    made = smote(x[:rare], len(x) - 2 * rare, random)
    at = np.arange(len(x) + len(made))
    frame = pl.DataFrame(np.vstack([x, made])).with_columns(
        y=(at < rare) | (at >= len(x)), real=at < len(x)
    )
    return frame.sample(fraction=1, shuffle=True, seed=0)


@pytest.mark.parametrize(
    ("columns", "whole"), [(2, False), (5, False), (30, False), (3, True), (30, True)]
)
def test_a_study_scores_only_the_real_rows(random, tmp_path, columns, whole):
    x = random.normal(size=(900, columns))
    frame = oversampled((20 * x).round() if whole else x, random)
    study = heldout.Study(tmp_path / "s", frame.drop("real"), target="y")
    report = study.select("forest")
    (found,) = [it for it in report.findings if it.code == "synthetic_rows"]
    assert found.status == "fixed"
    assert report.split.sizes["unused"] == pytest.approx(740, abs=12)
    assert report.comparison["forest"].estimate.low < 0.55


@pytest.mark.parametrize("decimals", [4, 2])
def test_rounding_does_not_hide_them(random, decimals):
    frame = oversampled(random.normal(size=(900, 10)), random).drop("real")
    result = heldout.audit(frame.with_columns(pl.col(pl.Float64).round(decimals)), target="y")
    (evidence,) = result["synthetic_rows"].evidence
    assert result["synthetic_rows"].status == "warning"
    assert evidence.made_up == pytest.approx(740, rel=0.25)


def test_fractions_in_whole_columns_tell_them_even_when_rounded(random):
    frame = oversampled(random.integers(1, 5, (900, 6)).astype(float), random).drop("real")
    result = heldout.audit(frame.with_columns(pl.col(pl.Float64).round(2)), target="y")
    (evidence,) = result["synthetic_rows"].evidence
    assert evidence.known and evidence.made_up == pytest.approx(740, rel=0.05)


def test_they_are_found_where_every_class_was_oversampled(random):
    x = random.normal(size=(2, 100, 8))
    frame = pl.DataFrame(np.vstack([np.vstack([own, smote(own, 300, random)]) for own in x]))
    found = heldout.audit(frame.with_columns(y=pl.row_index() < 400), target="y")["synthetic_rows"]
    assert found.evidence[0].made_up == 600


def test_a_test_on_made_up_rows_says_so(random, tmp_path):
    frame = oversampled(random.normal(size=(900, 5)), random).drop("real")
    study = heldout.Study(tmp_path / "s", frame, target="y", split="random")
    study.select("linear")
    assert "SMOTE" in repr(study.test())


def test_oversampling_is_sound_in_training_alone(random):
    frame = oversampled(random.normal(size=(900, 8)), random).drop("real")
    test = pl.DataFrame(random.normal(size=(200, 8))).with_columns(y=random.random(200) < 0.2)
    assert heldout.audit(frame, test, target="y")["synthetic_rows"].status == "passed"
    assert (
        heldout.audit(frame[:1300], frame[1300:], target="y")["synthetic_rows"].status == "failed"
    )


@pytest.mark.parametrize("shape", ["grid", "curve", "imputed", "zeros", "dwarfs"])
def test_honest_rows_that_line_up_are_not_made_up(random, shape):
    x, y = random.normal(size=(1200, 4)), np.arange(1200) % 2 == 0
    if shape == "grid":
        x = (x * np.where(y, 2, 8)[:, None]).round()
    elif shape == "curve":
        x = np.column_stack([x[:, 0], 2 * x[:, 0] + 1, x[:, 0] ** 2, np.exp(x[:, 0])])
    elif shape == "dwarfs":
        x = np.where(y[:, None] | (random.random((1200, 1)) < 0.1), (50 + 9 * x).round(), x / 9)
    elif shape == "zeros":
        x = np.where(y[:, None] | (random.random((1200, 1)) < 0.3), 0, x)
    else:
        x = np.where(y[:, None] & (random.random(x.shape) < 0.4), x.mean(axis=0), x.round(1))
    result = heldout.audit(pl.DataFrame(x).with_columns(y=y), target="y")
    assert result["synthetic_rows"].status == "passed"


@pytest.fixture
def resampled(random):
    """200 patients drawn 2,400 times, with a cell or two taken from another. `level` is honest."""
    x = (random.normal(size=(200, 10)) * [2, 2, 3, 5, 5, 8, 10, 20, 40, 80]).round()
    y, who = x[:, 2] + random.normal(0, 4, 200) > 0, random.integers(0, 200, 2400)
    cells = np.where(random.random((2400, 10)) < 0.08, x[random.integers(0, 200, 2400)], x[who])
    return pl.DataFrame(cells).with_columns(y=y[who], who=who)


def test_altered_copies_stay_in_one_part(resampled, tmp_path):
    study = heldout.Study(tmp_path / "s", resampled.drop("who"), target="y")
    features = study.report().state.features
    trained, tested = (
        resampled.join(part, on=features, how="semi") for part in (study.train, study.test_features)
    )
    assert tested["who"].is_in(trained["who"].implode()).mean() < 0.1
    assert not set(trained[list(features)].rows()) & set(tested[list(features)].rows())


def test_copies_do_not_make_an_honest_column_look_like_a_leak(resampled):
    assert heldout.audit(resampled.drop("who"), target="y")["target_leak"].status != "failed"


@pytest.mark.parametrize("oversample", [True, False])
def test_a_class_drawn_again_is_found_among_coarse_columns(random, oversample):
    x, y = random.geometric(0.6, (4000, 6)), random.random(4000) < 0.08
    rows = np.append(np.arange(4000), random.choice(np.flatnonzero(y), 3300 * oversample))
    found = heldout.audit(pl.DataFrame(x[rows]).with_columns(y=y[rows]), target="y")["duplicates"]
    assert (found.status == "warning") == oversample
    assert not oversample or found.effect.honest < found.effect.leaky - 0.15


def test_in_a_table_of_copies_no_identical_rows_cross(random):
    # Rows of common values could coincide by chance; beside so many copies, they do not.
    x = random.geometric(0.45, (400, 7))
    frame = pl.DataFrame(x[random.integers(0, 400, 2000)])
    parts = heldout.split(frame)
    assert not set(parts.train.rows()) & set(parts.test.rows())
