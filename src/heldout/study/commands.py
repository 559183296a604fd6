"""`run` and `sweep`, which start from a table. Bad input leaves the study as it was, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from heldout.analysis.sweep import Sweep, SweepPlan, Vary
from heldout.core.errors import InputError, SealError
from heldout.core.wording import option
from heldout.files.formats import path_of
from heldout.files.options import ReadOptions
from heldout.models.workers import Progress, Workers
from heldout.study.entering import audited_sweep, checked_candidates
from heldout.study.report import Report
from heldout.study.revision import revise
from heldout.study.settings import check_requirements
from heldout.study.store import Store
from heldout.study.study import Study


def run(
    data: Any,
    folder: Path | None,
    settings: Mapping[str, Any],
    reading: ReadOptions | None,
    models: Sequence[str],
    require: Sequence[str],
    test: bool,
    workers: Workers,
    trials: int | None = None,
    probe: bool = True,
) -> Report:
    """With `test`, the requirements are held against the test and not against validation."""
    store, data = Store.beside(data, folder, settings.get("target"), reading)
    revision = revise(store, data, settings, reading)
    candidates = checked_candidates(store, revision, models or None, trials)
    check_requirements(require, revision.task, revision.state.settings.by)
    if test and not revision.state.split.sizes["test"]:
        raise InputError(
            f"This split has no test rows. Leave out {option('test')}, and give `test` new rows "
            f"with {option('data')} when you have some."
        )
    study = Study(store.folder, revision)
    report = study.select(candidates, probe=probe, require=() if test else require, **vars(workers))
    if not (test and report.has_candidates):
        return report
    try:
        tested = study.test(require=require, jobs=workers.jobs)
    except SealError as refusal:
        return replace(report, refused=str(refusal))
    return replace(study.report(), test=tested, failures=report.failures, news=report.news)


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
    workers, store = Workers(jobs, scheduler, progress), None
    if study is not None or path_of(data) is not None:
        store, data = Store.beside(data, study, settings.get("target"), reading)
    revision = revise(store, data, settings, reading)
    plan = SweepPlan.of(model, vary, revision.task)
    if store is None:
        return audited_sweep(plan.minimising(revision.deviance), revision, workers)[0]
    store.refuse_own_code(plan.model.source)
    return Study(store.folder, revision).sweep(plan.model, vary, **vars(workers))
