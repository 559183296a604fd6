"""The signs that tell a repeated entity from an ordinary category or an amount."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from heldout.checks.columns import codes
from heldout.checks.table import AuditedTable
from heldout.core.arrays import Array, Integers
from heldout.files.text import words_of

_FEWEST_LEVELS, _MANY_LEVELS = 8, 30
_PAIRS, _MOST_COLUMNS = 1_000, 100
_ENTITY_WORDS = {
    *("id", "uid", "uuid", "pid", "subject", "subj", "patient", "participant", "person"),
    *("individual", "respondent", "customer", "client", "user", "account", "member", "speaker"),
    *("writer", "author", "rater", "student", "child", "household", "animal", "player"),
    *("driver", "device", "session", "firm"),
}
_CATEGORY_WORDS = {
    *("zip", "zipcode", "postcode", "postal", "neighborhood", "neighbourhood", "district"),
    *("city", "town", "region", "area", "job", "occupation", "category", "type", "class"),
    *("brand", "model", "age", "year", "month", "week", "day", "hour", "count", "segment"),
}


@dataclass(frozen=True)
class Candidate:
    """A column whose values repeat."""

    name: str
    labels: Integers
    signs: int
    sparse: bool  # most rows have a value to themselves
    ordinary: bool  # named like a category
    fixed: tuple[str, ...] = ()  # columns that never vary within one of its values


def candidate(table: AuditedTable, name: str) -> Candidate | None:
    """Count the signs that a column shows by itself."""
    series, rows = table.frame[name], table.distinct_rows
    head = series.head(_PAIRS)
    whole = series.dtype.is_numeric() and not np.any(np.modf(head.to_numpy())[0] > 0)
    if not (whole or series.dtype == pl.String):
        return None
    if not _FEWEST_LEVELS <= series.n_unique() <= 0.9 * len(series):
        return None
    labels = codes(series)
    filled = rows[labels[rows] > 0]
    own = labels[filled]
    sizes = np.bincount(own)
    used = sizes[sizes > 0]
    repeated = used[used > 1].sum() / max(1, len(rows))
    if len(used) < _FEWEST_LEVELS or repeated < 0.2 or used.max() > len(rows) / 4:
        return None
    words = set(words_of(name))
    ordinary = bool(words & _CATEGORY_WORDS)
    named = bool(words & _ENTITY_WORDS) and not ordinary
    adjacent = np.count_nonzero(own[1:] == own[:-1]) >= 0.8 * (len(own) - len(used))
    even = len(own) ** 2 / (used @ used) >= 0.75 * len(used)
    many = len(used) >= _MANY_LEVELS and len(used) ** 2 >= len(own) / 10
    serial = not whole and bool(head.str.contains(r"^\S*\d\S*$").all())
    signs = 2 * named + int(adjacent) + int(even) + many + serial - ordinary
    signs += int(even and many and len(used) >= 100)
    if whole and not named and _is_amount(own, table.target.values[filled], sizes):
        signs -= 2
    return Candidate(name, labels, signs, bool(repeated < 0.5 and not named), ordinary)


def with_attributes(table: AuditedTable, made: Candidate) -> Candidate:
    """Add the signs in other columns: fixed for each value, like sex, or steady, like a voice."""
    random = np.random.default_rng(table.seed)
    rows = table.distinct_rows
    # Sorting only the rows of a few values keeps this quick on large tables.
    kept = random.random(made.labels.max() + 1) < 50 * _PAIRS / len(rows)
    kept[made.labels[random.choice(rows, _MANY_LEVELS)]], kept[0] = True, False
    order = random.permutation(rows[kept[made.labels[rows]]])[: 100 * _PAIRS]
    order = order[np.argsort(made.labels[order], kind="stable")]
    pairs = random.permutation(np.flatnonzero(np.diff(made.labels[order]) == 0))[:_PAIRS]
    if len(pairs) < _FEWEST_LEVELS:
        return made
    triples = np.stack([order[pairs], order[pairs + 1], random.permutation(order[pairs + 1])])
    alike = np.mean(made.labels[triples[0]] == made.labels[triples[2]])
    fixed, steady, varied = [], 0, 0
    others = [name for name in table.frame.columns if name != made.name][:_MOST_COLUMNS]
    for series in table.frame[others][triples.ravel()] if others else ():
        column = codes(series) if series.dtype.is_numeric() else series.hash().to_numpy()
        one, same, other = column.reshape(3, -1)
        chance = np.mean(one == other)
        # A second spelling of a category, such as its code, is not an attribute of it.
        renamed = (
            chance == alike and made.labels.max() < _MANY_LEVELS and not series.dtype.is_float()
        )
        if chance >= 0.9 or renamed:
            continue
        varied += 1
        if np.mean(one != same) <= 0.02:
            fixed.append(series.name)
        elif series.dtype.is_numeric():
            steady += bool(((one - same) ** 2).mean() < ((one - other) ** 2).mean() / 2)
    one, same, other = table.target.values[triples]
    labelled = np.mean(one != same) <= 0.05 * np.mean(one != other)
    recognisable = steady >= 2 and steady + len(fixed) >= varied / 2
    signs = min(4, len(fixed) + int(labelled) + 2 * recognisable)
    return replace(made, signs=made.signs + signs, fixed=tuple(fixed))


def _is_amount(labels: Integers, y: Array, sizes: Integers) -> bool:
    """Whether neighbouring values behave alike, as ages do and customer numbers do not."""
    used = sizes > 0
    means = np.bincount(labels, y)[used] / sizes[used]
    smooth = min(0.6, max(0.4, 2.5 / np.sqrt(len(means))))
    for series in (means, np.log(sizes[used])):
        centred = series - series.mean()
        if centred[1:] @ centred[:-1] > max(smooth * centred @ centred, 1e-9):
            return True
    return False
