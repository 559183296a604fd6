"""`heldout explain`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show
from heldout.cli.score import Classes, Truth, Weight


def explain(
    data: flags.DataOrStudy,
    /,
    *,
    truth: Truth = None,
    prediction: str | None = None,
    score: tuple[str, ...] = (),
    task: flags.TaskFlag = None,
    positive: flags.Positive = None,
    classes: Classes = (),
    threshold: str | None = None,
    costs: str | None = None,
    weight: Weight = None,
    group: flags.GroupFlag = None,
    id: str | None = None,
    drop: tuple[str, ...] = (),
    by: tuple[str, ...] = (),
    level: flags.Level = 0.95,
    require: flags.Require = (),
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Say where a model fails, what it relies on, and whether its numbers can be acted on."""
    result = heldout.explain(
        truth,
        prediction,
        scores=score or None,
        data=data,
        task=task,
        positive=positive,
        classes=classes or None,
        threshold=threshold,
        costs=costs,
        weight=weight,
        group=group,
        id=id,
        drop=drop,
        by=list(dict.fromkeys(by)) or None,
        level=level,
        require=require,
        reading=reading,
    )
    return show(result, output)
