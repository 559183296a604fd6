"""Whether acting on a model costs less than flagging everyone or no one."""

from dataclasses import dataclass
from typing import Any, Literal

from heldout.core.estimate import Measured, is_clear_lead
from heldout.metrics.costs import Costs
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference
from heldout.metrics.registry import BUILT_IN, priced

_TRIES = 10  # choosing a threshold on the same rows gains about as much as so many separate tries


@dataclass(frozen=True)
class Decision:
    """Mean costs of a row: of acting on the model, of flagging everyone and of flagging no one.

    Attributes
    ----------
    difference
        The model's cost minus that of the cheaper of those two rules, row by row.
    verdict
        "better" if the model is clearly cheaper than both, and "worse" if either is clearly
        cheaper than the model.
    """

    costs: Costs
    cost: Measured
    everyone: Measured
    no_one: Measured
    difference: Measured
    verdict: Literal["better", "tied", "worse"]

    def to_dict(self) -> dict[str, Any]:
        names = ("cost", "everyone", "no_one", "difference")
        estimates = {name: getattr(self, name).to_dict() for name in names}
        return {"costs": self.costs._asdict(), **estimates, "verdict": self.verdict}


def decide(predictions: Predictions, costs: Costs, level: float, *, tuned: bool) -> Decision:
    """`tuned`: the threshold was chosen on these very rows."""
    metric = priced(BUILT_IN["cost"], costs)
    rules = [predictions.answering(answer) for answer in (0, 1)]
    gaps = [
        difference(predictions, rule, metric, level=level, comparisons=_TRIES if tuned else 1)[0]
        for rule in rules
    ]
    cheaper = all(is_clear_lead(gap, higher_is_better=False) for gap in gaps)
    dearer = any(is_clear_lead(gap, higher_is_better=True) for gap in gaps)
    no_one, everyone = (measure(rule, metric, level) for rule in rules)
    return Decision(
        costs,
        measure(predictions, metric, level),
        everyone,
        no_one,
        gaps[int(metric.best_constant(predictions) or 0)],
        "better" if cheaper else "worse" if dearer else "tied",
    )
