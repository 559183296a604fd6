"""Fitting candidates over folds, on this machine's cores or on a Dask cluster."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import option, quoted
from heldout.models.candidates import Candidate
from heldout.models.encoding import is_plain
from heldout.models.handover import Feed
from heldout.models.model import Model, Outputs, Problem, fit_models

Fold = tuple[Array, Array]
Progress = Callable[[int, int, str], None]  # fits done, fits in all, the model just fitted

_TRAINING_ROWS = 20_000  # over all folds: enough to measure the training error


@dataclass(frozen=True)
class Workers:
    """Where fits run, and who is told of their progress."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"{option('jobs')} is a number of cores from 1, or -1 for all.")

    @property
    def cores(self) -> int:
        from joblib import cpu_count

        return int(cpu_count() if self.jobs in (None, -1) else min(self.jobs, cpu_count()))


@dataclass(frozen=True)
class Outcome:
    """A candidate's predictions for the validation rows and some training rows, or its failure."""

    candidate: Candidate
    feed: Feed
    arrays: Outputs = field(default_factory=dict)
    error: str | None = None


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
    for outcome in _round(candidates, problem, folds, feed, workers):
        if (
            outcome.error
            and outcome.candidate.template is not None
            and not is_plain(problem.features)
        ):
            retried[outcome.candidate] = outcome
        else:
            yield outcome
    for outcome in _round(list(retried), problem, folds, "encoded", workers):
        first = retried[outcome.candidate]
        if outcome.error and outcome.error != first.error:
            yield replace(first, error=f"{first.error} With the columns encoded: {outcome.error}")
        else:
            yield outcome


def final_fit(candidate: Candidate, problem: Problem, feed: Feed, workers: Workers) -> Model:
    with _fitting(), _threads(workers.cores):
        return fit_models([candidate], problem, feed, workers.cores)[0]


def failure(error: BaseException) -> str:
    """The first line of what a model raised."""
    line = next(iter(str(error).strip().splitlines()), "")[:300].rstrip(".")
    return f"{line}." if isinstance(error, InputError) else f"{type(error).__name__}: {line}."


def _round(
    candidates: Sequence[Candidate],
    problem: Problem,
    folds: Sequence[Fold],
    feed: Feed,
    workers: Workers,
) -> Iterator[Outcome]:
    if not candidates:
        return
    from joblib import Parallel, delayed

    polynomials = [it for it in candidates if it.source == "polynomial"]
    batches = [[it] for it in candidates if it not in polynomials] + [polynomials] * bool(
        polynomials
    )
    # Several folds keep the cores busy; a single large fit is better at sharing them out itself.
    apart = workers.cores if len(folds) > 1 or len(problem.y) < 50_000 else 1
    threads, watched = workers.cores // apart, _TRAINING_ROWS // len(folds)
    finished: dict[int, dict[int, list[Outputs] | str]] = defaultdict(dict)
    with _fitting(), _cluster(workers.scheduler, problem) as remote, ExitStack() as stack:
        stack.enter_context(_threads(threads))
        pool = Parallel(-1 if remote else apart, prefer="threads", return_as="generator_unordered")
        results = pool(
            delayed(_fit_fold)((at, turn), batch, problem, fold, feed, threads, watched)
            for at, batch in enumerate(batches)
            for turn, fold in enumerate(folds)
        )
        stack.enter_context(closing(results))  # an interrupt then cancels the rest quietly
        for done, ((at, turn), result) in enumerate(results, 1):
            finished[at][turn] = result
            if len(finished[at]) == len(folds):
                by_fold = [result for _, result in sorted(finished.pop(at).items())]
                yield from _outcomes(batches[at], by_fold, feed)
            if workers.progress:
                workers.progress(done, len(batches) * len(folds), batches[at][0].name)


def _outcomes(
    batch: list[Candidate], by_fold: list[list[Outputs] | str], feed: Feed
) -> Iterator[Outcome]:
    error = next((result for result in by_fold if isinstance(result, str)), None)
    for at, candidate in enumerate(batch):
        parts = [result[at] for result in by_fold if not isinstance(result, str)]
        if error:
            yield Outcome(candidate, feed, error=error)
        else:
            names = [name for name in parts[0] if all(name in part for part in parts)]
            arrays = {name: np.concatenate([part[name] for part in parts]) for name in names}
            yield Outcome(candidate, feed, arrays)


def _fit_fold(
    place: tuple[int, int],
    batch: list[Candidate],
    problem: Problem,
    fold: Fold,
    feed: Feed,
    threads: int,
    watched: int,
) -> tuple[tuple[int, int], list[Outputs] | str]:
    train, held = fold
    some = train[np.linspace(0, len(train) - 1, min(watched, len(train))).astype(int)]
    asked = problem.features[np.concatenate([held, some])]
    try:
        with _threads(threads, "openmp"):  # this limit holds for one thread only
            models = fit_models(batch, problem.take(train), feed, threads)
            found = [model.outputs(asked) for model in models]
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        return place, failure(error)
    return place, [
        {name: values[: len(held)] for name, values in outputs.items()}
        | {f"train_{name}": values[len(held) :] for name, values in outputs.items()}
        | {"train_rows": some}
        for outputs in found
    ]


@contextmanager
def _fitting() -> Iterator[None]:
    """Keep models' warnings quiet, and their prints out of the results on standard output."""

    import sklearn.ensemble  # noqa: F401  (loads the thread pools, and not in two threads at once)

    with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
        yield


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _threads(limit: int, kind: str | None = None) -> Any:
    return (_pools().select(user_api=kind) if kind else _pools()).limit(limits=limit)


@contextmanager
def _cluster(address: str | None, problem: Problem) -> Iterator[bool]:
    """Send fits to the scheduler at `address`, or to a Dask client that is already active."""
    if address is None and "distributed" not in sys.modules:
        yield False
        return
    try:
        from distributed import Client, default_client
    except ImportError:
        raise InputError(f"{option('scheduler')} needs Dask: install `heldout[dask]`.") from None
    from joblib import parallel_config

    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address)) if address else default_client()
        except (OSError, ValueError) as error:
            if address:
                raise InputError(f"No scheduler answers at {quoted(address)}: {error}") from None
            client = None
        if client is not None:
            stack.enter_context(parallel_config(backend="dask", client=client, scatter=[problem]))
        yield client is not None
