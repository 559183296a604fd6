"""`heldout report`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show, warm_up_charts, write_report


def report(study: flags.StudyPath, /, *, output: flags.OutputFlags | None = None) -> int:
    """Show a study's state and write its report.html again."""
    warm_up_charts()
    result = heldout.Study(study).report()
    write_report(result)
    return show(result, output)
