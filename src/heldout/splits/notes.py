"""What a user should be told about a split."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from heldout.core.arrays import Array
from heldout.core.wording import Advice, Note, Option, count, joined, listed, option
from heldout.data.parts import PART_NAMES, UNUSED, count_crossings
from heldout.splits.links import NEW, whole_units
from heldout.splits.ratios import Ratios
from heldout.splits.rows import Rows
from heldout.stats.codes import compact, counts_of

_FEW_GROUPS = 5
_OFF_SHARE = 0.2  # of the share asked for


def about(
    rows: Rows, parts: Array, strategy: str, ratios: Ratios, gap: float, known: Array | None
) -> Iterator[Note]:
    masks = {PART_NAMES[part]: parts == part for part in range(UNUSED) if ratios[part]}
    unused = int(np.count_nonzero((parts if known is None else parts[known == NEW]) == UNUSED))
    if unused:
        yield _unused(unused, rows, strategy, gap, extended=known is not None)
    yield from _shares(rows, masks, strategy, ratios)
    if rows.groups is not None:
        yield from _groups(rows.groups, rows.copies, masks, strategy)
    if rows.classes and rows.strata is not None:
        yield from _absent_classes(rows.classes, rows.strata, masks)


def about_given(rows: Rows, parts: Array) -> Iterator[str]:
    """What leaks across a split that the user made."""
    masks = {PART_NAMES[part]: parts == part for part in range(UNUSED) if part in parts}
    for labels, shared in ((rows.groups, "group"), (rows.copies, "cells")):
        if crossing := count_crossings(parts, labels):
            yield (
                f"This split leaks: an earlier part has the same {shared} as "
                f"{count(crossing, 'held-out row')}."
            )
    if rows.times is not None:
        spans = [rows.times[mask] for mask in masks.values()]
        if any(earlier.max() >= later.min() for earlier, later in pairwise(spans)):
            yield "This split leaks: its parts overlap in time."
    if rows.classes and rows.strata is not None:
        yield from _absent_classes(rows.classes, rows.strata, masks)


def why_empty(parts: str, strategy: str) -> str:
    if strategy == "hash":
        return (
            f"No key falls in {parts}: a hash split needs many different keys. Leave out "
            f"{option('split')} for exact sizes, or try another {option('seed')}."
        )
    if strategy != "group_time":
        return (
            f"Every row meant for {parts} is a copy of a row in an earlier part, so nothing new "
            f"is left to judge by. Hold out more with {option('ratios')}, or add new rows."
        )
    return (
        f"No group is left for {parts}: each part needs its own, with rows in that "
        f"part's period. Use {option('split', 'group')} or {option('split', 'time')} alone."
    )


def _unused(amount: int, rows: Rows, strategy: str, gap: float, extended: bool) -> str:
    causes = ["in the gap before a cut"] if gap else []
    if strategy == "group_time":
        causes.append("outside the period of the group's part")
    elif extended and rows.groups is not None:
        causes.append("that would tie together groups of different parts")
    if rows.copies is not None:
        causes.append("identical to a row of another part")
    noun = "new row" if extended else "row"
    return f"Left unused: {count(amount, noun)} {joined(causes, 'or')}."


def _shares(rows: Rows, masks: dict[str, Array], strategy: str, ratios: Ratios) -> Iterator[str]:
    sizes = np.array([np.count_nonzero(mask) for mask in masks.values()])
    asked = np.array([share for share in ratios if share])
    used = max(sizes.sum(), 1)
    if (np.abs(sizes - asked * used) > np.maximum(_OFF_SHARE * asked * used, 1)).any():
        cause = {
            "hash": "each key is placed on its own",
            "time": "rows of one time stay together and unused rows do not count",
        }.get(strategy, f"{'copies' if rows.groups is None else 'groups'} stay whole")
        yield f"The shares are {percents(sizes / used)}, not {percents(asked)}, because {cause}."


def percents(shares: Array | Ratios) -> str:
    return "/".join(f"{100 * share:.3g}" for share in shares)


def _groups(
    groups: Array, copies: Array | None, masks: dict[str, Array], strategy: str
) -> Iterator[Note]:
    groups = compact(groups)
    named = np.count_nonzero(counts_of(groups))
    units = whole_units(groups, copies, len(masks)) if strategy == "group" else None
    if units is not None and units.max() + 1 < named:
        yield (
            "Identical rows occur in different groups, which were kept together: "
            f"{named:,} groups count as {units.max() + 1:,}."
        )
    sizes = {name: counts_of(groups[mask]) for name, mask in masks.items()}
    few = [
        f"{np.count_nonzero(held)} in {name}"
        for name, held in sizes.items()
        if np.count_nonzero(held) < _FEW_GROUPS
    ]
    if few:
        fact = f"There are few groups ({joined(few)}), so a score will say little about new ones."
        yield Advice(fact, "Cross-validating with {} uses them better.", (Option("folds"),))
    for name, held in sizes.items():
        if np.count_nonzero(held) >= _FEW_GROUPS and held.max() > held.sum() / 2:
            yield f"One group holds {held.max() / held.sum():.0%} of the {name} rows."


def _absent_classes(
    classes: tuple[str, ...], strata: Array, masks: dict[str, Array]
) -> Iterator[str]:
    for name, mask in masks.items():
        # The first rows nearly always show every class, which spares a pass over a large table.
        if np.bincount(strata[:10_000][mask[:10_000]], minlength=len(classes)).all():
            continue
        absent = np.flatnonzero(counts_of(strata[mask], len(classes)) == 0)
        if len(absent):
            effect = "a model cannot learn" if name == "train" else "it cannot judge"
            lacking = listed((classes[at] for at in absent), "or")
            yield (
                f"The {name} part has no row of class {lacking}, "
                f"so {effect} {'that class' if len(absent) == 1 else 'those classes'}."
            )
