"""Short lessons on the ways in which a reported error parts from the true one."""

from heldout.playground.traps import fits, folds, leaks, sizes, winner

TRAPS = (
    sizes.SHARES,
    sizes.ROOT,
    folds.FOLDS,
    fits.THREE_MODELS,
    fits.NEGATIVE_GAP,
    fits.INTERPOLATION,
    leaks.SHUFFLED_TIME,
    leaks.PATIENTS,
    winner.BEST_OF_MANY,
)
