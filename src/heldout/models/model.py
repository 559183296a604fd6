"""A fitted model, with all that turns a table's rows into its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed
from heldout.data.task import Task
from heldout.files.labels import label_text
from heldout.files.load import Table, load
from heldout.models.builtin import BUILT_IN
from heldout.models.candidates import CONSTANT, Candidate
from heldout.models.encoding import Encoder
from heldout.models.handover import Feed, Handover
from heldout.models.workers import Workers, quietly

Outputs = dict[str, Array]  # `prediction` and, where the model gives them, `scores`


@dataclass(frozen=True)
class Problem:
    """Feature columns, and a target as class codes or numbers."""

    features: pl.DataFrame
    y: Array
    task: Task
    classes: tuple[str, ...]
    seed: int
    categorical: Sequence[str] = ()
    slots: Sequence[str] = ()


@dataclass(frozen=True)
class Model:
    """A final model. It takes tables like the study's, and answers in the target's own labels.

    Attributes
    ----------
    estimator
        The fitted scikit-learn object. It sees classes as codes, in the order of `classes`.
    threshold
        The score from which a row is called positive, where one was chosen.
    """

    estimator: Any
    preparer: Encoder | Handover
    empty: pl.DataFrame  # the feature columns' names and types
    task: Task
    classes: tuple[str, ...]
    seen: Array  # the classes that were in the training rows
    predicts_likeliest: bool  # its class is known from its probabilities, without asking twice
    threshold: float | None = None
    labels: Array | None = None  # the classes as the table has them

    def predict(self, data: Any) -> Array:
        """The predicted class or number for each row of a frame or file."""
        return self.table(self.read(data).frame)["prediction"].to_numpy()

    def predict_proba(self, data: Any) -> Array:
        """A column of probabilities for each of `classes`."""
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError("This model gives no probabilities. Use `predict`.")
        return self.table(self.read(data).frame).drop("prediction").to_numpy()

    def read(self, data: Any) -> Table:
        """The columns that the model needs, under its own names and types."""
        names = self.empty.columns
        table = load(data, columns=names, like=self.empty.schema)
        spellings = dict(zip(table.frame.columns, names, strict=False))
        return replace(table, frame=table.frame.rename(spellings))

    def table(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`prediction`, then `probability_<class>` for each class where the model gives them."""
        with quietly(Workers().threads_for(frame.height)):
            found = self.outputs(frame)
        prediction, scores = found["prediction"], found.get("scores")
        if self.task == "regression":
            return pl.DataFrame({"prediction": prediction})
        labels = np.array(self.classes) if self.labels is None else self.labels
        columns = {"prediction": labels[prediction]}
        if scores is not None and hasattr(self.estimator, "predict_proba"):
            both = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
            columns |= {f"probability_{name}": both[:, at] for at, name in enumerate(self.classes)}
        return pl.DataFrame(columns)

    def outputs(self, frame: pl.DataFrame) -> Outputs:
        """Predictions as metrics take them: class codes, and the positive class's score.

        A model that cannot take a gap in a column that had none in training gets its median.
        """
        features = columns_of(frame, self.empty.columns)
        try:
            return self._outputs(features)
        except ValueError:
            if isinstance(self.preparer, Encoder):
                raise
            if not (filled := self.preparer.new_gaps_filled(features)):
                raise
        return self._outputs(features.with_columns(filled))

    def _outputs(self, frame: pl.DataFrame) -> Outputs:
        X = self.preparer.transform(frame)
        if self.task == "regression":
            return {"prediction": finite(self.estimator.predict(X)).reshape(frame.height)}
        scores = self._scores(X, frame.height)
        if scores is not None and self.threshold is not None:
            return {"prediction": (scores >= self.threshold).astype(np.int16), "scores": scores}
        if scores is not None and self.predicts_likeliest:
            likeliest = scores > 0.5 if self.task == "binary" else scores.argmax(axis=1)
            return {"prediction": likeliest.astype(np.int16), "scores": scores}
        called = finite(self.estimator.predict(X)).reshape(frame.height)
        if not np.isin(called, np.arange(len(self.seen))).all():
            raise InputError(f"It predicts numbers, but the task is {self.task}.")
        found = {"prediction": self.seen[called.astype(int)].astype(np.int16)}
        return found if scores is None else found | {"scores": scores}

    def _scores(self, X: Any, rows: int) -> Array | None:
        if hasattr(self.estimator, "predict_proba"):
            scores = np.zeros((rows, len(self.classes)))
            scores[:, self.seen] = finite(self.estimator.predict_proba(X)).clip(0, 1)
            return scores[:, 1].copy() if self.task == "binary" else scores
        if hasattr(self.estimator, "decision_function") and len(self.seen) == len(self.classes):
            return finite(self.estimator.decision_function(X))
        return None


def columns_of(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """These columns, and all the rows even where there are no columns."""
    return frame[list(names)] if names else pl.DataFrame(height=frame.height)


def fit_model(candidate: Candidate, problem: Problem, feed: Feed, threads: int = 1) -> Model:
    seen, y = np.array([], int), problem.y
    if problem.task != "regression":
        is_seen = np.bincount(y) > 0
        seen, y = np.flatnonzero(is_seen), np.cumsum(is_seen)[y] - 1  # some libraries refuse gaps
    if len(seen) == 1:
        candidate = CONSTANT
    features = columns_of(problem.features, candidate.columns_used(problem.features.columns))
    is_built_in = candidate.template is None
    preparer: Encoder | Handover
    if is_built_in:
        preparer = Encoder.fit(features, y, BUILT_IN[str(candidate.source)].encoding)
    elif feed == "encoded":
        preparer = Encoder.fit(features, y, "one-hot")
    else:
        preparer = Handover.fit(features, feed, problem.categorical, problem.slots)
    estimator = candidate.build(problem.task, len(y))
    _settle(estimator, problem.seed, [problem.classes[code] for code in seen])
    threaded = candidate.source == "forest"
    if threaded:
        estimator.set_params(n_jobs=threads)
    estimator.fit(preparer.transform(features), y)
    if threaded:  # threads would add up the trees' votes in an order that varies
        estimator.set_params(n_jobs=1)
    empty = features.clear()
    return Model(estimator, preparer, empty, problem.task, problem.classes, seen, is_built_in)


def _settle(estimator: Any, seed: int, classes: list[str]) -> None:
    """Seed what is unseeded, and key class weights by the codes that the estimator will see."""
    changes: dict[str, Any] = {}
    for key, value in (estimator.get_params() if hasattr(estimator, "get_params") else {}).items():
        name = key.rpartition("__")[2]
        if name == "random_state" and value is None:
            changes[key] = seed % 2**31
        elif name == "class_weight" and isinstance(value, dict):
            weights = dict(zip(label_text(pl.Series(list(value))), value.values(), strict=True))
            if not weights.keys() & set(classes):
                raise InputError(f"Its `class_weight` must name the classes {listed(classes)}.")
            changes[key] = {code: weights.get(label, 1) for code, label in enumerate(classes)}
    if changes:
        estimator.set_params(**changes)


def finite(values: Any) -> Array:
    numbers = np.asarray(values, dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise InputError("It predicts NaN or infinity for some rows.")
    return numbers
