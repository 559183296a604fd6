"""What only the user can know, and the leader's validation score under the other answer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.analysis.shuffling import QUICK
from heldout.checks import reliance
from heldout.checks.evidence import Reliance
from heldout.checks.finding import SPLIT_CODES, Finding
from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.data.digests import digest
from heldout.data.keys import key_columns
from heldout.data.parts import TRAIN
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import FitRecord
from heldout.experiment.leaderboard import Leaderboard
from heldout.metrics.measure import measure
from heldout.models.builtin import BUILT_IN
from heldout.models.workers import Workers
from heldout.splits.resampling import Resampling
from heldout.splits.rows import Rows
from heldout.study.candidates import Candidates, leaderboard
from heldout.study.explaining import importances, stored_importances
from heldout.study.records import State
from heldout.study.revision import Revision
from heldout.study.store import Store

_SMALLEST_SHARE = 0.1  # of the rows, for validation


@dataclass(frozen=True)
class Question:
    """Columns that may not be known in time, and the leader's validation score without them."""

    columns: tuple[str, ...]
    blocking: bool
    without: Measured | None

    def to_dict(self) -> dict[str, Any]:
        without = self.without and self.without.to_dict()
        return {"columns": list(self.columns), "blocking": self.blocking, "without": without}


@dataclass(frozen=True)
class SplitQuestion:
    """A stricter split that may be the right one, and the leader's validation score under it."""

    finding: Finding
    estimate: Measured | None

    def to_dict(self) -> dict[str, Any]:
        options = {name: value for name, (value,) in self.finding.split_by.items()}
        estimate = self.estimate and self.estimate.to_dict()
        return {"code": self.finding.code, "options": options, "estimate": estimate}


@dataclass(frozen=True)
class Questions:
    """`without` is the leader's score without the columns of the `reliance`."""

    suspects: tuple[Question, ...]
    splits: tuple[SplitQuestion, ...]
    reliance: Reliance
    without: Measured | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "open_questions": [question.to_dict() for question in self.suspects],
            "stricter_splits": [question.to_dict() for question in self.splits],
            "rests_on": list(self.reliance.columns),
            "without_rests_on": self.without and self.without.to_dict(),
        }


def standing_findings(state: State) -> list[Finding]:
    """The findings, less those that the settings answer."""

    def is_answered(finding: Finding) -> bool:
        answers = {*state.settings.accept, *key_columns(state.settings.series, state.columns)}
        if finding.code == "id_column":
            answers.update(state.settings.drop)
        elif finding.status != "warning" or finding.code not in SPLIT_CODES:
            return False
        asked = finding.remedy.options.get("accept") if finding.remedy else None
        return bool(finding.columns) and answers.issuperset(asked or finding.columns)

    return [f for f in (*state.findings, *state.design_findings) if not is_answered(f)]


def read_questions(store: Store, revision: Revision, board: Leaderboard) -> Questions:
    """With the scores that `price_questions` has fitted."""
    state, experiment = revision.state, revision.experiment
    rests = _reliance(store, revision, board)
    return Questions(
        tuple(
            Question(columns, blocking, _leader_score(board, experiment, gone))
            for columns, blocking, gone in _suspects(state)
        ),
        tuple(
            SplitQuestion(finding, _leader_score(board, _stricter(revision, finding)))
            for finding in _split_doubts(state)
        ),
        rests,
        _leader_score(board, experiment, rests.columns, settled=True) if rests.columns else None,
    )


def price_questions(revision: Revision, candidates: Candidates, workers: Workers) -> None:
    """Fit the leader under each other answer."""
    (board, entries), state = leaderboard(candidates.store, revision), revision.state
    entry, record = entries[board.comparison.best], board.fits[board.comparison.best].record
    suspects = [] if record.is_rule else _suspects(state)  # a rule uses none of them
    others = [(board.experiment, gone, False) for _, _, gone in suspects]
    others += [(e, (), False) for f in _split_doubts(state) if (e := _stricter(revision, f))]
    # Every run asks this, so it waits for other questions, and spares a model that may take hours.
    if entry.recipe and entry.recipe["source"] in BUILT_IN and not record.is_rule:
        with suppress(InputError):
            importances(candidates, board, entry, workers, QUICK)
        if not _suspects(state):
            rests = _reliance(candidates.store, revision, board)
            others.append((board.experiment, rests.columns, True))
    workers = replace(workers, progress=None)  # it counts the candidates' fits, which have ended
    for experiment, gone, settled in others:
        rest = [name for name in record.columns if name not in gone]
        # A model given in another process cannot be fitted: its findings carry their own price.
        with suppress(InputError):
            identity = _identity(record, settled)
            if rest and experiment.cached(identity, rest) is None:
                leader = candidates.validated(board, entry, workers)
                leader = leader.with_params(record.tuned) if settled else leader
                experiment.fit([leader], workers, columns=rest, identity=identity)


def _identity(record: FitRecord, settled: bool) -> str:
    """A `settled` model keeps the parameters that it chose, which spares it tuning again."""
    return digest(record.identity, record.tuned) if settled and record.tuned else record.identity


def _reliance(store: Store, revision: Revision, board: Leaderboard) -> Reliance:
    """The leader's, once its importances are measured. Until then a quick model stands in."""
    if board.fits and board.fits[board.comparison.best].record.is_rule:
        return Reliance()
    measured = stored_importances(store, board, board.comparison.best) if board.fits else None
    if measured and measured.found:
        return reliance.of_importances(measured.found)
    return revision.quick_reliance


def _suspects(state: State) -> list[tuple[tuple[str, ...], bool, tuple[str, ...]]]:
    """The columns in question, whether they block the test, and the columns to price them without.

    A milder suspect is priced with the blocking ones gone too, or they would hide its effect.
    """
    grave, mild = (state.suspects(blocking=blocking) for blocking in (True, False))
    return [asked for asked in [(grave, True, grave), (mild, False, grave + mild)] if asked[0]]


def _split_doubts(state: State) -> list[Finding]:
    findings = standing_findings(state)
    return [f for f in findings if f.code in SPLIT_CODES and f.status == "warning"]


def _stricter(revision: Revision, finding: Finding) -> Experiment | None:
    """The train and validation rows split again as the finding suggests, if they can be."""
    experiment, settings = revision.experiment, revision.state.settings
    keys: dict[str, Any] = {"group": settings.group, "time": settings.time}
    keys |= {role: key for role, (key,) in finding.split_by.items() if role in keys}
    dataset = experiment.dataset
    roles = replace(dataset.roles, split_column=None, **keys)
    dataset = replace(dataset, roles=roles, places=None)
    held = max(_SMALLEST_SHARE, float(np.mean(dataset.parts != TRAIN)))
    resampling = Resampling(ratios=(1 - held, held, 0), folds=settings.folds, seed=settings.seed)
    try:
        dataset = dataset.in_blocks() if "split" in finding.split_by else dataset
        dataset = replace(dataset, parts=resampling.assign(Rows.of(dataset)).parts)
        stricter = Experiment.of(dataset, resampling, experiment.table)
    except InputError:
        return None
    stricter.cache = experiment.cache
    return stricter


def _leader_score(
    board: Leaderboard,
    experiment: Experiment | None,
    without: Sequence[str] = (),
    settled: bool = False,
) -> Measured | None:
    """The leader's score in this experiment, without some columns, if it has been fitted so."""
    if experiment is None or not board.fits:
        return None
    name = board.comparison.best
    record = board.fits[name].record
    if record.is_rule and without:
        return None
    columns = [column for column in record.columns if column not in without]
    fit = experiment.cached(_identity(record, settled), columns)
    if fit is None:
        return None
    alone = replace(board, experiment=experiment, fits={name: fit})
    return measure(alone.predictions(name), board.metric, board.criterion.level)
