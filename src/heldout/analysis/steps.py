"""Changes that were tried on a model, and what each did to its validation error."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from heldout.core.wording import number, option, quoted
from heldout.experiment.errors import Curve, Errors, Parts, proven_lead
from heldout.experiment.leaderboard import adjusted, calibrated
from heldout.metrics.predictions import Predictions
from heldout.models.adjustment import Adjustment, Calibration
from heldout.models.complexity import SIMPLER, Direction

Fault = Literal["underfit", "overfit", "miscalibrated"]

# The least gain, as a share of the model's own error, that is worth a verdict or a lean.
_WORTHWHILE = 0.01
_WORTH_CALIBRATING = 0.03
_PROMISING = 0.03
_BEYOND_NOISE = 0.05  # where noise is unknown
_WELL_BEHIND = 0.15  # of the baseline's error
_NEGLIGIBLE = 1e-4  # of the baseline's error
_ROUNDING = 1e-9  # the same, in a sweep: that may be after a fit that is all but exact
_SCREENED_ROWS = 20_000


@dataclass(frozen=True)
class Step:
    """One change. It `mends` a fault if it `helps`, and `is_promising` if its gain may be noise.

    Attributes
    ----------
    gain
        The share of the model's validation error that it removes.
    is_own
        It was made for this model, and is not another model that happened to be there.
    change
        The parameter and its new value, as `set_params` takes them.
    """

    mends: Fault
    gain: float
    helps: bool
    is_promising: bool
    evidence: str
    advice: str | None
    is_own: bool = False
    change: dict[str, float] | None = None


def along(curve: Curve, model: Errors, baseline: Errors) -> Iterator[Step]:
    """To each other point of a curve."""
    own = curve.points[curve.place]
    for place, point in enumerate(curve.points):
        if point is own:
            continue
        gain, setting = _gain(point.validation, own.validation), curve.words.format(point.name)
        matters = gain * model.validation > _NEGLIGIBLE * baseline.validation
        value = int(point.name) if point.name.isdigit() else float(point.name)
        yield Step(
            "overfit" if place < curve.place else "underfit",
            gain,
            matters and gain > _WORTHWHILE and point.lead > 0,
            matters and gain > _PROMISING,
            f"{setting} {'gives' if setting.endswith(point.name) else 'give'} {curve.loss} "
            f"{_both(point.validation, own.validation)} for {curve.own}",
            f"Set {quoted(f'{curve.parameter}={point.name}', 200)}.",
            is_own=True,
            change={curve.parameter: value},
        )


def to_sibling(
    sibling: Errors,
    direction: Direction,
    model: Errors,
    baseline: Errors | None,
    comparisons: int,
    is_plain: bool,
) -> Step:
    """To another setting of the same model, one of so many `comparisons`."""
    lead, scale = model.validation - sibling.validation, baseline.validation if baseline else 0
    gain = _gain(sibling.validation, model.validation)
    least = _WORTHWHILE * model.validation
    if not model.validation_noise:
        least = _BEYOND_NOISE * sibling.validation
    matters = lead > max(least, (_ROUNDING if model.label else _NEGLIGIBLE) * scale)
    kind = "simpler" if direction == SIMPLER else "more flexible"
    return Step(
        "overfit" if direction == SIMPLER else "underfit",
        gain,
        matters and (is_plain or proven_lead(sibling, model, comparisons) > 0),
        matters and lead > _WELL_BEHIND * (scale or math.inf),
        f"{sibling.shown} is {kind} and gives {_both(sibling.validation, model.validation)}",
        None,
    )


def by_calibrating(parts: Parts, constant: Parts) -> Iterator[Step]:
    """Where that matters, and leaves a model that has skill."""
    held = parts.validation
    if not (held.has_probabilities and parts.training.has_probabilities):
        return

    def brier(validation: Predictions) -> Errors:
        return Errors.of("", parts._replace(validation=validation), "brier")

    # Most models are spared the cross-fitting: calibrating on the very rows gains too little.
    some = held.take(slice(None, None, math.ceil(held.rows / _SCREENED_ROWS)))
    fitted = some.with_output(adjusted(Adjustment(Calibration.of(some, True)), [some]))
    if _gain(brier(fitted).validation, brier(some).validation) <= _WORTH_CALIBRATING:
        return
    before, after = brier(held), brier(calibrated(held))
    baseline, gain = Errors.of("", constant, "brier"), _gain(after.validation, before.validation)
    matters = gain * before.validation > _NEGLIGIBLE * baseline.validation
    is_proven = proven_lead(after, before) > 0 and proven_lead(after, baseline) > 0
    yield Step(
        "miscalibrated",
        gain,
        matters and is_proven and gain > _WORTH_CALIBRATING,
        False,
        "Its probabilities are off: calibrating them gives Brier loss "
        + _both(after.validation, before.validation),
        f"Add {option('calibrate', True)}, which leaves the order of its scores as it is."
        if held.task.positive is not None
        else f"Add {option('calibrate', True)}.",
        is_own=True,
    )


def _gain(new: float, old: float) -> float:
    return 1 - new / old if old > 0 else 0.0


def _both(new: float, old: float) -> str:
    finer = int(number(new) == number(old))
    return f"{number(new, finer=finer)}, against {number(old, finer=finer)}"
