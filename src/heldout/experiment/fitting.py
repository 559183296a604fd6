"""Fitting candidates over folds, and gathering what they predict."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.data.task import Output
from heldout.models.candidates import Candidate
from heldout.models.encoding import Encoder, is_plain
from heldout.models.model import Examples, columns_of, failure, finite, fit_model
from heldout.models.workers import Workers
from heldout.splits.rounds import Fold

_TRAINING_ROWS = 20_000  # over all folds: enough to measure the training error


class FoldOutputs(NamedTuple):
    """A model's output for the validation rows, fold after fold, and for some training rows."""

    validation: Output
    training: Output
    training_rows: Array


class _Batch(NamedTuple):
    """One candidate on one fold, or several on as many folds as can share their work."""

    candidates: tuple[Candidate, ...]
    rounds: Sequence[Fold]  # the training rows, and the rows to predict


def cross_fit(
    candidates: Sequence[Candidate], examples: Examples, folds: Sequence[Fold], workers: Workers
) -> Iterator[tuple[Candidate, str | None, FoldOutputs | str]]:
    """Each candidate's outputs or its error, as soon as all its folds are done.

    A user's model that fails on a table with text, dates or gaps is given it encoded instead,
    and then comes with the error that caused that.
    """
    errors: dict[Candidate, str] = {}
    for candidate, result in _results(candidates, examples, folds, workers):
        if isinstance(result, str) and not candidate.built_in and not _are_amounts(examples):
            errors[candidate] = result
        else:
            yield candidate, None, result
    encoded = replace(examples, table=replace(examples.table, input_format="encoded"))
    for candidate, result in _results(list(errors), encoded, folds, workers):
        if isinstance(result, str) and result != errors[candidate]:
            result = f"{errors[candidate]} With the columns encoded: {result}"
        yield candidate, errors[candidate], result


def _rounds(folds: Sequence[Fold]) -> list[Fold]:
    """Each fold's rows to fit, and to predict: its validation rows, then some training rows."""
    most = _TRAINING_ROWS // len(folds)
    picks = (
        np.linspace(0, len(train) - 1, min(most, len(train))).astype(int) for train, _ in folds
    )
    return [
        (train, np.append(held, train[some]))
        for (train, held), some in zip(folds, picks, strict=True)
    ]


def _results(
    candidates: Sequence[Candidate], examples: Examples, folds: Sequence[Fold], workers: Workers
) -> Iterator[tuple[Candidate, FoldOutputs | str]]:
    if not candidates:
        return
    rounds = _rounds(folds)
    jobs = _jobs(candidates, rounds, examples)
    # Several folds keep the cores busy; one large fit is better at sharing them out itself.
    at_once = workers.cores // (1 if len(folds) > 1 else workers.threads_for(len(examples.y)))
    needed = Counter(job.candidates for job in jobs)
    finished: dict[tuple[Candidate, ...], dict[int, list[list[Output]] | str]] = defaultdict(dict)
    own = {name for candidate in candidates for name in candidate.identity.own_modules}
    for done, (at, result) in enumerate(workers.each(_predict, examples, jobs, at_once, own), 1):
        batch = jobs[at].candidates
        finished[batch][at] = result
        if len(finished[batch]) == needed[batch]:
            results = [result for _, result in sorted(finished.pop(batch).items())]
            error = next((result for result in results if isinstance(result, str)), None)
            by_fold = [fold for result in results if not isinstance(result, str) for fold in result]
            for place, candidate in enumerate(batch):
                yield candidate, error or _joined([fold[place] for fold in by_fold], folds, rounds)
        if workers.progress:
            workers.progress(done, len(jobs), batch[0].name)


def _jobs(candidates: Sequence[Candidate], rounds: list[Fold], examples: Examples) -> list[_Batch]:
    batches: dict[object, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        batches[candidate.built_in.together if candidate.built_in else None].append(candidate)
    apart, alone = [[one] for one in rounds], batches.pop(None, [])
    # Text, dates and gaps are encoded from each fold's own training rows.
    shares = [rounds] if batches and _are_amounts(examples) else apart
    together = [_Batch(tuple(batch), share) for batch in batches.values() for share in shares]
    return together + [_Batch((candidate,), one) for candidate in alone for one in apart]


def _predict(examples: Examples, job: _Batch, threads: int) -> list[list[Output]] | str:
    """Each round's output from each of the job's candidates, or what went wrong."""
    candidate, (train, asked), y = job.candidates[0], job.rounds[0], examples.y
    features = columns_of(examples.features, candidate.columns_used(examples.features.columns))
    try:
        if not (candidate.built_in and candidate.built_in.together):
            fold = replace(examples, features=features).take(train)
            return [[fit_model(candidate, fold, threads).output(features[asked])]]
        if _are_amounts(examples):
            x = features.cast(pl.Float64).to_numpy()
        else:
            style, categorical = candidate.built_in.encoding, examples.table.categorical
            x = Encoder.fit(features[train], y[train], style, categorical).transform(features)
        estimators = [candidate.build(examples.task, y) for candidate in job.candidates]
        predicted = candidate.built_in.together(estimators, x, y, job.rounds)
        return [list(map(Output, finite(rows))) for rows in predicted]
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        return failure(error)


def _joined(outputs: list[Output], folds: Sequence[Fold], rounds: list[Fold]) -> FoldOutputs:
    cuts = [len(held) for _, held in folds]
    held = [output.take(slice(cut)) for output, cut in zip(outputs, cuts, strict=True)]
    trained = [output.take(slice(cut, None)) for output, cut in zip(outputs, cuts, strict=True)]
    rows = np.concatenate([asked[cut:] for (_, asked), cut in zip(rounds, cuts, strict=True)])
    return FoldOutputs(Output.joined(held), Output.joined(trained), rows)


def _are_amounts(examples: Examples) -> bool:
    features = examples.features
    return is_plain(features) and set(features.columns).isdisjoint(examples.table.categorical)
