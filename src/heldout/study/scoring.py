"""Scoring predictions against held-out targets: the one place that reads them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.estimate import Undefined
from heldout.core.wording import listed, option, quoted
from heldout.data.task import Task
from heldout.files.labels import in_order, label_text
from heldout.metrics.evaluate import evaluate
from heldout.metrics.measure import lacking, measure
from heldout.metrics.predictions import Sample
from heldout.metrics.rank import difference
from heldout.metrics.registry import METRICS
from heldout.models.candidates import CONSTANT
from heldout.models.model import Outputs, fit_model
from heldout.study import ledger
from heldout.study.bench import Bench, describe, units_of
from heldout.study.leaderboard import ranking_metric
from heldout.study.records import Look, State
from heldout.study.snapshot import Snapshot, coded, file_name


@dataclass(frozen=True)
class HeldRows:
    """The rows to be scored. `fresh` ones were never in the study, and have their own count."""

    data: Snapshot
    fresh: bool = False
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answers:
    outputs: Outputs
    trained_on: int | None = None
    model_file: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Submission:
    """What is to be scored. `predict` is only called once the look is known to be allowed."""

    name: str
    key: str
    predict: Callable[[pl.DataFrame], Answers]
    threshold: float | None = None


def scored_look(
    bench: Bench, held: HeldRows, submission: Submission, rows: str, require: Sequence[str]
) -> tuple[Look, dict[str, Array]]:
    state, frame, level = bench.state, held.data.frame, bench.state.settings.level
    predicted = submission.predict(frame.drop(state.settings.target))
    column = frame[state.settings.target]
    unseen = in_order(set(label_text(column)) - set(state.classes)) if state.classes else ()
    classes, notes = [*state.classes, *unseen], [*held.notes, *predicted.notes]
    truth = coded(column, classes)
    if not np.isfinite(truth).all():
        raise InputError(
            f"{quoted(column.name)} must be a finite number in every test row. Mend it."
        )
    if unseen:
        notes.append(
            f"No training row has the class {listed(unseen, 'or')}, so it is never predicted."
        )
    constant = fit_model(CONSTANT, bench.problem([]), "encoded").outputs(frame)
    arrays = {"truth": truth, **_widened(predicted.outputs, len(unseen))}
    arrays |= {f"baseline_{name}": it for name, it in _widened(constant, len(unseen)).items()}
    if (units := units_of(describe(held.data, state))) is not None:
        arrays["groups"] = units
        notes += state.split.interval_notes
    task: Task = "multiclass" if unseen else state.task
    sample, baseline = samples_of(arrays, task, classes)
    main = _main_metric(sample, state)
    score = evaluate(sample, level=level, baseline=baseline, require=require)
    metrics = {main: measure(sample, main, level), **score.metrics}
    if classes and truth.min() == truth.max() and isinstance(metrics[main], Undefined):
        raise InputError(
            f"These rows are all of one class, so {quoted(main)} is undefined on them. The look "
            f"was not spent. Hold out more with {option('ratios')}, give rows of each class with "
            f"{option('data')}, or rank by a metric such as accuracy with {option('metric')}."
        )
    baselines = {main: measure(baseline, main, level), **score.baselines}
    return Look(
        submission.name,
        submission.key,
        rows,
        file_name("fresh", frame) if held.fresh else None,
        task,
        classes,
        main,
        level,
        metrics={name: it.to_dict() for name, it in metrics.items()},
        baselines={name: it.to_dict() for name, it in baselines.items()},
        lead=difference(sample, baseline, main, level=level)[0].to_dict(),
        trained_on=predicted.trained_on,
        threshold=submission.threshold,
        model_file=predicted.model_file,
        notes=notes,
        doubts=[*held.doubts, *_doubts(state, held)],
        time=ledger.now(),
    ), arrays


def _doubts(state: State, held: HeldRows) -> list[str]:
    """What the audit had left standing, and which may flatter this score."""
    crossings = [] if held.fresh else [it for it in state.design_findings if it.status == "failed"]
    asked = [it for it in state.findings if (it.code, it.status) == ("target_leak", "warning")]
    return [f"This score may be too good: {it.message}" for it in crossings] + [
        f"This score holds only if you know {listed(it.columns)} when you predict." for it in asked
    ]


def _main_metric(sample: Sample, state: State) -> str:
    """The study's own metric, or the nearest that these predictions can give."""
    wanted = ranking_metric(state)
    names = [wanted, f"{wanted}_macro", "accuracy", "roc_auc", "roc_auc_macro"]
    known = (METRICS[name] for name in names if name in METRICS)
    return next(it.name for it in known if sample.task in it.tasks and not lacking(sample, it))


def _widened(outputs: Outputs, extra: int) -> Outputs:
    """Scores with a column, at the lowest score, for each class that training never showed."""
    if not extra or (scores := outputs.get("scores")) is None:
        return outputs
    both = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
    return outputs | {
        "scores": np.pad(both, [(0, 0), (0, extra)], constant_values=min(0, both.min()))
    }


def samples_of(
    arrays: Mapping[str, Array], task: Task, classes: Sequence[str]
) -> tuple[Sample, Sample]:
    model, baseline = (
        Sample(
            task,
            arrays["truth"],
            arrays.get(f"{whose}prediction"),
            arrays.get(f"{whose}scores"),
            tuple(classes),
            groups=arrays.get("groups"),
        )
        for whose in ("", "baseline_")
    )
    return model, baseline
