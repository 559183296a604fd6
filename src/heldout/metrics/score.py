"""`heldout.score`: metrics with intervals for any model's predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.core.errors import InputError
from heldout.core.names import TaskName, as_list
from heldout.core.wording import option
from heldout.data.task import Binary
from heldout.files.options import ReadOptions
from heldout.metrics.columns import Columns, is_column_list, is_names
from heldout.metrics.costs import Costs, parse_costs
from heldout.metrics.evaluate import evaluate
from heldout.metrics.interpret import interpret
from heldout.metrics.predictions import Predictions
from heldout.metrics.remarks import reversal
from heldout.metrics.result import Score, Threshold
from heldout.metrics.slices import banding_notes
from heldout.metrics.thresholds import choose_threshold, costs_of, parse_rule

_MOST_COUNTED = 10**14


def score(
    truth: Any = None,
    prediction: Any = None,
    *,
    scores: Any = None,
    data: Any = None,
    counts: Sequence[int] | str | None = None,
    task: TaskName | None = None,
    positive: object = None,
    classes: Sequence[object] | None = None,
    threshold: float | str | None = None,
    costs: str | Sequence[float] | None = None,
    weight: Any = None,
    group: Any = None,
    by: Any = None,
    metrics: Any = None,
    level: float | None = 0.95,
    require: str | Iterable[str] = (),
    reading: ReadOptions | None = None,
) -> Score:
    """Measure predictions against the truth, each metric with its interval and baseline.

    Every column may be given as values (a list, NumPy, pandas, Polars or Arrow), matched by
    position, or as the name of a column of `data`.

    Parameters
    ----------
    truth
        The true classes or amounts.
    prediction
        The predicted classes or amounts.
    scores
        Probabilities, or any numbers that rise with a class: the positive class's, or a column a
        class. Named columns are matched to classes by name, and others in sorted order.
    data
        A table or a path.
    counts
        (TP, FP, FN, TN), instead of any rows.
    task
        "binary", "multiclass" or "regression". Guessed unless given.
    positive
        The positive one of two classes.
    classes
        The classes of the columns of `scores`, in order.
    threshold
        The score from which a row is called positive (0.5 for probabilities), or a rule for
        choosing it: "f1", "youden", "cost=1:5", "precision>=0.9" or "recall>=0.9".
    costs
        What a false positive and a false negative cost, as "1:5" or a pair. The result then says
        whether the model beats flagging everyone or no one. A "cost=1:5" threshold implies them.
    weight
        Importance or survey weights.
    group
        Rows that belong together, such as a patient's. Intervals treat each group as one unit.
    by
        Also score each slice of this column, and say which differ beyond chance. Numbers are cut
        into bands. Several columns, as names or a table, are crossed.
    metrics
        Names or `@heldout.metric` functions. By default, all that the input can give.
    level
        The intervals' confidence level; None skips them.
    require
        Conditions such as "recall>=0.8". The result's `ok` is whether whole intervals meet them.
        "recall>=0.8 in every slice" must hold in each slice too.
    reading
        How to read `data`, where it is a file.

    Examples
    --------
    >>> score([0, 0, 1, 1], scores=[0.1, 0.6, 0.4, 0.9])["roc_auc"].value
    0.75
    """
    cut, slicer, notes = None, None, list[str]()
    prices = costs_of(threshold) if costs is None else parse_costs(costs)
    if counts is not None:
        others = (truth, prediction, scores, data, threshold, weight, group, by, positive, classes)
        if any(other is not None for other in others):
            raise InputError(f"{option('counts')} stands in for all rows. Give it or them.")
        predictions = _from_counts(counts)
    elif truth is None or (prediction is None and scores is None):
        raise InputError(
            f"Give {option('truth')} with {option('prediction')} or {option('scores')}; "
            f"or give {option('counts')}, as TP,FP,FN,TN."
        )
    else:
        score_names = scores if is_names(scores) else [scores]
        by_names = by if is_column_list(by) else [by]
        labels, others = [truth, prediction, group, *by_names], (*score_names, weight)
        columns = Columns.read(data, reading, labels, others, classes=[truth, prediction])
        (predictions,), notes = interpret(
            columns.filled(truth, "truth"),
            [columns.output(prediction, scores)],
            task=task,
            positive=positive,
            classes=classes,
            weights=(weights := columns.weights(weight)),
            groups=columns.groups(group),
        )
        notes += map(str, columns.notes)
        if by is not None:
            slicer = columns.table(by, "by")
            slicer = slicer if weights is None else slicer.filter(weights > 0)
            notes += banding_notes(slicer)
        del columns  # a long table's columns are not needed beside the sample's
        predictions, cut = _at_threshold(predictions, threshold, prices)
        if predictions.scores is not None and metrics is None and not predictions.has_probabilities:
            notes.append(
                "The scores are not probabilities, so there is no log loss or Brier score."
            )
            if not predictions.offers("prediction"):
                notes.append(f"For accuracy, precision and the like, give {option('threshold')}.")
    if prices and not (predictions.task.positive is not None and predictions.offers("prediction")):
        raise InputError(
            f"{option('costs')} needs two classes, and a way to tell which rows are flagged: "
            f"{option('prediction')}, probabilities, or scores with a {option('threshold')}."
        )
    result = evaluate(
        predictions,
        metrics=[metrics] if isinstance(metrics, str) or callable(metrics) else metrics,
        level=level,
        require=as_list(require),
        by=slicer,
        costs=prices,
        threshold=cut,
    )
    remarks = (*result.remarks, *reversal(predictions, result.metrics))
    return replace(result, remarks=remarks, notes=tuple(notes))


def _from_counts(counts: Sequence[int] | str) -> Predictions:
    try:
        cells = np.array(counts.split(",") if isinstance(counts, str) else counts, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        cells = np.zeros(0)
    whole = cells.shape == (4,) and (cells >= 0).all() and (cells == cells.round()).all()
    if not whole or not 0 < cells.sum() <= _MOST_COUNTED:
        raise InputError(
            f"{option('counts', counts)} must be four whole numbers, TP,FP,FN,TN: none negative, "
            f"and from 1 to {_MOST_COUNTED:.0e} in all."
        )
    truth, prediction = np.array([[1, 0, 1, 0], [1, 1, 0, 0]])
    return Predictions(
        Binary(("negative", "positive")), truth, prediction, weights=cells, counted=True
    )


def _at_threshold(
    predictions: Predictions, rule: float | str | None, costs: Costs | None
) -> tuple[Predictions, Threshold | None]:
    if rule is None:
        implied = (
            predictions.task.positive is not None
            and predictions.prediction is None
            and predictions.has_probabilities
        )
        if implied and costs:
            called, _ = _at_threshold(predictions, costs.threshold, None)
            return called, Threshold(costs.threshold, "where true probabilities would cost least")
        return predictions, Threshold(0.5, "the default") if implied else None
    value, parsed = choose_threshold(predictions, rule), parse_rule(rule)
    if predictions.prediction is not None:
        raise InputError(
            f"{option('threshold')} and {option('prediction')} both say which rows are positive. "
            "Give one of them."
        )
    scores = predictions.given_scores
    # A typed 0.7 means the 0.7 of the scores' own width; a chosen threshold is exact.
    narrow = parsed.kind == "fixed" and abs(value) < 1e38
    called = replace(predictions, prediction=scores >= (value if narrow else np.float64(value)))
    called.memory.update(predictions.memory)  # only the sorted scores so far, which are unchanged
    return called, Threshold(value, parsed.words, tuned=parsed.kind != "fixed")
