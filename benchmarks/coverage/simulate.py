"""How often heldout's 95% intervals hold the truth: `python benchmarks/coverage/simulate.py`.

Prints the Markdown tables of docs/methods.md. Every draw is seeded.
"""

import argparse
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bootstrap import percentile_intervals
from scenarios import SCENARIOS

from heldout.metrics.measure import measure
from heldout.metrics.rank import difference, rank
from heldout.metrics.registry import find_metric

# Every method of interval. The metrics that are left out share their code with one of these.
METRICS = {
    "binary": "accuracy recall f1 balanced_accuracy mcc roc_auc average_precision log_loss brier",
    "multiclass": "f1_macro kappa roc_auc_macro average_precision_macro log_loss",
    "regression": "rmse mae r2 mape",
}
PAIRED = {
    "binary": "accuracy f1 roc_auc average_precision log_loss",
    "multiclass": "f1_macro roc_auc_macro",
    "regression": "rmse mae",
}
SIZES = (100, 1000)
POPULATION = 400_000
GOAL, WIDEST = 0.93, 1.3


class Cell(NamedTuple):
    scenario: str
    kind: str
    rows: int
    metric: str
    coverage: float
    other: float = np.nan  # the bootstrap's coverage; for pairs, the rate of a false "worse"
    width: float = np.nan  # median width over the bootstrap's


def _ends(estimates):
    return np.array([[(e.low, e.high) for e in row] for row in estimates], dtype=float)


def _coverage(ends, truths):
    """Among the samples that gave an interval."""
    held = (ends[..., 0] <= truths) & (truths <= ends[..., 1])
    return held.sum(axis=0) / np.isfinite(ends[..., 0]).sum(axis=0).clip(1)


def _truths(population, metrics):
    return np.array([measure(replace(population, folds=None), m, None).value for m in metrics])


def single(scenario, repeats, sizes=SIZES, population=POPULATION):
    """The bootstrap is run on the first quarter of the samples."""
    random = np.random.default_rng(2)
    everyone = scenario.sample(random, population)
    metrics = [find_metric(name, everyone.task) for name in METRICS[everyone.task.name].split()]
    truths = _truths(everyone, metrics)
    for rows in sizes:
        ours, theirs = [], []
        for repeat in range(repeats):
            sample = scenario.sample(random, rows)
            ours.append([measure(sample, metric) for metric in metrics])
            if repeat < repeats // 4:
                theirs.append(percentile_intervals(sample, metrics, random))
        ours, theirs = _ends(ours), np.array(theirs)
        own, their = (np.nanmedian(np.diff(e[: len(theirs)])[..., 0], 0) for e in (ours, theirs))
        columns = _coverage(ours, truths), _coverage(theirs, truths), own / their.clip(1e-12)
        for metric, *figures in zip(metrics, *columns, strict=True):
            yield Cell(scenario.name, scenario.kind, rows, metric.name, *figures)


def paired(scenario, repeats, sizes=SIZES, population=POPULATION):
    """Coverage of the difference between unequal models, and false verdicts between equal ones."""
    random = np.random.default_rng(3)
    better, worse = scenario.models(random, population, [1, 1.2])
    metrics = PAIRED[better.task.name].split()
    truths = _truths(better, metrics) - _truths(worse, metrics)
    for rows in sizes:
        gaps, false = [], np.zeros(len(metrics))
        for _ in range(repeats):
            one, twin, noisier = scenario.models(random, rows, [1, 1, 1.2])
            gaps.append([difference(one, noisier, metric)[0] for metric in metrics])
            p_values = [difference(one, twin, metric)[1] for metric in metrics]
            false += [p is not None and p < 0.05 for p in p_values]
        figures = zip(metrics, _coverage(_ends(gaps), truths), false / repeats, strict=True)
        yield from (Cell(scenario.name, scenario.kind, rows, *row) for row in figures)


def winner(metric, models, rows, repeats):
    """For the best of equal models: raw and corrected bias and coverage, and any false "worse"."""
    random, scenario = np.random.default_rng(4), SCENARIOS[0]
    (truth,) = _truths(scenario.sample(random, POPULATION), [metric])
    found = []
    for _ in range(repeats):
        ranked = rank(dict(enumerate(scenario.models(random, rows, [1] * models))), metric)
        both = ranked.models[0].estimate, ranked.corrected
        any_worse = any(model.verdict == "worse" for model in ranked.models)
        found.append(
            [*(e.value - truth for e in both), *(e.low <= truth <= e.high for e in both), any_worse]
        )
    return np.mean(found, axis=0)


def _row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _table(run, repeats, other, worst):
    _row("scenario", "rows", "lowest coverage", other, "misses")
    _row(*["---"] * 5)
    everything = []
    for scenario in SCENARIOS:
        cells = list(run(scenario, repeats))
        everything += cells
        for rows in SIZES:
            own = [cell for cell in cells if cell.rows == rows]
            misses = [f"{c.metric} {c.coverage:.1%}" for c in own if c.coverage < GOAL]
            misses += [
                f"{c.metric} {c.width:.1f}× as wide"
                for c in own
                if c.other >= GOAL and c.width > WIDEST
            ]
            misses += [
                f"{c.metric} false {c.other:.1%}" for c in own if run is paired and c.other > 0.05
            ]
            lowest = min(c.coverage for c in own)
            _row(
                scenario.name,
                rows,
                f"{lowest:.1%}",
                f"{worst(c.other for c in own):.1%}",
                ", ".join(misses),
            )
    met = sum(cell.coverage >= GOAL for cell in everything)
    mean_other = np.mean([cell.other for cell in everything])
    print(f"\n{met} of {len(everything)} cover at least {GOAL:.0%}.", end=" ")
    if run is single:
        fair = [cell.width for cell in everything if cell.other >= GOAL]
        narrow = sum(width <= WIDEST for width in fair)
        print(f"The bootstrap does in {len(fair)}; in {narrow} of those, heldout's interval is at")
        print(f"most {WIDEST} times as wide (median {np.median(fair):.2f}).\n")
    else:
        print(f"The mean rate of a false verdict is {mean_other:.1%}.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=600)
    parser.add_argument("--only", choices=["single", "paired", "winner"])
    options = parser.parse_args()
    if options.only in (None, "single"):
        _table(single, options.repeats, "the bootstrap's lowest", min)
    if options.only in (None, "paired"):
        _table(paired, options.repeats * 3 // 2, "most false verdicts", max)
    if options.only in (None, "winner"):
        _row(
            "metric",
            "models",
            "rows",
            "raw bias",
            "corrected",
            "raw coverage",
            "corrected",
            "any false verdict",
        )
        _row(*["---"] * 8)
        for case in [("accuracy", 50, 100), ("roc_auc", 10, 100), ("log_loss", 5, 1000)]:
            figures = winner(*case, options.repeats // 3)
            _row(*case, *(f"{x:+.3f}" for x in figures[:2]), *(f"{x:.1%}" for x in figures[2:]))


if __name__ == "__main__":
    main()
