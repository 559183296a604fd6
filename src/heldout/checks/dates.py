"""Columns that date the rows as events, so that a random split learns from the future."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import fdtrc

from heldout.checks.entities import Candidate
from heldout.checks.evidence import Dates
from heldout.checks.prices import Price
from heldout.checks.quick_model import fitter, split_cost
from heldout.checks.subsample import subsample
from heldout.checks.time_keys import is_counter, is_named_time, is_year, years_of
from heldout.core.arrays import Integers
from heldout.data.dataset import Dataset
from heldout.data.groups import distinct_pairs
from heldout.files.numbers import are_whole
from heldout.stats.codes import dense, sorted_codes

_FILLED, _FEWEST_VALUES = 0.8, 4
_ORDERED = 0.95  # the rank correlation with the order of the file
_LATEST, _FEWEST_ROWS = 0.3, 8  # the share of rows held out, and the least on either side
_RECURRING = 0.8  # of the latest rows have a class that came before
_STRETCHES = (12, 200)
_SMOOTH = 6  # the degree of a trend that age could explain
_SMALLEST_SPELLS, _CHANCE = 0.01, 1e-4
_PANEL_SIGNS, _NAMED_ROWS = 2, 0.95
_MOST_SERIES, _TRIED = 50, 5
_SEEN = 0.5  # of the times, on average, for each entity


class Panel(NamedTuple):
    """An entity that is followed over time, and whether it and the time name each row."""

    entity: str
    names_rows: bool


def is_plain(times: pl.Series) -> bool:
    """Whether these are times for certain, and not numbers that merely could be."""
    return not is_counter(times) and (not is_year(times) or is_named_time(times.name))


def candidates(
    dataset: Dataset, keys: Mapping[str, pl.Series], entities: Sequence[Candidate]
) -> list[tuple[pl.Series, Panel | None]]:
    """The times that could order the rows, the likeliest first, each with its panel if any."""
    rows, found = dataset.open_rows, []
    for times in keys.values():
        if times.gather(rows).count() >= max(1, _FILLED * len(rows)) and (
            times.n_unique() >= _FEWEST_VALUES
        ):
            ordered, panel = _is_ordered(dataset, times), _panel(dataset, times, entities)
            if is_plain(times) or ordered or (panel and panel.names_rows):
                found.append(((not ordered, _is_whole_year(times)), times, panel))
    return [(times, panel) for _, times, panel in sorted(found, key=lambda it: it[0])]


def priced(
    dataset: Dataset, series: pl.Series, panel: Panel | None, seed: int
) -> tuple[Dates, Price | None] | None:
    """With how much better the latest rows score under a random split than from earlier ones."""
    if (sample := subsample(dataset, dataset.features, seed, dataset.copies)) is None:
        return None
    times = sorted_codes(series.gather(sample.rows))
    cut = max(np.quantile(times, 1 - _LATEST, method="lower"), np.unique(times)[:2].max())
    earlier, latest = np.flatnonzero(times < cut), np.flatnonzero(times >= cut)
    if min(len(earlier), len(latest)) < _FEWEST_ROWS:
        return None
    loose, strict = fitter(sample, sample.folds), fitter(sample, [(earlier, latest)])
    cost, scores = split_cost(sample, dataset.features, loose, strict, "time", latest)
    before, after = sample.truth[earlier], sample.truth[latest]
    recur = np.isin(after, before).mean() > _RECURRING and np.ptp(before) > 0 and np.ptp(after) > 0
    trend, spells = _stretches_differ(dataset, series)
    is_step = is_counter(series)
    dates = Dates(
        series.name,
        rows=series.count(),
        values=series.drop_nulls().n_unique(),
        missing=series.null_count(),
        years=years_of(series),
        plain_years=_is_whole_year(series) or is_step,
        counter=is_step,
        ordered=_is_ordered(dataset, series),
        trend=trend,
        spells=spells,
        classes_recur=bool(recur or not sample.classes),
        cost=cost,
        spread=series.name not in dataset.frame,
        panel=panel.entity if panel and (panel.names_rows or cost) and not is_step else None,
    )
    return dates, scores


def _panel(dataset: Dataset, times: pl.Series, entities: Sequence[Candidate]) -> Panel | None:
    """An entity that is seen at many of these times, as the others are."""
    codes = sorted_codes(times) if entities else np.zeros(1, np.intp)
    for entity, labels in entities:
        if (
            entity.signs < _PANEL_SIGNS
            or is_named_time(entity.column)
            or entity.column == times.name
        ):
            continue
        if is_panel(labels, entity.values, codes):
            return Panel(entity.column, names_rows=True)
        seen = distinct_pairs(labels, codes) / entity.values
        if not entity.crossed and seen >= max(_SEEN * codes.max(), _FEWEST_VALUES - 1):
            return Panel(entity.column, _has_series(dataset, labels, codes))
    return None


def _has_series(dataset: Dataset, labels: Integers, times: Integers) -> bool:
    """Whether one category more, such as the product, names each row."""
    pairs = dense(labels * (times.max() + 1) + times)
    kinds = (series for series in dataset.frame[dataset.inputs] if series.dtype == pl.String)
    few = islice((series for series in kinds if series.n_unique() <= _MOST_SERIES), _TRIED)
    return any(distinct_pairs(pairs, sorted_codes(s)) >= _NAMED_ROWS * len(pairs) for s in few)


def is_panel(labels: Integers, entities: int, times: Integers) -> bool:
    """Whether an entity and a time name each row, and the entities share their times."""
    pairs = distinct_pairs(labels, times)
    seen = max(_SEEN / 2 * int(times.max()), _FEWEST_VALUES - 1)
    return pairs >= max(_NAMED_ROWS * len(times), seen * entities)


def _is_whole_year(series: pl.Series) -> bool:
    return is_year(series) and are_whole(series.cast(pl.Float64))


def _is_ordered(dataset: Dataset, series: pl.Series) -> bool:
    rows = dataset.open_rows
    if dataset.parts is not None:
        rows = rows[dataset.parts[rows] == dataset.parts[rows].min()]
    ranks = series.gather(rows).drop_nulls().rank().to_numpy()
    varies = len(ranks) and np.ptp(ranks)
    return bool(varies and abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) >= _ORDERED)


def _stretches_differ(dataset: Dataset, series: pl.Series) -> tuple[bool, bool]:
    """Whether stretches of time differ in the target: at all, and beyond a smooth trend."""
    rows = dataset.distinct_rows
    places = series.gather(rows).rank("min").fill_null(0).to_numpy().astype(np.int64)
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
