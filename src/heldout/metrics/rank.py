"""Ranking models on the same rows: paired differences, verdicts and the winner's curse."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from heldout.core.arrays import Floats
from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured, Undefined, is_clear_lead
from heldout.core.limits import MAX_TRIED
from heldout.core.wording import count, option
from heldout.metrics.comparison import Comparison, Rank, Standing
from heldout.metrics.definition import Metric
from heldout.metrics.measure import (
    check_level,
    design_words,
    is_dependent,
    measure,
    shared_training,
)
from heldout.metrics.predictions import Predictions, remembered
from heldout.metrics.refits import with_spread
from heldout.metrics.registry import find_metric, rankable_metric
from heldout.stats.paired import Lead, mcnemar
from heldout.stats.sizes import rows_to_settle
from heldout.stats.spread import Moments
from heldout.stats.winner import luck, sidak_level

_FEW = 10  # rows that make up a variance, below which it is poorly known


def rank(
    models: Mapping[str, Predictions],
    metric: object,
    *,
    level: float = 0.95,
    tried: int | None = None,
) -> Comparison:
    """Rank models by one metric. Of equal scores the earlier wins, and undefined ones come last.

    `tried` counts every model that was ever tried on these rows, those given here included.
    """
    check_level(level)
    if tried is not None and not 1 <= tried <= MAX_TRIED:
        raise InputError(f"{option('tried', tried)} must be a count from 1 to {MAX_TRIED:,}.")
    first = next(iter(models.values()))
    chosen = rankable_metric(metric, first.task)
    sign = 1 if chosen.higher_is_better else -1
    estimates = {name: measure(predictions, chosen, level) for name, predictions in models.items()}
    merits = {name: sign * e.value for name, e in estimates.items() if e.value is not None}
    best, *others = sorted(models, key=lambda name: -merits.get(name, -math.inf))
    # The data picked the leader, so any pair of models could have been the one compared.
    pairs = max(math.comb(len(merits), 2), 1)
    standings = [Standing(best, estimates[best], "best")] + [
        _standing(name, estimates[name], models[name], models[best], chosen, level, pairs)
        for name in others
    ]
    tried = max(tried or 0, len(models))
    corrected, flattery = estimates[best], None
    if isinstance(corrected, Estimate) and corrected.low is not None:
        covariance = _covariance([models[name] for name in merits], models[best], chosen)
        lucky = luck(np.array([*merits.values()]), covariance, tried - len(models) + len(merits))
        corrected = corrected_for(corrected, models[best], chosen, lucky, level, tried)
        flattery = merits[best] - sign * corrected.value
    return Comparison(
        chosen.name,
        chosen.title,
        sign > 0,
        first.task.name,
        first.rows,
        level,
        tried,
        tuple(standings),
        corrected,
        flattery,
    )


def difference(
    a: Predictions, b: Predictions, metric: object, *, level: float = 0.95, comparisons: int = 1
) -> tuple[Measured, float | None]:
    """The metric of `a` minus that of `b` on the same rows, and the p-value of no difference.

    Both allow for this being one of so many `comparisons`. Where nothing can be tested, p is None.
    """
    gap, p_value = _paired(a, b, find_metric(metric, a.task), 1 - (1 - level) / comparisons)
    return gap, None if p_value is None else min(p_value * comparisons, 1.0)


def _covariance(models: list[Predictions], leader: Predictions, metric: Metric) -> Floats:
    """Time and shared training rows are taken to widen all errors as they do the leader's."""
    parts = np.array([with_spread(model, metric)[1].parts for model in models])
    _, spread = with_spread(leader, metric)
    with np.errstate(all="ignore"):
        scale = spread.in_blocks().variance / spread.variance if spread.variance else 1.0
        scale *= shared_training(metric, leader)
        return np.asarray(np.nan_to_num(scale * (parts @ parts.T), posinf=0, neginf=0))


@remembered
def _gap_moments(a: Predictions, b: Predictions, metric: Metric) -> Moments:
    (one, spread), (other, other_spread) = with_spread(a, metric), with_spread(b, metric)
    with np.errstate(all="ignore"):
        moments = metric.paired_spread(spread, other_spread, (one, other)).moments()
    return moments._replace(error=moments.error * math.sqrt(shared_training(metric, a, b)))


def _paired(
    a: Predictions, b: Predictions, metric: Metric, level: float
) -> tuple[Measured, float | None]:
    one, other = measure(a, metric, None), measure(b, metric, None)
    if isinstance(one, Undefined):
        return one, None
    if isinstance(other, Undefined):
        return other, None
    gap = one.value - other.value
    if a.units < 2:
        return Estimate(gap, None, None, "no interval from one row or group", a.rows), None
    approximate, is_plain = is_dependent(a), a.weights is None and a.groups is None
    if metric.name == "accuracy" and is_plain and a.refits is None:
        right, also = a.predicted == a.truth, b.predicted == b.truth
        wins, losses = int((right & ~also).sum()), int((also & ~right).sum())
        method, (low, high, p_value) = "exact McNemar", mcnemar(wins, losses, a.rows, level)
    else:
        lead = Lead(gap, _gap_moments(a, b, metric))
        approximate |= lead.moments.carriers < _FEW
        method, p_value = metric.paired_method(), lead.p_value
        low, high = lead.interval(level, skewed=metric.heavy_tailed)
    if not math.isfinite(high - low):
        return Estimate(gap, None, None, "no interval: the rows vary too widely", a.rows), None
    widest = metric.bounds[1] - metric.bounds[0]
    low, high = max(min(low, gap), -widest), min(max(high, gap), widest)
    return Estimate(gap, low, high, method + design_words(a), a.rows, approximate), p_value


def _standing(
    name: str,
    estimate: Measured,
    predictions: Predictions,
    leader: Predictions,
    metric: Metric,
    level: float,
    pairs: int,
) -> Standing:
    strict = 1 - (1 - level) / pairs
    gap, unadjusted = _paired(predictions, leader, metric, strict)
    if gap.value is None or unadjusted is None:
        nothing_leads = measure(leader, metric, None).value is None
        verdict: Rank = "worse" if gap.value is None and not nothing_leads else "tied"
        return Standing(name, estimate, verdict, gap)
    p_value = min(unadjusted * pairs, 1.0)
    if is_clear_lead(gap, not metric.higher_is_better):
        return Standing(name, estimate, "worse", gap, p_value, unadjusted)
    error = _gap_moments(predictions, leader, metric).error
    rows = rows_to_settle(gap.value, error, predictions.rows, strict)
    return Standing(name, estimate, "tied", gap, p_value, unadjusted, rows)


def corrected_for(
    raw: Estimate, predictions: Predictions, metric: Metric, lucky: float, level: float, tried: int
) -> Estimate:
    """With the `lucky` part taken off, and the pessimistic end widened for all that were tried."""
    sign, strict = -1 if metric.higher_is_better else 1, sidak_level(level, tried)

    def reach(estimate: Measured) -> float:
        end = estimate.low if metric.higher_is_better else estimate.high
        return math.nan if end is None else abs(end - raw.value)

    if tried == 1 or math.isnan(far := reach(measure(predictions, metric, strict))):
        return raw
    if predictions.refits is not None:
        # Šidák's rule takes the models to be independent, which leaves slack for shared rows.
        row_wise = reach(measure(replace(predictions, refits=None), metric, strict))
        far = min(far, max(row_wise, reach(raw) + lucky))
    end = min(max(raw.value + sign * far, metric.bounds[0]), metric.bounds[1])
    low, high = (end, raw.high) if metric.higher_is_better else (raw.low, end)
    method = f"best of {count(tried, 'model')}: bias-corrected, Šidák on {raw.method}"
    return replace(raw, value=raw.value + sign * min(lucky, far), low=low, high=high, method=method)
