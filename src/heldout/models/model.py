"""A fitted model, with all that turns a table's rows into its predictions."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.task import Task
from heldout.core.wording import listed
from heldout.models.builtin import BASELINE, BUILT_IN
from heldout.models.candidates import Candidate
from heldout.models.encoding import Encoder
from heldout.models.handover import Feed, handed, levels_of, medians_of
from heldout.tables.labels import label_text
from heldout.tables.load import Table, load
from heldout.tables.options import ReadOptions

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

    def take(self, rows: Array) -> "Problem":
        return replace(self, features=self.features[rows], y=self.y[rows])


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
    encoder: Encoder | None
    feed: Feed
    empty: pl.DataFrame  # the feature columns' names and types
    task: Task
    classes: tuple[str, ...]
    seen: Array  # the classes that were in the training rows
    levels: Mapping[str, list[Any]]
    medians: Mapping[str, float]
    slots: Sequence[str]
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

    def read(self, data: Any, reading: ReadOptions | None = None) -> Table:
        """The columns that the model needs, under its own names and types."""
        names = self.empty.columns
        table = load(data, reading, columns=names, like=self.empty.schema)
        spellings = dict(zip(table.frame.columns, names, strict=False))
        return replace(table, frame=table.frame.rename(spellings))

    def table(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`prediction`, then `probability_<class>` for each class where the model gives them."""
        with warnings.catch_warnings(action="ignore"):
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

    def inputs(self, frame: pl.DataFrame) -> Any:
        """What the estimator is given for these rows."""
        features = columns_of(frame, self.empty.columns)
        if self.encoder:
            return self.encoder.transform(features)
        return handed(features, self.feed, self.levels, self.slots)

    def outputs(self, frame: pl.DataFrame) -> Outputs:
        """Predictions as metrics take them: class codes, and the positive class's score.

        A model that cannot take a gap in a column that had none in training gets its median.
        """
        try:
            return self._outputs(frame)
        except ValueError:
            gappy = [name for name in self.medians if frame[name].null_count()]
            if not gappy:
                raise
        filled = (frame[name].cast(pl.Float64).fill_null(self.medians[name]) for name in gappy)
        return self._outputs(frame.with_columns(filled))

    def _outputs(self, frame: pl.DataFrame) -> Outputs:
        X = self.inputs(frame)
        if self.task == "regression":
            return {"prediction": _finite(self.estimator.predict(X)).reshape(frame.height)}
        scores = self._scores(X, frame.height)
        if scores is not None and self.threshold is not None:
            return {"prediction": (scores >= self.threshold).astype(np.int16), "scores": scores}
        called = _finite(self.estimator.predict(X)).reshape(frame.height)
        if not np.isin(called, np.arange(len(self.seen))).all():
            raise InputError(f"It predicts numbers, but the task is {self.task}.")
        found = {"prediction": self.seen[called.astype(int)].astype(np.int16)}
        return found if scores is None else found | {"scores": scores}

    def _scores(self, X: Any, rows: int) -> Array | None:
        if hasattr(self.estimator, "predict_proba"):
            scores = np.zeros((rows, len(self.classes)))
            scores[:, self.seen] = _finite(self.estimator.predict_proba(X)).clip(0, 1)
            return scores[:, 1].copy() if self.task == "binary" else scores
        if hasattr(self.estimator, "decision_function") and len(self.seen) == len(self.classes):
            return _finite(self.estimator.decision_function(X))
        return None


def columns_of(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """These columns, and all the rows even where there are no columns."""
    return frame[list(names)] if names else pl.DataFrame(height=frame.height)


def fit_models(
    candidates: Sequence[Candidate], problem: Problem, feed: Feed, threads: int
) -> list[Model]:
    """Fit one candidate, or several polynomials that share a factorisation."""
    candidate, rows = candidates[0], len(problem.y)
    seen, y = np.array([], int), problem.y
    if problem.task != "regression":
        seen, y = np.unique(problem.y, return_inverse=True)  # some libraries refuse gaps in codes
    if len(seen) == 1:
        candidate = Candidate(BASELINE, BASELINE)
    features = (
        columns_of(problem.features, []) if candidate.source == BASELINE else problem.features
    )
    style = "one-hot" if feed == "encoded" else None
    if candidate.template is None:
        style = BUILT_IN[str(candidate.source)].encoding
    encoder = Encoder.fit(features, y, style) if style else None
    levels = {} if encoder else levels_of(features, problem.categorical)
    medians = {} if encoder else medians_of(features)
    empty, task, classes = features.clear(), problem.task, problem.classes
    model = Model(None, encoder, feed, empty, task, classes, seen, levels, medians, problem.slots)
    X = model.inputs(features)
    if candidate.source == "polynomial":
        from heldout.models.polynomial import fit_degrees

        degrees = [it.build(problem.task, rows).degree for it in candidates]
        return [replace(model, estimator=fitted) for fitted in fit_degrees(X, y, degrees)]
    estimator = candidate.build(problem.task, rows)
    _settle(estimator, problem.seed, [problem.classes[code] for code in seen])
    threaded = candidate.source == "forest"
    if threaded:
        estimator.set_params(n_jobs=threads)
    estimator.fit(X, y)
    if threaded:  # threads would add up the trees' votes in an order that varies
        estimator.set_params(n_jobs=1)
    return [replace(model, estimator=estimator)]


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


def _finite(values: Any) -> Array:
    numbers = np.asarray(values, dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise InputError("It predicts NaN or infinity for some rows.")
    return numbers
