"""Where a threshold can go among a user's scores, however they bunch."""

from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Floats
from heldout.core.errors import InputError
from heldout.metrics.ranking import Ranking
from heldout.playground.plots import Axis

_STOPS = 101  # along the axis, and again through each class
_BUNCHED = 0.02  # of the largest score: with the median below this, the axis is logarithmic
_MOST_DECADES = 1e30


class Reach(NamedTuple):
    """A slider's positions and its first value, and the axis of the scores."""

    stops: list[float]
    start: float
    axis: Axis

    @classmethod
    def of(cls, ranking: Ranking) -> Reach:
        sides = [side.scores for side in (ranking.positive, ranking.negative) if len(side.scores)]
        scores = np.concatenate(sides).astype(float)
        least, most = float(scores.min()), float(scores.max())
        is_usual = least >= 0 and 0.5 <= most <= 1 and least < 0.5
        span = max(most - least, 1e-6 * max(abs(least), abs(most))) or 1
        if not 1e-100 < span < 1e100:
            raise InputError("These scores are too large or too small to draw. Rescale them.")
        low, high = (0, 1) if is_usual else (least, most + span / 100)
        above = scores[scores > 0]
        is_log = least >= 0 and len(above) > 0 and float(np.median(above)) < _BUNCHED * most
        if is_log:
            low = max(float(above.min()), most / _MOST_DECADES)
        axis = Axis("score (log scale)" if is_log else "score", low, high, is_log, format="~g")
        ranks = np.linspace(0, 1, _STOPS)
        through = [np.quantile(side, ranks, method="nearest") for side in sides]
        stops = _rounded(np.concatenate([axis.even(_STOPS), *through]), span)
        between = 0.5 if is_usual else float(np.mean([np.median(side) for side in sides]))
        stops = sorted({*stops, *[0.5] * is_usual, min(least, low)})
        start = min(stops, key=lambda stop: abs(stop - between))
        return cls(stops, start, axis)


def _rounded(values: Floats, span: float) -> list[float]:
    """To the fewest digits that keep most of them apart."""
    values = np.where(np.abs(values) < 1e-15 * span * (values.min() < 0), 0, values)
    wanted = 0.8 * len({f"{value:.12g}" for value in values})
    for digits in range(3, 13):
        short = {float(f"{value:.{digits}g}") for value in values}
        if len(short) >= wanted:
            break
    return list(short)
