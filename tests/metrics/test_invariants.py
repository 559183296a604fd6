"""What must hold for every metric in the registry."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from heldout.data.task import TASKS, PerItem, Regression
from heldout.metrics.costs import Costs
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference, rank
from heldout.metrics.registry import BUILT_IN, priced

JUDGED = PerItem(judged=True)
METRICS = {name: priced(it, Costs(1, 3)).suited_to(JUDGED) for name, it in BUILT_IN.items()}
EVERY = [(name, task) for name in sorted(BUILT_IN) for task in METRICS[name].tasks]
every_metric = pytest.mark.parametrize(("name", "task"), EVERY)


def draw(task, rows=120, seed=0):
    random = np.random.default_rng(seed)
    if task == "items":
        truth = random.beta(4, 4, rows)
        return Predictions(JUDGED, truth, truth * random.uniform(0.5, 1, rows))
    if task == "regression":
        truth = random.normal(5, size=rows)
        return Predictions(
            Regression(), truth, truth + random.normal(size=rows) / 2, scales=1 + truth % 1
        )
    classes = ("a", "b") if task == "binary" else ("a", "b", "c")
    truth = random.integers(len(classes), size=rows)
    odds = np.exp((random.normal(size=(rows, len(classes))) + np.eye(len(classes))[truth]).round())
    scores = odds / odds.sum(axis=1, keepdims=True)
    kind = TASKS[task](classes)
    return Predictions(kind, truth, scores.argmax(axis=1), kind.scores_from(scores))


def numbers(found):
    return pytest.approx((found.value, found.low, found.high), rel=1e-7)


@every_metric
def test_row_order_and_the_scale_of_weights_change_nothing(name, task):
    sample = replace(draw(task), weights=np.arange(120) % 4 + 1.0)
    found = measure(sample, METRICS[name])
    shuffled = sample.take(np.random.default_rng(1).permutation(120))
    for other in (shuffled, replace(sample, weights=sample.weights * 1024)):
        again = measure(other, METRICS[name])
        assert (again.value, again.low, again.high) == numbers(found)


@every_metric
def test_whole_weights_are_repeated_rows(name, task):
    sample, times = draw(task), np.arange(120) % 3 + 1
    weighted = measure(replace(sample, weights=times.astype(float)), METRICS[name], None)
    repeated = measure(sample.take(np.repeat(np.arange(120), times)), METRICS[name], None)
    assert weighted.value == pytest.approx(repeated.value)


@pytest.mark.parametrize("name", [name for name, task in EVERY if task == "multiclass"])
def test_relabelling_changes_nothing(name):
    sample, new = draw("multiclass"), np.array([2, 0, 1])
    relabelled = replace(
        sample,
        truth=new[sample.truth],
        prediction=new[sample.prediction],
        scores=sample.scores[:, new.argsort()],
    )
    assert measure(relabelled, name).value == pytest.approx(measure(sample, name).value)


@every_metric
def test_any_sample_gives_an_interval_in_range_or_a_reason(name, task):
    least, most = METRICS[name].bounds
    for rows in (1, 2, 3, 7, 60):
        codes = np.arange(rows) % 4
        for design in ({}, {"weights": codes + 0.1}, {"groups": codes * 2}, {"folds": codes}):
            sample = replace(draw(task, rows, seed=rows), **design)
            found = measure(sample, METRICS[name])
            if found.value is None:
                assert found.reason and rows < 60
            elif rows > 1:
                assert least <= found.low <= found.value <= found.high <= most
            if METRICS[name].better:
                twins = rank({"one": sample, "twin": replace(sample)}, METRICS[name])
                assert twins["twin"].verdict == "tied"


@every_metric
def test_copies_in_a_group_add_no_certainty(name, task):
    sample, copies = draw(task), np.repeat(np.arange(120), 8)
    plain = measure(sample, METRICS[name])
    grouped = measure(replace(sample.take(copies), groups=copies), METRICS[name])
    assert 0.8 < (grouped.high - grouped.low) / (plain.high - plain.low) < 1.25


# RMSE is paired through its squares and per-item scores are padded: see the comparisons' tests.
@pytest.mark.parametrize(("name", "task"), [it for it in EVERY if not {"rmse", "items"} & {*it}])
def test_the_paired_error_is_the_jackknife_of_the_difference(name, task):
    metric, groups = METRICS[name], np.arange(1200) % 30
    one = replace(draw(task, 1200), groups=groups)
    swapped = np.where(np.arange(1200) < 500, np.roll(np.arange(1200), 1), np.arange(1200))
    other = replace(one.take(swapped), truth=one.truth, groups=groups)
    gaps = [
        measure(one.take(kept), metric, None).value - measure(other.take(kept), metric, None).value
        for kept in groups != np.arange(30)[:, None]
    ]
    gap, _ = difference(one, other, metric)
    toward_zero = gap.high - gap.value if gap.value < 0 else gap.value - gap.low
    assert toward_zero / 2.045 == pytest.approx(np.std(gaps) * 29**0.5, rel=0.12)


def test_the_manual_lists_every_metric():
    manual = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text(encoding="utf-8")
    listed = {line.split("`")[1]: line for line in manual.splitlines() if line.startswith("| `")}
    plain = {name.removesuffix("_macro").removesuffix("_weighted") for name in BUILT_IN}
    assert listed.keys() == plain
    for name, line in listed.items():
        metric = METRICS[name]
        better = metric.better or f"nearer {getattr(metric, 'ideal', 0):g}"
        assert f"| {metric.meaning} | {better} |" in line
        assert line.endswith("| yes |") == (f"{name}_macro" in BUILT_IN)
