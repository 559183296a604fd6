"""Labels as class codes: which classes there are, which is positive, and whose score is whose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.stats.chunks import summed
from heldout.tables.columns import folded
from heldout.tables.labels import conventional_positive, label_text
from heldout.tables.limits import MAX_CLASSES

_GLANCE = 1_000
_OPPOSITES = {
    "0": "1",
    "1": "0",
    "-1": "1",
    "false": "true",
    "true": "false",
    "no": "yes",
    "yes": "no",
}
_TRUTH_VALUES = {"false": "0", "true": "1"}


@dataclass(frozen=True)
class Labels:
    """A column of labels: each row's place, and the text of each place that is used."""

    name: str
    places: Array
    texts: dict[int, str]

    @classmethod
    def of(cls, series: pl.Series) -> "Labels":
        if series.dtype == pl.Boolean or series.dtype.is_integer():
            values = series.to_numpy()
            if series.dtype == pl.Boolean:
                values = values.view(np.uint8)
            least, most = int(values.min()), int(values.max())
            if least >= 0 and most <= MAX_CLASSES:  # these are their own places
                used = _used(values, most) if most - least > 1 else [least, most]
                spell = ("false", "true").__getitem__ if series.dtype == pl.Boolean else str
                return cls(series.name, values, {place: spell(place) for place in used})
        # Most columns show all of their labels early, which saves a pass.
        for distinct in (series.head(_GLANCE).unique(), None):
            known = series.unique() if distinct is None else distinct
            if len(known) > MAX_CLASSES:
                raise too_many(series.name, len(known))
            places = _places(series, known)
            if not places.has_nulls():
                break
        return cls(series.name, places.to_numpy(), dict(enumerate(label_text(known))))

    @property
    def classes(self) -> set[str]:
        return set(self.texts.values())

    def as_bits(self) -> "Labels":
        """With false and true spelt 0 and 1."""
        texts = {place: _TRUTH_VALUES.get(text, text) for place, text in self.texts.items()}
        return Labels(self.name, self.places, texts)

    def codes(self, classes: Sequence[str]) -> Array:
        code_of = {label: code for code, label in enumerate(classes)}
        if all(code_of[text] == place for place, text in self.texts.items()):
            return self.places
        table = np.zeros(max(self.texts) + 1, np.min_scalar_type(len(classes)))
        table[list(self.texts)] = [code_of[text] for text in self.texts.values()]
        return np.asarray(table[self.places])


def _used(values: Array, most: int) -> list[int]:
    def tally(rows: slice) -> Array:
        return np.bincount(values[rows].astype(np.intp, copy=False), minlength=most + 1)

    return list(map(int, np.flatnonzero(summed(tally, len(values)))))


def _places(series: pl.Series, known: pl.Series) -> pl.Series:
    if series.dtype == pl.String:
        return series.cast(pl.Enum(known), strict=False).to_physical()
    return series.replace_strict(known, range(len(known)), default=None, return_dtype=pl.UInt16)


def too_many(name: str, classes: int) -> InputError:
    return InputError(
        f"{quoted(name)} has {classes:,} different values, and the limit is {MAX_CLASSES:,} "
        f"classes. If it is a quantity, give {option('task', 'regression')}."
    )


def spelt(labels: Sequence[object]) -> list[str]:
    return list(label_text(pl.Series([str(label).strip() for label in labels], dtype=pl.String)))


def named_class(column: str, classes: Sequence[str]) -> str | None:
    """The class that a column is named after: `spam`, `p_spam`, `spam_score`; the longest fit."""
    name = folded(column)
    if column in classes:
        return column

    def fits(label: str) -> bool:
        if name.endswith(label) and not name.removesuffix(label)[-1:].isalnum():
            return True
        return name.startswith(label) and not name.removeprefix(label)[:1].isalnum()

    fitting = sorted((c for c in classes if c and fits(folded(c))), key=len, reverse=True)
    rivals = [other for other in fitting[1:] if folded(other) not in folded(fitting[0])]
    tie = len(fitting) > 1 and len(fitting[0]) == len(fitting[1])
    return fitting[0] if fitting and not rivals and not tie else None


def pair_up(
    found: Sequence[str], positive: object, score_names: Sequence[str], has_scores: bool
) -> tuple[tuple[str, str], str] | None:
    """(negative, positive) and why, or None where any choice would do for the labels alone."""
    wanted = None if positive is None else spelt([positive])[0]
    classes = list(found)
    if len(classes) == 1:
        lone = classes[0]
        other = wanted if wanted is not None and folded(wanted) != folded(lone) else None
        classes.append(other or _OPPOSITES.get(folded(lone), f"not {lone}"))
    if wanted is not None:
        fits = [c for c in classes if c == wanted] or [
            c
            for c in classes
            if _TRUTH_VALUES.get(c, folded(c)) == _TRUTH_VALUES.get(wanted, folded(wanted))
        ]
        if len(fits) != 1:
            raise InputError(
                f"{quoted(positive)} is not a class. "
                f"Give {option('positive')} {listed(classes, 'or')}."
            )
        chosen, why = fits[0], "as given"
    elif (usual := conventional_positive(classes)) is not None:
        chosen, why = usual, "by convention"
    elif len(found) == 1:
        chosen, why = found[0], "as the only class"
    elif len(named := {scored_class(name, classes) for name in score_names}) == 1 and all(named):
        chosen, why = str(named.pop()), "as the scores are named after it"
    elif has_scores:
        raise InputError(
            f"Which class do high scores mean, {listed(classes, 'or')}? "
            f"Say so with {option('positive', classes[0])} or {option('positive', classes[1])}."
        )
    else:
        return None
    return (classes[1 - classes.index(chosen)], chosen), why


def scored_class(column: str, classes: Sequence[str]) -> str | None:
    """As `named_class`, for a lone column: `model_1` or `not_spam` is no class's name."""
    label = named_class(column, classes)
    if label is None or folded(label) == folded(column):
        return label
    rest = folded(column).replace(folded(label), "", 1).strip("_.-:() ")
    return label if rest in ("p", "pr", "prob", "proba", "probability", "pred", "score") else None
