"""The rule that turns training and validation errors into a verdict on the fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from heldout.core.arrays import Floats, Integers
from heldout.core.wording import number, quoted
from heldout.metrics.losses import RowLoss
from heldout.metrics.predictions import Predictions
from heldout.stats.means import mean_error
from heldout.stats.paired import Lead
from heldout.stats.serial import Span

FitVerdict = Literal["underfit", "good", "overfit", "negative_gap", "no_skill", "inconclusive"]
Lean = Literal["underfit", "good", "overfit"]

_TAIL = 0.05  # each question is one-sided
_RIVALS = 10  # only the leaders can be the ones to beat a model
_COIN_TOSS = 0.5  # stands in for a missing baseline, for the lean alone, where errors are rates


@dataclass(frozen=True)
class Errors:
    """One model's mean losses, with as much as is known of their noise."""

    name: str
    train: float
    validation: float
    train_noise: float = 0.0  # standard errors
    validation_noise: float = 0.0
    freedom: float = math.inf
    losses: Floats | None = field(default=None, repr=False)  # a loss a validation row
    groups: Integers | None = field(default=None, repr=False)
    span: Span | None = None
    label: str = ""  # how a sentence names it, if not by its name

    @classmethod
    def of(cls, name: str, train: Predictions, validation: Predictions, loss: RowLoss) -> "Errors":
        losses, groups = loss.by_row(validation, slice(None)), validation.groups
        fitted, fitted_noise, _ = mean_error(loss.by_row(train, slice(None)), train.groups)
        held, held_noise, freedom = mean_error(losses, groups, span := validation.span)
        return cls(name, fitted, held, fitted_noise, held_noise, freedom, losses, groups, span)

    @property
    def shown(self) -> str:
        return quoted(self.label or self.name)

    @property
    def gap(self) -> float:
        return self.validation - self.train

    @property
    def gap_margin(self) -> float:
        noise = math.hypot(self.train_noise, self.validation_noise)
        return Lead.with_error(0.0, noise, self.freedom).interval(1 - 2 * _TAIL)[1]


@dataclass(frozen=True)
class Judgement:
    verdict: FitVerdict
    reason: str
    lean: Lean | None = None


def judge(models: Sequence[Errors], baseline: Errors | None) -> list[Judgement]:
    """A verdict for each model. `baseline` may itself be one of them."""
    contenders = sorted((m for m in models if m is not baseline), key=lambda m: m.validation)
    skilled = next((m for m in contenders[:1] if baseline and proven_lead(m, baseline) > 0), None)
    return [_judge(model, contenders, baseline, skilled) for model in models]


def proven_lead(leader: Errors, other: Errors, comparisons: int = 1) -> float:
    """The least by which `leader`'s validation loss is lower, once noise is allowed for."""
    if leader.losses is not None and other.losses is not None:
        lead = Lead.of_rows(other.losses - leader.losses, other.groups, other.span)
    else:
        noise = math.hypot(leader.validation_noise, other.validation_noise)
        lead = Lead.with_error(other.validation - leader.validation, noise, other.freedom)
    return lead.interval(1 - 2 * _TAIL / comparisons)[0]


def _judge(
    model: Errors, contenders: list[Errors], baseline: Errors | None, skilled: Errors | None
) -> Judgement:
    rivals = [m for m in contenders[: _RIVALS + 1] if m is not model]
    if winner := _winner_over(model, rivals, baseline, skilled, len(contenders)):
        lean = _lean_against(model, winner, baseline)
        gap = number(model.gap, model.validation)
        cause = (
            f"Even its training error is {number(model.train)}"
            if lean == "underfit"
            else f"Its error rises by {gap} from training rows to new ones"
        )
        behind = f"{number(model.validation)} on validation, where {winner.shown} reaches"
        return Judgement(lean, f"{cause}: it ends at {behind} {number(winner.validation)}.")
    if model is baseline:
        return Judgement("no_skill", "It predicts a constant.")
    if model.gap + model.gap_margin < 0:
        return Judgement("negative_gap", "It does better on validation rows than on training rows.")
    if baseline is None:
        if rivals:
            return Judgement("good", "No other model does clearly better.")
        return _unsettled(model, None, "Two errors alone cannot settle a verdict")
    scale = baseline.validation
    is_skilled = proven_lead(model, baseline) > 0
    if not is_skilled and model.validation >= 0.9 * scale:
        reason = f"Predicting a constant does about as well: {number(scale)}."
        if model.train < 0.5 * baseline.train:
            reason += " It fits the training rows, but that does not carry over to new ones."
        return Judgement("no_skill", reason)
    if rivals and model.validation - rivals[0].validation > 0.15 * scale:
        reason = f"It is well behind {rivals[0].shown}, but that may be noise."
        return Judgement("inconclusive", reason, _lean_against(model, rivals[0], baseline))
    if not is_skilled:
        return _unsettled(model, scale, "Its lead over the baseline may be noise")
    if rivals:
        return Judgement("good", "It beats the baseline, and no other model does clearly better.")
    if model.gap - model.gap_margin > 0.1 * scale or model.validation > 0.5 * scale:
        return _unsettled(
            model, scale, "It beats the baseline, but no rival shows what is possible"
        )
    return Judgement("good", "It removes most of the baseline's error, with a small gap.")


def _winner_over(
    model: Errors, rivals: list[Errors], baseline: Errors | None, skilled: Errors | None, tried: int
) -> Errors | None:
    """The best model that clearly beats this one, if any does."""
    others = rivals if baseline is None or baseline is model else [*rivals, baseline]
    for other in sorted(others, key=lambda m: m.validation):
        matters = _what_matters(other, baseline)
        is_ahead = model.validation - other.validation > matters
        if is_ahead and proven_lead(other, model, tried) > matters:
            return other
    if baseline and model.validation > 2 * baseline.validation:
        return baseline
    # Stuck at the baseline's level on data where skill has been shown to be possible.
    if baseline and skilled and skilled.validation < 0.5 * baseline.validation:
        return skilled if model.validation >= 0.9 * baseline.validation else None
    return None


def _what_matters(leader: Errors, baseline: Errors | None) -> float:
    """The smallest lead worth a verdict. The floor keeps rounding from parting exact fits."""
    if baseline is None:
        return 0.05 * leader.validation
    return min(0.02 * baseline.validation, max(leader.validation / 2, 1e-9 * baseline.validation))


def _lean_against(model: Errors, better: Errors, baseline: Errors | None) -> Lean:
    """Whether more of the distance to a better model is there in training, or opens up after."""
    # Where even a constant does worse on validation, those rows are harder: that is no overfit.
    harder = baseline.validation / baseline.train if baseline and baseline.train > 0 else 1
    train = model.train * max(harder, 1)
    is_stiffer = model.train > better.train and model.gap <= better.gap
    is_underfit = (
        model is baseline or is_stiffer or train - better.validation > model.validation - train
    )
    return "underfit" if is_underfit else "overfit"


def _unsettled(model: Errors, scale: float | None, why: str) -> Judgement:
    return Judgement("inconclusive", f"{why}.", lean_of(model.validation, model.gap, scale))


def lean_of(validation: float, gap: float, scale: float | None) -> Lean:
    """Which way one model's errors point. `scale` is the baseline's error, if that is known."""
    if scale is None:
        wide, high = gap > 0.3 * validation, 0.5 * _COIN_TOSS < validation <= 1
    else:
        wide, high = gap > 0.1 * scale, validation > 0.5 * scale
    return "overfit" if wide else "underfit" if high else "good"
