"""From callers' truth and predictions to samples: the task, the classes and the scores' owners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.task import Task
from heldout.core.wording import count, listed, option, quoted
from heldout.metrics.classes import named_class, pair_up, scored_class, spelt
from heldout.metrics.inputs import Inputs, is_names, numbers, scores_option
from heldout.metrics.sample import Sample
from heldout.tables.coding import Labels, too_many
from heldout.tables.labels import in_order, look_alikes
from heldout.tables.limits import MAX_CLASSES
from heldout.tables.target import guess_task

_UNNAMED = "scores"


@dataclass(frozen=True)
class Output:
    """What one model said. `named` is whether its columns of scores came with names."""

    prediction: pl.Series | None
    scores: list[pl.Series]
    named: bool

    @classmethod
    def read(cls, inputs: Inputs, prediction: Any, scores: Any) -> "Output":
        said = None if prediction is None else inputs.filled(prediction, "prediction")
        if scores is None:
            return cls(said, [], False)
        if is_names(scores) and inputs.frame is not None:
            return cls(said, [inputs.filled(name, "score") for name in scores], True)
        if isinstance(scores, Mapping) or hasattr(scores, "columns"):
            names = getattr(scores, "column_names", getattr(scores, "columns", scores))
            columns = [inputs.filled(scores[name], "scores").alias(str(name)) for name in names]
            # pandas numbers the columns of a bare array.
            return cls(said, columns, list(names) != list(range(len(columns))))
        if isinstance(scores, list | tuple) and scores and np.ndim(scores[0]) == 1:
            if len(set(map(len, scores))) > 1:
                raise InputError("The rows of `scores` differ in length. Give a score a class.")
            scores = np.array(scores)
        if len(getattr(scores, "shape", ())) == 2:
            return cls(said, [inputs.filled(one, _UNNAMED) for one in np.asarray(scores).T], False)
        return cls(said, [inputs.filled(scores, _UNNAMED)], True)


def read_samples(
    inputs: Inputs,
    truth: pl.Series,
    outputs: Sequence[Output],
    *,
    task: Task | None,
    positive: object,
    classes: Sequence[object] | None,
    weight: Any,
    group: Any,
) -> tuple[list[Sample], list[str]]:
    """A sample for each model, and what to tell the user about how they were read."""
    if task is not None and task not in get_args(Task):
        raise InputError(f"{option('task')} must be {listed(get_args(Task), 'or')}.")
    predictions = [out.prediction for out in outputs if out.prediction is not None]
    for_classes = positive is not None or classes is not None or any(o.scores for o in outputs)
    if task == "regression" and for_classes:
        raise InputError(
            f"Regression has no classes or scores. Give the predicted amounts as "
            f"{option('prediction')}, or leave out {option('task')}."
        )
    if task == "regression" or (not task and not for_classes and _are_amounts(truth, predictions)):
        actual = numbers(truth)
        samples = [Sample("regression", actual, numbers(column)) for column in predictions]
        notes = (
            []
            if task
            else [
                f"{quoted(truth.name)} is read as a quantity, so the task is regression; "
                f"{option('task')} overrules that."
            ]
        )
    else:
        samples, notes = _classified(truth, outputs, task, positive, classes)
    weights, groups = inputs.weights(weight), inputs.groups(group)
    if weights is not None or groups is not None:
        samples = [replace(sample, weights=weights, groups=groups) for sample in samples]
    if weights is not None and not weights.all():
        notes.append(f"Left out for a weight of 0: {count(int((weights == 0).sum()), 'row')}.")
        samples = [sample.take(weights > 0) for sample in samples]
    return samples, [*notes, *inputs.notes]


def _are_amounts(truth: pl.Series, predictions: Sequence[pl.Series]) -> bool:
    if not truth.dtype.is_numeric() or not all(one.dtype.is_numeric() for one in predictions):
        return False
    glance = truth.head(100_000)
    fractions = [one for one in (glance, *predictions) if _has_fractions(one)]
    if fractions and glance.is_between(0, 1).all() and not _has_fractions(glance):
        raise InputError(
            f"{quoted(truth.name)} holds 0 and 1, but {quoted(fractions[0].name)} holds fractions. "
            f"Give probabilities as {scores_option()}, or give {option('task', 'regression')}."
        )
    if fractions:
        return True
    if guess_task(glance) != "regression":
        return False
    # Many whole numbers are class codes if they fill a range from 0 or 1, are predicted as whole
    # numbers too, and are missed by far as often as by a little.
    actual, said = glance.to_numpy(), predictions[0].head(len(glance)).to_numpy()
    values = np.unique(actual)
    dense = values[0] in (0, 1) and values[-1] <= min(
        1.1 * len(values), len(actual) / 2, MAX_CLASSES
    )
    misses = np.abs(np.subtract(actual, said, dtype=np.float64))[actual != said]
    scattered = not len(misses) or np.median(misses) > np.ptp(values) / 6
    hits = 1 - len(misses) / len(actual)
    return not (dense and scattered and hits > 0.25 and predictions[0].dtype.is_integer())


def _has_fractions(series: pl.Series) -> bool:
    if not series.dtype.is_float():
        return False
    return any(bool((part != part.floor()).any()) for part in (series.head(100), series))


def _classified(
    truth: pl.Series,
    outputs: Sequence[Output],
    task: Task | None,
    positive: object,
    given: Sequence[object] | None,
) -> tuple[list[Sample], list[str]]:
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
                f"probabilities go in {scores_option()}."
            )
    found = in_order(actual.classes.union(*(labels.classes for labels in said if labels)))
    owners = [_owners(out, found, given) for out in outputs]
    classes = in_order(
        {*found, *(c for own in owners for c in own), *spelt(given or ())}
        if given or any(owners)
        else found
    )
    if len(classes) > MAX_CLASSES:
        raise too_many(truth, len(classes))
    notes = [
        f"{listed(alike)} look alike but are different classes." for alike in look_alikes(classes)
    ]
    if len(classes) > 2 or (task == "multiclass" and len(classes) == 2):
        if task == "binary" or positive is not None:
            raise InputError(
                f"{option('task', task) if task == 'binary' else option('positive')} needs two "
                f"classes, but there are {len(classes):,}: {listed(classes)}. Leave it out."
            )
        task = "multiclass"
        if truth.dtype.is_numeric() and not any(owners):
            notes.append(
                f"The numbers are read as classes; for amounts give {option('task', 'regression')}."
            )
    else:
        lone = [out.scores[0].name for out in outputs if len(out.scores) == 1]
        pair = pair_up(classes, positive, lone, bool(lone))
        if pair is None:
            first_is_rarer = 2 * int(np.count_nonzero(actual.codes(classes))) > len(truth)
            pair = (
                (classes[first_is_rarer], classes[not first_is_rarer]),
                "as the rarer (or the later, in a tie)",
            )
        task, classes = "binary", pair[0]
        notes.insert(0, f"{quoted(classes[1])} is the positive class, {pair[1]}.")
    codes = actual.codes(classes)
    return [
        Sample(
            task,
            codes,
            labels.codes(classes) if labels else None,
            _scores(out, own, task, classes),
            classes,
        )
        for out, labels, own in zip(outputs, said, owners, strict=True)
    ], notes


def _owners(output: Output, found: Sequence[str], given: Sequence[object] | None) -> list[str]:
    """The class of each of several columns of scores."""
    names = [column.name for column in output.scores]
    if len(names) < 2:
        return []
    if given is not None:
        owners = spelt(given)
    elif not output.named:
        # As scikit-learn orders them. Codes from 0 keep their columns even if one has no rows.
        codes = list(map(str, range(len(names))))
        owners = codes if set(found) <= set(codes) else list(found)
    else:
        owners = [named_class(name, found) or name for name in spelt(names)]
    if len(set(owners)) != len(names) or not set(found) <= set(owners):
        shown = f" ({listed(names)})" if output.named else ""
        raise InputError(
            f"The {len(names):,} columns of scores{shown} do not match "
            f"the classes {listed(found)}. Give one for each class, named after it, or list their "
            f"classes in order with {option('classes')}. For several models, use `compare`."
        )
    return owners


def _scores(output: Output, owners: list[str], task: Task, classes: Sequence[str]) -> Array | None:
    if not output.scores:
        return None
    if task == "binary" and not owners:
        name = output.scores[0].name
        if scored_class(name, classes) == classes[0]:
            raise InputError(
                f"{quoted(name)} is named after {quoted(classes[0])}, but the positive class is "
                f"{quoted(classes[1])}. Give its scores, or {option('positive', classes[0])}."
            )
        return numbers(output.scores[0])
    if set(owners) != set(classes):
        raise InputError(
            f"There are {len(classes):,} classes ({listed(classes)}), so {scores_option()} needs a "
            f"column for each. Predicted amounts or classes go in {option('prediction')}."
        )
    columns = dict(zip(owners, output.scores, strict=True))
    if task == "binary":
        return numbers(columns[classes[1]])
    return np.stack([numbers(columns[label]) for label in classes]).T
