"""Rows that SMOTE or its kin made up before the table was saved.

Such a row lies on the line between two rows of its class, and may hold fractions in columns that
are otherwise whole or rounded. A class that was left alone shows how often that happens anyway.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from heldout.checks.collinear import all_between, are_new, offsets_of, points_of
from heldout.checks.evidence import MadeUpRows
from heldout.checks.prices import Price, TwoScores
from heldout.checks.quick_model import fit, score
from heldout.checks.subsample import subsample
from heldout.core.arrays import Integers, Mask
from heldout.data.dataset import Dataset
from heldout.stats.codes import rows_by_code

_FEWEST_ROWS, _MOST_CLASSES, _MOST_COLUMNS, _GLANCE = 30, 20, 24, 5_000
_PROBES = 100
_SEARCHED = 40_000  # rows of a class, beyond which they are not told apart
# How far off the line a row may lie, as a share of its length, and the columns that this takes.
_TOLERANCES = {1e-6: 2, 1e-3: 3, 0.02: 4, 0.06: 6}
_EXACT, _MORE = 1e-3, 1.25  # a looser tolerance must show so many times the rows
_COMMON, _RARE, _TIMES = 0.2, 0.02, 8  # a sign's share: in the class; elsewhere; their ratio
_DECIMALS, _ALL_BUT, _TELLING_COLUMNS = (0, 3), 0.9, 3
_FEWEST_REAL, _REAL = 5, 0.002  # rows of the class, and their share
_GROWN = 0.25  # of the largest class: oversampling leaves none much smaller


def measure(dataset: Dataset, seed: int) -> tuple[MadeUpRows, Mask] | None:
    """The evidence, and the rows that are known to be made up."""
    target, rows = dataset.target, replace(dataset, parts=None).distinct_rows
    numeric = [name for name in dataset.features if dataset.frame[name].dtype.is_numeric()]
    if not target.classes or len(numeric) < 2 or not len(rows):
        return None
    members = {code: rows[at] for code, at in rows_by_code(target.values[rows]).items()}
    least = max(_FEWEST_ROWS, _GROWN * max(map(len, members.values())))
    members = {code: rows for code, rows in members.items() if len(rows) >= least}
    if not 2 <= len(members) <= _MOST_CLASSES:
        return None
    random, frame = np.random.default_rng(seed), dataset.frame[numeric]
    glances = {code: random.permutation(rows)[:_GLANCE] for code, rows in members.items()}
    by_fractions = _with_fractions(frame, glances)
    tolerance, on_lines = _on_lines(frame, glances)
    exact = tolerance <= _EXACT
    made_up, estimate = np.zeros(frame.height, bool), 0.0
    is_whole = True
    for code in sorted({*on_lines, *by_fractions}):
        own, columns = members[code], by_fractions.get(code, {})
        for name, decimals in columns.items():
            made_up[own] |= _is_fraction(frame[name].gather(own), decimals)
        is_searched = code in on_lines and len(own) <= _SEARCHED
        if is_searched:
            left = own[~made_up[own]]
            made_up[left] = all_between(points_of(frame, left, glances), tolerance)
        is_whole &= (is_searched and exact) or len(columns) >= _TELLING_COLUMNS
        is_whole &= bool(np.sum(~made_up[own]) >= max(_FEWEST_REAL, _REAL * len(own)))
        estimate += max(int(made_up[own].sum()), on_lines.get(code, 0) * len(own))
    if not estimate:
        return None
    if dataset.copies is not None:
        made_up = np.isin(dataset.copies, dataset.copies[made_up])
    classes = tuple(target.classes[code] for code in sorted({*on_lines, *by_fractions}))
    rows_found = int(made_up.sum()) if is_whole else round(estimate)
    return MadeUpRows(rows_found, frame.height, classes, is_whole), made_up


def price(dataset: Dataset, real: Dataset, seed: int) -> Price | None:
    scores = []
    for rows in (dataset, real):
        if (sample := subsample(rows, rows.features, seed, rows.copies)) is None:
            return None
        scores.append(score(fit(sample, rows.features, sample.folds)))
    (metric, leaky), (_, honest) = scores
    return None if leaky is None or honest is None else TwoScores(metric, leaky, honest, "made_up")


def _stand_out(shares: dict[int, float]) -> dict[int, float]:
    """The classes in which a sign is common, if there is one in which it is rare."""
    usual = min(shares.values())
    common = max(_COMMON, _TIMES * usual)
    return {code: share for code, share in shares.items() if usual <= _RARE and share >= common}


def _with_fractions(frame: pl.DataFrame, members: dict[int, Integers]) -> dict[int, dict[str, int]]:
    """For each class with two or more, the columns that only others round, and their decimals."""
    columns: dict[int, dict[str, int]] = {}
    for series in frame.select(pl.selectors.float())[:, :_MOST_COLUMNS]:
        cells = {code: series.gather(rows) for code, rows in members.items()}
        for decimals in _DECIMALS:
            shares = {
                code: float(_is_fraction(own, decimals).mean()) for code, own in cells.items()
            }
            # An amount that is 0 throughout one class is not rounded there.
            rounded = cells[min(shares, key=shares.__getitem__)]
            if rounded.unique_counts().to_numpy().max() <= _ALL_BUT * len(rounded):
                for code in (c for c in _stand_out(shares) if _are_blends(cells[c], decimals)):
                    columns.setdefault(code, {}).setdefault(series.name, decimals)
    return {code: names for code, names in columns.items() if len(names) > 1}


def _are_blends(series: pl.Series, decimals: int) -> bool:
    """Whether the fractions lie among the rounded values. Those of small amounts lie below."""
    values, is_fraction = series.to_numpy(), _is_fraction(series, decimals)
    rounded = values[~is_fraction & np.isfinite(values) & (values == values.round(decimals))]
    inside = (values > rounded.min(initial=np.inf)) & (values < rounded.max(initial=-np.inf))
    return bool(inside[is_fraction].mean() >= _ALL_BUT)


def _is_fraction(series: pl.Series, decimals: int) -> Mask:
    """A rare value with more than so many decimals. A mean that fills gaps is not rare."""
    value = pl.first().cast(pl.Float64) * 10**decimals
    is_long = (value - value.round()).abs() > 1e-6 * value.abs() + 1e-9
    is_rare = pl.len().over(pl.first()) <= max(1, _RARE * len(series))
    return np.asarray(series.to_frame().select((is_long & is_rare).fill_null(False))[:, 0])


def _on_lines(frame: pl.DataFrame, members: dict[int, Integers]) -> tuple[float, dict[int, float]]:
    """The tightest tolerance that shows most of it, and the share of each class on lines."""
    points = {code: points_of(frame, rows, members) for code, rows in members.items()}
    width = next(iter(points.values())).shape[1]
    tolerances = [tolerance for tolerance, needs in _TOLERANCES.items() if width >= needs]
    best: tuple[float, dict[int, float]] = (np.inf, {})
    offsets = {code: offsets_of(x, x[:_PROBES]) for code, x in points.items() if tolerances}
    for tolerance in tolerances:
        shares = {code: float(np.mean(off <= tolerance)) for code, off in offsets.items()}
        # An exact line through many columns needs no other class to compare with.
        is_plain = tolerance == min(_TOLERANCES) and width >= max(_TOLERANCES.values())
        plain = {
            c: share for c, share in shares.items() if is_plain and _COMMON <= share < _ALL_BUT
        }
        shares = _stand_out(shares) | plain
        # Values on a coarse grid line up just as often once each column is shuffled.
        for code, share in list(shares.items()):
            x = np.random.default_rng(0).permuted(points[code], axis=0)
            by_chance = np.mean(offsets_of(x, x[:_PROBES]) <= tolerance) > share / _TIMES
            if by_chance or (
                tolerance <= _EXACT and not are_new(points[code], offsets[code] <= tolerance)
            ):
                del shares[code]
        if sum(shares.values()) > _MORE * sum(best[1].values()):
            best = tolerance, shares
    return best
