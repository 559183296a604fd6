"""`score` on per-item scores."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import heldout
from heldout import InputError


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


def width(result):
    return result["mean"].high - result["mean"].low


def test_a_mean_has_no_baseline_and_needs_no_truth():
    result = heldout.score(value=np.arange(100) < 69, require="mean>=0.5")
    assert (result.task, result.ok, result.baselines, [*result]) == ("items", True, {}, ["mean"])
    assert "The mean is 0.690" in str(result)
    assert "same answer" not in str(result)


@pytest.mark.parametrize("items", [20, 23, 50])
def test_right_or_wrong_is_covered_at_every_true_share(items):
    found = [heldout.score(value=np.arange(items) < k)["mean"] for k in range(items + 1)]
    low, high = np.array([(it.low, it.high) for it in found]).T[:, :, None]
    shares = np.linspace(0.0005, 0.9995, 2000)
    chances = stats.binom.pmf(np.arange(items + 1)[:, None], items, shares)
    assert (chances * ((low <= shares) & (shares <= high))).sum(axis=0).min() >= 0.93
    assert low[-1] >= stats.binomtest(items, items).proportion_ci().low


def test_zeros_that_a_sample_lacks_are_allowed_for_singly_and_by_the_group():
    values = np.random.default_rng(0).beta(18, 2, 200)
    # Were a tenth of them zeros, 20 items or 20 groups would show none 12% of the time.
    assert heldout.score(value=values[:20])["mean"].low < 0.81
    assert heldout.score(value=values, group=np.arange(200) // 10)["mean"].low < 0.81
    assert heldout.score(value=values)["mean"].low > 0.87


def test_many_unbounded_values_get_students_interval():
    values = np.random.default_rng(0).normal(size=5000)
    wanted = stats.ttest_1samp(values, 0).confidence_interval()
    assert ends(heldout.score(value=values)["mean"])[1:] == pytest.approx(wanted, abs=2e-4)


def test_a_stated_scale_is_the_unit_scale_stretched():
    ratings = np.random.default_rng(0).integers(3, 6, 30)
    unit = ends(heldout.score(value=(ratings - 1) / 4)["mean"])
    assert ends(heldout.score(value=ratings, scale="1:5")["mean"]) == pytest.approx(
        [1 + 4 * end for end in unit]
    )
    assert heldout.score(value=[5] * 30)["mean"].low is None
    assert heldout.score(value=[5] * 30, scale=(1, 5))["mean"].low < 5


def test_an_item_counts_once_however_often_it_is_repeated():
    random = np.random.default_rng(0)
    values, item = random.random(40), np.repeat(np.arange(40), random.integers(1, 9, 40))
    item = random.permutation(item)
    repeated = heldout.score(value=values[item], item=item)
    assert ends(repeated["mean"]) == pytest.approx(ends(heldout.score(value=values)["mean"]))
    assert (repeated.rows, repeated.narrowing["repeats"]) == (40, pytest.approx(0, abs=1e-9))


def test_ids_that_look_like_one_number_stay_apart(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("id,ok\n" + "".join(f"2024.{at},1\n" for at in range(1, 101)))
    assert heldout.score(data=path, value="ok", item="id").rows == 100


def test_what_would_narrow_it_does():
    random = np.random.default_rng(0)

    def scored(items, repeats):
        values = random.normal(size=(items, 1)) + 2 * random.normal(size=(items, repeats))
        return heldout.score(value=values.ravel(), item=np.repeat(np.arange(items), repeats))

    first = scored(20_000, 2)
    for more, again in (("items", scored(40_000, 2)), ("repeats", scored(20_000, 4))):
        assert 1 - width(again) / width(first) == pytest.approx(first.narrowing[more], abs=0.025)
    assert "More items would narrow the interval most" in str(first)


def test_weights_slices_and_the_direction():
    table = {"loss": [0.1, 0.2, 0.8, 0.9] * 25, "w": [1, 0, 2, 1] * 25, "kind": list("aabb") * 25}
    result = heldout.score(
        data=table,
        value="loss",
        weight="w",
        by="kind",
        lower_is_better=True,
        require="mean<=0.8 in every slice",
    )
    assert result["mean"].value == pytest.approx(np.average(table["loss"], weights=table["w"]))
    assert [(it.name, it.rows, it.differences) for it in result.slices] == [
        ("a", 25, {"mean": "better"}),
        ("b", 50, {"mean": "worse"}),
    ]
    assert [*result.requirements[0].failed_slices] == ["b"]


@pytest.mark.parametrize(
    ("values", "options", "mean"),
    [
        (["C", "I", "P", "N"], {}, 0.375),
        (["Pass", "FAIL", "pass", "1"], {}, 0.75),
        ([1, 4, 5, 3], {"threshold": 4}, 0.5),
        ([1, 4, 5, 3], {"threshold": "4", "lower_is_better": True}, 0.75),
    ],
)
def test_words_and_pass_marks(values, options, mean):
    assert heldout.score(value=values, **options)["mean"].value == mean


def test_unscored_items_are_named_and_hold_a_gate_shut():
    table = {"id": [*range(50), 50, 0], "ok": [1] * 50 + [None, None]}
    asked = {"data": table, "value": "ok", "item": "id", "require": "mean>=0.5"}
    result = heldout.score(**asked)
    assert (result["mean"].value, result.rows, result.ok) == (1, 50, False)
    assert [(it.kind, it.items) for it in result.unscored] == [
        ("failed", ("50",)),
        ("partial", ("0",)),
    ]
    assert "no score for 1 item: `50`" in str(result)
    assert heldout.score(**asked, unscored="skip").ok
    worst = heldout.score(**asked, unscored="worst")
    assert (worst["mean"].value, worst.ok) == (pytest.approx(49.5 / 51), True)


def test_items_and_seeds_that_were_not_named_are_pointed_out():
    table = {"question_id": [1, 1, 2, 2], "ok": [1, 1, 0, 0]}
    assert "item='question_id'" in heldout.score(data=table, value="ok").remarks[0]
    assert not heldout.score(data=table, value="ok", item="question_id").remarks
    seeded = heldout.score(data=table | {"seed": [1, 2, 1, 2]}, value="ok", item="question_id")
    assert "run='seed'" in seeded.remarks[0]


def judged(random, items=1000, graded=100):
    truth = random.random(items) < 0.6
    judge = random.random(items) < np.where(truth, 0.98, 0.25)
    return np.where(np.arange(items) < graded, truth, np.nan), judge


def test_a_judge_is_corrected_by_a_few_trusted_grades():
    truth, judge = judged(np.random.default_rng(0))
    result, grades = heldout.score(truth, value=judge), truth[:100]
    slope = stats.linregress(judge[:100].astype(float), grades).slope
    wanted = grades.mean() + slope * (judge.mean() - judge[:100].mean())
    assert [it.value for it in result.metrics.values()] == pytest.approx(
        [wanted, judge.mean(), judge.mean() - wanted]
    )
    assert width(result) < 0.8 * width(heldout.score(value=grades))
    assert result["judge_bias"].low > 0
    assert "More trusted grades would narrow" in str(result)
    assert not result.remarks


def test_the_corrected_mean_and_the_bias_are_covered():
    random = np.random.default_rng(1)
    results = [heldout.score(t, value=j) for t, j in (judged(random, 300, 30) for _ in range(200))]
    for name, true in (("mean", 0.6), ("judge_bias", 0.088)):
        assert np.mean([it[name].low <= true <= it[name].high for it in results]) >= 0.92


def test_grades_of_only_the_judges_failures_are_doubted():
    truth, judge = judged(np.random.default_rng(0), graded=1000)
    result = heldout.score(np.where(judge, np.nan, truth), value=judge)
    assert "do not look picked at random" in result.remarks[0]


def test_many_items_do_not_make_up_for_few_runs():
    shares = np.array([0.6, 0.7, 0.8])
    right = np.arange(20_000) < shares[:, None] * 20_000
    run, item = np.indices(right.shape).reshape(2, -1)
    result = heldout.score(value=right.ravel(), item=item, run=run)
    wanted = stats.ttest_1samp(shares, 0).confidence_interval()
    assert ends(result["mean"]) == pytest.approx((0.7, *wanted), abs=1e-3)
    assert max(result.narrowing, key=result.narrowing.get) == "runs"


def test_runs_of_predictions_are_scored_one_by_one():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    table = {"y": y} | {f"p_{seed}": random.random(200) / 2 + y * seed / 8 for seed in range(3)}
    result = heldout.score("y", scores="p_*", run="*", data=table, threshold=0.3, by=y * 0)
    for name in ("roc_auc", "recall"):
        each = [heldout.score(y, scores=table[f"p_{at}"], threshold=0.3)[name] for at in range(3)]
        assert result[name].value == pytest.approx(np.mean([it.value for it in each]))
        assert result[name].low < min(it.value for it in each)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": ["good", "1"]}, "holds `good`"),
        ({"value": ["P", "F"]}, "holds `P`"),
        ({"value": [1, float("inf")]}, "beyond"),
        ({"value": [None, None]}, "No item has a score"),
        ({"value": [1, 7], "scale": "1:5"}, "outside the scale 1 to 5 in 1 row"),
        ({"value": [1, 2], "scale": "5:1"}, "not a scale"),
        ({"value": [1, 2], "threshold": "f1"}, "pass mark"),
        ({"value": [-1, None], "unscored": "worst"}, "needs the worst score"),
        ({"value": [1, 0], "unscored": "zero"}, "`skip` or `worst`"),
        ({"value": [1, 0], "run": [1, 2]}, "paired by item"),
        ({"value": [1, 0], "item": [1, None]}, "missing in 1 row"),
        ({"value": [1, 0], "item": [1, 1], "group": [1, 2]}, "two values of `group`"),
        ({"value": [1, 0], "truth": [1, None]}, "at least 5"),
        ({"value": [1, 0], "truth": [1, 0], "prediction": [1, 0]}, "is for per-item scores"),
        ({"value": [1, 0], "positive": 1}, "is for predictions"),
        ({"value": [1, 0], "metrics": "recall"}, "not a metric for per-item scores"),
        ({"value": [1, 0], "require": "mean>=80"}, "tests nothing"),
        ({"value": [1, 0], "require": "difference>=0"}, "`compare`"),
        ({"data": pl.DataFrame({"a": [1]})}, "per-item scores"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        heldout.score(**options)
