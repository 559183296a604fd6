"""How often does `predict` warn? python benchmarks/time/shift.py.

On the real tables of `benchmarks/tuning`, batches are drawn from rows that the study never had.
They are predicted as they are, and again with the column that matters most in other units.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tuning"))
from tables import tables

SIZES, BATCHES = (20, 100, 400), 10


def warns(study, rows):
    findings = []
    study.predict(rows, warn=findings.append)
    return bool(findings)


if __name__ == "__main__":
    os.environ["HELDOUT_HOME"] = tempfile.mkdtemp()
    plain, changed = {size: [] for size in SIZES}, {size: [] for size in SIZES}
    for table in tables("unseen"):
        study = table.study()
        names = study.select(jobs=1).rests_on
        study.test(jobs=1)
        amounts = [
            n for n in names if table.rows[n].dtype.is_numeric() and table.rows[n].n_unique() > 2
        ]
        for size in SIZES:
            for seed in range(BATCHES):
                batch = table.apart.sample(size, seed=seed)
                plain[size].append(warns(study, batch))
                if amounts and seed < 3:
                    changed[size].append(
                        warns(study, batch.with_columns(pl.col(amounts[0]) / 1000))
                    )
    print("| rows a batch | warns as they are | warns in other units |\n|---|---|---|")
    for size in SIZES:
        cells = (f"{np.sum(found)} of {len(found)}" for found in (plain[size], changed[size]))
        print(f"| {size} | {' | '.join(cells)} |")
