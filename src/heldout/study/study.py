"""`Study`: the main job, from a table to a test score that is used once."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from heldout.analysis.explanation import Explanation
from heldout.analysis.ranges import Ranges
from heldout.analysis.shuffling import THOROUGH
from heldout.analysis.sweep import Sweep, SweepPlan, Vary
from heldout.checks.finding import Finding
from heldout.checks.new_rows import Comparer
from heldout.core.errors import InputError, StudyError
from heldout.core.names import Names, TaskName, as_list
from heldout.core.wording import option, quoted
from heldout.data.parts import TEST, TRAIN, VALIDATION
from heldout.experiment.probes import fit_and_probe
from heldout.files.load import open_table
from heldout.files.options import ReadOptions
from heldout.metrics.registry import metric_name
from heldout.models.model import Model
from heldout.models.workers import Progress, Workers
from heldout.study.candidates import Candidates, chosen_name, leaderboard
from heldout.study.entering import audited_sweep, checked_candidates, with_rivals
from heldout.study.entrants import Entrants
from heldout.study.explaining import (
    explanation,
    importances,
    validation_table,
)
from heldout.study.final_test import Asked, FinalTest, replay
from heldout.study.in_use import in_use, said_of
from heldout.study.outside_predictions import outside_submission
from heldout.study.predicting import check_interval, held_out, predict_rows, validation_errors
from heldout.study.questions import price_questions
from heldout.study.records import row_ids, series_of
from heldout.study.refit import Refit, refit
from heldout.study.report import Report, read_report
from heldout.study.revision import Revision, revise
from heldout.study.scoring import doubts
from heldout.study.seal import look
from heldout.study.settings import SETTINGS, check_requirements, tidied
from heldout.study.store import Store
from heldout.study.testing import Testing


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
    weight
        A column of how much each row counts, in every fit and score. With an exposure, the
        target may be a ratio of two columns: `target="claims/exposure", weight="exposure"`.
    series, horizon
        Under a split by time: the column that says which rows continue one another, such as a
        store, and how long before each row its forecast is made, such as "4w".
    baseline
        A column of your own rule's predictions, which the models must beat too.
    split, split_column, ratios, gap, seed
        How to split, where the default will not do. Changing one clears the leaderboard.
        `ratios="100/0"` holds out no test rows, and gives a nested estimate instead.
    folds
        Cross-validate in this many folds, however large the validation part.
    drop, accept
        Columns that models may not use, and suspect ones that they may.
    forget
        Remembered settings or options for reading to take back, such as "group".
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
        task: TaskName | None = None,
        positive: object = None,
        group: str | None = None,
        time: str | None = None,
        id: str | None = None,
        weight: str | None = None,
        series: str | None = None,
        horizon: str | float | None = None,
        baseline: str | None = None,
        split: str | None = None,
        split_column: str | None = None,
        ratios: str | Sequence[float] | None = None,
        gap: str | float | None = None,
        folds: int | None = None,
        seed: int | None = None,
        drop: Names = (),
        accept: Names = (),
        forget: Names = (),
        reading: ReadOptions | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name in {*SETTINGS, "forget"}}
        self._store, self._news = Store(folder), list[str]()
        self.folder, self._candidates = self._store.folder, Candidates(self._store)
        # Commands check their other arguments against a revision before they let it be saved.
        revision = data if isinstance(data, Revision) else revise(self._store, data, given, reading)
        self._adopt(revision)

    def select(
        self,
        models: Any = None,
        *,
        metric: object = None,
        threshold: str | float | None = None,
        level: float | None = None,
        tried: int | None = None,
        trials: int | None = None,
        calibrate: bool | None = None,
        probe: bool = True,
        drop: Names = (),
        accept: Names = (),
        by: Names = (),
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
            pair `(model, space)` gives parameters lists of values or distributions. By default:
            linear, boosting and their blend.
        metric, level
            What to rank by, and the level of the intervals. Both are remembered.
        threshold
            For two classes: a number, or a rule such as "f1" that is tuned on validation and then
            fixed for the test.
        tried
            How many more models were tuned on these rows outside the study. It is remembered,
            and counts in what to expect of the leader.
        trials
            Draw so many settings from each space, and race them.
        calibrate
            Mend every model's probabilities on validation, for the test too. It is remembered.
        probe
            Diagnose each model by fitting it a step simpler and a step more flexible.
        drop, accept
            Answers to the audit's questions.
        by
            Columns to slice the leader's scores by, crossed. They are remembered; "" forgets them.
        require
            Conditions such as "recall>=0.8" on the leader's validation interval; see `ok`.
        jobs, scheduler, progress
            Cores to use, a Dask scheduler's address, and `progress(done, total, name)`.
        """
        workers = Workers(jobs, scheduler, progress)
        candidates = checked_candidates(self._store, self._revision, models, trials)
        check_requirements(as_list(require), self._revision.task, self._slices(by))
        metric = metric if metric is None or isinstance(metric, str) else metric_name(metric)
        criterion = {"metric": metric, "threshold": threshold, "level": level, "tried": tried}
        revision = self._update(**criterion, calibrate=calibrate, drop=drop, accept=accept, by=by)
        experiment, settings = revision.experiment, revision.state.settings
        candidates = with_rivals(revision, candidates)
        if probe:
            fits = fit_and_probe(experiment, candidates, settings, workers)
        else:
            fits = experiment.fit(
                candidates, workers, race_by=settings.racing_metric(revision.task)
            )
        self._candidates.enter(revision, candidates, fits, workers)
        price_questions(revision, self._candidates, workers)
        failures = {name: error for name, error in fits.items() if isinstance(error, str)}
        return replace(self.report(require=require), failures=failures)

    def explain(
        self,
        model: str | None = None,
        *,
        by: Names = (),
        require: Names = (),
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Explanation:
        """Where the leader, or this `model`, fails and what it relies on. The test stays sealed.

        Importance fits the model once more on each fold, and is then kept. `by` stands in for the
        study's own slices this once.
        """
        store, revision, workers = self._store, self._update(), Workers(jobs, scheduler)
        board, entries = leaderboard(store, revision)
        name = chosen_name(board, model)
        score = board.score(name, self._slices(by), as_list(require))
        measured, notes = None, list[str]()
        try:
            if name not in board.rivals:
                measured = importances(self._candidates, board, entries[name], workers, THOROUGH)
        except InputError as error:
            notes.append(f"Importance was not measured. {error}")
        with suppress(StudyError):  # what the score rests on may have changed, and so its price
            price_questions(revision, self._candidates, workers)
        result = explanation(revision, board, name, score, measured)
        return replace(result, doubts=tuple(doubts(revision.state, fresh=False)), notes=(*notes,))

    def validation_predictions(self, model: str | None = None) -> pl.DataFrame:
        """The validated rows, each with its `fold` and what a model that never saw it predicted.

        The model is the leader, unless one on the leaderboard is named.
        """
        board, _ = leaderboard(self._store, revision := self._update())
        return validation_table(revision, board, chosen_name(board, model))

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
        store, revision = self._store, self._update()
        plan = SweepPlan.of(model, vary, revision.task).minimising(revision.deviance)
        store.refuse_own_code(plan.model.source)
        sweep, fits = audited_sweep(plan, revision, workers)
        if plan.candidates:
            fits |= revision.experiment.fit(rivals := with_rivals(revision, []), workers)
            self._candidates.enter(revision, [*rivals, *plan.candidates], fits, workers)
            ranking = leaderboard(store, revision)[0].comparison
            sweep = replace(sweep, beaten_by=plan.beaten_by(sweep.recommended, ranking))
        looks = store.looks()
        latest = [look for look in looks if look.turn > 1][-1:]
        reopened = [replay(store, look).warning or "" for look in latest]
        return replace(
            sweep,
            notes=(*self._take_news(), *reopened, *sweep.notes),
            study=str(self.folder),
            is_sealed=bool(revision.state.split.sizes["test"])
            and not series_of(looks, None, revision.state.since),
        )

    def test(
        self,
        model: str | None = None,
        *,
        data: Any = None,
        predictions: Any = None,
        prediction: str | None = None,
        scores: Names = (),
        against: str | Path | None = None,
        reopen: str | None = None,
        by: Names = (),
        interval: float | None = None,
        require: Names = (),
        trust: Names = (),
        reading: ReadOptions | None = None,
        jobs: int | None = None,
    ) -> FinalTest:
        """Refit the leader on train and validation, and score it on the test rows, once.

        Asking again for the same model replays the record; another model raises `SealError`.

        Parameters
        ----------
        model
            A name on the leaderboard, in place of the leader; "tested" or "refitted" for the model
            that was so before; or a name for `predictions`.
        data
            Rows that the study has never seen, to score on instead. They are a clean test.
        predictions, prediction, scores
            A table of predictions made elsewhere, with the test rows' ids; and its columns, where
            their names do not tell.
        against
            A second model to score in the same look: a name as for `model`, or another study's
            folder. `require="difference>=0"` then asks that the first be better.
        reopen
            The reason for another look, after which every output says that it is not clean.
        by, interval
            Columns to slice by in place of the study's own, and for an amount the share that the
            checked ranges should hold, if not 0.9. Asking for others later is no new look.
        require
            Conditions such as "recall>=0.8" on the whole interval; see `ok`.
        """
        store, revision = self._store, self._update()
        state, asked = revision.state, Asked(as_list(require), self._slices(by), interval)
        check_interval(interval, revision.task)
        if data is None and not state.split.sizes["test"]:
            raise InputError(f"This split has no test rows. Give new ones with {option('data')}.")
        if predictions is not None and data is not None:
            raise InputError(f"Give {option('predictions')} or {option('data')}, not both.")
        testing = Testing(self._candidates, revision, Workers(jobs), as_list(trust), warnings.warn)
        if predictions is None:
            submission = testing.model(model, on_fresh_rows=data is not None)
        else:
            submission = outside_submission(
                revision, predictions, reading, model, prediction, as_list(scores)
            )
        other = None if against is None else testing.against(against, submission)
        held = testing.rows(data, reading, reopen, submission, other)
        if held.is_subset and predictions is not None:
            raise InputError(f"{quoted(against, 200)} has learnt from some of the test rows.")
        return look(
            store, revision, held, Entrants(submission, testing.rules, other), reopen, asked
        )

    def refit(self, *, jobs: int | None = None) -> Refit:
        """Fit the tested recipe on every labelled row, the tested ones included, for `predict`."""
        return refit(self._candidates, self._update(), Workers(jobs))

    def report(self, *, require: Names = ()) -> Report:
        """The study as it stands. `to_html(path)` on it writes the report."""
        report = read_report(self._store, self._update(), as_list(require))
        return replace(report, news=(*self._take_news(), *report.news))

    @property
    def train(self) -> pl.DataFrame:
        """The training rows."""
        return self._revision.snapshot.dataset.part(TRAIN).frame

    @property
    def validation(self) -> pl.DataFrame:
        """The validation rows."""
        return self._revision.snapshot.dataset.part(VALIDATION).frame

    @property
    def test_features(self) -> pl.DataFrame:
        """The test rows without target or dropped columns, and with the id for `predictions`."""
        (dataset, numbers), state = self._revision.snapshot, self._revision.state
        frame = dataset.part(TEST).frame.drop(state.withheld)
        return (
            frame
            if state.settings.id
            else frame.with_columns(row_ids(numbers[dataset.parts == TEST]))
        )

    @property
    def model(self) -> Model:
        """The final model: the one last tested or its refit; before any test, the leader."""
        return self.load_model()

    def load_model(self, trust: Names = ()) -> Model:
        """The final model. `trust` names the types of your own that loading it may use."""
        return self._final(trust, warnings.warn)

    def predict(
        self,
        data: Any,
        *,
        interval: float | None = None,
        keep: Names = (),
        trust: Names = (),
        reading: ReadOptions | None = None,
        tell: Callable[[str], None] | None = None,
        warn: Callable[[Finding], None] | None = None,
    ) -> pl.DataFrame:
        """The final model's `prediction` for each new row and its probabilities, after `keep`.

        For an amount, `interval=0.9` adds `low` and `high`, which should hold 90% of the truths.
        `tell` is called with each remark on the model and the rows: pass `print` to see them.
        Where the rows differ from those of training, `warn` gets each finding. Without it, that
        is told, or else a Python warning.
        """
        check_interval(interval, self._revision.task)
        model, revision = self._final(trust, tell or warnings.warn), self._revision
        look, board = in_use(self._store), leaderboard(self._store, revision)[0]
        ranges = None
        if interval is not None:
            ranges = Ranges.of(validation_errors(self._store, look, board), interval)
        source = open_table(data, revision.state.source.reading_for(reading))
        comparer = Comparer(model, revision.experiment.dataset, held_out(self._store, look, board))
        table, notes, findings = predict_rows(comparer, source, as_list(keep), ranges)
        if tell:
            for note in [said_of(look, None if look else chosen_name(board, None)), *notes]:
                tell(str(note))
        for finding in findings:
            if warn:
                warn(finding)
            else:
                (tell or warnings.warn)(f"{finding.message} {finding.fix}")
        return table

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r}, target={self._revision.state.target!r})"

    def _adopt(self, revision: Revision) -> None:
        revision.save(self._store)
        revision.experiment.cache = self._store
        self._revision = revision
        self._news += map(str, revision.events)

    def _update(self, **given: Any) -> Revision:
        """Apply new settings, and catch up with what other processes did to the study."""
        if tidied(given) or self._store.state() != self._revision.state:
            self._adopt(revise(self._store, None, given))
        return self._revision

    def _final(self, trust: Names, tell: Callable[[str], None]) -> Model:
        return self._candidates.final(self._update(), in_use(self._store), as_list(trust), tell)

    def _slices(self, by: Names) -> tuple[str, ...]:
        """These columns as the table spells them, or else the remembered ones."""
        state = self._revision.state
        return state.settings.updated(tidied({"by": by}), state.columns).by

    def _take_news(self) -> list[str]:
        news, self._news = self._news, []
        return news
