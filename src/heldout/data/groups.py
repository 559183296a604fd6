"""The values of a group column: 7, 7.0 and "7" are one group, and `a` and `A` are two."""

from collections.abc import Iterator

import polars as pl

from heldout.core.arrays import Array, Integers
from heldout.core.wording import count, listed, quoted
from heldout.files.labels import label_text


def group_codes(values: pl.Series) -> Array:
    """A label a row. The rows without a value are one group."""
    if values.dtype.is_integer() and not values.has_nulls():
        return values.to_numpy()
    distinct = values.unique(maintain_order=True)
    return values.replace_strict(
        distinct, label_text(distinct).rank("dense").fill_null(0)
    ).to_numpy()


def group_notes(values: pl.Series) -> Iterator[str]:
    name = quoted(values.name)
    if values.has_nulls():
        yield (
            f"{name} is missing in {count(values.null_count(), 'row')}, kept together as one "
            "group. If they belong to other groups they can leak: fill them in."
        )
    if values.dtype == pl.String:
        spellings = label_text(values.unique(maintain_order=True).drop_nulls()).unique(
            maintain_order=True
        )
        if len(alike := spellings.filter(spellings.str.to_lowercase().is_duplicated())):
            yield (
                f"Some values of {name} differ only in letter case ({listed(alike, most=4)}) and "
                "count as different groups. If they are the same, spell them alike."
            )


def distinct_pairs(one: Integers, other: Integers) -> int:
    return pl.Series(one * (other.max() + 1) + other).n_unique()
