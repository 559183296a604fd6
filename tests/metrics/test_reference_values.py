"""Values against pROC, yardstick and scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics as sk

import heldout
from heldout.data.task import Binary
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions


def exactly(value):
    return pytest.approx(value, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("column", ["s100b", "wfns", "ndka"])
def test_asah(shared, expected, column):
    reference = expected["asah.csv"]["reference"]
    roc = reference["roc"]["values"][column]
    options = {"data": shared / "asah.csv", "positive": "Poor"}
    result = heldout.score("outcome", scores=column, threshold="youden", **options)
    for name in ("roc_auc", "average_precision"):
        assert result[name].value == exactly(reference["ranking"]["values"][column][name])
    assert len(result.thresholds()) + 1 == roc["roc_points"]
    (best,) = roc["youden_best_midpoint_threshold"]
    assert result["recall"].value == exactly(best["sensitivity"])
    assert result["specificity"].value == exactly(best["specificity"])
    # Against constant scores, the difference's variance is DeLong's for this column alone.
    gap = heldout.compare("outcome", scores={"a": column, "b": np.zeros(113)}, **options)["b"]
    error = (gap.difference.high - gap.difference.value) / 1.959963984540054
    assert error**2 == exactly(roc["delong_variance"])


@pytest.mark.parametrize("key", ["metrics", "metrics_if_positive_is_Class2"])
def test_two_class_example(shared, expected, key):
    reference = expected["two_class_example.csv"]["reference"]
    column = "Class1" if key == "metrics" else "Class2"
    result = heldout.score(
        "truth", "predicted", scores=column, data=shared / "two_class_example.csv"
    )
    values = reference[key]["values"]
    assert result.confusion == ((values["tn"], values["fp"]), (values["fn"], values["tp"]))
    names = result.metrics.keys() & values.keys()
    assert len(names) == 13
    for name in names:
        assert result[name].value == exactly(values[name]), name
    if key == "metrics":
        for name, interval in reference["proportion_intervals"]["values"].items():
            assert [result[name].low, result[name].high] == exactly(
                interval["clopper_pearson_ci95"]
            )


def test_hpc_cv(shared, expected):
    reference = expected["hpc_cv.csv"]["reference"]
    columns = ["VF", "F", "M", "L"]
    result = heldout.score("obs", "pred", scores=columns, by="Resample", data=shared / "hpc_cv.csv")
    for found, key in [(result.metrics, "all_rows"), (result.slices[0].metrics, "Fold01")]:
        values = reference[key]["values"]
        wanted = {name: values[name] for name in ("accuracy", "kappa", "mcc", "log_loss")}
        for over in ("macro", "weighted"):
            wanted |= {
                f"{n}_{over}": values[n][over] for n in ("precision", "recall", "f1", "specificity")
            }
            wanted[f"roc_auc_{over}"] = values[f"roc_auc_ovr_{over}"]
            wanted[f"average_precision_{over}"] = values[f"average_precision_{over}"]
        assert {name: found[name].value for name in wanted} == exactly(wanted)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "digits"), [(50, 1), (400, 9), (300_000, 0), (300_000, 9)])
def test_two_classes_match_scikit_learn(rows, digits, weighted):
    random = np.random.default_rng(rows)
    y = random.integers(2, size=rows)
    p = (0.3 * y + 0.7 * random.random(rows)).round(digits)
    w = random.lognormal(size=rows) if weighted else None
    result = heldout.score(y, scores=p, weight=w)
    wanted = {
        "roc_auc": sk.roc_auc_score(y, p, sample_weight=w),
        "average_precision": sk.average_precision_score(y, p, sample_weight=w),
        "log_loss": sk.log_loss(y, p, sample_weight=w),
        "brier": sk.brier_score_loss(y, p, sample_weight=w),
        "f1": sk.f1_score(y, p >= 0.5, sample_weight=w),
        "mcc": sk.matthews_corrcoef(y, p >= 0.5, sample_weight=w),
    }
    assert {name: result[name].value for name in wanted} == exactly(wanted)
    false_rate, recall, _ = sk.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
    table = result.thresholds()
    assert np.allclose(table["recall"], recall[1:], atol=1e-9)
    assert np.allclose(1 - table["specificity"], false_rate[1:], atol=1e-9)
    assert len(result.curves[0].points) <= 300


@pytest.mark.parametrize("classes", [3, 30])
def test_many_classes_match_scikit_learn(classes):
    random = np.random.default_rng(classes)
    y, w = random.integers(classes, size=2000), random.random(2000)
    p = np.exp(random.normal(size=(2000, classes)) + 2 * np.eye(classes)[y])
    p /= p.sum(axis=1, keepdims=True)
    said, result = p.argmax(axis=1), heldout.score(y, scores=p, weight=w)
    wanted = {
        "balanced_accuracy": sk.balanced_accuracy_score(y, said, sample_weight=w),
        "kappa": sk.cohen_kappa_score(y, said, sample_weight=w),
        "brier": sk.brier_score_loss(y, p, sample_weight=w),
        "f1_weighted": sk.f1_score(y, said, average="weighted", sample_weight=w),
        "roc_auc_macro": sk.roc_auc_score(y, p, multi_class="ovr", sample_weight=w),
    }
    assert {name: result[name].value for name in wanted} == exactly(wanted)
    recalls = [part.metrics["recall"].value for part in result.per_class]
    assert recalls == exactly(sk.recall_score(y, said, average=None, sample_weight=w))


def test_amounts_match_scikit_learn():
    random = np.random.default_rng(0)
    y = 1e9 + random.normal(size=600_000)
    said, w = y + random.normal(size=len(y)) / 2, random.random(len(y))
    result = heldout.score(y, said, weight=w)
    for name, function in {
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "r2": sk.r2_score,
        "mape": sk.mean_absolute_percentage_error,
    }.items():
        assert result[name].value == pytest.approx(function(y, said, sample_weight=w), rel=1e-9)


def test_scores_are_ranked_inside_each_fold_that_has_both_classes():
    truth, folds = np.array([0, 1, 0, 1, 1, 0, 0]), np.array([0, 0, 1, 1, 1, 2, 2])
    scores = np.array([1.0, 2, 11, 10, 12, 50, 51])
    assert (
        measure(Predictions(Binary(), truth, scores=scores, folds=folds), "roc_auc").value == 0.75
    )
    constant = Predictions(Binary(), truth, scores=folds / 10, folds=folds)
    assert measure(constant, "roc_auc").value == 0.5


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "recall", "mcc", "log_loss"])
def test_equal_weights_give_the_plain_interval(name):
    random = np.random.default_rng(1)
    y = random.integers(2, size=300)
    p = (0.3 * y + 0.7 * random.random(300)).round(1)
    plain, weighted = (heldout.score(y, scores=p, weight=w)[name] for w in (None, np.full(300, 8)))
    assert (weighted.low, weighted.high) == exactly((plain.low, plain.high))


@pytest.mark.parametrize("name", ["poisson_deviance", "gamma_deviance"])
def test_deviances_match_scikit_learn_and_name_the_rows_outside_their_range(name):
    random = np.random.default_rng(0)
    mean, weight = random.gamma(4, size=300), random.uniform(0.1, 1, 300)
    truth = random.poisson(mean) + (name == "gamma_deviance") * 0.5
    found = heldout.score(truth, mean, weight=weight, task="regression", metrics=[name])
    expected = getattr(sk, f"mean_{name}")(truth, mean, sample_weight=weight)
    assert found[name].value == pytest.approx(expected)
    for said, reason in [((1.0, 0.0), "prediction is 0 or less in 1 row"), ((1.0, 1.0), "truth")]:
        truth = [1.5, 2.5 if 0 in said else -1]
        assert reason in heldout.score(truth, said, metrics=[name])[name].reason
