"""The weighted mean of the built-in linear and boosted models."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from heldout.core.arrays import Array, Floats

Matrices = tuple[Array, Array]  # the rows in one-hot columns, and in ranked ones


class Blend(BaseEstimator):  # type: ignore[misc]
    """`share` is the weight of `boosting`. A member without weight is not fitted."""

    def __init__(self, linear: Any = None, boosting: Any = None, share: float = 0.5) -> None:
        self.linear, self.boosting, self.share = linear, boosting, share

    def fit(self, X: Matrices, y: Array, sample_weight: Floats | None = None) -> Self:
        if not 0 <= self.share <= 1:
            raise ValueError(f"`share` must be from 0 to 1, not {self.share}")
        for _, member, x in self._members(X):
            member.fit(x, y, sample_weight=sample_weight)
        return self

    def predict(self, X: Matrices) -> Array:
        if hasattr(self, "predict_proba"):
            return np.asarray(self.predict_proba(X).argmax(axis=1))
        return np.asarray(sum(share * member.predict(x) for share, member, x in self._members(X)))

    @available_if(lambda blend: hasattr(blend.linear, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Matrices) -> Array:
        members = self._members(X)
        return np.asarray(sum(share * member.predict_proba(x) for share, member, x in members))

    def _members(self, X: Matrices) -> Iterator[tuple[float, Any, Array]]:
        members = zip((1 - self.share, self.share), (self.linear, self.boosting), X, strict=True)
        return (member for member in members if member[0])
