"""`heldout score`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group as HelpGroup
from cyclopts import Parameter

import heldout
from heldout.cli import flags
from heldout.cli.output import show, table_writer
from heldout.core.names import UnscoredRule

Truth = Annotated[
    str | None,
    Parameter(help="The column of true classes or amounts; with --value, of a few trusted grades."),
]
Weight = Annotated[str | None, Parameter(help="A column of importance or survey weights.")]
Classes = Annotated[
    tuple[str, ...],
    Parameter(help="The class of each column of scores, where their names do not say. Repeatable."),
]


@Parameter(name="*", group=HelpGroup("Items and runs", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ItemFlags:
    """What `score` and `compare` are told about items.

    Parameters
    ----------
    item
        The column that names each item: it pairs models, and an item's rows are its repeats.
        Repeat it if several columns do.
    run
        The column of training seeds or reruns; 'file' if each file is one; or '*' if a pattern's
        columns are.
    scale
        The lowest and the highest possible value, such as 1:5 or 0:inf.
    lower_is_better
        The values are losses, costs or times.
    unscored
        Let a requirement hold though items lack a score: skip them, or give them the worst score.
    """

    item: tuple[str, ...] = ()
    run: str | None = None
    scale: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    lower_is_better: bool = False
    unscored: UnscoredRule | None = None

    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"item": distinct(self.item)}


def distinct(names: tuple[str, ...]) -> list[str] | None:
    return list(dict.fromkeys(names)) or None


def score(
    file: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *more: str,
    truth: Truth = None,
    prediction: str | None = None,
    score: tuple[str, ...] = (),
    value: str | None = None,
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
    items: ItemFlags | None = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Metrics with intervals for predictions or per-item scores.

    Parameters
    ----------
    file
        The table of predictions or per-item scores; or a log of lm-evaluation-harness or Inspect,
        or a folder of them.
    more
        More files of the same model.
    prediction
        The column of predicted classes or amounts.
    score
        The column of the positive class's probabilities or scores; or repeat it for each class.
    value
        The column of per-item scores, instead of predictions.
    counts
        TP,FP,FN,TN, instead of a file.
    threshold
        The score from which a row is positive, or a rule: f1, youden, cost=1:5, 'precision>=0.9'
        or 'recall>=0.9'. For per-item scores, the pass mark.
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
    writers = [table_writer(thresholds, force, it) for it in (file, *more)] if thresholds else []
    result = heldout.score(
        truth,
        prediction,
        scores=score or None,
        data=(file, *more) if more else file,
        value=value,
        counts=counts,
        task=task,
        positive=positive,
        classes=classes or None,
        threshold=threshold,
        costs=costs,
        weight=weight,
        group=group,
        by=distinct(by),
        metrics=metric or None,
        level=level,
        require=require,
        reading=reading,
        **(items or ItemFlags()).keywords(),
    )
    if writers:
        writers[0](result.thresholds())
    return show(result, output)
