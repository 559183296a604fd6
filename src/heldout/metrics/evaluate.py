"""From a checked sample to its whole score: metrics, baselines, curves and requirements."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import option
from heldout.metrics import curves
from heldout.metrics.areas import Area
from heldout.metrics.calibration import Calibration
from heldout.metrics.confusion import confusion
from heldout.metrics.costs import Costs
from heldout.metrics.decision import decide
from heldout.metrics.definition import Metric
from heldout.metrics.measure import check_level, measure, measure_all
from heldout.metrics.per_class import commonest_confusions, score_classes
from heldout.metrics.predictions import Predictions
from heldout.metrics.ranking import pooled_ranking
from heldout.metrics.rates import CountMetric
from heldout.metrics.registry import METRICS, find_metric, priced
from heldout.metrics.remarks import miscalibration, remarks
from heldout.metrics.requirements import Requirement, RequirementCheck, parse_requirement
from heldout.metrics.result import Score, Threshold
from heldout.metrics.slices import CROSS, compared_metrics, score_slices
from heldout.metrics.subsets import Slice, Subset, worst_first

MOST_CURVES = 6


def evaluate(
    predictions: Predictions,
    *,
    metrics: Iterable[object] | None = None,
    level: float | None = 0.95,
    baseline: Callable[[Metric], Predictions] | None = None,
    require: Iterable[str] = (),
    by: pl.DataFrame | None = None,
    costs: Costs | None = None,
    threshold: Threshold | None = None,
) -> Score:
    """Score a sample by the named metrics, or by all that it can give.

    `baseline` gives the best constant's predictions for a metric; without it the constant is
    fitted to these rows. `by` holds the columns to slice by, with a row for each of the sample's.
    `costs` price the predicted classes as they stand, and `threshold` says how they were called.
    Naming metrics with `level=None` asks for bare numbers: no baseline, curve or remark.
    """
    check_level(level)
    requirements = [parse_requirement(text, predictions.task) for text in require]
    if requirements and level is None:
        raise InputError(f"{option('require')} is judged on intervals, so it needs a level.")
    by = by if by is not None and by.width else None
    for asked in requirements:
        asked.check_slices(by)
    chosen = _chosen(predictions, metrics, requirements, costs, threshold)
    measured = measure_all(predictions, chosen, level)
    ranked = predictions.scores is not None and any(isinstance(metric, Area) for metric in chosen)
    ranked &= not predictions.runs  # each run has its own curves, counts and calibration
    task, slices = predictions.task, tuple[Slice, ...]()
    if by is not None and predictions.rows:
        compared = compared_metrics(chosen, [asked.metric for asked in requirements])
        slices = score_slices(predictions, by, chosen, compared, level)
    ranking = pooled_ranking(predictions, 1) if ranked and task.positive is not None else None
    score = Score(
        task.name,
        predictions.rows,
        measured,
        level,
        task.classes,
        task.positive,
        requirements=tuple(
            RequirementCheck(asked, measured[asked.metric], slices, task.unit)
            for asked in requirements
        ),
        by=None if by is None else CROSS.join(by.columns),
        slices=slices,
        threshold=threshold,
        ranking=ranking,
        unit=task.unit,
    )
    if (metrics is not None and level is None) or not (predictions.rows and task.has_baseline):
        return score
    if costs and level and task.positive is not None and predictions.offers("prediction"):
        tuned = threshold is not None and threshold.tuned
        score = replace(score, decision=decide(predictions, costs, level, tuned=tuned))
    if ranking and ranking.has_both and predictions.has_probabilities:
        score = replace(score, benefit_curve=curves.net_benefit(ranking))
    counted = predictions.offers("prediction") and any(isinstance(m, CountMetric) for m in chosen)
    calibrated = any(m.needs == "probabilities" for m in chosen) and predictions.has_probabilities
    with np.errstate(all="ignore"):
        rivalled = [m for m in chosen if not isinstance(m, Calibration)]  # they have an ideal
        baselines = (
            {m.name: measure(baseline(m), m, None) for m in rivalled}
            if baseline
            else _baselines(predictions, rivalled)
        )
        if predictions.runs:
            return replace(score, baselines=baselines)
        classes = score_classes(predictions, counted, ranked, level)
        doubts = miscalibration(predictions) if calibrated else ()
        return replace(
            score,
            baselines=baselines,
            confusion=_matrix(predictions) if counted else (),
            confusions=commonest_confusions(predictions) if counted and classes else (),
            per_class=classes,
            curves=_curves(predictions, classes) if ranked else (),
            calibration=curves.calibration(predictions, level or 0.95) if calibrated else (),
            residuals=() if task.classes else curves.residuals(predictions),
            remarks=(*remarks(predictions, measured), *doubts),
        )


def _chosen(
    predictions: Predictions,
    metrics: Iterable[object] | None,
    requirements: Sequence[Requirement],
    costs: Costs | None,
    threshold: Threshold | None,
) -> list[Metric]:
    """The named or else the usual metrics, and the required ones, each with any costs it needs."""
    if metrics is None:
        usual = [m for m in METRICS.values() if priced(m, costs).usual_for(predictions)]
        metrics = [m.name for m in usual] or predictions.task.metrics
    names = [*metrics, *(requirement.metric for requirement in requirements)]
    chosen = [priced(find_metric(name, predictions.task), costs) for name in names]
    if costs or not (threshold and 0 < threshold.value < 1 and predictions.has_probabilities):
        return chosen
    # As on the decision curve, the threshold's odds say what a false positive costs.
    implied = Costs(threshold.value, 1 - threshold.value)
    return [priced(m, implied) if m.name == "net_benefit" else m for m in chosen]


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
        rows = brief if metric.built_in else whole
        constant = metric.best_constant(predictions)
        return replace(measure(rows.answering(constant), metric, None), n=whole.rows)

    return {metric.name: best(metric) for metric in chosen}


def _matrix(predictions: Predictions) -> tuple[tuple[float, ...], ...]:
    whole = predictions.weights is None or predictions.counted
    return tuple(map(tuple, confusion(predictions, 1).astype(int if whole else float).tolist()))


def _curves(predictions: Predictions, classes: Sequence[Subset]) -> tuple[curves.Curve, ...]:
    """The positive class's curve, or those of the worst classes."""
    worst = [predictions.classes.index(part.name) for part in worst_first(classes)[:MOST_CURVES]]
    codes, points = (sorted(worst), 40) if classes else ([1], 150)
    return tuple(
        curves.curve(predictions.classes[code], ranking, points)
        for code in codes
        if (ranking := pooled_ranking(predictions, code)).has_both
    )
