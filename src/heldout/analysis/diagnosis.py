"""The result of a fit diagnosis: verdicts, with what to try next."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from heldout.analysis.steps import Step, along, by_calibrating, to_sibling
from heldout.analysis.verdicts import (
    RIVALS,
    Contest,
    FitVerdict,
    Judgement,
    Lean,
    is_plainly_better,
)
from heldout.core.result import KeyedResult
from heldout.core.wording import number, quoted
from heldout.experiment.errors import Curve, Errors, Point, errors_of
from heldout.experiment.leaderboard import Leaderboard
from heldout.metrics.losses import ROW_LOSSES
from heldout.models.builtin import BASELINE
from heldout.models.complexity import MORE_FLEXIBLE, SIMPLER, Direction, label

_ADVICE: dict[str, str] = {
    "underfit": "Try a more flexible model, better features or less regularisation; "
    "more rows alone will not help.",
    "overfit": "Try a simpler model, more regularisation, earlier stopping or more rows.",
    "good": "Nothing in its fit calls for a change.",
    "no_skill": "Look for more informative columns, and check that the target can be predicted.",
    "negative_gap": "Harmless causes: a lucky draw of validation rows, dropout or regularisation "
    "that is active only in training, noisier training labels. Rule out the harmful ones: "
    "validation rows that are also in training, parts from different populations.",
}
_LEANS: dict[Lean, str] = {
    "underfit": "The numbers lean towards underfit.",
    "overfit": "The numbers lean towards overfit.",
    "good": "The numbers lean towards a good fit.",
}
_RULE = Judgement(
    "rule", "It follows a rule, and fits nothing.", advice="It is there to be beaten."
)
_SETTLE = (
    "To settle it, compare it with the baseline and with a simpler and a more flexible model, "
    "on more rows."
)


@dataclass(frozen=True)
class Fit:
    """One model's errors and verdict.

    Attributes
    ----------
    change
        The parameter and the value that did better, where a step settled the verdict.
    curves
        Its errors at the values of its complexity that were tried.
    """

    name: str
    train: float
    validation: float
    gap: float
    of_baseline: float | None  # the validation error over the baseline's
    verdict: FitVerdict
    lean: Lean | None
    interpolates: bool
    reason: str
    advice: str
    change: dict[str, float] | None = None
    curves: tuple[Curve, ...] = ()

    @property
    def label(self) -> str:
        words = f"leans {self.lean}" if self.lean else self.verdict.replace("_", " ")
        return f"{words}, interpolates" if self.interpolates else words

    def to_dict(self) -> dict[str, Any]:
        curves = [
            {
                "parameter": curve.parameter,
                "loss": curve.loss,
                "value": curve.own,
                "points": [
                    {"value": point.name, "train": point.train, "validation": point.validation}
                    for point in curve.points
                ],
            }
            for curve in self.curves
        ]
        return {**vars(self), "curves": curves}


@dataclass(frozen=True, repr=False)
class Diagnosis(KeyedResult[Fit]):
    """Under- or overfit, model by model. `result["name"]` is one model's `Fit`.

    For a training log, `step` names its first column, `best` is the step to keep and
    `overfits_from` the step from which every later one is overfit.
    """

    layout: ClassVar[str] = "diagnose"

    models: tuple[Fit, ...]
    loss: str = "error"
    baseline: float | None = None
    notes: tuple[str, ...] = ()
    step: str | None = None

    @property
    def best(self) -> str:
        return min(self.models, key=lambda fit: fit.validation).name

    @property
    def overfits_from(self) -> str | None:
        start = None
        for fit in reversed(self.models if self.step else ()):
            if fit.verdict != "overfit":
                break
            start = fit.name
        return start

    def sorted_as(self, names: Iterable[str]) -> Diagnosis:
        fits = self._by_name
        return replace(self, models=tuple(fits[name] for name in names))

    def reconciled(self, leads: Callable[[str], bool], metric: str) -> Diagnosis:
        """Leave a verdict open where a model `leads` the baseline on only one of two metrics."""

        def checked(fit: Fit) -> Fit:
            is_good = fit.verdict == "good"
            if not (is_good or fit.verdict == "no_skill") or leads(fit.name) == is_good:
                return fit
            one, other = (self.loss, metric) if is_good else (metric, self.loss)
            return replace(
                fit,
                verdict="inconclusive",
                lean=None,
                reason=f"It clearly beats the baseline on {one}, but not on {other}.",
                advice="The signal is weak: more informative columns or more rows would settle it.",
            )

        return replace(self, models=tuple(map(checked, self.models)))

    @property
    def _by_name(self) -> Mapping[str, Fit]:
        return {fit.name: fit for fit in self.models}

    def to_dict(self) -> dict[str, Any]:
        return {
            "best": self.best,
            "loss": self.loss,
            "baseline": self.baseline,
            "models": [fit.to_dict() for fit in self.models],
            **({"step": self.step, "overfits_from": self.overfits_from} if self.step else {}),
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        rows = [{**vars(fit), "change": None, "curves": None} for fit in self.models]
        return pl.DataFrame(rows, infer_schema_length=None).drop("change", "curves")


def diagnose_leaderboard(board: Leaderboard) -> Diagnosis:
    """In the order of the ranking, and in agreement with it on who beats the baseline."""
    comparison = board.comparison
    parts = {name: board.parts(name) for name in comparison}
    errors, loss = errors_of(parts, board.criterion.metric)
    rules, baseline = [name for name in board.rivals if name != BASELINE], errors[BASELINE]
    contest = Contest.of([errors[name] for name in errors if name not in rules], baseline)
    title, fits = ROW_LOSSES[loss].title, []
    for name, model in errors.items():
        record, calibrate = board.fits[name].record, board.criterion.calibrate
        if name in rules:
            fits.append(_fit(model, _RULE, baseline))
            continue
        curves = [c for c in record.curves if c.is_tuned or c.is_calibrated == calibrate]
        steps = [step for curve in curves for step in along(curve, model, baseline)]
        siblings = [*_siblings(name, contest, board)]
        steps += _to_siblings(model, siblings, contest)
        if record.columns and not calibrate:
            steps += by_calibrating(parts[name], parts[BASELINE])
        if name == comparison.best and not curves:
            curves = _among_siblings(model, siblings, board, title)
        fits.append(replace(_fit(model, contest.judge(model, steps), baseline), curves=(*curves,)))
    diagnosis = Diagnosis(tuple(fits), title, baseline.validation)
    if comparison[BASELINE].estimate.value is None:
        return diagnosis
    diagnosis = diagnosis.reconciled(lambda name: board.beats(name, BASELINE), comparison.title)
    if board.rival == BASELINE:
        return diagnosis
    return replace(diagnosis, models=tuple(_beside_rule(fit, board) for fit in diagnosis.models))


def _beside_rule(fit: Fit, board: Leaderboard) -> Fit:
    """A model is only good if it also beats the strongest rule."""
    rule, ranking = board.rival, list(board.comparison)
    if fit.verdict not in ("good", "inconclusive") or board.beats(fit.name, rule):
        return fit
    values = (number(board.comparison[name].estimate.value or 0) for name in (fit.name, rule))
    scores = f"{board.comparison.title} {', against '.join(values)}"
    advice = "Give it columns that hold what the rule knows, such as the target's earlier values."
    if ranking.index(rule) < ranking.index(fit.name):
        reason = f"It does no better than the rule {quoted(rule)}: {scores}."
        return replace(fit, verdict="no_skill", lean=None, reason=reason, advice=advice)
    reason = f"Its lead over the rule {quoted(rule)} may be noise: {scores}."
    return replace(fit, verdict="inconclusive", lean=None, reason=reason, advice=advice)


def diagnose_errors(models: Sequence[Errors], baseline: Errors | None, loss: str) -> Diagnosis:
    """Models of which nothing is known but their errors."""
    contest = Contest.of(models, baseline)
    fits = (_fit(model, contest.judge(model, ()), baseline) for model in models)
    return Diagnosis(tuple(fits), loss, baseline.validation if baseline else None)


def diagnose_in_order(
    simplest_first: Sequence[Errors], chosen: Errors, baseline: Errors | None, loss: str
) -> Diagnosis:
    """Settings of one model. Each can only be mended by moving toward the `chosen` one."""
    contest, fits = Contest.of(simplest_first, baseline), []
    places = {model.name: place for place, model in enumerate(simplest_first)}
    for place, model in enumerate(simplest_first):
        way = SIMPLER if place > places[chosen.name] else MORE_FLEXIBLE
        others = [] if model is chosen else [chosen, *contest.models[:RIVALS]]
        siblings = [(other, way) for other in others if (places[other.name] - place) * way > 0]
        steps = _to_siblings(model, siblings, contest)
        # The choice is the step to name, wherever it is good enough to prove the point.
        steps = steps[:1] if steps and steps[0].helps else steps
        fits.append(_fit(model, contest.judge(model, steps, in_order=True), baseline))
    return Diagnosis(tuple(fits), loss, baseline.validation if baseline else None)


def simplest_first(curve: Sequence[Errors]) -> Sequence[Errors]:
    """A simpler setting fits the training rows less closely, whichever way the parameter runs."""
    steps = np.diff([errors.train for errors in curve])
    rises, falls = steps[steps > 0].sum(), -steps[steps < 0].sum()
    return curve if falls >= rises else curve[::-1]


def _siblings(
    name: str, contest: Contest, board: Leaderboard
) -> Iterator[tuple[Errors, Direction]]:
    """The same model at other complexities, the best first."""
    if own := board.fits[name].record.complexity:
        for other in contest.models:
            if way := own.way_to(board.fits[other.name].record.complexity):
                yield other, way


def _to_siblings(
    model: Errors, siblings: Sequence[tuple[Errors, Direction]], contest: Contest
) -> list[Step]:
    baseline, tried = contest.baseline, max(len(contest.models) - 1, 1)
    return [
        to_sibling(other, way, model, baseline, tried, is_plainly_better(other, model, baseline))
        for other, way in siblings[: RIVALS + 1]
    ]


def _among_siblings(
    model: Errors, siblings: Sequence[tuple[Errors, Direction]], board: Leaderboard, loss: str
) -> list[Curve]:
    """The curves that a sweep or a grid has drawn through this model."""
    records = {other.name: board.fits[other.name].record for other, _ in [(model, 0), *siblings]}
    places = {name: r.complexity.flexibility for name, r in records.items() if r.complexity}
    own, curves = places.get(model.name, {}), []
    for parameter in own:
        line = {
            places[other.name][parameter]: other
            for other, _ in [*siblings, (model, 0)]
            if places[other.name] | {parameter: own[parameter]} == own
        }
        points = [Point(label(abs(at)), e.train, e.validation) for at, e in sorted(line.items())]
        if len(points) > 1:
            curves.append(Curve(parameter, loss, tuple(points), label(abs(own[parameter]))))
    return curves


def _fit(model: Errors, judged: Judgement, baseline: Errors | None) -> Fit:
    scale, reason = baseline.validation if baseline else None, judged.reason
    return Fit(
        model.name,
        model.train,
        model.validation,
        model.gap,
        model.validation / scale if scale else None,
        judged.verdict,
        judged.lean,
        # No training error is only remarkable beside some error on new rows.
        model.train <= 1e-6 * model.validation and model.validation > 1e-9 * (scale or 0),
        reason[0].upper() + reason[1:] + (f" {_LEANS[judged.lean]}" if judged.lean else ""),
        judged.advice or _ADVICE.get(judged.verdict, _SETTLE),
        judged.change,
    )
