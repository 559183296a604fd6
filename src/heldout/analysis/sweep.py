"""A curve of training and validation error over one setting, and the setting to choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from heldout.analysis.diagnosis import Diagnosis, Fit, diagnose_errors
from heldout.analysis.verdicts import Errors, proven_lead
from heldout.core.estimate import Measured
from heldout.core.result import Result

ROWS = "rows"  # the setting that makes a sweep a learning curve


@dataclass(frozen=True, repr=False)
class Sweep(Result):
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

    def __getitem__(self, setting: object) -> Fit:
        return self.diagnosis[str(setting)]

    def to_dict(self) -> dict[str, Any]:
        found = self.diagnosis.to_dict()
        for model, estimate in zip(found["models"], self.estimates, strict=True):
            model["estimate"] = estimate.to_dict()
        return {
            "model": self.model,
            "parameter": self.parameter,
            "recommended": self.recommended,
            "more_rows_help": self.more_rows_help,
            "beaten_by": self.beaten_by,
            **found,
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        return self.diagnosis.to_frame().with_columns(
            low=pl.Series([estimate.low for estimate in self.estimates], dtype=pl.Float64),
            high=pl.Series([estimate.high for estimate in self.estimates], dtype=pl.Float64),
        )


def read_curve(
    model: str,
    parameter: str,
    curve: Sequence[Errors],
    estimates: Sequence[Measured],
    baseline: Errors,
    loss: str,
) -> Sweep:
    """Diagnose each setting of `curve`, which is in the order of the settings, and choose one."""
    diagnosis = diagnose_errors(curve, baseline, loss)
    if parameter == ROWS:
        helps = proven_lead(curve[-1], curve[-2]) > 0 if len(curve) > 1 else None
        return Sweep(model, parameter, diagnosis, tuple(estimates), curve[-1].name, helps)
    lowest = min(curve, key=lambda errors: errors.validation)
    # The floor keeps rounding error from choosing between exact fits.
    near = lowest.validation + max(lowest.validation_noise, 1e-12 * baseline.validation)
    close = (
        it
        for it in _simplest_first(curve)
        if it.validation <= near and diagnosis[it.name].verdict != "no_skill"
    )
    return Sweep(model, parameter, diagnosis, tuple(estimates), next(close, lowest).name)


def _simplest_first(curve: Sequence[Errors]) -> Sequence[Errors]:
    """A simpler setting fits the training rows less closely, whichever way the parameter runs."""
    steps = np.diff([errors.train for errors in curve])
    rises, falls = steps[steps > 0].sum(), -steps[steps < 0].sum()
    if min(rises, falls) > 0.25 * max(rises, falls):  # the settings are in no order
        return sorted(curve, key=lambda errors: -errors.train)
    return curve if falls >= rises else curve[::-1]
