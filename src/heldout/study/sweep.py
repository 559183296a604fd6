"""`sweep`: a curve in one call, in the same study as `run`."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from heldout.models.fitting import Progress, Workers
from heldout.selection.sweep import Sweep
from heldout.study.curves import Vary, settings_of
from heldout.study.draft import draft
from heldout.study.run import located
from heldout.study.study import Study
from heldout.tables.formats import path_of
from heldout.tables.options import ReadOptions


def sweep(
    data: Any,
    *,
    model: Any,
    vary: Vary,
    study: str | Path | None = None,
    reading: ReadOptions | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Sweep:
    """Training and validation error against a model's parameter, or against the number of rows.

    Parameters
    ----------
    data
        A frame, a file or a study's folder.
    model
        A built-in name such as "polynomial", or a scikit-learn-compatible estimator.
    vary
        `{"degree": range(1, 19)}`, `"degree=1..18"`, or `"rows"` for the learning curve.
    study
        The study that counts the settings as candidates. A file has its usual one; a frame is
        swept in a study that is not kept.
    **settings
        `target` and the other settings of `Study`.
    """
    Workers(jobs)
    with ExitStack() as stack:
        is_kept = study is not None or path_of(data) is not None
        study = study if is_kept else stack.enter_context(tempfile.TemporaryDirectory())
        drafted = draft(*located(data, study, settings.get("target"), reading), settings, reading)
        settings_of(model, vary, drafted.state.task)  # bad input leaves no study behind
        found = Study.from_draft(drafted).sweep(
            model, vary, jobs=jobs, scheduler=scheduler, progress=progress
        )
    return found if is_kept else replace(found, study=None)
