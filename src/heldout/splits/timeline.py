"""Cutting rows by time, so that no timestamp is on both sides of a cut."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option
from heldout.data.parts import TEST, TRAIN, UNUSED, VALIDATION
from heldout.splits.quotas import scaled
from heldout.splits.ratios import too_few
from heldout.stats.deal import deal_rows
from heldout.stats.draws import Draws

Span = str | float | timedelta

_SECONDS = {
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1),
    **dict.fromkeys(["min", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hour", "hours"], 3_600),
    **dict.fromkeys(["", "d", "day", "days"], 86_400),
    **dict.fromkeys(["w", "week", "weeks"], 7 * 86_400),
    **dict.fromkeys(["mo", "month", "months"], 31 * 86_400),
    **dict.fromkeys(["y", "year", "years"], 366 * 86_400),
}


def span_text(span: Span) -> str:
    return f"{span.total_seconds():f}s" if isinstance(span, timedelta) else str(span)


def parse_span(given: Span | None, dated: bool, name: str = "gap") -> float:
    """A length of time in the units of `as_times`. Among dates, a bare number is days."""
    if given is None:
        return 0
    text = span_text(given)
    match = re.fullmatch(r"(\d{0,30}\.?\d{1,30}(?:e[-+]?\d\d?)?) *([a-z]*)", text.strip().lower())
    if not match or match[2] not in _SECONDS:
        raise InputError(
            f"{option(name, given)} is not a length of time. Give a number of zero or more, "
            "and for dates a unit: s, min, h, d, w, mo or y, such as 7d."
        )
    amount = float(match[1])
    if dated:
        return min(round(amount * _SECONDS[match[2]] * 1e6), 2**62)
    if match[2]:
        raise InputError(
            f"The time column holds numbers, not dates, so give {option(name)} as a number in "
            "the column's own units."
        )
    return int(amount) if amount.is_integer() and amount < 2**62 else amount


class Timeline:
    """The distinct times in order, and how many rows come before each."""

    def __init__(self, times: Array) -> None:
        ordered = np.sort(times)
        opens = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(times)])
        self.times = ordered[opens]
        self.before = np.append(opens, len(times))

    def nearest(self, rows: float, low: int, high: int) -> int:
        """The time, from number `low` to `high`, that has most nearly `rows` rows before it."""
        after = int(np.clip(np.searchsorted(self.before, math.ceil(rows)), low, high))
        closer = after > low and rows - self.before[after - 1] <= self.before[after] - rows
        return after - int(closer)

    def starts(self, sizes: Sequence[float], gap: float) -> dict[int, float]:
        """The first time of each held-out part. Train, not a held-out part, pays for the gaps."""
        held_out = [part for part in (TEST, VALIDATION) if sizes[part]]
        if len(self.times) <= len(held_out):
            raise too_few(len(self.times), "different time", len(held_out) + 1)
        earliest = [0]
        for _ in held_out:
            earliest.append(self.first_after(earliest[-1], gap))
        if earliest[-1] == len(self.times):
            raise InputError(
                f"The gap is too long for the time that the table spans: it leaves a part empty. "
                f"Give a shorter {option('gap')}, below 1/{len(held_out)} of that span."
            )
        starts, end = {}, len(self.times)
        for part in held_out:
            low = earliest.pop()
            at = self.nearest(self.before[end] - sizes[part], low, max(low, end - 1))
            starts[part] = self.times[at].item()
            end = int(np.searchsorted(self.times, starts[part] - gap))
        return starts

    def first_after(self, at: int, gap: float) -> int:
        if at == len(self.times):
            return at
        return int(np.searchsorted(self.times, self.times[at].item() + gap, side="right"))


def periods(times: Array, starts: dict[int, float], gap: float) -> Array:
    """Each row's part by its time. Rows within `gap` before a part's start are unused."""
    parts = np.full(len(times), TRAIN, np.int8)
    for part, start in sorted(starts.items()):
        if gap:
            parts[times >= start - gap] = UNUSED
        parts[times >= start] = part
    return parts


def one_period_each(groups: Array, parts: Array, sizes: Sequence[int], draws: Draws) -> Array:
    """Give each group to one of the periods in which it has rows, and set its other rows aside."""
    present = np.zeros((int(groups.max(initial=0)) + 1, UNUSED + 1), bool)
    present[groups, parts] = True
    bits = 1 << np.arange(UNUSED)
    patterns = present[:, :UNUSED] @ bits
    room = (np.arange(8)[:, None] & bits > 0) * np.maximum(sizes, 1)
    room[0, TRAIN] = 1  # groups that lie wholly in a gap
    homes = deal_rows(patterns, scaled(room, np.bincount(patterns, minlength=8)), draws)
    for part in range(UNUSED):
        members = np.bincount(homes[patterns > 0], minlength=UNUSED)
        spare = np.flatnonzero(present[:, part] & (members[homes] > 1))
        if not members[part] and len(spare):
            homes[spare[draws.order(len(spare))[0]]] = part
    return np.where(parts == homes[groups], parts, np.int8(UNUSED))
