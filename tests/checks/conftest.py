import numpy as np
import polars as pl
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def honest(random):
    """600 rows in which four related measurements share a moderate signal for `y`."""
    x = random.normal(size=(600, 4)) + random.normal(size=(600, 1)) / 2
    y = 50 + x.sum(axis=1) + 2 * random.normal(size=600)
    kind = random.choice(["red oak", "white ash", "elm"], 600)
    return pl.DataFrame(x, list("abcd")).with_columns(kind=kind, y=y)


@pytest.fixture
def labelled(honest):
    return honest.with_columns(y=(pl.col("y") > 51).cast(pl.Int64))


@pytest.fixture
def visits(honest, random):
    """60 people of ten shuffled rows each, each with a height and a level of `y` of their own."""
    person = random.permutation(np.arange(600) // 10)
    return honest.with_columns(
        code=person,
        height=random.normal(170, 9, 60)[person],
        y=pl.col("y") + random.normal(0, 5, 60)[person],
    )


@pytest.fixture
def drifting(honest):
    """Three rows a day, typed as text, under a rising `y`."""
    days = (np.datetime64("2023-01-01") + (np.arange(600) // 3).astype("m8[D]")).astype(str)
    return honest.with_columns(when=days, y=pl.col("y") + np.arange(600) / 50)
