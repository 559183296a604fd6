"""The signs that tell a patient, a customer or a speaker from a category or an amount."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from heldout.checks.evidence import Entity
from heldout.checks.suggestions import SURE_SIGNS
from heldout.core.arrays import Array, Integers
from heldout.data.dataset import Dataset
from heldout.data.keys import key_columns
from heldout.files.text import words_of
from heldout.stats.codes import sorted_codes

_FEWEST_CROSSED, _OFF_THE_MIX = 4, 0.12
FEWEST_LEVELS, _MANY_LEVELS, _VERY_MANY_LEVELS = 8, 30, 100
# Shares of the rows: in different values, in values that repeat, and in the commonest value.
_MOST_DISTINCT, _FEWEST_REPEATED, _SPARSE, _LARGEST = 0.9, 0.2, 0.5, 0.25
_ADJACENT, _EVEN = 0.8, 0.75
_PAIRS, _MOST_COLUMNS = 1_000, 100
_CONSTANT, _FIXED = 0.9, 0.98  # how often two cells agree: any two, and two of one value
_MOST_TRAIT_SIGNS, _STEADY = 4, (0.5, 0.85)
_SMOOTH = (0.4, 0.6)  # the range of the correlation between neighbouring values that marks amounts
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


def by_itself(dataset: Dataset, series: pl.Series) -> Entity | None:
    """Count the signs that a column shows by itself."""
    name, rows = series.name, dataset.distinct_rows
    head = series.head(_PAIRS)
    whole = series.dtype.is_numeric() and not np.any(np.modf(head.to_numpy())[0] > 0)
    if not (whole or series.dtype == pl.String):
        return None
    if not _FEWEST_CROSSED <= series.n_unique() <= _MOST_DISTINCT * len(series):
        return None
    labels = sorted_codes(series)
    filled = rows[labels[rows] > 0]
    own = labels[filled]
    sizes = np.bincount(own)
    used = sizes[sizes > 0]
    repeated = used[used > 1].sum() / max(1, len(rows))
    if len(used) < _FEWEST_CROSSED or repeated < _FEWEST_REPEATED:
        return None
    even = len(own) ** 2 / (used @ used) >= _EVEN * len(used)
    crossed = bool(
        even and len(used) < _VERY_MANY_LEVELS and _has_all_classes(dataset, own, filled)
    )
    words = set(words_of(name))
    is_category = bool(words & _CATEGORY_WORDS)
    named = bool(words & _ENTITY_WORDS) and not is_category
    is_few = len(used) < FEWEST_LEVELS or used.max() > _LARGEST * len(rows)
    if is_few and not (crossed or (even and named and words - {"id"} & _ENTITY_WORDS)):
        return None
    adjacent = np.count_nonzero(own[1:] == own[:-1]) >= _ADJACENT * (len(own) - len(used))
    many = len(used) >= max(_MANY_LEVELS, (len(own) / 10) ** 0.5)
    serial = not whole and head.str.contains(r"^\S*\d\S*$").all()
    is_amount = whole and not named and _is_amount(own, dataset.target.values[filled], sizes)
    signs = sum(
        map(int, [adjacent, even, many, serial, even and many and len(used) >= _VERY_MANY_LEVELS])
    )
    signs += 2 * named - is_category - 2 * is_amount
    example = None if name in dataset.frame else str(series[int(filled[0])])
    sparse = bool(repeated < _SPARSE and (example or not named))
    entity = Entity(name, series.count(), int(labels.max()), signs, sparse, is_category)
    return replace(entity, example=example, crossed=crossed, adjacent=bool(adjacent))


def _has_all_classes(dataset: Dataset, labels: Integers, rows: Integers) -> bool:
    """Whether each value has about the table's mix of classes, and so says little by itself."""
    if not (size := len(dataset.target.classes)):
        return False
    cells = labels * size + dataset.target.values[rows]
    table = np.bincount(cells, minlength=(labels.max() + 1) * size).reshape(-1, size)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    by_chance = min(np.sqrt(expected / (2 * np.pi)).sum(), _OFF_THE_MIX * len(rows))
    return bool(np.abs(table - expected).sum() / 2 <= by_chance + _OFF_THE_MIX * len(rows))


def with_traits(dataset: Dataset, entity: Entity, series: pl.Series, seed: int) -> Entity:
    """Add the signs in other columns: fixed for each value, like sex, or steady, like a voice."""
    random, rows = np.random.default_rng(seed), dataset.distinct_rows
    labels = sorted_codes(series)
    # Sorting only the rows of a few values keeps this quick on large tables.
    kept = random.random(int(labels.max()) + 1) < 50 * _PAIRS / len(rows)
    kept[labels[random.choice(rows, _MANY_LEVELS)]], kept[0] = True, False
    order = random.permutation(rows[kept[labels[rows]]])[: 100 * _PAIRS]
    order = order[np.argsort(labels[order], kind="stable")]
    pairs = random.permutation(np.flatnonzero(np.diff(labels[order]) == 0))[:_PAIRS]
    own = key_columns(entity.column, dataset.frame.columns)
    others = [name for name in dataset.inputs if name not in own][:_MOST_COLUMNS]
    if len(pairs) < FEWEST_LEVELS or not others:
        return replace(entity, crossed=False)
    triples = np.stack([order[pairs], order[pairs + 1], random.permutation(order[pairs + 1])])
    fixed, varied = [], 0
    spreads = []  # of each measurement within a value, as a share of all of it
    for cells in dataset.frame[others][triples.ravel()]:
        column = sorted_codes(cells) if cells.dtype.is_numeric() else cells.hash().to_numpy()
        one, same, other = column.reshape(3, -1)
        if np.mean(one == other) >= _CONSTANT:
            continue
        varied += 1
        if np.mean(one == same) >= _FIXED:
            fixed.append(cells.name)
        elif cells.dtype.is_numeric():
            spreads.append(((one - same) ** 2).mean() / ((one - other) ** 2).mean())
    steady, leaning = (sum(spread < limit for spread in spreads) for limit in _STEADY)
    recognisable = steady >= 2 and steady + len(fixed) >= varied / 2
    # Few values fix many a category, without naming anyone.
    traits = len(fixed) * (entity.values >= FEWEST_LEVELS) + 2 * recognisable
    signs = entity.signs + min(_MOST_TRAIT_SIGNS, traits)
    if entity.example and dataset.frame[own[0]].n_unique() < _SPARSE * len(rows):
        signs = min(signs, SURE_SIGNS - 1)  # a piece of a category is only a broader category
    crossed = entity.crossed and bool(leaning + len(fixed) >= 2)
    return replace(entity, signs=int(signs), fixed=tuple(fixed), crossed=crossed)


def _is_amount(labels: Integers, y: Array, sizes: Integers) -> bool:
    """Whether neighbouring values behave alike, as ages do and customer numbers do not."""
    used = sizes > 0
    means = np.bincount(labels, y)[used] / sizes[used]
    smooth = np.clip(2.5 / np.sqrt(len(means)), *_SMOOTH)
    for series in (means, np.log(sizes[used])):
        centred = series - series.mean()
        if centred[1:] @ centred[:-1] > max(smooth * centred @ centred, 1e-9):
            return True
    return False
