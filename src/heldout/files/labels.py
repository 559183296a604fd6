"""One spelling for each label, and the pairs that conventionally mean no and yes."""

from collections.abc import Iterable

import polars as pl

from heldout.files.columns import folded

# (negative, positive)
CONVENTIONS = (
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


def conventional_positive(classes: Iterable[str]) -> str | None:
    """The positive class of a pair such as 0/1, -1/1, false/true or no/yes; else None."""
    labels = list(classes)
    if len(labels) != 2:
        return None
    for one, other in (labels, labels[::-1]):
        if (folded(one), folded(other)) in CONVENTIONS:
            return other
    return None


def look_alikes(classes: Iterable[str]) -> list[list[str]]:
    """The sets of labels that differ only by letter case or spacing."""
    by_key: dict[str, list[str]] = {}
    for label in classes:
        by_key.setdefault(folded(label), []).append(label)
    return [sorted(alike) for _, alike in sorted(by_key.items()) if len(alike) > 1]
