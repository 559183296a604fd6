"""A boosted model after fewer rounds, read from the one fit that went furthest."""

from collections.abc import Iterator, Sequence
from typing import Any

from heldout.core.arrays import Array
from heldout.models.routing import last_step


def has_stages(estimator: Any) -> bool:
    """Whether its first rounds are the very model that stopping there would give."""
    _, last = last_step(estimator)
    if hasattr(last, "staged_predict"):
        return True
    kind = getattr(last, "boosting_type", None) or getattr(last, "booster", None)
    return _library(last) is not None and kind in (None, "gbdt", "gbtree")


def staged(estimator: Any, X: Any, rounds: Sequence[int]) -> Iterator[Array]:
    """Probabilities or amounts after each of these rising numbers of rounds."""
    while (steps := getattr(estimator, "steps", None)) is not None:
        X, estimator = estimator[:-1].transform(X) if steps[1:] else X, steps[-1][1]
    method = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
    if library := _library(estimator):
        for last in rounds:
            if library == "xgboost":
                yield getattr(estimator, method)(X, iteration_range=(0, last))
            else:
                yield getattr(estimator, method)(X, num_iteration=last)
        return
    stages, done = getattr(estimator, f"staged_{method}")(X), 0
    said: Any = None
    for last in rounds:
        for _ in range(done, last):
            said = next(stages, said)  # it may have stopped early
        done = last
        yield said.copy()


def _library(estimator: Any) -> str | None:
    library = type(estimator).__module__.partition(".")[0]
    return library if library in ("lightgbm", "xgboost") else None
