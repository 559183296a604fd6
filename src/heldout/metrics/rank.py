"""Ranking models on the same rows: paired differences, verdicts and the winner's curse."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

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
from heldout.metrics.runs import run_spread
from heldout.stats.paired import Ends, Lead, mcnemar, p_value_of
from heldout.stats.sizes import rows_to_settle, run_reach, runs_to_settle
from heldout.stats.spread import Moments, critical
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
        unit=first.task.unit,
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
        of_runs = np.diag([run_spread(metric, model).error ** 2 for model in models])
        return np.asarray(np.nan_to_num(scale * (parts @ parts.T) + of_runs, posinf=0, neginf=0))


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
    approximate, with_runs = is_dependent(a), b if b.runs else a
    is_plain = a.weights is None and a.groups is None and a.refits is None and not with_runs.runs
    right, also = (metric.right_rows(model) if is_plain else None for model in (a, b))
    if right is not None and also is not None:
        wins, losses = int((right & ~also).sum()), int((also & ~right).sum())
        method, (low, high, p_value) = "exact McNemar", mcnemar(wins, losses, a.rows, level)
    else:
        lead, runs = Lead(gap, _gap_moments(a, b, metric)), run_spread(metric, a, b)
        usual: Ends = partial(lead.interval, skewed=metric.heavy_tailed)
        of_rows, method = metric.paired_ends(a, b) or (usual, metric.paired_method())
        approximate |= of_rows is usual and lead.moments.carriers < _FEW

        def ends(level: float) -> tuple[float, float]:
            return runs.widened(gap, *of_rows(level), level)

        low, high = ends(level)
        p_value = lead.p_value if of_rows is usual and not runs.error else p_value_of(ends)
    if not math.isfinite(high - low):
        why = "the rows vary too widely" if gap else "the rows do not show how far it can vary"
        return Estimate(gap, None, None, f"no interval: {why}", a.rows), None
    widest = metric.bounds[1] - metric.bounds[0]
    low, high = max(min(low, gap), -widest), min(max(high, gap), widest)
    return Estimate(gap, low, high, method + design_words(with_runs), a.rows, approximate), p_value


def to_settle(
    a: Predictions, b: Predictions, metric: Metric, margin: float, level: float, reach: float = 0.0
) -> tuple[int | None, int | None]:
    """The rows that would show this margin between two models, and the runs if those are too few.

    `reach` is the interval's on that side, which may allow for more than the standard error.
    """
    moments, runs, more_runs = _gap_moments(a, b, metric), run_spread(metric, a, b), None
    own = math.sqrt(max(reach**2 - (critical(level, runs.freedom) * runs.error) ** 2, 0))
    padding = max(own - critical(level) * moments.error, 0)
    taken, half = run_reach(runs.error, runs.freedom, level), abs(margin) / math.sqrt(2)
    if taken > half > taken * 1e-5:
        have = round(2 / sum(1 / (len(model.runs) or 1) for model in (a, b)))
        taken, more_runs = half, runs_to_settle(half, runs.error, have, level)
    left = math.sqrt(max(margin**2 - taken**2, 0)) if taken else margin
    rows = rows_to_settle(left, moments.error, a.rows, level, padding)
    return rows, more_runs if rows else None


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
    toward_zero = (gap.high if gap.value < 0 else gap.low) or 0.0
    reach = abs(toward_zero - gap.value) if metric.paired_ends(predictions, leader) else 0.0
    needed = to_settle(predictions, leader, metric, gap.value, strict, reach)
    return Standing(name, estimate, "tied", gap, p_value, unadjusted, *needed)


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
