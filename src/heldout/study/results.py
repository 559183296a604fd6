"""What a study returns: the state of its comparison, and its test."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from heldout.analysis.diagnosis import Diagnosis
from heldout.core.estimate import Measured, measured_from_dict
from heldout.core.finding import Finding
from heldout.core.result import Result
from heldout.core.wording import quoted
from heldout.data.task import Task
from heldout.metrics.comparison import Comparison
from heldout.metrics.result import Score
from heldout.study.records import Look, SplitFacts, State

REPORT_FILE = "report.html"


@dataclass(frozen=True, repr=False)
class FinalTest(Result):
    """A model's score on held-out rows. `test["roc_auc"]` is one metric.

    Attributes
    ----------
    replayed
        Nothing was scored now: this is the recorded result.
    lead
        The main metric minus the baseline's, row by row.
    series
        Every look at these rows, this one included.
    """

    layout: ClassVar[str] = "test"

    record: Look
    score: Score
    lead: Measured
    replayed: bool
    series: tuple[Look, ...]
    study: str

    @property
    def model(self) -> str:
        return self.record.model

    @property
    def look(self) -> int:
        return self.record.number

    @property
    def metrics(self) -> Mapping[str, Measured]:
        return self.score.metrics

    @property
    def ok(self) -> bool:
        return self.score.ok

    @property
    def first(self) -> Look | None:
        """The first look at these rows, where this is a later one."""
        return self.series[0] if self.look > 1 else None

    @property
    def warning(self) -> str | None:
        """What every output must say once the rows have been looked at more than once."""
        first, latest = self.series[0], self.record if self.look > 1 else self.series[-1]
        if latest.number == 1:
            return None
        before = measured_from_dict(first.metrics[first.metric])
        opening = "This is" if self.look > 1 else "These rows have since had"
        return (
            f"{opening} look {latest.number}: no longer a clean test (reopened because: "
            f"{latest.reason}). The first look gave {quoted(first.model)} {first.metric} {before}."
        )

    def __getitem__(self, metric: object) -> Measured:
        return self.score[metric]

    def to_dict(self) -> dict[str, Any]:
        first = self.first and {"model": self.first.model, "metrics": self.first.metrics}
        return {
            "model": self.model,
            "look": self.look,
            "replayed": self.replayed,
            "clean": self.first is None,
            "warning": self.warning,
            "doubts": list(self.record.doubts),
            "reason": self.record.reason,
            "first": first,
            "fresh_rows": self.record.table is not None,
            "metric": self.record.metric,
            "lead": self.lead.to_dict(),
            "trained_on": self.record.trained_on,
            "time": self.record.time,
            **self.score.to_dict(),
        }

    def to_frame(self) -> pl.DataFrame:
        return self.score.to_frame()


@dataclass(frozen=True)
class Question:
    """Columns that may not be known in time, and the leader's validation score without them."""

    columns: tuple[str, ...]
    blocking: bool
    without: Measured | None

    def to_dict(self) -> dict[str, Any]:
        without = self.without and self.without.to_dict()
        return {"columns": list(self.columns), "blocking": self.blocking, "without": without}


@dataclass(frozen=True, repr=False)
class Report(Result):
    """A study as it stands.

    Attributes
    ----------
    comparison, diagnosis, validation
        The ranking, the fit verdicts and the leader's full score, all on validation rows. None
        while no candidate stands.
    open_questions
        Suspect columns that `drop` or `accept` has yet to settle.
    tests
        Every look, oldest first. `test` is the one that the verdict rests on.
    built_in, encoded
        The candidates that are built-in models as they come, and the users' own that needed
        their columns turned into numbers.
    failures
        The error of each candidate that could not be fitted.
    news
        How this command changed the study's rows or split.
    """

    layout: ClassVar[str] = "run"

    study: str
    state: State
    findings: tuple[Finding, ...]
    open_questions: tuple[Question, ...]
    comparison: Comparison | None
    diagnosis: Diagnosis | None
    validation: Score | None
    beats_baseline: bool  # the leader, by more than noise
    tests: tuple[FinalTest, ...]
    test: FinalTest | None
    history: tuple[tuple[str, str], ...]
    versions: Mapping[str, str]
    built_in: tuple[str, ...]
    encoded: tuple[str, ...]
    prose: tuple[str, ...]  # the features that hold sentences
    sources: tuple[str, ...]  # what `--models` would take to fit the candidates again
    keys: frozenset[str]  # what a look at each standing candidate is recorded under
    failures: Mapping[str, str]
    news: tuple[str, ...] = ()
    refused: str | None = None

    @property
    def path(self) -> Path:
        """Where the commands write the page."""
        return Path(self.study) / REPORT_FILE

    @property
    def task(self) -> Task:
        return self.state.task

    @property
    def rows(self) -> int:
        return self.state.rows

    @property
    def split(self) -> SplitFacts:
        return self.state.split

    @property
    def selected(self) -> str | None:
        return self.comparison.best if self.comparison else None

    @property
    def has_candidates(self) -> bool:
        """Whether any model stands beside the baseline."""
        return self.comparison is not None and len(self.comparison.models) > 1

    @property
    def looks(self) -> int:
        """How often the study's own test rows have been scored."""
        return sum(test.record.table is None for test in self.tests)

    @property
    def ok(self) -> bool:
        failed = bool(self.state.failed)
        scores = [self.validation, self.test]
        nothing_fitted = bool(self.failures) and not self.has_candidates
        return not (failed or self.refused or nothing_fitted) and all(it.ok for it in scores if it)

    def to_dict(self) -> dict[str, Any]:
        state = self.state
        results = {
            "comparison": self.comparison,
            "diagnosis": self.diagnosis,
            "validation": self.validation,
            "test": self.test,
        }
        return {
            "target": state.settings.target,
            "task": self.task,
            "classes": list(state.classes),
            "positive": state.classes[1] if self.task == "binary" else None,
            "rows": self.rows,
            "rows_without_target": state.source.without_target,
            "features": list(state.features),
            "split": {**self.split.to_dict(), "seed": state.settings.seed},
            "findings": [finding.to_dict() for finding in self.findings],
            "open_questions": [question.to_dict() for question in self.open_questions],
            "selected": self.selected,
            **{name: result and result.to_dict() for name, result in results.items()},
            "looks": self.looks,
            "failures": dict(self.failures),
            "refused": self.refused,
            "notes": [state.target_note, *state.notes, *self.news],
        }

    def to_frame(self) -> pl.DataFrame:
        if self.comparison is None or self.diagnosis is None:
            return pl.DataFrame(schema={"model": pl.String})
        fits = self.diagnosis.to_frame().select(
            "train", "validation", "gap", model="name", fit="verdict"
        )
        return self.comparison.to_frame().join(fits, on="model", maintain_order="left")
