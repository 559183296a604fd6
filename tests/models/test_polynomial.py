import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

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


def test_a_column_that_was_constant_has_no_effect():
    X = np.column_stack([np.arange(9.0), np.ones(9)])
    model = heldout.Polynomial(2).fit(X, X[:, 0] ** 2)
    assert model.predict([[3, 1], [3, 500]]) == pytest.approx([9, 9])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_keeps_scikit_learns_contract():
    flat = "one feature may be given flat"
    check_estimator(
        heldout.Polynomial(2),
        expected_failed_checks={"check_fit1d": flat, "check_fit2d_predict1d": flat},
    )


@pytest.mark.parametrize("kind", ["even", "outliers", "forward", "gaps"])
def test_folds_that_share_factors_give_what_separate_fits_do(kind):
    rng = np.random.default_rng(0)
    x = rng.standard_t(3, 6_000) if kind == "outliers" else rng.uniform(0, 3, 6_000)
    z = np.where(rng.random(6_000) < 0.1 * (kind == "gaps"), np.nan, rng.random(6_000))
    table = pl.DataFrame({"x": x, "z": z, "y": np.sin(2 * x) + rng.normal(0, 0.3, 6_000)})
    settings = {"target": "y", "folds": 9, "time": "x" if kind == "forward" else None}
    apart = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), Additive())
    shared, separate = (
        [fit.validation for fit in heldout.sweep(table, model=model, vary=vary, **settings).models]
        for model, vary in [("polynomial", "degree=1..4"), (apart, "additive__degree=1..4")]
    )
    assert shared == pytest.approx(separate, rel=1e-6)


class Additive(RegressorMixin, BaseEstimator):
    def __init__(self, degree=1):
        self.degree = degree

    def powers(self, X):
        return np.hstack([(X - self.mean_) ** power for power in range(self.degree + 1)])

    def fit(self, X, y):
        self.mean_ = X.mean(axis=0)
        self.weights_ = np.linalg.lstsq(self.powers(X), y)[0]
        return self

    def predict(self, X):
        return self.powers(X) @ self.weights_
