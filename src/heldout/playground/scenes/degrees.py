"""Polynomials of every degree on the shared data set, judged on one split or on folds."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.analysis.sweep import Sweep, SweepPlan
from heldout.core.arrays import Floats
from heldout.data.dataset import Dataset
from heldout.data.parts import TRAIN, VALIDATION
from heldout.data.roles import Roles
from heldout.data.target import Target
from heldout.data.task import Regression
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import CrossFit
from heldout.metrics.losses import squared_error
from heldout.metrics.predictions import Predictions
from heldout.models.polynomial import Polynomial
from heldout.models.workers import Workers
from heldout.playground.wave import GRID, Wave
from heldout.splits.resampling import Resampling
from heldout.splits.rows import Rows

DEGREES = range(1, 19)
FOLDS = 5


class Degrees(NamedTuple):
    """The sweep, and each degree's fit."""

    experiment: Experiment
    sweep: Sweep
    fits: dict[int, CrossFit]

    def predictions(self, degree: int) -> tuple[Predictions, Predictions]:
        """For training rows, and for validation rows."""
        return self.experiment.training(self.fits[degree]), self.experiment.validation(
            self.fits[degree]
        )

    def by_round(self, degree: int) -> Floats:
        """Each round's validation MSE."""
        losses = squared_error(self.predictions(degree)[1], slice(None))
        ends = np.cumsum([len(held) for _, held in self.experiment.folds])
        return np.array([own.mean() for own in np.split(losses, ends[:-1])])

    def curves(self, degree: int) -> Floats:
        """A row a round: its fit along the grid."""
        x, y = self.experiment.dataset.frame.to_numpy().T
        return np.array(
            [
                Polynomial(degree).fit(x[train], y[train]).predict(GRID)
                for train, _ in self.experiment.folds
            ]
        )


@lru_cache(maxsize=8)
def try_degrees(wave: Wave, folded: bool) -> Degrees:
    """Test rows take no part in this."""
    (x, y), task = wave.points, Regression()
    dataset = Dataset(
        pl.DataFrame({"x": x, "y": y}), Roles(target="y"), Target("y", task, y, ""), wave.parts
    )
    experiment = Experiment(dataset.part(TRAIN, VALIDATION), Resampling())
    if folded:  # plain ones, as the scene draws them, and not stratified as a study's are
        rows = Rows(experiment.dataset.frame.height)
        experiment.folds = Resampling(folds=FOLDS, seed=wave.seed).fold_indices(rows)
    sweep, fits = _plan().run(experiment, Workers(1), None)
    fitted = [fit for fit in fits.values() if isinstance(fit, CrossFit)]
    return Degrees(experiment, sweep, dict(zip(DEGREES, fitted[1:], strict=True)))


@lru_cache
def _plan() -> SweepPlan:
    return SweepPlan.of("polynomial", {"degree": DEGREES}, Regression())
