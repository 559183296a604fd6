"""What a study can say of a model from its validation rows alone."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from heldout.analysis.explanation import Explanation
from heldout.analysis.shuffling import (
    QUICK,
    THOROUGH,
    Effort,
    Importances,
    measure_importances,
    shuffled_metric,
)
from heldout.core.arrays import Integers
from heldout.core.errors import InputError
from heldout.core.wording import count
from heldout.data.digests import digest
from heldout.data.parts import TEST
from heldout.experiment.leaderboard import Leaderboard
from heldout.metrics.result import Score
from heldout.models.workers import Workers
from heldout.study.candidates import Candidates
from heldout.study.predicting import beside
from heldout.study.records import Entry
from heldout.study.revision import Revision
from heldout.study.store import Store


def explanation(
    revision: Revision, board: Leaderboard, name: str, score: Score, measured: Importances | None
) -> Explanation:
    rows, dataset = board.rows, board.experiment.dataset
    features, said = dataset.frame[rows, dataset.features], board.predictions(name)
    result = Explanation.of(dataset.target.name, said, score, features, *_names(revision, rows))
    if measured is None:
        return replace(result, model=name)
    return replace(
        result,
        model=name,
        importance=measured.found,
        importance_metric=measured.metric,
        is_importance_partial=measured.is_partial,
    )


def validation_table(revision: Revision, board: Leaderboard, name: str) -> pl.DataFrame:
    """In the table's order: each validated row, its fold and the model's output."""
    rows, dataset, said = board.rows, board.experiment.dataset, board.predictions(name)
    labels, (numbers, ids) = dataset.target.labels(dataset.frame), _names(revision, rows)
    own = {"row": numbers} if ids is None else {}
    own["fold"] = np.ones(len(rows), int) if said.folds is None else said.folds + 1
    own["prediction"] = said.predicted if labels is None else labels[said.predicted.astype(int)]
    if said.scores is not None:
        kind = "probability" if said.has_probabilities else "score"
        classes = said.classes if said.has_probabilities else said.task.scored_classes
        table = said.task.by_class(said.scores).T[-len(classes) :]
        own |= {f"{kind}_{label}": it for label, it in zip(classes, table, strict=True)}
    return beside(dataset.frame[rows], pl.DataFrame(own))[0][rows.argsort()]


def stored_importances(store: Store, board: Leaderboard, name: str) -> Importances | None:
    found = (store.read_importances(_key(board, name, effort)) for effort in (THOROUGH, QUICK))
    return next(filter(None, found), None)


def importances(
    candidates: Candidates, board: Leaderboard, entry: Entry, workers: Workers, effort: Effort
) -> Importances | None:
    """Measured once, and kept. None for a model that uses no column."""
    name, store, width = entry.name, candidates.store, len(board.fits[entry.name].record.columns)
    stored = stored_importances(store, board, name)
    if not width or (stored and (effort is QUICK or not stored.is_partial)):
        return stored
    if width > effort.columns:
        raise InputError(f"It takes at most {count(effort.columns, 'column')}.")
    candidate = candidates.validated(board, entry, workers)
    measured = measure_importances(board, name, candidate, workers, effort)
    with suppress(OSError):  # a study that cannot be written to is still explained
        store.write_importances(_key(board, name, effort), measured)
    return measured


def _key(board: Leaderboard, name: str, effort: Effort) -> str:
    metric, criterion = shuffled_metric(board, name).name, board.criterion
    return digest(
        board.fits[name].record.key, metric, criterion.level, criterion.calibrate, effort.name
    )[:24]


def _names(revision: Revision, rows: Integers) -> tuple[Integers, pl.Series | None]:
    """Of some train and validation rows: their places in the table from 1, and any ids."""
    dataset, numbers = revision.snapshot
    name = revision.state.settings.id or next(iter(dataset.ids), None)
    ids = revision.experiment.dataset.frame[name][rows] if name else None
    return numbers[np.asarray(dataset.parts) < TEST][rows] + 1, ids
