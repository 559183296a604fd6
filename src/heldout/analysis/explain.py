"""`heldout.explain`: where any framework's predictions go wrong, from the features beside them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from heldout.analysis.explanation import Explanation
from heldout.core.errors import InputError
from heldout.core.names import Names, TaskName, as_list
from heldout.core.wording import count, listed, option
from heldout.data.ids import id_columns
from heldout.files.columns import find_column
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.metrics.columns import Columns, OutputColumns, is_column_list
from heldout.metrics.interpret import interpret
from heldout.metrics.score import score

_COMPARED_ROWS = 5_000


def explain(
    truth: Any,
    prediction: Any = None,
    *,
    scores: Any = None,
    data: Any = None,
    task: TaskName | None = None,
    positive: object = None,
    classes: Sequence[object] | None = None,
    threshold: float | str | None = None,
    costs: str | Sequence[float] | None = None,
    weight: Any = None,
    group: Any = None,
    by: Any = None,
    id: Any = None,
    drop: Names = (),
    level: float = 0.95,
    require: str | Iterable[str] = (),
    reading: ReadOptions | None = None,
) -> Explanation:
    """Find the segments where predictions are weak, and the most confident mistakes.

    The arguments are those of `score`, and these.

    Parameters
    ----------
    data
        The features, as a table or a path, with a row for each prediction. Rules are made of all
        its columns that play no other part.
    id
        The column that names the rows. One that looks like an id is used unless given.
    drop
        Columns to leave out of the search, such as those worked out from the truth.

    Examples
    --------
    >>> age = list(range(20, 70)) * 4
    >>> said = [int(years > 60) for years in age]
    >>> explain([0] * 200, said, data={"age": age}).segments[0].rule
    'age > 60'
    """
    if data is None or truth is None or (prediction is None and scores is None):
        raise InputError(
            f"Give {option('truth')} with {option('prediction')} or {option('scores')}, in or "
            "beside a table of the features."
            + f" That table goes in {option('data')}."
            * (data is None)
        )
    if level is None:
        raise InputError(f"Explanations always have intervals. Leave out {option('level')}.")
    keys = [truth, prediction, group, id, *(by if is_column_list(by) else [by])]
    table = load(data, reading, labels=[name for name in keys if isinstance(name, str)])
    frame = table.frame
    shared: dict[str, Any] = {"task": task, "positive": positive, "classes": classes}
    asked: dict[str, Any] = {"threshold": threshold, "costs": costs, "by": by, "require": require}
    whole = score(
        truth,
        prediction,
        scores=scores,
        data=frame,
        weight=weight,
        group=group,
        level=level,
        **shared,
        **asked,
    )
    columns = Columns(frame)
    actual, output = columns.filled(truth, "truth"), columns.output(prediction, scores)
    if frame.height != len(actual):
        raise InputError(
            f"The table has {count(frame.height, 'row')}, but the truth has {len(actual):,}. "
            "Give the features of each row that was predicted."
        )
    weights, groups = columns.weights(weight), columns.groups(group)
    (predictions,), _ = interpret(actual, [output], weights=weights, groups=groups, **shared)
    if cut := whole.threshold:
        predictions = replace(predictions, prediction=predictions.given_scores >= cut.value)
    if not predictions.offers("prediction"):
        raise InputError(
            "The scores are not probabilities, so they do not say which rows are mistakes. "
            f"Give a {option('threshold')}."
        )
    roles = {"weight": weight, "group": group, "id": id}
    named = {role: columns.column(it, role) for role, it in roles.items() if it is not None}
    used = [it for it in (actual, output.prediction, *output.scores) if it is not None]
    gone = [find_column(frame.columns, name, "drop") for name in as_list(drop)]
    gone += _copies(frame, [*used, *named.values()])
    restated = [it.name for it in frame.drop(gone) if _restates(it, actual, output, whole.classes)]
    features = frame.drop(*gone, *restated)
    # Among few columns most rows look like copies, and without those any category would be an id.
    ids = [name for name in id_columns(features) if frame[name].n_unique() > frame.height / 2]
    features = features.drop(ids)
    names = named.get("id", frame[ids[0]] if ids else None)
    notes = [*map(str, table.notes), "Importance needs the model itself, so only a study has it."]
    if ids:
        notes.append(f"Left out of the search as row ids: {listed(ids)}.")
    if restated:
        notes.append(f"Left out as the truth or the model's output again: {listed(restated)}.")
    rows = np.arange(frame.height)
    if weights is not None:
        rows = rows[weights > 0]
        features, names = features[rows], None if names is None else names[rows]
    result = Explanation.of(actual.name, predictions, whole, features, rows + 1, names)
    return replace(result, notes=tuple(notes))


def _restates(
    column: pl.Series, truth: pl.Series, output: OutputColumns, classes: Sequence[str]
) -> bool:
    """The true class under other labels, or the other class's probability."""
    if not classes:
        return False
    step = math.ceil(len(column) / _COMPARED_ROWS)
    if len(output.scores) == 1 and column.dtype.is_float() and output.scores[0].dtype.is_float():
        gaps = (column.gather_every(step) + output.scores[0].gather_every(step) - 1).abs()
        if (gaps < 1e-3).fill_null(False).all():  # files round their numbers
            return True
    if column.head(_COMPARED_ROWS).n_unique() > len(classes):
        return False
    pairs = pl.DataFrame({"own": column, "truth": truth}).n_unique()
    return 1 < pairs == column.n_unique() == truth.n_unique()


def _copies(frame: pl.DataFrame, used: Sequence[pl.Series]) -> list[str]:
    """The columns that hold what was already given, by name or as values."""
    return [
        column.name
        for column in frame
        if any(column.head(20).equals(it.head(20)) and column.equals(it) for it in used)
    ]
