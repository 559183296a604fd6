"""Scores on one batch of fresh rows after another, and whether one has fallen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from heldout.core.estimate import Estimate, measured_from_dict
from heldout.metrics.registry import METRICS
from heldout.study.records import Look


@dataclass(frozen=True)
class Fall:
    """The earlier score that a batch is worse than, by more than chance."""

    model: str
    time: str
    estimate: Estimate

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "estimate": self.estimate.to_dict()}


def fall_of(look: Look, looks: Sequence[Look]) -> Fall | None:
    """Against the same model's first score, so that a slow decline shows; or else the last one.

    In time, it must also lie outside the range that was given for the next period.
    """
    earlier = [old for old in looks[: looks.index(look)] if old.rows != look.rows]
    earlier = [old for old in earlier if old.turn == 1 and look.metric in old.metrics]
    if not (look.table and earlier and (metric := METRICS.get(look.metric))):
        return None
    before = next((old for old in earlier if old.key == look.key), earlier[-1])
    now, then = (measured_from_dict(one.metrics[look.metric]) for one in (look, before))
    if not (isinstance(now, Estimate) and isinstance(then, Estimate)):
        return None
    sign = 1 if metric.higher_is_better else -1
    hope, fear = (now.high, then.low) if sign > 0 else (now.low, then.high)
    if hope is None or fear is None:
        return None
    margin = math.hypot(hope - now.value, fear - then.value)
    if before.next_period and before.metric == look.metric:
        usual = measured_from_dict(before.next_period)
        margin = max(margin, abs(((usual.low if sign > 0 else usual.high) or fear) - then.value))
    return (
        Fall(before.model, before.time, then) if sign * (then.value - now.value) > margin else None
    )
