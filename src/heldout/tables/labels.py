"""Class labels: one spelling for each, and which of two is the positive one."""

from collections.abc import Iterable

import polars as pl

from heldout.tables.columns import folded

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


def conventional_positive(classes: Iterable[str]) -> str | None:
    """The positive class of a pair such as 0/1, -1/1, false/true or no/yes; else None."""
    labels = list(classes)
    by_key = {folded(label): label for label in labels}
    for negative, positive in _CONVENTIONS:
        if len(labels) == 2 and by_key.keys() == {negative, positive}:
            return by_key[positive]
    return None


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
