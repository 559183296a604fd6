"""A number for each row that depends on its values alone.

Studies store these numbers and hash splits follow them, so the arithmetic here must never change.
"""

import hashlib

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.stats.codes import mix

_TEXT_BATCH = 1 << 20  # bytes
_PLAIN_DECIMAL = r"^-?(0|[1-9][0-9]{0,14})\.[0-9]+$"


def row_digests(frame: pl.DataFrame) -> Array:
    """One uint64 a row, whatever the columns' order, their number types or the library versions."""
    total = np.zeros(frame.height, np.uint64)
    for column in frame.iter_columns():
        name = hashlib.blake2b(column.name.encode(), digest_size=8).digest()
        cells = mix(mix(_cell_bits(column)) ^ np.uint64(int.from_bytes(name, "little")))
        total += cells * column.is_not_null().to_numpy()
    return mix(total)


def _cell_bits(column: pl.Series) -> Array:
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.epoch("us")
    if column.dtype == pl.Float32:  # by its text, as a CSV file would hold it
        column = column.cast(pl.String).cast(pl.Float64)
    if column.dtype.is_float():
        return _float_bits(column.cast(pl.Float64).fill_null(0).to_numpy())
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.cast(pl.UInt64, wrap_numerical=True).fill_null(0).to_numpy()
    text = column.cast(pl.String).fill_null("")
    # One word among numbers makes the whole column text, and the numbers must stay who they were.
    whole = text.cast(pl.Int64, strict=False)
    is_whole = (whole.cast(pl.String) == text).fill_null(False).to_numpy()
    is_decimal = text.str.contains(_PLAIN_DECIMAL)
    bits = np.where(is_whole, _cell_bits(whole), _text_bits(text))
    bits[is_decimal.to_numpy()] = _cell_bits(text.filter(is_decimal).cast(pl.Float64))
    return bits


def _float_bits(values: Array) -> Array:
    # Spreadsheets and fast parsers change the last digits, so only about eleven count.
    short = (values.view(np.uint64) + np.uint64(1 << 15)) >> np.uint64(16) << np.uint64(16)
    kept = np.where(values == np.trunc(values), values, short.view(np.float64))
    whole = (kept == np.trunc(kept)) & (np.abs(kept) < 2.0**63)
    return np.where(whole, np.where(whole, kept, 0).astype(np.int64).view(np.uint64), short)


def _text_bits(text: pl.Series) -> Array:
    """The sum over a cell's bytes of each byte mixed with its position."""
    lengths = text.str.len_bytes().cast(pl.Int64).to_numpy()
    ends = np.cumsum(lengths)
    bits = np.zeros(len(text), np.uint64)
    first = 0
    while first < len(text):
        last = int(np.searchsorted(ends, ends[first] + _TEXT_BATCH))
        sizes = lengths[first:last]
        starts = np.cumsum(sizes) - sizes
        raw = np.frombuffer(text[first:last].str.join("").item().encode(), np.uint8)
        places = np.arange(len(raw)) - np.repeat(starts, sizes)
        sums = np.cumulative_sum(mix((places << 8 | raw).view(np.uint64)), include_initial=True)
        bits[first:last] = mix(sums[starts + sizes] - sums[starts])
        first = last
    return bits


def digest(*pieces: object) -> str:
    """A stable digest of arrays, frames and plain values, in order."""
    total = hashlib.sha256()
    for piece in pieces:
        if isinstance(piece, pl.DataFrame):
            piece = row_digests(piece)
        if isinstance(piece, np.ndarray):
            wide = piece if piece.dtype.itemsize == 8 else piece.astype(np.int64)
            total.update(np.ascontiguousarray(wide).data)
        else:
            total.update(repr(piece).encode())
    return total.hexdigest()


def rows_digest(frame: pl.DataFrame) -> str:
    """The same for the same rows in any order."""
    return digest(np.sort(row_digests(frame)))
