"""The final model: a candidate fitted again on train and validation together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from heldout.core.errors import HeldoutError, InputError, StudyError
from heldout.core.wording import listed, on_command_line, option, quoted
from heldout.models.builtin import BASELINE
from heldout.models.candidates import Candidate
from heldout.models.fitting import failure
from heldout.models.model import Model, fit_model
from heldout.models.storage import load_model, save_model
from heldout.models.workers import Workers, quietly
from heldout.study.folder import refuse_own_code
from heldout.study.leaderboard import Board, lost_metric
from heldout.study.records import Look
from heldout.study.scoring import Answers, Submission


@dataclass
class FinalModels:
    """The models that this process holds: candidates by identity, and final fits by their key."""

    folder: Path
    given: dict[str, Candidate] = field(default_factory=dict)
    fitted: dict[str, Model] = field(default_factory=dict)

    def candidate(self, board: Board, name: str) -> Candidate:
        """The recipe behind a name on the leaderboard, provided that it is still the same."""
        entry, fit = board.entries[name], board.fits[name]
        if given := self.given.get(fit.identity):
            if replace(given).identity != fit.identity:
                raise InputError(
                    f"Code or values that {quoted(name)} uses have changed since it was validated. "
                    "Pass it to `select` again."
                )
            return given
        if entry.recipe is None:
            where = "Test it from Python: open" if on_command_line.get() else "Open"
            raise InputError(
                f"{quoted(name)} was given from Python, and the study cannot make it again. "
                f"{where} the study, pass the model to `select` (its fits are remembered) and "
                "call `test`."
            )
        refuse_own_code(self.folder, entry.recipe["source"])
        candidate = Candidate.from_recipe(name, entry.recipe, board.bench.state.task)
        if candidate.identity != fit.identity:
            raise InputError(
                f"{quoted(candidate.source)} has changed since it was validated. "
                f"Validate it again with {option('models', candidate.source)}."
            )
        return candidate

    def model(self, board: Board, name: str, workers: Workers) -> Model:
        key, bench, fit = board.key(name), board.bench, board.fits[name]
        if key not in self.fitted:
            candidate = self.candidate(board, name)
            with quietly(threads := workers.threads_for(bench.data.frame.height)):
                model = fit_model(candidate, bench.problem(fit.columns), fit.feed, threads)
            labels = None
            if bench.state.classes:
                firsts = np.unique(bench.target.values, return_index=True)[1]
                labels = np.array(bench.data.frame[bench.target.name][firsts].to_list())
            self.fitted[key] = replace(model, threshold=board.threshold(name), labels=labels)
        return self.fitted[key]

    def final(self, board: Board, tested: Look | None, trust: Sequence[str]) -> Model:
        """The model of this look, from memory or from disk; with no look, the leader refitted."""
        if tested is None:
            return self.model(board, chosen_name(board, None), Workers())
        fit = board.fits.get(tested.model)
        if fit and fit.identity in self.given and board.key(tested.model) == tested.key:
            return self.model(board, tested.model, Workers())
        if tested.key not in self.fitted:
            if tested.model_file is None:
                raise StudyError(
                    f"{quoted(tested.model)} could not be stored. In Python, pass it to `select` "
                    "again and use `study.model`."
                )
            self.fitted[tested.key] = load_model(self.folder / Path(tested.model_file).name, trust)
        return self.fitted[tested.key]

    def submission(self, board: Board, name: str, workers: Workers) -> Submission:
        key, rule = board.key(name), board.bench.state.settings.threshold

        def predict(features: pl.DataFrame) -> Answers:
            if rule is not None and name != BASELINE and board.threshold(name) is None:
                raise InputError(
                    f"{quoted(name)} cannot meet {option('threshold', rule)} on validation. "
                    "Choose another rule or model."
                )
            try:
                model = self.model(board, name, workers)
                with quietly(workers.threads_for(features.height)):
                    outputs = model.outputs(features)
            except HeldoutError:
                raise
            except Exception as error:  # a user's model can raise anything
                raise InputError(
                    f"{quoted(name)} failed on the test rows, and the look was not spent. "
                    f"{failure(error)}"
                ) from error
            file = f"model-{key}.skops"
            unsaved = save_model(model, self.folder / file)
            notes = (f"The model cannot be stored ({unsaved})",) if unsaved else ()
            return Answers(outputs, board.bench.data.frame.height, None if unsaved else file, notes)

        return Submission(name, key, predict, board.threshold(name))


def chosen_name(board: Board, name: str | None) -> str:
    if not board.fits or (name is None and list(board.fits) == [BASELINE]):
        raise InputError(
            "No candidate has been compared on the study's present columns and split. "
            f"Run `{'heldout run' if on_command_line.get() else 'select'}` on it first. A model "
            f"trained elsewhere is scored by `test` with {option('predictions')}."
        )
    if name is not None and name not in board.fits:
        raise InputError(
            f"{quoted(name)} is not on the leaderboard. "
            f"Give {option('model')} {listed(board.fits, 'or')}."
        )
    if name is None and (lost := lost_metric(board.bench.state)):
        raise InputError(f"{lost} Declare it again, or name the choice with {option('model')}.")
    rivals = [it.estimate for it in board.comparison.models if it.name != BASELINE]
    if name is None and all(estimate.value is None for estimate in rivals):
        raise InputError(
            f"No model can be chosen: {board.comparison.title} is {rivals[0]}. Compare them by "
            f"another {option('metric')}, or name one with {option('model')}."
        )
    return name or board.comparison.best
