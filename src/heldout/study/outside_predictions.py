"""Predictions made elsewhere, joined to the test rows by their ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import count, listed, option, quoted
from heldout.data.ids import id_columns
from heldout.files.columns import find_column, folded
from heldout.files.labels import conventional_positive, label_text
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.metrics.classes import named_class, scored_class
from heldout.models.model import Outputs
from heldout.study.records import State
from heldout.study.scoring import Answers, Submission
from heldout.study.snapshot import ROW_ID, Snapshot, coded, digest, row_ids

_PREDICTION_NAMES = ("prediction", "predicted", "pred")
_SCORE_NAMES = ("score", "probability", "proba", "prob")


def outside_submission(
    state: State,
    test: Snapshot,
    source: Any,
    reading: ReadOptions | None,
    name: str | None,
    prediction: str | None,
    scores: Sequence[str],
) -> Submission:
    """Everything that can be wrong with the file is found here, before the look."""
    id = state.settings.id
    wanted = label_text(test.frame[id]) if id else row_ids(test.numbers)
    like = {id: test.frame.schema[id]} if id else {ROW_ID: pl.String()}
    labels = [id, prediction, *_PREDICTION_NAMES, state.settings.target] if state.classes else [id]
    table = load(source, reading, labels=labels, like=like)
    key = find_column(table.frame.columns, id or ROW_ID)
    frame = _joined(table.frame, key, wanted)
    free = [it for it in frame.columns if it != key and (it not in test.frame or it in labels)]
    free += [state.settings.target] * (state.settings.target in frame and not state.classes)
    called, scored = _columns(frame, free, state, prediction, scores)
    outputs: Outputs = {}
    if called:
        outputs["prediction"] = _values(frame[called], state.classes, wanted)
    if scored:
        matrix = np.column_stack([_values(frame[it], (), wanted) for it in scored])
        outputs["scores"] = matrix[:, 0] if state.task == "binary" else matrix
    used = f"Read predictions from {listed(filter(None, [called, *scored]))}"
    if state.task == "binary" and scored:
        used += f"; a high score means {quoted(state.classes[1])}"
    predicted = Answers(outputs, notes=(*table.notes, f"{used}."))
    return Submission(name or table.name, digest(*outputs.values()), lambda _: predicted)


def _joined(frame: pl.DataFrame, key: str, wanted: pl.Series) -> pl.DataFrame:
    """The file's rows in the order of the test rows."""
    given = label_text(frame[key]).fill_null("")
    faults = {
        "repeats": given.filter(given.is_duplicated()).unique(maintain_order=True),
        "lacks": wanted.filter(~wanted.is_in(given.implode())),
        "adds": given.filter(~given.is_in(wanted.implode())),
    }
    if said := [
        f"{verb} {count(len(ids), 'id')} ({listed(ids.head(3))})"
        for verb, ids in faults.items()
        if len(ids)
    ]:
        raise InputError(
            f"Beside the test rows, {quoted(key)} {' and '.join(said)}. Give one prediction for "
            f"each of the {count(len(wanted), 'test row')}. The look was not spent."
        )
    return frame[wanted.replace_strict(given, range(len(given)), return_dtype=pl.Int64)]


def _columns(
    frame: pl.DataFrame,
    free: list[str],
    state: State,
    prediction: str | None,
    scores: Sequence[str],
) -> tuple[str | None, list[str]]:
    """The column of predictions, and the columns of scores in the order of the classes."""

    def named(choices: Sequence[str]) -> list[str]:
        return [it for choice in choices for it in free if folded(it) == folded(choice)][:1]

    called = [find_column(frame.columns, prediction, "prediction")] if prediction else []
    given = [find_column(frame.columns, it, "score") for it in scores]
    if not (called or given):
        called = named([*_PREDICTION_NAMES, state.settings.target])
        given = [it for it in free if scored_class(it, state.classes)] or named(_SCORE_NAMES)
        is_index = len(free) == 2 and free[0] == frame.columns[0] and id_columns(frame[free[:1]])
        if not (called or given) and len(free) == 1 + bool(is_index):
            called = free[-1:]
        if called and state.task == "binary" and not given:
            column = frame[called[0]]
            if column.dtype.is_float() and (coded(column, state.classes) < 0).any():
                called, given = [], called
    if state.task == "regression":
        called, given = called or given[:1], []
    if not (called or given):
        raise InputError(
            f"Which of {listed(free) or 'its columns'} holds the predictions? "
            f"Name it with {option('prediction')} or {option('scores')}."
        )
    return next(iter(called), None), _by_class(given, state) if given else []


def _by_class(columns: list[str], state: State) -> list[str]:
    class_of = scored_class if len(columns) == 1 else named_class
    by_class = {class_of(it, state.classes): it for it in columns}
    is_agreed = state.settings.positive or conventional_positive(state.classes)
    if state.task == "binary" and is_agreed and list(by_class) == [None] and len(columns) == 1:
        return columns
    needed = state.classes[1:] if state.task == "binary" else state.classes
    if (lacking := [it for it in needed if it not in by_class]) or len(by_class) < len(columns):
        raise InputError(
            f"Scores need one column named after each of {listed(lacking or needed)}, such as "
            f"{quoted('probability_' + needed[0])}; there are {listed(columns)}."
        )
    return [by_class[it] for it in needed]


def _values(column: pl.Series, classes: Sequence[str], ids: pl.Series) -> Array:
    values = coded(column, classes)
    if len(bad := np.flatnonzero(values < 0 if classes else ~np.isfinite(values))):
        cell = column[int(bad[0])]
        raise InputError(
            f"{quoted(column.name)} is not {listed(classes, 'or') or 'a finite number'} in "
            f"{count(len(bad), 'row')}: for {quoted(ids[int(bad[0])])} it is "
            f"{'missing' if cell is None else quoted(cell)}. Mend them. The look was not spent."
        )
    return values
