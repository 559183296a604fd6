"""`diagnose`: a verdict from errors that were measured elsewhere."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from heldout.analysis.diagnosis import Diagnosis, diagnose_errors, diagnose_in_order, simplest_first
from heldout.core.errors import InputError
from heldout.core.wording import option, quoted
from heldout.experiment.errors import Errors
from heldout.files.columns import find_column
from heldout.files.labels import label_text
from heldout.files.load import load
from heldout.files.options import ReadOptions


def diagnose(
    data: Any = None,
    *,
    train: Any = None,
    validation: Any = None,
    baseline: float | None = None,
    rows: int | None = None,
    higher_is_better: bool = False,
    reading: ReadOptions | None = None,
) -> Diagnosis:
    """Tell underfitting from overfitting.

    Parameters
    ----------
    data
        A table or file whose first column holds names or steps, beside the columns `train` and
        `validation`; or a mapping from each model's name to its two errors.
    train, validation
        Without `data`, two errors, or two sequences with an error an epoch. With it, the names of
        the two columns if they are called something else.
    baseline
        The validation error of predicting a constant.
    rows
        The number of validation rows, which lets noise be judged. The errors must be rates.
    higher_is_better
        The numbers are scores such as accuracy; the error is then one minus each.
    reading
        How to read `data` if it is a file.

    Examples
    --------
    >>> diagnose({"P": (0.40, 0.42), "Q": (0.12, 0.15), "R": (0.01, 0.38)})["R"].verdict
    'overfit'
    """
    table, notes = _table(data, train, validation, reading)
    labels = table.to_series(0)
    names = label_text(labels).to_list()
    if None in names or len(set(names)) < len(names):
        raise InputError(
            f"Each row needs its own name or step in the first column, {quoted(labels.name)}. "
            "Fill in the empty ones and keep one row for each."
        )
    fitted, held = (_errors(table.to_series(at), names, higher_is_better) for at in (1, 2))
    models = [_noisy(*row, rows) for row in zip(names, fitted, held, strict=True)]
    constant = None
    if baseline is not None:
        (level,) = _errors(pl.Series("baseline", [baseline]), ["the baseline"], higher_is_better)
        constant = Errors("the baseline", level, level)
    if rows is None:
        notes += (f"Noise could not be judged. For error rates, give {option('rows')}.",)
    if not higher_is_better and all(0.5 < v < t <= 1 for t, v in zip(fitted, held, strict=True)):
        notes += (f"If these are scores and not errors, add {option('higher_is_better', True)}.",)
    if baseline is None:
        notes += (f"To judge the level, give a constant's error as {option('baseline')}.",)
    is_log = labels.dtype.is_numeric() and len(names) > 2
    loss = "error (1 − score)" if higher_is_better else "error"
    if not is_log:
        return replace(diagnose_errors(models, constant, loss), notes=notes)
    models = [replace(model, label=f"{labels.name} {model.name}") for model in models]
    best = min(models, key=lambda model: model.validation)
    diagnosis = diagnose_in_order(simplest_first(models), best, constant, loss)
    return replace(diagnosis.sorted_as(names), notes=notes, step=labels.name)


def _table(
    data: Any, train: Any, validation: Any, reading: ReadOptions | None
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Names or steps, training errors and validation errors, in that order."""
    if data is None:
        if train is None or validation is None:
            raise InputError(f"Give a table, or both {option('train')} and {option('validation')}.")
        data = {"train": np.atleast_1d(train), "validation": np.atleast_1d(validation)}
        train = validation = None
    elif isinstance(data, Mapping) and not {"train", "validation", train} & set(data):
        if not data or any(np.shape(pair) != (2,) for pair in data.values()):
            raise InputError("Map each model's name to a pair: (training, validation) error.")
        fitted, held = zip(*data.values(), strict=True)
        data = {"model": list(map(str, data)), "train": list(fitted), "validation": list(held)}
    loaded = load(data, reading)
    frame = loaded.frame
    errors = [
        find_column(frame.columns, str(given or role), role)
        for given, role in [(train, "train"), (validation, "validation")]
    ]
    if errors[0] == errors[1]:
        raise InputError(f"{quoted(errors[0])} cannot hold both errors. Name two columns.")
    others = (other for other in frame if other.name not in errors)
    label = next(
        (other for other in others if other.name == frame.columns[0] or _can_label(other)), None
    )
    if label is None:
        steps = pl.Series("epoch", range(1, frame.height + 1))
        label = steps if frame.height > 1 else pl.Series("model", ["model"])
    frame = pl.DataFrame([label, *map(frame.get_column, errors)])
    is_numbered = frame.dtypes[0].is_numeric()
    return (frame[frame.to_series(0).arg_sort()] if is_numbered else frame), tuple(
        map(str, loaded.notes)
    )


def _can_label(column: pl.Series) -> bool:
    return not column.dtype.is_float() and bool(column.is_unique().all())


def _errors(column: pl.Series, names: list[str], higher_is_better: bool) -> list[float]:
    errors = []
    for name, cell, value in zip(names, column, column.cast(pl.Float64, strict=False), strict=True):
        where = f"{quoted(column.name)} is {'missing' if cell is None else cell} for {quoted(name)}"
        if value is None or not math.isfinite(value):
            raise InputError(f"{where}. Give a finite number, or leave that row out.")
        error = 1 - value if higher_is_better else value
        if error < 0:
            bound = "Scores must be at most 1" if higher_is_better else "An error is never negative"
            raise InputError(f"{where}. {bound}: check the sign and the scale.")
        errors.append(error)
    return errors


def _noisy(name: str, train: float, validation: float, rows: int | None) -> Errors:
    if rows is None:
        return Errors(name, train, validation)
    if rows < 2 or max(train, validation) > 1:
        raise InputError(
            f"{option('rows')} needs at least 2 rows and error rates between 0 and 1. "
            "Leave it out for other losses."
        )
    # Half a row keeps an error of 0 or 1 from looking free of noise.
    rate = (validation * rows + 0.5) / (rows + 1)
    return Errors(name, train, validation, 0.0, math.sqrt(rate * (1 - rate) / rows), rows - 1)
