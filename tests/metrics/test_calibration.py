import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit, softmax

import heldout

NAMES = ["calibration_slope", "calibration_intercept", "observed_expected"]


def sample(rows=2000, slope=1.0, shift=0.0, centre=-1.0, seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(centre, 1.5, rows)
    return random.random(rows) < expit(shift + slope * log_odds), expit(log_odds)


def doubts(result):
    return " ".join(remark for remark in result.remarks if "probabilities are off" in remark)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (0.3, 2), (4, -3), (-1, 0)])
def test_values_match_statsmodels(slope, shift, weighted):
    y, p = sample(slope=slope, shift=shift)
    weights = np.random.default_rng(1).uniform(0.2, 3, len(y)) if weighted else None
    glm = {"family": sm.families.Binomial(), "var_weights": weights}
    line = sm.GLM(y * 1.0, sm.add_constant(logit(p)), **glm).fit(tol=1e-12)
    level = sm.GLM(y * 1.0, np.ones(len(y)), offset=logit(p), **glm).fit(tol=1e-12)
    ratio = np.average(y, weights=weights) / np.average(p, weights=weights)
    result = heldout.score(y, scores=p, weight=weights)
    expected = [line.params[1], level.params[0], ratio]
    assert [result[name].value for name in NAMES] == pytest.approx(expected, abs=1e-8)


def test_the_interval_of_the_slope_matches_statsmodels_with_and_without_groups():
    y, p = sample(slope=0.7)
    groups = np.arange(len(y)).repeat(4)
    model = sm.GLM(y[groups] * 1.0, sm.add_constant(logit(p[groups])), sm.families.Binomial())
    ends = model.fit(cov_type="cluster", cov_kwds={"groups": groups}).conf_int()[1]
    for result in (
        heldout.score(y, scores=p),
        heldout.score(y[groups], scores=p[groups], group=groups),
    ):
        slope = result["calibration_slope"]
        assert (slope.low, slope.high) == pytest.approx(ends, abs=0.004)


@pytest.mark.parametrize("rows", [3000, 120_000])
@pytest.mark.parametrize(
    ("bend", "words"),
    [
        ({"slope": 0.6}, "extreme"),
        ({"slope": 1.6}, "timid"),
        ({"shift": 0.5}, "low"),
        ({"shift": -0.5}, "high"),
    ],
)
def test_the_remark_says_how_probabilities_are_off(rows, bend, words):
    y, p = sample(rows, centre=0, **bend)
    said = doubts(heldout.score(y, scores=p))
    assert f"too {words}" in said and said.count("too ") == 1


def test_the_remark_is_quiet_on_true_probabilities_and_on_small_faults():
    samples = [sample(400, seed=seed) for seed in range(100)]
    assert sum(bool(doubts(heldout.score(y, scores=p))) for y, p in samples) <= 5
    y, p = sample(50_000, slope=0.93)
    result = heldout.score(y, scores=p)
    assert result["calibration_slope"].high < 1 and not doubts(result)


def test_long_inputs_are_fitted_on_request_and_a_rare_class_is_still_judged():
    y, p = sample(400_000, centre=-8, shift=0.7)
    result = heldout.score(y, scores=p)
    assert "observed_expected" not in result and "too low" in doubts(result)
    asked = heldout.score(y, scores=p, metrics=NAMES)
    assert asked["observed_expected"].value == pytest.approx(y.sum() / p.sum())


def test_overconfidence_among_several_classes_is_remarked_on():
    random = np.random.default_rng(0)
    margins = random.normal(size=(2000, 4))
    y = (margins + random.gumbel(size=margins.shape)).argmax(axis=1)
    assert not doubts(heldout.score(y, scores=softmax(margins, axis=1)))
    assert "too high" in doubts(heldout.score(y, scores=softmax(3 * margins, axis=1)))


@pytest.mark.parametrize(
    ("y", "p", "reason"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.2, 0.9], "separate the classes"),
        ([0, 1, 0, 1], [0.3] * 4, "the same in every row"),
        ([0, 0, 0], [0.1, 0.2, 0.3], "every row is `0`"),
        ([0, 1, 0, 1], [-1, 2, 3, 4], "needs probabilities"),
    ],
)
def test_a_slope_without_a_value_says_why(y, p, reason):
    assert reason in heldout.score(y, scores=p, metrics=NAMES)["calibration_slope"].reason


def test_no_events_still_leave_room_for_some():
    ratio = heldout.score([0] * 100, scores=[0.01] * 100)["observed_expected"]
    assert (ratio.value, ratio.low) == (0, 0) and ratio.high > 2


def test_calibration_can_gate_but_cannot_rank():
    y, p = sample(slope=0.6)
    assert not heldout.score(y, scores=p, require="calibration_slope>=0.8").ok
    with pytest.raises(heldout.InputError, match="best at 1"):
        heldout.compare(y, scores={"a": p, "b": p / 2}, metric="calibration_slope")
