"""Prediction intervals: a range for each new row, from the errors on rows that were held out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Array, Floats, Integers, Mask
from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import count, option
from heldout.data.task import Binary
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.stats.codes import dense, rows_by_code
from heldout.stats.serial import stretches
from heldout.stats.spread import effective_count

USUAL_SHARE = 0.9
_MOST_BANDS = 5
_ROWS_A_SCALE = 40  # of a band whose mean error is wanted
_MISSES_A_BAND = 6  # to expect in a band that has quantiles of its own
# By bad luck of this many standard errors, a band may miss this many times as often as it should.
_BAD_LUCK, _MOST_MISSES = 1.5, 1.4


class Coverage(NamedTuple):
    """How often ranges that should hold `share` of the truths did, in all and by prediction."""

    share: float
    held: Measured
    width: float
    bands: tuple[tuple[float, float, Measured], ...]  # from, to, and how often they held

    @property
    def is_short(self) -> bool:
        """Whether they held clearly less often than they should."""
        return (self.held.high or 1) < self.share

    def to_dict(self) -> dict[str, object]:
        bands = [{"from": a, "to": b, "held": held.to_dict()} for a, b, held in self.bands]
        return {**self._asdict(), "held": self.held.to_dict(), "bands": bands}


@dataclass(frozen=True)
class Ranges:
    """Errors are measured in their usual size at each prediction, which `sizes` has at `centres`.

    Each band of the predictions, between `edges`, has its own `ends` in that unit.
    """

    share: float
    centres: Floats
    sizes: Floats
    edges: Floats
    ends: Floats
    floor: float
    is_whole: bool

    @classmethod
    def of(cls, held_out: Predictions, share: float) -> Ranges:
        check_share(share)
        said, rows = held_out.predicted.astype(np.float64), len(held_out.truth)
        errors, weights = held_out.truth - said, held_out.weighted(np.ones(rows))
        if rows < (needed := rows_needed(share)):
            raise InputError(
                f"A {share * 100:g}% range needs {count(needed, 'validation row')}, and there are "
                f"{rows:,}. Give a lower {option('interval')}."
            )
        bands = _bands(said, rows // _ROWS_A_SCALE)
        centres, sizes = (
            np.bincount(bands, weights * values) / np.bincount(bands, weights)
            for values in (said, np.abs(errors))
        )
        sizes = np.maximum(sizes, sizes.max() / 1000 or 1e-300)
        errors /= _size_at(said, centres, sizes)
        by_band = rows_by_code(_bands(said, int(rows * (1 - share)) // _MISSES_A_BAND)).values()
        edges = np.array([said[own].min() for own in by_band][1:])
        truth = held_out.truth
        floor, is_whole = 0 if truth.min() >= 0 else -math.inf, bool((truth % 1 == 0).all())
        ends = np.array(
            [_ends(errors[own], weights[own], share, truth[own] == floor) for own in by_band]
        )
        return cls(share, centres, sizes, edges, ends, floor, is_whole)

    def around(self, said: Array) -> tuple[Floats, Floats]:
        """The low and the high ends: never negative, or whole numbers, if the target was so."""
        ends = self.ends[self.edges.searchsorted(said, "right")].T
        ends = np.maximum(said + ends * _size_at(said, self.centres, self.sizes), self.floor)
        low, high = ends.round() + 0 if self.is_whole else ends
        return low, high

    def coverage(self, tested: Predictions, level: float) -> Coverage:
        said = tested.predicted
        low, high = self.around(said)
        is_held = (low <= tested.truth) & (tested.truth <= high)
        design = {name: getattr(tested, name) for name in ("weights", "groups", "in_time")}
        hits = Predictions(Binary(), np.ones(len(said), np.int8), is_held, **design)
        by_band = rows_by_code(_bands(said, len(said) // _ROWS_A_SCALE)).values()
        bands = (
            (
                float(said[own].min()),
                float(said[own].max()),
                measure(hits.take(own), "accuracy", level),
            )
            for own in by_band
        )
        width = float(np.average(high - low, weights=tested.weights))
        return Coverage(self.share, measure(hits, "accuracy", level), width, tuple(bands))


def rows_needed(share: float) -> int:
    return math.ceil(2 / (1 - share) - 1 - 1e-9)


def check_share(share: float) -> None:
    if not (isinstance(share, float | np.floating) and 0 < share < 1):
        raise InputError(
            f"{option('interval', share)} must be the share of truths that the ranges should hold: "
            "above 0 and below 1, such as 0.9."
        )


def _bands(said: Array, most: int) -> Integers:
    return dense(stretches(said, min(max(most, 1), _MOST_BANDS)))


def _size_at(said: Array, centres: Floats, sizes: Floats) -> Floats:
    """Beyond the last centre, errors that were growing go on growing."""
    size = np.interp(said, centres, sizes)
    if len(centres) > 1:
        slope = max((sizes[-1] - sizes[0]) / (centres[-1] - centres[0]), 0)
        size += slope * np.maximum(said - centres[-1], 0)
    return np.asarray(size)


def _ends(errors: Floats, weights: Floats, share: float, is_zero: Mask) -> tuple[float, float]:
    """Conformal quantiles, which count the new row as one more. Few rows get wider ones.

    A low end just above a common zero would miss every zero. Such ranges miss only at the top.
    """
    order, rows, misses = errors.argsort(), effective_count(weights), 1 - share
    misses = min(misses, _MOST_MISSES * misses - _BAD_LUCK * math.sqrt(share * misses / rows))
    is_open = np.average(is_zero, weights=weights) >= (1 - share) / 2
    reach = (1 - misses / (1 if is_open else 2)) * (1 + 1 / rows) * weights.sum()
    low, high = (
        float(errors[way[min(int(weights[way].cumsum().searchsorted(reach)), len(way) - 1)]])
        for way in (order[::-1], order)
    )
    return -math.inf if is_open else low, high
