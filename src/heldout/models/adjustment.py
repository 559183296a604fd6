"""What is done to a fitted model's scores: calibration, and then a threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout.core.arrays import Array, Floats
from heldout.data.task import Output, Task
from heldout.metrics.predictions import Predictions

_PULL = 0.01  # toward no change, in rows: it keeps separable and absent classes finite
_FLATTEST = 1e-6  # a slope above 0 keeps the scores in their order


@dataclass(frozen=True)
class Calibration:
    """One slope on the log odds and an offset for each class. For two classes it is Platt's.

    `floor` keeps a probability of 0 or 1 from ruling the fit. It is None for margins.
    """

    slope: float
    offsets: tuple[float, ...]
    floor: float | None

    @classmethod
    def of(cls, rows: Predictions, are_probabilities: bool) -> Calibration:
        from scipy.optimize import minimize

        floor = 0.5 / max(rows.rows, 1) if are_probabilities else None
        odds = _log_odds(rows.task, rows.given_scores, floor)
        scale = float(odds.std()) or 1.0
        odds, weights = odds / scale, rows.weighted(np.ones(rows.rows)) / (rows.total or 1)
        own = rows.truth.astype(np.intp), np.arange(rows.rows)
        start = np.append(scale if are_probabilities else 1, np.zeros(len(rows.classes)))

        def loss(x: Floats) -> tuple[float, Floats]:
            logs = special.log_softmax(x[0] * odds + x[1:, None], axis=0)
            errors = np.exp(logs)
            errors[own] -= 1
            errors *= weights
            pull = (x - start) * (_PULL / max(rows.rows, 1))
            slopes = np.append(np.vdot(errors, odds), errors.sum(axis=1))
            return pull @ (x - start) / 2 - logs[own] @ weights, slopes + pull

        bounds = [(_FLATTEST, None), *[(None, None)] * len(rows.classes)]
        slope, *offsets = minimize(loss, start, jac=True, bounds=bounds).x.tolist()
        return cls(slope / scale, tuple(offsets), floor)

    def applied(self, task: Task, scores: Array) -> Array:
        odds = self.slope * _log_odds(task, scores, self.floor) + np.array(self.offsets)[:, None]
        return np.ascontiguousarray(task.scores_from(special.softmax(odds, axis=0).T))


class Adjustment(NamedTuple):
    calibration: Calibration | None = None
    threshold: float | None = None

    def applied(self, task: Task, output: Output) -> Output:
        if output.scores is None or self == (None, None):
            return output
        scores = output.scores
        if self.calibration:
            scores = self.calibration.applied(task, scores)
        said = task.likeliest(scores) if self.threshold is None else scores >= self.threshold
        return Output(said.astype(np.int16), scores)


def _log_odds(task: Task, scores: Array, floor: float | None) -> Floats:
    """A row a class, since sums over a few long rows are far quicker than over many short ones."""
    table = np.ascontiguousarray(task.by_class(scores).T, np.float64)
    odds = table if floor is None else np.log(table + floor)
    return np.asarray(odds - odds.mean(axis=0))
