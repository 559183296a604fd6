"""A verdict on a model's fit, from what was tried beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from heldout.analysis.steps import Step
from heldout.core.wording import number
from heldout.experiment.errors import Errors, proven_lead

FitVerdict = Literal[
    "underfit",
    "good",
    "overfit",
    "miscalibrated",
    "negative_gap",
    "no_skill",
    "inconclusive",
    "rule",
]
Lean = Literal["underfit", "good", "overfit"]

RIVALS = 10  # only the leaders can be the ones to beat a model
_COIN_TOSS = 0.5  # stands in for a missing baseline, for the lean alone, where errors are rates
_NEGLIGIBLE = 1e-3  # of the baseline's error: a rival that is ahead by no more is no better


@dataclass(frozen=True)
class Judgement:
    """`advice` is given where the evidence names the very change to make."""

    verdict: FitVerdict
    reason: str
    lean: Lean | None = None
    advice: str | None = None
    change: dict[str, float] | None = None


@dataclass(frozen=True)
class Contest:
    """The models that are judged together, the lowest validation error first."""

    models: Sequence[Errors]
    baseline: Errors | None

    @classmethod
    def of(cls, models: Sequence[Errors], baseline: Errors | None) -> Contest:
        others = (model for model in models if model is not baseline)
        return cls(sorted(others, key=lambda model: model.validation), baseline)

    def judge(self, model: Errors, steps: Sequence[Step], in_order: bool = False) -> Judgement:
        """With `in_order`, all the models are settings of one, so only its `steps` can beat it."""
        rivals = [other for other in self.models[: RIVALS + 1] if other is not model]
        moves = [step for step in steps if step.mends != "miscalibrated"]
        winners = [] if in_order else self._winners(model, rivals)
        # Once a simpler setting has been tried, a simpler rival says nothing of overfitting.
        is_open = not any(step.mends == "overfit" for step in moves)
        simpler = next((w for w in winners if is_open and self._is_simpler(w, model)), None)
        move = max((step for step in moves if step.helps), key=_gain, default=None)
        mend = next((step for step in steps if step.mends == "miscalibrated" and step.helps), None)
        # An overfit model is overconfident too, so calibration has to do much better than a step.
        if move and not (mend and move.gain < mend.gain / 2):
            return _by_step(move)
        if mend and not simpler:
            return _by_step(mend)
        if simpler:
            cause = f"{simpler.shown} fits the training rows less closely, yet does better"
            return Judgement("overfit", f"{cause} on new ones: {_against(simpler, model)}.")
        if richer := next((w for w in winners if self._is_richer(w, model)), None):
            return _outclassed(model, richer, is_settled=bool(moves))
        if model is self.baseline:
            return Judgement("no_skill", "It predicts a constant.")
        # Of many settings, some will have been lucky on validation.
        is_lucky = model.gap + model.gap_margin(len(self.models) if in_order else 1) >= 0
        if not (is_lucky or any(step.is_promising for step in moves)):
            reason = "It does better on validation rows than on training rows."
            return Judgement("negative_gap", reason)
        return self._unbeaten(model, moves, rivals, winners, in_order)

    def _unbeaten(
        self,
        model: Errors,
        moves: Sequence[Step],
        rivals: Sequence[Errors],
        winners: Sequence[Errors],
        in_order: bool,
    ) -> Judgement:
        """Nothing that was tried shows it to be too simple or too flexible."""
        baseline = self.baseline
        is_skilled = baseline is None or proven_lead(model, baseline) > 0
        if baseline and lacks_skill(model, baseline):
            reason = f"It does no better than predicting a constant: {number(baseline.validation)}."
            if model.train < 0.5 * baseline.train:
                reason += " It fits the training rows, but that does not carry over to new ones."
            if not any(step.is_promising for step in moves):
                return Judgement("no_skill", reason)
        if hint := max((step for step in moves if step.is_promising), key=_gain, default=None):
            lean: Lean = "overfit" if hint.mends == "overfit" else "underfit"
            return Judgement("inconclusive", f"{hint.evidence}, {hint.doubt}.", lean)
        scale = baseline.validation if baseline else None
        if not is_skilled:
            reason = "Its lead over the baseline may be noise."
            guess = None if moves or in_order else lean_of(model.validation, model.gap, scale)
            return Judgement("inconclusive", reason, guess)
        if own := [step for step in moves if step.is_own]:
            return _settled(own, winners)
        if winners:
            reason = f"{winners[0].shown} does better: {_against(winners[0], model)}."
            return Judgement("inconclusive", f"{reason} Their errors do not show why.")
        if (
            rivals
            and scale
            and not in_order
            and model.validation - rivals[0].validation > 0.15 * scale
        ):
            guess = "overfit" if self._is_simpler(rivals[0], model) else None
            guess = "underfit" if self._is_richer(rivals[0], model) else guess
            reason = f"It is well behind {rivals[0].shown}, but that may be noise."
            return Judgement("inconclusive", reason, guess)
        if rivals:
            beats = "It beats the baseline, and no" if baseline else "No"
            return Judgement("good", f"{beats} other model does clearly better.")
        if (
            scale
            and model.gap - model.gap_margin() <= 0.1 * scale
            and model.validation <= 0.5 * scale
        ):
            return Judgement("good", "It removes most of the baseline's error, with a small gap.")
        reason = "Two errors alone cannot settle a verdict."
        if baseline:
            reason = "It beats the baseline, but no rival shows what is possible."
        return Judgement("inconclusive", reason, lean_of(model.validation, model.gap, scale))

    def _winners(self, model: Errors, rivals: Sequence[Errors]) -> list[Errors]:
        """Those that clearly beat this model, the best first."""
        baseline = self.baseline
        others = rivals if baseline is None or baseline is model else [*rivals, baseline]

        def wins(other: Errors) -> bool:
            matters = 0.05 * other.validation
            if baseline:
                scale = baseline.validation
                matters = min(0.02 * scale, max(other.validation / 2, _NEGLIGIBLE * scale))
            if model.validation - other.validation <= matters:
                return False
            return is_plainly_better(other, model, baseline) or (
                proven_lead(other, model, len(self.models)) > matters
            )

        return sorted(filter(wins, others), key=lambda other: other.validation)

    def _is_simpler(self, rival: Errors, model: Errors) -> bool:
        return model.train < rival.train and not self._is_richer(rival, model)

    def _is_richer(self, rival: Errors, model: Errors) -> bool:
        """Whether the model does worse on its own training rows than the rival on new ones."""
        # Where even a constant does worse on validation, those rows are harder.
        constant = self.baseline
        harder = constant.validation / constant.train if constant and constant.train > 0 else 1
        is_behind = model.train > rival.train and model.train * max(harder, 1) >= rival.validation
        return rival is not constant and (is_behind or model is constant)


def lacks_skill(model: Errors, baseline: Errors) -> bool:
    return model.validation >= 0.9 * baseline.validation and not proven_lead(model, baseline) > 0


def is_plainly_better(other: Errors, model: Errors, baseline: Errors | None) -> bool:
    """Too far ahead to need a test, which a few rows with wild errors would fail."""
    if baseline is None:
        return False
    scale = baseline.validation
    if model.validation > 2 * scale >= 2 * other.validation:
        return True
    is_stuck = model.validation >= 0.9 * scale and other.validation < 0.5 * scale
    return is_stuck and proven_lead(other, baseline) > 0


def _by_step(step: Step) -> Judgement:
    return Judgement(step.mends, f"{step.evidence}.", advice=step.advice, change=step.change)


def _outclassed(model: Errors, rival: Errors, is_settled: bool) -> Judgement:
    reason = (
        f"Even its training error, {number(model.train)}, is above the "
        f"{number(rival.validation)} that {rival.shown} reaches on new rows."
    )
    advice = "No step in its complexity clearly helps, so use a more flexible kind of model."
    return Judgement("underfit", reason, advice=advice if is_settled else None)


def _settled(steps: Sequence[Step], winners: Sequence[Errors]) -> Judgement:
    nearest = max(steps, key=_gain)
    reason = f"No step in its complexity clearly helps. At best, {nearest.evidence}."
    if not winners:
        return Judgement("good", reason)
    return Judgement("good", reason, advice=f"{winners[0].shown} does better all the same.")


def _against(better: Errors, model: Errors) -> str:
    return f"{number(better.validation)}, against {number(model.validation)}"


def _gain(step: Step) -> float:
    return step.gain


def lean_of(validation: float, gap: float, scale: float | None) -> Lean:
    """Which way one model's errors point. `scale` is the baseline's error, if that is known."""
    if scale is None:
        wide, high = gap > 0.3 * validation, 0.5 * _COIN_TOSS < validation <= 1
    else:
        wide, high = gap > 0.1 * scale, validation > 0.5 * scale
    return "overfit" if wide else "underfit" if high else "good"
