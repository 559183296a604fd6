"""A long column of few labels as small integers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.limits import MAX_CLASSES
from heldout.core.wording import option, quoted
from heldout.files.labels import TRUTH_VALUES, label_text
from heldout.stats.chunks import WIDE_CHUNK, in_chunks, tally

_GLANCE = 4_000


@dataclass(frozen=True)
class Labels:
    """A column without missing values: the `texts` of the `used` places, and each row's place."""

    name: str
    texts: Sequence[str]
    used: Sequence[int]
    places: Array

    @classmethod
    def of(cls, series: pl.Series) -> "Labels":
        """Refuses more different values than there may be classes."""
        kind = series.dtype
        if kind.is_integer() or kind == pl.Boolean:
            places = np.empty(len(series), np.uint8)
            top = max(in_chunks(partial(_narrow, series, places), len(series), WIDE_CHUNK))
            if top < 128:  # these are their own places
                used = _used(places, top)
                texts = [str(at) if kind.is_integer() else ("false", "true")[at] for at in used]
                return cls(series.name, texts, used, places)
        values, places = _looked_up(series)
        if len(values) > MAX_CLASSES:
            raise too_many(series, len(values))
        return cls(series.name, label_text(values).to_list(), range(len(values)), places)

    @property
    def classes(self) -> set[str]:
        return set(self.texts)

    def as_bits(self) -> "Labels":
        """With false and true spelt 0 and 1."""
        texts = [TRUTH_VALUES.get(text, text) for text in self.texts]
        return Labels(self.name, texts, self.used, self.places)

    def codes(self, classes: Sequence[str]) -> Array:
        """Each row's place among these classes."""
        code_of = {label: code for code, label in enumerate(classes)}
        codes = [code_of[text] for text in self.texts]
        if codes == list(self.used):
            return self.places
        table = np.zeros(max(self.used) + 1, np.min_scalar_type(len(classes)))
        table[self.used] = codes
        found = np.empty(len(self.places), table.dtype)
        in_chunks(lambda rows: table.take(self.places[rows], out=found[rows]), len(found))
        return found


def _narrow(series: pl.Series, places: Array, rows: slice) -> int:
    """Copy these rows into `places`, and give their largest value: 128 if any does not fit."""
    part = series.slice(rows.start, WIDE_CHUNK).to_numpy()
    if not 0 <= int(np.bitwise_or.reduce(part)) < 128:
        return 128
    places[rows] = part
    return int(places[rows].max())


def _used(places: Array, top: int) -> list[int]:
    """Which of the places up to `top` have a row. As a rule, the first rows show that all do."""
    sizes = np.bincount(places[:_GLANCE], minlength=top + 1).tolist()
    if not all(sizes):
        (sizes,) = tally(None, places, (1, top + 1)).tolist()
    return [place for place, size in enumerate(sizes) if size]


def _looked_up(series: pl.Series) -> tuple[pl.Series, Array]:
    """Guess each row's place from its hash and check the guess: twice as fast as a join.

    Only labels that a sample of the rows lacks, or that share a slot, are then matched in full.
    """
    known = series.sample(min(len(series), _GLANCE), seed=0).unique().sort()
    slots = np.zeros(1 << 16, np.uint32)
    places = np.empty(len(series), np.min_scalar_type(len(known)))
    if len(known) > MAX_CLASSES:
        return series.unique(), places

    def slots_of(part: pl.Series) -> Array:
        return np.asarray(part.hash().to_numpy() >> 48).view(np.int64)

    def look_up(rows: slice) -> pl.Series:
        part = series[rows]
        places[rows] = guesses = slots.take(slots_of(part), mode="wrap")
        return known[pl.Series(guesses)] != part

    slots[slots_of(known)] = np.arange(len(known))
    missed = pl.concat(in_chunks(look_up, len(series), WIDE_CHUNK // 2))
    if missed.any():
        rest = series.filter(missed)
        known = pl.concat([known, rest.unique()]).unique(maintain_order=True)
        if len(known) <= MAX_CLASSES:
            places = places.astype(np.min_scalar_type(len(known)), copy=False)
            places[missed.to_numpy()] = rest.replace_strict(known, range(len(known))).to_numpy()
    return known, places


def too_many(series: pl.Series, classes: int) -> InputError:
    fix = (
        f"If it is a quantity, use {option('task', 'regression')}."
        if series.dtype.is_numeric()
        else "It may be an id or free text: choose another column, or merge rare classes."
    )
    return InputError(
        f"{quoted(series.name)} has {classes:,} different values, and the limit is "
        f"{MAX_CLASSES:,} classes. {fix}"
    )
