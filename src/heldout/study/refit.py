"""The tested recipe, fitted on every labelled row for use."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.result import Result
from heldout.core.wording import count, listed, quoted
from heldout.data.dataset import Dataset
from heldout.data.digests import digest
from heldout.data.matching import UNKNOWN, find_again
from heldout.data.parts import TRAIN, UNUSED
from heldout.data.target import Target
from heldout.data.task import TASKS
from heldout.experiment.experiment import Experiment
from heldout.files.labels import label_text
from heldout.models.model import Model, failure
from heldout.models.storage import model_bytes
from heldout.models.workers import Workers
from heldout.splits.resampling import Resampling
from heldout.study.candidates import Candidates
from heldout.study.in_use import last_tested, recipe_tested
from heldout.study.records import Learnt, Look
from heldout.study.revision import Revision
from heldout.study.store import Store, now


@dataclass(frozen=True, repr=False)
class Refit(Result):
    """Of the `rows`, some came by `test --data`. The tested fit had `tested_rows`."""

    layout: ClassVar[str] = "refit"

    study: str
    model: str
    rows: int
    fresh_rows: int
    tested_rows: int

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "study"}

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([self.to_dict()])


def refit(candidates: Candidates, revision: Revision, workers: Workers) -> Refit:
    store, state = candidates.store, revision.state
    tested = (look := last_tested(store)) and recipe_tested(store, look)
    if tested is None:
        raise InputError(
            "No model has been tested, and one that learnt from the test rows never could be. "
            "Run `test` first."
        )
    candidate, record = candidates.recipe_of(revision, tested)
    frame, batches, fresh = _labelled(store, revision, record.columns)
    task = TASKS[tested.task](tested.classes)
    if new := set(label_text(frame[state.target])) - set(task.classes) if task.classes else None:
        raise InputError(
            f"{quoted(tested.model)} was tested without the class {listed(sorted(new))}. "
            "Compare and test models on the present rows first."
        )
    if tested.calibration and len(tested.calibration.offsets) != len(task.classes):
        raise InputError("Its calibration lacks a class that only the test rows have. Test again.")
    target = Target(state.target, task, task.encode(frame[state.target]), "")
    roles = replace(revision.experiment.dataset.roles, weight=tested.weight)
    dataset = Dataset(frame, roles, target, np.full(frame.height, TRAIN))
    seed = state.settings.seed if tested.seed is None else tested.seed
    model = Experiment(dataset, Resampling(seed=seed), state.source.table).refit(
        candidate, record, workers
    )
    model = replace(model, threshold=tested.threshold, calibration=tested.calibration)
    model = replace(model, labels=target.labels(frame))
    learnt = Learnt(state.versions[-1], batches, tested.key)
    key = digest(tested.key, learnt)[:24]
    kept = replace(tested, key=key, trained_on=frame.height, learnt=learnt, time=now())
    _keep(candidates, revision, kept, model)
    return Refit(str(store.folder), tested.model, frame.height, fresh, tested.trained_on or 0)


def _labelled(
    store: Store, revision: Revision, columns: tuple[str, ...]
) -> tuple[pl.DataFrame, tuple[str, ...], int]:
    """The table and the fresh rows that it lacks; their files; and how many of those there are."""
    state, dataset = revision.state, revision.snapshot.dataset
    if gone := [name for name in columns if name not in dataset.frame]:
        raise InputError(f"The tested model needs {listed(gone)}, which the table no longer has.")
    # Unused rows are real ones in a gap or a copy's shadow, unless oversampling made them.
    made_up = any((f.code, f.status) == ("synthetic_rows", "fixed") for f in state.design_findings)
    frame = dataset.frame.filter((np.asarray(dataset.parts) != UNUSED) | (not made_up))
    own, batches = frame.height, tuple({look.table: 0 for look in store.looks() if look.table})
    for batch in map(store.read_frame, batches):
        if set(columns) <= set(batch.columns):
            origin = find_again(batch, frame, state.target, state.settings.id, dataset.ids)
            frame = pl.concat([frame, batch.filter(origin == UNKNOWN)], how="diagonal_relaxed")
    return frame, batches, frame.height - own


def _keep(candidates: Candidates, revision: Revision, refit: Look, model: Model) -> None:
    store, state = candidates.store, revision.state
    try:
        content = model_bytes(model)
    except Exception as error:  # a user's model can hold anything
        raise InputError(f"The refitted model cannot be stored. {failure(error)}") from error
    refit = replace(refit, model_file=store.write_model(refit.key, content))
    event = f"Refitted {quoted(refit.model)} on {count(refit.trained_on or 0, 'row')}."
    store.save(state, replace(state, refit=refit), revision.snapshot, [event])
    candidates.fitted[refit.key] = model
