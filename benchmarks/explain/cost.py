"""What explaining adds to a default run, in CPU seconds: python benchmarks/explain/cost.py"""

import os
import runpy
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import heldout
from heldout.study import questions, report

SHARED = runpy.run_path(str(Path(__file__).parent.parent / "studies" / "tables.py"))
TABLES = """
plain Ecdat/HI whi -wght
rare modeldata/lending_club Class
skewed modeldata/ames Sale_Price
plain stevedata/mm_nhis hlth -perweight
skewed ggplot2/diamonds price
"""
ROWS = (1_000, 3_000, 3_000, 5_000, 50_000)


def timed(module, name, spent):
    work = getattr(module, name)

    def wrapped(*given):
        start = time.process_time()
        try:
            return work(*given)
        finally:
            spent[name] += time.process_time() - start

    return mock.patch.object(module, name, wrapped)


def seconds(table, rows):
    spent, start = Counter(), time.process_time()
    with (
        tempfile.TemporaryDirectory() as folder,
        timed(questions, "importances", spent),
        timed(report, "explanation", spent),
    ):
        os.environ["HELDOUT_HOME"] = folder
        frame = table.frame.sample(min(rows, table.frame.height), seed=0)
        repr(heldout.Study(Path(folder, "study"), frame, **table.settings).select(jobs=1))
    return frame.shape, time.process_time() - start, spent


if __name__ == "__main__":
    tables = SHARED["tables"](TABLES)
    seconds(tables[0], 200)  # the imports
    print("| table | size | run | importance | segments | their share |\n|---|---|---|---|---|---|")
    for table, rows in zip(tables, ROWS, strict=True):
        (rows, columns), whole, spent = seconds(table, rows)
        parts = f"{spent['importances']:.2f} | {spent['explanation']:.2f}"
        print(
            f"| {table.name} | {rows:,} × {columns} | {whole:.1f} | {parts} | "
            f"{spent.total() / whole:.0%} |"
        )
