"""Rows that differ only by case, spacing, a tiny jitter or a few words of a long text."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Integers
from heldout.data.copies import Cells, by_position, find_copies
from heldout.data.near_numbers import jittered_pairs, neighbourhood
from heldout.data.near_texts import reworded_pairs
from heldout.files.series import plain
from heldout.stats.codes import components

Difference = Literal["spelling", "numbers", "words", "cells"]

_SCREENED_FROM = 100_000  # rows


class Copies(NamedTuple):
    """A label a row for the `exact` copies, and one for those that are exact or `near`."""

    exact: Array | None = None
    near: Array | None = None
    differences: tuple[Difference, ...] = ()


def copies_in(frame: pl.DataFrame) -> Array | None:
    """A label a row, shared by exact and near copies in all of these columns."""
    return find_near_copies(frame, list(map(str, range(frame.width))), find_copies(frame)).near


def find_near_copies(
    cells: Cells, columns: Sequence[str], exact: Array | None, *, quick: bool = False
) -> Copies:
    """Widen the exact copies to near ones, by the `columns` of `by_position`.

    With `quick`, a long table's numbers are searched only if one neighbourhood shows a jitter.
    """
    assert not isinstance(cells, pl.LazyFrame)

    def compared(rows: Array | pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([plain(column) for column in by_position(rows, columns).collect()])

    may_jitter = True
    if quick and len(cells) > _SCREENED_FROM:
        head = compared(cells[:2_000])
        may_jitter = bool(jittered_pairs(compared(cells[neighbourhood(cells, head)])).size)
        if not may_jitter and pl.String not in head.dtypes:
            return Copies(exact, exact)
    frame, differences = compared(cells), list[Difference]()
    labels = np.arange(frame.height) if exact is None else exact

    def join(pairs: Integers, difference: Difference) -> None:
        nonlocal labels
        if (labels[pairs[0]] != labels[pairs[1]]).any():
            labels = components(labels[pairs], int(labels.max()) + 1)[labels]
            differences.append(difference)

    if respelt := _respelt([series for series in frame if series.dtype == pl.String]):
        frame = frame.with_columns(respelt)
        if (firsts := find_copies(frame)) is not None:
            join(np.stack([np.arange(len(firsts)), firsts]), "spelling")
    distinct = labels
    if exact is not None or differences:
        distinct = pl.Series(labels).is_first_distinct().arg_true().to_numpy()
        frame = frame[distinct]
    if may_jitter:
        join(distinct[jittered_pairs(frame)], "numbers")
    for series in frame.select(pl.col(pl.String)):
        join(distinct[reworded_pairs(series)], "words")
    return Copies(exact, labels if differences else exact, tuple(dict.fromkeys(differences)))


def _respelt(texts: list[pl.Series]) -> list[pl.Series]:
    """In one case and with single spaces, the columns in which that makes any two values equal."""
    if not texts:
        return []
    distinct = [series.unique() for series in texts]
    tidy = pl.concat(distinct).str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    changed = []
    for series, values in zip(texts, distinct, strict=True):
        own, tidy = tidy[: len(values)], tidy[len(values) :]
        if own.n_unique() < len(values):
            changed.append(series.replace(values, own))
    return changed
