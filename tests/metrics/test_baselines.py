"""No constant beats the baseline."""

import numpy as np
import pytest
from sklearn import metrics

import heldout
from heldout.metrics.registry import METRICS

REFERENCES = {
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "rmse": metrics.root_mean_squared_error,
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_baseline_is_the_best_constant(name, weighted):
    random = np.random.default_rng(0)
    y, weights = random.lognormal(size=40), random.random(40) if weighted else None
    constants = [*y, np.average(y, weights=weights)]
    least = min(REFERENCES[name](y, np.full(40, c), sample_weight=weights) for c in constants)
    assert heldout.score(y, y + 1, weight=weights).baselines[name].value == pytest.approx(least)


def test_the_baseline_of_f1_finds_every_positive():
    assert heldout.score(counts=(5, 5, 15, 75)).baselines["f1"].value == pytest.approx(1 / 3)


def test_the_baseline_of_your_own_metric_is_searched_for(monkeypatch):
    monkeypatch.setitem(METRICS, "pinball", None)  # so that it is forgotten afterwards

    @heldout.metric(higher_is_better=False, task="regression")
    def pinball(truth, prediction):
        return np.maximum(0.9 * (truth - prediction), 0.1 * (prediction - truth))

    y = np.random.default_rng(0).lognormal(size=201)
    least = metrics.mean_pinball_loss(y, np.full(201, np.quantile(y, 0.9)), alpha=0.9)
    assert heldout.score(y, y + 1).baselines["pinball"].value == pytest.approx(least)
