"""Whole studies whose right answer is known, as there is no signal or two models are equal.

python benchmarks/studies/known.py [--repeats 200] [CASE ...]
"""

import argparse
import os
import tempfile
from contextlib import contextmanager
from functools import cache

import numpy as np
import polars as pl
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, RegressorMixin

import heldout


class LeastSquares(RegressorMixin, BaseEstimator):
    """On the columns whose names match."""

    def __init__(self, columns="^.*$"):
        self.columns = columns

    def fit(self, X, y):
        self.weights_ = np.linalg.lstsq(self._matrix(X), y)[0]
        return self

    def predict(self, X):
        return self._matrix(X) @ self.weights_

    def _matrix(self, X):
        return np.c_[np.ones(len(X)), X.select(pl.col(self.columns)).to_numpy()]


class Given(LeastSquares):
    """A column that is already a prediction."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[self.columns].to_numpy()


@contextmanager
def _study(table, **settings):
    with tempfile.TemporaryDirectory() as folder:
        known = [name for name in table.columns if name != "y"]
        yield heldout.Study(folder, table, target="y", accept=known, **settings)


def _noise(random, rows, columns, prefix="x"):
    return pl.DataFrame({f"{prefix}{at}": random.normal(size=rows) for at in range(columns)})


def _covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def _one_is_worse(study, **models):
    """By the pair's own test, before it allows for other pairs. NaN where the baseline leads."""
    ranking = study.select(models, jobs=1).comparison
    if ranking.best not in models:
        return np.nan
    return any(ranking[name].p_unadjusted < 0.05 for name in models if name != ranking.best)


def noise(random):
    """300 rows of noise, a linear model, 5 folds."""
    with _study(_noise(random, 300, 10).with_columns(y=random.integers(0, 2, 300))) as study:
        return {
            "covers": _covers(study.select("linear", jobs=1).comparison["linear"].estimate, 0.5)
        }


def equal(random):
    """Two equal least-squares models on 100 rows, each with 20 features of its own."""
    table = _noise(random, 100, 20, "a").hstack(_noise(random, 100, 20, "b"))
    return _twins(table.with_columns(y=pl.col("a0") + pl.col("b0") + random.normal(size=100) / 2))


def equal_on_real_rows(random):
    """Least squares twice on 200 rows of a real table, each time with 10 features of noise."""
    table = _amounts()[random.integers(len(_amounts()))]
    rows = table.sample(200, random.integers(2**32))[0].select(pl.selectors.numeric())
    rows = rows.rename(lambda name: "y" if name == table.target else f"x{name}")
    noises = (_noise(random, 200, 10, prefix) for prefix in "ab")
    return _twins(pl.concat([rows.fill_null(strategy="mean"), *noises], how="horizontal"))


def _twins(table):
    with _study(table, task="regression", split="stratified") as study:
        one, other = LeastSquares("^[xa].*$"), LeastSquares("^[xb].*$")
        return {"one is worse": _one_is_worse(study, one=one, other=other)}


@cache
def _amounts():
    from tables import UNSEEN, tables

    return [it for it in tables(UNSEEN) if it.frame[it.target].n_unique() > 50 and not it.group]


def slow_errors(random):
    """110 validation and 110 test rows in time, whose errors have an autocorrelation of 0.95."""
    errors = lfilter([(1 - 0.95**2) ** 0.5], [1, -0.95], random.normal(size=(2, 630)))[:, 300:]
    y, parts = 10 * random.normal(size=330), np.repeat(["train", "validation", "test"], 110)
    table = pl.DataFrame({"t": range(330), "y": y, "a": y + errors[0], "b": y + errors[1]})
    with _study(table.with_columns(part=parts), time="t", split_column="part") as study:
        is_worse = _one_is_worse(study, one=Given("a"), other=Given("b"))
        return {"covers": _covers(study.test("one")["rmse"], 1), "one is worse": is_worse}


def threshold(random):
    """Youden's threshold on 2,000 rows of noise with 2% positives, by balanced accuracy."""
    table = _noise(random, 2000, 5).with_columns(y=random.permutation(2000) < 40)
    with _study(table) as study:
        report = study.select("linear", metric="balanced_accuracy", threshold="youden", jobs=1)
        score, expect = report.comparison["linear"].estimate, report.comparison.corrected
        return {
            "claims a lead": report.beats_baseline,
            "score": score.value,
            "expect": expect.value,
        }


def best_of_noise(random):
    """The best of 10 models on 100 rows with no test part: each has its own column of noise."""
    table = _noise(random, 100, 10).with_columns(y=random.normal(size=100))
    with _study(table, ratios="100/0") as study:
        report = study.select((LeastSquares(), {"columns": table.columns[:-1]}), jobs=1)
        rest = _noise(random, 5000, 10)
        truth = np.sqrt(1 + np.mean(study.model.predict(rest) ** 2))
        best, nested = report.comparison.models[0].estimate, report.nested.estimate
        return {
            "bias of the best": best.value - truth,
            "bias of the nested": nested.value - truth,
            "covers": _covers(nested, truth),
        }


CASES = [noise, equal, equal_on_real_rows, slow_errors, threshold, best_of_noise]


def simulate(case, repeats):
    found = [case(np.random.default_rng([17, seed])) for seed in range(repeats)]
    return {name: float(np.nanmean([it[name] for it in found])) for name in found[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--repeats", type=int, default=200)
    options = parser.parse_args()
    os.environ["HELDOUT_HOME"] = tempfile.mkdtemp()  # these looks are not the user's
    for case in (case for case in CASES if case.__name__ in options.cases or not options.cases):
        figures = (f"{name} {value:.3f}" for name, value in simulate(case, options.repeats).items())
        print(f"{case.__doc__}\n  {', '.join(figures)}", flush=True)
