"""Running the detectors: those that shape a split, and those that work under one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from heldout.checks import copies, ids, made_up, shift, sizes, stricter, target_leak
from heldout.checks.finding import Code, Finding
from heldout.checks.policy import Policy, Role, copies_matter
from heldout.checks.quick_model import QuickFit
from heldout.checks.resampled import with_resampled
from heldout.checks.suggestions import Suggestion, chosen_split
from heldout.data.dataset import Dataset
from heldout.splits.resampling import Resampling


def before_split(
    dataset: Dataset, resampling: Resampling, *, enforced: bool
) -> tuple[Dataset, list[Finding]]:
    """The dataset with all that its split must respect, and the findings that say why.

    If it already has parts, the findings say what crosses them.
    """
    asked, seed = resampling.split, resampling.seed
    dataset, oversampled = _without_made_up(Policy(dataset, asked, enforced), seed)
    roles, keys = dataset.roles, stricter.by_keys(dataset, seed)
    is_named = bool(roles.group or roles.time)
    is_found = any(found and found.sure for found in (keys.group, keys.time))
    order = None if is_named or is_found else stricter.by_order(dataset, seed)
    is_found |= bool(order and order.sure)
    # Visits of one patient look like altered copies too, so those are looked for last.
    if not (is_named or is_found) and (widened := with_resampled(dataset, seed)):
        dataset, keys = widened, stricter.by_keys(widened, seed)
    chosen: Any = chosen_split(asked, keys.group, keys.time, is_named=is_named)
    dataset = replace(dataset, roles=replace(roles, **chosen))
    in_blocks = asked == "blocks" or (asked is None and not chosen and order and order.sure)
    dataset = dataset.in_blocks() if in_blocks else dataset
    policy = Policy(dataset, asked, enforced)
    suggested: list[tuple[Role, Suggestion | None]] = [("group", keys.group), ("time", keys.time)]
    suggested += [("group", keys.outer)] if keys.outer else []
    findings = [*_copies(policy, seed), oversampled]
    for role, suggestion in suggested:
        name = suggestion.key if suggestion else getattr(roles, role)
        crossing = sizes.crossing(dataset, role, name) if name else None
        findings.append(policy.split_column(role, suggestion, crossing))
    return dataset, [*findings, policy.order(order, sizes.neighbours(dataset))]


def about_ids(dataset: Dataset, seed: int, *, enforced: bool) -> tuple[Dataset, Finding]:
    """The dataset without titles among its ids, and the finding on the rest."""
    dataset = ids.without_titles(dataset, seed)
    policy = Policy(dataset, enforced=enforced)
    finding = (
        policy.ids(*ids.measure(dataset, seed)) if dataset.ids else policy.nothing("id_column")
    )
    return dataset, finding


def under_split(
    dataset: Dataset, seed: int, *, enforced: bool
) -> tuple[list[Finding], QuickFit | None]:
    """Target leaks, shift, rare classes and a small sample, and the quick model.

    No test row's target is learnt from.
    """
    policy, whole = Policy(dataset, enforced=enforced), target_leak.whole_fit(dataset, seed)
    with threadpool_limits(1, "blas"):  # on so few rows, more threads only wait for each other
        suspects = whole and target_leak.measure(whole)
    leaks = [policy.suspects(*suspect) for suspect in suspects or ()]
    shifted = policy.nothing("shift", could_run=shift.can_measure(dataset))
    if measured := shift.measure(dataset, seed, priced=not policy.expects_shift):
        shifted = policy.shift(*measured)
    findings = [
        *(leaks or [policy.nothing("target_leak", could_run=suspects is not None)]),
        shifted,
        policy.classes(sizes.class_sizes(dataset)),
        policy.held_out_size(sizes.held_out_size(dataset)),
    ]
    return findings, whole


def _without_made_up(policy: Policy, seed: int) -> tuple[Dataset, Finding]:
    dataset = policy.dataset
    if (measured := made_up.measure(dataset, seed)) is None:
        return dataset, policy.nothing("synthetic_rows", could_run=bool(dataset.target.classes))
    evidence, rows = measured
    real = replace(dataset, made_up=rows)
    price = made_up.price(dataset, real, seed) if evidence.known else None
    finding = policy.made_up(evidence, rows, price)
    return real if policy.sets_aside(evidence) else dataset, finding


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
