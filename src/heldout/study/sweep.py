"""`sweep`: a curve in one call, in the same study as `run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from heldout.analysis.sweep import Sweep
from heldout.files.formats import path_of
from heldout.files.options import ReadOptions
from heldout.models.candidates import Candidate
from heldout.models.fitting import Outcome
from heldout.models.workers import Progress, Workers
from heldout.splits.rounds import Fold
from heldout.study.curves import Curve, Vary
from heldout.study.draft import draft, first_state
from heldout.study.folder import located
from heldout.study.preparation import prepared
from heldout.study.settings import tidied
from heldout.study.study import Study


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
        split and audited in the same way, but nothing is kept.
    **settings
        `target` and the other settings of `Study`.
    """
    workers = Workers(jobs, scheduler, progress)
    if study is not None or path_of(data) is not None:
        drafted = draft(*located(data, study, settings.get("target"), reading), settings, reading)
        return Study._from_draft(drafted).sweep(model, vary, **vars(workers))
    bench = prepared(*first_state(data, tidied(settings), reading))

    def fit(candidates: Sequence[Candidate], folds: Sequence[Fold] | None) -> list[Outcome]:
        found = bench.fit(candidates, bench.state.features, workers, folds)
        return sorted(found, key=lambda outcome: candidates.index(outcome.candidate))

    return Curve.of(model, vary, bench.state.task).swept(bench, fit)
