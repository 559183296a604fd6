"""Of several classes: each one's metrics against the rest, and the commonest mistakes."""

from dataclasses import replace

import numpy as np

from heldout.metrics.areas import Area
from heldout.metrics.confusion import confusion
from heldout.metrics.measure import measure_all
from heldout.metrics.predictions import Predictions
from heldout.metrics.rates import Rate
from heldout.metrics.registry import BUILT_IN
from heldout.metrics.subsets import Confusion, Subset, worst_first
from heldout.stats.chunks import tally

WORST_CLASSES = 30  # these have intervals however many classes there are
_MOST_INTERVALS = 100
_MOST_CONFUSIONS = 15
_METRICS = ("precision", "recall", "f1", "roc_auc")


def score_classes(
    predictions: Predictions, counted: bool, ranked: bool, level: float | None
) -> tuple[Subset, ...]:
    """In the classes' order. `counted` asks for the rates, and `ranked` for the area."""
    wanted = [
        metric
        for metric in map(BUILT_IN.get, _METRICS)
        if (isinstance(metric, Rate) and counted) or (isinstance(metric, Area) and ranked)
    ]
    if len(predictions.task.scored_classes) < 2 or not wanted:
        return ()
    codes = {name: code for code, name in enumerate(predictions.classes)}
    (sizes,) = tally(None, predictions.truth, (1, len(codes)))

    def scored(name: str, level: float | None) -> Subset:
        metrics = [replace(metric, over=codes[name]) for metric in wanted]
        return Subset(name, int(sizes[codes[name]]), measure_all(predictions, metrics, level))

    if len(codes) <= _MOST_INTERVALS:
        return tuple(scored(name, level) for name in codes)
    parts = [scored(name, None) for name in codes]
    for part in worst_first(parts)[:WORST_CLASSES]:
        parts[codes[part.name]] = scored(part.name, level)
    return tuple(parts)


def commonest_confusions(predictions: Predictions) -> tuple[Confusion, ...]:
    matrix, classes = confusion(predictions, 1), predictions.classes
    actual, predicted = np.nonzero(matrix)
    mistakes = np.where(actual == predicted, 0, matrix[actual, predicted])
    amount = int if predictions.weights is None else float
    return tuple(
        Confusion(
            classes[actual[at]],
            classes[predicted[at]],
            amount(mistakes[at]),
            float(mistakes[at] / matrix[actual[at]].sum()),
        )
        for at in np.argsort(-mistakes, kind="stable")[:_MOST_CONFUSIONS]
        if mistakes[at]
    )
