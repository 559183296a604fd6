"""Least-squares polynomials in the Chebyshev basis, every degree from one factorisation."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from numpy.polynomial import Polynomial as PowerSeries
from sklearn.base import BaseEstimator, RegressorMixin

from heldout.core.arrays import Floats
from heldout.core.errors import InputError

MAX_DEGREE = 100
_BLOCK = 2_048  # rows


class Polynomial(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Polynomial regression that stays accurate at high degrees and at any scale of `X`.

    Several columns each get their own polynomial, without interactions.

    Attributes
    ----------
    coefficients_
        For one column, the coefficients of 1, x, x², and so on.
    """

    domain_: Floats  # each column's lowest and highest training value
    weights_: Floats

    def __init__(self, degree: int = 3) -> None:
        self.degree = degree

    def fit(self, X: Any, y: Any) -> Self:
        (fitted,) = fit_degrees(X, y, [self.degree])
        self.domain_, self.weights_ = fitted.domain_, fitted.weights_
        return self

    def predict(self, X: Any) -> Floats:
        scaled = _scaled(_matrix(X), self.domain_)
        by_column = self.weights_[1:].reshape(-1, scaled.shape[1])
        terms = np.vstack([np.zeros(scaled.shape[1]), by_column])
        return np.asarray(self.weights_[0] + chebyshev.chebval(scaled, terms, tensor=False).sum(1))

    @property
    def coefficients_(self) -> Floats:
        if self.domain_.shape[1] != 1:
            raise AttributeError("coefficients_ exists for a polynomial of one column only")
        series = Chebyshev(self.weights_, domain=self.domain_[:, 0]).convert(kind=PowerSeries)
        return np.pad(np.asarray(series.coef, float), (0, self.degree + 1 - len(series.coef)))


def fit_degrees(X: Any, y: Any, degrees: Sequence[int]) -> list[Polynomial]:
    """One fitted polynomial for each degree."""
    for degree in degrees:
        if not isinstance(degree, int | np.integer) or not 0 <= degree <= MAX_DEGREE:
            raise InputError(f"A degree is a whole number from 0 to {MAX_DEGREE}, not {degree!r}.")
    x = _matrix(X)
    rows, columns = x.shape
    low, high = x.min(axis=0), x.max(axis=0)
    domain = np.array([low, np.where(high > low, high, low + np.maximum(1, np.abs(low)))])
    scaled, target = _scaled(x, domain), np.asarray(y, dtype=float)
    # The factor of stacked factors is the factor of the whole, and a block stays in the cache.
    blocks = [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]
    factors = [_factor(_design(scaled[it], target[it], max(degrees))) for it in blocks]
    factor = _factor(np.vstack(factors))
    models = []
    for degree in degrees:
        size = 1 + degree * columns
        model = Polynomial(degree)
        model.domain_ = domain
        # Not a triangular solve: there may be more terms than distinct values.
        weights = np.linalg.lstsq(factor[:size, :size], factor[:size, -1], rcond=1e-13)[0]
        model.weights_ = weights.astype(np.float64)
        models.append(model)
    return models


def _design(scaled: Floats, y: Floats, degree: int) -> Floats:
    """Terms in order of degree, then y: each degree's factor is a leading block of the whole's."""
    terms = chebyshev.chebvander(scaled, degree)[:, :, 1:].transpose(2, 1, 0)
    return np.vstack([np.ones(len(y)), terms.reshape(-1, len(y)), y]).T


def _factor(design: Floats) -> Floats:
    return np.asarray(np.linalg.qr(design, mode="r"))


def _matrix(X: Any) -> Floats:
    x = np.asarray(X, dtype=float)
    if not np.isfinite(x).all():
        raise InputError("A polynomial needs finite numbers: fill in or drop the missing cells.")
    return x.reshape(len(x), -1)


def _scaled(x: Floats, domain: Floats) -> Floats:
    return np.asarray(2 * (x - domain[0]) / (domain[1] - domain[0]) - 1)
