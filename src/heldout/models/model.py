"""A fitted model, with all that turns a table's rows into its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats
from heldout.core.errors import InputError
from heldout.core.wording import listed
from heldout.data.task import Output, Task
from heldout.files.labels import label_text
from heldout.files.load import LoadedTable, load
from heldout.files.options import ReadOptions
from heldout.files.schema import Schema
from heldout.models.adapter import Adapter, CallersTable
from heldout.models.adjustment import Adjustment, Calibration
from heldout.models.baseline import ClassShares, Constant
from heldout.models.builtin import GIVEN, Encoding, Goal
from heldout.models.candidates import CONSTANT, Candidate
from heldout.models.encoding import Encoder, Encoders, Style
from heldout.models.routing import WEIGHTS, Keys, fit_routed, last_step, validates_itself
from heldout.models.stages import staged
from heldout.models.workers import Workers, quietly

_RULES = "heldout.models.rules"  # named and not imported, as it would load scikit-learn
_LIKELIEST = (
    *("lightgbm.", "xgboost.", "sklearn.tree.", "sklearn.neighbors._classification"),
    *("sklearn.ensemble._forest", "sklearn.ensemble._gb", "sklearn.ensemble._hist"),
)


@dataclass(frozen=True)
class Examples:
    """What a model is fitted on: feature columns, and a target as class codes or amounts.

    `slots` are all the columns of a caller's array, whose positions users' models rely on.
    """

    features: pl.DataFrame
    y: Array
    task: Task
    seed: int
    table: CallersTable
    slots: Sequence[str] = ()
    keys: Keys = field(default_factory=dict)
    _encoded: dict[str, tuple[Encoder, Array]] = field(default_factory=dict, init=False)

    @property
    def weights(self) -> Floats | None:
        return self.keys.get(WEIGHTS)

    @property
    def goal(self) -> Goal:
        return Goal(self.task, self.y, self.weights)

    def encoded(self, style: Encoding) -> tuple[Encoder | Encoders | Adapter, Any]:
        """An encoder that is fitted on these rows, and their matrix. Models share both."""
        if style == "none":
            return Adapter("polars", (), {}, {}), self.features
        if style == "both":
            (one_hot, wide), (ranked, narrow) = self._encode("one-hot"), self._encode("ranked")
            return Encoders(one_hot, ranked), (wide, narrow)
        return self._encode(style)

    def _encode(self, style: Style) -> tuple[Encoder, Array]:
        if style not in self._encoded:
            encoder = Encoder.fit(self.features, self.y, style, self.table.categorical)
            self._encoded[style] = encoder, encoder.transform(self.features)
        return self._encoded[style]

    def take(self, rows: Array | slice) -> Examples:
        keys = {name: values[rows] for name, values in self.keys.items()}
        return replace(self, features=self.features[rows], y=self.y[rows], keys=keys)


@dataclass(frozen=True)
class Model:
    """A final model. It takes tables like the study's, and answers in the target's own labels.

    Attributes
    ----------
    estimator
        The fitted scikit-learn object. It sees classes as codes, in the order of `classes`.
    threshold, calibration
        The score from which a row is called positive, and the map from the estimator's scores to
        probabilities, where those were chosen.
    """

    estimator: Any
    preparer: Encoder | Encoders | Adapter
    empty: pl.DataFrame  # the feature columns' names and types
    task: Task
    seen: Array  # the classes that were in the training rows
    predicts_likeliest: bool  # its class is known from its probabilities, without asking twice
    threshold: float | None = None
    labels: Array | None = None  # the classes as the table has them
    schema: Schema = field(default_factory=Schema)
    reading: ReadOptions = field(default_factory=ReadOptions)
    calibration: Calibration | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def gives_probabilities(self) -> bool:
        return bool(self.classes and (self.calibration or hasattr(self.estimator, "predict_proba")))

    @property
    def is_rule(self) -> bool:
        return type(self.estimator).__module__ == _RULES

    @property
    def rolls(self) -> bool:
        """Whether it is a rule with a horizon, which draws on later rows as they grow old."""
        return self.is_rule and bool(vars(self.estimator).get("horizon"))

    def knowing(self, frame: pl.DataFrame, y: Array, weights: Floats | None) -> Model:
        """For one that `rolls`, with these later rows to draw on."""
        seen = np.isin(y, self.seen) if self.classes else np.isfinite(y)
        y = self.seen.searchsorted(y[seen]) if self.classes else y[seen]
        weights = None if weights is None else weights[seen]
        return replace(self, estimator=self.estimator.knowing(frame.filter(seen), y, weights))

    def answering(self, constant: float) -> Model:
        """The constant model, with another amount or class as its answer."""
        if not self.classes:
            return replace(self, estimator=Constant(np.array([constant])))
        shares = ClassShares(self.estimator.value, int(self.seen.searchsorted(constant)))
        return replace(self, estimator=shares, predicts_likeliest=False)

    def predict(self, data: Any) -> Array:
        """The predicted class or number for each row of a frame or file."""
        return self.table(self.read(data).frame)["prediction"].to_numpy()

    def predict_proba(self, data: Any) -> Array:
        """A column of probabilities for each of `classes`."""
        if not self.gives_probabilities:
            raise InputError("This model gives no probabilities. Use `predict`.")
        return self.table(self.read(data).frame).drop("prediction").to_numpy()

    def read(self, data: Any) -> LoadedTable:
        """The columns that the model needs, under its own names and types."""
        names = self.empty.columns
        table = load(data, self.reading, columns=names, like=self.schema)
        spellings = dict(zip(table.frame.columns, names, strict=False))
        return replace(table, frame=table.frame.rename(spellings))

    def table(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`prediction`, then `probability_<class>` for each class where the model gives them."""
        try:
            with quietly(Workers().threads_for(frame.height)):
                prediction, scores = self.output(frame)
        except Exception as error:  # a user's model can raise anything
            raise InputError(f"The model cannot predict these rows. {failure(error)}") from error
        labels = np.array(self.classes) if self.labels is None else self.labels
        columns = {"prediction": labels[prediction] if self.classes else prediction}
        if scores is not None and self.gives_probabilities:
            names = (f"probability_{name}" for name in self.classes)
            columns |= zip(names, self.task.by_class(scores).T, strict=True)
        return pl.DataFrame(columns)

    def output(self, frame: pl.DataFrame) -> Output:
        """Predictions as metrics take them."""
        return self.outputs(frame)[0]

    def outputs(self, frame: pl.DataFrame, rounds: Sequence[int] = ()) -> list[Output]:
        """One, or one after each of these rising numbers of a boosted model's rounds.

        A model that cannot take a gap in a column that had none in training gets its median.
        """
        features = columns_of(frame, self.empty.columns)
        try:
            return self.of_prepared(self.preparer.transform(features), frame.height, rounds)
        except ValueError:
            if not isinstance(self.preparer, Adapter):
                raise
            if not (filled := self.preparer.new_gaps_filled(features)):
                raise
        X = self.preparer.transform(features.with_columns(filled))
        return self.of_prepared(X, frame.height, rounds)

    def of_prepared(self, X: Any, rows: int, rounds: Sequence[int] = ()) -> list[Output]:
        """As `outputs`, for rows that the `preparer` has already transformed."""
        if rounds and not isinstance(self.estimator, Constant):  # as on rows of one class
            return [
                self._likeliest(self._widened(said)) if self.classes else Output(finite(said))
                for said in staged(self.estimator, X, rounds)
            ]
        output = self._output(X, rows)
        adjusted = Adjustment(self.calibration, self.threshold).applied(self.task, output)
        return [adjusted] * (len(rounds) or 1)

    def _output(self, X: Any, rows: int) -> Output:
        scores = self._scores(X) if self.classes else None
        if scores is not None and self.predicts_likeliest:
            return self._likeliest(scores)
        said = finite(self.estimator.predict(X)).reshape(rows)
        if self.classes and not np.isin(said, np.arange(len(self.seen))).all():
            raise InputError(f"It predicts numbers, but the task is {self.task.name}.")
        return Output(
            self.seen[said.astype(int)].astype(np.int16) if self.classes else said, scores
        )

    def _scores(self, X: Any) -> Array | None:
        if hasattr(self.estimator, "predict_proba"):
            return self._widened(self.estimator.predict_proba(X))
        if hasattr(self.estimator, "decision_function") and len(self.seen) == len(self.classes):
            return finite(self.estimator.decision_function(X))
        return None

    def _widened(self, probabilities: Any) -> Array:
        """The task's scores, from the probabilities of the classes that were seen."""
        scores = np.zeros((len(probabilities), len(self.classes)))
        scores[:, self.seen] = finite(probabilities).clip(0, 1)
        return np.ascontiguousarray(self.task.scores_from(scores))

    def _likeliest(self, scores: Array) -> Output:
        return Output(self.task.by_class(scores).argmax(axis=1).astype(np.int16), scores)


def columns_of(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """These columns, and all the rows even where there are no columns."""
    return frame[list(names)] if names else pl.DataFrame(height=frame.height)


def fit_model(candidate: Candidate, examples: Examples, threads: int = 1) -> Model:
    if "times" in examples.keys and validates_itself(candidate.template):
        examples = examples.take(examples.keys["times"].argsort(kind="stable"))
    task, seen, y = examples.task, np.array([], int), examples.y
    if task.classes:
        is_seen = np.bincount(y) > 0
        seen, y = np.flatnonzero(is_seen), np.cumsum(is_seen)[y] - 1  # some libraries refuse gaps
    candidate = CONSTANT if len(seen) == 1 else candidate
    classes = [task.classes[code] for code in seen]
    if not candidate.columns_used(examples.features.columns):
        examples = replace(examples, features=columns_of(examples.features, []))
    features, built_in, table = examples.features, candidate.built_in, examples.table
    estimator = candidate.build(Goal(replace(task, classes=tuple(classes)), y, examples.weights))
    preparer: Encoder | Encoders | Adapter
    if built_in:
        preparer, X = examples.encoded(built_in.encoding)
    elif table.input_format == "encoded":
        preparer, X = examples.encoded("one-hot")
    else:
        preparer = Adapter.fit(features, table.for_model(estimator, features), examples.slots)
        X = preparer.transform(features)
    _settle(estimator, examples.seed, classes)
    if threaded := built_in and built_in.threaded:
        estimator.set_params(n_jobs=threads)
    if built_in:
        if (weights := examples.weights) is not None and not built_in.is_rule:
            weights = weights / weights.mean()  # penalties count in rows, whatever the unit
        estimator.fit(X, y, sample_weight=weights)
    elif examples.keys:
        fit_routed(estimator, X, y, examples.keys)
    else:
        estimator.fit(X, y)
    if threaded:
        estimator.set_params(n_jobs=1)
    is_plain = candidate.source != GIVEN if built_in else _predicts_likeliest(estimator)
    return Model(estimator, preparer, features.clear(), task, seen, is_plain)


def _predicts_likeliest(estimator: Any) -> bool:
    """Others, such as `SVC` or a subclass, may predict another class than their likeliest."""
    kind = type(last_step(estimator)[1])
    return kind.__module__.startswith(_LIKELIEST)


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


def failure(error: BaseException) -> str:
    """The first line of what a model raised."""
    line = next(iter(str(error).strip().splitlines()), "")[:300].rstrip(".")
    return f"{line}." if isinstance(error, InputError) else f"{type(error).__name__}: {line}."
