import numpy as np
import polars as pl
import pytest
from sklearn.base import clone

import heldout


@pytest.mark.parametrize("file", ["nist_filip.csv", "nist_pontius.csv"])
def test_nist_certified_fits_to_nine_digits(shared, expected, file):
    table, certified = (
        pl.read_csv(shared / file),
        expected[file]["reference"]["certified"]["values"],
    )
    model = heldout.Polynomial(expected[file]["roles"]["degree"]).fit(table[["x"]], table["y"])
    assert model.coefficients_ == pytest.approx(
        certified["coefficients_low_to_high"], rel=1e-9, abs=0
    )
    squares = np.sum((model.predict(table[["x"]]) - table["y"].to_numpy()) ** 2)
    assert squares == pytest.approx(certified["residual_sum_of_squares"], rel=1e-9, abs=0)


def test_several_columns_each_get_a_polynomial():
    rng = np.random.default_rng(0)
    X, new = (
        np.column_stack([rng.normal(size=n), rng.integers(0, 2, n), np.ones(n)]) for n in (50, 9)
    )

    def truth(rows):
        return rows[:, 0] ** 3 - 2 * rows[:, 1] + 1

    assert clone(heldout.Polynomial(4)).fit(X, truth(X)).predict(new) == pytest.approx(truth(new))


@pytest.mark.parametrize("degree", [-1, 2.5, 101])
def test_a_bad_degree_is_refused(degree):
    with pytest.raises(heldout.InputError, match="whole number"):
        heldout.Polynomial(degree).fit([[1], [2]], [1, 2])
