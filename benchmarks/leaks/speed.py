"""CPU seconds of one audit, after imports: python benchmarks/leaks/speed.py."""

import time

import numpy as np
import polars as pl

import heldout


def table(rows: int, columns: int) -> pl.DataFrame:
    """Numbers, counts and categories, with an id, a date and an entity that matters."""
    random = np.random.default_rng(0)
    words = pl.Series(list("abcdefghijkl"))
    makers = (
        lambda: random.normal(size=rows),
        lambda: random.normal(size=rows),
        lambda: random.poisson(20, rows),
        lambda: words.gather(random.integers(0, len(words), rows)),
    )
    frame = pl.DataFrame({f"x{at}": makers[at % 4]() for at in range(columns - 3)})
    entity = random.integers(0, rows // 10, rows)
    effect = random.normal(size=rows // 10)[entity] + random.normal(size=rows)
    return frame.with_columns(
        n=np.arange(rows),
        day=np.datetime64("2020-01-01") + random.integers(0, 1_000, rows).astype("m8[D]"),
        entity=entity,
        y=pl.col("x0") + pl.col("x1") + effect > 0,
    )


if __name__ == "__main__":
    heldout.audit(table(500, 10), target="y")
    for shape in ((1_000, 15), (5_000, 20), (5_000, 1_000), (1_000_000, 30)):
        frame, start = table(*shape), time.process_time()
        heldout.audit(frame, target="y")
        print("{:,} rows, {:,} columns:".format(*shape), f"{time.process_time() - start:.1f} s")
