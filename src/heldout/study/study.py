"""`Study`: the main job, from a table to a test score that is used once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from heldout.analysis.sweep import Sweep
from heldout.core.errors import InputError
from heldout.core.names import Names, as_list
from heldout.core.wording import option
from heldout.data.parts import TEST, TRAIN, VALIDATION
from heldout.data.task import Task
from heldout.files.options import ReadOptions
from heldout.metrics.registry import metric_name
from heldout.metrics.requirements import parse_requirement
from heldout.models.builtin import BASELINE
from heldout.models.candidates import CONSTANT, Candidate, candidates_from
from heldout.models.fitting import Outcome
from heldout.models.model import Model
from heldout.models.workers import Progress, Workers
from heldout.splits.rounds import Fold
from heldout.study import ledger
from heldout.study.curves import Curve, Vary
from heldout.study.draft import Draft, carried, draft
from heldout.study.entering import enter, fit_once
from heldout.study.final_model import FinalModels, chosen_name
from heldout.study.folder import refuse_own_code
from heldout.study.fresh_rows import fresh_rows
from heldout.study.leaderboard import Board
from heldout.study.looks import look, recalled
from heldout.study.outside_predictions import outside_submission
from heldout.study.predicting import predicted, standing
from heldout.study.records import Look
from heldout.study.reporting import left_out, read_report, suspects
from heldout.study.results import FinalTest, Report
from heldout.study.scoring import HeldRows
from heldout.study.settings import tidied
from heldout.study.snapshot import row_ids


class Study:
    """A folder that holds a table, its split, every model tried and every look at the test rows.

    Settings are remembered, so each need be given only once. With only `folder`, an existing
    study is opened as it is.

    Parameters
    ----------
    folder
        Where the study is kept.
    data
        A frame or a file. In an existing study, rows that it has seen keep their parts.
    target, task, positive
        The column to predict. The task and the positive class are worked out unless given.
    group, time, id
        Columns for rows that belong together, for their order, and for their names.
    split, split_column, ratios, gap, seed
        How to split, where the default will not do. Changing one clears the leaderboard.
    folds
        Cross-validate in this many folds, however large the validation part.
    drop, accept
        Columns that models may not use, and suspect ones that they may.
    reading
        How to read `data` if it is a file. The metric, threshold and level are `select`'s.

    Examples
    --------
    >>> study = Study("penguins.heldout", "examples/penguins.csv", target="species")
    >>> study.select().selected
    'linear'
    >>> study.test().look
    1
    """

    def __init__(
        self,
        folder: str | Path,
        data: Any = None,
        *,
        target: str | None = None,
        task: Task | None = None,
        positive: object = None,
        group: str | None = None,
        time: str | None = None,
        id: str | None = None,
        split: str | None = None,
        split_column: str | None = None,
        ratios: str | Sequence[float] | None = None,
        gap: str | float | None = None,
        folds: int | None = None,
        seed: int | None = None,
        drop: Names = (),
        accept: Names = (),
        reading: ReadOptions | None = None,
    ) -> None:
        given = {
            k: v for k, v in locals().items() if k not in ("self", "folder", "data", "reading")
        }
        self._begin(draft(Path(folder), data, given, reading))
        self._save()

    @classmethod
    def _from_draft(cls, drafted: Draft) -> "Study":
        """A study that is first written once a call's arguments have passed their checks."""
        study = cls.__new__(cls)
        study._begin(drafted)
        return study

    def _begin(self, drafted: Draft) -> None:
        self.folder, self._now, self._is_saved = drafted.folder, drafted, False
        self._news: tuple[str, ...] = ()
        self._models = FinalModels(self.folder)

    def select(
        self,
        models: Any = None,
        *,
        metric: object = None,
        threshold: str | float | None = None,
        level: float | None = None,
        drop: Names = (),
        accept: Names = (),
        require: Names = (),
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Fit candidates and rank them, with earlier ones, on validation. The test stays sealed.

        Parameters
        ----------
        models
            Built-in names, scikit-learn-compatible estimators, or a mapping of them by name. A
            pair `(model, {"alpha": [0.1, 1]})` stands for a grid. By default: linear, forest
            and boosting.
        metric, level
            What to rank by, and the level of the intervals. Both are remembered.
        threshold
            For two classes: a number, or a rule such as "f1" that is tuned on validation and then
            fixed for the test.
        drop, accept
            Answers to the audit's questions.
        require
            Conditions such as "recall>=0.8" on the leader's validation interval; see `ok`.
        jobs, scheduler, progress
            Cores to use, a Dask scheduler's address, and `progress(done, total, name)`.
        """
        workers, task = Workers(jobs, scheduler, progress), self._now.state.task
        candidates = candidates_from(models, task)
        for requirement in as_list(require):
            parse_requirement(requirement, task)
        metric = metric if metric is None or isinstance(metric, str) else metric_name(metric)
        self._admit(candidates)
        self._update(metric=metric, threshold=threshold, level=level, drop=drop, accept=accept)
        everyone = [CONSTANT, *(it for it in candidates if it.name != BASELINE)]
        outcomes = enter(self.folder, self._now.bench, everyone, workers)
        self._price_suspects(workers)
        failures = {it.candidate.name: it.error for it in outcomes if it.error}
        return replace(self.report(require=require), failures=failures)

    def sweep(
        self,
        model: Any,
        vary: Vary,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Sweep:
        """Training and validation error against one parameter, or against `"rows"`.

        `vary` is `{"degree": range(1, 19)}` or `"degree=1..18"`. Each setting joins the
        leaderboard as, say, `polynomial degree=5`.
        """
        workers = Workers(jobs, scheduler, progress)
        curve = Curve.of(model, vary, self._now.state.task)
        self._admit(curve.candidates)
        self._update()
        folder, bench = self.folder, self._now.bench

        def fit(candidates: Sequence[Candidate], folds: Sequence[Fold] | None) -> list[Outcome]:
            if curve.candidates:
                return enter(folder, bench, candidates, workers)
            return fit_once(folder, bench, candidates, bench.state.features, workers, folds)

        found = curve.swept(bench, fit)
        with ledger.opened(folder) as book:
            looks, board = book.looks(), Board.read(book, bench)
            reopened = [recalled(folder, book, it).warning for it in looks if it.number > 1]
        news, self._news = self._news, ()
        return replace(
            found,
            notes=(*news, *filter(None, reopened[-1:]), *found.notes),
            study=str(folder),
            is_sealed=bool(bench.state.split.sizes["test"]) and all(it.table for it in looks),
            beaten_by=curve.beaten_by(found.recommended, board),
        )

    def test(
        self,
        model: str | None = None,
        *,
        data: Any = None,
        predictions: Any = None,
        prediction: str | None = None,
        scores: Names = (),
        reopen: str | None = None,
        require: Names = (),
        reading: ReadOptions | None = None,
        jobs: int | None = None,
    ) -> FinalTest:
        """Refit the leader on train and validation, and score it on the test rows, once.

        Asking again for the same model replays the record; another model raises `SealError`.

        Parameters
        ----------
        model
            A name on the leaderboard, in place of the leader; or a name for `predictions`.
        data
            Rows that the study has never seen, to score on instead. They are a clean test.
        predictions, prediction, scores
            A table of predictions made elsewhere, with the test rows' ids; and its columns, where
            their names do not tell.
        reopen
            The reason for another look, after which every output says that it is not clean.
        require
            Conditions such as "recall>=0.8" on the whole interval; see `ok`.
        """
        self._update()
        state, bench = self._now.state, self._now.bench
        if predictions is not None and data is not None:
            raise InputError(f"Give {option('predictions')} or {option('data')}, not both.")
        if data is not None:
            held = fresh_rows(self.folder, bench, data, carried(state, reading), reopen)
        elif state.split.sizes["test"]:
            held = HeldRows(self._now.snapshot.of(TEST))
        else:
            raise InputError(f"This split has no test rows. Give new ones with {option('data')}.")
        if predictions is None:
            board = self._board()
            submission = self._models.submission(board, chosen_name(board, model), Workers(jobs))
        else:
            columns = prediction, as_list(scores)
            submission = outside_submission(state, held.data, predictions, reading, model, *columns)
        return look(self.folder, bench, held, submission, reopen, as_list(require))

    def report(self, *, require: Names = ()) -> Report:
        """The study as it stands. `to_html(path)` on it writes the report."""
        self._update()
        news, self._news = self._news, ()
        report = read_report(self.folder, self._now.bench, as_list(require))
        return replace(report, news=(*news, *report.news))

    @property
    def train(self) -> pl.DataFrame:
        """The training rows."""
        return self._now.bench.data.of(TRAIN).frame

    @property
    def validation(self) -> pl.DataFrame:
        """The validation rows."""
        return self._now.bench.data.of(VALIDATION).frame

    @property
    def test_features(self) -> pl.DataFrame:
        """The test rows without target or dropped columns, and with the id for `predictions`."""
        test, settings = self._now.snapshot.of(TEST), self._now.state.settings
        frame = test.frame.drop(self._now.state.withheld)
        return frame if settings.id else frame.with_columns(row_ids(test.numbers))

    @property
    def model(self) -> Model:
        """The final model: the one last tested or, before any test, the leader refitted."""
        return self.load_model()

    def load_model(self, trust: Names = ()) -> Model:
        """The final model. `trust` names the types of your own that loading it may use."""
        self._update()
        return self._models.final(self._board(), self._last_tested(), as_list(trust))

    def predict(
        self,
        data: Any,
        *,
        keep: Names = (),
        trust: Names = (),
        reading: ReadOptions | None = None,
        tell: Callable[[str], None] | None = None,
    ) -> pl.DataFrame:
        """The final model's `prediction` for each new row and its probabilities, after `keep`.

        `tell` is called with each remark on the model and the rows: pass `print` to see them.
        """
        model, now = self.load_model(trust), self._now
        reading = carried(now.state, reading)
        table, notes = predicted(model, now.bench.data.frame, data, as_list(keep), reading)
        if tell:
            for note in [standing(self._last_tested()), *notes]:
                tell(note)
        return table

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r}, target={self._now.state.settings.target!r})"

    def _update(self, **given: Any) -> None:
        """Apply new settings, and catch up with what other processes did to the study."""
        self._save()
        stored = ledger.as_json(ledger.stored_state(self.folder))
        if tidied(given) or stored != ledger.as_json(self._now.state):
            drafted = draft(self.folder, None, given)
            drafted.save()
            self._now, self._news = drafted, self._news + drafted.news

    def _save(self) -> None:
        if not self._is_saved:
            self._now.save()
            self._is_saved, self._news = True, self._now.news

    def _admit(self, candidates: Sequence[Candidate]) -> None:
        for candidate in candidates:
            refuse_own_code(self.folder, candidate.source)
            self._models.given[candidate.identity] = candidate

    def _last_tested(self) -> Look | None:
        with ledger.opened(self.folder) as book:
            return next((it for it in reversed(book.looks()) if it.trained_on), None)

    def _board(self) -> Board:
        with ledger.opened(self.folder) as book:
            return Board.read(book, self._now.bench)

    def _price_suspects(self, workers: Workers) -> None:
        """Fit the leader without the columns in question, to show its score both ways."""
        state = self._now.state
        if not suspects(state) or (best := (board := self._board()).comparison.best) == BASELINE:
            return
        try:
            leader = self._models.candidate(board, best)
        except InputError:  # given from Python earlier: the findings still carry their own price
            return
        for columns, _ in suspects(state):
            gone = left_out(state, columns)
            if rest := [name for name in board.fits[best].columns if name not in gone]:
                fit_once(self.folder, board.bench, [leader], rest, workers)
