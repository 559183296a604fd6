"""`heldout run`."""

from typing import Annotated

from cyclopts import Parameter

from heldout.cli import flags
from heldout.cli.output import show, warm_up_charts, write_report


def run(
    data: flags.DataOrStudy,
    /,
    *,
    settings: flags.StudyFlags | None = None,
    models: tuple[str, ...] = (),
    metric: str | None = None,
    threshold: str | None = None,
    tried: int | None = None,
    trials: int | None = None,
    calibrate: Annotated[bool | None, Parameter(negative="--no-calibrate")] = None,
    no_probe: bool = False,
    by: tuple[str, ...] = (),
    forget: tuple[str, ...] = (),
    require: flags.Require = (),
    test: bool = False,
    study: flags.StudyFolder = None,
    jobs: flags.Cores = None,
    scheduler: flags.Scheduler = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Audit, split, fit and compare models, and write a report.

    Parameters
    ----------
    models
        A model to try: linear, boosting, blend, forest, polynomial or module:object. Repeatable.
    metric
        The metric to rank by, or module:function. Remembered.
    threshold
        A number, or a rule tuned on validation: f1, youden, cost=1:5, recall>=0.9. Remembered.
    tried
        How many more models were tuned on these rows outside the study. Remembered.
    trials
        Draw so many settings from the space of each (model, space) pair, and race them.
    calibrate
        Mend every model's probabilities on validation, for the test too. Remembered.
    no_probe
        Do not diagnose a model by fitting it a step simpler and a step more flexible.
    by
        Also score each slice of this column; repeat it to cross columns. Remembered, until ''.
        --require 'recall>=0.8 in every slice' gates them all.
    forget
        Take back a remembered setting or option for reading, such as group. Repeatable.
    test
        Go on to score the leader on the test rows, once.
    """
    warm_up_charts()

    from heldout.cli.progress import fitting_progress
    from heldout.models.workers import Workers
    from heldout.study import commands

    given = {**flags.given(settings), "metric": metric, "threshold": threshold, "tried": tried}
    given |= {"calibrate": calibrate, "by": by, "forget": forget}
    names = [name.strip() for several in models for name in several.split(",")]
    with fitting_progress() as progress:
        workers = Workers(jobs, scheduler, progress)
        report = commands.run(
            data, study, given, reading, names, require, test, workers, trials, not no_probe
        )
    write_report(report)
    return show(report, output)
