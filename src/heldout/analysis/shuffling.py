"""A candidate's importances, from its folds' models and their validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from heldout.analysis.importance import (
    Columns,
    Importance,
    alike_columns,
    donors,
    importance,
    shuffled_outputs,
)
from heldout.core.arrays import Floats, Integers
from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.data.task import Output
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import FitRecord
from heldout.experiment.leaderboard import Leaderboard
from heldout.metrics.areas import Area
from heldout.metrics.definition import Metric
from heldout.metrics.losses import MeanLoss
from heldout.metrics.measure import usable_metric
from heldout.metrics.predictions import Predictions, fold_rows
from heldout.models.candidates import Candidate
from heldout.models.model import failure
from heldout.models.workers import Workers


class Effort(NamedTuple):
    """No more folds are fitted once they hold `enough` rows. The rest are the most rows to fit a
    fold on, rows to predict in all, and columns.
    """

    name: str
    enough: int
    trained: int
    predicted: int
    columns: int


THOROUGH = Effort("thorough", 10**9, 10**9, 500_000, 2_000)
QUICK = Effort("quick", 600, 15_000, 30_000, 100)  # what every run can afford
_MOST_ROWS, _FEWEST_ROWS, _USUAL_WIDTH = 20_000, 200, 100
_MOST_FOLDS = 10


@dataclass(frozen=True)
class Importances:
    """`is_partial`: a quick measurement, which left out folds or rows."""

    metric: str
    found: tuple[Importance, ...]
    is_partial: bool


class _Job(NamedTuple):
    """`lenders` are the rows whose values the `held` ones take."""

    candidate: Candidate
    record: FitRecord
    sets: Sequence[Columns]
    train: Integers
    held: Integers
    lenders: Integers


def shuffled_metric(board: Leaderboard, name: str) -> Metric:
    """The one that ranks, unless it moves in jumps, is slow, or may be undefined once shuffled."""
    metric = board.metric
    if isinstance(metric, Area) or (isinstance(metric, MeanLoss) and not metric.outside):
        return metric
    return usable_metric([board.predictions(name)])


def measure_importances(
    board: Leaderboard, name: str, candidate: Candidate, workers: Workers, effort: Effort
) -> Importances:
    """A study keeps no fold's model, so they are fitted again."""
    experiment, record, whole = board.experiment, board.fits[name].record, board.predictions(name)
    sets = alike_columns(experiment.dataset.frame[list(record.columns)])
    # Wide rows and many classes cost more to predict, and to keep.
    width = max(len(record.columns), len(whole.classes), _USUAL_WIDTH) / _USUAL_WIDTH
    seed, rows = experiment.resampling.seed, board.rows
    folds, random = _last_folds(whole, effort), np.random.default_rng(seed)
    most = int(np.clip(effort.predicted / len(sets) / width, _FEWEST_ROWS, _MOST_ROWS))
    chances = _chances(whole, np.concatenate(folds), most)
    is_drawn, donor, jobs = random.random(len(rows)) < chances, np.zeros(len(rows), np.intp), []
    is_partial = len(folds) < len(experiment.folds) or chances.min() < 1
    for (train, _), places in zip(reversed(experiment.folds), folds, strict=False):
        if len(train) > effort.trained:
            train, is_partial = np.sort(random.choice(train, effort.trained, replace=False)), True
        donor[places] = places[donors(len(places), seed)]
        if len(own := places[is_drawn[places]]):
            jobs.append(_Job(candidate, record, sets, train, rows[own], rows[donor[own]]))
    bare = Experiment(experiment.dataset, experiment.resampling, experiment.table)  # no cache
    at_once, modules = min(workers.cores, len(jobs)), candidate.identity.own_modules
    by_fold = []
    for _, outputs in sorted(workers.each(_shuffled, bare, jobs, at_once, modules)):
        if isinstance(outputs, str):
            raise InputError(f"{quoted(name)} failed on shuffled rows. {outputs}")
        by_fold.append(outputs)
    drawn = np.concatenate([places[is_drawn[places]] for places in folds])
    truth, metric, place = whole.take(drawn), shuffled_metric(board, name), np.full(len(rows), -1)
    if np.ptp(chances[drawn]):
        truth = replace(truth, weights=truth.weighted(1 / chances[drawn]))
    place[drawn] = np.arange(len(drawn))
    adjusted = partial(board.adjustment(name).applied, whole.task)
    joined = [adjusted(Output.joined(outputs)) for outputs in zip(*by_fold, strict=True)]
    found = importance(truth, joined, sets, place[donor[drawn]], metric, board.criterion.level)
    return Importances(metric.name, found, bool(is_partial) and effort is not THOROUGH)


def _last_folds(whole: Predictions, effort: Effort) -> list[Integers]:
    """From the last backward, since in time those have learnt from the most rows."""
    places, chosen = np.arange(len(whole.truth)), list[Integers]()
    # Where a class is rarer than one in ten it takes more rows, up to five times as many.
    worth = np.clip(10 * (1 - whole.baseline.max()), 0.2, 1) if whole.classes else 1
    for rows in fold_rows(whole)[::-1][:_MOST_FOLDS]:
        chosen.append(places[rows])
        if worth * sum(map(len, chosen)) >= effort.enough:
            break
    return chosen


def _chances(whole: Predictions, places: Integers, most: int) -> Floats:
    """Each row's chance to be among about the `most` that are drawn. A rare class keeps its own."""
    size = len(whole.truth)
    if len(places) <= most or not whole.classes:
        return np.full(size, min(most / len(places), 1))
    codes = whole.truth.astype(np.intp)
    sizes = np.maximum(np.bincount(codes[places], minlength=len(whole.classes)), 1)
    return np.asarray(np.minimum(most * (1 / len(places) + 1 / sizes / len(sizes)) / 2, 1)[codes])


def _shuffled(experiment: Experiment, job: _Job, threads: int) -> list[Output] | str:
    try:
        model = experiment.refit(job.candidate, job.record, Workers(threads), job.train)
        frame = experiment.dataset.frame[list(job.record.columns)]
        return shuffled_outputs(model.output, frame[job.held], frame[job.lenders], job.sets)
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        return failure(error)
