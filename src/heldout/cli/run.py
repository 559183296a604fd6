"""`heldout run`."""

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
    by: tuple[str, ...] = (),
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
        A model to try: linear, forest, boosting, polynomial or module:object. Repeatable.
    metric
        The metric to rank by, or module:function. Remembered.
    threshold
        A number, or a rule tuned on validation: f1, youden, cost=1:5, recall>=0.9. Remembered.
    tried
        How many more models were tuned on these rows outside the study. Remembered.
    by
        Also score each slice of this column; repeat it to cross columns. Remembered, until ''.
        --require 'recall>=0.8 in every slice' gates them all.
    test
        Go on to score the leader on the test rows, once.
    """
    warm_up_charts()

    from heldout.cli.progress import fitting_progress
    from heldout.models.workers import Workers
    from heldout.study import commands

    given = {
        **flags.given(settings),
        "metric": metric,
        "threshold": threshold,
        "tried": tried,
        "by": by,
    }
    names = [name.strip() for several in models for name in several.split(",")]
    with fitting_progress() as progress:
        workers = Workers(jobs, scheduler, progress)
        report = commands.run(data, study, given, reading, names, require, test, workers)
    write_report(report)
    return show(report, output)
