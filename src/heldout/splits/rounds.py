"""The rounds of cross-validation: which rows train and which validate in each."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.limits import MAX_FOLDS
from heldout.core.wording import count, option
from heldout.data.parts import TRAIN, UNUSED, VALIDATION
from heldout.data.series import Clock
from heldout.splits.deal import deal
from heldout.splits.links import whole_units, without_crossings
from heldout.splits.quotas import fold_quotas
from heldout.splits.rows import Rows
from heldout.splits.timeline import Span, Timeline, one_period_each, parse_span, periods
from heldout.stats.chunks import in_threads
from heldout.stats.codes import first_rows, linked
from heldout.stats.draws import Draws

Fold = tuple[Array, Array]

_LEAST_ROLLED = 0.15  # of the rows


def checked_folds(k: object) -> int:
    if not isinstance(k, Integral) or not 2 <= int(k) <= MAX_FOLDS:
        raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS:,}, not {k!r}.")
    return int(k)


def fold_numbers(rows: Rows, k: int, *, seed: int = 0, repeat: int = 0) -> Array:
    """The fold, from 0, in which each row is validated."""
    if rows.places is not None:
        line = Timeline(rows.places)
        if checked_folds(k) > (most := len(line.times)):
            raise too_many_folds(k, most, f"the data has {count(most, rows.unit_name)}")
        return np.searchsorted(_block_starts(line, k - 1, 0), rows.places, side="right")
    units = whole_units(rows.groups, rows.copies, checked_folds(k))
    most = rows.count if units is None else int(units.max(initial=-1)) + 1
    if k > most:
        raise too_many_folds(k, most, f"the data has {count(most, rows.unit_name)}")
    return deal(rows.strata, units, fold_quotas(rows.stratum_counts(), k), Draws(seed, 0, repeat))


def each_fold(rows: Rows, numbers: Array) -> Iterator[Fold]:
    """Every row is validated once. A copy of it in another group sits that round out."""
    copies = None if rows.groups is None else linked(None, rows.copies)

    def indices(fold: int) -> Fold:
        held = numbers == fold
        validation = np.flatnonzero(held)
        if copies is not None:
            held = np.isin(copies, copies[validation], kind="table")
        if held.all():
            raise InputError(
                f"Fold {fold + 1} holds a copy of every other row, which leaves none to train on. "
                "Remove the copies, or do not split by these groups."
            )
        return np.flatnonzero(~held), validation

    folds = range(int(numbers.max()) + 1)
    for first in folds[::2]:  # two at a time, as all at once could fill the memory
        yield from in_threads(indices, folds[first : first + 2], rows.count)


def forward_folds(
    rows: Rows,
    k: int,
    *,
    seed: int = 0,
    gap: Span | None = None,
    window: Span | None = None,
    horizon: Span | None = None,
) -> Iterator[Fold]:
    """Cut time into k + 1 blocks, and validate on each but the first after training on its past.

    With a `horizon`, the k blocks are the last ones of that length.
    """
    assert rows.times is not None
    times, span = rows.times, parse_span(gap, rows.dated)
    reach = parse_span(window, rows.dated, "window")
    if horizon is None:
        starts = _block_starts(Timeline(times), checked_folds(k), span)
    else:
        starts = _rolling_starts(rows, checked_folds(k), parse_span(horizon, rows.dated, "horizon"))
    groups = linked(rows.groups, None)
    for fold, start in enumerate(starts):
        parts = periods(times, {VALIDATION: start}, span)
        if fold + 1 < k:
            parts[times >= starts[fold + 1]] = UNUSED
        if window is not None:
            parts[times < start - span - reach] = UNUSED
        if groups is not None:
            parts = one_period_each(groups, parts, (max(k - 1, 2), 1, 0), Draws(seed, 1, fold))
        parts = without_crossings(parts, rows.copies)
        train, validation = np.flatnonzero(parts == TRAIN), np.flatnonzero(parts == VALIDATION)
        if not len(train) and window is not None:
            raise InputError(f"Fold {fold + 1} has no training rows. Widen {option('window')}.")
        if not len(train) or not len(validation):
            raise InputError(
                f"Fold {fold + 1} of {k} has no new {rows.unit_name} to validate on. "
                "Use fewer folds, or do not order the rows by time."
            )
        yield train, validation


def _block_starts(line: Timeline, k: int, gap: float) -> list[float]:
    low, distinct = line.first_after(0, gap), len(line.times)
    if k > distinct - low:
        reason = f"{count(distinct, 'different time')} can make only {distinct - low}"
        raise too_many_folds(k, distinct - low, reason + (" after the gap" if gap else ""))
    starts, end = [], line.before[-1]
    # What is left is shared evenly each time, so one crowded timestamp does not starve the rest.
    done = line.before[low] - line.before[1]
    for left in range(k, 0, -1):
        at = line.nearest(done + (end - done) / (left + 1), low, distinct - left)
        starts.append(line.times[at].item())
        low, done = at + 1, line.before[at]
    return starts


def _rolling_starts(rows: Rows, k: int, horizon: float) -> list[float]:
    """A block takes several horizons where single ones would validate too few of the rows."""
    assert rows.times is not None
    times, clock = np.unique(rows.times), Clock.of(rows.times, rows.dated)
    steps, length = clock.steps(times), clock.reach(horizon)
    least = steps[-1] - np.quantile(clock.steps(rows.times), 1 - _LEAST_ROLLED) + 1
    length *= max(int(np.ceil(least / k / length - 0.1)), 1)
    firsts = steps.searchsorted(steps[-1] - length * np.arange(k, 0, -1), side="right")
    if firsts[0] == 0:
        raise too_many_folds(k, (steps[-1] - steps[0]) // length, "each takes a whole horizon")
    if len(firsts := np.unique(firsts)) < k:  # some block falls in a gap of the calendar
        return _block_starts(Timeline(rows.times), k, 0)
    starts: list[float] = times[firsts].tolist()
    return starts


def too_many_folds(k: int, most: int, reason: str) -> InputError:
    fix = f"Use at most {most:,}." if most >= 2 else "Cross-validation needs more data."
    return InputError(f"{k:,} folds would leave one empty: {reason}. {fix}")


def fold_column(rows: Rows, k: int, *, seed: int, gap: Span | None) -> Array:
    """Folds as a number a row, from 1. 0 only trains, and −1 is in no round."""
    if rows.times is None:
        numbers = fold_numbers(rows, k, seed=seed).astype(np.int16) + 1
        if rows.groups is not None and (copies := linked(None, rows.copies)) is not None:
            numbers[numbers != numbers[first_rows(copies)]] = -1
        return numbers
    if rows.groups is not None:
        raise InputError(
            "Folds by both group and time use other rows in every round, which one column cannot "
            f"say. Leave out {option('folds')}, and use heldout.Folds in Python."
        )
    numbers = np.zeros(rows.count, np.int16)
    for fold, (train, validation) in enumerate(forward_folds(rows, k, seed=seed, gap=gap), 1):
        # A row keeps its number only if the next round may train on it.
        kept = numbers[train]
        numbers[:] = -1
        numbers[train], numbers[validation] = kept, fold
    return numbers
