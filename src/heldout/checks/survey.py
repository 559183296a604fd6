"""Running the detectors: those that shape a split, and those that work under one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from heldout.checks import copies, dates, entities, ids, shift, sizes, target_leak
from heldout.checks.finding import Code, Finding
from heldout.checks.policy import (
    Policy,
    Role,
    Suggestion,
    chosen_split,
    copies_matter,
    date_suggestion,
    entity_suggestion,
    needed_cost,
)
from heldout.data.dataset import Dataset
from heldout.data.times import years_spanned
from heldout.splits.resampling import Resampling

_PRICED_ENTITIES, _PRICED_DATES = 2, 3


def before_split(
    dataset: Dataset, resampling: Resampling, *, enforced: bool
) -> tuple[Dataset, list[Finding]]:
    """The dataset with the group or time that it calls for, and what a split must respect.

    If it already has parts, the findings say what crosses them.
    """
    roles, seed = dataset.roles, resampling.seed
    free = [name for name in dataset.inputs if name not in (roles.group, roles.time, *roles.accept)]
    dated = [name for name in free if years_spanned(dataset.frame[name]) is not None]
    suggested: dict[Role, Suggestion | None] = {
        "group": None
        if roles.group
        else _entity(dataset, [n for n in free if n not in dated], seed),
        "time": None if roles.time else _dates(dataset, dated, seed),
    }
    is_named = bool(roles.group or roles.time)
    chosen: Any = chosen_split(resampling.split, *suggested.values(), is_named=is_named)
    dataset = replace(dataset, roles=replace(roles, **chosen))
    policy = Policy(dataset, resampling.split, enforced)
    findings = list(_copies(policy, seed))
    for role, suggestion in suggested.items():
        name = suggestion.evidence.column if suggestion else getattr(roles, role)
        crossing = sizes.crossing(dataset, role, name) if name else None
        findings.append(policy.split_column(role, suggestion, crossing))
    named = policy.ids(*ids.measure(dataset, seed)) if dataset.ids else policy.nothing("id_column")
    return dataset, [*findings, named]


def under_split(dataset: Dataset, seed: int, *, enforced: bool) -> list[Finding]:
    """Target leaks, shift, rare classes and a small sample. No test row's target is learnt from."""
    policy = Policy(dataset, enforced=enforced)
    suspects = target_leak.measure(dataset, seed)
    leaks = [policy.suspects(*suspect) for suspect in suspects or ()]
    shifted = policy.nothing("shift", could_run=shift.can_measure(dataset))
    if measured := shift.measure(dataset, seed, priced=not policy.expects_shift):
        shifted = policy.shift(*measured)
    return [
        *(leaks or [policy.nothing("target_leak", could_run=suspects is not None)]),
        shifted,
        policy.classes(sizes.class_sizes(dataset)),
        policy.held_out_size(sizes.held_out_size(dataset)),
    ]


def _copies(policy: Policy, seed: int) -> Iterator[Finding]:
    dataset, (exact, near, differences) = policy.dataset, policy.dataset.matches
    searches: dict[Code, Any] = {
        "duplicates": exact,
        "near_duplicates": near if differences else None,
    }
    for code, labels in searches.items():
        if labels is None or not dataset.features:
            yield policy.nothing(code, could_run=bool(dataset.features))
        else:
            repeated = copies.measure(dataset, near=labels is not exact)
            price = (
                copies.price(dataset, labels, repeated, seed) if copies_matter(repeated) else None
            )
            yield policy.copies(code, repeated, price)


def _entity(dataset: Dataset, columns: Sequence[str], seed: int) -> Suggestion | None:
    """The likeliest entity among the columns, if a random split over it would flatter."""
    suggestions = []
    # Pricing takes fits, so each further candidate must show one more sign to earn them.
    for rank, entity in enumerate(entities.candidates(dataset, columns, seed)[:_PRICED_ENTITIES]):
        priced = entity.signs > rank and entities.priced(dataset, entity, seed, needed_cost(entity))
        if priced and (suggestion := entity_suggestion(*priced)):
            suggestions.append(suggestion)
            if suggestion.settles:
                break
    return max(suggestions, key=lambda suggestion: (suggestion.sure, suggestion.cost), default=None)


def _dates(dataset: Dataset, columns: Sequence[str], seed: int) -> Suggestion | None:
    """The column that dates the rows as events, if there is one."""
    likeliest = dates.candidates(dataset, columns)[:_PRICED_DATES]
    priced = filter(None, (dates.priced(dataset, name, seed) for name in likeliest))
    suggestions = filter(None, (date_suggestion(*measured) for measured in priced))
    return max(suggestions, key=lambda suggestion: suggestion.sure, default=None)
