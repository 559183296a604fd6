"""Calibration, costs and slices in simulation: `python benchmarks/coverage/decisions.py`.

Prints the Markdown tables of docs/methods.md. Every draw is seeded.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from scenarios import SCENARIOS, Scenario, binary, grouped, multiclass, plain, weighted
from scipy.special import expit, logit
from simulate import POPULATION, SIZES, _coverage, _ends, _row, _truths

from heldout.data.task import Binary
from heldout.metrics.costs import Costs
from heldout.metrics.decision import decide
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.metrics.registry import BUILT_IN, priced
from heldout.metrics.remarks import miscalibration
from heldout.metrics.slices import compared_metrics, score_slices
from heldout.metrics.thresholds import choose_threshold

COSTS = Costs(1, 5)
NAMES = ["calibration_slope", "calibration_intercept", "observed_expected", "cost", "net_benefit"]
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}


def coverage(scenario, repeats, sizes=SIZES, population=POPULATION):
    """For each size, each metric's coverage."""
    random, metrics = np.random.default_rng(5), [priced(BUILT_IN[name], COSTS) for name in NAMES]
    truths = _truths(scenario.sample(random, population), metrics)
    for rows in sizes:
        samples = (scenario.sample(random, rows) for _ in range(repeats))
        yield rows, _coverage(_ends([[measure(s, m) for m in metrics] for s in samples]), truths)


def remarked(scenario, rows, repeats, slope=1.0, shift=0.0):
    """How often the probabilities are said to be off, once their log odds have been bent."""
    random, found = np.random.default_rng(6), 0
    for _ in range(repeats):
        sample = scenario.sample(random, rows)
        if (slope, shift) != (1, 0):
            sample = replace(sample, scores=expit(logit(sample.scores) / slope - shift))
        found += any(miscalibration(sample))
    return found / repeats


def said_to_pay(design, rows, repeats, tuned):
    """For a model at its best as dear as flagging no one: its top half of rows just break even."""
    random, found = np.random.default_rng(7), 0
    for _ in range(repeats):
        noise, layout = design(random, rows)
        truth = (random.random(rows) < COSTS.threshold * (noise > 0)).astype(int)
        sample = Predictions(Binary(), truth, scores=expit(noise), **layout)
        cut = choose_threshold(sample, "cost=1:5") if tuned and truth.any() else 0.5
        called = replace(sample, prediction=sample.scores >= cut)
        found += decide(called, COSTS, 0.95, tuned=tuned).verdict == "better"
    return found / repeats


def slices_reported(scenario, rows, slices, repeats, noisier=1.0):
    """How often any slice is said to differ; or the second one, if it is `noisier`.

    Slices are of uneven sizes. Whole groups fall in one slice in half of the samples.
    """
    random, found = np.random.default_rng(8), 0
    shares = 1 / np.arange(1, slices + 1)
    for repeat in range(repeats):
        noise, layout = scenario.design(random, rows)
        by = random.choice(slices, rows, p=shares / shares.sum())
        by = by[layout["groups"]] if "groups" in layout and repeat % 2 else by
        drawn = scenario.population(
            random, np.where(by == 1, noisier, 1) * noise, random.random(rows)
        )
        sample = Predictions(**drawn, **layout)
        compared = compared_metrics([m for m in BUILT_IN.values() if m.usual_for(sample)], [])
        parts = score_slices(sample, pl.DataFrame({"by": by.astype(str)}), [], compared, 0.95)
        found += any(part.differences for part in parts if noisier == 1 or part.name == "1")
    return found / repeats


def _head(*columns):
    print()
    _row(*columns)
    _row(*["---"] * len(columns))


def coverage_table(repeats):
    _head("scenario", "rows", *NAMES)
    for scenario in SCENARIOS:
        if scenario.sample(np.random.default_rng(0), 50).task.positive is not None:
            for rows, held in coverage(scenario, repeats):
                _row(scenario.name, rows, *(f"{share:.1%}" for share in held))


def remark_table(repeats):
    _head("scenario", "rows", "true probabilities", "slope 0.7", "intercept 0.4")
    for name in ["balanced", "5% positives", "near-perfect", "weighted classes", "grouped classes"]:
        for rows in SIZES:
            bends = [(1, 0), (0.7, 0), (1, 0.4)]
            _row(name, rows, *(f"{remarked(BY_NAME[name], rows, repeats, *b):.1%}" for b in bends))
    for scenario, rows in [
        (Scenario("3 classes", "", multiclass([0.6, 0.3, 0.1], 1.5)), 1000),
        (Scenario("1% positives", "", binary(0.01, 2)), 60_000),
    ]:
        _row(scenario.name, rows, f"{remarked(scenario, rows, repeats):.1%}", "", "")


def decision_table(repeats):
    _head("rows are", "rows", "a fixed threshold", "a tuned one")
    for name, design in [("independent", plain), ("weighted", weighted), ("grouped", grouped(0.5))]:
        for rows in (*SIZES, 10_000):
            rates = (said_to_pay(design, rows, repeats, tuned) for tuned in (False, True))
            _row(name, rows, *(f"{rate:.1%}" for rate in rates))


def slice_table(repeats):
    _head("scenario", "2 slices", "5 slices", "20 slices", "finds a noisier one of 5")
    for name in [
        *("balanced", "5% positives", "3 uneven classes", "normal errors", "log-normal errors"),
        *("weighted classes", "weighted amounts", "grouped classes", "grouped amounts"),
        "rare errors in a few groups",
    ]:
        cases = [(2, 1), (5, 1), (20, 1), (5, 1.5)]
        rates = (slices_reported(BY_NAME[name], 1000, k, repeats // 3, by) for k, by in cases)
        _row(name, *(f"{rate:.1%}" for rate in rates))


def main():
    tables = {
        "coverage": coverage_table,
        "remark": remark_table,
        "decision": decision_table,
        "slices": slice_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=600)
    parser.add_argument("--only", choices=tables)
    options = parser.parse_args()
    for name in [options.only] if options.only else tables:
        tables[name](options.repeats)


if __name__ == "__main__":
    main()
