"""Whose score is whose: matching columns of scores to classes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.data.coding import Labels
from heldout.data.task import Output, Task
from heldout.files.columns import folded
from heldout.files.labels import spelt
from heldout.metrics.columns import OutputColumns, numbers

_GLANCE = 2_000
_SLACK = 0.011  # for probabilities that were saved with two decimals


def named_class(column: str, classes: Sequence[str]) -> str | None:
    """The class that a column is named after: `spam`, `p_spam`, `spam_score`; the longest fit."""
    name = folded(column)
    if column in classes:
        return column

    def fits(label: str) -> bool:
        if name.endswith(label) and not name.removesuffix(label)[-1:].isalnum():
            return True
        return name.startswith(label) and not name.removeprefix(label)[:1].isalnum()

    fitting = sorted((c for c in classes if c and fits(folded(c))), key=len, reverse=True)
    rivals = [other for other in fitting[1:] if folded(other) not in folded(fitting[0])]
    tie = len(fitting) > 1 and len(fitting[0]) == len(fitting[1])
    return fitting[0] if fitting and not rivals and not tie else None


def scored_class(column: str, classes: Sequence[str]) -> str | None:
    """As `named_class`, for a lone column: `model_1` or `not_spam` is no class's name."""
    label = named_class(column, classes)
    if label is None or folded(label) == folded(column):
        return label
    rest = folded(column).replace(folded(label), "", 1).strip("_.-:() ")
    return label if rest in ("p", "pr", "prob", "proba", "probability", "pred", "score") else None


def owners_of(
    output: OutputColumns, classes: Sequence[str], given: Sequence[str], truth: pl.Series
) -> list[str]:
    """The class of each of several columns of scores. `given` is the user's list of them."""
    if len(output.scores) < 2:
        return []
    names = [column.name for column in output.scores]
    if given:
        owners = list(given)
    elif output.named:
        owners = [named_class(name, classes) or name for name in spelt(names)]
    else:
        # As scikit-learn orders them. Codes from 0 keep their columns even if one has no rows.
        codes = list(map(str, range(len(names))))
        owners = codes if set(classes) <= set(codes) else list(classes)
    if len(set(owners)) != len(names) or len(owners) != len(names) or set(classes) - set(owners):
        shown = f" ({listed(names)})" if output.named else ""
        raise InputError(
            f"The {len(names):,} columns of scores{shown} do not match "
            f"the classes {listed(classes)}. Give one for each class, named after it, or list "
            f"their classes in order with {option('classes')}. For several models, use `compare`."
        )
    if not (given or output.named or truth.dtype.is_numeric()) and owners != sorted(owners):
        raise InputError(
            f"{quoted(truth.name)} holds numbers as text, so the columns of scores could be in the "
            f"order {listed(owners)}, or in scikit-learn's: {listed(sorted(owners))}. "
            f"List their classes with {option('classes')}, such as a model's `classes_`."
        )
    return owners


def read_output(
    given: OutputColumns, task: Task, owners: Sequence[str], labels: Labels | None = None
) -> Output:
    """A model's columns as the task codes them. `labels` is its prediction, if that is read."""
    if given.prediction is None:
        prediction = None
    elif task.classes:
        prediction = (labels or Labels.of(given.prediction)).codes(task.classes)
    else:
        prediction = numbers(given.prediction)
    return Output(prediction, _scores(given.scores, task, owners) if given.scores else None)


def _scores(columns: Sequence[pl.Series], task: Task, owners: Sequence[str]) -> Array:
    classes = task.classes
    if task.positive is not None and not owners:
        name = columns[0].name
        if scored_class(name, classes) == classes[0]:
            raise InputError(
                f"{quoted(name)} is named after {quoted(classes[0])}, but the positive class is "
                f"{quoted(classes[1])}. Give its scores, or {option('positive', classes[0])}."
            )
        return numbers(columns[0])
    if set(owners) != set(classes):
        raise InputError(
            f"There are {len(classes):,} classes ({listed(classes)}), so {option('scores')} needs "
            f"a column for each. Predicted amounts or classes go in {option('prediction')}."
        )
    if task.positive is not None:
        _check_opposed(*columns)
    by_owner = dict(zip(owners, columns, strict=True))
    return task.scores_from(np.stack([numbers(by_owner[name]) for name in task.scored_classes]).T)


def _check_opposed(one: pl.Series, other: pl.Series) -> None:
    """Of two classes only one's column is used, so the other must say the same in reverse."""
    step = max(len(one) // _GLANCE, 1)
    pair = np.array([numbers(column.gather_every(step)) for column in (one, other)], np.float64)
    if pair.min() >= 0 and pair.max() <= 1:
        is_opposed = np.abs(pair.sum(axis=0) - 1).max() <= _SLACK
    else:  # margins or logits
        is_opposed = np.prod(pair - pair.mean(axis=1, keepdims=True), axis=0).sum() <= 0
    if not is_opposed:
        raise InputError(
            f"{listed([one.name, other.name])} do not add up to 1, so they are not two classes' "
            f"probabilities. If they are seeds or reruns, match them with a pattern and add "
            f"{option('run', '*')}, or name a long table's column of seeds with {option('run')}. "
            "Otherwise give only the positive class's scores."
        )
