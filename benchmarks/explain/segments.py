"""How often a segment is reported on noise, and how often a planted one is found.

python benchmarks/explain/segments.py [--tables N] [SCENARIO ...]
"""

import argparse

import numpy as np
import polars as pl
from scipy import signal, special

from heldout.analysis.segments import weak_segments
from heldout.data.task import Binary, Regression
from heldout.metrics.predictions import Predictions

ROWS, COLUMNS = 5_000, 20


def table(random, rows=ROWS, groups=None, columns=COLUMNS):
    """Numbers, one with gaps, and three categories. With groups, half belong to the group."""
    x = random.normal(size=(columns, rows))
    if groups is not None:
        x[::2] = random.normal(size=(columns, groups.max() + 1))[::2, groups]
    x[4, random.random(rows) < 0.1] = np.nan
    frame = pl.DataFrame({f"x{at}": it for at, it in enumerate(x[:-3])}, nan_to_null=True)
    kinds = zip((2, 5, 20), special.ndtr(x[-3:]), strict=True)
    return frame.with_columns(**{f"c{n}": (it * n).astype(int).astype(str) for n, it in kinds})


def labels(random, rate, **design):
    truth = random.integers(2, size=len(rate))
    return Predictions(Binary(), truth, truth ^ (random.random(len(rate)) < rate), **design)


def amounts(errors, said=None, **design):
    said = np.zeros(len(errors)) if said is None else said
    return Predictions(Regression(), said + errors, said, **design)


def risks(random, said, true=None, **design):
    truth = random.random(len(said)) < (said if true is None else true)
    return Predictions(Binary(), truth.astype(int), scores=said, **design)


def grouped(random, count, heavy=False):
    groups = random.choice(count, ROWS, p=random.dirichlet(np.full(count, 2)))
    level = random.normal(size=count)[groups]
    if heavy:
        errors = np.exp(level) * random.standard_t(3, ROWS) + random.normal(size=count)[groups]
        return amounts(errors, random.normal(size=ROWS), groups=groups), table(random, ROWS, groups)
    return labels(random, special.expit(level - 2.5), groups=groups), table(random, ROWS, groups)


def in_time(random):
    def slow(*shape):
        return signal.lfilter([0.2], [1, -0.98], random.normal(size=shape))

    frame = table(random).with_columns(**{f"x{at}": slow(ROWS) for at in range(8)})
    errors = slow(ROWS) + random.normal(size=ROWS) * np.exp(slow(ROWS) / 2)
    stretches = np.arange(ROWS) * 120 // ROWS
    return amounts(errors, groups=stretches, in_time=True), frame.with_row_index("day")


def weighted(random):
    frame = table(random)
    weights = np.exp(frame["x0"].to_numpy() + random.normal(size=ROWS) / 2)
    return labels(random, np.full(ROWS, 0.1), weights=weights), frame


def risk(random, centre=-1.0):
    return special.expit(centre + random.normal(size=ROWS))


NOISE = {
    "errors of 10%": lambda r: (labels(r, np.full(ROWS, 0.1)), table(r)),
    "errors of 30%, 300 rows": lambda r: (labels(r, np.full(300, 0.3)), table(r, 300)),
    "amounts, 300 rows, 1 column": lambda r: (
        amounts(r.normal(size=300), r.normal(size=300)),
        table(r, 300)[:, :1],
    ),
    "errors of 10%, 5 columns": lambda r: (labels(r, np.full(ROWS, 0.1)), table(r)[:, :5]),
    "errors of 10%, 100 columns": lambda r: (labels(r, np.full(ROWS, 0.1)), table(r, columns=100)),
    "probabilities": lambda r: (risks(r, risk(r)), table(r)),
    "probabilities of a 2% class": lambda r: (risks(r, risk(r, -4.4)), table(r)),
    "wrong probabilities": lambda r: (risks(r, r.random(ROWS), np.full(ROWS, 0.2)), table(r)),
    "normal amounts": lambda r: (amounts(r.normal(size=ROWS), r.normal(size=ROWS)), table(r)),
    "Cauchy amounts": lambda r: (amounts(r.standard_cauchy(ROWS)), table(r)),
    "log-normal amounts": lambda r: (amounts(r.lognormal(0, 1.5, ROWS) - 3), table(r)),
    "30 groups": lambda r: grouped(r, 30),
    "500 groups": lambda r: grouped(r, 500),
    "100 groups, heavy tails": lambda r: grouped(r, 100, heavy=True),
    "slow errors in time": in_time,
    "weights": weighted,
}


def corner(x0_share):
    """5% of the rows, by two numbers."""
    cuts = -special.ndtri([x0_share, 0.05 / x0_share])
    return (pl.col("x0") > cuts[0]) & (pl.col("x1") > cuts[1])


def planted(random, rule, groups=None):
    frame = table(random, groups=groups)
    inside = frame.select(rule).to_series().to_numpy()
    return labels(random, np.where(inside, 0.25, 0.1), groups=groups), frame, inside


def with_risks(random, said, true):
    """Elsewhere the model is right, at risks about 10%."""
    frame, usual = table(random), risk(random, -2.5)
    inside = frame.select(corner(0.25)).to_series().to_numpy()
    said, true = (
        np.where(inside, special.expit(special.logit(usual) + it), usual) for it in (said, true)
    )
    return risks(random, said, true), frame, inside


def with_amounts(random, shift, scale):
    frame = table(random)
    inside = frame.select(corner(0.25)).to_series().to_numpy()
    errors = random.standard_t(4, ROWS) * np.where(inside, scale, 1) + shift * inside
    return amounts(errors, random.normal(size=ROWS)), frame, inside


PLANTED = {
    "a category": lambda r: planted(r, pl.col("c20") == "7"),
    "a number's tail": lambda r: planted(r, pl.col("x0") > 1.645),
    "a number's middle": lambda r: planted(r, pl.col("x0").is_between(0.3, 0.434)),
    "a category and a number": lambda r: planted(r, (pl.col("c5") == "2") & (pl.col("x0") > 0.674)),
    "a gap and a number": lambda r: planted(r, pl.col("x4").is_null() & (pl.col("x0") > 0)),
    "two numbers, cut at 25% and 20%": lambda r: planted(r, corner(0.25)),
    "two numbers, cut anywhere": lambda r: planted(r, corner(r.uniform(0.1, 0.5))),
    "a category, 1,000 groups": lambda r: planted(
        r, pl.col("c20") == "7", r.integers(1000, size=ROWS)
    ),
    "risks too low": lambda r: with_risks(r, 0, 1.5),
    "risks rightly high": lambda r: with_risks(r, 2, 2),
    "amounts too low": lambda r: with_amounts(r, 1, 1),
    "amounts that vary more": lambda r: with_amounts(r, 0, 2),
}


def selected(frame, segment):
    """A segment's rows, worked out from its conditions."""
    tests = {
        "=": pl.Expr.eq,
        "<=": pl.Expr.le,
        ">": pl.Expr.gt,
        "is missing": lambda column, _: column.is_null(),
        "is filled": lambda column, _: column.is_not_null(),
    }
    met = [tests[it.test](pl.col(it.column), it.value) for it in segment.conditions]
    return frame.select(pl.all_horizontal(met).fill_null(False)).to_series().to_numpy()


def match(predictions, frame, inside):
    """The reported segment that shares at least half of the two's rows with the planted one."""
    for segment in weak_segments(predictions, frame):
        rows = selected(frame, segment)
        if (rows & inside).sum() >= (rows | inside).sum() / 2:
            return segment
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="only those whose name holds one of these")
    parser.add_argument("--tables", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    def tables(scenarios):
        for name, make in scenarios.items():
            if any(word in name for word in options.scenarios or [""]):
                random = np.random.default_rng([options.seed, *name.encode()])
                yield name, (make(random) for _ in range(options.tables))

    print("| noise | a segment is reported |\n|---|---|")
    for name, drawn in tables(NOISE):
        print(f"| {name} | {np.mean([bool(weak_segments(*it)) for it in drawn]):.1%} |", flush=True)
    print("\n| planted in 5% of the rows | found | of those, called biased |\n|---|---|---|")
    for name, drawn in tables(PLANTED):
        kinds = [segment.kind for it in drawn if (segment := match(*it))]
        biased = "" if "unknown" in kinds else f"{kinds.count('biased') / (len(kinds) or 1):.0%}"
        print(f"| {name} | {len(kinds) / options.tables:.0%} | {biased} |", flush=True)


if __name__ == "__main__":
    main()
