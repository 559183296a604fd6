"""The ways of splitting. Each gives every row a part, and leaves known rows in theirs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from heldout.core.arrays import Array
from heldout.data.parts import TEST, UNUSED, VALIDATION
from heldout.splits.deal import deal
from heldout.splits.links import (
    NEW,
    following,
    settled_parts,
    whole_units,
    without_crossings,
)
from heldout.splits.quotas import part_quotas, scaled
from heldout.splits.ratios import Ratios, apportion, exact_sizes, too_few
from heldout.splits.rows import Rows
from heldout.splits.timeline import Timeline, one_period_each, periods
from heldout.stats.codes import linked, mix
from heldout.stats.draws import Draws


@dataclass(frozen=True)
class Request:
    rows: Rows
    ratios: Ratios
    seed: int
    gap: float
    known: Array | None  # the parts that some rows already have

    @property
    def part_count(self) -> int:
        return sum(map(bool, self.ratios))

    def units(self) -> Array | None:
        return whole_units(self.rows.groups, self.rows.copies, self.part_count)


def _at_random(request: Request) -> Array:
    rows, units = request.rows, request.units()
    if request.known is not None:
        return without_crossings(_join_at_random(request, units), rows.copies, request.known)
    quotas = part_quotas(rows.stratum_counts(), exact_sizes(rows.count, request.ratios))
    if units is not None and units.max() + 1 < request.part_count:
        raise too_few(int(units.max()) + 1, rows.unit_name, request.part_count)
    parts = deal(rows.strata, units, quotas, Draws(request.seed), cover=bool(rows.classes))
    return parts if rows.groups is None else without_crossings(parts, rows.copies)


def _join_at_random(request: Request, units: Array | None) -> Array:
    """New rows make up what each part lacks, so that the shares hold even one row at a time."""
    rows, parts = request.rows, _settled(request, units).copy()
    free = parts == NEW
    if free.any():
        strata = np.zeros(rows.count, np.int8) if rows.strata is None else rows.strata
        room = part_quotas(np.bincount(strata), apportion(rows.count, request.ratios))
        for part in range(UNUSED):
            room[:, part] -= np.bincount(strata[parts == part], minlength=len(room))
        quotas = scaled(np.maximum(room, 0), np.bincount(strata[free], minlength=len(room)))
        whole = None if units is None else linked(units[free], None)
        parts[free] = deal(strata[free], whole, quotas, Draws(request.seed, rows.count))
    return parts


def _settled(request: Request, units: Array | None) -> Array:
    """The known parts, with each new row following its group, or else its copies."""
    assert request.known is not None
    return following(units, following(linked(request.rows.groups, None), request.known))


def _by_hash(request: Request) -> Array:
    rows = request.rows
    assert rows.keys is not None
    places = mix(rows.keys ^ mix(np.array([request.seed], np.uint64))) >> np.uint64(32)
    parts = np.zeros(rows.count, np.int8)
    for cut in np.cumsum(apportion(2**32, request.ratios))[:2]:
        parts += places >= np.uint64(cut)
    if request.known is not None:
        settled = _settled(request, request.units())
        parts = np.where(settled == NEW, parts, settled)
    return without_crossings(parts, rows.copies, request.known)


def _by_time(request: Request) -> Array:
    return without_crossings(_periods(request, request.ratios), request.rows.copies, request.known)


def _by_blocks(request: Request) -> Array:
    """As by time, with the place in the file for the time. Units are whole, as they share one."""
    rows = request.rows
    assert rows.places is not None
    known = None if request.known is None else _settled(request, request.units())
    by_place = replace(request, rows=replace(rows, times=rows.places), known=known)
    return _periods(by_place, request.ratios)


def _by_group_and_time(request: Request) -> Array:
    rows, known, asked = request.rows, request.known, np.array(request.ratios)
    groups = linked(rows.groups, None)
    assert groups is not None

    def attempt(shares: Array) -> Array:
        by_time = _periods(request, (shares[0], shares[1], shares[2]))
        sizes = apportion(rows.count, shares.tolist())
        parts = one_period_each(groups, by_time, sizes, Draws(request.seed))
        if known is not None:
            placed = (settled_parts(groups, known) != NEW) | (known != NEW)
            parts = without_crossings(np.where(placed, by_time, parts), groups, known)
        return without_crossings(parts, rows.copies, known)

    def miss(parts: Array) -> tuple[int, float]:
        sizes = np.bincount(parts, minlength=UNUSED)[:UNUSED]
        return -int(np.count_nonzero(sizes)), np.abs(sizes / (sizes.sum() or 1) - asked).max()

    # Where groups last throughout, a part gets its share of the groups times its share of the
    # time, so each should be the root of the share asked for. Brief groups need no such help.
    root = np.sqrt(asked)
    return min(map(attempt, (asked, np.sqrt(asked * root), root)), key=miss)


def _periods(request: Request, shares: Ratios) -> Array:
    times, known, gap = request.rows.times, request.known, request.gap
    assert times is not None
    if known is None:
        return periods(times, Timeline(times).starts(exact_sizes(len(times), shares), gap), gap)
    held_out = [part for part in (VALIDATION, TEST) if part in known]
    starts = {part: times[known == part].min().item() for part in held_out}
    later = times[times > times[known != NEW].max().item() + gap]
    if shares[TEST] and TEST not in starts and len(later):  # the old test rows are gone
        starts[TEST] = later.min().item()
    return np.where(known == NEW, periods(times, starts, gap), known)


@dataclass(frozen=True)
class Strategy:
    """`needs` maps each option that it needs to the field of `Rows` that the option fills."""

    place: Callable[[Request], Array]
    needs: dict[str, str]


# Without a choice, the first whose needs are met is taken.
STRATEGIES = {
    "blocks": Strategy(_by_blocks, {"split": "places"}),
    "group_time": Strategy(_by_group_and_time, {"group": "groups", "time": "times"}),
    "time": Strategy(_by_time, {"time": "times"}),
    "group": Strategy(_at_random, {"group": "groups"}),
    "stratified": Strategy(_at_random, {"target": "strata"}),
    "random": Strategy(_at_random, {}),
    "hash": Strategy(_by_hash, {"id": "keys"}),
}
