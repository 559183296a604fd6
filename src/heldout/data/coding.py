"""A long column of few labels as small integers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.limits import MAX_CLASSES
from heldout.core.wording import listed, option, quoted
from heldout.data.classes import TRUTH_VALUES
from heldout.files.labels import label_text
from heldout.stats.lookup import looked_up, own_places, recoded


@dataclass(frozen=True)
class Labels:
    """A column without missing values: the `texts` of the `used` places, and each row's place."""

    name: str
    texts: Sequence[str]
    used: Sequence[int]
    places: Array

    @classmethod
    def of(cls, series: pl.Series) -> Labels:
        """Refuses more different values than there may be classes."""
        if small := own_places(series):
            used, places = small
            names = ("false", "true") if series.dtype == pl.Boolean else range(used[-1] + 1)
            return cls(series.name, [str(names[place]) for place in used], used, places)
        values, places = looked_up(series, MAX_CLASSES)
        if len(values) > MAX_CLASSES:
            raise too_many(series, len(values))
        return cls(series.name, label_text(values).to_list(), range(len(values)), places)

    @property
    def classes(self) -> set[str]:
        return set(self.texts)

    def as_bits(self) -> Labels:
        """With false and true spelt 0 and 1."""
        texts = [TRUTH_VALUES.get(text, text) for text in self.texts]
        return Labels(self.name, texts, self.used, self.places)

    def codes(self, classes: Sequence[str]) -> Array:
        """Each row's place among these classes."""
        code_of = {label: code for code, label in enumerate(classes)}
        if strange := sorted(self.classes - code_of.keys()):
            raise InputError(
                f"{quoted(self.name)} holds {listed(strange)}, but the classes are "
                f"{listed(classes)}. Spell them alike."
            )
        codes = [code_of[text] for text in self.texts]
        if codes == list(self.used):
            return self.places
        table = np.zeros(max(self.used) + 1, np.min_scalar_type(len(classes)))
        table[self.used] = codes
        return recoded(self.places, table)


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
