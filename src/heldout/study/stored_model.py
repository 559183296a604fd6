"""A tested model from disk. One that cannot be trusted to load is fitted again from its recipe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import polars as pl

from heldout.core.errors import InputError, StudyError
from heldout.core.wording import quoted
from heldout.data.dataset import Dataset
from heldout.data.parts import TEST
from heldout.data.roles import Roles
from heldout.data.target import Target
from heldout.data.task import TASKS, Binary, Output
from heldout.experiment.experiment import Experiment
from heldout.experiment.leaderboard import look_key
from heldout.files.labels import label_text
from heldout.metrics.measure import measure, usable_metric
from heldout.models.candidates import Candidate
from heldout.models.model import Model
from heldout.models.storage import load_model, stored_under
from heldout.models.workers import Workers, quietly
from heldout.splits.resampling import Resampling
from heldout.study.records import Entry, Look, State
from heldout.study.store import Store


def stored_model(
    store: Store, state: State, look: Look, trust: Sequence[str]
) -> tuple[Model, str | None]:
    """The model of a look, and what to say if it is not simply the stored one."""
    installed, written = version("scikit-learn"), None
    if look.learnt and look.learnt.refit_of:  # no test predictions can vouch for a refit
        if stored_under(content := store.read_model(str(look.model_file))) in (None, installed):
            return load_model(content, trust), None
        raise StudyError("The refitted model is from another scikit-learn. Run `refit` again.")
    try:
        content = store.read_model(str(look.model_file))
        written = stored_under(content)
        model = load_model(content, trust)
        if written in (None, installed) or model.rolls:  # a rule is only our own arrays
            return model, None
        tested = store.look_predictions(look)[0]
        outputs = (_output(model, look, held) for _, held in _rows(store, state, look))
        if any(tested.output.is_close(output) for output in outputs):
            return model, None
        cause: Exception = StudyError("The final model no longer predicts as it did.")
    except (StudyError, InputError) as error:
        if isinstance(error, InputError) and written in (None, installed):
            raise
        cause = error
    why = "its file cannot be loaded"
    fix = "Install the packages that it was fitted with."
    if written not in (None, installed):
        why = f"it was stored under scikit-learn {written}, and this is {installed}"
        fix = f"Install scikit-learn {written}, under which it was stored."
    if not (refits := list(_refits(store, state, look))):
        raise type(cause)(f"{cause} {fix}") from cause
    tested = store.look_predictions(look)[0]
    model, output = min(refits, key=lambda refit: _distance(tested.output, refit[1]))
    said = f"{quoted(look.model)} was fitted again from its recipe and rows, as {why}."
    if tested.output.is_close(output):
        return model, f"{said} It gives the recorded predictions for the tested rows."
    metric = usable_metric([tested, again := tested.with_output(output)])
    then, now = measure(tested, metric, look.level), measure(again, metric, None)
    said += f" Its predictions differ from the recorded ones: its {metric.title} on the tested "
    said += f"rows is {now}, and was {then}."
    if (
        then.low is not None
        and then.high is not None
        and not then.low <= (now.value or 0) <= then.high
    ):
        raise StudyError(f"{said} So it is not the model that was tested. {fix}")
    return model, said


def entry_of(store: Store, look: Look) -> Entry | None:
    """The candidate that a look tested; the latest, and one with a recipe if there is any."""
    chosen = look.threshold, look.calibration is not None
    entries = [e for e in store.entries() if e.fit and look_key(e.fit, *chosen) == look.key]
    named = (entry for entry in reversed(entries) if entry.name == look.model)
    return max(named, key=lambda entry: entry.recipe is not None, default=None)


def _refits(store: Store, state: State, look: Look) -> Iterator[tuple[Model, Output]]:
    """The look's recipe on each version of the table that it may have been fitted on."""
    entry = entry_of(store, look)
    if entry is None or entry.fit is None or entry.recipe is None:
        return
    store.refuse_own_code(entry.recipe["source"])
    resampling = Resampling(seed=state.settings.seed if look.seed is None else look.seed)
    for trained, held in _rows(store, state, look):
        candidate = Candidate.from_recipe(entry.name, entry.recipe, trained.target.task)
        model = Experiment(trained, resampling, state.source.table).refit(
            candidate, entry.fit, Workers()
        )
        model = replace(model, threshold=look.threshold, calibration=look.calibration)
        model = replace(model, labels=trained.target.labels(trained.frame))
        yield model, _output(model, look, held)


def _rows(store: Store, state: State, look: Look) -> Iterator[tuple[Dataset, pl.DataFrame]]:
    """The training rows and the tested ones, in each version whose targets fit the record."""
    truth, whole = store.look_predictions(look)[0].truth, TASKS[look.task](look.classes)
    for stored in reversed(state.versions):
        parts = store.read_frame(stored.parts)["part"].to_numpy()
        if np.count_nonzero(parts < TEST) != look.trained_on:
            continue
        frame = store.read_frame(stored.table)
        own = look.table or look.subset
        held = store.read_frame(own) if own else frame.filter(parts == TEST)
        if np.array_equal(whole.encode(held[state.target]), truth):
            frame, task = frame.filter(parts < TEST), whole
            if look.classes:  # the look's classes end with any that only the tested rows have
                learnt = look.classes[: label_text(frame[state.target]).n_unique()]
                task = Binary(learnt) if len(learnt) == 2 else replace(whole, classes=learnt)
            target = Target(state.target, task, task.encode(frame[state.target]), "")
            roles = replace(_roles(state, frame), weight=look.weight)
            yield Dataset(frame, roles, target, parts[parts < TEST]), held


def _roles(state: State, frame: pl.DataFrame) -> Roles:
    """With the groups and times that a user's model is given, if this version has them."""
    if set(state.split.sources(state.columns)) <= set(frame.columns):
        return Roles(target=state.target, group=state.split.group, time=state.split.time)
    return Roles(target=state.target)


def _output(model: Model, look: Look, held: pl.DataFrame) -> Output:
    try:
        with quietly(Workers().threads_for(held.height)):
            output = model.output(held)
    except Exception as error:  # a model from another version can raise anything
        raise StudyError(f"The final model cannot predict ({error}).") from error
    return model.task.widened(output, look.classes[len(model.classes) :])[1]


def _distance(recorded: Output, output: Output) -> float:
    has_scores = recorded.scores is not None and output.scores is not None
    then, now = (np.asarray(side[has_scores], float) for side in (recorded, output))
    return float(np.abs(now - then).mean())
