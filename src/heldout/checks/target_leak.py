"""Columns that give the target away, or carry suspiciously much of the score."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from heldout.checks import outcome_dates
from heldout.checks.cuts import cut
from heldout.checks.dates import is_panel
from heldout.checks.dominance import leaned_on
from heldout.checks.evidence import Evidence, OutcomeDate
from heldout.checks.formulas import formula
from heldout.checks.giveaways import Suspicion, suspicions
from heldout.checks.lookups import lookup
from heldout.checks.policy import is_blatant, is_dominant
from heldout.checks.prices import Price
from heldout.checks.quick_model import QuickFit, fit, two_scores
from heldout.checks.subsample import Subsample, subsample
from heldout.checks.time_keys import time_keys
from heldout.data.dataset import Dataset
from heldout.data.keys import key_columns
from heldout.stats.codes import dense, sorted_codes

_SCREENED, _CHARTED = 100, 12
_FEWEST_TO_COMPARE = 3  # features
# Other columns that leave less of the variance do as well as a rule: of two columns, or of more.
_MATCHED = 0.08, 0.15
_CLOCK_ROWS, _CLOCK_VALUES, _CLOCK_TURNS, _CLOCK_STEPS = 1_000, 4, 8, 0.6

Suspects = tuple[tuple[Evidence, ...], tuple[str, ...], Price | None]


def whole_fit(dataset: Dataset, seed: int) -> QuickFit | None:
    """The quick model on all the features."""
    sample = _subsample(dataset, seed)
    return None if sample is None else fit(sample, dataset.features, sample.folds)


def measure(whole: QuickFit) -> list[Suspects] | None:
    """The blatant columns, then those that are suspect among the rest. None if it cannot tell."""
    sample, dataset = whole.sample, whole.sample.dataset
    columns, accepted = dataset.features, dataset.roles.accept
    giveaways = [suspicion.evidence for suspicion in _suspicions(sample, columns)]
    giveaways = [way for way in giveaways if not _names_series(dataset, way.columns)]
    unanswered = [evidence for evidence in giveaways if set(evidence.columns) - set(accepted)]
    if len(columns) == 1 and not unanswered:
        return None  # a leak looks the same as a good fit
    suspects = list[Suspects]()
    for blatant in (True, False):
        evidence: list[Evidence] = []
        names, rest = list[str](), None
        for giveaway in unanswered:
            if is_blatant(giveaway, len(dataset.features)) == blatant:
                evidence.append(giveaway)
                names += [name for name in giveaway.columns if name not in (*accepted, *names)]
        if not blatant:
            clocks = [name for name in columns if _is_clock(dataset.frame[name])]
            clocks += key_columns(dataset.roles.time, dataset.frame.columns)
            for dominant, without in leaned_on(whole, columns, [*accepted, *names, *clocks]):
                is_suspect = is_dominant(dominant, len(columns) - len(dominant.columns))
                if is_suspect and not _names_series(dataset, dominant.columns):
                    rest = None if names else without
                    evidence, names = [*evidence, dominant], [*names, *dominant.columns]
                    break
        if names:
            columns = [name for name in columns if name not in names]
            rest = rest or fit(sample, columns, sample.folds)
            price = two_scores(whole, rest, "column" if len(names) == 1 else "columns")
            suspects.append((tuple(evidence), tuple(names), price))
            whole = rest
    return suspects


def strengths(dataset: Dataset, seed: int) -> dict[str, float]:
    """The skill of the strongest columns, each alone."""
    if (sample := _subsample(dataset, seed)) is None:
        return {}
    return {
        name: sample.skill_alone(name) for name in sample.strongest(dataset.features)[:_CHARTED]
    }


def _subsample(dataset: Dataset, seed: int) -> Subsample | None:
    """Folded as the split is: one at random would hide some leaks and invent others."""
    is_strict = dataset.roles.group or dataset.roles.time or dataset.places is not None
    units = dataset.units() if is_strict else dataset.copies
    whole = subsample(dataset, dataset.features, seed, units)
    # Too few groups to fold by are no reason to let a plain leak through.
    return whole or subsample(dataset, dataset.features, seed)


def _suspicions(sample: Subsample, columns: list[str]) -> list[Suspicion]:
    """Each column's plainest giveaway, if the remaining columns cannot match it."""
    can_compare = len(columns) >= _FEWEST_TO_COMPARE
    screened = sample.strongest(columns)[:_SCREENED]
    exact = formula(sample, columns) if can_compare else None
    raised = [Suspicion(exact)] if exact else []
    for name in columns:
        if name in screened and not (exact and name in exact.columns):
            usable = (way for way in suspicions(sample, name) if can_compare or way.rows is None)
            raised += filter(None, [next(usable, None)])
    raised += [Suspicion(date) for date in _outcome_dates(sample, raised)]
    # A rule is looked for among the rest, as a column that tells all would hide it.
    named = {name for way, *_ in raised if is_blatant(way, len(columns)) for name in way.columns}
    others = [name for name in columns if name not in named]
    if can_compare and (rule := lookup(sample, others) or cut(sample, others)):
        raised = [way for way in raised if not set(way.evidence.columns) <= set(rule.columns)]
        raised.append(
            Suspicion(
                rule, np.ones(len(sample.y), bool), match=_MATCHED[len(rule.columns) > 2], times=0
            )
        )
    if all(suspicion.rows is None for suspicion in raised):
        return raised
    suspects = {name for suspicion in raised for name in suspicion.evidence.columns}
    rest = fit(sample, [name for name in columns if name not in suspects], sample.folds)
    return [suspicion for suspicion in raised if _is_unmatched(suspicion, rest)]


def _outcome_dates(sample: Subsample, raised: list[Suspicion]) -> list[OutcomeDate]:
    """Those that are not suspects yet. A date in several columns is named by them all."""
    dataset, named = sample.dataset, {name for way, *_ in raised for name in way.columns}
    found = []
    for date in outcome_dates.measure(dataset, time_keys(dataset, dataset.inputs), sample.seed):
        columns = key_columns(date.columns[0], dataset.frame.columns)
        if columns := [name for name in columns if name in dataset.features and name not in named]:
            found.append(replace(date, columns=tuple(columns)))
    return found


def _is_unmatched(suspicion: Suspicion, rest: QuickFit) -> bool:
    sample, (evidence, rows, match, times) = rest.sample, suspicion
    if rows is None:
        return True
    others, own = rest.losses[rows].mean(), sample.alone[evidence.columns[0]][rows].mean()
    return bool(others >= max(times * own, match * sample.spread[rows].mean()))


def _names_series(dataset: Dataset, columns: Sequence[str]) -> bool:
    """Whether this is the entity of a panel, which is known beforehand however much it tells."""
    if dataset.times is None or len(columns) > 1:
        return False
    labels, times = sorted_codes(dataset.frame[columns[0]]), dense(dataset.times)
    return bool(is_panel(labels, int(labels.max()), times + 1))


def _is_clock(series: pl.Series) -> bool:
    """Whether a column runs through its values again and again down the file, as the hour does.

    The order of the rows sets such a column, so no outcome can.
    """
    head = series.head(_CLOCK_ROWS)
    recurs = (
        head.dtype.is_numeric() and _CLOCK_VALUES <= head.n_unique() <= len(head) / _CLOCK_TURNS
    )
    return recurs and bool(np.mean(np.diff(sorted_codes(head)) == 1) >= _CLOCK_STEPS)
