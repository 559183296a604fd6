"""From a checked sample to its whole score: metrics, baselines, curves and requirements."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import option
from heldout.metrics import curves
from heldout.metrics.areas import Area
from heldout.metrics.confusion import confusion
from heldout.metrics.definition import Metric
from heldout.metrics.losses import MeanLoss, mean_losses
from heldout.metrics.measure import check_level, measure
from heldout.metrics.predictions import Sample
from heldout.metrics.ranking import pooled_ranking
from heldout.metrics.rates import CountMetric, Rate
from heldout.metrics.registry import BUILT_IN, METRICS, find_metric
from heldout.metrics.remarks import remarks
from heldout.metrics.requirements import Outcome, parse_requirement
from heldout.metrics.result import Part, Score
from heldout.stats.chunks import tally

_PER_CLASS = ("precision", "recall", "f1", "roc_auc")
_MOST_CLASS_INTERVALS = 100
_MOST_CURVES = 6


def evaluate(
    sample: Sample,
    *,
    metrics: Iterable[object] | None = None,
    level: float | None = 0.95,
    baseline: Sample | None = None,
    require: Iterable[str] = (),
) -> Score:
    """Score a sample by the named metrics, or by all that it can give.

    `baseline` holds a constant model's predictions; without it the constant is fitted to these
    rows. Naming metrics with `level=None` asks for bare numbers: no baseline, curve or remark.
    """
    check_level(level)
    requirements = [parse_requirement(text, sample.task) for text in require]
    if requirements and level is None:
        raise InputError(f"{option('require')} is judged on intervals, so it needs a level.")
    if metrics is None:
        metrics = [metric.name for metric in METRICS.values() if metric.usual_for(sample)]
        bare = False
    else:
        bare = level is None
    names = [*metrics, *(requirement.metric for requirement in requirements)]
    chosen = [find_metric(name, sample.task) for name in names]
    measured = measure_all(sample, chosen, level)
    ranked = sample.scores is not None and any(isinstance(metric, Area) for metric in chosen)
    score = Score(
        sample.task,
        sample.rows,
        measured,
        level,
        sample.classes,
        requirements=tuple(Outcome(asked, measured[asked.metric]) for asked in requirements),
        ranking=pooled_ranking(sample, 1) if ranked and sample.task == "binary" else None,
    )
    if bare or not sample.rows:
        return score
    counted = sample.offers("prediction") and any(isinstance(m, CountMetric) for m in chosen)
    calibrated = any(m.needs == "probabilities" for m in chosen) and sample.has_probabilities
    with np.errstate(all="ignore"):
        baselines = measure_all(baseline, chosen, None) if baseline else _baselines(sample, chosen)
        return replace(
            score,
            baselines=baselines,
            confusion=_matrix(sample) if counted else (),
            per_class=_per_class(sample, counted, ranked, level),
            curves=_curves(sample) if ranked else (),
            calibration=curves.calibration(sample, level or 0.95) if calibrated else (),
            residuals=curves.residuals(sample) if sample.task == "regression" else (),
            remarks=tuple(remarks(sample, measured)),
        )


def measure_all(
    sample: Sample, chosen: Sequence[Metric], level: float | None
) -> dict[str, Measured]:
    means = [m for m in chosen if isinstance(m, MeanLoss) and sample.offers(m.needs)]
    if means and sample.rows:
        with np.errstate(all="ignore"):
            mean_losses(sample, (loss for metric in means for loss in metric.losses))
    return {metric.name: measure(sample, metric, level) for metric in chosen}


def _baselines(sample: Sample, chosen: Sequence[Metric]) -> dict[str, Measured]:
    """Always answering the mean, or the commonest class with the classes' shares as scores."""
    if sample.task == "regression":
        mean = np.broadcast_to(sample.truth_mean, sample.truth.shape)
        return measure_all(replace(sample, prediction=mean), chosen, None)
    shares = sample.class_shares

    def constant(rows: Sample) -> Sample:
        size = len(rows.truth)
        scores = np.broadcast_to(shares, (size, len(shares)))
        return replace(
            rows,
            prediction=np.broadcast_to(shares.argmax(), size),
            scores=scores[:, 1] if sample.task == "binary" else scores,
        )

    # A built-in metric sees no difference between a class's rows and one row with their weight.
    present = np.flatnonzero(shares)
    brief = constant(Sample(sample.task, present, classes=sample.classes, weights=shares[present]))
    return {
        metric.name: replace(
            measure(brief if metric.name in BUILT_IN else constant(sample), metric, None),
            n=sample.rows,
        )
        for metric in chosen
    }


def _matrix(sample: Sample) -> tuple[tuple[float, ...], ...]:
    whole = sample.weights is None or sample.counted
    return tuple(map(tuple, confusion(sample, 1).astype(int if whole else float).tolist()))


def _per_class(
    sample: Sample, counted: bool, ranked: bool, level: float | None
) -> tuple[Part, ...]:
    wanted = [
        metric
        for metric in map(METRICS.get, _PER_CLASS)
        if (isinstance(metric, Rate) and counted) or (isinstance(metric, Area) and ranked)
    ]
    if sample.task != "multiclass" or not wanted:
        return ()
    level = level if len(sample.classes) <= _MOST_CLASS_INTERVALS else None
    (sizes,) = tally(None, sample.truth, (1, len(sample.classes)))
    return tuple(
        Part(
            name,
            int(sizes[code]),
            measure_all(sample, [replace(m, over=code) for m in wanted], level),
        )
        for code, name in enumerate(sample.classes)
    )


def _curves(sample: Sample) -> tuple[curves.Curve, ...]:
    """The positive class's curve, or those of the commonest classes."""
    commonest = np.argsort(-sample.class_shares, kind="stable")[:_MOST_CURVES]
    codes, points = ([1], 150) if sample.task == "binary" else (sorted(commonest.tolist()), 40)
    return tuple(
        curves.curve(sample.name_of(code), ranking, points)
        for code in codes
        if (ranking := pooled_ranking(sample, code)).has_both
    )
