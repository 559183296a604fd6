"""The main job in one go, as `heldout run` does it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from heldout.core.errors import InputError, SealError
from heldout.core.wording import option, quoted
from heldout.metrics.requirements import parse_requirement
from heldout.models.candidates import candidates_from
from heldout.models.fitting import Workers
from heldout.study import ledger
from heldout.study.draft import draft
from heldout.study.results import Report
from heldout.study.settings import no_target
from heldout.study.study import Study
from heldout.tables.columns import find_column
from heldout.tables.formats import path_of
from heldout.tables.load import column_names, table_name
from heldout.tables.options import ReadOptions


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
    # Bad input must leave no study behind.
    candidates_from(models or None, drafted.state.task)
    for requirement in require:
        parse_requirement(requirement, drafted.state.task)
    study = Study.from_draft(drafted)
    report = study.select(models or None, require=() if test else require, **vars(workers))
    if not test or not (report.comparison and report.comparison.models[1:]):
        return report
    try:
        tested = study.test(require=require, jobs=workers.jobs)
    except SealError as refusal:
        return replace(report, refused=str(refusal))
    return replace(study.report(), test=tested, failures=report.failures, news=report.news)


def located(
    data: Any, folder: str | Path | None, target: str | None, reading: ReadOptions | None
) -> tuple[Path, Any]:
    """The study's folder and its table. `data` may be a study itself, which has its own table."""
    path = path_of(data)
    if path is not None and (path / ledger.FILE).is_file():
        if folder is not None and Path(folder).resolve() != path.resolve():
            raise InputError(f"{quoted(path)} is a study itself. Leave out {option('study')}.")
        return path, None
    if folder is not None:
        return Path(folder), data
    columns = column_names(data, reading)
    if target is None:
        raise no_target(columns)
    safe = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", find_column(columns, target, "target").strip())
    return Path(f"{table_name(data)}.{safe[:40]}.heldout"), data
