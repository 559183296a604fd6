"""The default run against its peers: python benchmarks/tuning/defaults.py tuning|unseen [SEED].

All learn from the same rows, on one core. heldout's time runs from the table to the final model,
with its audit and diagnosis. It needs `flaml[automl]`, best in an environment of its own.
"""

import sys
import time
import warnings

import numpy as np
import polars as pl
from peers import with_flaml, with_optuna
from tables import tables
from threadpoolctl import threadpool_limits


def timed(work, *given):
    start = time.process_time()
    return work(*given), time.process_time() - start


def default_run(table):
    study = table.study()
    return study, study.select(jobs=1), study.model


def measured(table):
    """Loss ratios to the better single model, to FLAML and to Optuna; then three CPU times."""
    (study, report, model), spent = timed(default_run, table)
    rows, loss = pl.concat([study.train, study.validation]), table.loss_of(model)
    alone = table.study()
    alone.select(next(name for name in report.comparison if name != "blend"), jobs=1)
    losses, times = zip(
        *(timed(peer, table, rows) for peer in (with_flaml, with_optuna)), strict=True
    )
    return [*np.log(loss / np.array([table.loss_of(alone.model), *losses])), spent, *times]


def show(name, found):
    cells = [*(f"{np.exp(ratio):.3f}" for ratio in found[:3]), *(f"{t:.1f}" for t in found[3:])]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        "| table | loss over no blend | over FLAML | over Optuna | CPU seconds | FLAML | Optuna |"
    )
    print("|---" * 7 + "|")
    found = []
    with threadpool_limits(1):
        default_run(tables("tuning")[0])  # no one's imports are timed
        for table in tables(sys.argv[1], *map(int, sys.argv[2:])):
            found.append(measured(table))
            show(table.name, found[-1])
    show("mean", np.mean(found, axis=0))
