"""Every rule of one or two conditions at once, from a table of sums for each pair of columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, zip_longest
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout.analysis.conditions import Binned, Condition
from heldout.core.arrays import Array, Floats, Integers, Mask

_LARGEST_SHARE = 2 / 3
# Of the chance of a false report: for one condition, two on a column, and two columns.
_SHARES = np.array([0.15, 0.15, 0.7])
# Rules of two columns get so many times the chance if they should hold this share of the rows.
# Smaller ones matter less, and larger ones stand out anyway.
_FAVOUR, _FAVOURED = 4, (0.025, 0.1)
_PARSIMONY, _STRONG = 0.1, 30  # a second condition must add this share of any evidence beyond that
_PAIRS_AT_ONCE = 24  # whose sums fit the cache
_TYPICAL_Z = 5  # about where the bar of a whole search lies


@dataclass(frozen=True)
class Signal:
    """A number a row that may run high in a segment.

    Attributes
    ----------
    deviations, variances
        Each row's value less its stratum's mean, times its weight; and its variance by chance.
    least
        The smallest gap to the other rows that is worth a report.
    signs
        The directions of interest.
    chance
        Its part of the chance of a false report.
    """

    deviations: Floats
    variances: Floats
    strata: Integers
    least: float
    signs: tuple[int, ...]
    chance: float


class Rule(NamedTuple):
    """`bar` is the p-value that it must reach, as one of all the rules that were looked at."""

    merit: float
    z: float
    bar: float
    signal: int
    sign: int
    parts: tuple[tuple[Binned, int], ...]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """A range reads from its lower end."""
        found = [column.conditions[at] for column, at in self.parts]
        is_range = found[0].column == found[-1].column and found[-1].test == ">"
        return tuple(reversed(found) if is_range else found)

    def rows(self) -> Mask:
        return np.asarray(np.all([column.rows(at) for column, at in self.parts], axis=0))


class Scan:
    """The sums over some rows, from which rows can be taken out again.

    `among` are all the columns that these were picked from, since their rules count as tried.
    """

    def __init__(
        self,
        columns: Sequence[Binned],
        among: Sequence[Binned],
        signals: Sequence[Signal],
        weights: Floats,
        rows: Mask,
    ) -> None:
        self.columns, self.signals, self.rows = columns, signals, rows
        self._pairs = np.array([*combinations_with_replacement(range(len(columns)), 2)])
        conditions, bins = map(max, zip(*(column.holds.shape for column in columns), strict=True))
        self._holds = np.zeros((len(columns), conditions, bins), np.float32)
        self._shares = np.zeros((len(columns), conditions))
        for holds, shares, column in zip(self._holds, self._shares, columns, strict=True):
            holds[: len(column.holds), : column.holds.shape[1]] = column.holds
            shares[: len(column.holds)] = column.shares
        wanted = [np.ones(len(rows)), weights]
        wanted += [values for signal in signals for values in (signal.deviations, signal.variances)]
        # Without weights, several of those are the count of rows.
        is_count = [at > 0 and bool((values == 1).all()) for at, values in enumerate(wanted)]
        self._places = np.where(is_count, 0, np.cumsum(np.logical_not(is_count)) - 1)
        summed = [values for values, same in zip(wanted, is_count, strict=True) if not same]
        # As the parts of a complex number, two values are added up in one pass.
        twos = zip_longest(summed[::2], summed[1::2], fillvalue=0.0)
        self._values = np.array([one + 1j * other for one, other in twos])
        self._sums = self._tables(rows)
        tests = [_distinct_tests(column) for column in among]
        singles = np.array([own.sum() for own in tests])
        pairs = (singles.sum() ** 2 - singles @ singles) / 2 * _mean_favour(among, tests)
        self._tried = np.maximum([singles.sum(), singles @ singles / 8, pairs], 1)

    def remove(self, rows: Mask) -> None:
        self._sums -= self._tables(rows & self.rows)
        self.rows = self.rows & ~rows

    def best(self, fewest: int, most: int) -> list[Rule]:
        """The `most` likeliest rules for each signal and direction, each on other columns."""
        found = defaultdict(list)
        with np.errstate(all="ignore"):
            for start in range(0, len(self._pairs), _PAIRS_AT_ONCE):
                for at, sign, *numbers in self._worth_a_report(start, fewest):
                    found[at, sign].append(numbers)
            rules: list[Rule] = []
            for (at, sign), pieces in found.items():
                places, *numbers = map(np.concatenate, zip(*pieces, strict=True))
                rules += self._leaders(at, sign, places, self._z(self.signals[at], *numbers), most)
        return rules

    def _worth_a_report(
        self, start: int, fewest: int
    ) -> Iterator[tuple[int, int, Array, Array, Array, Array]]:
        """Of some pairs of columns, by signal and sign: the rules' places, and what `_z` takes."""
        pairs = slice(start, start + _PAIRS_AT_ONCE)
        left, right = (self._holds[side] for side in self._pairs[pairs].T)
        sums = left @ self._sums[:, pairs].astype(np.float32) @ right.swapaxes(1, 2).copy()
        totals = self._sums[:, 0].sum(axis=(1, 2)).astype(np.float32)[self._places]
        size, weight, *others = (sums[at] for at in self._places)
        is_allowed = (size >= fewest) & (size <= _LARGEST_SHARE * totals[0])
        share = weight / totals[1]
        reach = weight * (1 - share)
        for at, signal in enumerate(self.signals):
            excess = others[2 * at] - share * totals[2 + 2 * at]
            for sign in signal.signs:
                places = np.flatnonzero(is_allowed & (sign * excess >= signal.least * reach))
                own, f = others[2 * at + 1].take(places), share.take(places)
                variance = own * (1 - f) ** 2 + (totals[3 + 2 * at] - own) * f**2
                numbers = sign * excess.take(places), variance, sign * (1 - 2 * f)
                yield at, sign, places + start * size[0].size, *numbers

    def _z(self, signal: Signal, excess: Array, variance: Array, lean: Array) -> Array:
        """Bernstein's form, without which small segments of skewed values would always lead."""
        deviations = signal.deviations[self.rows]
        deviations = deviations - deviations.mean()
        squares = deviations * deviations
        scale, skew = squares.sum() / signal.variances[self.rows].sum(), squares @ deviations
        variance = variance * np.float32(scale)
        variance += excess * np.maximum(lean * np.float32(skew / squares.sum() / 3), 0)
        return np.asarray(np.nan_to_num(excess / np.sqrt(variance), posinf=0))

    def _leaders(self, at: int, sign: int, places: Array, z: Array, most: int) -> Iterator[Rule]:
        signal, side = self.signals[at], self._holds.shape[1]
        pairs, first, second = np.unravel_index(places, (len(self._pairs), side, side))
        is_one_column = (self._pairs[:, 0] == self._pairs[:, 1])[pairs]
        families = np.where(is_one_column, first != second, 2)
        bars = (signal.chance / len(signal.signs) * _SHARES / self._tried)[families]
        lefts, rights = self._pairs[pairs].T
        share = self._shares[lefts, first] * self._shares[rights, second]
        bars[~is_one_column & (share > _FAVOURED[0]) & (share <= _FAVOURED[1])] *= _FAVOUR
        evidence = z**2 / 2
        merits = evidence + np.log(bars)
        merits -= _PARSIMONY * np.maximum(evidence - _STRONG, 0) * (families > 0)
        for _ in range(most if len(merits) else 0):
            if merits[best := merits.argmax()] == -np.inf:
                break
            one, other = (self.columns[column] for column in self._pairs[pairs[best]])
            parts = ((one, int(first[best])), (other, int(second[best])))
            bar, length = bars[best], min(families[best] + 1, 2)
            yield Rule(float(merits[best]), float(z[best]), bar, at, sign, parts[:length])
            merits[slice(*pairs.searchsorted([pairs[best], pairs[best] + 1]))] = -np.inf

    def _tables(self, rows: Mask) -> Floats:
        """By value, pair of columns and their two bins."""
        chosen = slice(None) if rows.all() else np.flatnonzero(rows)
        values, side = self._values[:, chosen], self._holds.shape[2]
        bins = [column.bins[chosen] for column in self.columns]
        tables = np.zeros((len(values), len(self._pairs), side * side), np.complex128)
        cells, last = np.empty(values.shape[1], np.intp), len(bins) - 1
        for at, (one, other) in enumerate(self._pairs.tolist()):
            if one == other:
                lines = bins[one].astype(np.uint16) * side
                if one < last:  # the margin of the next table, which spares a pass
                    continue
            np.copyto(cells, lines + bins[other])
            for table, two in zip(tables, values, strict=True):
                np.add.at(table[at], cells, two)
            if other == one + 1:
                tables[:, at - 1, :: side + 1] = tables[:, at].reshape(-1, side, side).sum(axis=2)
        return np.stack([tables.real, tables.imag], axis=1).reshape(
            -1, len(self._pairs), side, side
        )


def _mean_favour(columns: Sequence[Binned], tests: Sequence[Floats]) -> float:
    """Over all pairs of conditions, so that the favoured ones add nothing to the whole chance."""
    shares = np.concatenate([column.shares for column in columns])
    order = shares.argsort()
    shares, counts = shares[order], np.concatenate(tests)[order]
    below = np.append(0, counts.cumsum())
    low, high = (below[shares.searchsorted(end / shares, "right")] for end in _FAVOURED)
    return float(1 + (_FAVOUR - 1) * (counts @ (high - low)) / below[-1] ** 2)


def _distinct_tests(column: Binned) -> Floats:
    """Neighbouring cuts share most of their rows, and so count as less than two tests.

    By Hunter's bound a condition counts by how often it would pass the bar while the largest
    condition inside it did not.
    """
    shared = (column.holds * column.sizes.astype(np.float64)) @ column.holds.T
    sizes = shared.diagonal()
    is_inside = (shared == sizes) & (sizes[:, None] > sizes)
    overlap = np.sqrt((is_inside * sizes).max(axis=1) / sizes)
    return np.asarray(special.erf(_TYPICAL_Z * np.sqrt((1 - overlap) / (1 + overlap) / 2)))
