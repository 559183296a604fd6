"""The constant models that every score stands beside."""

from typing import Self

import numpy as np

from heldout.core.arrays import Array, Floats


class Mean:
    """Predicts the training rows' mean target."""

    def fit(self, X: Array, y: Array) -> Self:
        self.mean_ = float(y.mean())
        return self

    def predict(self, X: Array) -> Floats:
        return np.full(len(X), self.mean_)


class Shares:
    """Gives each class its share of the training rows, and predicts the commonest."""

    def fit(self, X: Array, y: Array) -> Self:
        self.shares_ = np.bincount(y) / len(y)
        return self

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self.shares_.argmax())

    def predict_proba(self, X: Array) -> Floats:
        return np.tile(self.shares_, (len(X), 1))
