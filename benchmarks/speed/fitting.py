"""Rows that fit models: a polynomial sweep and `heldout run`."""

import tempfile
from functools import partial

import numpy as np
import polars as pl
from commands import heldout_command, peer_script
from race import Race

import heldout

TABLE = "table.csv"
_DEGREES = range(1, 16)


def wave():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 100_000)
    return x, np.sin(5 * x) + random.normal(0, 0.3, len(x))


def our_sweep(data):
    x, y = data
    frame = pl.DataFrame({"x": x, "y": y})
    # A study always keeps test rows back: 1% here, so that both sides fit nearly the same rows.
    found = heldout.sweep(
        frame, target="y", model="polynomial", vary={"degree": _DEGREES}, folds=10, ratios="89/10/1"
    )
    return [fit.validation for fit in found.models]


def sklearn_sweep(data):
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import KFold, validation_curve
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures

    x, y = data
    _, held = validation_curve(
        make_pipeline(PolynomialFeatures(), LinearRegression()),
        x[:, None],
        y,
        param_name="polynomialfeatures__degree",
        param_range=_DEGREES,
        cv=KFold(10, shuffle=True, random_state=0),
        scoring="neg_mean_squared_error",
    )
    return -held.mean(axis=1)


def customers(rows: int, numbers: int, texts: int) -> pl.DataFrame:
    """Amounts, counts and categories, and a target that is `yes` in about one row of eight."""
    random = np.random.default_rng(0)
    words = pl.Series([f"kind {letter}" for letter in "abcdefghijkl"])
    amounts = random.normal(size=(numbers, rows))
    kinds = [random.integers(0, (2, 3, 4, 12)[at % 4], rows) for at in range(texts)]
    signal = amounts[:4].sum(axis=0) / 2 + amounts[0] * amounts[1] / 2 + kinds[0] - kinds[1] / 2
    return pl.DataFrame(
        {f"x{at}": (30 * it).round(at % 2) for at, it in enumerate(amounts)}
        | {f"c{at}": words.gather(it) for at, it in enumerate(kinds)}
        | {"y": np.where(signal + random.logistic(size=rows) > 2.6, "yes", "no")}
    )


def write_customers(*shape: int) -> None:
    customers(*shape).write_csv(TABLE)


LIKE = ("--models", "linear,forest,boosting")  # as the peer has them


def our_run(table):
    with tempfile.TemporaryDirectory(dir=".") as study:
        report = heldout_command("run", table, "--target", "y", "--study", study, *LIKE)
    found = {model["name"]: model["estimate"]["value"] for model in report["comparison"]["models"]}
    return [found[name] for name in ("baseline", "linear", "forest", "boosting")]


RACES = {
    "sweep": Race(
        "degrees 1–15, 10 folds, 1e5 rows",
        "100×",
        wave,
        {"heldout": our_sweep, "validation_curve": sklearn_sweep},
        tolerance=0.01,  # the folds differ
    ),
    "run": Race(
        "`heldout run`, 4,521 rows × 17, whole process",
        "2×",
        partial(str, TABLE),
        {"heldout": our_run, "skore": partial(peer_script, "skore_run.py")},
        tolerance=0.04,  # the folds differ
        files=partial(write_customers, 4_521, 7, 9),
    ),
    "run-large": Race(
        "`heldout run`, 1e6 rows × 30, whole process",
        "120 s",
        partial(str, TABLE),
        {"heldout": our_run},
        files=partial(write_customers, 1_000_000, 22, 7),
    ),
}
