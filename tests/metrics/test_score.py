import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import fbeta_score, precision_recall_curve

import heldout
from heldout import InputError, Undefined
from heldout.metrics.registry import BUILT_IN, METRICS

Y, P = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]


def values(result, *names):
    return [result[name].value for name in names]


def test_four_counts():
    result = heldout.score(counts=(45, 6, 5, 44))
    found = values(result, "accuracy", "precision", "recall", "f1", "specificity")
    assert found == pytest.approx([0.89, 0.882, 0.9, 0.891, 0.88], abs=5e-4)
    rows = np.repeat([[1, 0, 1, 0], [1, 1, 0, 0]], [45, 6, 5, 44], axis=1)
    assert heldout.score(*rows).metrics == result.metrics
    assert heldout.score(*rows, positive=0).metrics == heldout.score(counts=(44, 5, 6, 45)).metrics


def test_a_model_that_never_predicts_positive():
    result = heldout.score(counts=(0, 0, 5, 95))
    assert values(result, "accuracy", "recall", "precision", "mcc", "f1") == [0.95, 0, *[None] * 3]
    assert result.baselines["accuracy"].value == 0.95
    assert "no better than the baseline" in result.remarks[0]
    rarer = heldout.score([0] * 9_996 + [1] * 4, [0] * 10_000)
    assert "0.9996 is no better than the baseline of 0.9996" in rarer.remarks[0]
    assert result["balanced_accuracy"].high > 0.6
    means = heldout.score(counts=(0, 0, 5, 95), metrics=["precision_macro", "f1_macro"])
    assert isinstance(means["precision_macro"], Undefined)
    assert means["f1_macro"].value == pytest.approx(95 / 195)
    assert "`positive` as 0" in means.remarks[0]
    assert "both 0" in heldout.score(counts=(0, 3, 5, 9))["f1"].reason


def test_the_mean_of_equal_folds():
    wrong = np.concatenate([np.arange(200) < errors for errors in (60, 68, 56, 64, 72)])
    y = np.arange(1000) % 2
    result = heldout.score(y, y ^ wrong, by=np.arange(1000) // 200)
    errors = [1 - part.metrics["accuracy"].value for part in result.slices]
    assert errors == pytest.approx([0.30, 0.34, 0.28, 0.32, 0.36])
    assert 1 - result["accuracy"].value == pytest.approx(0.32)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_match_classes_by_name(frame):
    result = heldout.score(["spam", "ham"], scores=frame({"spam": [0.9, 0.2], "ham": [0.1, 0.8]}))
    assert result["log_loss"].value == pytest.approx(0.16425, abs=1e-5)
    scores = frame({"p_c": [0.1, 0.1, 0.8], "p_a": [0.8, 0.1, 0.1], "p_b": [0.1, 0.8, 0.1]})
    assert heldout.score(list("abc"), scores=scores)["accuracy"].value == 1


def test_numbers_held_as_text_need_the_order_of_unnamed_scores():
    truth = np.array(["1", "2", "10"])
    in_text_order = np.eye(3)[:, [0, 2, 1]]
    with pytest.raises(InputError, match="classes="):
        heldout.score(truth, scores=in_text_order)
    assert heldout.score(truth, scores=in_text_order, classes=np.unique(truth))["mcc"].value == 1
    assert heldout.score([1, 2, 10], scores=np.eye(3))["mcc"].value == 1


def test_a_lone_class_can_be_named_in_another_spelling():
    assert heldout.score([True] * 3, scores=[0.9, 0.8, 0.1], positive=1)["recall"].value == 2 / 3


def test_the_positive_class_is_asked_for_and_printed():
    truth, scores = ["fraud", "ok", "fraud", "ok"], [0.9, 0.2, 0.7, 0.4]
    with pytest.raises(InputError, match="positive='fraud'"):
        heldout.score(truth, scores=scores)
    result = heldout.score(truth, scores=scores, positive="fraud")
    assert result["roc_auc"].value == 1
    assert "`fraud` is the positive class" in repr(result)


@pytest.mark.parametrize("truth", [["1", "0"], [1.0, 0.0], [True, False], ["TRUE", "false"]])
def test_labels_of_other_types_are_the_same_classes(truth):
    assert heldout.score(truth, [1, 0])["accuracy"].value == 1


def test_the_task_is_guessed_and_can_be_overruled():
    amounts = [120.0, 340.0, 560.0, 780.0]
    assert "regression" in repr(heldout.score(amounts, amounts[::-1]))
    assert heldout.score(amounts, amounts, task="multiclass")["accuracy"].value == 1
    random = np.random.default_rng(0)
    codes, others = random.integers(100, size=(2, 5000))
    said = np.where(random.random(5000) < 0.7, codes, others)
    assert heldout.score(codes, said, level=None).task == "multiclass"
    assert heldout.score(codes, codes + others % 3).task == "regression"


def test_amounts_may_begin_with_a_long_run_of_zeros():
    truth = np.append(np.zeros(200_000), [3, 4])
    assert heldout.score(truth, truth + 0.5, metrics="mae", level=None)["mae"].value == 0.5


@pytest.mark.parametrize("size", [1e-90, 1e90])
def test_the_size_of_weights_changes_no_value(size):
    plain, weighted = (heldout.score(Y, scores=P, weight=it) for it in (None, [size] * 8))
    assert values(weighted, *plain.metrics) == pytest.approx(values(plain, *plain.metrics))


def test_undefined_is_not_zero():
    assert values(heldout.score([7] * 3, [7] * 3, scores=[1, 2, 3]), "mcc", "roc_auc") == [None] * 2
    assert "same in every row" in heldout.score([0.1] * 3, [0.1, 0.1, 0.2])["r2"].reason
    assert "0 in 1 row" in heldout.score([0, 1.5], [0, 2.5])["mape"].reason
    huge = heldout.score([1e200, -1e200, 3.5], [0.5, 1, 2])
    assert (
        json.loads(json.dumps(huge.to_dict(), allow_nan=False))["metrics"]["mse"]["value"] is None
    )


def test_narrow_types_do_not_wrap():
    assert heldout.score(np.uint8([10, 200]), np.uint8([30, 100]))["mse"].value == 5200


@pytest.mark.parametrize(
    "scores", [np.float32(P), np.int8(np.multiply(P, 10)), 2**60 + np.arange(8)]
)
def test_weighted_scores_of_any_type_keep_their_order(scores):
    result = heldout.score(Y, scores=scores, weight=[1, 1, 1, 3, 2, 1, 1, 1], metrics="roc_auc")
    assert result["roc_auc"].value == pytest.approx(1 - 3 * 2 / (6 * 5))


def test_margins_are_ranked_and_nothing_more():
    result = heldout.score([0, 0, 1, 1], scores=np.float32([40, 41, 42, 43]))
    assert {name: found.value for name, found in result.metrics.items()} == {
        "roc_auc": 1,
        "average_precision": 1,
    }


def test_reversed_scores_are_remarked_on_and_never_flipped():
    result = heldout.score([0, 0, 1, 1], scores=[0.8, 0.6, 0.7, 0.1])
    assert result["roc_auc"].value == 0.25
    assert any("may be reversed" in remark for remark in result.remarks)


@pytest.mark.parametrize(
    ("rule", "threshold"),
    [
        ("f1", 0.4),
        ("youden", 0.7),
        ("cost=1:5", 0.4),
        ("cost=5:1", 0.7),
        ("precision>=0.9", 0.7),
        ("recall>=0.9", 0.4),
        (0.25, 0.25),
    ],
)
def test_thresholds(rule, threshold):
    result = heldout.score(Y, scores=P, threshold=rule)
    assert (result.threshold.value, result.threshold.tuned) == (threshold, isinstance(rule, str))
    assert result["recall"].value == np.mean(np.array(P)[np.array(Y) == 1] >= threshold)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [0, 4])
def test_the_table_of_thresholds_is_exact_over_many_pieces(weighted, decimals):
    random = np.random.default_rng(0)
    truth = random.random(300_000) < 0.3
    scores = np.append(99, (random.normal(size=len(truth)) + truth).round(decimals))
    truth = np.append(False, truth)
    weights = random.random(len(truth)) if weighted else None
    scored = heldout.score(truth, scores=scores, weight=weights, metrics="roc_auc", level=None)
    table = scored.thresholds().reverse()
    precision, recall, thresholds = precision_recall_curve(truth, scores, sample_weight=weights)
    assert (table["threshold"].to_numpy() == thresholds).all()
    np.testing.assert_allclose(table["precision"], precision[:-1], atol=1e-9)
    np.testing.assert_allclose(table["recall"], recall[:-1], atol=1e-9)
    assert table["f1"].is_null().equals(table["tp"] == 0) and table["f1"][-1] is None
    row = table.row(len(table) // 2, named=True)
    there = heldout.score(truth, scores >= row["threshold"], weight=weights, level=None)
    names = ["specificity", "f1", "accuracy"]
    assert [row[name] for name in names] == pytest.approx(values(there, *names))
    assert [row[it] for it in ("tn", "fp", "fn", "tp")] == pytest.approx(np.ravel(there.confusion))


def test_the_table_of_thresholds_of_one_class():
    table = heldout.score([0, 0], scores=[0.2, 0.7]).thresholds()
    assert table.select("recall", "specificity").rows() == [(None, 0.5), (None, 0.0)]


def test_a_requirement_holds_only_over_the_whole_interval():
    assert not heldout.score(counts=(45, 6, 5, 44), require="recall>=0.8").ok
    assert heldout.score(counts=(450, 60, 50, 440), require="recall >= 80%").ok
    assert not heldout.score(counts=(0, 0, 5, 95), require="precision>=0").ok
    assert not heldout.score(Y, scores=P, require="brier<=0.15").ok


def test_slices_keep_missing_values_and_drop_weightless_rows():
    result = heldout.score(Y, scores=P, by=[*"aabbbb", None, None], weight=[0, *[1] * 7])
    assert [(part.name, part.rows) for part in result.slices] == [
        ("a", 1),
        ("b", 4),
        ("(missing)", 2),
    ]
    assert result.to_frame().filter(slice="b", metric="roc_auc")["value"].item() == 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": [0.1, np.nan, np.nan, *P[3:]]}, "missing in 2 rows, first in row 2"),
        ({"scores": [np.inf, *P[1:]]}, "infinite in 1 row"),
        ({"scores": ["nan", *map(str, P[1:])]}, "must hold numbers, but it holds `nan`"),
        ({"scores": [[0.1, 0.9], *P[1:]]}, "differ in length"),
        ({"scores": np.eye(2)[Y], "classes": [0, 1, 1]}, "do not match"),
        ({"scores": P[1:]}, "has 7 rows"),
        ({"prediction": P}, "Give probabilities as scores="),
        ({"prediction": list("abababab")}, "the same labels"),
        ({"scores": P, "weight": [-1] * 8}, "negative in 8 rows"),
        ({"scores": P, "weight": [0] * 8}, "above 0"),
        ({"scores": P, "metrics": "recal"}, "Did you mean `recall`"),
        ({"scores": P, "metrics": "rmse"}, "not a metric for a binary"),
        ({"scores": P, "level": 95}, "not a confidence level"),
        ({"scores": P, "require": "recall>=80"}, "between 0 and 1"),
        ({"scores": P, "require": "recall"}, "not a requirement"),
        ({"scores": P, "threshold": "best"}, "not a threshold"),
        ({"scores": P, "positive": 2}, "not a class"),
        ({"scores": "p"}, "data="),
        ({"counts": (1, 2, 3, 4)}, "Give it or them"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        heldout.score(Y, **options)


def test_pages_are_bounded_and_keep_labels_as_text():
    random = np.random.default_rng(0)
    labels = np.array([f"</script><b>{code}" for code in range(40)])
    truth, said = labels[random.integers(40, size=(2, 3000))]
    amounts = random.normal(size=50_000)
    many, regression = (
        heldout.score(truth, said),
        heldout.score(amounts, amounts / 2, by=amounts > 0),
    )
    assert "<b>0" not in many.to_html()
    assert len(many.to_html()) + len(regression.to_html()) < 400_000
    assert regression.residuals[-1].observed == pytest.approx(regression.residuals[-1].predicted)


@pytest.fixture
def forget_custom_metrics():
    yield
    METRICS.clear()
    METRICS.update(BUILT_IN)


@pytest.mark.usefixtures("forget_custom_metrics")
class TestCustom:
    y = np.arange(400) % 2
    said = y ^ (np.arange(400) % 5 == 0)

    def test_it_is_scored_required_and_compared(self):
        @heldout.metric(higher_is_better=True)
        def hits(truth, prediction):
            return truth == prediction

        result = heldout.score(self.y, self.said, require="hits>=0.7")
        own, exact = result[hits], result["accuracy"]
        assert (own.value, own.low, own.high) == pytest.approx(
            (0.8, exact.low, exact.high), abs=0.01
        )
        assert result.ok and result.baselines["hits"].value == 0.5
        assert heldout.score(self.y, self.said)["hits"] == own
        ranked = heldout.compare(self.y, {"poor": self.y * 0, "good": self.said}, metric=hits)
        assert (ranked.best, ranked["poor"].verdict) == ("good", "worse")

    def test_weights_are_passed_or_refused(self):
        @heldout.metric
        def f2(truth, prediction, sample_weight):
            return fbeta_score(truth, prediction, beta=2, sample_weight=sample_weight)

        heldout.metric(name="plain")(lambda truth, prediction: 1.0)
        weights = np.arange(400) + 1.0
        result = heldout.score(self.y, self.said, weight=weights, level=None)
        assert result["f2"].value == f2(self.y, self.said, weights)
        assert "no `weights` parameter" in result["plain"].reason
        with pytest.raises(InputError, match="which way is better"):
            heldout.compare(self.y, {"a": self.y, "b": self.said}, metric="f2")

    def test_it_may_take_the_name_cost(self):
        @heldout.metric(higher_is_better=False, task="binary")
        def cost(truth, prediction):
            return 7 * (truth != prediction)

        result = heldout.score(self.y, self.said, costs="1:1", require="cost<=2")
        assert result.ok and result["cost"].value == pytest.approx(1.4)
        assert result.decision.cost.value == pytest.approx(0.2)
        assert heldout.compare(self.y, {"a": self.said, "b": self.y}, metric="cost").best == "b"

    def test_a_failure_is_a_reason(self):
        heldout.metric(name="broken")(lambda truth, prediction: 1 / 0)
        assert "ZeroDivisionError" in heldout.score(self.y, self.said)["broken"].reason
        with pytest.raises(InputError, match="built-in"):
            heldout.metric(name="recall")(lambda truth, prediction: 1)

    def test_it_reaches_the_command_line(self, cli, tmp_path):
        source = "import heldout\n@heldout.metric\ndef worst(y, p):\n    return abs(y - p).max()\n"
        (tmp_path / "own_metrics.py").write_text(source)
        (tmp_path / "p.csv").write_text("y,p\n1.5,2\n3.5,1\n9,9\n")
        ran = cli(
            "score", "p.csv", "--truth=y", "--prediction=p", "--metric=own_metrics:worst", "--json"
        )
        assert ran.json["metrics"]["worst"]["value"] == 2.5


def test_what_all_methods_share_is_said_once():
    y, p = np.arange(200) % 2, np.random.default_rng(0).random(200)
    text = str(heldout.score(y, scores=p, group=np.arange(200) // 5))
    assert (text.count("over 40 groups"), text.count("approximate")) == (1, 1)
