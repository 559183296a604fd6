import uuid

import numpy as np
import polars as pl
import pytest

from heldout.data.ids import id_columns
from heldout.files.load import load

RNG = np.random.default_rng(0)
N = 500
IDS = {
    "row number": np.arange(N),
    "shuffled": RNG.permutation(N) + 1_000,
    "as floats": np.arange(N, dtype=float),
    "a sample of a counter": RNG.choice(4 * N, N, replace=False),
    "a counter with wide gaps": np.cumsum(RNG.integers(1, 10_000, N)),
    "long codes": RNG.integers(10**11, 10**12, N),
    "longer codes, bunched": (2e17 + 1e16 * RNG.lognormal(size=N)).astype(int),
    "uuid": [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(N)],
    "names": [f"Smith{at}, Mrs. Ann van Dyke" for at in range(N)],
    "a few missing": [None if at % 50 == 0 else f"C-{at}" for at in range(N)],
}
OTHERS = {
    "floats": RNG.normal(size=N),
    "prices": RNG.lognormal(13, 1, N).astype(int),
    "sorted prices": np.sort(RNG.lognormal(18, 1, N).astype(int)),
    "uniform amounts": RNG.integers(0, 10**6, N),
    "categories": RNG.choice(list("abc"), N),
    "repeated subjects": np.arange(N) // 3,
    "short texts": [f"how do i get to room {at}"[7:] for at in range(N)],
    "unspaced texts": [f"这家餐厅的菜非常好吃{at}" for at in range(N)],
    "yymmdd": [
        int(f"{day:%y%m%d}") for day in np.arange(18_000, 18_000 + N).astype("M8[D]").tolist()
    ],
    "dates": np.arange(N).astype("datetime64[D]"),
}


@pytest.mark.parametrize("name", [*IDS, *OTHERS])
def test_ids_are_told_from_other_distinct_values(name):
    frame = pl.DataFrame({"x": (IDS | OTHERS)[name], "other": RNG.normal(size=N)})
    assert id_columns(frame) == (["x"] if name in IDS else [])


def test_an_id_that_was_copied_with_its_row_is_still_one():
    frame = pl.DataFrame({"id": np.arange(N), "x": RNG.normal(size=N)})
    assert id_columns(pl.concat([frame, frame.head(200)])) == ["id"]


@pytest.mark.parametrize(
    ("name", "ids"),
    [("titanic3", ["name"]), ("bike_hour", ["instant"]), ("adult_8000", []), ("bank", [])],
)
def test_real_tables(shared, name, ids):
    assert id_columns(load(shared / f"{name}.csv").frame) == ids
