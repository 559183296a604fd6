"""Class labels: one spelling for each, and which of two is the positive one."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.files.columns import folded

TRUTH_VALUES = {"false": "0", "true": "1"}

# (negative, positive)
_CONVENTIONS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
)


def label_text(series: pl.Series) -> pl.Series:
    """Labels as text in which 1, 1.0 and "1" agree, as do True and "TRUE".

    Other text is left exactly as it is: `01` is not `1`, and `Yes` is not `yes`.
    """
    if series.dtype.is_integer() or series.dtype == pl.Boolean:
        return series.cast(pl.String)
    if series.dtype.is_float():
        series = series.fill_nan(None)
    distinct = series.unique().drop_nulls()
    text = distinct.cast(pl.String)
    lower = text.str.to_lowercase()
    spelt = (
        lower.zip_with(lower.is_in(["true", "false"]), text)
        .str.replace(r"^(-?(?:0|[1-9][0-9]*))\.0+$", "$1")
        .replace("-0", "0")
    )
    if series.dtype.is_float():
        # Large whole numbers are printed with an exponent.
        whole = distinct.cast(pl.Int64, strict=False)
        spelt = whole.cast(pl.String).zip_with((whole == distinct).fill_null(False), spelt)
    elif spelt.equals(text):
        return series.cast(pl.String)
    return series.replace_strict(distinct, spelt, default=None, return_dtype=pl.String)


def spelt(labels: Iterable[object]) -> list[str]:
    """Labels that a user typed, as `label_text` spells a column's."""
    typed = [str(label).strip() for label in labels]
    return label_text(pl.Series(typed)).to_list() if typed else []


def label_key(label: str) -> str:
    """What a typed label must share with a class to mean it: `YES` means `yes`, and 1 `true`."""
    return TRUTH_VALUES.get(label, folded(label))


def conventional_positive(classes: Iterable[str]) -> str | None:
    """The positive class of a pair such as 0/1, -1/1, false/true or no/yes; else None."""
    labels = list(classes)
    if len(labels) != 2:
        return None
    for one, other in (labels, labels[::-1]):
        if (folded(one), folded(other)) in _CONVENTIONS:
            return other
    return None


def agreed_positive(classes: Sequence[str], given: object, column: str) -> tuple[str, str] | None:
    """The positive one of two classes and why, where the user or a convention says which."""
    if given is None:
        usual = conventional_positive(classes)
        return None if usual is None else (usual, "by convention")
    (wanted,) = spelt([given])
    alike = [label for label in classes if label_key(label) == label_key(wanted)]
    fits = [wanted] if wanted in classes else alike
    if len(fits) != 1:
        raise InputError(
            f"{quoted(given)} is not a class of {quoted(column)}. "
            f"Give {option('positive')} {listed(classes, 'or')}."
        )
    return fits[0], "as given"


def rarer_positive(classes: Sequence[str], codes: Array) -> tuple[str, str]:
    """The positive one of two classes and why, where nothing else says which."""
    later = np.count_nonzero(codes)
    if 2 * later == len(codes):
        return classes[1], "as the later in order of two equally common ones"
    return classes[int(2 * later < len(codes))], "as the rarer"


def opposite(label: str) -> str:
    """A name for the class that a column of this one label lacks."""
    key = folded(label)
    others = (pair[pair[0] == key] for pair in _CONVENTIONS if key in pair)
    return next(others, f"not {label}")


def look_alikes(classes: Iterable[str]) -> list[list[str]]:
    """The sets of labels that differ only by letter case or spacing."""
    by_key: dict[str, list[str]] = {}
    for label in classes:
        by_key.setdefault(folded(label), []).append(label)
    return [sorted(alike) for _, alike in sorted(by_key.items()) if len(alike) > 1]


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Labels sorted by value if all are numbers, and as text if not."""
    labels = sorted(classes)
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(labels)
