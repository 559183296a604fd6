"""Joining rows that are nearly the same."""

import numpy as np
import polars as pl

from heldout.checks.jitter import jittered_pairs
from heldout.checks.texts import reworded_pairs
from heldout.core.arrays import Integers
from heldout.core.wording import joined, quoted
from heldout.tables.copies import find_copies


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

    respelt = [tidy for series in features if (tidy := _tidied(series)) is not None]
    features = features.with_columns(respelt)
    if respelt and (same := find_copies(features)) is not None:
        join(np.stack([np.arange(len(same)), _firsts(same)[same]]), "case or spacing")
    distinct = _firsts(labels)
    distinct = np.sort(distinct[distinct >= 0])
    features = features[distinct] if len(distinct) < features.height else features
    join(distinct[jittered_pairs(features)], "tiny numeric differences")
    for series in features:
        if series.dtype == pl.String:
            join(distinct[reworded_pairs(series)], f"a few words of {quoted(series.name)}")
    return (labels, f"alike but for {joined(ways, 'or', most=3)}") if ways else (copies, "")


def _tidied(series: pl.Series) -> pl.Series | None:
    """Text in one case with single spaces, if that makes any two values equal."""
    if series.dtype != pl.String:
        return None
    values = series.unique().drop_nulls()
    tidy = values.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    return series.replace(values, tidy) if tidy.n_unique() < len(values) else None


def _firsts(labels: Integers) -> Integers:
    """The first row with each label, or -1."""
    firsts = np.full(int(labels.max()) + 1, -1)
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]
    return firsts


def _components(ends: Integers, size: int) -> Integers:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(ends.shape[1], bool), (ends[0], ends[1])), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.intp)
