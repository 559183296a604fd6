"""`heldout compare`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show
from heldout.cli.score import Classes, ItemFlags, Truth, Weight, distinct


def compare(
    file: flags.Data,
    /,
    *more: str,
    truth: Truth = None,
    score: tuple[str, ...] = (),
    prediction: tuple[str, ...] = (),
    value: tuple[str, ...] = (),
    model: str | None = None,
    against: str | None = None,
    require: flags.Require = (),
    by: tuple[str, ...] = (),
    threshold: str | None = None,
    metric: str | None = None,
    tried: int | None = None,
    task: flags.TaskFlag = None,
    positive: flags.Positive = None,
    classes: Classes = (),
    weight: Weight = None,
    group: flags.GroupFlag = None,
    level: flags.Level = 0.95,
    items: ItemFlags | None = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Say which of several models wins and which tie.

    Parameters
    ----------
    more
        With several files, each is a model: a table, a harness's log or a folder of logs.
    score
        One model's column of scores; '*' for all other columns; or a pattern such as 'forest_*'
        for one model's column a class. Repeatable.
    prediction
        One model's column of predicted classes or amounts, or a pattern. Repeatable.
    value
        One model's column of per-item scores, or a pattern. Repeatable.
    model
        The column that names each row's model, in a long table.
    against
        The model to set the others against. --require 'difference>=-0.01' then gates on how much
        better they are.
    by
        Also give the differences in each slice of this column; repeat it to cross columns.
    threshold
        The score from which a row is positive, or a rule; for per-item scores, the pass mark.
    metric
        What to rank by; module:function for your own.
    tried
        How many models were tried on these rows in all, where some are not in the file.
    """
    result = heldout.compare(
        truth,
        prediction or None,
        scores=score or None,
        data=(file, *more) if more else file,
        value=value or None,
        model=model,
        against=against,
        require=require,
        by=distinct(by),
        threshold=threshold,
        metric=metric,
        tried=tried,
        task=task,
        positive=positive,
        classes=classes or None,
        weight=weight,
        group=group,
        level=level,
        reading=reading,
        **(items or ItemFlags()).keywords(),
    )
    return show(result, output)
