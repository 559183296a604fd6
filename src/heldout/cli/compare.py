"""`heldout compare`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show
from heldout.cli.score import Classes, Truth, Weight


def compare(
    file: flags.Data,
    /,
    *,
    truth: Truth,
    score: tuple[str, ...] = (),
    prediction: tuple[str, ...] = (),
    metric: str | None = None,
    tried: int | None = None,
    task: flags.TaskFlag = None,
    positive: flags.Positive = None,
    classes: Classes = (),
    weight: Weight = None,
    group: flags.GroupFlag = None,
    level: flags.Level = 0.95,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Say which of several models wins and which tie.

    Parameters
    ----------
    score
        One model's column of scores; '*' for all other columns; or a pattern such as 'forest_*'
        for one model's column a class. Repeatable.
    prediction
        One model's column of predicted classes or amounts, or a pattern. Repeatable.
    metric
        What to rank by; module:function for your own.
    tried
        How many models were tried on these rows in all, where some are not in the file.
    """
    result = heldout.compare(
        truth,
        prediction or None,
        scores=score or None,
        data=file,
        metric=metric,
        tried=tried,
        task=task,
        positive=positive,
        classes=classes or None,
        weight=weight,
        group=group,
        level=level,
        reading=reading,
    )
    return show(result, output)
