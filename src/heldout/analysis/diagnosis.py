"""The result of a fit diagnosis: verdicts, with what to try next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

import polars as pl

from heldout.analysis.verdicts import Errors, FitVerdict, Lean, judge, lean_of
from heldout.core.result import KeyedResult
from heldout.experiment.experiment import CrossFit, Experiment
from heldout.experiment.leaderboard import Leaderboard
from heldout.metrics.definition import Metric
from heldout.metrics.losses import ROW_LOSSES
from heldout.metrics.measure import usable_metric
from heldout.models.builtin import BASELINE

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
    "underfit": "The numbers lean towards underfit: the gap is small beside the error.",
    "overfit": "The numbers lean towards overfit: the gap is wide.",
    "good": "The numbers lean towards a good fit: the gap is small.",
}
_SETTLE = (
    "To settle it, compare it with the baseline and with a simpler and a more flexible model, "
    "on more rows."
)


@dataclass(frozen=True)
class Fit:
    """One model's errors and verdict."""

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

    @property
    def label(self) -> str:
        words = f"leans {self.lean}" if self.lean else self.verdict.replace("_", " ")
        return f"{words}, interpolates" if self.interpolates else words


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

    def reconciled(self, leads: Callable[[str], bool], metric: str) -> "Diagnosis":
        """Leave a verdict open where a model `leads` the baseline on only one of two metrics."""

        def checked(fit: Fit) -> Fit:
            is_good = fit.verdict == "good"
            if not (is_good or fit.verdict == "no_skill") or leads(fit.name) == is_good:
                return fit
            one, other = (self.loss, metric) if is_good else (metric, self.loss)
            return replace(
                fit,
                verdict="inconclusive",
                lean=lean_of(fit.validation, fit.gap, self.baseline),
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
            "models": [asdict(fit) for fit in self.models],
            **({"step": self.step, "overfits_from": self.overfits_from} if self.step else {}),
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame([asdict(fit) for fit in self.models], infer_schema_length=None)


def errors_of(
    experiment: Experiment, fits: Mapping[str, CrossFit]
) -> tuple[dict[str, Errors], Metric]:
    """Each fit's training and validation losses, by the first kind that all of them can give."""
    pairs = {
        name: (experiment.training(fit), experiment.validation(fit)) for name, fit in fits.items()
    }
    both = [predictions for pair in pairs.values() for predictions in pair]
    metric = usable_metric(both, *experiment.dataset.target.task.losses)
    return {
        name: Errors.of(name, *pair, ROW_LOSSES[metric.name]) for name, pair in pairs.items()
    }, metric


def diagnose_leaderboard(board: Leaderboard) -> Diagnosis:
    """In the order of the ranking, and in agreement with it on who beats the baseline."""
    (errors, metric), comparison = errors_of(board.experiment, board.fits), board.comparison
    ranked = [errors[name] for name in comparison]
    diagnosis = diagnose_errors(ranked, errors[BASELINE], ROW_LOSSES[metric.name].title)
    if comparison[BASELINE].estimate.value is None:
        return diagnosis
    return diagnosis.reconciled(board.beats_baseline, comparison.title)


def diagnose_errors(
    models: Sequence[Errors], baseline: Errors | None, loss: str = "error"
) -> Diagnosis:
    """Judge models against each other and the baseline, which may be one of them."""
    fits = []
    for model, judged in zip(models, judge(models, baseline), strict=True):
        scale = baseline.validation if baseline else None
        fits.append(
            Fit(
                model.name,
                model.train,
                model.validation,
                model.gap,
                model.validation / scale if scale else None,
                judged.verdict,
                judged.lean,
                # No training error is only remarkable beside some error on new rows.
                interpolates=model.train <= 1e-6 * model.validation
                and model.validation > 1e-9 * (scale or 0),
                reason=f"{judged.reason} {_LEANS[judged.lean]}" if judged.lean else judged.reason,
                advice=_ADVICE.get(judged.verdict, _SETTLE),
            )
        )
    return Diagnosis(tuple(fits), loss, baseline.validation if baseline else None)
