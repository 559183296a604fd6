"""Least-squares polynomials in the Chebyshev basis: all degrees and folds from shared factors."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial import Polynomial as PowerSeries
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from heldout.core.arrays import Array, Floats
from heldout.core.errors import InputError

MAX_DEGREE = 100
_BLOCK = 2_048  # rows: their terms stay in the cache
_NEARLY_ALL = 0.999  # of the table's range: on so much of it the table's basis is as good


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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = validate_data(self, _columns(X), y, dtype=np.float64, y_numeric=True)
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        if weights is not None and (
            weights.shape != y.shape or weights.min() < 0 or not weights.any()
        ):
            raise ValueError("Give each row a weight of zero or more, and some row more than zero.")
        self.domain_ = _domain(x if weights is None else x[weights > 0])
        factor = _factor(x, y, weights, self.domain_, _highest([self.degree]))
        (self.weights_,) = _solved(factor, [self.degree], x.shape[1])
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        x = validate_data(self, _columns(X), dtype=np.float64, reset=False)
        return np.asarray(_predictions(x, self.domain_, self.weights_[None])[0])

    @property
    def coefficients_(self) -> Floats:
        if self.domain_.shape[1] != 1:
            raise AttributeError("coefficients_ exists for a polynomial of one column only")
        low, high = self.domain_[:, 0]
        series = Chebyshev(self.weights_, domain=(low, high) if high > low else None)
        powers = np.asarray(series.convert(kind=PowerSeries).coef, float)
        return np.pad(powers, (0, self.degree + 1 - len(powers)))


def predict_degrees(
    x: Floats,
    y: Array,
    degrees: Sequence[int],
    rounds: Sequence[tuple[Array, Array]],
    weights: Floats | None = None,
) -> Iterator[Floats]:
    """For each pair of training rows and rows to predict, a row of predictions a degree.

    Rows that train in the same rounds are factored once, for all of those rounds.
    """
    highest, whole = _highest(degrees), _domain(x)
    trains = np.zeros((len(rounds), len(y)), bool)
    for turn, (train, _) in enumerate(rounds):
        trains[turn, train] = True
    patterns = np.packbits(trains, axis=0)
    order = np.lexsort(patterns)
    cells = np.split(order, 1 + np.flatnonzero(np.diff(patterns[:, order]).any(axis=0)))
    xs = [x[cell] for cell in cells]
    ends = np.array([_domain(block) for block in xs])
    factors: dict[tuple[int, bytes], Floats] = {}
    for is_training, (_, asked) in zip(trains[:, [cell[0] for cell in cells]], rounds, strict=True):
        domain = _domain(np.vstack(ends[is_training]))
        if (np.ptp(domain, axis=0) >= _NEARLY_ALL * np.ptp(whole, axis=0)).all():
            domain = whole
        keys = [(int(at), domain.tobytes()) for at in np.flatnonzero(is_training)]
        for at, basis in set(keys) - factors.keys():
            own = None if weights is None else weights[cells[at]]
            factors[at, basis] = _factor(xs[at], y[cells[at]], own, domain, highest)
        factor = _triangle(np.vstack([factors[key] for key in keys]))
        yield _predictions(x[asked], domain, _solved(factor, degrees, x.shape[1]))


def _highest(degrees: Sequence[int]) -> int:
    for degree in degrees:
        if not isinstance(degree, int | np.integer) or not 0 <= degree <= MAX_DEGREE:
            raise InputError(f"A degree is a whole number from 0 to {MAX_DEGREE}, not {degree!r}.")
    return max(degrees)


def _columns(X: Any) -> Any:
    """One feature may be given flat."""
    flat = np.asarray(X)
    return flat[:, None] if flat.ndim == 1 else X


def _domain(x: Floats) -> Floats:
    return np.array([x.min(axis=0), x.max(axis=0)])


def _terms(x: Floats, domain: Floats, degree: int) -> Floats:
    """A row a term, in order of degree. A column that was constant in training has zeros."""
    low, high = domain[:, :, None]
    terms = np.empty((degree + 1, *x.T.shape))
    terms[0] = high > low
    twice = (x.T - low) * (4 * terms[0, :, :1] / np.where(high > low, high - low, 1)) - 2 * terms[0]
    terms[1:2] = twice / 2
    for at in range(2, degree + 1):
        np.multiply(twice, terms[at - 1], out=terms[at])
        terms[at] -= terms[at - 2]
    terms[0, -1] = 1  # the intercept
    return terms.reshape(-1, len(x))[x.shape[1] - 1 :]


def _factor(x: Floats, y: Array, weights: Floats | None, domain: Floats, degree: int) -> Floats:
    """The triangle of the terms and then y. Each lower degree's is a leading block of it."""
    triangles = []
    for block in _blocks(len(x)):
        design = np.vstack([_terms(x[block], domain, degree), y[block]])
        if weights is not None:
            design *= np.sqrt(weights[block])
        triangles.append(_triangle(design.T))
    return _triangle(np.vstack(triangles))


def _triangle(rows: Floats) -> Floats:
    """QR's triangle. That of stacked triangles is that of all their rows."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _solved(factor: Floats, degrees: Sequence[int], columns: int) -> Floats:
    """A row of weights a degree, padded with zeros."""
    weights = np.zeros((len(degrees), factor.shape[1] - 1))
    for row, degree in zip(weights, degrees, strict=True):
        size = 1 + degree * columns
        # Not a triangular solve: there may be more terms than distinct values.
        row[:size] = np.linalg.lstsq(factor[:size, :size], factor[:size, -1], rcond=1e-13)[0]
    return weights


def _predictions(x: Floats, domain: Floats, weights: Floats) -> Floats:
    degree = (weights.shape[1] - 1) // x.shape[1]
    predicted = np.empty((len(weights), len(x)))
    for rows in _blocks(len(x)):
        np.matmul(weights, _terms(x[rows], domain, degree), out=predicted[:, rows])
    return predicted


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]
