"""Fitting candidates once, and ranking those that still stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.estimate import Measured
from heldout.core.wording import listed, quoted
from heldout.metrics.losses import row_losses
from heldout.metrics.measure import lacking
from heldout.metrics.registry import find_metric
from heldout.metrics.sample import Sample
from heldout.metrics.thresholds import choose_threshold
from heldout.models.builtin import BASELINE
from heldout.models.candidates import Candidate
from heldout.models.fitting import Fold, Workers, cross_fit
from heldout.models.handover import Feed
from heldout.selection.compare import Comparison, difference, rank
from heldout.selection.verdicts import Errors
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.records import Entry, FitRecord, fit_key
from heldout.study.snapshot import digest
from heldout.study.yardstick import ranking_metric

Arrays = Mapping[str, Array]


def fit_once(
    folder: Path,
    bench: Bench,
    candidates: Sequence[Candidate],
    columns: Sequence[str],
    workers: Workers,
    folds: Sequence[Fold] | None = None,
) -> list[Entry]:
    """Fit what the ledger does not hold yet, recording each fit as it ends."""

    def record(candidate: Candidate, feed: Feed) -> FitRecord:
        used = [] if candidate.source == BASELINE else list(columns)
        stamp = bench.digest(used, folds)
        return FitRecord(candidate.identity, stamp, used, feed, candidate.versions)

    done: dict[str, FitRecord | str] = {}
    with ledger.opened(folder) as book:
        for candidate in candidates:
            stored = book.fit(record(candidate, bench.state.feed).key)
            if stored and stored.versions == candidate.versions:
                done[candidate.identity] = stored
    new = {it.identity: it for it in candidates if it.identity not in done}
    problem, feed = bench.problem(columns), bench.state.feed
    for outcome in cross_fit(list(new.values()), problem, folds or bench.folds, feed, workers):
        fit = record(outcome.candidate, outcome.feed)
        done[fit.identity] = outcome.error or fit
        if not outcome.error:
            with ledger.opened(folder, write=True) as book:
                book.add_fit(fit, outcome.arrays)
    return [
        Entry(it.name, None, it.recipe, found)
        if isinstance(found := done[it.identity], str)
        else Entry(it.name, found, it.recipe)
        for it in candidates
    ]


def enter(
    folder: Path, bench: Bench, candidates: Sequence[Candidate], workers: Workers
) -> list[Entry]:
    """Put candidates on the leaderboard, beside the baseline."""
    rivals = [it for it in candidates if it.name != BASELINE]
    everyone = [Candidate(BASELINE, BASELINE), *rivals]
    entries = fit_once(folder, bench, everyone, bench.state.features, workers)
    with ledger.opened(folder, write=True) as book:
        added = [entry for entry in entries if book.add_entry(entry)]
        if names := [it.name for it in added if it.fit and it.name != BASELINE]:
            book.note(f"Tried {listed(names)}.")
        for entry in added:
            if entry.error:
                book.note(f"{quoted(entry.name)} failed: {entry.error}")
    return entries[1:]


@dataclass(frozen=True)
class Board:
    """The candidates that were judged on the study's present rows, folds and columns.

    `tried` counts every different model that the study has ever compared, retired ones too.
    """

    bench: Bench
    entries: Mapping[str, Entry]
    fits: Mapping[str, FitRecord]
    arrays: Mapping[str, Arrays]
    tried: int

    @classmethod
    def read(cls, book: ledger.Ledger, bench: Bench) -> "Board":
        ever = book.entries()
        features = set(bench.state.features)
        # A name stands for its latest model among those that are valid now.
        standing: dict[str, Entry] = {}
        for entry in ever:
            if not entry.fit:
                standing.pop(entry.name, None)
            elif features.issuperset(entry.fit.columns) and (
                entry.fit.data == bench.digest(entry.fit.columns)
            ):
                standing[entry.name] = entry
        fits = {name: entry.fit for name, entry in standing.items() if entry.fit}
        tried = {it.fit.key if it.fit.columns else BASELINE for it in ever if it.fit}
        arrays = {name: book.predictions(fit) for name, fit in fits.items()}
        return cls(bench, standing, fits, arrays, len(tried))

    @cached_property
    def metric(self) -> str:
        """Unless the user chose one, a metric that every candidate can give."""
        state = self.bench.state
        wanted = find_metric(ranking_metric(state), state.task)
        is_unfair = any(lacking(self.sample(name), wanted) for name in self.fits)
        return "accuracy" if is_unfair and state.settings.metric is None else wanted.name

    @cached_property
    def comparison(self) -> Comparison:
        samples = {name: self.sample(name) for name in self.fits}
        return rank(samples, self.metric, level=self.bench.state.settings.level, tried=self.tried)

    @cached_property
    def _tuned(self) -> dict[str, tuple[Sample, float | None]]:
        return {
            name: tuned(self.bench, arrays, name == BASELINE)
            for name, arrays in self.arrays.items()
        }

    def sample(self, name: str) -> Sample:
        return self._tuned[name][0]

    def threshold(self, name: str) -> float | None:
        return self._tuned[name][1]

    def key(self, name: str) -> str:
        """What a look at this model is recorded under."""
        return digest(self.fits[name].key, self.threshold(name))[:24]

    def lead(self, name: str) -> Measured:
        """This model's metric minus the baseline's, allowing for all that were tried."""
        pair, level = (self.sample(name), self.sample(BASELINE)), self.bench.state.settings.level
        return difference(*pair, self.metric, level=level, comparisons=self.tried)[0]

    def without(self, book: ledger.Ledger, name: str, columns: Sequence[str]) -> Sample | None:
        """This model's validation predictions when fitted without some columns, if it was."""
        fit = self.fits[name]
        rest = [column for column in fit.columns if column not in columns]
        found = book.fit(fit_key(fit.identity, self.bench.digest(rest)))
        return tuned(self.bench, book.predictions(found), False)[0] if found else None


def tuned(bench: Bench, arrays: Arrays, is_constant: bool) -> tuple[Sample, float | None]:
    """Validation predictions at the threshold that the study's rule picks, if it can pick one."""
    sample, rule = bench.validation(arrays), bench.state.settings.threshold
    if rule is None or is_constant:
        return sample, None
    try:
        threshold = choose_threshold(sample, rule)
    except InputError:
        return sample, None
    return replace(
        sample, prediction=(sample.given_scores >= threshold).astype(np.int16)
    ), threshold


def errors_of(bench: Bench, fits: Mapping[str, Arrays]) -> tuple[dict[str, Errors], str]:
    """Each fit's training and validation losses, of one kind that all can give, and its name."""
    pairs = {name: (bench.training(it), bench.validation(it)) for name, it in fits.items()}
    loss = "MSE" if bench.state.task == "regression" else "Brier loss"
    samples = [sample for pair in pairs.values() for sample in pair]
    if loss != "MSE" and not all(sample.has_probabilities for sample in samples):
        loss = "error rate"
        pairs = {
            name: (replace(train, scores=None), replace(held, scores=None))
            for name, (train, held) in pairs.items()
        }
    errors = {
        name: Errors.of_rows(name, row_losses(train), row_losses(held), train.groups, held.groups)
        for name, (train, held) in pairs.items()
    }
    return errors, loss
