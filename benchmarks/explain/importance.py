"""How often the interval of a column's importance holds the true one.

python benchmarks/explain/importance.py [--tables N]

The model is fixed, and the true importance is its rise in loss on a million rows.
"""

import argparse

import numpy as np
import polars as pl
from scipy import special

from heldout.analysis.importance import donors, importance, shuffled_outputs
from heldout.data.task import Binary, Output, Regression
from heldout.metrics.predictions import Predictions
from heldout.metrics.registry import METRICS

SETS = [("a",), ("b",), ("c",), ("d",)]


def said(frame):
    """A strong column, two that act together, and one that the model wrongly uses."""
    a, b, c, d = frame.to_numpy().T
    return a + b / 2 + b * c / 2 + d / 4


def draw(random, rows, task, group_rows=1, noise="normal", centre=0.0):
    groups = np.arange(rows) // group_rows
    own, shared = random.normal(size=(2, 5, rows))
    x = (own + shared[:, groups]) / np.sqrt(2)
    frame = pl.DataFrame(dict(zip("abcd", x, strict=False)))
    true = said(frame) - x[3] / 4
    if task.classes:
        truth = (random.random(rows) < special.expit(true + centre)).astype(int)
    else:
        truth = true + (x[4] if noise == "normal" else random.standard_t(4, rows))

    def predict(rows):
        return (
            Output(None, special.expit(said(rows) + centre)) if task.classes else Output(said(rows))
        )

    return Predictions(task, truth, groups=groups if group_rows > 1 else None), frame, predict


def measured(random, metric, **shape):
    truth, frame, predict = draw(random, **shape)
    donor = donors(frame.height, int(random.integers(2**32)))
    outputs = shuffled_outputs(predict, frame, frame[donor], SETS)
    found = importance(truth, outputs, SETS, donor, METRICS[metric], 0.95)
    return {one.columns: one.estimate for one in found}


SCENARIOS = {
    "RMSE, 100 rows": ("rmse", {"rows": 100, "task": Regression()}),
    "RMSE, 1,000 rows": ("rmse", {"rows": 1_000, "task": Regression()}),
    "RMSE, heavy tails": ("rmse", {"rows": 500, "task": Regression(), "noise": "t"}),
    "RMSE, 40 groups": ("rmse", {"rows": 1_000, "task": Regression(), "group_rows": 25}),
    "MAE": ("mae", {"rows": 500, "task": Regression()}),
    "ROC AUC, 150 rows": ("roc_auc", {"rows": 150, "task": Binary()}),
    "ROC AUC, 1,000 rows": ("roc_auc", {"rows": 1_000, "task": Binary()}),
    "ROC AUC, a 3% class": ("roc_auc", {"rows": 2_000, "task": Binary(), "centre": -4.2}),
    "ROC AUC, 40 groups": ("roc_auc", {"rows": 1_000, "task": Binary(), "group_rows": 25}),
    "log loss": ("log_loss", {"rows": 500, "task": Binary()}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1_000)
    tables, random = parser.parse_args().tables, np.random.default_rng(0)
    print("| metric and rows | covered | worst column |\n|---|---|---|")
    for name, (metric, shape) in SCENARIOS.items():
        true = measured(random, metric, **{**shape, "rows": 1_000_000, "group_rows": 1})
        found = (measured(random, metric, **shape) for _ in range(tables))
        held = [[one[it].low <= true[it].value <= one[it].high for it in SETS] for one in found]
        print(f"| {name} | {np.mean(held):.1%} | {np.mean(held, axis=0).min():.1%} |", flush=True)


if __name__ == "__main__":
    main()
