"""From a checked sample to its whole score: metrics, baselines, curves and requirements."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import option, quoted
from heldout.metrics import curves
from heldout.metrics.areas import Area
from heldout.metrics.confusion import confusion
from heldout.metrics.definition import Metric
from heldout.metrics.measure import check_level, measure, measure_all
from heldout.metrics.predictions import Predictions
from heldout.metrics.ranking import pooled_ranking
from heldout.metrics.rates import CountMetric, Rate
from heldout.metrics.registry import BUILT_IN, METRICS, find_metric
from heldout.metrics.remarks import remarks
from heldout.metrics.requirements import RequirementCheck, parse_requirement
from heldout.metrics.result import Score
from heldout.metrics.slices import CROSS, compared_metrics, score_slices
from heldout.metrics.subsets import Slice, Subset
from heldout.stats.chunks import tally

_PER_CLASS = ("precision", "recall", "f1", "roc_auc")
_MOST_CLASS_INTERVALS = 100
_MOST_CURVES = 6


def evaluate(
    predictions: Predictions,
    *,
    metrics: Iterable[object] | None = None,
    level: float | None = 0.95,
    baseline: Callable[[Metric], Predictions] | None = None,
    require: Iterable[str] = (),
    by: pl.DataFrame | None = None,
) -> Score:
    """Score a sample by the named metrics, or by all that it can give.

    `baseline` gives the best constant's predictions for a metric; without it the constant is
    fitted to these rows. `by` holds the columns to slice by, with a row for each of the sample's.
    Naming metrics with `level=None` asks for bare numbers: no baseline, curve or remark.
    """
    check_level(level)
    requirements = [parse_requirement(text, predictions.task) for text in require]
    if requirements and level is None:
        raise InputError(f"{option('require')} is judged on intervals, so it needs a level.")
    by = by if by is not None and by.width else None
    if by is None and (sliced := [asked for asked in requirements if asked.every_slice]):
        raise InputError(f"{quoted(sliced[0])} needs slices. Name a column with {option('by')}.")
    if metrics is None:
        metrics = [metric.name for metric in METRICS.values() if metric.usual_for(predictions)]
        bare = False
    else:
        bare = level is None
    names = [*metrics, *(requirement.metric for requirement in requirements)]
    chosen = [find_metric(name, predictions.task) for name in names]
    measured = measure_all(predictions, chosen, level)
    ranked = predictions.scores is not None and any(isinstance(metric, Area) for metric in chosen)
    task, slices = predictions.task, tuple[Slice, ...]()
    if by is not None and predictions.rows:
        compared = compared_metrics(chosen, [asked.metric for asked in requirements])
        slices = score_slices(predictions, by, chosen, compared, level)
    score = Score(
        task.name,
        predictions.rows,
        measured,
        level,
        task.classes,
        task.positive,
        requirements=tuple(
            RequirementCheck(asked, measured[asked.metric], slices) for asked in requirements
        ),
        by=None if by is None else CROSS.join(by.columns),
        slices=slices,
        ranking=pooled_ranking(predictions, 1) if ranked and task.positive is not None else None,
    )
    if bare or not predictions.rows:
        return score
    counted = predictions.offers("prediction") and any(isinstance(m, CountMetric) for m in chosen)
    calibrated = any(m.needs == "probabilities" for m in chosen) and predictions.has_probabilities
    with np.errstate(all="ignore"):
        baselines = (
            {m.name: measure(baseline(m), m, None) for m in chosen}
            if baseline
            else _baselines(predictions, chosen)
        )
        return replace(
            score,
            baselines=baselines,
            confusion=_matrix(predictions) if counted else (),
            per_class=_per_class(predictions, counted, ranked, level),
            curves=_curves(predictions) if ranked else (),
            calibration=curves.calibration(predictions, level or 0.95) if calibrated else (),
            residuals=() if task.classes else curves.residuals(predictions),
            remarks=tuple(remarks(predictions, measured)),
        )


def _baselines(predictions: Predictions, chosen: Sequence[Metric]) -> dict[str, Measured]:
    """Each metric of its best constant for these very rows."""
    task, baseline = predictions.task, predictions.baseline
    whole = brief = predictions.with_output(task.constant(baseline, len(predictions.truth)))
    if task.classes:
        # A built-in metric sees no difference between a class's rows and one row with their weight.
        present = np.flatnonzero(baseline)
        brief = Predictions(
            task, present, *task.constant(baseline, len(present)), baseline[present]
        )

    def best(metric: Metric) -> Measured:
        rows = brief if metric.name in BUILT_IN else whole
        constant = metric.best_constant(predictions)
        return replace(measure(rows.answering(constant), metric, None), n=whole.rows)

    return {metric.name: best(metric) for metric in chosen}


def _matrix(predictions: Predictions) -> tuple[tuple[float, ...], ...]:
    whole = predictions.weights is None or predictions.counted
    return tuple(map(tuple, confusion(predictions, 1).astype(int if whole else float).tolist()))


def _per_class(
    predictions: Predictions, counted: bool, ranked: bool, level: float | None
) -> tuple[Subset, ...]:
    wanted = [
        metric
        for metric in map(METRICS.get, _PER_CLASS)
        if (isinstance(metric, Rate) and counted) or (isinstance(metric, Area) and ranked)
    ]
    if len(predictions.task.scored_classes) < 2 or not wanted:
        return ()
    level = level if len(predictions.classes) <= _MOST_CLASS_INTERVALS else None
    (sizes,) = tally(None, predictions.truth, (1, len(predictions.classes)))
    return tuple(
        Subset(
            name,
            int(sizes[code]),
            measure_all(predictions, [replace(m, over=code) for m in wanted], level),
        )
        for code, name in enumerate(predictions.classes)
    )


def _curves(predictions: Predictions) -> tuple[curves.Curve, ...]:
    """The positive class's curve, or those of the commonest classes."""
    commonest = np.argsort(-predictions.baseline, kind="stable")[:_MOST_CURVES]
    codes, points = (
        ([1], 150) if predictions.task.positive is not None else (sorted(commonest.tolist()), 40)
    )
    return tuple(
        curves.curve(predictions.classes[code], ranking, points)
        for code in codes
        if (ranking := pooled_ranking(predictions, code)).has_both
    )
