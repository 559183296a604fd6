import numpy as np
import polars as pl
import pytest

import heldout


def churn_table(rows=400, seed=0):
    """Two honest signals, a category, some gaps, and a target that is a third `yes`."""
    rng = np.random.default_rng(seed)
    usage, tenure, noise = rng.normal(size=(3, rows))
    plan = rng.choice(["basic", "plus", "pro"], rows)
    odds = usage - tenure + (plan == "pro") - 1
    return pl.DataFrame(
        {
            "usage": usage.round(4),
            "tenure": tenure.round(4),
            "noise": np.where(rng.random(rows) < 0.1, np.nan, noise.round(4)),
            "plan": plan,
            "churned": np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no"),
        }
    ).fill_nan(None)


@pytest.fixture
def make_table():
    return churn_table


@pytest.fixture
def table():
    return churn_table()


@pytest.fixture
def csv(table, tmp_path):
    table.write_csv(tmp_path / "churn.csv")
    return tmp_path / "churn.csv"


@pytest.fixture
def study(table, tmp_path):
    """A study with `linear` and the baseline compared, and its test sealed."""
    made = heldout.Study(tmp_path / "study", table, target="churned", accept=["usage", "tenure"])
    made.select("linear")
    return made
