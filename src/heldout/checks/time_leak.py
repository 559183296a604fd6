"""Dated events split so that a model learns from the future."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import fdtrc

from heldout.checks.columns import codes
from heldout.checks.group_or_time import Role, split_finding
from heldout.checks.quick_model import contrast, fit
from heldout.checks.subsample import Subsample, subsample
from heldout.checks.table import AuditedTable, Suggestion
from heldout.core.arrays import Integers
from heldout.core.finding import Finding
from heldout.core.wording import count, quoted
from heldout.data.parts import TEST, VALIDATION
from heldout.files.dates import as_times, packed_dates
from heldout.files.text import words_of

_FEWEST_TIMES = 8
_PRICED = 3
_LATEST = 0.3
_SMOOTH = 6
_SMALLEST_COST = 0.04
_LONGEST_YEARS = 15  # births spread wider than this; most records of events do not
_BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "born", "dob"})
_TIME_WORDS = frozenset({"date", "datetime", "timestamp", "time", "ts", "epoch", "created"})
_YEAR_WORDS = frozenset({"year", "yr"})


def _too_early(table: AuditedTable, name: str) -> tuple[int, int]:
    assert table.parts is not None
    dated = table.frame[name].is_not_null()
    times, parts = as_times(table.frame[name].filter(dated)), table.parts[dated.to_numpy()]
    early = held = 0
    for part in (VALIDATION, TEST):
        before, own = times[parts < part], times[parts == part]
        early += int(np.count_nonzero(own < before.max())) if len(before) else 0
        held += len(own)
    return early, held


_TIME = Role(
    option="time",
    sought="dated events",
    new_rows="later dates",
    kept="the latest are held out",
    harm="learn from the future",
    crossed="come before rows of an earlier part",
    crossing=_too_early,
)
CODE = _TIME.code


def check(table: AuditedTable) -> Iterator[Finding]:
    yield split_finding(table, _TIME, table.time, table.dates)


def date_columns(frame: pl.DataFrame) -> list[str]:
    """Dates, and numbers that plainly are dates: 20240131, Unix times and years."""
    return [series.name for series in frame if _years(series) is not None]


def find_dates(table: AuditedTable, columns: list[str]) -> Suggestion | None:
    """The column that dates the rows as events, if there is one."""
    rows = table.open_rows
    varied = [
        name
        for name in columns
        if table.frame[name].gather(rows).count() >= max(1, 0.8 * len(rows))
        and table.frame[name].n_unique() > 3
        and not set(words_of(name)) & _BIRTH_WORDS
    ]
    order = {name: _orderliness(table, name) for name in varied}
    likeliest = sorted(varied, key=lambda name: (order[name] < 0.95, _is_year(table.frame[name])))
    suggestions = [
        suggestion
        for name in likeliest[:_PRICED]
        if (suggestion := _priced(table, name, order[name]))
    ]
    return max(suggestions, key=lambda suggestion: suggestion.sure, default=None)


def _years(series: pl.Series) -> float | None:
    """The years that a column of dates spans. None for any other column."""
    if series.dtype in (pl.Date, pl.Datetime):
        days = series.dt.epoch("d").drop_nulls().to_numpy()
        return float(np.ptp(days) / 365.25) if len(days) else None
    words = set(words_of(series.name))
    if not series.dtype.is_numeric() or not series.count():
        return None
    if not (words & (_YEAR_WORDS | _TIME_WORDS) or series.dtype.is_integer()):
        return None
    values = series.to_numpy()
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if words & _YEAR_WORDS and len(words) == 1 and low >= 1800 and high <= 2200:
        return high - low
    if series.dtype.is_integer() and low >= 1900_01_01 and high <= 2100_12_31:
        real = packed_dates(series.unique().cast(pl.String), "%Y%m%d")
        return None if real is None else (high - low) / 10_000
    for tick in (1, 1e3, 1e6, 1e9) if words & _TIME_WORDS else ():
        if low >= 5e8 * tick and high <= 4e9 * tick:
            return (high - low) / tick / (365.25 * 86_400)
    return None


def _is_year(series: pl.Series) -> bool:
    return series.dtype.is_numeric() and bool((series <= 2200).all())


def _orderliness(table: AuditedTable, name: str) -> float:
    """The rank correlation of a column with the order of the rows in their file."""
    rows = table.open_rows
    if table.parts is not None:
        rows = rows[table.parts[rows] == table.parts[rows].min()]
    times = table.frame[name].gather(rows).drop_nulls()
    if times.n_unique() < 2:
        return 0.0
    return abs(float(np.corrcoef(times.rank().to_numpy(), np.arange(len(times)))[0, 1]))


def _priced(table: AuditedTable, name: str, order: float) -> Suggestion | None:
    series = table.frame[name]
    sample = subsample(table, [*table.features, name], table.near_copies)
    if sample is None:
        return None
    times = sample.codes[name]
    cut = max(np.quantile(times, 1 - _LATEST, method="lower"), np.unique(times)[:2].max())
    earlier, latest = np.flatnonzero(times < cut), np.flatnonzero(times >= cut)
    if min(len(earlier), len(latest)) < _FEWEST_TIMES:
        return None
    cost, told = contrast(
        sample,
        table.features,
        lambda names: (fit(sample, names, sample.folds), fit(sample, names, [(earlier, latest)])),
        "time",
        latest,
    )
    costly = cost >= _SMALLEST_COST
    ordered, recent = order >= 0.95, (_years(series) or 0) <= _LONGEST_YEARS
    events = ordered or _has_spells(table, name, 0 if recent else _SMOOTH) or (costly and recent)
    if _is_year(series) and not (costly and (ordered or recent)):
        return None
    if not events and not costly:
        return None
    dates = count(series.drop_nulls().n_unique(), "year" if _is_year(series) else "date")
    evidence = f"{count(series.count(), 'row')} span {dates} of {quoted(name)}"
    evidence += (
        ", in order" * ordered + f", and {series.null_count():,} have none" * series.has_nulls()
    )
    usable = series.n_unique() >= _FEWEST_TIMES and not series.has_nulls() and not _is_year(series)
    sure = events and usable and _classes_recur(sample, earlier, latest)
    return Suggestion(name, sure, evidence, told, cost * costly)


def _classes_recur(sample: Subsample, earlier: Integers, latest: Integers) -> bool:
    """False if the classes were collected one after another, so that time cannot split them."""
    if not sample.classes:
        return True
    before, after = sample.truth[earlier], sample.truth[latest]
    return bool(np.isin(after, before).mean() > 0.8 and np.ptp(before) > 0 and np.ptp(after) > 0)


def _has_spells(table: AuditedTable, name: str, degree: int) -> bool:
    """Whether stretches of time differ beyond a trend of this degree, which age could explain."""
    rows = table.distinct_rows
    times = table.frame[name].gather(rows)
    places = times.rank("min").fill_null(0).to_numpy().astype(np.int64)
    blocks = codes(pl.Series(places * min(200, int(len(rows) ** 0.5)) // (len(rows) + 1))) - 1
    y = pl.Series(table.target.values[rows]).rank().to_numpy()
    sizes = np.bincount(blocks)
    if len(sizes) < 12:
        return False
    means = np.bincount(blocks, y) / sizes
    trend = np.polynomial.Legendre.fit(np.arange(len(sizes)), means, degree, w=np.sqrt(sizes))
    between, within = len(sizes) - degree - 1, len(y) - len(sizes)
    spells = sizes @ (means - trend(np.arange(len(sizes)))) ** 2
    noise = ((y - means[blocks]) ** 2).sum()
    if spells - noise * between / within < 0.01 * len(y) * y.var():
        return False
    return bool(noise == 0 or fdtrc(between, within, spells / between / (noise / within)) < 1e-4)
