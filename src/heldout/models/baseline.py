"""The task's baseline as a model, which every score stands beside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heldout.core.arrays import Array, Floats


@dataclass
class Constant:
    """Always predicts one amount."""

    value: Floats

    def fit(self, X: Array, y: Array) -> Self:
        return self

    def predict(self, X: Array) -> Floats:
        return np.broadcast_to(self.value, len(X))


class ClassShares(Constant):
    """Always gives the same probabilities."""

    def predict_proba(self, X: Array) -> Floats:
        return np.tile(self.value, (len(X), 1))
