"""A look at held-out rows as a result, which is always read from its record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple

import polars as pl

from heldout.analysis.ranges import USUAL_SHARE, Coverage, Ranges, rows_needed
from heldout.core.estimate import Measured, is_clear_lead, measured_from_dict
from heldout.core.result import KeyedResult
from heldout.core.wording import count, listed, quoted
from heldout.metrics.evaluate import evaluate
from heldout.metrics.gates import check_difference, is_difference, parse_difference
from heldout.metrics.registry import find_metric, priced
from heldout.metrics.result import Score, Threshold
from heldout.metrics.slices import banding_notes
from heldout.study.batches import Fall, fall_of
from heldout.study.records import Look, series_of
from heldout.study.store import Store


class Asked(NamedTuple):
    """What to read from a look besides its metrics. None of it makes another look."""

    require: Sequence[str] = ()
    by: Sequence[str] = ()
    interval: float | None = None


@dataclass(frozen=True)
class Paired:
    """The other model of a look. `difference` is above zero where the tested one is better."""

    model: str
    about: str
    estimate: Measured
    difference: Measured

    @property
    def verdict(self) -> Literal["better", "tied", "worse"]:
        if is_clear_lead(self.difference, True):
            return "better"
        return "worse" if is_clear_lead(self.difference, False) else "tied"

    def to_dict(self) -> dict[str, Any]:
        estimates = {"estimate": self.estimate.to_dict(), "difference": self.difference.to_dict()}
        return {**vars(self), **estimates, "verdict": self.verdict}


@dataclass(frozen=True, repr=False)
class FinalTest(KeyedResult[Measured]):
    """A model's score on held-out rows. `test["roc_auc"]` is one metric.

    Attributes
    ----------
    replayed
        Nothing was scored now: this is the recorded result.
    lead
        The main metric minus that of the `rival`, row by row.
    series
        Every look at these rows, this one included.
    coverage
        For an amount, how often the ranges of `predict` held the truth on these rows.
    fall
        For fresh rows, the earlier score that this one is worse than by more than chance.
    unregistered
        Why the register of looks could not be told of it just now.
    """

    layout: ClassVar[str] = "test"

    record: Look
    score: Score
    lead: Measured
    replayed: bool
    series: tuple[Look, ...]
    coverage: Coverage | None = None
    fall: Fall | None = None
    unregistered: str | None = None

    @property
    def model(self) -> str:
        return self.record.model

    @property
    def look(self) -> int:
        return self.record.turn

    @property
    def metrics(self) -> Mapping[str, Measured]:
        return self.score.metrics

    @property
    def rival(self) -> str:
        """The constant or the rule that did best on these rows."""
        return self.record.rival

    @property
    def rivals(self) -> dict[str, Measured]:
        return {name: measured_from_dict(it) for name, it in self.record.rivals.items()}

    @property
    def next_period(self) -> Measured | None:
        """In time, a range for the main metric on the stretch after this one."""
        return measured_from_dict(self.record.next_period) if self.record.next_period else None

    @property
    def against(self) -> Paired | None:
        if (other := self.record.against) is None:
            return None
        estimates = map(measured_from_dict, (other.estimate, other.difference))
        return Paired(other.model, other.about, *estimates)

    @property
    def ok(self) -> bool:
        return self.score.ok

    @property
    def first(self) -> Look | None:
        """The first look at these rows, in this study, where this is a later one."""
        return self.series[0] if self.record.number > 1 else None

    @property
    def warning(self) -> str | None:
        """What every output must say once the rows have been looked at more than once."""
        first, latest = self.series[0], self.record if self.look > 1 else self.series[-1]
        if latest.turn == 1:
            return None
        if latest.number == 1:
            others = count(latest.elsewhere, "other model")
            return (
                f"This is look {latest.turn}: not a clean test. These rows were already used to "
                f"score {others}, in another study."
            )
        before = measured_from_dict(first.metrics[first.metric])
        opening = "This is" if self.look > 1 else "These rows have since had"
        return (
            f"{opening} look {latest.turn}: no longer a clean test (reopened because: "
            f"{latest.reason}). The first look gave {quoted(first.model)} {first.metric} {before}."
        )

    @property
    def _by_name(self) -> Mapping[str, Measured]:
        return self.metrics

    def _name_of(self, key: object) -> str:
        return self.score._name_of(key)

    def to_dict(self) -> dict[str, Any]:
        first = self.first and {"model": self.first.model, "metrics": self.first.metrics}
        return {
            "model": self.model,
            "look": self.look,
            "replayed": self.replayed,
            "clean": self.look == 1,
            "warning": self.warning,
            "doubts": list(self.record.doubts),
            "caution": self.record.caution and str(self.record.caution),
            "reason": self.record.reason,
            "first": first,
            "fresh_rows": self.record.table is not None,
            "metric": self.record.metric,
            "lead": self.lead.to_dict(),
            "rival": self.rival,
            "rivals": self.record.rivals,
            "next_period": self.record.next_period,
            "against": self.against and self.against.to_dict(),
            "rejected": self.record.rejected,
            "fall": self.fall and self.fall.to_dict(),
            "coverage": self.coverage and self.coverage.to_dict(),
            "trained_on": self.record.trained_on,
            "time": self.record.time,
            **self.score.to_dict(),
            "notes": [*self.score.notes, *filter(None, [self.unregistered])],
        }

    def to_frame(self) -> pl.DataFrame:
        return self.score.to_frame()


def replay(store: Store, look: Look, asked: Asked | None = None) -> FinalTest:
    """Its numbers are the stored ones, whatever has changed in heldout since."""
    model, baseline = store.look_predictions(look)
    require, by, interval = asked or Asked()
    rows, notes = store.look_rows(look, model.truth) if by else None, [*map(str, look.notes)]
    slicer = rows[list(by)] if rows is not None and set(by) <= set(rows.columns) else None
    if by:
        absent = [f"These rows cannot be sliced: the study does not have their {listed(by)}."]
        notes += absent if slicer is None else banding_notes(slicer)
    gates = [text for text in require if look.against and is_difference(text)]
    cut = None if look.threshold is None else Threshold(look.threshold, "fixed before the test")
    score = evaluate(
        model,
        level=look.level,
        baseline=lambda _: baseline,
        require=[text for text in require if text not in gates],
        by=slicer,
        costs=look.costs,
        threshold=cut,
    )
    metrics = {**score.metrics, **{name: measured_from_dict(v) for name, v in look.metrics.items()}}
    checks = [
        replace(check, estimate=metrics[check.requirement.metric]) for check in score.requirements
    ]
    for text in gates:
        main, other = (
            priced(find_metric(look.metric, model.task), look.costs),
            store.look_against(look),
        )
        gate = parse_difference(text, main)
        checks.append(check_difference(gate, model, other, main, level=look.level, by=slicer))
    score = replace(
        score,
        metrics=metrics,
        baselines={name: measured_from_dict(stored) for name, stored in look.baselines.items()},
        requirements=tuple(checks),
        notes=tuple(notes),
    )
    looks = store.looks()
    series = series_of(looks, look.rows if look.table else None, look.since)
    coverage, share = None, interval or USUAL_SHARE
    if (validated := store.look_validation(look)) and validated.rows >= rows_needed(share):
        coverage = Ranges.of(validated, share).coverage(model, look.level)
    lead = measured_from_dict(look.lead)
    return FinalTest(look, score, lead, True, tuple(series), coverage, fall_of(look, looks))
