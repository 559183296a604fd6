"""Fitting candidates over folds, and gathering what they predict."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.data.task import Output
from heldout.models.candidates import Candidate
from heldout.models.complexity import knobs_of
from heldout.models.encoding import Encoder, is_plain
from heldout.models.model import Examples, columns_of, failure, finite, fit_model
from heldout.models.stages import has_stages
from heldout.models.workers import Workers
from heldout.splits.rounds import Fold

_TRAINING_ROWS = 20_000  # over all folds: enough to measure the training error


class FoldOutputs(NamedTuple):
    """A model's output for the validation rows, fold after fold, and for some training rows."""

    validation: Output
    training: Output
    training_rows: Array

    @classmethod
    def joined(cls, parts: Sequence[FoldOutputs]) -> FoldOutputs:
        held, trained, rows = zip(*parts, strict=True)
        return cls(Output.joined(held), Output.joined(trained), np.concatenate(rows))


class Fitted(NamedTuple):
    """`encoded_because` is the error that a user's model raised on the columns as they are."""

    outputs: FoldOutputs
    encoded_because: str | None = None


class _Job(NamedTuple):
    """Candidates that share their work, on as many folds as can share it too.

    With `stages`, they differ only in these rising numbers of rounds, and the last one is fitted.
    """

    candidates: tuple[Candidate, ...]
    stages: tuple[int, ...]
    rounds: Sequence[Fold]  # the training rows, and the rows to predict


@dataclass
class Fitter:
    """Fits on some folds. Progress counts one for each fold of each candidate, of `planned`."""

    examples: Examples
    folds: Sequence[Fold]
    workers: Workers
    planned: int
    _done: int = 0

    def fit(
        self, candidates: Sequence[Candidate], folds: slice = slice(None)
    ) -> Iterator[tuple[Candidate, Fitted | str]]:
        """Each candidate's outputs or its error, as soon as all its folds are done.

        A user's model that fails on a table with text, dates or gaps is given it encoded instead.
        """
        errors, examples = dict[Candidate, str](), self.examples
        for candidate, result in self._results(candidates, examples, folds):
            if isinstance(result, str) and not candidate.built_in and not _are_amounts(examples):
                errors[candidate] = result
                self.planned += len(self.folds[folds])
            else:
                yield candidate, result if isinstance(result, str) else Fitted(result)
        encoded = replace(examples, table=replace(examples.table, input_format="encoded"))
        for candidate, result in self._results(list(errors), encoded, folds):
            first = errors[candidate]
            if not isinstance(result, str):
                yield candidate, Fitted(result, first)
            else:
                again = f" With the columns encoded: {result}"
                yield candidate, first + again * (result != first)

    def count(self, fits: int, name: str) -> None:
        """These are done, or will not be needed."""
        for _ in range(fits if self.workers.progress else 0):
            self._done += 1
            if self.workers.progress:
                self.workers.progress(self._done, max(self.planned, self._done), name)

    @cached_property
    def _rounds(self) -> list[Fold]:
        """Each fold's rows to fit, and to predict: its validation rows, then some training rows."""
        most, rounds = _TRAINING_ROWS // len(self.folds), []
        for train, held in self.folds:
            some = np.linspace(0, len(train) - 1, min(most, len(train))).astype(int)
            rounds.append((train, np.append(held, train[some])))
        return rounds

    def _results(
        self, candidates: Sequence[Candidate], examples: Examples, which: slice
    ) -> Iterator[tuple[Candidate, FoldOutputs | str]]:
        if not candidates:
            return
        workers, folds, rounds = self.workers, self.folds[which], self._rounds[which]
        jobs = _jobs(candidates, rounds, examples)
        # Several folds keep the cores busy; one large fit is better at sharing them out itself.
        threads = 1 if len(self.folds) > 1 else workers.threads_for(len(examples.y))
        needed = Counter(job.candidates for job in jobs)
        finished = defaultdict[tuple[Candidate, ...], dict[int, list[list[Output | str]]]](dict)
        own = {name for candidate in candidates for name in candidate.identity.own_modules}
        for at, result in workers.each(_predict, examples, jobs, workers.cores // threads, own):
            batch = jobs[at].candidates
            finished[batch][at] = result
            if len(finished[batch]) == needed[batch]:
                by_fold = [fold for _, some in sorted(finished.pop(batch).items()) for fold in some]
                for candidate, outputs in zip(batch, zip(*by_fold, strict=True), strict=True):
                    yield candidate, _joined(outputs, folds, rounds)
            self.count(len(batch) * len(jobs[at].rounds), batch[0].name)


def _jobs(candidates: Sequence[Candidate], rounds: list[Fold], examples: Examples) -> list[_Job]:
    batches = defaultdict[Hashable, dict[Candidate, int]](dict)
    for candidate in candidates:
        key, stage = _shared_work(candidate, examples)
        batches[key][candidate] = stage
    jobs = []
    for stages in batches.values():
        batch = tuple(sorted(stages, key=stages.__getitem__))
        staged = tuple(stages[candidate] for candidate in batch if batch[1:] and stages[candidate])
        # Text, dates and gaps are encoded from each fold's own training rows.
        is_one = batch[0].built_in and batch[0].built_in.together and _are_amounts(examples)
        shares = [rounds] if is_one else [[one] for one in rounds]
        jobs += [_Job(batch, staged, share) for share in shares]
    return jobs


def _shared_work(candidate: Candidate, examples: Examples) -> tuple[Hashable, int]:
    """What candidates have in common if they can share a job; and its rounds, if those differ."""
    if candidate.built_in and (candidate.built_in.together or candidate.source == "linear"):
        return candidate.source, 0
    try:
        estimator = candidate.build(examples.goal)
        rounds = [knob for knob in knobs_of(estimator) if knob.is_rounds and has_stages(estimator)]
    except Exception:  # a user's model can raise anything, and then does so when it is fitted
        return candidate, 0
    if len(rounds) != 1 or not rounds[0].steps(1):
        return candidate, 0
    others = {name: value for name, value in candidate.params.items() if name != rounds[0].name}
    model = replace(candidate, params=others).identity.digest, id(candidate.template)
    return model, int(rounds[0].value)


def _predict(examples: Examples, job: _Job, threads: int) -> list[list[Output | str]]:
    """Each round's output from each of the job's candidates, or what went wrong."""
    first, (train, asked) = job.candidates[0], job.rounds[0]
    features = columns_of(examples.features, first.columns_used(examples.features.columns))
    try:
        if first.built_in and first.built_in.together:
            return _together(replace(examples, features=features), job)
        fold, frame = replace(examples, features=features).take(train), features[asked]
        if job.stages or len(job.candidates) == 1:
            model = fit_model(job.candidates[-1], fold, threads)
            if model.rolls:
                model = model.knowing(features, examples.y, examples.weights)
            return [[*model.outputs(frame, job.stages)]]
        assert first.built_in is not None
        X = fold.encoded(first.built_in.encoding)[0].transform(frame)
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        return [[failure(error)] * len(job.candidates)] * len(job.rounds)
    outputs: list[Output | str] = []
    for candidate in job.candidates:
        try:
            outputs += fit_model(candidate, fold, threads).of_prepared(X, frame.height)
        except Exception as error:  # one bad setting must not fail the others
            outputs.append(failure(error))
    return [outputs]


def _together(examples: Examples, job: _Job) -> list[list[Output | str]]:
    built_in, features, train = job.candidates[0].built_in, examples.features, job.rounds[0][0]
    assert built_in and built_in.together and built_in.encoding == "one-hot"
    if _are_amounts(examples):
        x = features.cast(pl.Float64).to_numpy()
    else:
        style, categorical = built_in.encoding, examples.table.categorical
        x = Encoder.fit(features[train], examples.y[train], style, categorical).transform(features)
    estimators = [candidate.build(examples.goal) for candidate in job.candidates]
    predicted = built_in.together(estimators, x, examples.goal, job.rounds)
    return [list(map(Output, finite(rows))) for rows in predicted]


def _joined(
    outputs: Sequence[Output | str], folds: Sequence[Fold], rounds: list[Fold]
) -> FoldOutputs | str:
    parts = []
    for output, (_, held), (_, asked) in zip(outputs, folds, rounds, strict=True):
        if isinstance(output, str):
            return output
        ours, trained = slice(len(held)), slice(len(held), None)
        parts.append(FoldOutputs(output.take(ours), output.take(trained), asked[trained]))
    return FoldOutputs.joined(parts)


def _are_amounts(examples: Examples) -> bool:
    features = examples.features
    return is_plain(features) and set(features.columns).isdisjoint(examples.table.categorical)
