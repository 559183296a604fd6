"""What `heldout.score` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.names import TaskName
from heldout.core.result import KeyedResult
from heldout.metrics.curves import Benefit, Bin, Curve
from heldout.metrics.decision import Decision
from heldout.metrics.pairing import Unscored
from heldout.metrics.ranking import Ranking
from heldout.metrics.registry import metric_name
from heldout.metrics.requirements import RequirementCheck
from heldout.metrics.subsets import Confusion, Slice, Subset, plain
from heldout.metrics.thresholds import Threshold as Threshold
from heldout.metrics.thresholds import threshold_table
from heldout.metrics.values import Values


@dataclass(frozen=True, repr=False)
class Score(KeyedResult[Measured]):
    """Metrics with their intervals and baselines. `score["recall"]` is one of them.

    Attributes
    ----------
    metrics, baselines
        The model's estimates by name, and those of a model that always says the same.
    classes
        Of two classes, the second is the positive one.
    confusion
        Rows (or their weights) by actual class, then by predicted class.
    confusions
        Of several classes, the commonest mistakes.
    decision
        Given the costs of errors, whether acting on the model pays.
    per_class, slices
        The metrics of each of several classes, and of each slice of the columns `by`.
    curves, calibration, benefit_curve, residuals
        What the charts draw, thinned. `thresholds()` gives every point.
    remarks
        What a reader could easily miss, such as accuracy that flatters.
    notes
        How the input was read.
    values, unscored
        Of per-item scores, their scale and direction; and the items that lack a score.
    narrowing
        The share by which twice the items, repeats, runs or trusted grades would narrow the mean's
        interval.
    """

    layout = "score"

    task: TaskName
    rows: int
    metrics: Mapping[str, Measured]
    level: float | None = None
    classes: tuple[str, ...] = ()
    positive: str | None = None
    baselines: Mapping[str, Measured] = field(default_factory=dict)
    requirements: tuple[RequirementCheck, ...] = ()
    confusion: tuple[tuple[float, ...], ...] = ()
    per_class: tuple[Subset, ...] = ()
    threshold: Threshold | None = None
    curves: tuple[Curve, ...] = ()
    calibration: tuple[Bin, ...] = ()
    residuals: tuple[Bin, ...] = ()
    by: str | None = None
    slices: tuple[Slice, ...] = ()
    remarks: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    confusions: tuple[Confusion, ...] = ()
    decision: Decision | None = None
    benefit_curve: tuple[Benefit, ...] = ()
    ranking: Ranking | None = field(default=None, compare=False)
    unit: str = "row"
    values: Values | None = None
    unscored: tuple[Unscored, ...] = ()
    narrowing: Mapping[str, float] = field(default_factory=dict)

    @property
    def _by_name(self) -> Mapping[str, Measured]:
        return self.metrics

    def _name_of(self, key: object) -> str:
        name = metric_name(key)
        return (
            f"{name}_macro"
            if name not in self.metrics and f"{name}_macro" in self.metrics
            else name
        )

    @property
    def ok(self) -> bool:
        return all(outcome.holds for outcome in self.requirements)

    def thresholds(self) -> pl.DataFrame:
        """Counts, precision, recall, specificity, F1 and accuracy at every distinct score."""
        if self.ranking is None:
            raise InputError(
                "The table of thresholds needs scores for two classes, and `roc_auc` or "
                "`average_precision` among the metrics."
            )
        return threshold_table(self.ranking)

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "rows": self.rows,
            "unit": self.unit,
            "level": self.level,
            "classes": list(self.classes),
            "positive": self.positive,
            "threshold": self.threshold and asdict(self.threshold),
            "metrics": plain(self.metrics),
            "baselines": plain(self.baselines),
            "requirements": [outcome.to_dict() for outcome in self.requirements],
            "confusion": [list(row) for row in self.confusion],
            "confusions": [mistake._asdict() for mistake in self.confusions],
            "decision": self.decision and self.decision.to_dict(),
            "per_class": [part.to_dict() for part in self.per_class],
            "by": self.by,
            "slices": [part.to_dict() for part in self.slices],
            "curves": [
                {**vars(curve), "points": [point._asdict() for point in curve.points]}
                for curve in self.curves
            ],
            "calibration": [band._asdict() for band in self.calibration],
            "benefit_curve": [point._asdict() for point in self.benefit_curve],
            "residuals": [band._asdict() for band in self.residuals],
            "values": self.values and self.values.to_dict(),
            "unscored": [lack.to_dict() for lack in self.unscored],
            "narrowing": dict(self.narrowing),
            "remarks": list(self.remarks),
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        """A row a metric. With `by`, a row a metric and slice, where a null slice is all rows."""
        baselines = {name: measured.value for name, measured in self.baselines.items()}
        rows = [
            {"metric": name, "baseline": baselines.get(name), **measured.to_dict()}
            for name, measured in self.metrics.items()
        ] + [
            {"slice": part.name, "metric": name, **measured.to_dict()}
            for part in self.slices
            for name, measured in part.metrics.items()
        ]
        schema = {
            **dict.fromkeys(["slice", "metric"] if self.slices else ["metric"], pl.String),
            **dict.fromkeys(["value", "low", "high", "baseline"], pl.Float64),
            "n": pl.Int64,
            **dict.fromkeys(["method", "reason"], pl.String),
        }
        return pl.from_dicts(rows, schema)
