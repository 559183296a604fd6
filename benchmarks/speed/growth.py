"""CPU time on awkward inputs, and at ten times the size: python benchmarks/speed/growth.py."""

import argparse
import io
import os
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import polars as pl
from fitting import customers

import heldout
from heldout.cli.app import execute

CASES = {}
random = np.random.default_rng(0)


def case(work: str, size: int):
    """Register a function from a size to the call that is timed."""
    return lambda make: CASES.setdefault(make.__name__, (work, size, make))


def scored(rows: int, share: float = 0.3):
    y = random.random(rows) < share
    return y, 1 / (1 + np.exp(1 - y - random.normal(size=rows)))


def words(codes) -> pl.Series:
    return "name " + pl.Series(codes).cast(pl.String)


def command(frame: pl.DataFrame, *lines: str):
    frame.write_csv(file := f"{len(frame)}x{frame.width}.csv")

    def run():
        with (
            redirect_stdout(sink := io.StringIO()),
            redirect_stderr(sink),
            tempfile.TemporaryDirectory() as out,
        ):
            for line in lines:
                assert execute(line.format(file=file, out=out).split()) in (0, 1), sink.getvalue()

    return run


@case("`score`, 20 different scores", 300_000)
def ties(rows):
    y, p = scored(rows)
    return partial(heldout.score, y, scores=(20 * p).round() / 20, weight=random.random(rows))


@case("`score`, 1% positives, best F1", 300_000)
def rare(rows):
    y, p = scored(rows, 0.01)
    return partial(heldout.score, y, scores=p, threshold="f1")


@case("`score`, a text group for every 5 rows", 100_000)
def groups(rows):
    y, p = scored(rows)
    return partial(heldout.score, y, scores=p, group=words(random.integers(rows // 5, size=rows)))


@case("`score`, by 200 slices", 100_000)
def slices(rows):
    y, p = scored(rows)
    return partial(heldout.score, y, scores=p, by=words(random.integers(200, size=rows)))


@case("`score`, probabilities of 100 classes", 10_000)
def probabilities(rows):
    scores = random.dirichlet(np.ones(100), rows)
    return partial(heldout.score, random.integers(100, size=rows), scores=scores)


@case("`score`, 1,000 sorted text labels in pandas", 100_000)
def labels(rows):
    y = np.sort(random.integers(1_000, size=rows))
    said = np.where(random.random(rows) < 0.7, y, random.permutation(y))
    return partial(heldout.score, words(y).to_pandas(), words(said).to_pandas())


@case("`score`, Python lists of amounts", 300_000)
def lists(rows):
    y, noise = random.normal(size=(2, rows))
    return partial(heldout.score, y.tolist(), (y + noise).tolist())


@case("`compare`, 50 models", 20_000)
def models(rows):
    y, p = scored(rows)
    scores = {f"model {at}": p + random.normal(size=rows) / 9 for at in range(50)}
    return partial(heldout.compare, y, scores=scores)


@case("`compare`, this many models of 2,000 rows", 50)
def many_models(count):
    y = random.normal(size=2_000)
    return partial(heldout.compare, y, {str(at): random.normal(y) for at in range(count)})


@case("`split`, pandas, 30 columns", 100_000)
def frame(rows):
    return partial(heldout.split, customers(rows, 22, 7).to_pandas(), target="y")


@case("`split`, 1,000 columns, every row twice", 2_000)
def wide(rows):
    return partial(heldout.split, pl.concat([customers(rows // 2, 800, 199)] * 2), target="y")


@case("`split`, by text groups and dates, with folds by group", 100_000)
def panel(rows):
    table = customers(rows, 4, 2).with_columns(
        who=words(random.integers(rows // 10, size=rows)),
        day=np.datetime64("2020-01-01") + random.integers(1_000, size=rows),
    )
    return lambda: [
        heldout.split(table, target="y", group="who", **more)
        for more in ({"time": "day"}, {"folds": 5})
    ]


@case("`split`, by the hash of a text id", 200_000)
def hashed(rows):
    table = customers(rows, 4, 2).with_columns(id=words(np.arange(rows)))
    return partial(heldout.split, table, id="id", split="hash")


@case("`Folds(10)`, 1,000 classes, groups of uneven size", 100_000)
def uneven(rows):
    X, y = random.normal(size=(rows, 2)), random.integers(1_000, size=rows)
    sized = (random.random(rows) ** 3 * rows / 10).astype(int)
    return lambda: [*heldout.Folds(10).split(X, words(y), sized)]


@case("`audit`, 30 columns", 20_000)
def audit(rows):
    return partial(heldout.audit, customers(rows, 22, 7), target="y")


@case("`diagnose`, this many steps", 1_000)
def diagnose(steps):
    at = np.arange(1, steps + 1)
    table = pl.DataFrame({"step": at, "train": 1 / at, "validation": 1 / at + at / steps})
    return command(table, "diagnose {file}")


@case("`heldout plan`", 10_000_000)
def plan(rows):
    return command(pl.DataFrame({"x": [1]}), f"plan --rows {rows}")


@case("`heldout split`, CSV, 30 columns", 50_000)
def split_file(rows):
    return command(customers(rows, 22, 7), "split {file} --target y --out {out}")


@case("`heldout split`, CSV of 1,000 rows and this many columns", 300)
def wide_file(columns):
    table = customers(1_000, columns * 4 // 5, columns // 5)
    return command(table, "split {file} --target y --out {out}")


@case("`heldout compare`, CSV, 20 models, with a page", 20_000)
def compare_file(rows):
    y, p = scored(rows)
    table = pl.DataFrame({"y": y} | {f"m{at}": random.normal(p) for at in range(20)})
    return command(table, "compare {file} --truth y --score * --html {out}/page.html")


@case("`heldout run --models linear --test`, `predict` and `report`", 20_000)
def study(rows):
    steps = "run {file} --target y --models linear --test --study {out}/s", "predict {out}/s {file}"
    return command(customers(rows, 7, 9), *steps, "report {out}/s")


def cpu_seconds(call) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"by default all of: {' '.join(CASES)}")
    names = parser.parse_args().cases or CASES
    print("| work | size | CPU | at ten times the size | growth |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["HELDOUT_HOME"] = folder
        for work, size, make in map(CASES.__getitem__, names):
            small = min(map(cpu_seconds, [make(size)] * 2))
            large = cpu_seconds(make(10 * size))
            cells = f"{size:,} | {small:.2f} s | {large:.2f} s | {large / small:.1f}×"
            print(f"| {work} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
