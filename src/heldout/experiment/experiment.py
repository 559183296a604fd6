"""Development rows, their folds and a cache of fits. No test row gets in here."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option
from heldout.data.dataset import Dataset
from heldout.data.digests import digest
from heldout.data.parts import TRAIN, VALIDATION
from heldout.data.task import Output
from heldout.experiment.fits import CrossFit, FitCache, FitRecord, fit_key
from heldout.experiment.schedule import Outcome, outcomes
from heldout.experiment.sizing import is_noisy
from heldout.experiment.tuning import Tuned, blended
from heldout.experiment.validation import Validation
from heldout.metrics.predictions import Predictions
from heldout.models.adapter import CallersTable
from heldout.models.builtin import Goal
from heldout.models.candidates import Candidate
from heldout.models.complexity import Complexity
from heldout.models.description import describe
from heldout.models.model import Examples, Model, columns_of, fit_model
from heldout.models.routing import WEIGHTS, takes_weights
from heldout.models.workers import Workers, quietly
from heldout.splits.resampling import Resampling
from heldout.splits.rounds import Fold
from heldout.splits.rows import Rows

_FOLDS, _INNER_FOLDS = 5, 3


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
    ) -> Experiment:
        """On a split dataset. Unless the user says, folds stand in for a small validation part.

        `folded` is what was decided before for these very rows, if anything was.
        """
        rows, validation = dataset.part(TRAIN, VALIDATION), np.asarray(dataset.parts == VALIDATION)
        if folded is None:
            is_given = dataset.roles.split_column is not None
            # One stretch of time is one draw, however many rows it has.
            is_one_draw = dataset.times is not None or is_noisy(dataset, validation)
            folded = not validation.any() or (not is_given and is_one_draw)
        if resampling.folds is None and folded:
            most = resampling.rolling_folds(Rows.of(rows)) if resampling.horizon else _FOLDS
            if experiment := cls._folded(rows, resampling, table, most):
                return experiment
            if resampling.horizon:
                raise InputError(
                    f"{option('horizon', resampling.horizon)} is too long: the train and "
                    "validation rows must span more than two horizons. Give a shorter one."
                )
            resampling = replace(resampling, folds=None if validation.any() else 2)
        return cls(rows, resampling, table)

    @classmethod
    def _folded(
        cls, rows: Dataset, resampling: Resampling, table: CallersTable, most: int
    ) -> Experiment | None:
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
        race_by: str | None = None,
    ) -> dict[str, CrossFit | str]:
        """Each candidate's fit, or its error, by name. New fits are cached as they end.

        By default on all the features and the experiment's own folds. `identity` is that of an
        earlier fit which a lone candidate is known to match. With `race_by`, trials that fall
        behind on that metric are dropped.
        """
        columns = self.dataset.features if columns is None else columns
        validated = self.validated if folds is None else Validation(self.dataset, folds)
        fits, records = dict[str, CrossFit | str](), dict[Candidate, FitRecord]()
        for candidate in candidates:
            record = self.record_of(candidate, columns, folds)
            record = replace(record, identity=identity) if identity else record
            is_known = identity or candidate.identity.vouched
            if stored := is_known and self._stored(record, race_by if candidate.is_trial else None):
                fits[candidate.name] = stored
            else:
                records[candidate] = record

        def keep(candidate: Candidate, outcome: Outcome | str) -> None:
            if isinstance(outcome, str):
                fits[candidate.name] = outcome
                return
            record = replace(records[candidate], **outcome.facts)
            if record.tuned:
                record = self._described(record, candidate.with_params(record.tuned))
            if not record.encoded_because:
                record = replace(record, input_format=self.table.input_format)
            if not (identity or candidate.identity.vouched):
                record = replace(record, identity=digest(record.identity, *outcome.outputs[0]))
            record = _dropped(record, race_by) if record.dropped_after else record
            fits[candidate.name] = self.cache[record.key] = CrossFit(record, outcome.outputs)

        for rule in (candidate for candidate in records if candidate.is_rule):
            own, quiet = self._examples(records[rule].columns), Workers(1)
            (ended,) = outcomes([rule], own, validated, quiet, None)
            keep(*ended)
        single = [model for model in records if not (model.members or model.is_rule)]
        examples = self._examples(columns)
        for ended in outcomes(single, examples, validated, workers, race_by):
            keep(*ended)
        for blend in (candidate for candidate in records if candidate.members):
            members = self.fit(blend.members, workers, columns=columns, folds=folds)
            keep(blend, _blended(blend, members, validated))
        return {candidate.name: fits[candidate.name] for candidate in candidates}

    def record_of(
        self,
        candidate: Candidate,
        columns: Sequence[str] | None = None,
        folds: Sequence[Fold] | None = None,
    ) -> FitRecord:
        """What is known of a fit before it is made."""
        columns = candidate.own_columns(self.dataset.frame.columns) or columns
        used = tuple(candidate.columns_used(self.dataset.features if columns is None else columns))
        own, data = candidate.identity.digest, self.digest(used, folds)
        record = FitRecord(own, data, used, "encoded", candidate.versions, own)
        return self._described(replace(record, is_rule=candidate.is_rule), candidate)

    def _described(self, record: FitRecord, candidate: Candidate) -> FitRecord:
        try:
            estimator = candidate.build(self.goal)
            unweighted = self.goal.weights is not None and not takes_weights(estimator)
            record = replace(record, model=describe(estimator), unweighted=unweighted)
            return replace(record, complexity=Complexity.of(estimator))
        except Exception:  # a user's model can raise anything, and then does so when it is fitted
            unknown = {"class": type(candidate.template).__qualname__, "params": {}}
            return replace(record, model=record.model or unknown)

    def _stored(self, record: FitRecord, race_by: str | None) -> CrossFit | None:
        stored = self.cache.get(record.key)
        if race_by and not stored:
            stored = self.cache.get(_dropped(record, race_by).key)
        if not stored or stored.record.versions != record.versions:
            return None
        if stored.record.model is None or (record.complexity and not stored.record.complexity):
            known = replace(stored.record, model=record.model, complexity=record.complexity)
            stored = self.cache[known.key] = stored._replace(record=known)
        return stored

    def cached(self, identity: str, columns: Sequence[str]) -> CrossFit | None:
        return self.cache.get(fit_key(identity, self.digest(columns)))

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
            return fit_model(candidate.with_params(record.tuned), examples, threads)

    def validation(self, fit: CrossFit) -> Predictions:
        return self.validated.held_out(fit.outputs)

    def training(self, fit: CrossFit) -> Predictions:
        return self.validated.training(fit.outputs)

    @cached_property
    def goal(self) -> Goal:
        return Goal(self.dataset.target.task, self.dataset.target.values, self.dataset.weights)

    @cached_property
    def validated(self) -> Validation:
        return Validation(self.dataset, self.folds)

    @cached_property
    def inner(self) -> list[Experiment]:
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
        weights = [] if self.dataset.weights is None else [self.dataset.weights]
        return digest(target.values, target.classes, self.resampling.seed, *rows, *weights)

    def _examples(self, columns: Sequence[str]) -> Examples:
        frame, target = self.dataset.frame, self.dataset.target
        slots = frame.drop(target.name).columns if self.table.input_format == "numpy" else []
        features, seed = columns_of(frame, columns), self.resampling.seed
        dataset = self.dataset
        keys = {"groups": dataset.groups, "times": dataset.order, WEIGHTS: dataset.weights}
        given = {name: values for name, values in keys.items() if values is not None}
        return Examples(features, target.values, target.task, seed, self.table, slots, given)


def _dropped(record: FitRecord, race_by: str | None) -> FitRecord:
    """Under a key of its own, so that it is never taken for a whole fit."""
    return replace(record, identity=digest(record.identity, "dropped", race_by))


def _blended(
    blend: Candidate, fits: Mapping[str, CrossFit | str], validated: Validation
) -> Outcome | str:
    members = {}
    for name, fit in fits.items():
        if isinstance(fit, str):
            return fit
        members[name] = Tuned(fit.outputs, fit.record.tuned, fit.record.curves)
    outputs, params, curves = blended(blend, members, validated)
    return Outcome(outputs, {"tuned": params, "curves": curves})
