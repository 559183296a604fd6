"""Ranking the candidates that still stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout.core.errors import InputError
from heldout.core.estimate import is_clear_lead
from heldout.core.wording import quoted
from heldout.metrics.comparison import Comparison
from heldout.metrics.measure import lacking
from heldout.metrics.predictions import Sample
from heldout.metrics.rank import difference, rank
from heldout.metrics.registry import default_metric, find_metric
from heldout.metrics.thresholds import choose_threshold
from heldout.models.builtin import BASELINE
from heldout.models.model import Outputs
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.records import Entry, FitRecord, State, fit_key
from heldout.study.snapshot import digest


@dataclass(frozen=True)
class Board:
    """The candidates that were judged on the study's present rows, folds and columns.

    `tried` counts every different model that the study has ever compared, retired ones too.
    """

    bench: Bench
    entries: Mapping[str, Entry]
    fits: Mapping[str, FitRecord]
    arrays: Mapping[str, Outputs]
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
    def _samples(self) -> dict[str, tuple[Sample, float | None]]:
        return {
            name: _tuned(self.bench, arrays, name == BASELINE)
            for name, arrays in self.arrays.items()
        }

    def sample(self, name: str) -> Sample:
        return self._samples[name][0]

    def threshold(self, name: str) -> float | None:
        return self._samples[name][1]

    def key(self, name: str) -> str:
        """What a look at this model is recorded under."""
        return digest(self.fits[name].key, self.threshold(name))[:24]

    def beats_baseline(self, name: str) -> bool:
        """Whether this model does so by more than noise, allowing for all that were tried."""
        if self.comparison[BASELINE].verdict != "worse":
            return False
        pair, level = (self.sample(name), self.sample(BASELINE)), self.bench.state.settings.level
        lead, _ = difference(*pair, self.metric, level=level, comparisons=self.tried)
        return is_clear_lead(lead, self.comparison.higher_is_better)

    def without(self, book: ledger.Ledger, name: str, columns: Sequence[str]) -> Sample | None:
        """This model's validation predictions when fitted without some columns, if it was."""
        fit = self.fits[name]
        rest = [column for column in fit.columns if column not in columns]
        found = book.fit(fit_key(fit.identity, self.bench.digest(rest)))
        return _tuned(self.bench, book.predictions(found), False)[0] if found else None


def _tuned(bench: Bench, arrays: Outputs, is_constant: bool) -> tuple[Sample, float | None]:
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


def ranking_metric(state: State) -> str:
    """The remembered metric if it can be had, and else the task's usual one."""
    wanted = None if lost_metric(state) else state.settings.metric
    return find_metric(wanted or default_metric(state.task), state.task).name


def lost_metric(state: State) -> str | None:
    """A sentence to show where the remembered metric, a user's own, is not in this process."""
    try:
        find_metric(state.settings.metric or default_metric(state.task), state.task)
    except InputError:
        return f"The study ranks by {quoted(state.settings.metric)}, which is not to be had here."
    return None
