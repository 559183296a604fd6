"""Finding rows again after edits, without taking strangers for them."""

import numpy as np
import polars as pl
import pytest

from heldout.data.alignment import aligned
from heldout.data.linkage import link
from heldout.data.matching import UNKNOWN, find_again


def people(rows, seed):
    random = np.random.default_rng(seed)
    columns = {f"x{at}": random.integers(0, 30, rows) for at in range(8)}
    return pl.DataFrame(columns).with_columns(y=random.integers(0, 2, rows))


def origins(new, old):
    return find_again(new, old, "y", None, ())


def test_each_row_is_found_whichever_cell_was_edited():
    old = people(800, 0)
    edited = old.with_columns(
        pl.col(f"x{at}") + 100 * (pl.int_range(pl.len()) % 8 == at) for at in range(8)
    )
    origin = origins(pl.concat([edited.reverse(), people(300, 1)]), pl.concat([old, people(50, 2)]))
    assert origin.tolist() == [*range(799, -1, -1), *[UNKNOWN] * 300]


def test_one_edited_row_is_found():
    old = people(200, 0)
    assert origins(old.with_columns(old["x0"].clone().scatter(7, 99)), old).tolist() == [
        *range(200)
    ]


def test_copies_are_shared_out_and_no_old_row_is_used_twice():
    base = people(200, 0)
    old, new = pl.concat([base, base.head(5)]), pl.concat([base, base.head(10)])
    origin = origins(new.with_columns(pl.col("x0") ** 2 + 100), old)
    assert sorted(origin) == [*[UNKNOWN] * 5, *range(205)]
    assert old[origin[origin != UNKNOWN], "x1"].equals(new["x1"].filter(origin != UNKNOWN))


def test_further_visits_of_known_patients_are_not_old_rows():
    def visits(seed):
        readings = people(600, seed).select("y", pulse="x0", weight="x1")
        return pl.concat([people(150, 9).drop("y")] * 4).hstack(readings)

    assert link(*aligned(visits(1), visits(0)), "y").sure.mean() < 0.01


def test_columns_that_repeat_each_other_are_not_more_evidence():
    def towns(seed):
        table = people(500, seed).select("x0", "x1", "x2", "y")
        return table.with_columns((pl.col("x0") * at).alias(f"again{at}") for at in range(1, 12))

    assert not link(*aligned(towns(1), towns(0)), "y").sure.any()


@pytest.mark.parametrize(
    "edit",
    [
        pl.col("size") * 2.54,
        pl.col("size") + 273.15,
        pl.col("size").round(1),
        pl.col("kind").replace({"a": "z", "b": "y"}),
    ],
    ids=["factor", "offset", "rounding", "renaming"],
)
def test_a_change_to_a_whole_column_is_undone(edit):
    random = np.random.default_rng(0)
    kinds = random.choice(list("abc"), 300, p=[0.6, 0.3, 0.1])
    table = pl.DataFrame({"size": random.normal(size=300).round(4), "kind": kinds})
    new, old = aligned(table.tail(250).with_columns(edit), table.head(250))
    assert new.head(200).equals(old.tail(200))


def test_shifted_days_are_known_by_their_targets_and_not_by_the_days_they_land_on():
    shop, day = np.divmod(np.arange(200), 10)
    old = pl.DataFrame({"shop": shop, "day": day, "y": np.random.default_rng(0).normal(size=200)})
    new = old.with_columns(pl.col("day") + 1).tail(-20)
    assert origins(new, old).tolist() == [*range(20, 200)]


def test_a_standardised_table_is_the_same_rows():
    old = pl.DataFrame({"x": np.random.default_rng(0).normal(size=50), "y": [0, 1] * 25})
    new = old.with_columns((pl.col("x") - pl.mean("x")) / pl.std("x")).reverse()
    assert origins(new, old).tolist() == [*range(49, -1, -1)]


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([None] * 40, dtype=pl.Float64),
        pl.Series([np.inf, -np.inf, np.nan, 0.0] * 10),
        pl.Series([1e308] * 40),
        pl.Series(["a", None] * 20, dtype=pl.Categorical),
        pl.Series(range(40)).cast(pl.Date),
        pl.Series(range(40)).cast(pl.Decimal(10, 2)),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_an_odd_column_does_not_hide_the_rows(cells):
    old = people(40, 0).with_columns(odd=cells)
    for odd in (pl.col("odd"), pl.lit("text"), pl.lit(0.5)):
        new = old.with_columns(pl.col("x0") ** 2 + 100, odd=odd)
        assert origins(new, old).tolist() == [*range(40)]
