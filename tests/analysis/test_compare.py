import numpy as np
import polars as pl
import pytest
from scipy import stats

import heldout
from heldout import InputError
from heldout.stats.paired import mcnemar


@pytest.mark.parametrize("pair", ["s100b_vs_wfns", "s100b_vs_ndka", "wfns_vs_ndka"])
def test_delong(shared, expected, pair):
    wanted = expected["asah.csv"]["reference"]["delong_paired"]["values"][pair]
    names = pair.split("_vs_")
    result = heldout.compare("outcome", scores=names, data=shared / "asah.csv", positive="Poor")
    loser = result.models[1]
    ends = sorted(np.array(wanted["difference_ci95"]) * (1 if loser.name == names[0] else -1))
    assert loser.p_value == pytest.approx(wanted["p_two_sided"], rel=1e-9)
    assert [loser.difference.low, loser.difference.high] == pytest.approx(ends, rel=1e-9)
    assert loser.verdict == ("worse" if wanted["p_two_sided"] < 0.05 else "tied")


def test_mcnemar(shared, expected):
    table = pl.read_csv(shared / "asah.csv")
    models = {"first": table["s100b"] >= 0.205, "second": table["wfns"] >= 4}
    wanted = expected["asah.csv"]["reference"]["mcnemar"]["values"]["exact_p"]
    found = heldout.compare(table["outcome"] == "Poor", models)["first"]
    assert found.p_value == pytest.approx(wanted, rel=1e-9)


def test_mcnemars_interval_agrees_with_its_test():
    for wins, losses in np.ndindex(15, 15):
        low, high, p_value = mcnemar(wins, losses, 40, 0.95)
        assert (low <= 0 <= high) == (p_value >= 0.05)


def test_losses_are_paired_by_row_or_by_group():
    random = np.random.default_rng(0)
    y, a, b, c = random.normal(size=(4, 200))
    result = heldout.compare(y, {"a": y + a, "b": y + 1.3 * b, "c": y + 2 * c}, metric="mae")
    wanted = stats.ttest_rel(abs(a), abs(1.3 * b)).pvalue
    assert (result["b"].p_unadjusted, result["b"].p_value) == pytest.approx((wanted, 3 * wanted))
    grouped = heldout.compare(
        y, {"a": y + a, "b": y + 1.3 * b}, metric="mae", group=np.arange(200) // 10
    )
    means = (abs(errors).reshape(20, 10).mean(axis=1) for errors in (a, 1.3 * b))
    assert grouped["b"].p_value == pytest.approx(stats.ttest_rel(*means).pvalue)


def test_rmse_gets_the_verdict_of_the_squared_errors():
    y, a, b = np.random.default_rng(1).normal(size=(3, 100))
    result = heldout.compare(y, {"a": y + a, "b": y + 1.4 * b})
    assert result.metric == "rmse"
    assert result["b"].p_value == pytest.approx(stats.ttest_rel(a**2, (1.4 * b) ** 2).pvalue)


def test_rare_large_losses_widen_only_the_end_away_from_zero():
    random = np.random.default_rng(2)
    y, errors = np.zeros(200), random.lognormal(size=(2, 200)) * [[1], [2]]
    found = heldout.compare(
        y, dict(zip("ab", errors, strict=True)), metric="mse", task="regression"
    )
    plain = stats.ttest_rel(errors[1] ** 2, errors[0] ** 2)
    gap, (low, high) = found["b"].difference, plain.confidence_interval()
    assert (found["b"].p_value, gap.low) == pytest.approx((plain.pvalue, low))
    assert gap.high - gap.value > 1.5 * (high - gap.value)


def test_the_rows_named_would_settle_a_tie():
    y = np.arange(300) % 2
    models = {"a": y ^ (np.arange(300) < 30), "b": y ^ (np.arange(300) >= 262)}
    tie = heldout.compare(y, models)["b"]
    times = tie.rows_to_settle // 300
    again = heldout.compare(np.tile(y, times), {k: np.tile(v, times) for k, v in models.items()})
    assert (tie.verdict, again["b"].verdict) == ("tied", "worse")
    assert again["b"].p_value > 0.001


def test_the_best_of_fifty_equal_models_is_corrected():
    random, y = np.random.default_rng(3), np.arange(200) % 2
    drawn = (y ^ (random.random(200) < 0.25) for _ in range(200))
    others = [said for said in drawn if (said != y).mean() > 0.18][:49]
    lucky = y ^ (np.arange(200) < 36)
    result = heldout.compare(y, {"lucky": lucky, **dict(enumerate(others))})
    alone = heldout.compare(y, {"lucky": lucky}, tried=50)
    assert (result.best, result.models[0].estimate.value) == ("lucky", 0.82)
    assert {model.verdict for model in result.models[1:]} == {"tied"}
    for corrected in (result.corrected, alone.corrected):
        assert corrected.value == pytest.approx(0.75, abs=0.025)
        assert corrected.low < 0.75 < corrected.high
    assert result.flattery == pytest.approx(0.82 - result.corrected.value)


def test_a_clear_winner_is_not_corrected_and_undefined_ranks_last():
    y = np.arange(500) % 2
    models = {"never": y * 0, "coin": np.arange(500) // 2 % 2, "good": y ^ (np.arange(500) < 40)}
    result = heldout.compare(y, models, metric="precision")
    assert [(m.name, m.verdict) for m in result.models] == [
        ("good", "best"),
        ("coin", "worse"),
        ("never", "worse"),
    ]
    assert result.flattery == pytest.approx(0, abs=1e-9)
    assert result.to_frame()["value"].to_list() == [0.92, 0.5, None]
    assert "no row is predicted" in result.to_html()


def test_a_pattern_is_one_model_of_many_classes():
    y = np.arange(90) % 3
    table = {"y": np.array(list("abc"))[y]}
    for model, sure in (("linear", 0.4), ("forest", 0.8)):
        table |= {
            f"{model}_{c}": np.where(y == "abc".index(c), sure, (1 - sure) / 2) for c in "cab"
        }
    result = heldout.compare("y", scores=["linear_*", "forest_*"], data=table)
    assert (result.metric, result.best) == ("log_loss", "forest")
    assert result["forest"].estimate.value == pytest.approx(-np.log(0.8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prediction": {"a": [0, 1]}}, "takes 2 to"),
        ({"prediction": [[0, 1], [1, 0]]}, "as a dict"),
        ({"prediction": {"a": [0, 1], "b": [1, 1]}, "metric": "roc_auc"}, "needs scores"),
        ({"prediction": {"a": [0, 1], "b": [1, 1]}, "tried": 0}, "must be a count"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        heldout.compare([0, 1], **options)
