import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import heldout
from heldout import InputError
from heldout.data.task import Binary
from heldout.metrics.evaluate import evaluate
from heldout.metrics.predictions import Predictions
from heldout.metrics.thresholds import costs_of

ROWS = np.arange(200)
P = (ROWS * 37 % 199 + 0.5) / 200
Y = (ROWS * 53 % 101 / 101 < P**2).astype(int)
# From `dca` of dcurves 1.1.7 on those rows: a threshold, the model's net benefit, and "all".
DCURVES = [
    (0.05, 0.3186842105263158, 0.32105263157894737),
    (0.2, 0.23249999999999998, 0.19374999999999998),
    (0.5, 0.10499999999999998, -0.29000000000000004),
    (0.8, -0.00500000000000006, -2.2250000000000005),
]


@pytest.mark.parametrize(("threshold", "model", "everyone"), DCURVES)
def test_net_benefit_matches_dcurves(threshold, model, everyone):
    curve = {point.threshold: point for point in heldout.score(Y, scores=P).benefit_curve}
    assert curve[threshold] == pytest.approx((threshold, model, everyone))
    for given in ({"threshold": threshold}, {"costs": (threshold, 1 - threshold)}):
        result = heldout.score(Y, scores=P, metrics="net_benefit", **given)
        assert result["net_benefit"].value == pytest.approx(model)
        assert result.baselines["net_benefit"].value == pytest.approx(max(everyone, 0))


def test_a_model_that_saves_next_to_nothing_is_said_to():
    result = heldout.score(counts=(12, 59, 60, 869), costs="1:5")
    decision = result.decision
    found = [it.value for it in (decision.cost, decision.no_one, decision.everyone)]
    assert found == pytest.approx([0.359, 0.360, 0.928])
    assert (decision.verdict, decision.cost) == ("tied", result["cost"])
    assert repr(result).startswith("Acting on the model is not shown to pay")
    rows = np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], [12, 59, 60, 869], axis=1)
    gap = heldout.score(*rows, costs=(1, 5)).decision.difference
    assert (gap.low, gap.high) == pytest.approx(
        (decision.difference.low, decision.difference.high), rel=1e-3
    )


def test_the_difference_is_a_paired_t_interval():
    y, p = np.tile(Y, 50), np.tile(P, 50)
    decision = heldout.score(y, scores=p, costs="1:3").decision
    model = np.where(p >= 0.25, 1 - y, 3 * y)
    ends = stats.ttest_rel(model, 1 - y).confidence_interval()
    assert (decision.difference.low, decision.difference.high) == pytest.approx(ends, abs=1e-4)
    assert decision.verdict == "better"
    assert heldout.score(y, p < 0.25, costs="1:3").decision.verdict == "worse"


def test_a_threshold_tuned_on_a_model_that_only_breaks_even_seldom_pays():
    random, paid = np.random.default_rng(0), 0
    for _ in range(100):
        noise = random.normal(size=2000)
        y = random.random(2000) < (noise > 0) / 6
        result = heldout.score(y, scores=expit(noise), threshold="cost=1:5", metrics="cost")
        paid += result.decision.verdict == "better"
    assert paid <= 5


def test_evaluate_prices_classes_that_were_called_fold_by_fold():
    folds = ROWS % 4
    called = np.array([0.1, 0.2, 0.3, 0.4])[folds] <= P
    rows = Predictions(Binary(), Y, called, P, folds=folds)
    result = evaluate(rows, costs=costs_of("cost=1:5"), require=["cost<=5"])
    assert result["cost"].value == pytest.approx(np.where(called, 1 - Y, 5 * Y).mean())
    assert result.ok and result.decision.cost == result["cost"]
    for rule in (None, "f1", "0.3"):
        plain = evaluate(rows, costs=costs_of(rule))
        assert plain.decision is None and "cost" not in plain


def test_the_curve_of_small_probabilities_takes_finer_steps():
    curve = heldout.score(Y, scores=P / 200).benefit_curve
    assert len(curve) == 50 and curve[0].threshold == 0.0001


@pytest.mark.parametrize("costs", ["5", "1:0", "a:b", "1:2:3", "nan:1", (1, -1), 5, {}])
def test_bad_costs(costs):
    with pytest.raises(InputError, match="two amounts above 0"):
        heldout.score(Y, scores=P, costs=costs)


def test_costs_need_flagged_rows_and_a_cost_needs_costs():
    for truth, given in [(Y, {"scores": 9 * P}), (P, {"prediction": P})]:
        with pytest.raises(InputError, match="needs two classes"):
            heldout.score(truth, costs="1:5", **given)
    assert "costs='1:5'" in heldout.score(Y, scores=P, metrics="cost")["cost"].reason
    with pytest.raises(InputError, match="cannot be ranked"):
        heldout.compare(Y, scores={"a": P, "b": P / 2}, metric="cost")
