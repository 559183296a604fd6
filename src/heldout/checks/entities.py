"""Columns that name a repeated patient, customer or speaker, and not a category or an amount."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from heldout.checks.evidence import Entity
from heldout.checks.id_pieces import piece_keys
from heldout.checks.prices import Price
from heldout.checks.quick_model import QuickFit, fit, split_cost
from heldout.checks.subsample import subsample
from heldout.checks.suggestions import SURE_SIGNS
from heldout.core.arrays import Array, Integers
from heldout.data.dataset import Dataset
from heldout.data.keys import key_columns
from heldout.data.words import is_prose
from heldout.files.text import words_of
from heldout.stats.codes import group_labels, linked, sorted_codes

_FEWEST_CROSSED, _OFF_THE_MIX, _NESTED = 4, 0.06, 1.05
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


class Candidate(NamedTuple):
    """A column or a piece of one, and the label that it gives each row."""

    entity: Entity
    labels: Integers

    def holds(self, other: "Candidate") -> bool:
        """Whether nearly all of the other's values lie within one of these each."""
        if self.entity.values * _NESTED > other.entity.values:
            return False
        return distinct_pairs(self.labels, other.labels) <= _NESTED * int(other.labels.max())


def distinct_pairs(one: Integers, other: Integers) -> int:
    return pl.Series(one * (other.max() + 1) + other).n_unique()


def candidates(dataset: Dataset, columns: Sequence[str], seed: int) -> list[Candidate]:
    """The columns and pieces of ids whose values repeat, those with the most signs first."""

    def likeliest(entity: Entity) -> tuple[int, int]:
        return -entity.signs, -entity.values

    keys = dataset.frame[list(columns)].to_dict()
    texts = [name for name in columns if keys[name].dtype == pl.String and not is_prose(keys[name])]
    for name in sorted(texts, key=lambda name: name not in dataset.ids)[:_STUDIED]:
        keys |= {piece.name: piece for piece in piece_keys(keys[name]) if piece.name not in keys}
    plausible = sorted(filter(None, (_by_itself(dataset, s) for s in keys.values())), key=likeliest)
    studied = (_with_traits(dataset, it, keys[it.column], seed) for it in plausible[:_STUDIED])
    return [Candidate(it, group_labels(keys[it.column])) for it in sorted(studied, key=likeliest)]


def priced(
    dataset: Dataset, candidate: Candidate, seed: int, least: float, inner: Integers | None = None
) -> tuple[Entity, Price | None] | None:
    """With what a split at random, or by an `inner` entity, overstates.

    None if that could not reach `least`.
    """
    entity, name = candidate.entity, candidate.entity.column
    features = [other for other in dataset.features if other != dataset.roles.time]
    sample = subsample(dataset, features + [name] * (name in dataset.frame), seed, candidate.labels)
    if sample is None:
        return None
    if (shared := sample.shared_within_units(sample.y)) < least and least and not entity.crossed:
        return None
    whole, grouped = linked(inner, dataset.copies), []
    mixed = sample.folds_by(None if whole is None else whole[sample.rows])

    def fits(names: list[str]) -> tuple[QuickFit, QuickFit]:
        grouped.append(fit(sample, names, sample.folds))
        shuffled = fit(sample, names, mixed, name if name in features else None)
        return shuffled, grouped[-1]

    # An amount may still say something about unseen values; a name cannot.
    is_serial = entity.adjacent and entity.signs >= SURE_SIGNS
    is_name = name not in features or sample.is_text(name) or is_serial
    columns = [other for other in features if other != name or not is_name]
    cost, scores = split_cost(sample, columns, fits, "group")
    recognised = cost
    if cost and entity.crossed and name in features:
        others = [other for other in features if other != name]
        recognised = split_cost(
            sample, others, lambda n: (fit(sample, n, mixed), fit(sample, n, sample.folds)), "group"
        )[0]
    error = sample.shared_within_units(sample.y - grouped[0].prediction)
    entity = replace(entity, shared_target=shared, shared_error=error, cost=cost)
    entity = replace(entity, recognised_cost=recognised)
    return entity, scores and replace(scores, column=name)


def _by_itself(dataset: Dataset, series: pl.Series) -> Entity | None:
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
    is_few = len(used) < _FEWEST_LEVELS or used.max() > _LARGEST * len(rows)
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
    sparse = bool(repeated < _SPARSE and not named)
    example = None if name in dataset.frame else str(series[int(filled[0])])
    entity = Entity(name, series.count(), int(labels.max()), signs, sparse, is_category)
    return replace(entity, example=example, crossed=crossed, adjacent=bool(adjacent))


def _has_all_classes(dataset: Dataset, labels: Integers, rows: Integers) -> bool:
    """Whether each value has the table's own mix of classes, and so says nothing by itself."""
    if not (size := len(dataset.target.classes)):
        return False
    cells = labels * size + dataset.target.values[rows]
    table = np.bincount(cells, minlength=(labels.max() + 1) * size).reshape(-1, size)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    return bool(np.abs(table - expected).sum() / 2 <= _OFF_THE_MIX * len(rows))


def _with_traits(dataset: Dataset, entity: Entity, series: pl.Series, seed: int) -> Entity:
    """Add the signs in other columns: fixed for each value, like sex, or steady, like a voice."""
    random, rows = np.random.default_rng(seed), dataset.distinct_rows
    labels = sorted_codes(series)
    # Sorting only the rows of a few values keeps this quick on large tables.
    kept = random.random(labels.max() + 1) < 50 * _PAIRS / len(rows)
    kept[labels[random.choice(rows, _MANY_LEVELS)]], kept[0] = True, False
    order = random.permutation(rows[kept[labels[rows]]])[: 100 * _PAIRS]
    order = order[np.argsort(labels[order], kind="stable")]
    pairs = random.permutation(np.flatnonzero(np.diff(labels[order]) == 0))[:_PAIRS]
    own = key_columns(entity.column, dataset.frame.columns)
    others = [name for name in dataset.inputs if name not in own][:_MOST_COLUMNS]
    if len(pairs) < _FEWEST_LEVELS or not others:
        return entity
    triples = np.stack([order[pairs], order[pairs + 1], random.permutation(order[pairs + 1])])
    fixed, steady, varied = [], 0, 0
    for cells in dataset.frame[others][triples.ravel()]:
        column = sorted_codes(cells) if cells.dtype.is_numeric() else cells.hash().to_numpy()
        one, same, other = column.reshape(3, -1)
        if np.mean(one == other) >= _CONSTANT:
            continue
        varied += 1
        if np.mean(one == same) >= _FIXED:
            fixed.append(cells.name)
        elif cells.dtype.is_numeric():
            steady += bool(((one - same) ** 2).mean() < ((one - other) ** 2).mean() / 2)
    recognisable = steady >= 2 and steady + len(fixed) >= varied / 2
    # Few values fix many a category, without naming anyone.
    traits = len(fixed) * (entity.values >= _FEWEST_LEVELS) + 2 * recognisable
    signs = entity.signs + min(_MOST_TRAIT_SIGNS, traits)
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
