"""Fitting candidates once, and putting them on the record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from heldout.core.wording import listed, quoted
from heldout.models.builtin import BASELINE
from heldout.models.candidates import Candidate
from heldout.models.fitting import Outcome
from heldout.models.workers import Workers
from heldout.splits.rounds import Fold
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.records import Entry, FitRecord, fit_key


def enter(
    folder: Path, bench: Bench, candidates: Sequence[Candidate], workers: Workers
) -> list[Outcome]:
    """Put candidates on the leaderboard, fitted on all the features."""
    columns = bench.state.features
    outcomes = fit_once(folder, bench, candidates, columns, workers)
    entries = [
        Entry(
            it.candidate.name,
            None if it.error else _record(bench, it, columns, None),
            it.candidate.recipe,
            it.error,
        )
        for it in outcomes
    ]
    with ledger.opened(folder, write=True) as book:
        added = [entry for entry in entries if book.add_entry(entry)]
        if names := [it.name for it in added if it.fit and it.name != BASELINE]:
            book.note(f"Tried {listed(names)}.")
        for entry in added:
            if entry.error:
                book.note(f"{quoted(entry.name)} failed: {entry.error}")
    return outcomes


def fit_once(
    folder: Path,
    bench: Bench,
    candidates: Sequence[Candidate],
    columns: Sequence[str],
    workers: Workers,
    folds: Sequence[Fold] | None = None,
) -> list[Outcome]:
    """Fit what the ledger does not hold yet, recording each fit as it ends."""
    done: dict[str, Outcome] = {}
    with ledger.opened(folder) as book:
        for it in candidates:
            stored = book.fit(fit_key(it.identity, bench.digest(it.columns_used(columns), folds)))
            if stored and stored.versions == it.versions:
                done[it.identity] = Outcome(it, stored.feed, book.predictions(stored))
    new = {it.identity: it for it in candidates if it.identity not in done}
    for outcome in bench.fit(list(new.values()), columns, workers, folds):
        done[outcome.candidate.identity] = outcome
        if not outcome.error:
            with ledger.opened(folder, write=True) as book:
                book.add_fit(_record(bench, outcome, columns, folds), outcome.arrays)
    return [replace(done[it.identity], candidate=it) for it in candidates]


def _record(
    bench: Bench, outcome: Outcome, columns: Sequence[str], folds: Sequence[Fold] | None
) -> FitRecord:
    candidate = outcome.candidate
    used = candidate.columns_used(columns)
    data = bench.digest(used, folds)
    return FitRecord(candidate.identity, data, used, outcome.feed, candidate.versions)
