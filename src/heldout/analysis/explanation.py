"""What `heldout.explain` returns, and how it is made from predictions beside their features."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout.analysis.importance import Importance
from heldout.analysis.segments import Segment, loss_on, segment_loss, weak_segments
from heldout.core.arrays import Integers
from heldout.core.estimate import Measured
from heldout.core.result import Result
from heldout.files.labels import label_text
from heldout.metrics.losses import absolute_error
from heldout.metrics.predictions import Predictions
from heldout.metrics.remarks import miscalibration
from heldout.metrics.result import Score

MOST_MISTAKES = 20


class Mistake(NamedTuple):
    """`probability` is what the model gave the true class; None for an amount.

    `row` counts from 1, and is the `id` too where no column names the rows.
    """

    id: str
    truth: str | float
    prediction: str | float
    probability: float | None
    row: int


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """Where a model fails, what it relies on, and whether its numbers can be acted on.

    Attributes
    ----------
    score
        The same rows' whole score, with calibration, costs, classes and named slices.
    loss, overall
        What the `segments` are scored by, and its value on all rows.
    searched
        The columns that rules could use.
    importance, importance_metric
        How much worse that metric is with each set of columns shuffled. Only a study has it.
    is_importance_partial
        It is a run's quick measurement, on fewer folds or rows.
    miscalibration
        The score's remark that the probabilities are off, if they are.
    mistakes, id_column
        The most confident mistakes, or the largest errors, and the column that names their rows.
        Without one they are numbered from 1.
    model
        In a study, the name on the leaderboard. The rows are then its validation rows.
    doubts
        What a study's audit has left open, and which may flatter all of this.
    """

    layout = "explain"

    target: str
    score: Score
    loss: str
    overall: Measured
    segments: tuple[Segment, ...]
    searched: tuple[str, ...]
    mistakes: tuple[Mistake, ...]
    id_column: str | None
    miscalibration: str | None
    importance: tuple[Importance, ...] = ()
    importance_metric: str | None = None
    is_importance_partial: bool = False
    model: str | None = None
    doubts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        target: str,
        predictions: Predictions,
        score: Score,
        features: pl.DataFrame,
        numbers: Integers,
        ids: pl.Series | None,
    ) -> Explanation:
        """`numbers` are the rows' places in their table, from 1."""
        level = score.level or 0.95
        return cls(
            target,
            score,
            segment_loss(predictions),
            loss_on(predictions, level),
            weak_segments(predictions, features, level),
            tuple(features.columns),
            _mistakes(predictions, numbers, pl.Series(numbers) if ids is None else ids),
            None if ids is None else ids.name,
            next(miscalibration(predictions), None) if predictions.has_probabilities else None,
        )

    @property
    def ok(self) -> bool:
        return self.score.ok

    @property
    def gravest(self) -> Segment:
        """The furthest from the rest. One with a bias and large errors leads: it can be mended."""
        biased = [it for it in self.segments if it.bias and (it.times or 2) > 1]
        return max(
            biased or self.segments, key=lambda it: math.inf if it.times is None else it.times
        )

    def findings(self) -> dict[str, Any]:
        """What it adds to the score, as JSON data."""
        return {
            "target": self.target,
            "model": self.model,
            "loss": self.loss,
            "overall": self.overall.to_dict(),
            "segments": [segment.to_dict() for segment in self.segments],
            "searched": list(self.searched),
            "importance": [one.to_dict() for one in self.importance],
            "importance_metric": self.importance_metric,
            "mistakes": [mistake._asdict() for mistake in self.mistakes],
            "id_column": self.id_column,
            "doubts": list(self.doubts),
            "notes": [*self.score.notes, *self.notes],
        }

    def to_dict(self) -> dict[str, Any]:
        return self.score.to_dict() | self.findings()

    def to_frame(self) -> pl.DataFrame:
        """A row a segment."""
        rows = [
            {**s.to_dict(), **s.estimate.to_dict(), "rest": s.rest.value} for s in self.segments
        ]
        numbers = dict.fromkeys(["value", "low", "high", "rest", "predicted", "actual"], pl.Float64)
        schema = {"rule": pl.String, "rows": pl.Int64, "kind": pl.String, **numbers}
        return pl.DataFrame([[row[name] for name in schema] for row in rows], schema, orient="row")


def _mistakes(predictions: Predictions, numbers: Integers, ids: pl.Series) -> tuple[Mistake, ...]:
    truth, said, classes = predictions.truth, predictions.predicted, predictions.classes
    if classes and not predictions.has_probabilities:
        return ()
    if classes:
        order = predictions.task.of_truth(predictions.given_scores, truth)
    else:
        order = -absolute_error(predictions, slice(None))
    wrong = np.flatnonzero(truth != said)
    rows = wrong[order[wrong].argsort(kind="stable")[:MOST_MISTAKES]]
    names = label_text(ids.gather(rows)).fill_null("")
    return tuple(
        Mistake(name, classes[int(truth[row])], classes[int(said[row])], float(order[row]), at)
        if classes
        else Mistake(name, float(truth[row]), float(said[row]), None, at)
        for name, row, at in zip(names, rows, numbers[rows].tolist(), strict=True)
    )
