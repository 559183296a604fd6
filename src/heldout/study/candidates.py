"""A study's candidates: adding them, the ones that still stand, and the final model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from heldout.core.errors import HeldoutError, InputError, StudyError
from heldout.core.wording import listed, on_command_line, option, quoted
from heldout.experiment.fits import CrossFit, FitRecord
from heldout.experiment.leaderboard import Leaderboard
from heldout.experiment.nested import fit_inside
from heldout.experiment.rivals import rules_for
from heldout.models.builtin import BASELINE
from heldout.models.candidates import Candidate
from heldout.models.model import Model, failure
from heldout.models.storage import model_bytes
from heldout.models.workers import Workers
from heldout.study.answers import model_output
from heldout.study.entrants import Answer, Submission
from heldout.study.records import Entry, Look
from heldout.study.revision import Revision
from heldout.study.store import Store
from heldout.study.stored_model import entry_of, stored_model

Tell = Callable[[str], None]


def leaderboard(store: Store, revision: Revision) -> tuple[Leaderboard, dict[str, Entry]]:
    """Each name's latest model among those judged on the present rows, folds and columns."""
    experiment, ever, entries = revision.experiment, store.entries(), dict[str, Entry]()
    features = set(experiment.dataset.features)
    rules = {
        r.identity.digest for r in rules_for(experiment.dataset, experiment.resampling.horizon)
    }
    for entry in ever:
        if not (record := entry.fit):
            entries.pop(entry.name, None)
        elif record.dropped_after or not (
            record.identity in rules if record.is_rule else features >= set(record.columns)
        ):
            continue
        elif record.data == experiment.digest(record.columns):
            entries[entry.name] = entry
    fits = {
        name: fit
        for name, entry in entries.items()
        if entry.fit and (fit := store.get(entry.fit.key))
    }
    tried = {entry.fit.key if entry.fit.columns else BASELINE for entry in ever if entry.fit}
    settings = revision.state.settings
    return Leaderboard(experiment, fits, settings, len(tried) + settings.tried), entries


def chosen_name(board: Leaderboard, name: str | None) -> str:
    """The model that was asked for, or else the leader."""
    if not board.fits or (name is None and board.best_model is None):
        raise InputError(
            "No candidate has been compared on the study's present columns and split. "
            f"Run `{'heldout run' if on_command_line.get() else 'select'}` on it first. A model "
            f"trained elsewhere is scored by `test` with {option('predictions')}."
        )
    if name is not None:
        if name in board.fits:
            return name
        choices = listed(board.fits, "or")
        raise InputError(
            f"{quoted(name)} is not on the leaderboard. Give {option('model')} {choices}."
        )
    if lost := lost_metric(board):
        raise InputError(f"{lost} Declare it again, or name the choice with {option('model')}.")
    rivals = [model.estimate for model in board.comparison.models if model.name != BASELINE]
    if all(estimate.value is None for estimate in rivals):
        raise InputError(
            f"No model can be chosen: {board.comparison.title} is {rivals[0]}. Compare them by "
            f"another {option('metric')}, or name one with {option('model')}."
        )
    return board.comparison.best


def lost_metric(board: Leaderboard) -> str | None:
    """A sentence to show where the remembered metric, a user's own, is not in this process."""
    name, task = board.criterion.metric, board.experiment.dataset.target.task
    if name is None or board.criterion.available_metric(task):
        return None
    return f"The study ranks by {quoted(name)}, which is not to be had here."


@dataclass
class Candidates:
    """The models that this process holds: those `given` by name, and final fits by their key."""

    store: Store
    given: dict[tuple[str, str], Candidate] = field(default_factory=dict)
    fitted: dict[str, Model] = field(default_factory=dict)

    def enter(
        self,
        revision: Revision,
        candidates: Sequence[Candidate],
        fits: Mapping[str, CrossFit | str],
        workers: Workers,
    ) -> None:
        """Put fits, and failures, on the record. With no row held out, nest the fits too."""
        earlier, entries = leaderboard(self.store, revision)[0].fits, []
        for candidate in candidates:
            name, fit, old = candidate.name, fits[candidate.name], earlier.get(candidate.name)
            if isinstance(fit, str):
                entries.append(Entry(name, None, candidate.recipe, fit))
                continue
            if old and fit.is_whole and _repeats(old, fit):
                fit = old._replace(record=replace(fit.record, identity=old.record.identity))
                self.store[fit.record.key] = fit
            self.given[name, fit.record.key] = candidate
            entries.append(Entry(name, fit.record, candidate.recipe))
        if revision.state.split.is_nested:
            records = {entry.name: entry.fit for entry in entries if entry.fit}
            whole = {name: record for name, record in records.items() if not record.dropped_after}
            fit_inside(revision.experiment, candidates, whole, workers)
        self.store.add_entries(entries, _events)

    def validated(self, board: Leaderboard, entry: Entry, workers: Workers) -> Candidate:
        """The candidate behind a name on the leaderboard, provided that it is still the same."""
        name, fit = entry.name, board.fits[entry.name]
        candidate, fix = self.given.get((name, fit.record.key)), "Pass it to `select` again."
        if candidate is None and entry.recipe is not None:
            self.store.refuse_own_code(entry.recipe["source"])
            candidate = Candidate.from_recipe(
                name, entry.recipe, board.experiment.dataset.target.task
            )
            fix = f"Validate it again with {option('models', candidate.source)}."
        if candidate is None:
            where = "Test it from Python: open" if on_command_line.get() else "Open"
            raise InputError(
                f"{quoted(name)} was given from Python, and the study cannot make it again. "
                f"{where} the study, pass the model to `select` and call `test`."
            )
        if not board.experiment.is_unchanged(candidate, fit, workers):
            raise InputError(f"{quoted(name)} has changed since it was validated. {fix}")
        return candidate

    def recipe_of(self, revision: Revision, tested: Look) -> tuple[Candidate, FitRecord]:
        """The candidate that a look tested, which may have left the leaderboard since."""
        (board, entries), name = leaderboard(self.store, revision), tested.model
        if name in board.fits and board.key(name) == tested.key:
            return self.validated(board, entries[name], Workers()), board.fits[name].record
        if (entry := entry_of(self.store, tested)) and (record := entry.fit):
            candidate = self.given.get((name, record.key))
            if candidate is None and entry.recipe:
                self.store.refuse_own_code(entry.recipe["source"])
                candidate = Candidate.from_recipe(name, entry.recipe, revision.task)
            if candidate and record.candidate in (None, candidate.identity.digest):
                return candidate, record
        raise InputError(
            f"The study cannot make {quoted(name)} again as it was tested. "
            "Compare it on the present rows, and test that."
        )

    def refitted(self, board: Leaderboard, entry: Entry, workers: Workers) -> Model:
        """A candidate fitted again on train and validation together."""
        name, dataset = entry.name, board.experiment.dataset
        if (key := board.key(name)) not in self.fitted:
            candidate = self.validated(board, entry, workers)
            model = board.experiment.refit(candidate, board.fits[name].record, workers)
            if (constant := board.constant(name)) is not None:
                model = model.answering(constant)
            labels = dataset.target.labels(dataset.frame)
            self.fitted[key] = replace(model, **board.adjustment(name)._asdict(), labels=labels)
        return self.fitted[key]

    def final(
        self, revision: Revision, tested: Look | None, trust: Sequence[str], tell: Tell
    ) -> Model:
        """The model of this look, which reads tables as then; with no look, the leader refitted."""
        state, model = revision.state, self._fitted_for(revision, tested, trust, tell)
        gone = [name for name in model.empty.columns if name in state.settings.drop]
        if tested and gone and not model.is_rule:
            raise InputError(
                f"{quoted(tested.model)} was tested with {listed(gone)}, which you have since "
                f"dropped. Test a model without it: on new rows with {option('data')}, or on the "
                f"same rows with {option('reopen')} and a reason. To use the old model, give "
                f"{option('accept', *gone)}."
            )
        schema = (tested and tested.schema) or revision.schema
        return replace(model, schema=schema, reading=state.source.reading_for(None))

    def _fitted_for(
        self, revision: Revision, tested: Look | None, trust: Sequence[str], tell: Tell
    ) -> Model:
        if tested and tested.key in self.fitted:
            return self.fitted[tested.key]
        board, entries = leaderboard(self.store, revision)
        if tested is None:
            return self.refitted(board, entries[chosen_name(board, None)], Workers())
        name, fit = tested.model, board.fits.get(tested.model)
        if fit and (name, fit.record.key) in self.given and board.key(name) == tested.key:
            return self.refitted(board, entries[name], Workers())
        if tested.model_file is None:
            raise StudyError(
                f"{quoted(name)} could not be stored. In Python, pass it to `select` again and use "
                "`study.model`."
            )
        model, remark = stored_model(self.store, revision.state, tested, trust)
        if remark:
            tell(remark)
        return self.fitted.setdefault(tested.key, model)

    def submission(self, revision: Revision, name: str | None, workers: Workers) -> Submission:
        board, entries = leaderboard(self.store, revision)
        entry, rule = entries[chosen_name(board, name)], board.criterion.threshold
        key = board.key(entry.name)
        adjustment = board.adjustment(entry.name)
        shown = quoted(entry.name)

        def predict(frame: pl.DataFrame) -> Answer:
            if rule is not None and entry.name != BASELINE and adjustment.threshold is None:
                raise InputError(
                    f"{shown} cannot meet {option('threshold', rule)} on validation. "
                    "Choose another rule or model."
                )
            try:
                model = self.refitted(board, entry, workers)
            except HeldoutError:
                raise
            except Exception as error:  # a user's model can raise anything
                raise InputError(
                    f"{shown} could not be refitted, and the look was not spent. {failure(error)}"
                ) from error
            output = model_output(self.store, revision, model, entry.name, frame)
            answer = Answer(output, board.experiment.dataset.frame.height)
            try:
                content = model_bytes(model)
            except Exception as error:  # and can hold anything
                return answer._replace(notes=(f"The model cannot be stored ({failure(error)})",))
            return answer._replace(model_file=self.store.write_model(key, content))

        return Submission(entry.name, key, predict, adjustment, board.predictions(entry.name))


def _events(added: list[Entry]) -> Iterator[str]:
    if names := [entry.name for entry in added if entry.fit and entry.name != BASELINE]:
        yield f"Tried {listed(names)}."
    yield from (f"{quoted(entry.name)} failed: {entry.error}" for entry in added if entry.error)


def _repeats(old: CrossFit, new: CrossFit) -> bool:
    """Whether a model that is known only by its predictions gave them again: no new try."""
    is_by_predictions = old.record.identity not in (old.record.candidate, new.record.identity)
    return is_by_predictions and old.outputs.validation.is_close(new.outputs.validation)
