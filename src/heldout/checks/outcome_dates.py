"""Dates that the outcome sets, such as a booking's last status or a patient's last visit."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from heldout.checks.evidence import OutcomeDate
from heldout.checks.subsample import FEWEST_ROWS, Subsample, subsample
from heldout.checks.time_keys import is_day_count
from heldout.data.dataset import Dataset

_MOST_DATES = 6
_TELLING = 0.4  # skill
_NEARER = 0.6  # of the error that either date leaves alone
_LATEST, _ONE_CLASS, _ALWAYS = 0.15, 0.9, 0.9  # shares of rows
_IN_STEP = 0.999  # rank correlation


def measure(dataset: Dataset, times: Mapping[str, pl.Series], seed: int) -> list[OutcomeDate]:
    """The dates that tell the target, alone or as a distance from another."""
    days = {
        key: _days(values)
        for key, values in times.items()
        if values.dtype.is_temporal() or is_day_count(values)
    }
    names = list(days)[:_MOST_DATES]
    pairs = {f"{at}": pair for at, pair in enumerate(combinations(names, 2))}
    columns = {f"={name}": days[name] for name in names}
    columns |= {key: days[one] - days[other] for key, (one, other) in pairs.items()}
    dated = replace(dataset, frame=pl.DataFrame(columns))
    if not names or (sample := subsample(dated, list(columns), seed, dataset.copies)) is None:
        return []
    target, found = dataset.target.name, dict[str, OutcomeDate]()
    for key in sample.strongest(list(pairs)):
        if not (filled := sample.codes[key] > 0).any():
            continue
        ends, skill = pairs[key], sample.skill_alone(key)
        alone = [sample.skill_alone(f"={name}") for name in ends]
        if skill < _TELLING or 1 - skill > _NEARER * (1 - max(alone)) or found.keys() & {*ends}:
            continue
        # An outcome comes after its start; failing that, it is the date that says more by itself.
        distances = sample.frame[key].to_numpy()[filled]
        is_later = [np.mean(side * distances >= 0) >= _ALWAYS for side in (1, -1)]
        own = is_later.index(True) if sum(is_later) == 1 else int(np.argmax(alone))
        found[ends[own]] = _evidence(ends[own], target, int(filled.sum()), skill, ends[1 - own])
    for name in names:
        if name not in found and _ends_the_rows(sample, f"={name}"):
            found[name] = _evidence(name, target, len(sample.y), sample.skill_alone(f"={name}"))
    return list(found.values())


def _evidence(key: str, target: str, rows: int, share: float, since: str = "") -> OutcomeDate:
    return OutcomeDate((key,), target, rows, share, since or None)


def _days(values: pl.Series) -> pl.Series:
    return values.dt.epoch("s") / 86_400 if values.dtype.is_temporal() else values.cast(pl.Float64)


def _ends_the_rows(sample: Subsample, name: str) -> bool:
    """Whether the date all but is the target. A series that drifts is not so tidy."""
    dates, skill = sample.codes[name], sample.skill_alone(name)
    truth, dates = sample.truth[dates > 0], dates[dates > 0]
    if skill < _TELLING or len(truth) < FEWEST_ROWS or not np.ptp(truth):
        return False
    if not sample.classes:
        ranks = pl.DataFrame(
            {"date": dates, "truth": truth, "row": sample.rows[sample.codes[name] > 0]}
        )
        with_target, with_order = (
            abs(ranks.select(pl.corr("date", other, method="spearman")).item())
            for other in ("truth", "row")
        )
        return bool(with_target >= _IN_STEP and with_order < _ALWAYS)
    # The latest rows are those still open, and one cut in time parts them from the rest.
    order = np.argsort(dates, kind="stable")
    latest = truth[dates >= np.quantile(dates, 1 - _LATEST, method="lower")].astype(np.intp)
    if np.bincount(latest).max() < _ONE_CLASS * len(latest):
        return False
    is_open = (truth[order] == np.bincount(latest).argmax()).astype(np.float64)
    before = np.arange(1, len(order))
    excess = np.cumsum(is_open - is_open.mean())[:-1]
    explained = excess**2 / (before * (len(order) - before)) / is_open.var()
    return bool(explained[np.diff(dates[order]) > 0].max(initial=0) >= _TELLING)
