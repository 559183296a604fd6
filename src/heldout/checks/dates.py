"""Columns that date the rows as events, so that a random split learns from the future."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import fdtrc

from heldout.checks.evidence import Dates
from heldout.checks.prices import Price
from heldout.checks.quick_model import QuickFit, fit, split_cost
from heldout.checks.subsample import subsample
from heldout.data.dataset import Dataset
from heldout.data.times import YEARS, years_spanned
from heldout.files.text import words_of
from heldout.stats.codes import dense

_FILLED, _FEWEST_VALUES = 0.8, 4
_ORDERED = 0.95  # the rank correlation with the order of the file
_LATEST, _FEWEST_ROWS = 0.3, 8  # the share of rows held out, and the least on either side
_RECURRING = 0.8  # of the latest rows have a class that came before
_STRETCHES = (12, 200)
_SMOOTH = 6  # the degree of a trend that age could explain
_SMALLEST_SPELLS, _CHANCE = 0.01, 1e-4
_BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "born", "dob"})


def candidates(dataset: Dataset, columns: Sequence[str]) -> list[str]:
    """Those of the columns of dates that could order the rows, the likeliest first."""
    frame, rows = dataset.frame, dataset.open_rows
    varied = [
        name
        for name in columns
        if frame[name].gather(rows).count() >= max(1, _FILLED * len(rows))
        and frame[name].n_unique() >= _FEWEST_VALUES
        and not _BIRTH_WORDS.intersection(words_of(name))
    ]
    return sorted(varied, key=lambda name: (not _is_ordered(dataset, name), _is_year(frame[name])))


def priced(dataset: Dataset, name: str, seed: int) -> tuple[Dates, Price | None] | None:
    """With how much better the latest rows score under a random split than from earlier ones."""
    series = dataset.frame[name]
    sample = subsample(dataset, [*dataset.features, name], seed, dataset.copies)
    if sample is None:
        return None
    times = sample.codes[name]
    cut = max(np.quantile(times, 1 - _LATEST, method="lower"), np.unique(times)[:2].max())
    earlier, latest = np.flatnonzero(times < cut), np.flatnonzero(times >= cut)
    if min(len(earlier), len(latest)) < _FEWEST_ROWS:
        return None

    def fits(names: list[str]) -> tuple[QuickFit, QuickFit]:
        return fit(sample, names, sample.folds), fit(sample, names, [(earlier, latest)])

    cost, scores = split_cost(sample, dataset.features, fits, "time", latest)
    before, after = sample.truth[earlier], sample.truth[latest]
    recur = np.isin(after, before).mean() > _RECURRING and np.ptp(before) > 0 and np.ptp(after) > 0
    trend, spells = _stretches_differ(dataset, name)
    dates = Dates(
        name,
        rows=series.count(),
        values=series.drop_nulls().n_unique(),
        missing=series.null_count(),
        years=years_spanned(series) or 0.0,
        plain_years=_is_year(series),
        ordered=_is_ordered(dataset, name),
        trend=trend,
        spells=spells,
        classes_recur=bool(recur or not sample.classes),
        cost=cost,
    )
    return dates, scores


def _is_year(series: pl.Series) -> bool:
    return series.dtype.is_numeric() and bool((series <= YEARS[1]).all())


def _is_ordered(dataset: Dataset, name: str) -> bool:
    rows = dataset.open_rows
    if dataset.parts is not None:
        rows = rows[dataset.parts[rows] == dataset.parts[rows].min()]
    ranks = dataset.frame[name].gather(rows).drop_nulls().rank().to_numpy()
    varies = len(ranks) and np.ptp(ranks)
    return bool(varies and abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) >= _ORDERED)


def _stretches_differ(dataset: Dataset, name: str) -> tuple[bool, bool]:
    """Whether stretches of time differ in the target: at all, and beyond a smooth trend."""
    rows = dataset.distinct_rows
    places = dataset.frame[name].gather(rows).rank("min").fill_null(0).to_numpy().astype(np.int64)
    blocks = dense(places * min(_STRETCHES[1], int(len(rows) ** 0.5)) // (len(rows) + 1))
    y, sizes = pl.Series(dataset.target.values[rows]).rank().to_numpy(), np.bincount(blocks)
    means, steps = np.bincount(blocks, y) / sizes, np.arange(len(sizes))
    noise, within = ((y - means[blocks]) ** 2).sum(), len(y) - len(sizes)

    def differ(degree: int) -> bool:
        trend = np.polynomial.Legendre.fit(steps, means, degree, w=np.sqrt(sizes))
        spells, between = sizes @ (means - trend(steps)) ** 2, len(sizes) - degree - 1
        if spells - noise * between / within < _SMALLEST_SPELLS * len(y) * y.var():
            return False
        return bool(
            noise == 0 or fdtrc(between, within, spells / between / (noise / within)) < _CHANCE
        )

    return (differ(0), differ(_SMOOTH)) if len(sizes) >= _STRETCHES[0] else (False, False)
