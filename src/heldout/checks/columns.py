"""A column as the checks compare it: whole-number codes."""

import numpy as np
import polars as pl

from heldout.core.arrays import Integers

_SHORT = 20_000  # up to here, sorting every row is quicker than looking each one up


def codes(series: pl.Series) -> Integers:
    """Each value's place in sorted order, from 1. Missing is 0."""
    if series.has_nulls():
        places = np.zeros(len(series), np.intp)
        places[series.is_not_null().to_numpy()] = codes(series.drop_nulls())
        return places
    if series.dtype != pl.String and len(series) <= _SHORT:
        return np.unique(series.to_numpy(), return_inverse=True)[1] + 1
    return series.unique().sort().search_sorted(series, "right").to_numpy().astype(np.intp)


def group_labels(series: pl.Series) -> Integers:
    """A label a row. Rows with no value are strangers to each other."""
    labels = codes(series)
    return np.where(labels == 0, labels.max() + 1 + np.arange(len(labels)), labels)
