"""The ways in which one column can hand over the target."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from heldout.checks.evidence import (
    Bands,
    Equal,
    Explains,
    Handover,
    Recoded,
    SettlingValues,
    TellingCells,
)
from heldout.checks.subsample import FEWEST_ROWS, Subsample
from heldout.core.arrays import Mask

_FEWEST_SHARE = 0.05  # of the rows
_COMMON = 0.1  # a value of the target in this share of the rows is equalled by chance
_NEAR_MISSES = 5  # a copy equals the target this many times as often as it nearly does
_ROUND_LEVELS, _NEARLY_ALL = 0.15, 0.8  # shares of the rows
_FEWEST_UNUSUAL = 5
# The share of the target's variance that a column may leave: for classes, and for a quantity.
_LEFT_BY_GAPS, _LEFT_BY_VALUES = (0.3, 0.5), (0.15, 0.05)
_LEFT_BY_A_COPY, _LEFT_BY_TELLING_GAPS, _CLOSE_ROWS = 0.02, 0.05, 50
_IMPURE_GAPS, _IMPURE_VALUES = 0.05, 0.02  # shares of the errors that chance would make
_SURPRISE, _SURPRISE_AMONG_VALUES = np.log(1e-9), np.log(1e-4)
_ONE_SIDED = 0.6
_PEERS = 2.5  # columns whose errors are within this factor are about as strong
_REACH = 0.15  # of a class


class Suspicion(NamedTuple):
    """Evidence that, if `rows` is set, counts only where the other columns cannot match it there.

    They must leave more error than `match`, a share of the mean's, and `times` this column's.
    """

    evidence: Handover
    rows: Mask | None = None
    match: float = 0.25
    times: float = 4


def suspicions(sample: Subsample, name: str) -> Iterator[Suspicion]:
    """The ways in which a column gives the target away, the plainest first."""
    for_classes = (_filled, _recoded, _by_values, _pure_values)
    for rule in for_classes if sample.classes else (_equal, _filled, _bands, _by_values):
        yield from rule(sample, name)


def _equal(sample: Subsample, name: str) -> Iterator[Suspicion]:
    dataset, target = sample.dataset, sample.dataset.target
    if not sample.frame[name].dtype.is_numeric():
        return
    values, truth = sample.frame[name].to_numpy(), target.values[sample.rows]
    # Two columns that are often both zero, or both at their cap, are not copies.
    levels, places, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    telling = sizes[places] <= _COMMON * len(truth)
    below, equal, above = (
        int(np.sum(telling & (values == levels[(places + step) % len(levels)])))
        for step in (-1, 0, 1)
    )
    varied = len(np.unique(truth[values == truth])) >= _FEWEST_UNUSUAL
    if varied and equal >= max(
        FEWEST_ROWS, _FEWEST_SHARE * len(truth), _NEAR_MISSES * (below + above)
    ):
        rows = dataset.open_rows
        same = int(np.count_nonzero(dataset.frame[name].to_numpy()[rows] == target.values[rows]))
        rounded = len(levels) < _ROUND_LEVELS * len(truth) and same < _NEARLY_ALL * len(rows)
        yield Suspicion(Equal((name,), target.name, same, len(rows), rounded))


def _filled(sample: Subsample, name: str) -> Iterator[Suspicion]:
    filled = sample.codes[name] > 0
    if min(filled.sum(), (~filled).sum()) < FEWEST_ROWS // 2:
        return
    y = sample.y if sample.classes else sample.y.argsort(axis=0, kind="stable").argsort(axis=0)
    left = sum(side.sum() * y[side].var(axis=0).sum() for side in (filled, ~filled))
    left /= len(y) * y.var(axis=0).sum()
    if left <= _LEFT_BY_GAPS[not sample.classes]:
        is_doubtful = sample.classes and left > _LEFT_BY_TELLING_GAPS
        everywhere = np.ones(len(y), bool) if is_doubtful else None
        yield Suspicion(_telling(sample, name, "filled"), everywhere, match=0, times=2)
    if _is_pure(sample, filled, _IMPURE_GAPS):
        yield Suspicion(_telling(sample, name, "filled"), filled)
    if _is_pure(sample, ~filled, _IMPURE_GAPS):
        # A few rows often lack a value for a reason of their own, such as a skipped interview.
        few = np.mean(~filled) < _FEWEST_SHARE * np.mean(
            sample.truth == np.median(sample.truth[~filled])
        )
        yield Suspicion(replace(_telling(sample, name, "empty"), reach=float(not few)), ~filled)
    # The quantities all lie beyond a cut, as if only that brought the cells about.
    own = sample.truth[filled]
    beyond = min(np.mean(sample.truth >= own.min()), np.mean(sample.truth <= own.max()))
    if not sample.classes and beyond <= _ONE_SIDED and _is_surprising(sample, filled, beyond):
        yield Suspicion(replace(_telling(sample, name, "filled"), reach=0.0), filled, times=1)


def _recoded(sample: Subsample, name: str) -> Iterator[Suspicion]:
    """The classes under other names."""
    column = sample.codes[name]
    unusual = len(column) - np.bincount(column).max()
    if column.max() <= len(sample.classes) and unusual >= _FEWEST_UNUSUAL:
        pairs = np.unique(column * len(sample.classes) + sample.truth)
        if len(pairs) == len(np.unique(column)) == len(np.unique(sample.truth)):
            yield Suspicion(Recoded((name,), sample.dataset.target.name, len(column)))


def _bands(sample: Subsample, name: str) -> Iterator[Suspicion]:
    """A quantity cut into ranges, such as `low` and `high`."""
    column, target = sample.codes[name], sample.dataset.target
    sizes = np.bincount(column)
    bands, unusual = int(np.count_nonzero(sizes)), len(column) - sizes.max()
    if bands <= _COMMON * len(column) and unusual >= FEWEST_ROWS:
        steps = np.diff(column[np.argsort(target.values[sample.rows], kind="stable")])
        # A few rows may be on the wrong side of a boundary.
        if np.count_nonzero(steps) < bands + _IMPURE_VALUES * unusual:
            evidence: Handover = Bands((name,), target.name, len(column), bands)
            if bands == 2 and unusual < _FEWEST_SHARE * len(column):  # as a day of closure may
                value = sample.frame[name][int(np.argmax(column != sizes.argmax()))]
                cells: Literal["empty", "value"] = "empty" if value is None else "value"
                evidence = replace(_telling(sample, name, cells, value), reach=0.0)
            yield Suspicion(evidence, np.ones(len(column), bool), match=0, times=0)


def _by_values(sample: Subsample, name: str) -> Iterator[Suspicion]:
    dataset, filled = sample.dataset, sample.codes[name] > 0
    if filled.sum() < max(FEWEST_ROWS, _FEWEST_SHARE * len(filled)):
        return
    spread = sample.y[filled].var(axis=0).sum()
    left = float(sample.alone[name][filled].mean() / spread) if spread > 0 else 1
    is_close = left <= _LEFT_BY_VALUES[not sample.classes] and filled.sum() >= _CLOSE_ROWS
    if left <= _LEFT_BY_A_COPY or (is_close and _is_peerless(sample, name)):
        rows = dataset.frame[name].gather(dataset.open_rows).count()
        evidence = Explains((name,), dataset.target.name, rows, 1 - left, not filled.all())
        yield Suspicion(evidence, filled, match=_LEFT_BY_A_COPY)


def _is_peerless(sample: Subsample, name: str) -> bool:
    """Honest measurements that are this strong seldom come alone."""
    own = sample.alone[name].sum()
    return (
        sum(bool(own / _PEERS < losses.sum() < _PEERS * own) for losses in sample.alone.values())
        == 1
    )


def _pure_values(sample: Subsample, name: str) -> Iterator[Suspicion]:
    """Some values settle the class, as `refunded` does among statuses that are mostly `open`."""
    dataset, column = sample.dataset, sample.codes[name]
    common = np.flatnonzero(np.bincount(column) >= FEWEST_ROWS)
    sides = [column == code for code in common]
    pure = [
        rows for rows in sides if _is_pure(sample, rows, _IMPURE_VALUES, _SURPRISE_AMONG_VALUES)
    ]
    classes, settled = [np.median(sample.truth[rows]) for rows in pure], np.any(pure, axis=0)
    if len(set(classes)) > 1 and settled.mean() >= _FEWEST_SHARE:
        values = sample.frame[name].filter(settled).unique().implode()
        amount = dataset.frame[name].gather(dataset.open_rows).is_in(values, nulls_equal=True).sum()
        sizes = int(amount), len(pure), float(settled.mean())
        yield Suspicion(SettlingValues((name,), dataset.target.name, *sizes), settled)
    for rows, usual in zip(pure, classes, strict=True):
        value = sample.frame[name][int(rows.argmax())]
        reach = rows.sum() / np.sum(sample.truth == usual)
        if reach >= _REACH and value is not None and _is_pure(sample, rows, _IMPURE_VALUES):
            yield Suspicion(
                replace(_telling(sample, name, "value", value), reach=float(reach)), rows
            )


def _is_pure(sample: Subsample, rows: Mask, impurity: float, surprise: float = _SURPRISE) -> bool:
    """Whether these rows nearly all have one target, and far more often than luck allows."""
    own = sample.truth[rows]
    if len(own) < FEWEST_ROWS:
        return False
    usual = np.partition(own, len(own) // 2)[len(own) // 2]
    share, chance = np.mean(own == usual), np.mean(sample.truth == usual)
    return 1 - share <= impurity * (1 - chance) and _is_surprising(
        sample, rows, chance**share, surprise
    )


def _is_surprising(sample: Subsample, rows: Mask, chance: float, limit: float = _SURPRISE) -> bool:
    """Whether what has this chance in one unit can hardly be luck in all of these rows'."""
    return bool(len(np.unique(sample.units[rows])) * np.log(chance) < limit)


def _telling(
    sample: Subsample, name: str, cells: Literal["empty", "filled", "value"], value: object = None
) -> TellingCells:
    """The targets of all the open rows that have such cells."""
    dataset, target = sample.dataset, sample.dataset.target
    where = dataset.frame[name].gather(dataset.open_rows).eq_missing(value).to_numpy() != (
        cells == "filled"
    )
    here, rest = (target.values[dataset.open_rows[side]] for side in (where, ~where))
    telling = TellingCells(
        (name,), target.name, len(here), cells, None if value is None else str(value)
    )
    if not target.classes:
        return replace(telling, medians=(float(np.median(here)), float(np.median(rest))))
    sizes = np.bincount(here)
    return replace(telling, usual=target.classes[sizes.argmax()], usual_rows=int(sizes.max()))
