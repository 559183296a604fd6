"""Giving every row its part."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import joined, option
from heldout.splits import notes
from heldout.splits.deal import deal
from heldout.splits.draws import Draws, checked_seed
from heldout.splits.links import NEW, linked, settled_parts, without_crossings
from heldout.splits.parts import PART_NAMES, TEST, UNUSED, VALIDATION, part_sizes
from heldout.splits.quotas import part_quotas, scaled
from heldout.splits.ratios import (
    HELD_OUT_CAP,
    SMALL_TABLE,
    GivenRatios,
    Ratios,
    apportion,
    default_ratios,
    exact_sizes,
    parse_ratios,
    too_few,
)
from heldout.splits.rows import Rows as Rows
from heldout.splits.rows import describe_rows as describe_rows
from heldout.splits.timeline import Span, Timeline, one_period_each, parse_span, periods
from heldout.tables.digests import mix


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


@dataclass(frozen=True)
class _Request:
    rows: Rows
    ratios: Ratios
    seed: int
    gap: float
    known: Array | None  # the parts that some rows already have


def assign(
    rows: Rows,
    strategy: str | None = None,
    *,
    ratios: GivenRatios | None = None,
    seed: int = 0,
    gap: Span | None = None,
) -> Assignment:
    """Split rows. Without a strategy or ratios, both follow from what `rows` has."""
    return _assign(rows, None, strategy, ratios, seed, gap)


def extend(
    rows: Rows,
    known: Array,
    strategy: str | None,
    *,
    ratios: GivenRatios | None = None,
    seed: int = 0,
    gap: Span | None = None,
) -> Assignment:
    """Give parts to the rows where `known` is −1, by the rule that placed the others.

    A new row that could join no part without tying it to another part is unused.
    """
    known = known.astype(np.int8)
    return _assign(rows, known if (known != NEW).any() else None, strategy, ratios, seed, gap)


def _assign(
    rows: Rows,
    known: Array | None,
    strategy: str | None,
    ratios: GivenRatios | None,
    seed: int,
    gap: Span | None,
) -> Assignment:
    rows = rows.under(strategy)
    name = _strategy_name(rows, strategy)
    span = parse_span(gap, rows.dated or rows.times is None)
    if span and rows.times is None:
        raise InputError(f"{option('gap')} needs a split by time: give {option('time')}.")
    shares = _default_ratios(rows, name) if ratios is None else parse_ratios(ratios)
    dealt = replace(rows, strata=None) if strategy == "random" else rows
    parts = STRATEGIES[name][1](_Request(dealt, shares, checked_seed(seed), span, known))
    sizes = part_sizes(parts)
    empty = [
        part for part, share in zip(PART_NAMES, shares, strict=False) if share > 0 == sizes[part]
    ]
    if empty and known is None:
        raise InputError(notes.why_empty(joined(empty), rows, name))
    said = notes.about(rows, parts, name, shares, span, known)
    return Assignment(parts, name, shares, (*rows.notes, *said))


def _strategy_name(rows: Rows, asked: str | None) -> str:
    if asked is not None and asked not in STRATEGIES:
        raise InputError(f"{option('split', asked)} is unknown. Use {joined(STRATEGIES, 'or')}.")
    if asked in ("random", "stratified") and rows.groups is not None:
        return "group"  # a group that was named is never parted
    for name in [asked] if asked else ["group_time", "time", "group", "stratified", "random"]:
        lacking = [need for need in STRATEGIES[name][0] if getattr(rows, _NEEDS[need]) is None]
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


def _at_random(request: _Request) -> Array:
    rows, known = request.rows, request.known
    units = linked(rows.groups, rows.copies)
    if known is None:
        sizes = exact_sizes(rows.count, request.ratios)
        if units is not None and units.max() + 1 < np.count_nonzero(sizes):
            raise too_few(int(units.max()) + 1, notes.unit_name(rows), int(np.count_nonzero(sizes)))
        quotas = part_quotas(rows.stratum_counts(), sizes)
        return deal(rows.strata, units, quotas, Draws(request.seed))
    parts = known.copy() if units is None else _following(units, known)
    free = rows.take(parts == NEW)
    if free.count:
        # New rows make up what each part lacks, so that the shares hold even one row at a time.
        strata = np.zeros(rows.count, np.int8) if rows.strata is None else rows.strata
        room = part_quotas(np.bincount(strata), apportion(rows.count, request.ratios))
        for part in range(UNUSED):
            room[:, part] -= np.bincount(strata[parts == part], minlength=len(room))
        quotas = scaled(np.maximum(room, 0), np.bincount(strata[parts == NEW], minlength=len(room)))
        draws = Draws(request.seed, rows.count)
        parts[parts == NEW] = deal(free.strata, linked(free.groups, free.copies), quotas, draws)
    return parts


def _by_hash(request: _Request) -> Array:
    rows, known = request.rows, request.known
    assert rows.keys is not None
    places = mix(rows.keys ^ mix(np.array([request.seed], np.uint64))) >> np.uint64(32)
    parts = np.zeros(rows.count, np.int8)
    for cut in np.cumsum(apportion(2**32, request.ratios))[:2]:
        parts += places >= np.uint64(cut)
    if known is not None:
        units = linked(rows.groups, rows.copies)
        settled = known if units is None else _following(units, known)
        parts = np.where(settled == NEW, parts, settled)
    return without_crossings(parts, rows.copies, known)


def _by_time(request: _Request) -> Array:
    return without_crossings(_periods(request, request.ratios), request.rows.copies, request.known)


def _by_group_and_time(request: _Request) -> Array:
    rows, known, ratios = request.rows, request.known, np.array(request.ratios)
    units = linked(rows.groups, rows.copies)
    assert units is not None

    def attempt(shares: Array) -> Array:
        parts = _periods(request, tuple(shares))
        sizes = apportion(rows.count, tuple(shares))
        chosen = one_period_each(units, parts, sizes, Draws(request.seed))
        if known is None:
            return chosen
        settled = (settled_parts(units, known) != NEW) | (known != NEW)
        return without_crossings(np.where(settled, parts, chosen), units, known)

    def miss(parts: Array) -> float:
        sizes = np.bincount(parts, minlength=UNUSED)[:UNUSED]
        return float(
            np.abs(sizes / max(sizes.sum(), 1) - ratios).max() + (ratios[sizes == 0] > 0).sum()
        )

    # Where groups last throughout, a part gets its share of the groups times its share of the
    # time, so each should be the root of the share asked for. Brief groups need no such help.
    root = np.sqrt(ratios)
    return min(map(attempt, (ratios, np.sqrt(ratios * root), root)), key=miss)


def _periods(request: _Request, shares: tuple[float, ...]) -> Array:
    times, known = request.rows.times, request.known
    assert times is not None
    if known is None:
        sizes = exact_sizes(len(times), (shares[0], shares[1], shares[2]))
        return periods(times, Timeline(times).starts(sizes, request.gap), request.gap)
    held_out = [part for part in (VALIDATION, TEST) if part in known]
    starts = {part: times[known == part].min().item() for part in held_out}
    return np.where(known == NEW, periods(times, starts, request.gap), known)


def _following(units: Array, known: Array) -> Array:
    return np.where(known == NEW, settled_parts(units, known), known)


_NEEDS = {"target": "strata", "group": "groups", "time": "times", "id": "keys"}
STRATEGIES: dict[str, tuple[tuple[str, ...], Callable[[_Request], Array]]] = {
    "random": ((), _at_random),
    "stratified": (("target",), _at_random),
    "group": (("group",), _at_random),
    "time": (("time",), _by_time),
    "group_time": (("group", "time"), _by_group_and_time),
    "hash": (("id",), _by_hash),
}
