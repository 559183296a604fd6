"""Fitting candidates over folds, and gathering their predictions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.models.builtin import POLYNOMIAL
from heldout.models.candidates import Candidate
from heldout.models.encoding import Encoder, is_plain
from heldout.models.handover import Feed
from heldout.models.model import Outputs, Problem, columns_of, finite, fit_model
from heldout.models.workers import Workers
from heldout.splits.rounds import Fold

_TRAINING_ROWS = 20_000  # over all folds: enough to measure the training error


@dataclass(frozen=True)
class Outcome:
    """A candidate's predictions for the validation rows and some training rows, or its failure."""

    candidate: Candidate
    feed: Feed
    arrays: Outputs = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class _Task:
    """One candidate on one fold, or polynomials on as many folds as can share their work."""

    candidates: tuple[Candidate, ...]
    rounds: Sequence[Fold]  # the training rows, and the rows to predict
    feed: Feed


def cross_fit(
    candidates: Sequence[Candidate],
    problem: Problem,
    folds: Sequence[Fold],
    feed: Feed,
    workers: Workers,
) -> Iterator[Outcome]:
    """Each candidate's outcome, as soon as all its folds are done.

    A user's model that fails on a table with text, dates or gaps is given it encoded instead.
    """
    retried: dict[Candidate, Outcome] = {}
    for outcome in _outcomes(candidates, problem, folds, feed, workers):
        is_own = outcome.candidate.template is not None
        if outcome.error and is_own and not is_plain(problem.features):
            retried[outcome.candidate] = outcome
        else:
            yield outcome
    for outcome in _outcomes(list(retried), problem, folds, "encoded", workers):
        first = retried[outcome.candidate]
        if outcome.error and outcome.error != first.error:
            yield replace(first, error=f"{first.error} With the columns encoded: {outcome.error}")
        else:
            yield outcome


def failure(error: BaseException) -> str:
    """The first line of what a model raised."""
    line = next(iter(str(error).strip().splitlines()), "")[:300].rstrip(".")
    return f"{line}." if isinstance(error, InputError) else f"{type(error).__name__}: {line}."


def _outcomes(
    candidates: Sequence[Candidate],
    problem: Problem,
    folds: Sequence[Fold],
    feed: Feed,
    workers: Workers,
) -> Iterator[Outcome]:
    if not candidates:
        return
    watched = [_spread_out(train, _TRAINING_ROWS // len(folds)) for train, _ in folds]
    rounds = [
        (it[0], np.concatenate([it[1], some])) for it, some in zip(folds, watched, strict=True)
    ]
    tasks = _tasks(candidates, rounds, problem.features, feed)
    # Several folds keep the cores busy; one large fit is better at sharing them out itself.
    at_once = workers.cores // (1 if len(folds) > 1 else workers.threads_for(len(problem.y)))
    needed = Counter(task.candidates for task in tasks)
    finished: dict[tuple[Candidate, ...], dict[int, list[list[Outputs]] | str]] = defaultdict(dict)
    own = {name for it in candidates for name in it.fingerprint.own_modules}
    for done, (at, result) in enumerate(workers.each(_predict, problem, tasks, at_once, own), 1):
        batch = tasks[at].candidates
        finished[batch][at] = result
        if len(finished[batch]) == needed[batch]:
            results = [result for _, result in sorted(finished.pop(batch).items())]
            error = next((it for it in results if isinstance(it, str)), None)
            by_fold = [fold for it in results if not isinstance(it, str) for fold in it]
            for place, candidate in enumerate(batch):
                arrays = {} if error else _joined([it[place] for it in by_fold], folds, watched)
                yield Outcome(candidate, feed, arrays, error)
        if workers.progress:
            workers.progress(done, len(tasks), batch[0].name)


def _spread_out(rows: Array, most: int) -> Array:
    return rows.take(np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int))


def _tasks(
    candidates: Sequence[Candidate], rounds: list[Fold], features: pl.DataFrame, feed: Feed
) -> list[_Task]:
    apart = [[it] for it in rounds]
    tasks = [
        _Task((it,), one, feed) for it in candidates if it.source != POLYNOMIAL for one in apart
    ]
    if polynomials := tuple(it for it in candidates if it.source == POLYNOMIAL):
        # Text, dates and gaps are encoded from each fold's own training rows.
        shares = [rounds] if is_plain(features) else apart
        return [*(_Task(polynomials, share, feed) for share in shares), *tasks]
    return tasks


def _predict(problem: Problem, task: _Task, threads: int) -> list[list[Outputs]] | str:
    """Each round's outputs from each of the task's candidates, or what went wrong."""
    candidate, (train, asked) = task.candidates[0], task.rounds[0]
    features = columns_of(problem.features, candidate.columns_used(problem.features.columns))
    try:
        if candidate.source == POLYNOMIAL:
            return _predict_degrees(problem, task)
        fold = replace(problem, features=features[train], y=problem.y[train])
        return [[fit_model(candidate, fold, task.feed, threads).outputs(features[asked])]]
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        return failure(error)


def _predict_degrees(problem: Problem, task: _Task) -> list[list[Outputs]]:
    from heldout.models.polynomial import predict_degrees

    features, y, train = problem.features, problem.y, task.rounds[0][0]
    if is_plain(features):
        x = features.cast(pl.Float64).to_numpy()
    else:
        x = Encoder.fit(features[train], y[train], "one-hot").transform(features)
    degrees = [it.build(problem.task, len(y)).degree for it in task.candidates]
    found = predict_degrees(x, y, degrees, task.rounds)
    return [[{"prediction": row} for row in finite(rows)] for rows in found]


def _joined(by_fold: list[Outputs], folds: Sequence[Fold], watched: list[Array]) -> Outputs:
    """The validation rows' outputs fold after fold, and likewise those of the training rows."""
    arrays = {"train_rows": np.concatenate(watched)}
    for name in by_fold[0]:
        if all(name in it for it in by_fold):
            cut = [(it[name], len(held)) for it, (_, held) in zip(by_fold, folds, strict=True)]
            arrays[name] = np.concatenate([values[:held] for values, held in cut])
            arrays[f"train_{name}"] = np.concatenate([values[held:] for values, held in cut])
    return arrays
