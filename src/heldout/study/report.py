"""A study as it stands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from heldout.analysis.backtest import Backtest
from heldout.analysis.diagnosis import Diagnosis, diagnose_leaderboard
from heldout.analysis.explanation import Explanation
from heldout.checks.finding import Finding, gravest_first
from heldout.core.names import TaskName
from heldout.core.result import Result
from heldout.core.wording import Note, count, listed
from heldout.data.parts import TEST
from heldout.data.task import TASKS
from heldout.data.words import is_prose
from heldout.experiment.leaderboard import Leaderboard
from heldout.experiment.nested import Nested, nested
from heldout.experiment.sizing import says_little
from heldout.metrics.comparison import Comparison
from heldout.metrics.result import Score
from heldout.metrics.tails import caution
from heldout.models.builtin import BASELINE
from heldout.study import register
from heldout.study.candidates import leaderboard, lost_metric
from heldout.study.explaining import explanation, stored_importances
from heldout.study.final_test import Asked, FinalTest, replay
from heldout.study.in_use import in_use
from heldout.study.questions import Question, Questions, read_questions, standing_findings
from heldout.study.records import Look, SplitInForce, State, series_of
from heldout.study.revision import Revision
from heldout.study.store import Store

REPORT_FILE = "report.html"


@dataclass(frozen=True, repr=False)
class Report(Result):
    """A study as it stands.

    Attributes
    ----------
    comparison, diagnosis, validation
        The ranking, the fit verdicts and the leader's full score, all on validation rows. None
        while no candidate stands.
    nested
        Where no row is held out: the score of the whole choice, which is then the result.
    caution
        That heavy tails may defeat the leader's validation interval.
    candidates
        Each one's `class` and `params`, by name.
    small_test
        Whether the test part is so small that a split of 100/0 may serve better.
    questions
        What only the user can know, each with the leader's score under the other answer.
    tests
        Every look, oldest first. `test` is the one that the verdict rests on.
    built_in, encoded
        The candidates that are built-in models as they come, and the users' own that needed
        their columns turned into numbers, with the error that showed it.
    failures
        The error of each candidate that could not be fitted.
    news
        How this command changed the study's rows or split.
    """

    layout: ClassVar[str] = "run"

    study: str
    state: State
    findings: tuple[Finding, ...]
    questions: Questions
    comparison: Comparison | None
    diagnosis: Diagnosis | None
    validation: Score | None
    nested: Nested | None
    caution: Note | None
    candidates: Mapping[str, Mapping[str, Any]]
    small_test: bool
    unseen: Mapping[str, int]  # each class's rows that are validated in a fold that never saw it
    rivals: tuple[str, ...]  # the constant and the rules, the strongest first
    beats_baseline: bool  # the leader beats the strongest of them by more than noise
    series: str | None
    backtest: Backtest | None
    in_use: Look | None
    tests: tuple[FinalTest, ...]
    test: FinalTest | None
    history: tuple[tuple[str, str], ...]
    versions: Mapping[str, str]
    built_in: tuple[str, ...]
    unweighted: tuple[str, ...]  # the candidates whose `fit` takes no weights
    dropped_trials: int  # on these rows and folds
    encoded: Mapping[str, str | None]
    prose: tuple[str, ...]  # the features that hold sentences
    sources: tuple[str, ...]  # what `--models` would take to fit the candidates again
    looks_elsewhere: int  # other models that other studies scored on its test rows
    is_repeat: bool  # not tested here, but another study scored its leader on its test rows
    keys: frozenset[str]  # what a look at each standing candidate is recorded under
    failures: Mapping[str, str] = field(default_factory=dict)
    news: tuple[str, ...] = ()
    refused: str | None = None
    _explaining: Callable[[], Explanation] | None = field(default=None, compare=False)

    @cached_property
    def explanation(self) -> Explanation | None:
        """Where the leader fails and what it relies on, from validation rows."""
        return self._explaining() if self._explaining else None

    @property
    def path(self) -> Path:
        """Where the commands write the page."""
        return Path(self.study) / REPORT_FILE

    @property
    def task(self) -> TaskName:
        return self.state.task

    @property
    def rows(self) -> int:
        return self.state.rows

    @property
    def split(self) -> SplitInForce:
        return self.state.split

    @property
    def open_questions(self) -> tuple[Question, ...]:
        """Suspect columns that `drop` or `accept` has yet to settle."""
        return self.questions.suspects

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The few columns that the score rests on, the strongest first."""
        return self.questions.reliance.columns

    @property
    def notes(self) -> list[Note]:
        """How the table was read and split."""
        if not (self.unseen and self.comparison):
            return self.state.notes
        rows = count(sum(self.unseen.values()), "validation row")
        unseen = (
            f"Some training folds have no row of {listed(self.unseen, 'or')}, so no model can "
            f"predict {rows}. Such a class gets the probability of one training row in place of 0, "
            "which would swamp log loss."
        )
        return [*self.state.notes, unseen]

    @property
    def selected(self) -> str | None:
        return self.comparison.best if self.comparison else None

    @property
    def rival(self) -> str | None:
        """The constant or the rule to beat."""
        return next(iter(self.rivals), None)

    @property
    def has_candidates(self) -> bool:
        """Whether any model stands beside the baseline."""
        return self.comparison is not None and len(self.comparison.models) > len(self.rivals)

    @property
    def looks(self) -> int:
        """How often the study's own test rows have been scored."""
        return len(series_of([test.record for test in self.tests], None, self.state.since))

    @property
    def ok(self) -> bool:
        failed = bool(self.state.failed)
        scores = [self.validation, self.nested and self.nested.score, self.test]
        nothing_fitted = bool(self.failures) and not self.has_candidates
        return not (failed or self.refused or nothing_fitted) and all(
            score.ok for score in scores if score
        )

    def to_dict(self) -> dict[str, Any]:
        state = self.state
        results = {
            "comparison": self.comparison,
            "diagnosis": self.diagnosis,
            "validation": self.validation,
            "nested": self.nested,
            "backtest": self.backtest,
            "test": self.test,
        }
        return {
            "target": state.settings.target,
            "task": self.task,
            "classes": list(state.classes),
            "positive": TASKS[state.task](state.classes).positive,
            "weight": state.settings.weight,
            "calibrated": state.settings.calibrate,
            "dropped_trials": self.dropped_trials,
            "rows": self.rows,
            "rows_without_target": state.source.without_target,
            "features": list(state.features),
            "split": {**self.split.to_dict(), "seed": state.settings.seed},
            "findings": [finding.to_dict() for finding in self.findings],
            **self.questions.to_dict(),
            "selected": self.selected,
            "rival": self.rival,
            "series": self.series,
            "horizon": state.settings.horizon,
            "candidates": {name: dict(model) for name, model in self.candidates.items()},
            "caution": self.caution and str(self.caution),
            "small_test": self.small_test,
            **{name: result and result.to_dict() for name, result in results.items()},
            "explanation": self.explanation and self.explanation.findings(),
            "looks": self.looks,
            "looks_elsewhere": self.looks_elsewhere,
            "failures": dict(self.failures),
            "refused": self.refused,
            "notes": list(map(str, [state.target_note, *self.notes, *self.news])),
        }

    def to_frame(self) -> pl.DataFrame:
        if self.comparison is None or self.diagnosis is None:
            return pl.DataFrame(schema={"model": pl.String})
        fits = self.diagnosis.to_frame().select(
            "train", "validation", "gap", model="name", fit="verdict"
        )
        return self.comparison.to_frame().join(fits, on="model", maintain_order="left")


def read_report(store: Store, revision: Revision, require: Sequence[str] = ()) -> Report:
    """`require` is held against the leader's validation score, or else the nested one."""
    state, (board, entries) = revision.state, leaderboard(store, revision)
    by = state.settings.by
    tests = tuple(replay(store, look, Asked(by=by)) for look in store.looks())
    recipes = {name: entry.recipe for name, entry in entries.items() if entry.recipe}
    records, lost = {name: fit.record for name, fit in board.fits.items()}, lost_metric(board)
    versions = {
        name: at for record in records.values() for name, at in record.versions.items() if at
    }
    whole, validation, explaining = None, None, None
    if state.split.is_nested and records and board.best_model:
        whole = nested(board, _retired(store, board) + state.settings.tried, by, require)
    if records:
        best = board.comparison.best
        validation = board.score(best, by, () if whole and whole.score else require)
        if best != BASELINE:
            measured = stored_importances(store, board, best)
            explaining = partial(explanation, revision, board, best, validation, measured)
    # Once the test rows have moved on in time, the models that came since are the news.
    is_outgrown = bool(records) and 0 < len(tests) == state.since
    others, is_repeat = _looks_elsewhere(revision, tests, board)
    return Report(
        study=str(store.folder),
        state=state,
        findings=gravest_first(standing_findings(state)),
        questions=read_questions(store, revision, board),
        comparison=board.comparison if records else None,
        diagnosis=diagnose_leaderboard(board) if records else None,
        validation=validation,
        _explaining=explaining,
        nested=whole,
        caution=_caution(board) if records else None,
        candidates={name: record.model for name, record in records.items() if record.model},
        small_test=says_little(revision.snapshot.dataset),
        unseen=board.experiment.validated.unseen,
        rivals=tuple(board.rivals) if records else (),
        beats_baseline=bool(records) and board.beats(board.comparison.best, board.rival),
        series=revision.experiment.dataset.roles.series,
        backtest=Backtest.of(board, board.best_model) if records and board.best_model else None,
        in_use=in_use(store),
        tests=tests,
        test=tests[-1] if tests and not is_outgrown else None,
        history=tuple(store.history()),
        versions={"heldout": version("heldout"), **versions},
        built_in=tuple(n for n, r in recipes.items() if (r["source"], r["params"]) == (n, {})),
        unweighted=tuple(name for name, record in records.items() if record.unweighted),
        dropped_trials=_dropped_trials(store, board),
        encoded={
            name: record.encoded_because
            for name, record in records.items()
            if record.input_format == "encoded"
        },
        prose=tuple(
            name for name in state.features if is_prose(board.experiment.dataset.frame[name])
        ),
        sources=tuple(
            dict.fromkeys(r["source"] for name, r in recipes.items() if name not in board.rivals)
        ),
        looks_elsewhere=others,
        is_repeat=is_repeat,
        keys=frozenset(map(board.key, records)),
        news=(f"{lost} The usual one stands in.",) if lost else (),
    )


def _dropped_trials(store: Store, board: Leaderboard) -> int:
    experiment = board.experiment
    dropped = [entry.fit for entry in store.entries() if entry.fit and entry.fit.dropped_after]
    data = experiment.digest(experiment.dataset.features) if dropped else None
    return len({record.key for record in dropped if record.data == data})


def _retired(store: Store, board: Leaderboard) -> int:
    """The different models that were tried here, under any split, and no longer stand."""
    ever = {(entry.fit.identity, entry.fit.columns) for entry in store.entries() if entry.fit}
    return len(ever - {(fit.record.identity, fit.record.columns) for fit in board.fits.values()})


def _caution(board: Leaderboard) -> Note | None:
    leader = board.predictions(board.comparison.best)
    return caution(leader, board.metric, "validation rows", board.criterion.level)


def _looks_elsewhere(
    revision: Revision, tests: Sequence[FinalTest], board: Leaderboard
) -> tuple[int, bool]:
    """As the last look found; before any, as a test of the leader would, and if it would repeat."""
    if own := series_of([test.record for test in tests], None, revision.state.since):
        return own[-1].elsewhere, False
    dataset = revision.snapshot.dataset
    scored = register.models_scored(
        dataset.frame.filter(dataset.parts == TEST), revision.state.target
    )
    leader = board.key(board.comparison.best) if board.fits else None
    return register.others_before(scored, leader, set()), leader in scored
