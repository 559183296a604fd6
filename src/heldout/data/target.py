"""The column to predict: its task, its classes and the positive one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Mask
from heldout.core.errors import InputError
from heldout.core.limits import MAX_TARGET_SIZE
from heldout.core.names import TaskName
from heldout.core.wording import Advice, Note, Option, count, listed, option, quoted, read_option
from heldout.data.classes import agreed_positive, in_order, rarer_positive
from heldout.data.coding import Labels
from heldout.data.task import Binary, Multiclass, Regression, Task

# Whole numbers are taken for class codes when they are this few and this close together.
_MOST_CODES = 10
_WIDEST_CODES = 20
_GLANCE = 1_000
_ID_SHARE = 0.9


@dataclass(frozen=True)
class Target:
    """A target as models and metrics use it.

    Attributes
    ----------
    values
        Each row's class code or amount.
    note
        The task and the reason for the positive class, to be shown to the user.
    """

    name: str
    task: Task
    values: Array
    note: Note

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    def labels(self, frame: pl.DataFrame) -> Array | None:
        """Each class as the rows' own frame has it."""
        if not self.classes:
            return None
        return np.array(frame[self.name][np.unique(self.values, return_index=True)[1]].to_list())

    def spread_over(self, rows: Mask) -> Target:
        """For a longer table in which these are the `rows`, and the other targets are unknown."""
        values = np.full(len(rows), self.task.unknown, self.values.dtype)
        values[rows] = self.values
        return replace(self, values=values)


def check_task(task: TaskName | None) -> None:
    if task is not None and task not in get_args(TaskName):
        raise InputError(f"{option('task')} must be {listed(get_args(TaskName), 'or')}.")


def check_several(classes: Sequence[str], task: TaskName | None, positive: object) -> None:
    """Refuse what only suits two classes, for a task that has these."""
    if task == "binary" or positive is not None:
        given = option("task", task) if task == "binary" else option("positive")
        raise InputError(
            f"{given} needs two classes, but there are {len(classes):,}: {listed(classes)}. "
            "Leave it out, or merge the classes into two."
        )


def guess_task(values: Array, rows: int) -> TaskName:
    """From the distinct numbers of a column: classes if two repeated, or few, small and whole."""
    if len(values) == 2 and rows >= 4:
        return "binary"
    whole = np.isfinite(values).all() and (values == values.round()).all()
    if not whole or len(values) > _MOST_CODES:
        return "regression"
    span = float(values.max()) - float(values.min())
    if span > (_WIDEST_CODES if rows > len(values) else len(values)):
        return "regression"
    return "binary" if len(values) < 3 else "multiclass"


def read_target(series: pl.Series, task: TaskName | None = None, positive: object = None) -> Target:
    """Check a target column and code it.

    Parameters
    ----------
    series
        The column, without missing values.
    task
        Guessed unless given.
    positive
        The positive one of two classes. By default the conventional one, else the rarer.
    """
    name = quoted(series.name)
    check_task(task)
    if series.is_empty():
        raise InputError(f"The target {name} has no values. Choose a column that is filled in.")
    if series.dtype.is_float() and (infinite := series.is_infinite()).any():
        raise InputError(
            f"The target {name} is infinite in {count(int(infinite.sum()), 'row')}. "
            "Mend them, or set them aside with "
            f"{read_option('missing', series.filter(infinite)[0])}."
        )
    if series.dtype.is_temporal() and task in (None, "regression"):
        raise InputError(
            f"The target {name} holds dates. To predict a time, make it a number, such as days "
            f"from a start; to order the rows by it, use {option('time', series.name)}."
        )
    guessed = task is None and series.dtype.is_numeric()
    if task == "regression" or (guessed and series.head(_GLANCE).n_unique() > _MOST_CODES):
        return _quantity(series, positive)
    try:
        labels = Labels.of(series)
    except InputError:  # too many different values for classes
        if guessed:
            return _quantity(series, positive)
        raise
    if guessed and guess_task(np.array(labels.texts, np.float64), len(series)) == "regression":
        return _quantity(series, positive)
    return _classes(series, labels, task, positive)


def _quantity(series: pl.Series, positive: object) -> Target:
    name = quoted(series.name)
    if positive is not None:
        raise InputError(
            f"{option('positive')} needs two classes, but {name} is read as a quantity. "
            "Leave it out."
        )
    numbers = series.cast(pl.Float64, strict=False)
    if not (finite := numbers.is_finite().fill_null(False)).all():
        raise InputError(
            f"Regression needs numbers, but the target {name} holds "
            f"{quoted(series.filter(~finite)[0])}. Mend it, or leave out {option('task')}."
        )
    values = numbers.to_numpy()
    if values.min() == values.max():
        raise _constant(series)
    size = max(values.max(), -values.min())
    if not 1 / MAX_TARGET_SIZE <= size <= MAX_TARGET_SIZE:
        raise InputError(
            f"The largest value of the target {name} is {size:.0e} in size, outside the limits of "
            f"{1 / MAX_TARGET_SIZE:.0e} to {MAX_TARGET_SIZE:.0e}. Rescale it, or "
            f"use {read_option('missing')} if that stands for no value."
        )
    note = f"{name} is a quantity, so the task is regression."
    return Target(series.name, Regression(), values, note)


def _classes(series: pl.Series, labels: Labels, task: TaskName | None, positive: object) -> Target:
    name, classes = quoted(series.name), in_order(labels.classes)
    if task is None and len(classes) > max(_WIDEST_CODES, _ID_SHARE * len(series)):
        raise InputError(
            f"The target {name} has {len(classes):,} different values in {len(series):,} rows, "
            "so it names rows and not classes. Choose another column."
        )
    if len(classes) == 1:
        raise _constant(series)
    codes = labels.codes(classes).astype(np.min_scalar_type(-len(classes)))
    if len(classes) > 2:
        check_several(classes, task, positive)
        fact = f"{name} has {len(classes):,} classes, so the task is multiclass."
        doubt = Advice(fact, "If they are amounts, use {}.", (Option("task", ("regression",)),))
        is_doubtful = task is None and series.dtype.is_numeric()
        return Target(series.name, Multiclass(classes), codes, doubt if is_doubtful else fact)
    chosen, why = agreed_positive(classes, positive, series.name) or rarer_positive(classes, codes)
    if chosen == classes[0]:
        classes = classes[::-1]
        codes ^= 1
    note = f"{name} has two classes; {quoted(chosen)} is positive, {why}."
    return Target(series.name, Binary(classes), codes, note)


def _constant(series: pl.Series) -> InputError:
    return InputError(
        f"The target {quoted(series.name)} is {quoted(series[0])} in every row, so there is "
        "nothing to predict. Choose a column that varies."
    )
