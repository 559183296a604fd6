"""Development rows, their folds and a cache of fits. No test row gets in here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.data.dataset import Dataset
from heldout.data.digests import digest
from heldout.data.parts import TRAIN, VALIDATION
from heldout.data.task import Output
from heldout.experiment.fitting import FoldOutputs, cross_fit
from heldout.experiment.sizing import is_noisy
from heldout.experiment.validation import Validation
from heldout.metrics.predictions import Predictions
from heldout.models.adapter import CallersTable, InputFormat
from heldout.models.candidates import Candidate
from heldout.models.model import Examples, Model, columns_of, fit_model
from heldout.models.workers import Workers, quietly
from heldout.splits.resampling import Resampling
from heldout.splits.rounds import Fold
from heldout.splits.rows import Rows

_FOLDS, _INNER_FOLDS = 5, 3


@dataclass(frozen=True)
class FitRecord:
    """What was fitted over the folds.

    Attributes
    ----------
    identity
        The candidate's digest; where that cannot be vouched for, with its predictions mixed in.
    data
        A digest of the rows, columns and folds.
    candidate
        The candidate's digest alone. Format 1 did not record it.
    encoded_because
        The error that it raised on the columns as they are.
    model
        Its class and parameters. Older studies did not record them.
    """

    identity: str
    data: str
    columns: tuple[str, ...]
    input_format: InputFormat
    versions: dict[str, str]
    candidate: str | None = None
    encoded_because: str | None = None
    model: dict[str, Any] | None = None

    @property
    def key(self) -> str:
        return _key(self.identity, self.data)


class CrossFit(NamedTuple):
    record: FitRecord
    outputs: FoldOutputs


class FitCache(Protocol):
    def get(self, key: str, /) -> CrossFit | None: ...
    def __setitem__(self, key: str, fit: CrossFit, /) -> None: ...


@dataclass
class Experiment:
    """Fits candidates on train and validation rows, each once.

    Attributes
    ----------
    resampling
        Its `folds` is None where one validation part does the choosing.
    cache
        A dict, or a study's store.
    """

    dataset: Dataset
    resampling: Resampling
    table: CallersTable = field(default_factory=CallersTable)
    cache: FitCache = field(default_factory=dict[str, CrossFit])
    _digests: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        parts = self.dataset.parts
        self.folds: list[Fold] = [
            (np.flatnonzero(parts == TRAIN), np.flatnonzero(parts == VALIDATION))
        ]
        if self.resampling.folds is not None:
            self.folds = self.resampling.fold_indices(Rows.of(self.dataset))

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        resampling: Resampling,
        table: CallersTable,
        folded: bool | None = None,
    ) -> "Experiment":
        """On a split dataset. Unless the user says, folds stand in for a small validation part.

        `folded` is what was decided before for these very rows, if anything was.
        """
        rows, validation = dataset.part(TRAIN, VALIDATION), np.asarray(dataset.parts == VALIDATION)
        if folded is None:
            is_given = dataset.roles.split_column is not None
            folded = not validation.any() or (not is_given and is_noisy(dataset, validation))
        if resampling.folds is None and folded:
            if experiment := cls._folded(rows, resampling, table, _FOLDS):
                return experiment
            resampling = replace(resampling, folds=None if validation.any() else 2)
        return cls(rows, resampling, table)

    @classmethod
    def _folded(
        cls, rows: Dataset, resampling: Resampling, table: CallersTable, most: int
    ) -> "Experiment | None":
        for k in range(most, 1, -1):  # few groups or times allow fewer folds
            with suppress(InputError):
                return cls(rows, replace(resampling, folds=k), table)
        return None

    def fit(
        self,
        candidates: Sequence[Candidate],
        workers: Workers,
        *,
        columns: Sequence[str] | None = None,
        folds: Sequence[Fold] | None = None,
        identity: str | None = None,
    ) -> dict[str, CrossFit | str]:
        """Each candidate's fit, or its error, by name. New fits are cached as they end.

        By default on all the features and the experiment's own folds. `identity` is that of an
        earlier fit which a lone candidate is known to match.
        """
        columns = self.dataset.features if columns is None else columns
        fits: dict[str, CrossFit | str] = {}
        records, target = {}, self.dataset.target
        for candidate in candidates:
            used, own = tuple(candidate.columns_used(columns)), candidate.identity.digest
            data = self.digest(used, folds)
            model = candidate.description(target.task, target.values)
            record = FitRecord(
                identity or own, data, used, "encoded", candidate.versions, own, model=model
            )
            stored = self.cache.get(record.key) if identity or candidate.identity.vouched else None
            if stored and stored.record.versions == record.versions:
                if stored.record.model is None:
                    stored = stored._replace(record=replace(stored.record, model=model))
                    self.cache[record.key] = stored
                fits[candidate.name] = stored
            else:
                records[candidate] = record
        for candidate, error, outputs in cross_fit(
            list(records), self._examples(columns), folds or self.folds, workers
        ):
            if isinstance(outputs, str):
                fits[candidate.name] = outputs
                continue
            form = "encoded" if error else self.table.input_format
            record = replace(records[candidate], input_format=form, encoded_because=error)
            if not (identity or candidate.identity.vouched):
                record = replace(record, identity=digest(record.identity, *outputs.validation))
            fits[candidate.name] = self.cache[record.key] = CrossFit(record, outputs)
        return {candidate.name: fits[candidate.name] for candidate in candidates}

    def cached(self, identity: str, columns: Sequence[str]) -> CrossFit | None:
        return self.cache.get(_key(identity, self.digest(columns)))

    def is_unchanged(self, candidate: Candidate, fit: CrossFit, workers: Workers) -> bool:
        """Whether this is still the model that gave that fit.

        Code that cannot be vouched for must predict the first fold as it did. If it does not even
        agree with itself, it draws on chance, and nothing can be told.
        """
        identity, record = candidate.identity, fit.record
        if identity.vouched and identity.digest == record.identity:
            return True
        if record.candidate not in (None, identity.digest):
            return False
        train, held = self.folds[0]

        def again() -> Output:
            model = self.refit(candidate, record, workers, train)
            with quietly(workers.threads_for(len(held))):
                return model.output(self.dataset.frame[held])

        output, before = again(), fit.outputs.validation.take(slice(len(held)))
        return output.is_close(before) or not output.is_close(again())

    def refit(
        self,
        candidate: Candidate,
        record: FitRecord,
        workers: Workers,
        rows: Array | slice = slice(None),
    ) -> Model:
        """The candidate fitted as it was validated, on all the rows unless some are given."""
        table = replace(self.table, input_format=record.input_format)
        examples = replace(self._examples(record.columns).take(rows), table=table)
        with quietly(threads := workers.threads_for(len(examples.y))):
            return fit_model(candidate, examples, threads)

    def validation(self, fit: CrossFit) -> Predictions:
        return self.validated.held_out(fit.outputs)

    def training(self, fit: CrossFit) -> Predictions:
        return self.validated.training(fit.outputs)

    @cached_property
    def validated(self) -> Validation:
        return Validation(self.dataset, self.folds)

    @cached_property
    def inner(self) -> list["Experiment"]:
        """An experiment on each fold's training rows alone; none if one cannot be folded."""
        parts = (self.dataset.take(train) for train, _ in self.folds)
        inner = [
            replace(folded, cache=self.cache)
            for part in parts
            if (folded := self._folded(part, self.resampling, self.table, _INNER_FOLDS))
        ]
        return inner if len(inner) == len(self.folds) else []

    def digest(self, columns: Sequence[str], folds: Sequence[Fold] | None = None) -> str:
        """Equal where a model given these columns would be fitted and judged on the same data."""
        for name in set(columns) - self._digests.keys():
            column = self.dataset.frame[[name]]
            self._digests[name] = digest(
                column, column.dtypes[0].is_numeric(), name in self.table.categorical
            )
        layout = (
            self._layout if folds is None else digest(self._layout, *(train for train, _ in folds))
        )
        return digest(layout, [self._digests[name] for name in columns])

    @cached_property
    def _layout(self) -> str:
        target, rows = self.dataset.target, (rows for fold in self.folds for rows in fold)
        return digest(target.values, target.classes, self.resampling.seed, *rows)

    def _examples(self, columns: Sequence[str]) -> Examples:
        frame, target = self.dataset.frame, self.dataset.target
        slots = frame.drop(target.name).columns if self.table.input_format == "numpy" else []
        features, seed = columns_of(frame, columns), self.resampling.seed
        keys = {"groups": self.dataset.groups, "times": self.dataset.order}
        given = {name: values for name, values in keys.items() if values is not None}
        return Examples(features, target.values, target.task, seed, self.table, slots, given)


def _key(identity: str, data: str) -> str:
    return f"{identity[:20]}{data[:20]}"
