"""A curve of training and validation error over one setting, and the setting to choose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from heldout.analysis.diagnosis import (
    Diagnosis,
    Fit,
    diagnose_errors,
    diagnose_in_order,
    simplest_first,
)
from heldout.analysis.verdicts import lacks_skill
from heldout.core.errors import InputError
from heldout.core.estimate import Estimate, Measured
from heldout.core.result import KeyedResult
from heldout.core.wording import quoted
from heldout.data.task import Task
from heldout.experiment.errors import Errors, Parts, errors_of, proven_lead
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import CrossFit
from heldout.metrics.comparison import Comparison
from heldout.metrics.losses import ROW_LOSSES
from heldout.metrics.measure import measure
from heldout.metrics.registry import METRICS
from heldout.models.builtin import Deviance
from heldout.models.candidates import CONSTANT, Candidate, candidates_from
from heldout.models.complexity import Complexity
from heldout.models.grids import parse_grid
from heldout.models.workers import Workers
from heldout.splits.rounds import Fold
from heldout.stats.codes import mix

ROWS = "rows"  # the setting that makes a sweep a learning curve
Vary = str | Mapping[str, Sequence[Any]]

_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_FEWEST_ROWS = 10


@dataclass(frozen=True, repr=False)
class Sweep(KeyedResult[Fit]):
    """`best` has the lowest validation error; `recommended` is the simplest setting near it.

    For a learning curve, `more_rows_help` says whether the last doubling clearly cut the error.
    """

    layout: ClassVar[str] = "sweep"

    model: str
    parameter: str
    diagnosis: Diagnosis
    estimates: tuple[Measured, ...]  # each setting's validation error, with its interval
    recommended: str
    more_rows_help: bool | None = None
    notes: tuple[str, ...] = ()
    study: str | None = None
    is_sealed: bool = False  # the study's test is still to be used
    beaten_by: str | None = None  # the study's leader, where it is ahead of the recommended one

    @property
    def best(self) -> str:
        return self.diagnosis.best

    @property
    def models(self) -> tuple[Fit, ...]:
        return self.diagnosis.models

    @property
    def _by_name(self) -> Mapping[str, Fit]:
        return {fit.name: fit for fit in self.models}

    def to_dict(self) -> dict[str, Any]:
        diagnosis = self.diagnosis.to_dict()
        for model, estimate in zip(diagnosis["models"], self.estimates, strict=True):
            model["estimate"] = estimate.to_dict()
        return {
            "model": self.model,
            "parameter": self.parameter,
            "recommended": self.recommended,
            "more_rows_help": self.more_rows_help,
            "beaten_by": self.beaten_by,
            **diagnosis,
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        return self.diagnosis.to_frame().with_columns(
            low=pl.Series([estimate.low for estimate in self.estimates], dtype=pl.Float64),
            high=pl.Series([estimate.high for estimate in self.estimates], dtype=pl.Float64),
        )


@dataclass(frozen=True)
class SweepPlan:
    """What to sweep: a candidate for each of the parameter's values, or none for `ROWS`."""

    model: Candidate
    parameter: str
    candidates: Sequence[Candidate] = ()

    @classmethod
    def of(cls, model: Any, vary: Vary, task: Task) -> SweepPlan:
        base, *others = candidates_from(model, task)
        if vary == ROWS and not others:
            return cls(base, ROWS)
        if others or len(grid := parse_grid(vary) if isinstance(vary, str) else dict(vary)) != 1:
            raise InputError(
                "A sweep varies one setting of one model. For more, give `select` a grid."
            )
        (parameter,) = grid
        varied = list({candidate.name: candidate for candidate in base.varied(grid, task)}.values())
        if len(varied) < 2:
            raise InputError(f"Give {quoted(parameter)} at least two different values.")
        if all(isinstance(candidate.params[parameter], int | float) for candidate in varied):
            varied.sort(key=lambda candidate: candidate.params[parameter])
        return cls(base, parameter, varied)

    def minimising(self, deviance: Deviance | None) -> SweepPlan:
        model, *others = (each.minimising(deviance) for each in (self.model, *self.candidates))
        return replace(self, model=model, candidates=others)

    def run(
        self,
        experiment: Experiment,
        workers: Workers,
        level: float | None,
        metric: str | None = None,
    ) -> tuple[Sweep, dict[str, CrossFit | str]]:
        """The curve; and the fits of the baseline and the candidates, or their errors, by name."""
        fits = experiment.fit([CONSTANT, *self.candidates], workers)
        results = {
            str(each.params[self.parameter]): fits[each.name] for each in self.candidates
        } or {
            str(size): experiment.fit([self.model], workers, folds=folds)[self.model.name]
            for size, folds in _growing(experiment)
        }
        failed = [
            f"{self.parameter} {at} failed: {fit}"
            for at, fit in results.items()
            if isinstance(fit, str)
        ]
        fitted = {at: fit for at, fit in results.items() if isinstance(fit, CrossFit)}
        if len(fitted) < 2 or isinstance(constant := fits[CONSTANT.name], str):
            raise InputError(f"Too few settings could be fitted for a curve. {''.join(failed[:1])}")
        parts = {
            name: Parts(experiment.training(fit), experiment.validation(fit))
            for name, fit in {**fitted, "the baseline": constant}.items()
        }
        errors, loss = errors_of(parts, metric)
        *curve, baseline = errors.values()
        label = f"{self.parameter} {{}}" if self.candidates else "{} rows"
        curve = [replace(point, label=label.format(point.name)) for point in curve]
        title, choice = ROW_LOSSES[loss].title, curve[-1]
        if self.candidates:
            ordered = _in_order(curve, [fit.record.complexity for fit in fitted.values()])
            choice = _recommended(ordered, baseline)
            diagnosis = diagnose_in_order(ordered, choice, baseline, title).sorted_as(fitted)
        else:
            diagnosis = diagnose_errors(curve, baseline, title)
        scores = (measure(parts[name].validation, loss, level) for name in fitted)
        estimates = tuple(
            score.complement()
            if METRICS[loss].higher_is_better and isinstance(score, Estimate)
            else score
            for score in scores
        )
        k, rows = experiment.resampling.folds, sum(len(held) for _, held in experiment.folds)
        how = f"by {k}-fold cross-validation on {rows:,} rows" if k else f"on {rows:,} rows"
        helps = None if self.candidates else proven_lead(curve[-1], curve[-2]) > 0
        notes = (f"Validated {how}; no test row was read.", *failed)
        sweep = Sweep(
            self.model.name, self.parameter, diagnosis, estimates, choice.name, helps, notes
        )
        return sweep, fits

    def beaten_by(self, setting: str, comparison: Comparison) -> str | None:
        """The leader, if it is another model or clearly beats this setting."""
        names = {str(each.params[self.parameter]): each.name for each in self.candidates}
        is_ours = comparison.best in (CONSTANT.name, *names.values())
        return (
            None if is_ours and comparison[names[setting]].verdict != "worse" else comparison.best
        )


def _growing(experiment: Experiment) -> Iterator[tuple[int, list[Fold] | None]]:
    """Nested samples of the training rows, as more data would come: by group, or further back."""
    dataset = experiment.dataset
    units = dataset.copies if dataset.groups is None else dataset.groups
    units = np.arange(dataset.frame.height) if units is None else units
    turn = mix(units.astype(np.uint64)) if dataset.times is None else -dataset.times
    queues = [
        (train[np.argsort(turn[train], kind="stable")], held) for train, held in experiment.folds
    ]
    for share in _SHARES:
        sizes = [int(len(queue) * share) for queue, _ in queues]
        if min(sizes) >= _FEWEST_ROWS or share >= 1 / 2:
            folds = [
                (np.sort(queue[: max(size, 1)]), held)
                for (queue, held), size in zip(queues, sizes, strict=True)
            ]
            yield round(np.mean(sizes)), folds if share < 1 else None


def _recommended(ordered: Sequence[Errors], baseline: Errors) -> Errors:
    """The simplest setting within a standard error of the lowest that has any skill."""
    lowest = min(ordered, key=lambda errors: errors.validation)
    # The floor keeps rounding error from choosing between exact fits.
    near = lowest.validation + max(lowest.validation_noise, 1e-12 * baseline.validation)
    close = (errors for errors in ordered if errors.validation <= near)
    return next((errors for errors in close if not lacks_skill(errors, baseline)), lowest)


def _in_order(curve: Sequence[Errors], places: Sequence[Complexity | None]) -> Sequence[Errors]:
    """The simplest first: as declared for this parameter, or else as the training errors show."""
    known = [place for place in places if place and places[0] and place.family == places[0].family]
    if len(known) == len(curve):
        order = sorted(range(len(curve)), key=lambda at: [*known[at].flexibility.values()])
        return [curve[at] for at in order]
    steps = np.diff([errors.train for errors in curve])
    rises, falls = steps[steps > 0].sum(), -steps[steps < 0].sum()
    if min(rises, falls) > 0.25 * max(rises, falls):  # the settings are in no order
        return sorted(curve, key=lambda errors: -errors.train)
    return simplest_first(curve)
