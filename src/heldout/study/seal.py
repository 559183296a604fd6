"""The seal: who may look at held-out rows. This is the one place that scores their targets.

A score is worked out in memory and recorded in one transaction before anyone sees it. So a look
either happened whole or, whatever killed it, not at all.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.core.errors import InputError, SealError
from heldout.core.estimate import Undefined
from heldout.core.wording import Note, count, listed, option, quoted
from heldout.data.classes import in_order
from heldout.data.dataset import Dataset
from heldout.data.digests import rows_digest
from heldout.data.task import Output
from heldout.experiment.validation import truth_of
from heldout.files.labels import label_text
from heldout.metrics.definition import Metric
from heldout.metrics.evaluate import evaluate
from heldout.metrics.measure import measure, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference
from heldout.metrics.tails import caution, largest_error
from heldout.models.adjustment import Adjustment
from heldout.study import register
from heldout.study.final_test import Asked, FinalTest, replay, series_of
from heldout.study.records import Look, State, file_name
from heldout.study.revision import Revision
from heldout.study.settings import check_requirements
from heldout.study.store import Store, now


class HeldRows(NamedTuple):
    """The rows to be scored. `fresh` ones were never in the study, and have their own count."""

    dataset: Dataset
    fresh: bool = False
    notes: tuple[Note, ...] = ()
    doubts: tuple[str, ...] = ()


class Answer(NamedTuple):
    output: Output
    trained_on: int | None = None
    model_file: str | None = None
    notes: tuple[Note, ...] = ()


class Submission(NamedTuple):
    """What is to be scored. `predict` is only called once the look is known to be allowed.

    `validated` holds the model's validation predictions, if the study fitted it.
    """

    name: str
    key: str
    predict: Callable[[pl.DataFrame], Answer]
    adjustment: Adjustment = Adjustment()
    validated: Predictions | None = None


def look(
    store: Store,
    revision: Revision,
    held: HeldRows,
    submission: Submission,
    reopen: str | None,
    asked: Asked,
) -> FinalTest:
    """Replay, refuse, or score and record."""
    state, frame = revision.state, held.dataset.frame
    if reopen is not None and not (isinstance(reopen, str) and reopen.strip()):
        raise InputError(f"{option('reopen')} needs a reason, which goes on the record.")
    check_requirements(asked.require, revision.task, asked.by)
    rows = rows_digest(frame if held.fresh else frame[[state.target, *state.features]])

    def earlier(looks: list[Look]) -> tuple[Look | None, int]:
        looks = series_of(looks, rows if held.fresh else None)
        same = next((old for old in looks if (old.key, old.rows) == (submission.key, rows)), None)
        if same is None:
            _check_allowed(state, looks, submission, reopen)
        return same, len(looks)

    def registered(test: FinalTest) -> FinalTest:
        return replace(test, unregistered=register.enter(frame, state.target, submission.key))

    if same := earlier(store.looks())[0]:
        return registered(replay(store, same, asked))
    record, model, baseline = _scored(revision, held, submission, rows, asked)
    scored, own = register.models_scored(frame, state.target), {old.key for old in store.looks()}
    record = replace(record, elsewhere=register.others_before(scored, submission.key, own))
    if record.table:
        store.write_frame(record.table, frame)

    def admit(looks: list[Look]) -> tuple[Look, str | None]:
        same, spent = earlier(looks)  # another process may have looked meanwhile
        where = count(frame.height, "fresh row" if held.fresh else "test row")
        why = f", reopened because: {reopen}" if spent else ""
        numbered = replace(record, number=spent + 1, reason=reopen if spent else None)
        event = f"Look {numbered.turn}: scored {quoted(record.model)} on {where}{why}."
        return (same, None) if same else (numbered, event)

    # A first look is shown from its record, as a replay is, so that the two cannot differ.
    record, is_new = store.add_look(state, admit, model, baseline, submission.validated)
    return registered(replace(replay(store, record, asked), replayed=not is_new))


def _check_allowed(
    state: State, looks: Sequence[Look], submission: Submission, reopen: str | None
) -> None:
    if columns := state.suspects(blocking=True):
        raise SealError(
            f"The test stays sealed while {listed(columns)} may give the target away. If known "
            f"when you predict, add {option('accept', *columns)}. If not, compare the models "
            f"again with {option('drop', *columns)}."
        )
    if looks and reopen is None:
        used, other = looks[0], quoted(submission.name)
        if submission.name == used.model:
            other = "it again after a change to the model, the rows or the split"
        raise SealError(
            f"These test rows were used on {used.time} to score {quoted(used.model)}. Scoring "
            f"{other} would make them part of the choosing, and flatter the result. For a clean "
            f"second opinion give new rows with {option('data')}; to look anyway, on the record, "
            f"give a reason with {option('reopen')}. `report` shows the recorded score."
        )


def _scored(
    revision: Revision, held: HeldRows, submission: Submission, rows: str, asked: Asked
) -> tuple[Look, Predictions, Predictions]:
    state, frame, learnt = revision.state, held.dataset.frame, revision.experiment.dataset.target
    answer = submission.predict(frame.drop(state.target))
    column = frame[state.target]
    level, weights = state.settings.level, revision.experiment.dataset.weights
    unseen = in_order(set(label_text(column)) - set(learnt.classes)) if learnt.classes else ()
    constant = learnt.task.constant(learnt.task.baseline(learnt.values, weights), frame.height)
    (task, output), (_, constant) = (
        learnt.task.widened(said, unseen) for said in (answer.output, constant)
    )
    model = truth_of(held.dataset, task, task.encode(column), slice(None)).with_output(output)
    if validated := submission.validated:  # few test rows may lack the errors that it showed
        model = replace(model, unseen_error=largest_error(validated))
    if not task.is_known(model.truth).all():
        raise InputError(
            f"{quoted(column.name)} must be a finite number in every test row. Mend it."
        )
    notes = [*held.notes, *answer.notes]
    if unseen:
        notes.append(
            f"No training row has the class {listed(unseen, 'or')}, so it is never predicted."
        )
    chosen, trained = state.settings.available_metric(task), revision.experiment.validated

    @cache
    def baseline(metric: Metric) -> Predictions:
        return model.with_output(constant).answering(trained.best_constant(metric))

    main = usable_metric([model], *([chosen] if chosen else learnt.task.metrics[:1]))
    costs = state.settings.costs if task.positive and model.has_prediction else None
    # Whatever is wrong with the requirements or the slices must show before the look is spent.
    by = frame[list(asked.by)] if asked.by and set(asked.by) <= set(frame.columns) else None
    score = evaluate(
        model, level=level, baseline=baseline, require=asked.require, by=by, costs=costs
    )
    metrics = {main.name: measure(model, main, level), **score.metrics}
    if task.classes and np.ptp(model.truth) == 0 and isinstance(metrics[main.name], Undefined):
        raise InputError(
            f"These rows are all of one class, so {quoted(main.name)} is undefined on them. "
            f"The look was not spent. Hold out more with {option('ratios')}, give rows of each "
            f"class with {option('data')}, or rank by a metric such as accuracy with "
            f"{option('metric')}."
        )
    baselines = {main.name: measure(baseline(main), main, level), **score.baselines}
    record = Look(
        submission.name,
        submission.key,
        rows,
        file_name("fresh", frame) if held.fresh else None,
        task.name,
        task.classes,
        main.name,
        level,
        metrics={name: estimate.to_dict() for name, estimate in metrics.items()},
        baselines={name: estimate.to_dict() for name, estimate in baselines.items()},
        lead=difference(model, baseline(main), main, level=level)[0].to_dict(),
        trained_on=answer.trained_on,
        threshold=submission.adjustment.threshold,
        calibration=submission.adjustment.calibration,
        weight=state.settings.weight,
        model_file=answer.model_file,
        notes=tuple(notes),
        doubts=(*held.doubts, *doubts(state, fresh=held.fresh)),
        time=now(),
        costs=costs,
        version=None if held.fresh else state.versions[-1],
        schema=revision.schema.of_columns(state.features) if answer.trained_on else None,
        seed=state.settings.seed,
        caution=caution(model, main, "fresh rows" if held.fresh else "test rows", level)
        or (caution(validated, main, "validation rows", level) if validated else None),
    )
    return record, model, baseline(main)


def doubts(state: State, *, fresh: bool) -> list[str]:
    """What the audit had left standing, and which may flatter this score."""
    failed = [finding for finding in state.design_findings if finding.status == "failed"]
    crossings = [] if fresh else [*failed, *state.oversampled, *state.lost_track]
    doubts = [f"This score may be too good: {finding.message}" for finding in crossings]
    if asked := (*state.suspects(blocking=True), *state.suspects(blocking=False)):
        doubts.append(f"This score holds only if you know {listed(asked)} when you predict.")
    return doubts
