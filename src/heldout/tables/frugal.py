"""Collecting a long table in little memory."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from heldout.stats.chunks import WIDE_CHUNK
from heldout.tables.cells import Wish
from heldout.tables.numbers import narrowed

_FLOATS: dict[pl.DataType, type] = {pl.Float32(): np.float32, pl.Float64(): np.float64}


def collect(
    rows: pl.LazyFrame, wishes: Mapping[str, Wish], *, whole_floats: bool
) -> dict[str, pl.Series]:
    """The columns. Where some should be narrow, their whole numbers are shrunk as they stream.

    Floats then go straight into one array, with NaN for null: joining batches would hold them
    twice. `whole_floats` is whether a float may stand for a whole number.
    """
    codes = [key for key, wish in wishes.items() if wish.narrow]
    height = rows.select(pl.len()).collect().item() if codes else 0
    if height <= WIDE_CHUNK:
        return rows.collect().to_dict()
    floats = {
        key: np.empty(height, _FLOATS[kind])
        for key, kind in rows.collect_schema().items()
        if kind in _FLOATS and not (whole_floats and key in codes)
    }
    codes = [key for key in codes if key not in floats]
    others, done = [], 0
    for batch in rows.collect_batches(chunk_size=WIDE_CHUNK, maintain_order=True):
        for key, values in floats.items():
            values[done : done + batch.height] = batch[key].to_numpy()
        others.append(batch.drop(*floats).with_columns(_shrunk(batch[key]) for key in codes))
        done += batch.height
    columns = pl.concat(others, how="vertical_relaxed").to_dict()
    return columns | {key: pl.Series(key, values) for key, values in floats.items()}


def _shrunk(column: pl.Series) -> pl.Series:
    column = narrowed(column)
    return column.shrink_dtype() if column.dtype.is_signed_integer() else column
