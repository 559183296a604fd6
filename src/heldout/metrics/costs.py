"""Metrics of what a model's errors cost."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option
from heldout.metrics.confusion import Margins, margins
from heldout.metrics.definition import NoValue
from heldout.metrics.predictions import Predictions
from heldout.metrics.rates import CountMetric

_DEAREST = 1e15


class Costs(NamedTuple):
    """What one error of each kind costs."""

    false_positive: float
    false_negative: float

    @property
    def threshold(self) -> float:
        """The true probability from which flagging a row is the cheaper choice."""
        return self.false_positive / (self.false_positive + self.false_negative)


def parse_costs(given: object) -> Costs:
    """From `1:5` or a pair of numbers."""
    try:
        parts = given.split(":") if isinstance(given, str) else np.ravel(np.asarray(given)).tolist()
        costs = Costs(*map(float, parts))
    except TypeError, ValueError:
        costs = Costs(math.nan, math.nan)
    if not all(1 / _DEAREST <= cost <= _DEAREST for cost in costs):
        raise InputError(
            f"{option('costs', given)} must be two amounts above 0: what a false positive and a "
            f"false negative cost, such as {option('costs', '1:5')}."
        )
    return costs


@dataclass(frozen=True)
class Priced(CountMetric):
    """The errors' mean cost or, where higher is better, the net benefit. It awaits its `costs`."""

    _: KW_ONLY
    costs: Costs | None = None

    def usual_for(self, predictions: Predictions) -> bool:
        return self.costs is not None and super().usual_for(predictions)

    def of(self, counts: Margins) -> Array:
        assert self.costs is not None
        alarm, miss = self.costs
        tp, total = counts.tp[..., 1], counts.total[..., 0]
        fp, fn = counts.predicted[..., 1] - tp, counts.actual[..., 1] - tp
        gain = tp - fp * alarm / miss if self.higher_is_better else fp * alarm + fn * miss
        return np.asarray(gain / total)

    def value(self, predictions: Predictions) -> float:
        if self.costs is None:
            raise NoValue(
                f"needs the costs of errors: {option('costs', '1:5')}, or in a study "
                f"{option('threshold', 'cost=1:5')}"
            )
        return float(self.of(margins(predictions, 1)))

    def best_constant(self, rows: Predictions) -> float | None:
        return None if self.costs is None else int(rows.baseline[1] > self.costs.threshold)

    def _reach(self, counts: Margins) -> Array:
        return np.broadcast_to(np.array(self.costs)[:, None], (2, 2))
