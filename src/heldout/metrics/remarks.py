"""Plain remarks on what a table of metrics would let a reader miss."""

from collections.abc import Iterator, Mapping

import numpy as np

from heldout.core.estimate import Estimate, Measured
from heldout.core.wording import listed, number, option, quoted
from heldout.metrics.confusion import margins
from heldout.metrics.predictions import Predictions

_IMBALANCED = 0.75  # the commonest class's share from which accuracy says little
_FLATTERY = 0.1  # accuracy's lead over balanced accuracy that is worth a remark


def remarks(predictions: Predictions, metrics: Mapping[str, Measured]) -> Iterator[str]:
    if isinstance(accuracy := metrics.get("accuracy"), Estimate):
        yield from _flattery(predictions, accuracy)
    if isinstance(metrics.get("f1_macro"), Estimate):
        never_found = np.flatnonzero(margins(predictions, 1).tp == 0)
        if len(never_found):
            names = listed(predictions.classes[int(code)] for code in never_found)
            yield f"The mean F1 counts {names} as 0: never predicted rightly."


def reversal(predictions: Predictions, metrics: Mapping[str, Measured]) -> Iterator[str]:
    """For scores that a user supplied, which may be the other class's."""
    if isinstance(area := metrics.get("roc_auc"), Estimate) and area.value < 0.5 - 1e-9:
        yield (
            f"ROC AUC is below 0.5, so the scores may be reversed: they are read as higher for "
            f"{quoted(predictions.classes[1])}. If they are for the other class, give "
            f"{option('positive', predictions.classes[0])}."
        )


def _flattery(predictions: Predictions, accuracy: Estimate) -> Iterator[str]:
    counts = margins(predictions, 1)
    present = counts.actual > 0
    commonest = int(counts.actual.argmax())
    share = counts.actual[commonest] / predictions.total
    recalls = counts.tp[present] / counts.actual[present]
    unproven = (accuracy.value if accuracy.low is None else accuracy.low) <= share + 1e-12
    flattered = accuracy.value - recalls.mean() >= _FLATTERY
    if len(recalls) > 1 and (flattered or (unproven and share >= _IMBALANCED)):
        if accuracy.value <= share + 1e-12:
            relation = "no better than"
        else:
            relation = "not clearly better than" if unproven else "better than"
        worst = predictions.classes[int(np.flatnonzero(present)[recalls.argmin()])]
        verb = "flatters" if accuracy.value >= share - 1e-12 else "says little"
        better = "balanced accuracy or MCC" if present.all() else "MCC"
        recalled = f"only {recalls.min():.0%}" if recalls.min() else "none"
        yield (
            f"Accuracy {verb} here: {number(accuracy.value)} is {relation} the baseline of "
            f"{number(share)} from always answering {quoted(predictions.classes[commonest])}, "
            f"and it finds {recalled} of {quoted(worst)}. Look at {better}."
        )
