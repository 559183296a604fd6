"""Columns that name a repeated entity, and what a random split over it overstates."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from heldout.checks.entity_signs import FEWEST_LEVELS, by_itself, with_traits
from heldout.checks.evidence import Entity
from heldout.checks.id_pieces import piece_keys
from heldout.checks.prices import Price
from heldout.checks.quick_model import fitter, split_cost
from heldout.checks.subsample import subsample
from heldout.checks.suggestions import SURE_SIGNS
from heldout.core.arrays import Integers
from heldout.data.dataset import Dataset
from heldout.data.groups import distinct_pairs
from heldout.data.words import is_spaced_prose
from heldout.stats.codes import group_labels, linked

_STUDIED = 8
_NESTED = 1.15  # pairs of an outer and an inner value, for each inner one


class Candidate(NamedTuple):
    """A column or a piece of one, and the label that it gives each row."""

    entity: Entity
    labels: Integers

    def holds(self, other: Candidate) -> bool:
        """Whether nearly all of the other's values lie within one of these each."""
        if self.entity.values * _NESTED > other.entity.values:
            return False
        return distinct_pairs(self.labels, other.labels) <= _NESTED * int(other.labels.max())


def candidates(dataset: Dataset, columns: Sequence[str], seed: int) -> list[Candidate]:
    """The columns and pieces of ids whose values repeat, those with the most signs first."""

    def likeliest(entity: Entity) -> tuple[int, int]:
        return -entity.signs, -entity.values

    keys = dataset.frame[list(columns)].to_dict()
    texts = [name for name in columns if keys[name].dtype == pl.String]
    texts = [name for name in texts if not is_spaced_prose(keys[name])]
    for name in sorted(texts, key=lambda name: name not in dataset.ids)[:_STUDIED]:
        keys |= {piece.name: piece for piece in piece_keys(keys[name]) if piece.name not in keys}
    plausible = sorted(filter(None, (by_itself(dataset, s) for s in keys.values())), key=likeliest)
    studied = (with_traits(dataset, it, keys[it.column], seed) for it in plausible[:_STUDIED])
    likely = [e for e in studied if e.crossed or e.values >= FEWEST_LEVELS or e.signs >= SURE_SIGNS]
    return [Candidate(it, group_labels(keys[it.column])) for it in sorted(likely, key=likeliest)]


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
    mixed = sample.folds_keeping(linked(inner, dataset.copies))
    loose = fitter(sample, mixed, name if name in features else None)
    strict = fitter(sample, sample.folds)
    # An amount may still say something about unseen values; a name cannot.
    is_serial = entity.adjacent and entity.signs >= SURE_SIGNS
    is_name = name not in features or sample.is_text(name) or is_serial
    others = tuple(other for other in features if other != name)
    columns = others if is_name else tuple(features)
    cost, scores = split_cost(sample, columns, loose, strict, "group")
    recognised = cost
    if cost and entity.crossed and name in features:
        recognised, _ = split_cost(sample, others, fitter(sample, mixed), strict, "group")
    error = sample.shared_within_units(sample.y - strict(columns).prediction)
    entity = replace(
        entity, shared_target=shared, shared_error=error, cost=cost, recognised_cost=recognised
    )
    return entity, scores and replace(scores, column=name)
