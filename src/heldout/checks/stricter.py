"""Does the score survive a stricter split? Each way in which rows may belong together is tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from heldout.checks import dates, entities, order, outcome_dates
from heldout.checks import suggestions as judge
from heldout.checks.entities import Candidate
from heldout.checks.suggestions import Suggestion
from heldout.checks.time_keys import time_keys
from heldout.data.dataset import Dataset
from heldout.data.keys import key_columns

_PRICED_ENTITIES, _PRICED_OUTER, _PRICED_DATES = 4, 2, 3


@dataclass(frozen=True)
class Keys:
    """`outer` is an entity that holds `group`, and that only the user can call for."""

    group: Suggestion | None = None
    outer: Suggestion | None = None
    time: Suggestion | None = None


def by_keys(dataset: Dataset, seed: int) -> Keys:
    """The entity and the time that a random split would flatter, unless the user named them."""
    roles, names = dataset.roles, dataset.frame.columns
    taken = (*key_columns(roles.group, names), *key_columns(roles.time, names))
    free = [name for name in dataset.inputs if name not in taken]
    times = time_keys(dataset, [name for name in free if name not in roles.accept])
    dated = {
        name for key in times if dates.is_plain(times[key]) for name in key_columns(key, names)
    }
    others = [name for name in free if name not in dated]
    found = [] if roles.group else entities.candidates(dataset, others, seed)
    time = None if roles.time else _time(dataset, times, found, seed)
    if time and time.sure and (panel := getattr(time.evidence, "panel", None)):
        found = [candidate for candidate in found if candidate.entity.column == panel]
    # An accepted entity still makes a panel, but is not asked about.
    found = [it for it in found if key_columns(it.entity.column, names)[0] not in roles.accept]
    return Keys(*_entity(dataset, found, seed), time)


def by_order(dataset: Dataset, seed: int) -> Suggestion | None:
    if (alike := order.measure(dataset, seed)) is None or not judge.is_worth_pricing(alike):
        return None
    priced = order.priced(dataset, alike, seed)
    return priced and judge.for_order(*priced)


def _time(
    dataset: Dataset, times: dict[str, pl.Series], found: Sequence[Candidate], seed: int
) -> Suggestion | None:
    """Never a date of the outcome. A lone one may be a drift instead, and so is asked about."""
    late = {date.columns[0] for date in outcome_dates.measure(dataset, times, seed)}
    usable = {key: values for key, values in times.items() if key not in late} or times
    likeliest = dates.candidates(dataset, usable, found)[:_PRICED_DATES]
    priced = filter(None, (dates.priced(dataset, *candidate, seed) for candidate in likeliest))
    suggested = filter(None, (judge.for_dates(*measured) for measured in priced))
    time = max(suggested, key=lambda suggestion: suggestion.sure, default=None)
    return replace(time, sure=False) if time and time.key in late else time


def _entity(
    dataset: Dataset, candidates: Sequence[Candidate], seed: int
) -> tuple[Suggestion | None, Suggestion | None]:
    """The level of entity that the score depends on, and an outer one that it may depend on."""
    suggested: list[tuple[Suggestion, Candidate]] = []
    # Pricing takes fits, so a candidate after the first must show more to earn them.
    likely = [
        candidate
        for rank, candidate in enumerate(candidates)
        if candidate.entity.signs > min(rank, 1) or candidate.entity.crossed
    ]
    for candidate in likely[:_PRICED_ENTITIES]:
        priced = entities.priced(dataset, candidate, seed, judge.needed_cost(candidate.entity))
        if priced and (suggestion := judge.for_entity(*priced)):
            suggested.append((suggestion, candidate))
            if suggestion.settles:
                break
    if not suggested:
        return None, None
    best, inner = max(suggested, key=lambda pair: (pair[0].sure, pair[0].cost))
    holding = (c for c in candidates if c.entity.signs > 0 and c.holds(inner))
    for candidate in sorted(holding, key=lambda c: -c.entity.values)[: _PRICED_OUTER * best.sure]:
        priced = entities.priced(dataset, candidate, seed, 0, inner.labels)
        if priced and (outer := judge.for_outer_entity(*priced)):
            if not outer.sure:
                return best, outer
            whole = entities.priced(dataset, candidate, seed, 0) or priced
            best = Suggestion(whole[0], whole[1], True, max(best.cost, whole[0].cost))
            inner = candidate
    return best, None
