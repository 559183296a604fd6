"""Giving every row its part."""

from dataclasses import dataclass, replace

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import joined, option
from heldout.data.parts import PART_NAMES, part_sizes
from heldout.splits import notes
from heldout.splits.draws import checked_seed
from heldout.splits.links import NEW
from heldout.splits.ratios import (
    HELD_OUT_CAP,
    SMALL_TABLE,
    GivenRatios,
    Ratios,
    default_ratios,
    parse_ratios,
)
from heldout.splits.rows import Rows
from heldout.splits.strategies import STRATEGIES, Request
from heldout.splits.timeline import Span, Timeline, parse_span


@dataclass(frozen=True)
class Assignment:
    """Each row's part, the strategy and shares that were used, and what the user should know."""

    parts: Array
    strategy: str
    ratios: Ratios
    notes: tuple[str, ...]

    @property
    def sizes(self) -> dict[str, int]:
        return part_sizes(self.parts)


def assign(
    rows: Rows,
    strategy: str | None = None,
    *,
    ratios: GivenRatios | None = None,
    seed: int = 0,
    gap: Span | None = None,
    known: Array | None = None,
) -> Assignment:
    """Split rows. Without a strategy or ratios, both follow from what `rows` has.

    With `known`, only the rows where it is −1 get parts, by the rule that placed the others. One
    that could join no part without tying it to another part is unused.
    """
    known = known.astype(np.int8) if known is not None and (known != NEW).any() else None
    rows = rows.under(strategy)
    name = _strategy_name(rows, strategy)
    span = parse_span(gap, rows.dated or rows.times is None)
    if span and rows.times is None:
        raise InputError(f"{option('gap')} needs a split by time: give {option('time')}.")
    shares = _default_ratios(rows, name) if ratios is None else parse_ratios(ratios)
    dealt = replace(rows, strata=None) if strategy == "random" else rows
    parts = STRATEGIES[name].place(Request(dealt, shares, checked_seed(seed), span, known))
    sizes = part_sizes(parts)
    empty = [
        part for part, share in zip(PART_NAMES, shares, strict=False) if share and not sizes[part]
    ]
    if empty and known is None:
        raise InputError(notes.why_empty(joined(empty), name))
    said = notes.about(rows, parts, name, shares, span, known)
    return Assignment(parts, name, shares, (*rows.notes, *said))


def _strategy_name(rows: Rows, asked: str | None) -> str:
    if asked is not None and asked not in STRATEGIES:
        raise InputError(f"{option('split', asked)} is unknown. Use {joined(STRATEGIES, 'or')}.")
    if asked in ("random", "stratified") and rows.groups is not None:
        return "group"  # a group that was named is never parted
    for name in [asked] if asked else STRATEGIES:
        lacking = [it for it, held in STRATEGIES[name].needs.items() if getattr(rows, held) is None]
        if not lacking:
            return name
    raise InputError(f"{option('split', asked)} needs a column: give {option(lacking[0])}.")


def _default_ratios(rows: Rows, strategy: str) -> Ratios:
    if strategy == "hash":  # shares that followed the table's size would move rows as it grows
        return default_ratios(SMALL_TABLE)
    if rows.count <= 10 * HELD_OUT_CAP:
        return default_ratios(rows.count)
    counts = rows.stratum_counts()
    units = [len(Timeline(it).times) for it in (rows.groups, rows.times) if it is not None]
    rarest = int(counts[counts > 0].min()) if rows.classes else None
    return default_ratios(rows.count, rarest, min(units, default=None))
