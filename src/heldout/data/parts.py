"""The parts that a row can be in."""

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import count, listed, quoted
from heldout.stats.codes import compact

TRAIN, VALIDATION, TEST, UNUSED = 0, 1, 2, 3
PART_NAMES = ("train", "validation", "test", "unused")

_SPELLINGS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "validate", "valid", "val", "dev", "development"], VALIDATION),
    **dict.fromkeys(["test", "testing", "holdout", "heldout"], TEST),
    "unused": UNUSED,
}


def part_sizes(parts: Array) -> dict[str, int]:
    """Rows by part; `unused` appears only where it holds some."""
    sizes = {name: int(np.count_nonzero(parts == at)) for at, name in enumerate(PART_NAMES)}
    return {name: size for name, size in sizes.items() if size or name != "unused"}


def read_parts(series: pl.Series) -> Array:
    """Each row's part, from a column that spells it out."""
    name, text = quoted(series.name), series.cast(pl.String)
    if text.null_count():
        raise InputError(
            f"{name} names no part for {count(text.null_count(), 'row')}. "
            "Fill in train, validation, test or unused."
        )
    words = text.str.strip_chars().str.to_lowercase()
    parts = words.replace_strict(_SPELLINGS, default=None, return_dtype=pl.Int8)
    if parts.null_count():
        unknown = text.filter(parts.is_null()).unique(maintain_order=True)
        raise InputError(
            f"{name} holds {listed(unknown, most=4)}, but a split column may only say "
            "train, validation, test or unused."
        )
    if TRAIN not in parts or not (VALIDATION in parts or TEST in parts):
        raise InputError(f"{name} must mark some rows as train, and some as validation or test.")
    return parts.to_numpy(writable=True)


def count_crossings(parts: Array, labels: Array | None) -> int:
    """The held-out rows whose label is also in an earlier part."""
    if labels is None:
        return 0
    return int(
        np.count_nonzero((earliest_parts(parts, compact(labels)) != parts) & (parts < UNUSED))
    )


def earliest_parts(parts: Array, labels: Array) -> Array:
    """For each row, the earliest part that holds a row of its label."""
    earliest = np.full(int(labels.max(initial=0)) + 1, UNUSED, np.int8)
    np.minimum.at(earliest, labels, parts)
    return np.asarray(earliest[labels])
