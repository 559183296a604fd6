"""`heldout refit`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show


def refit(
    study: flags.StudyPath, /, *, jobs: flags.Cores = None, output: flags.OutputFlags | None = None
) -> int:
    """Fit a study's tested recipe on every labelled row. `predict` then uses that model."""
    return show(heldout.Study(study).refit(jobs=jobs), output)
