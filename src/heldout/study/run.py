"""The main job in one go, as `heldout run` does it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from heldout.core.errors import SealError
from heldout.files.options import ReadOptions
from heldout.metrics.requirements import parse_requirement
from heldout.models.workers import Workers
from heldout.study.draft import draft
from heldout.study.folder import located
from heldout.study.results import Report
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
) -> Report:
    """With `test`, the requirements are held against the test and not against validation."""
    drafted = draft(*located(data, folder, settings.get("target"), reading), settings, reading)
    for requirement in require if test else ():  # a typo is refused before any fit
        parse_requirement(requirement, drafted.state.task)
    study = Study._from_draft(drafted)
    report = study.select(models or None, require=() if test else require, **vars(workers))
    if not (test and report.has_candidates):
        return report
    try:
        tested = study.test(require=require, jobs=workers.jobs)
    except SealError as refusal:
        return replace(report, refused=str(refusal))
    return replace(study.report(), test=tested, failures=report.failures, news=report.news)
