"""Scoring held-out rows for the seal, which records the result before anyone sees it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from heldout.analysis.backtest import next_period, period
from heldout.core.errors import InputError
from heldout.core.estimate import Undefined
from heldout.core.wording import listed, option, quoted
from heldout.data.classes import in_order
from heldout.data.task import Output
from heldout.experiment.validation import scales_of, truth_of
from heldout.files.labels import label_text
from heldout.metrics.definition import Metric
from heldout.metrics.evaluate import evaluate
from heldout.metrics.gates import advantage, check_difference, is_difference, parse_difference
from heldout.metrics.measure import lacking, measure, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference
from heldout.metrics.tails import caution, largest_error
from heldout.models.builtin import BASELINE
from heldout.study.entrants import Entrants, HeldRows, Submission
from heldout.study.final_test import Asked
from heldout.study.records import Against, Learnt, Look, State, file_name
from heldout.study.revision import Revision
from heldout.study.store import now


class Said(NamedTuple):
    """The predictions that a look keeps."""

    model: Predictions
    baseline: Predictions
    other: Predictions | None


def scored(
    revision: Revision, held: HeldRows, entrants: Entrants, rows: str, asked: Asked
) -> tuple[Look, Said]:
    state, frame, submission = revision.state, held.dataset.frame, entrants.model
    answer, level, validated = submission.predict(frame), state.settings.level, submission.validated
    beside, unseen = _beside_truth(revision, held, validated)
    model, notes = beside(answer.output), [*held.notes, *answer.notes]
    if unseen:
        notes.append(
            f"No training row has the class {listed(unseen, 'or')}, so it is never predicted."
        )
    main = _main_metric(revision, model)
    rivals = _rivals(revision, entrants, held, beside)
    scores = {name: measure(rival(main), main, level) for name, rival in rivals.items()}
    sign = 1 if main.higher_is_better else -1
    defined = {name: sign * it.value for name, it in scores.items() if it.value is not None}
    strongest = max(defined, key=defined.__getitem__, default=BASELINE)
    baseline = rivals[strongest]
    costs = state.settings.costs if model.task.positive and model.has_prediction else None
    # Whatever is wrong with the requirements or the slices must show before the look is spent.
    by = frame[list(asked.by)] if asked.by and set(asked.by) <= set(frame.columns) else None
    require = [text for text in asked.require if not is_difference(text)]
    score = evaluate(model, level=level, baseline=baseline, require=require, by=by, costs=costs)
    metrics = {main.name: measure(model, main, level), **score.metrics}
    baselines = {main.name: scores[strongest], **score.baselines}
    coming = None
    if validated and revision.experiment.dataset.times is not None:
        coming = next_period(validated, metrics[main.name], main, level)
    source, version, times = submission.source, state.versions[-1], held.dataset.times
    columns = revision.schema.of_columns(state.features) if answer.trained_on else None
    record = Look(
        submission.name,
        submission.key,
        rows,
        file_name("fresh", frame) if held.fresh else None,
        model.task.name,
        model.classes,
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
        version=None if held.fresh else version,
        learnt=source.learnt if source else Learnt(version),
        since=0 if held.fresh else state.since,
        schema=source.schema if source else columns,
        seed=source.seed if source else state.settings.seed,
        caution=caution(model, main, "fresh rows" if held.fresh else "test rows", level)
        or (caution(validated, main, "validation rows", level) if validated else None),
        rival=strongest,
        rivals={name: it.to_dict() for name, it in scores.items() if len(scores) > 1},
        subset=file_name("subset", frame) if held.is_subset else None,
        period=None if times is None else period(times, held.dataset.is_dated),
        next_period=None if coming is None else coming.to_dict(),
    )
    if (against := entrants.against) is None:
        return record, Said(model, baseline(main), None)
    other = beside(against.predict(frame).output)
    if reason := lacking(other, main):
        raise InputError(
            f"{quoted(main.name)} {reason}, which {against.about} does not give. "
            f"The look was not spent. Rank by another {option('metric')}."
        )
    gates = [parse_difference(text, main) for text in asked.require if is_difference(text)]
    checks = [check_difference(gate, model, other, main, level=level, by=by) for gate in gates]
    gap = advantage(model, other, main, level)[0]
    has_lost = not all(check.holds for check in checks) or (gap.high or 0) < 0
    estimate = measure(other, main, level).to_dict()
    paired = Against(against.name, against.about, against.key, estimate, gap.to_dict())
    record = replace(record, against=paired, rejected=has_lost and against.source is not None)
    return record, Said(model, baseline(main), other)


def _beside_truth(
    revision: Revision, held: HeldRows, validated: Predictions | None
) -> tuple[Callable[[Output], Predictions], tuple[str, ...]]:
    """What puts any model's output beside these rows' truth; and the classes that are new."""
    trained, column = revision.experiment.dataset, held.dataset.frame[revision.state.target]
    known = trained.target.task
    unseen = tuple(in_order(set(label_text(column)) - set(known.classes))) if known.classes else ()
    task, _ = known.widened(Output(), unseen)
    truth = truth_of(held.dataset, task, task.encode(column), slice(None))
    if not task.is_known(truth.truth).all():
        raise InputError(
            f"{quoted(column.name)} must be a finite number in every test row. Mend it."
        )
    if trained.times is not None and not task.classes:
        truth = replace(truth, scales=scales_of(trained, slice(None), held.dataset.series))
    # Few test rows may lack the errors that validation showed.
    largest = largest_error(validated) if validated else 0.0

    def beside(output: Output) -> Predictions:
        return replace(truth.with_output(known.widened(output, unseen)[1]), unseen_error=largest)

    return beside, unseen


def _main_metric(revision: Revision, model: Predictions) -> Metric:
    chosen = revision.state.settings.available_metric(model.task)
    main = usable_metric([model], *([chosen] if chosen else revision.task.metrics[:1]))
    is_one_class = model.classes and np.ptp(model.truth) == 0
    if is_one_class and isinstance(measure(model, main, None), Undefined):
        raise InputError(
            f"These rows are all of one class, so {quoted(main.name)} is undefined on them. "
            f"The look was not spent. Hold out more with {option('ratios')}, give rows of each "
            f"class with {option('data')}, or rank by a metric such as accuracy with "
            f"{option('metric')}."
        )
    return main


def _rivals(
    revision: Revision,
    entrants: Entrants,
    held: HeldRows,
    beside: Callable[[Output], Predictions],
) -> dict[str, Callable[[Metric], Predictions]]:
    """The constant, whose answer depends on the metric, and each rule but the tested one."""
    experiment, frame = revision.experiment, held.dataset.frame
    task, y, weights, _ = experiment.goal
    usual = replace(beside(task.constant(task.baseline(y, weights), frame.height)), unseen_error=0)

    def constant(metric: Metric) -> Predictions:
        return usual.answering(experiment.validated.best_constant(metric))

    def rule(submission: Submission) -> Callable[[Metric], Predictions]:
        said = beside(submission.predict(frame).output)
        return lambda _: said

    rules = {name: it for name, it in entrants.rules().items() if name != entrants.model.name}
    return {BASELINE: cache(constant), **{name: rule(it) for name, it in rules.items()}}


def doubts(state: State, *, fresh: bool) -> list[str]:
    """What the audit had left standing, and which may flatter this score."""
    failed = [finding for finding in state.design_findings if finding.status == "failed"]
    crossings = [] if fresh else [*failed, *state.oversampled, *state.lost_track]
    doubts = [f"This score may be too good: {finding.message}" for finding in crossings]
    if asked := (*state.suspects(blocking=True), *state.suspects(blocking=False)):
        doubts.append(f"This score holds only if you know {listed(asked)} when you predict.")
    return doubts
