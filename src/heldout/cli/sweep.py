"""`heldout sweep`."""

from pathlib import Path

import heldout
from heldout.cli import flags
from heldout.cli.output import show, write_report


def sweep(
    data: flags.DataOrStudy,
    /,
    *,
    model: str,
    vary: str,
    settings: flags.StudyFlags | None = None,
    study: flags.StudyFolder = None,
    jobs: flags.Cores = None,
    scheduler: flags.Scheduler = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Plot training and validation error against a model's setting or the number of rows.

    Parameters
    ----------
    model
        linear, boosting, forest, polynomial or module:object.
    vary
        rows, or a parameter and its values: degree=1..18, alpha=0.01..100.0, max_depth=2,5,None.
    """
    from heldout.cli.progress import fitting_progress
    from heldout.study.report import REPORT_FILE

    with fitting_progress() as progress:
        result = heldout.sweep(
            data,
            model=model,
            vary=vary,
            study=study,
            reading=reading,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            **flags.given(settings),
        )
    if result.study and (Path(result.study) / REPORT_FILE).exists():
        write_report(heldout.Study(result.study).report())  # it would show an old leaderboard
    return show(result, output)
