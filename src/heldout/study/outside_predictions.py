"""Predictions made elsewhere, joined to the test rows by their ids."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import count, listed, option, quoted
from heldout.data.digests import digest
from heldout.data.ids import id_columns
from heldout.data.parts import TEST
from heldout.data.task import Output, Task
from heldout.files.columns import find_column, folded
from heldout.files.labels import conventional_positive, label_text
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.metrics.classes import owners_of, read_output, scored_class
from heldout.metrics.columns import Columns
from heldout.study.entrants import Answer, Submission
from heldout.study.records import row_ids
from heldout.study.revision import Revision

_PREDICTION_NAMES = ("prediction", "predicted", "pred")
_SCORE_NAMES = ("score", "probability", "proba", "prob")


def outside_submission(
    revision: Revision,
    source: Any,
    reading: ReadOptions | None,
    name: str | None,
    prediction: str | None,
    scores: Sequence[str],
) -> Submission:
    """Everything that can be wrong with the file is found here, before the look."""
    (dataset, numbers), state, task = revision.snapshot, revision.state, revision.task
    id, is_test = state.settings.id, np.asarray(dataset.parts == TEST)
    ids = dataset.frame[id].filter(is_test) if id else row_ids(numbers[is_test])
    usual = [*_PREDICTION_NAMES, state.target]
    labels = [id, *([prediction, *usual] if task.classes else [])]
    like = dict.fromkeys(filter(None, [prediction, *usual]), state.target)
    has_words = dataset.frame.schema[state.target] == pl.String
    schema = revision.schema.applied_to({**(like if has_words else {}), ids.name: ids.name})
    table = load(source, reading, labels=labels, like=schema)
    frame, key = table.frame, find_column(table.frame.columns, ids.name)
    try:
        order = _order(label_text(frame[key]).fill_null("").alias(key), label_text(ids))
        if not (prediction or scores):
            free = [n for n in frame.columns if n != key and (n not in state.columns or n in usual)]
            prediction, scores = _guessed_columns(frame, free, usual, task)
        output = _output(
            frame, prediction, scores, task, is_agreed=state.settings.positive is not None
        )
    except InputError as error:
        raise InputError(f"{error} The look was not spent.") from None
    output = output.take(order)
    used = f"Read predictions from {listed(filter(None, [prediction, *scores]))}"
    if task.positive is not None and scores:
        used += f"; a high score means {quoted(task.positive)}"
    answer = Answer(output, notes=(*table.notes, f"{used}."))
    key = digest(*(values for values in output if values is not None))
    return Submission(name or table.name, key, lambda _: answer)


def _order(given: pl.Series, wanted: pl.Series) -> Array:
    """For each test row, the row of the file that has its id."""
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
            f"Beside the test rows, {quoted(given.name)} {' and '.join(said)}. Give one prediction "
            f"for each of the {count(len(wanted), 'test row')}."
        )
    return wanted.replace_strict(given, range(len(given)), return_dtype=pl.Int64).to_numpy()


def _guessed_columns(
    frame: pl.DataFrame, free: list[str], usual: Sequence[str], task: Task
) -> tuple[str | None, list[str]]:
    """The column of predictions and those of scores, by their names or as the only ones left."""

    def named(choices: Sequence[str]) -> list[str]:
        return [name for choice in choices for name in free if folded(name) == folded(choice)][:1]

    called = named(usual)
    scores = [name for name in free if scored_class(name, task.classes)] or named(_SCORE_NAMES)
    is_index = len(free) == 2 and free[0] == frame.columns[0] and id_columns(frame[free[:1]])
    if not (called or scores) and len(free) == 1 + bool(is_index):
        called = free[-1:]
    if not (called or scores):
        raise InputError(
            f"Which of {listed(free) or 'its columns'} holds the predictions? "
            f"Name it with {option('prediction')} or {option('scores')}."
        )
    are_fractions = called and frame[called[0]].dtype.is_float() and task.positive is not None
    if are_fractions and not scores and not task.is_known(task.encode(frame[called[0]])).all():
        return None, called
    return next(iter(called), None), scores


def _output(
    frame: pl.DataFrame,
    prediction: str | None,
    scores: Sequence[str],
    task: Task,
    *,
    is_agreed: bool,
) -> Output:
    """Read as `score` reads them, for a task that is already known."""
    if not task.classes:
        prediction, scores = prediction or scores[0], ()
    given = Columns(frame).output(prediction, list(scores) or None)
    is_agreed = is_agreed or conventional_positive(task.classes) is not None
    if len(scores) == 1 and not is_agreed and not scored_class(given.scores[0].name, task.classes):
        raise InputError(
            f"Which class does {quoted(scores[0])} score? Give a column named after each of "
            f"{listed(task.scored_classes)}, such as "
            f"{quoted('probability_' + task.scored_classes[0])}."
        )
    output = read_output(given, task, owners_of(given, task.classes, (), pl.Series()))
    # Their digest names the look, so it must not depend on how wide the file's numbers are.
    said, scored = (None if values is None else values.astype(float) for values in output)
    return Output(output.prediction if task.classes else said, scored)
