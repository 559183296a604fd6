"""Rows that differ only by case, spacing, a tiny jitter or a few words of a long text."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from heldout.checks.duplicates import copies_finding
from heldout.checks.table import AuditedTable
from heldout.core.arrays import Integers
from heldout.core.finding import Finding
from heldout.core.wording import joined, quoted
from heldout.data.copies import find_copies
from heldout.data.near_numbers import jittered_pairs
from heldout.data.near_texts import reworded_pairs

CODE = "near_duplicates"


def check(table: AuditedTable) -> Iterator[Finding]:
    if not table.features:
        yield Finding(CODE, "skipped", "There is no column to compare rows by.")
    elif table.near_copies is None or not table.likeness:
        yield Finding(CODE, "passed", "No two rows are nearly identical.")
    else:
        yield copies_finding(table, CODE, table.near_copies, table.copies, table.likeness)


def find_near_copies(
    features: pl.DataFrame, copies: Integers | None
) -> tuple[Integers | None, str]:
    """Widen the exact copies to near ones. Returns a label a row, and how they differ."""
    labels = np.arange(features.height) if copies is None else copies
    ways = []

    def join(pairs: Integers, way: str) -> None:
        nonlocal labels
        ends = labels[pairs]
        if (ends[0] != ends[1]).any():
            labels = _components(ends, int(labels.max()) + 1)[labels]
            ways.append(way)

    if respelt := _respelt([series for series in features if series.dtype == pl.String]):
        features = features.with_columns(respelt)
        if (firsts := find_copies(features)) is not None:
            join(np.stack([np.arange(len(firsts)), firsts]), "case or spacing")
    distinct = labels
    if copies is not None or ways:
        distinct = np.sort(np.unique(labels, return_index=True)[1])
        features = features[distinct]
    join(distinct[jittered_pairs(features)], "tiny numeric differences")
    for series in features:
        if series.dtype == pl.String:
            join(distinct[reworded_pairs(series)], f"a few words of {quoted(series.name)}")
    return (labels, f"alike but for {joined(ways, 'or', most=3)}") if ways else (copies, "")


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


def _components(ends: Integers, size: int) -> Integers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(ends.shape[1], bool), (ends[0], ends[1])), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.intp)
