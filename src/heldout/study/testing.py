"""Setting up a look: which models are scored, and on which rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.names import LEDGER
from heldout.core.wording import listed, option, quoted
from heldout.data.parts import TEST
from heldout.data.task import Output
from heldout.experiment.rivals import rules_for
from heldout.files.options import ReadOptions
from heldout.models.adjustment import Adjustment
from heldout.models.model import Model
from heldout.models.workers import Workers
from heldout.study.answers import model_output, recoded
from heldout.study.candidates import Candidates, Tell, leaderboard
from heldout.study.entrants import Answer, HeldRows, Submission
from heldout.study.fresh_rows import fresh_rows, unseen_test_rows
from heldout.study.in_use import in_use, last_tested, learnt_rows
from heldout.study.records import Look
from heldout.study.revision import Revision, revise
from heldout.study.store import Store

TESTED, REFITTED = "tested", "refitted"


@dataclass(frozen=True)
class Testing:
    candidates: Candidates
    revision: Revision
    workers: Workers
    trust: Sequence[str]
    tell: Tell

    def model(self, name: str | None, *, on_fresh_rows: bool) -> Submission:
        """A name on the leaderboard or the leader; or else a model that was tested before."""
        board, _ = leaderboard(self.candidates.store, self.revision)
        is_outgrown = name is None and on_fresh_rows and not board.fits
        if is_outgrown and last_tested(self.candidates.store):
            name = TESTED
        if name in (TESTED, REFITTED) and name not in board.fits:
            return self._earlier(name, but=None)
        return self.candidates.submission(self.revision, name, self.workers)

    def against(self, given: str | Path, model: Submission) -> Submission:
        board, _ = leaderboard(self.candidates.store, self.revision)
        if (name := str(given)) in board.fits:
            other = self.candidates.submission(self.revision, name, self.workers)
        elif name in (TESTED, REFITTED):
            other = self._earlier(name, but=model.key)
        elif (Path(name) / LEDGER).is_file():
            other = self._elsewhere(Store(name))
        else:
            choices = listed([*board.fits, TESTED], "or", most=12)
            raise InputError(
                f"{quoted(name, 200)} is neither a model nor a study. Give {option('against')} "
                f"another study's folder, or {choices}."
            )
        if other.key == model.key:
            raise InputError(
                f"{quoted(name, 200)} is the very model that is being tested. "
                f"Give {option('against')} another one."
            )
        return replace(other, name=name, about=other.about or quoted(name))

    def rules(self) -> dict[str, Submission]:
        """They are fitted here, so that predictions made elsewhere meet them too."""
        experiment, found = self.revision.experiment, {}
        board, _ = leaderboard(self.candidates.store, self.revision)
        for rule in rules_for(experiment.dataset, experiment.resampling.horizon):
            model = experiment.refit(rule, experiment.record_of(rule), self.workers)
            if rule.name in board.fits:
                model = replace(model, **board.adjustment(rule.name)._asdict())
            predict = partial(self._answer, model, rule.name, None)
            found[rule.name] = Submission(rule.name, "", predict)
        return found

    def rows(
        self, data: Any, reading: ReadOptions | None, reopen: str | None, *models: Submission | None
    ) -> HeldRows:
        """Less those that any of these models has learnt from."""
        store, revision = self.candidates.store, self.revision
        state, given = revision.state, [model for model in models if model]
        if data is not None:
            foreign = [rows for model in given if model.is_foreign for rows in model.seen]
            reading = state.source.reading_for(reading)
            return fresh_rows(store, revision, data, reading, reopen, foreign)
        held = revision.snapshot.dataset.part(TEST)
        return unseen_test_rows(held, state, [rows for model in given for rows in model.seen])

    def _earlier(self, name: str, but: str | None) -> Submission:
        """This study's own, which stays as it was tested however the table has grown since."""
        store, state = self.candidates.store, self.revision.state
        look = state.refit if name == REFITTED else last_tested(store, but)
        if look is None:
            fix = "Run `refit` first." if name == REFITTED else "Name a model on the leaderboard."
            raise InputError(f"This study has {name} no {'other ' * bool(but)}model yet. {fix}")
        model = self.candidates.final(self.revision, look, self.trust, self.tell)
        return Submission(
            look.model,
            look.key,
            partial(self._answer, model, look.model, look),
            Adjustment(look.calibration, look.threshold),
            None if name == REFITTED else store.look_validation(look),
            source=look,
            about=f"{quoted(look.model)} as {name} on {look.time}",
            seen=learnt_rows(store, look),
        )

    def _elsewhere(self, store: Store) -> Submission:
        """The model that another study predicts with."""
        other, ours = revise(store, None, {}), self.revision.state
        other.experiment.cache, theirs = store, other.state
        if (theirs.target, bool(theirs.classes)) != (ours.target, bool(ours.classes)):
            raise InputError(
                f"{quoted(store.folder, 200)} predicts {quoted(theirs.target)} ({theirs.task}), "
                f"and this study {quoted(ours.target)} ({ours.task}). Name a study like this one."
            )
        look, candidates = in_use(store), Candidates(store)
        model = candidates.final(other, look, self.trust, self.tell)
        name, key = (look.model, look.key) if look else ("", "")
        if look is None:
            leader = candidates.submission(other, None, self.workers)
            name, key = leader.name, leader.key
        dataset = other.experiment.dataset

        def predict(frame: pl.DataFrame) -> Answer:
            own = model.read(frame).frame.with_columns(frame[ours.target])
            return self._answer(model, name, None, own)

        return Submission(
            name,
            key,
            predict,
            about=f"{quoted(name)} of {quoted(store.folder, 200)}",
            seen=learnt_rows(store, look) if look else (dataset.frame,),
            is_foreign=True,
        )

    def _answer(self, model: Model, name: str, look: Look | None, frame: pl.DataFrame) -> Answer:
        said: Output = model_output(self.candidates.store, self.revision, model, name, frame)
        output = recoded(said, model.task, self.revision.task, name)
        return Answer(output, look.trained_on, look.model_file) if look else Answer(output)
