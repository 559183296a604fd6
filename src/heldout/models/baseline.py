"""The task's baseline as a model, which every score stands beside."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heldout.core.arrays import Array, Floats


@dataclass
class Constant:
    """Always predicts one amount."""

    value: Floats

    def fit(self, X: Array, y: Array, sample_weight: Floats | None = None) -> Self:
        return self

    def predict(self, X: Array) -> Floats:
        return np.broadcast_to(self.value, len(X))


@dataclass
class ClassShares(Constant):
    """Always gives the same probabilities, and the likeliest class unless it has an `answer`."""

    answer: int | None = None

    def predict(self, X: Array) -> Floats:
        return np.full(len(X), self.value.argmax() if self.answer is None else self.answer)

    def predict_proba(self, X: Array) -> Floats:
        return np.tile(self.value, (len(X), 1))
