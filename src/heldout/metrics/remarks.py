"""Plain remarks on what a table of metrics would let a reader miss."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeGuard

import numpy as np

from heldout.core.estimate import Estimate, Measured
from heldout.core.wording import count, listed, number, option, quoted
from heldout.metrics.calibration import QUICK_ROWS, claims
from heldout.metrics.confusion import margins
from heldout.metrics.item_means import is_judged
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.metrics.registry import BUILT_IN
from heldout.stats.chunks import dot
from heldout.stats.resampling import generator

_IMBALANCED = 0.75  # the commonest class's share from which accuracy says little
_FLATTERY = 0.1  # accuracy's lead over balanced accuracy that is worth a remark
_CALIBRATION = ("calibration_intercept", "calibration_slope")
_SURE = 0.99  # for each of those two, so that true probabilities are seldom doubted
_SHIFT, _SLOPE = 0.15, 0.85  # nearer 0 and 1, an intercept and a slope change little
_NARROW = 0.2  # of their mean: probabilities within this range have no slope that matters
_UNUSUAL = 3.3  # standard errors, which chance passes once in a thousand times
_SAMPLE, _MOST_DRAWN = 4_000, 200_000


def remarks(predictions: Predictions, metrics: Mapping[str, Measured]) -> Iterator[str]:
    if isinstance(accuracy := metrics.get("accuracy"), Estimate):
        yield from _flattery(predictions, accuracy)
    if isinstance(metrics.get("f1_macro"), Estimate):
        never_found = np.flatnonzero(margins(predictions, 1).tp == 0)
        if len(never_found):
            names = listed(predictions.classes[int(code)] for code in never_found)
            yield f"The mean F1 counts {names} as 0: never predicted rightly."


def miscalibration(predictions: Predictions) -> Iterator[str]:
    """Where probabilities are off both beyond chance and by enough to matter."""
    rows, positive = _sample(predictions), predictions.task.positive
    shift, slope = (measure(rows, BUILT_IN[name], _SURE) for name in _CALIBRATION)
    said, happened, weights = claims(rows)
    faults = []
    if _is_off(shift, 0, -_SHIFT, _SHIFT):
        expected, observed = (f"{100 * dot(weights, x) / len(x):.3g}%" for x in (said, happened))
        event = "classed rightly" if positive is None else quoted(positive)
        faults.append(
            f"too {'high' if shift.value < 0 else 'low'} (they expect {expected} of rows to be "
            f"{event}, and {observed} are)"
        )
    if _is_off(slope, 1, _SLOPE, 1 / _SLOPE) and np.ptp(said) > _NARROW * said.mean():
        faults.append(
            f"too {'extreme' if slope.value < 1 else 'timid'} (the calibration slope is "
            f"{number(slope.value)}, and should be 1)"
        )
    if faults:
        whose = "likeliest class's " if positive is None else ""
        sampled = "" if rows is predictions else f", in a sample of {count(rows.rows, 'row')}"
        yield (
            f"The {whose}probabilities are off{sampled}: {' and '.join(faults)}. "
            "Recalibrate them before you read them as chances."
        )


def _is_off(found: Measured, ideal: float, least: float, most: float) -> TypeGuard[Estimate]:
    if not isinstance(found, Estimate) or found.low is None or found.high is None:
        return False
    return not (found.low <= ideal <= found.high or least <= found.value <= most)


def _sample(predictions: Predictions) -> Predictions:
    """Of many rows, a few thousand, weighted to stand for all. A rare class keeps enough."""
    if predictions.rows <= QUICK_ROWS:
        return predictions
    sizes = np.full(len(predictions.classes), _SAMPLE)
    if predictions.task.positive is not None:
        sizes = _SAMPLE / 2 / predictions.baseline.clip(1e-9)
    sizes = sizes.clip(max=min(_MOST_DRAWN, predictions.rows))  # rows to look through, by class
    random, drawn = generator(), round(sizes.max())
    # One row from each of so many stretches: quick, and blind to any rhythm in the file.
    rows = ((np.arange(drawn) + random.random(drawn)) * (predictions.rows / drawn)).astype(np.intp)
    chances = (sizes / sizes.max())[predictions.truth[rows].astype(np.intp)]
    is_kept = random.random(drawn) < chances
    sample = predictions.take(rows[is_kept])
    return replace(sample, weights=sample.weighted(1 / chances[is_kept]))


def reversal(predictions: Predictions, metrics: Mapping[str, Measured]) -> Iterator[str]:
    """For scores that a user supplied, which may be the other class's."""
    if isinstance(area := metrics.get("roc_auc"), Estimate) and area.value < 0.5 - 1e-9:
        yield (
            f"ROC AUC is below 0.5, so the scores may be reversed: they are read as higher for "
            f"{quoted(predictions.classes[1])}. If they are for the other class, give "
            f"{option('positive', predictions.classes[0])}."
        )


def unusual_grades(predictions: Predictions) -> Iterator[str]:
    """Where the judge scored the items with trusted grades unlike the rest, beyond chance."""
    if not is_judged(predictions):
        return
    values, is_graded = predictions.predicted, predictions.task.is_known(predictions.truth)
    if is_graded.all():
        return
    graded, rest = values[is_graded], values[~is_graded]
    error = values.std() * (1 / len(graded) + 1 / len(rest)) ** 0.5
    if error and abs(graded.mean() - rest.mean()) > _UNUSUAL * error:
        yield (
            f"The items with trusted grades do not look picked at random: the judge gives them "
            f"{number(graded.mean())} on average, and the others {number(rest.mean())}. "
            "The corrected mean may then be wrong."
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
        finer = sum(1 - share < 10.0**-digits for digits in range(3, 9))  # 0.9996 is not 1.000
        ours, theirs = (number(value, finer=finer) for value in (accuracy.value, share))
        yield (
            f"Accuracy {verb} here: {ours} is {relation} the baseline of "
            f"{theirs} from always answering {quoted(predictions.classes[commonest])}, "
            f"and it finds {recalled} of {quoted(worst)}. Look at {better}."
        )
