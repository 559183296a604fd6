"""`heldout.score`: metrics with intervals for any model's predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.core.errors import InputError
from heldout.core.names import TaskName, UnscoredRule, as_list
from heldout.core.wording import option
from heldout.data.task import Binary
from heldout.files.options import ReadOptions
from heldout.metrics.costs import parse_costs
from heldout.metrics.entries import Entries, read_entries
from heldout.metrics.evaluate import evaluate
from heldout.metrics.narrowing import narrowing
from heldout.metrics.predictions import Predictions
from heldout.metrics.remarks import reversal, unusual_grades
from heldout.metrics.request import Request
from heldout.metrics.result import Score
from heldout.metrics.thresholds import at_threshold, costs_of

_MOST_COUNTED = 10**14


def score(
    truth: Any = None,
    prediction: Any = None,
    *,
    scores: Any = None,
    data: Any = None,
    counts: Sequence[int] | str | None = None,
    value: Any = None,
    item: Any = None,
    run: Any = None,
    scale: str | Sequence[float] | None = None,
    lower_is_better: bool = False,
    unscored: UnscoredRule | None = None,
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
        The true classes or amounts. With `value`, trusted grades for a random few of the items.
    prediction
        The predicted classes or amounts.
    scores
        Probabilities, or any numbers that rise with a class: the positive class's, or a column a
        class. Named columns are matched to classes by name, and others in sorted order.
    data
        A table, a path or a list of paths. A log of lm-evaluation-harness or Inspect, or a folder
        of them, needs no other argument.
    counts
        (TP, FP, FN, TN), instead of any rows.
    value
        Per-item scores, instead of predictions: right or wrong, graded or unbounded.
    item
        What names an item. Its rows are repeats, and it counts once.
    run
        What names a training seed or a rerun. Intervals then allow for how runs differ. "*" takes
        the columns that a pattern matches as runs, and "file" the files.
    scale, lower_is_better
        The lowest and the highest possible value, as "1:5" or a pair; and the direction.
    unscored
        Items without a score are left out and named, and then no requirement holds. "skip"
        accepts that they are left out, and "worst" gives them the worst score.
    task
        "binary", "multiclass" or "regression". Guessed unless given.
    positive
        The positive one of two classes.
    classes
        The classes of the columns of `scores`, in order.
    threshold
        The score from which a row is called positive (0.5 for probabilities), or a rule for
        choosing it: "f1", "youden", "cost=1:5", "precision>=0.9" or "recall>=0.9". For per-item
        scores, the pass mark.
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
    >>> score(value=[1, 0, 1, 1, 1], item=["a", "a", "b", "b", "b"])["mean"].value
    0.75
    """
    cut, prices = None, costs_of(threshold) if costs is None else parse_costs(costs)
    if counts is not None:
        others = (truth, prediction, scores, data, threshold, weight, group, by, positive, classes)
        if any(other is not None for other in (*others, value, item, run, scale, unscored)):
            raise InputError(f"{option('counts')} stands in for all rows. Give it or them.")
        entries = Entries({"": _from_counts(counts)})
    else:
        entries = read_entries(
            Request(
                compared=False,
                data=data,
                reading=reading,
                truth=truth,
                prediction=prediction,
                scores=scores,
                value=value,
                item=item,
                run=run,
                weight=weight,
                group=group,
                by=by,
                task=task,
                positive=positive,
                classes=classes,
                threshold=threshold,
                scale=scale,
                lower_is_better=lower_is_better,
                unscored=unscored,
            )
        )
    (predictions,), notes = entries.models.values(), [*entries.notes]
    if counts is None:
        predictions, cut = at_threshold(predictions, None if entries.values else threshold, prices)
    if predictions.scores is not None and metrics is None and not predictions.has_probabilities:
        notes.append("The scores are not probabilities, so there is no log loss or Brier score.")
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
        by=entries.by,
        costs=prices,
        threshold=cut,
    )
    doubts = (*reversal(predictions, result.metrics), *unusual_grades(predictions))
    if cut and cut.tuned and predictions.runs:
        doubts += ("Each run's threshold was tuned on these rows, which flatters it.",)
    lacking = 0 if unscored else entries.lacking
    return replace(
        result,
        requirements=tuple(replace(check, unscored=lacking) for check in result.requirements),
        remarks=(*entries.remarks, *result.remarks, *doubts),
        notes=tuple(notes),
        values=entries.values,
        unscored=tuple(entries.unscored),
        narrowing=narrowing(predictions, entries.noise, level) if entries.values and level else {},
    )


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
