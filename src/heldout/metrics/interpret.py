"""From a caller's columns to models: the task, the classes and the positive one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Integers
from heldout.core.errors import InputError
from heldout.core.limits import MAX_CLASSES
from heldout.core.names import TaskName
from heldout.core.wording import count, listed, option, quoted
from heldout.data.classes import agreed_positive, in_order, label_key, opposite, rarer_positive
from heldout.data.coding import Labels, too_many
from heldout.data.target import check_several, check_task, guess_task
from heldout.data.task import Binary, Multiclass, Regression, Task
from heldout.files.labels import look_alikes, spelt
from heldout.metrics.classes import owners_of, read_output, scored_class
from heldout.metrics.columns import OutputColumns, numbers
from heldout.metrics.predictions import Predictions
from heldout.stats.sorting import distinct

_GLANCE = 100_000


def interpret(
    truth: pl.Series,
    outputs: Sequence[OutputColumns],
    *,
    task: TaskName | None,
    positive: object,
    classes: Sequence[object] | None,
    weights: Floats | None,
    groups: Integers | None,
) -> tuple[list[Predictions], list[str]]:
    """Each model's predictions, and what to tell the user about how they were read."""
    check_task(task)
    predictions = [out.prediction for out in outputs if out.prediction is not None]
    for_classes = positive is not None or classes is not None or any(o.scores for o in outputs)
    if task == "regression" and for_classes:
        raise InputError(
            f"Regression has no classes or scores. Give the predicted amounts as "
            f"{option('prediction')}, or leave out {option('task')}."
        )
    if task == "regression" or (not task and not for_classes and _are_amounts(truth, predictions)):
        actual, amounts = numbers(truth), Regression()
        models = [Predictions(amounts, actual, *read_output(out, amounts, ())) for out in outputs]
        guess = f"{quoted(truth.name)} is read as a quantity, so the task is regression"
        notes = [] if task else [f"{guess}; {option('task')} overrules that."]
    else:
        listed_classes = [] if classes is None else spelt(classes)
        models, notes = _classified(truth, outputs, task, positive, listed_classes)
    models, left_out = with_design(models, weights, groups)
    return models, notes + left_out


def with_design(
    models: list[Predictions], weights: Floats | None, groups: Integers | None
) -> tuple[list[Predictions], list[str]]:
    """The models with these weights and groups, and a note on any rows that weigh nothing."""
    if weights is None and groups is None:
        return models, []

    def designed(model: Predictions) -> Predictions:
        return replace(model, weights=weights, groups=groups, runs=(*map(designed, model.runs),))

    if weights is None or weights.min() > 0:
        return [*map(designed, models)], []
    weightless = count(int((weights == 0).sum()), models[0].task.unit)
    kept = [designed(model).take(weights > 0) for model in models]
    return kept, [f"Left out for a weight of 0: {weightless}."]


def _are_amounts(truth: pl.Series, predictions: Sequence[pl.Series]) -> bool:
    if not truth.dtype.is_numeric() or not all(one.dtype.is_numeric() for one in predictions):
        return False
    glance = truth.head(_GLANCE)
    fractions = [one for one in (glance, *predictions) if _has_fractions(one)]
    if fractions and fractions[0] is not glance and _are_bits(glance) and _are_bits(truth):
        raise InputError(
            f"{quoted(truth.name)} holds 0 and 1, but {quoted(fractions[0].name)} holds fractions. "
            f"Give probabilities as {option('scores')}, or give {option('task', 'regression')}."
        )
    if fractions:
        return True
    actual = glance.to_numpy()
    values = distinct(np.sort(actual))
    if guess_task(values, len(actual)) != "regression":
        return False
    # Many whole numbers are class codes if they fill a range from 0 or 1, are predicted as whole
    # numbers too, and are missed by far as often as by a little.
    said = predictions[0].head(len(actual)).to_numpy()
    least, most = float(values[0]), float(values[-1])
    dense = least in (0, 1) and most <= min(1.1 * len(values), len(actual) / 2, MAX_CLASSES)
    misses = np.abs(np.subtract(actual, said, dtype=np.float64))[actual != said]
    scattered = not len(misses) or np.median(misses) > (most - least) / 6
    hits = 1 - len(misses) / len(actual)
    return not (dense and scattered and hits > 0.25 and predictions[0].dtype.is_integer())


def _are_bits(series: pl.Series) -> bool:
    return bool(((series == 0) | (series == 1)).all())


def _has_fractions(series: pl.Series) -> bool:
    if not series.dtype.is_float():
        return False
    return any(bool((part != part.floor()).any()) for part in (series.head(100), series))


def _classified(
    truth: pl.Series,
    outputs: Sequence[OutputColumns],
    task: TaskName | None,
    positive: object,
    given: Sequence[str],
) -> tuple[list[Predictions], list[str]]:
    actual, said = _labels(truth, outputs)
    seen = in_order(actual.classes.union(*(labels.classes for labels in said if labels)))
    owners = [owners_of(out, seen, given, truth) for out in outputs]
    classes = in_order({*seen, *chain(*owners), *given})
    if len(classes) > MAX_CLASSES:
        raise too_many(truth, len(classes))
    notes = [
        f"{listed(alike)} look alike but are different classes." for alike in look_alikes(classes)
    ]
    if len(classes) > 2 or (task == "multiclass" and len(classes) == 2):
        check_several(classes, task, positive)
        kind: Task = Multiclass(classes)
        if not any(owners) and truth.dtype.is_numeric():
            notes.append(
                f"The numbers are read as classes; for amounts give {option('task', 'regression')}."
            )
    else:
        lone_scores = [out.scores[0].name for out in outputs if len(out.scores) == 1]
        classes, why = _pair(classes, positive, lone_scores, actual)
        kind = Binary(classes)
        notes.insert(0, f"{quoted(classes[1])} is the positive class, {why}.")
    codes = actual.codes(classes)
    return [
        Predictions(kind, codes, *read_output(out, kind, own, labels))
        for out, labels, own in zip(outputs, said, owners, strict=True)
    ], notes


def _labels(
    truth: pl.Series, outputs: Sequence[OutputColumns]
) -> tuple[Labels, list[Labels | None]]:
    """The true and the predicted labels, in one spelling."""
    actual = Labels.of(truth)
    said = [None if out.prediction is None else Labels.of(out.prediction) for out in outputs]
    seen = actual.classes.union(*(labels.classes for labels in said if labels))
    if seen <= {"0", "1", "false", "true"} and seen & {"0", "1"}:
        actual, said = actual.as_bits(), [labels and labels.as_bits() for labels in said]
    for labels in filter(None, said):
        if len(actual.classes) > 1 and not labels.classes & actual.classes:
            raise InputError(
                f"The truth holds {listed(in_order(actual.classes))}, but {quoted(labels.name)} "
                f"holds {listed(in_order(labels.classes))}. Give both the same labels; "
                f"probabilities go in {option('scores')}."
            )
    return actual, said


def _pair(
    seen: Sequence[str], positive: object, score_names: Sequence[str], actual: Labels
) -> tuple[tuple[str, str], str]:
    """(negative, positive) and why, from one or two classes."""
    classes = list(seen)
    if len(seen) == 1:
        typed = spelt([] if positive is None else [positive])
        others = (label for label in typed if label_key(label) != label_key(seen[0]))
        classes.append(next(others, opposite(seen[0])))
    if agreed := agreed_positive(classes, positive, actual.name):
        chosen, why = agreed
    elif len(seen) == 1:
        chosen, why = seen[0], "as the only class"
    elif not score_names:
        chosen, why = rarer_positive(classes, actual.codes(classes))
    elif len(named := {scored_class(name, classes) for name in score_names}) == 1 and all(named):
        chosen, why = str(named.pop()), "as the scores are named after it"
    else:
        raise InputError(
            f"Which class do high scores mean, {listed(classes, 'or')}? "
            f"Say so with {option('positive', classes[0])} or {option('positive', classes[1])}."
        )
    return (classes[1 - classes.index(chosen)], chosen), why
