"""`heldout score`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import heldout
from heldout.cli import flags
from heldout.cli.output import show, table_writer

Truth = Annotated[str | None, Parameter(help="The column of true classes or amounts.")]
Weight = Annotated[str | None, Parameter(help="A column of importance or survey weights.")]
Classes = Annotated[
    tuple[str, ...],
    Parameter(help="The class of each column of scores, where their names do not say. Repeatable."),
]


def score(
    file: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    truth: Truth = None,
    prediction: str | None = None,
    score: tuple[str, ...] = (),
    counts: str | None = None,
    task: flags.TaskFlag = None,
    positive: flags.Positive = None,
    classes: Classes = (),
    threshold: str | None = None,
    costs: str | None = None,
    weight: Weight = None,
    group: flags.GroupFlag = None,
    by: tuple[str, ...] = (),
    metric: tuple[str, ...] = (),
    level: flags.Level = 0.95,
    require: flags.Require = (),
    thresholds: Path | None = None,
    force: bool = False,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Metrics with intervals for any model's predictions.

    Parameters
    ----------
    file
        The table of truth and predictions.
    prediction
        The column of predicted classes or amounts.
    score
        The column of the positive class's probabilities or scores; or repeat it for each class.
    counts
        TP,FP,FN,TN, instead of a file.
    threshold
        The score from which a row is positive, or a rule: f1, youden, cost=1:5, 'precision>=0.9'
        or 'recall>=0.9'.
    costs
        What a false positive and a false negative cost, such as 1:5. Says whether the model beats
        flagging everyone or no one.
    by
        Also score each slice of this column, with numbers in bands; repeat it to cross columns.
        --require 'recall>=0.8 in every slice' gates them all.
    metric
        Show only this metric; module:function for your own. Repeatable.
    thresholds
        Write the metrics at every threshold to this table.
    force
        Replace the file at --thresholds.
    """
    if file is None and counts is None:
        raise heldout.InputError("Give a file of predictions, or --counts TP,FP,FN,TN. See --help.")
    write = table_writer(thresholds, force, file) if thresholds else None
    result = heldout.score(
        truth,
        prediction,
        scores=score or None,
        data=file,
        counts=counts,
        task=task,
        positive=positive,
        classes=classes or None,
        threshold=threshold,
        costs=costs,
        weight=weight,
        group=group,
        by=list(dict.fromkeys(by)) or None,
        metrics=metric or None,
        level=level,
        require=require,
        reading=reading,
    )
    if write:
        write(result.thresholds())
    return show(result, output)
