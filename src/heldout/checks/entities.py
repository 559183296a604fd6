"""Columns that name a repeated patient, customer or speaker, and not a category or an amount."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from heldout.checks.evidence import Entity
from heldout.checks.prices import Price
from heldout.checks.quick_model import QuickFit, fit, split_cost
from heldout.checks.subsample import subsample
from heldout.core.arrays import Array, Integers
from heldout.data.dataset import Dataset
from heldout.files.text import words_of
from heldout.stats.codes import group_labels, sorted_codes

_FEWEST_LEVELS, _MANY_LEVELS, _VERY_MANY_LEVELS = 8, 30, 100
# Shares of the rows: in different values, in values that repeat, and in the commonest value.
_MOST_DISTINCT, _FEWEST_REPEATED, _SPARSE, _LARGEST = 0.9, 0.2, 0.5, 0.25
_ADJACENT, _EVEN = 0.8, 0.75
_STUDIED, _PAIRS, _MOST_COLUMNS = 8, 1_000, 100
_CONSTANT, _FIXED = 0.9, 0.98  # how often two cells agree: any two, and two of one value
_MOST_TRAIT_SIGNS = 4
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


def candidates(dataset: Dataset, columns: Sequence[str], seed: int) -> list[Entity]:
    """The columns whose values repeat, those with the most signs first."""

    def likeliest(entity: Entity) -> tuple[int, int]:
        return -entity.signs, -entity.values

    plausible = sorted(filter(None, (_by_itself(dataset, name) for name in columns)), key=likeliest)
    return sorted(
        (_with_traits(dataset, entity, seed) for entity in plausible[:_STUDIED]), key=likeliest
    )


def priced(
    dataset: Dataset, entity: Entity, seed: int, least: float
) -> tuple[Entity, Price | None] | None:
    """With what a random split overstates, or None if that could not reach `least`."""
    name = entity.column
    features = [other for other in dataset.features if other != dataset.roles.time]
    sample = subsample(dataset, [*features, name], seed, group_labels(dataset.frame[name]))
    if sample is None or ((shared := sample.shared_within_units(sample.y)) < least and least):
        return None
    copies, grouped = None if dataset.copies is None else dataset.copies[sample.rows], []

    def fits(names: list[str]) -> tuple[QuickFit, QuickFit]:
        grouped.append(fit(sample, names, sample.folds))
        shuffled = fit(sample, names, sample.folds_by(copies), name if name in features else None)
        return shuffled, grouped[-1]

    # A number may still say something about unseen values; a name cannot.
    columns = [other for other in features if other != name or not sample.is_text(name)]
    cost, scores = split_cost(sample, columns, fits, "group")
    error = sample.shared_within_units(sample.y - grouped[0].prediction)
    entity = replace(entity, shared_target=shared, shared_error=error, cost=cost)
    return entity, scores and replace(scores, column=name)


def _by_itself(dataset: Dataset, name: str) -> Entity | None:
    """Count the signs that a column shows by itself."""
    series, rows = dataset.frame[name], dataset.distinct_rows
    head = series.head(_PAIRS)
    whole = series.dtype.is_numeric() and not np.any(np.modf(head.to_numpy())[0] > 0)
    if not (whole or series.dtype == pl.String):
        return None
    if not _FEWEST_LEVELS <= series.n_unique() <= _MOST_DISTINCT * len(series):
        return None
    labels = sorted_codes(series)
    filled = rows[labels[rows] > 0]
    own = labels[filled]
    sizes = np.bincount(own)
    used = sizes[sizes > 0]
    repeated = used[used > 1].sum() / max(1, len(rows))
    if (
        len(used) < _FEWEST_LEVELS
        or repeated < _FEWEST_REPEATED
        or used.max() > _LARGEST * len(rows)
    ):
        return None
    words = set(words_of(name))
    is_category = bool(words & _CATEGORY_WORDS)
    named = bool(words & _ENTITY_WORDS) and not is_category
    adjacent = np.count_nonzero(own[1:] == own[:-1]) >= _ADJACENT * (len(own) - len(used))
    even = len(own) ** 2 / (used @ used) >= _EVEN * len(used)
    many = len(used) >= max(_MANY_LEVELS, (len(own) / 10) ** 0.5)
    serial = not whole and head.str.contains(r"^\S*\d\S*$").all()
    is_amount = whole and not named and _is_amount(own, dataset.target.values[filled], sizes)
    signs = sum(
        map(int, [adjacent, even, many, serial, even and many and len(used) >= _VERY_MANY_LEVELS])
    )
    signs += 2 * named - is_category - 2 * is_amount
    sparse = bool(repeated < _SPARSE and not named)
    return Entity(name, series.count(), int(labels.max()), signs, sparse, is_category)


def _with_traits(dataset: Dataset, entity: Entity, seed: int) -> Entity:
    """Add the signs in other columns: fixed for each value, like sex, or steady, like a voice."""
    random, rows = np.random.default_rng(seed), dataset.distinct_rows
    labels = sorted_codes(dataset.frame[entity.column])
    # Sorting only the rows of a few values keeps this quick on large tables.
    kept = random.random(labels.max() + 1) < 50 * _PAIRS / len(rows)
    kept[labels[random.choice(rows, _MANY_LEVELS)]], kept[0] = True, False
    order = random.permutation(rows[kept[labels[rows]]])[: 100 * _PAIRS]
    order = order[np.argsort(labels[order], kind="stable")]
    pairs = random.permutation(np.flatnonzero(np.diff(labels[order]) == 0))[:_PAIRS]
    others = [name for name in dataset.inputs if name != entity.column][:_MOST_COLUMNS]
    if len(pairs) < _FEWEST_LEVELS or not others:
        return entity
    triples = np.stack([order[pairs], order[pairs + 1], random.permutation(order[pairs + 1])])
    fixed, steady, varied = [], 0, 0
    for series in dataset.frame[others][triples.ravel()]:
        column = sorted_codes(series) if series.dtype.is_numeric() else series.hash().to_numpy()
        one, same, other = column.reshape(3, -1)
        if np.mean(one == other) >= _CONSTANT:
            continue
        varied += 1
        if np.mean(one == same) >= _FIXED:
            fixed.append(series.name)
        elif series.dtype.is_numeric():
            steady += bool(((one - same) ** 2).mean() < ((one - other) ** 2).mean() / 2)
    recognisable = steady >= 2 and steady + len(fixed) >= varied / 2
    signs = entity.signs + min(_MOST_TRAIT_SIGNS, len(fixed) + 2 * recognisable)
    return replace(entity, signs=signs, fixed=tuple(fixed))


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
