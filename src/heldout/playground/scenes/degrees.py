"""Polynomials of every degree on the shared data set, judged on one split or on folds."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from heldout.analysis.sweep import Sweep, read_curve
from heldout.analysis.verdicts import Errors
from heldout.core.arrays import Array, Floats
from heldout.data.parts import TRAIN, VALIDATION
from heldout.metrics.losses import row_losses
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Sample
from heldout.models.polynomial import predict_degrees
from heldout.playground.wave import GRID, Wave
from heldout.splits.rounds import fold_indices
from heldout.splits.rows import Rows

DEGREES = range(1, 19)
FOLDS = 5


@dataclass(frozen=True)
class Trial:
    """One degree, with all rounds' predictions for each kind of row."""

    curves: Floats  # a row a round: its fit along the grid
    train: Sample
    validation: Sample
    by_round: Floats  # validation MSE


@lru_cache(maxsize=8)
def try_degrees(wave: Wave, folded: bool) -> tuple[dict[int, Trial], Sweep]:
    """Test rows take no part in this."""
    x, y = wave.rows(TRAIN, VALIDATION)
    parts = wave.parts[np.isin(wave.parts, (TRAIN, VALIDATION))]
    rounds = [(np.flatnonzero(parts == TRAIN), np.flatnonzero(parts == VALIDATION))]
    if folded:
        rounds = fold_indices(Rows(len(x)), FOLDS, seed=wave.seed)
    fitted, held = (np.concatenate(side) for side in zip(*rounds, strict=True))
    fitted_in, held_in = (
        np.repeat(range(len(rounds)), list(map(len, side))) for side in zip(*rounds, strict=True)
    )

    def samples(predicted: Array) -> tuple[Sample, Sample]:
        """From a row of predictions a round."""
        return (
            Sample("regression", y[fitted], predicted[fitted_in, fitted]),
            Sample("regression", y[held], predicted[held_in, held]),
        )

    def errors(name: str, train: Sample, validation: Sample) -> Errors:
        # A row trains in several rounds, and is still one row.
        return Errors.of_rows(name, row_losses(train), row_losses(validation), fitted)

    # The grid rides along as rows that no round trains on.
    places, values = np.append(x, GRID)[:, None], np.append(y, np.zeros_like(GRID))
    asked = [(train, np.arange(len(places))) for train, _ in rounds]
    by_degree = np.stack([*predict_degrees(places, values, DEGREES, asked)], axis=1)
    trials = {}
    for degree, predicted in zip(DEGREES, by_degree, strict=True):
        train, validation = samples(predicted)
        by_round = np.bincount(held_in, row_losses(validation)) / np.bincount(held_in)
        trials[degree] = Trial(predicted[:, len(x) :], train, validation, by_round)
    means = np.array([np.full(len(y), y[train].mean()) for train, _ in rounds])
    sweep = read_curve(
        "polynomial",
        "degree",
        [errors(f"degree {degree}", it.train, it.validation) for degree, it in trials.items()],
        [measure(it.validation, "mse", None) for it in trials.values()],
        errors("the mean", *samples(means)),
        "MSE",
    )
    return trials, sweep
