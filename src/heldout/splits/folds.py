"""Cross-validation folds."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import count, option
from heldout.splits.deal import deal
from heldout.splits.draws import Draws
from heldout.splits.links import linked, without_crossings
from heldout.splits.notes import unit_name
from heldout.splits.parts import TRAIN, UNUSED, VALIDATION
from heldout.splits.quotas import fold_quotas
from heldout.splits.rows import Rows
from heldout.splits.timeline import Span, Timeline, one_period_each, parse_span, periods
from heldout.tables.limits import MAX_FOLDS

Fold = tuple[Array, Array]


def fold_indices(rows: Rows, k: int, *, seed: int = 0, gap: Span | None = None) -> list[Fold]:
    """Training and validation indices of `k` folds that respect all that `rows` has."""
    if rows.times is not None:
        return list(forward_folds(rows, k, seed=seed, gap=gap))
    return list(each_fold(fold_numbers(rows, k, seed=seed)))


def checked_folds(k: object) -> int:
    if not isinstance(k, Integral) or not 2 <= int(k) <= MAX_FOLDS:
        raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS:,}, not {k!r}.")
    return int(k)


def fold_numbers(rows: Rows, k: int, *, seed: int = 0, repeat: int = 0) -> Array:
    """The fold, from 0, in which each row is validated."""
    units = linked(rows.groups, rows.copies)
    most = rows.count if units is None else int(units.max(initial=-1)) + 1
    if checked_folds(k) > most:
        noun = "row" if units is None else unit_name(rows)
        raise too_many_folds(k, most, f"there {'is' if most == 1 else 'are'} {count(most, noun)}")
    return deal(rows.strata, units, fold_quotas(rows.stratum_counts(), k), Draws(seed, 0, repeat))


def each_fold(numbers: Array) -> Iterator[Fold]:
    for fold in range(int(numbers.max()) + 1):
        yield np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)


def forward_folds(
    rows: Rows, k: int, *, seed: int = 0, gap: Span | None = None, window: Span | None = None
) -> Iterator[Fold]:
    """Cut time into k + 1 blocks, and validate on each but the first after training on its past."""
    assert rows.times is not None
    times, span = rows.times, parse_span(gap, rows.dated)
    reach = parse_span(window, rows.dated, "window")
    starts = _block_starts(Timeline(times), checked_folds(k), span)
    units = None if rows.groups is None else linked(rows.groups, rows.copies)
    for fold, start in enumerate(starts):
        parts = periods(times, {VALIDATION: start}, span)
        if fold + 1 < k:
            parts[times >= starts[fold + 1]] = UNUSED
        if window is not None:
            parts[times < start - span - reach] = UNUSED
        if units is None:
            parts = without_crossings(parts, rows.copies)
        else:
            parts = one_period_each(units, parts, (max(k - 1, 2), 1, 0), Draws(seed, 1, fold))
        train, validation = np.flatnonzero(parts == TRAIN), np.flatnonzero(parts == VALIDATION)
        if not len(train) and window is not None:
            raise InputError(f"Fold {fold + 1} has no training rows. Widen {option('window')}.")
        if not len(train) or not len(validation):
            raise InputError(
                f"Fold {fold + 1} of {k} has no {unit_name(rows)} to validate on that its training "
                "rows lack. Use fewer folds, or do not order the rows by time."
            )
        yield train, validation


def _block_starts(line: Timeline, k: int, gap: float) -> list[float]:
    low, distinct = line.first_after(0, gap), len(line.times)
    if k > distinct - low:
        reason = f"{count(distinct, 'different time')} give {distinct - low}"
        raise too_many_folds(k, distinct - low, reason + (" after the gap" if gap else ""))
    starts, end = [], line.before[-1]
    # What is left is shared evenly each time, so one crowded timestamp does not starve the rest.
    done = line.before[low] - line.before[1]
    for left in range(k, 0, -1):
        at = line.nearest(done + (end - done) / (left + 1), low, distinct - left)
        starts.append(line.times[at].item())
        low, done = at + 1, line.before[at]
    return starts


def too_many_folds(k: int, most: int, reason: str) -> InputError:
    fix = f"Use at most {most:,}." if most >= 2 else "Cross-validation needs more data."
    return InputError(f"{k:,} folds would leave one empty: {reason}. {fix}")
