"""Identical rows that chance cannot explain."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.files.series import as_series
from heldout.stats.chunks import in_chunks
from heldout.stats.codes import mix
from heldout.stats.lookup import may_repeat

Cells = pl.DataFrame | pl.LazyFrame | Array

_CHANCE = 0.01  # identical rows are copies where fewer than this many are expected
_SAMPLE = 100_000  # rows from which the values' frequencies are taken
_GLANCE = 1_000
_FEW = 0.1  # of the rows: so many can be held even where the table cannot
_COMPARED_COLUMNS = 30
_OUTNUMBER = 4  # more coincidences than this for each copy mean that the columns are coarse
_DEFAULT_ROWS = 0.05  # a larger set is a default, such as an empty form


def find_copies(cells: Cells, columns: Sequence[str] | None = None) -> Array | None:
    """A label a row, shared by copies: the number of the first of them. None if there are none.

    Rows that merely coincide keep their own labels. The caller leaves out the target and ids,
    or picks `columns` of `by_position`. A lazy frame is streamed, and only its repeated rows and a
    sample are held.
    """
    head = by_position(cells[:_GLANCE], columns).collect()
    if head.is_empty() or not (suspects := _suspects(cells, head)).any():
        return None
    total = len(suspects)
    drawn = np.arange(min(total, _SAMPLE), dtype=np.uint64)
    drawn = (drawn if total <= _SAMPLE else mix(drawn) % total).astype(np.uint32)
    rows = _suspects_and(drawn, suspects, cells, head.columns)
    repeats = rows.filter("suspect")
    sets = repeats.group_by(head.columns).agg(first=pl.min("row"), size=pl.len())
    identical = sets.filter(pl.col("size") > 1).collect()
    if identical.is_empty():
        return None
    sample = rows.filter(pl.col("row").is_in(pl.Series(drawn).implode())).collect()
    sample = sample[np.searchsorted(sample["row"].to_numpy(), drawn), head.columns]
    sizes, are_copies = identical["size"].to_numpy(), _are_copies(identical, sample, total)
    if not are_copies.any():
        return None
    # In a table that holds copies, the rows that might merely coincide are likely copies too.
    doubtful = ~are_copies & (sizes <= max(10, _DEFAULT_ROWS * total))
    if (sizes - 1)[doubtful].sum() <= _OUTNUMBER * (sizes - 1)[are_copies].sum():
        are_copies = are_copies | doubtful
    copies = identical.filter(are_copies)
    return _labels(total, repeats.join(copies.lazy(), on=head.columns, nulls_equal=True))


def find_repeats(ids: pl.Series) -> Array | None:
    """Labels like those of `find_copies`, shared by rows of one id. A missing id joins nothing."""
    rows = ids.to_frame("id").lazy()
    suspects = rows.with_row_index("row").filter(pl.Series(may_repeat(_hashes(rows)))).drop_nulls()
    return _labels(len(ids), suspects.with_columns(first=pl.min("row").over("id")))


def _labels(total: int, matched: pl.LazyFrame) -> Array | None:
    repeats = matched.select("row", "first").filter(pl.col("row") != pl.col("first")).collect()
    if repeats.is_empty():
        return None
    labels = np.arange(total, dtype=np.int32)
    labels[repeats["row"].to_numpy()] = repeats["first"].to_numpy()
    return labels


def by_position(cells: Cells, columns: Sequence[str] | None = None) -> pl.LazyFrame:
    """The columns as "0", "1"..., which cannot clash with `row` or `size`; or some of those."""
    if isinstance(cells, np.ndarray):
        places = range(cells.shape[1]) if columns is None else map(int, columns)
        return pl.LazyFrame([as_series(cells[:, at], str(at)) for at in places])
    rows = cells.lazy()
    rows = rows.rename({name: str(at) for at, name in enumerate(rows.collect_schema())})
    rows = rows if columns is None else rows.select(columns)
    return rows.with_columns(
        pl.selectors.float().fill_nan(None),
        (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String),
    )


def _suspects(cells: Cells, head: pl.DataFrame) -> Array:
    """The rows that may equal another.

    A measurement's last bits are as good as a hash. Where they clear most rows, none is computed.
    """
    floats = head.select(pl.col(pl.Float64))[:, :_COMPARED_COLUMNS]
    measured = (
        column
        for column in floats
        if _too_detailed_to_recur(column.unique()).sum() > len(column) / 2
    )
    if not isinstance(cells, pl.LazyFrame) and (column := next(measured, None)) is not None:
        bits = np.asarray(cells[:, int(column.name)], np.float64).view(np.uint64)
        last = np.empty(len(bits), np.uint32)
        in_chunks(lambda rows: np.copyto(last[rows], bits[rows]), len(bits))
        suspects = may_repeat(last)
        if np.count_nonzero(suspects) < _FEW * len(suspects):
            return suspects
    return may_repeat(_hashes(by_position(cells, head.columns)))


def _suspects_and(drawn: Array, suspects: Array, cells: Cells, columns: list[str]) -> pl.LazyFrame:
    """The suspects and the drawn rows, with the columns `row` and `suspect`."""
    wanted = suspects.copy()
    wanted[drawn] = True
    numbers = np.flatnonzero(wanted).astype(np.uint32)
    if isinstance(cells, np.ndarray):
        rows = by_position(cells.take(numbers, axis=0), columns)
    else:
        rows = by_position(cells, columns).filter(pl.Series(wanted))
    rows = rows.with_columns(row=numbers, suspect=suspects[numbers])
    if len(numbers) > _FEW * len(wanted):
        return rows
    # A picked string would keep its whole batch's text alive.
    return rows.with_columns(pl.col(pl.String) + "").collect().lazy()


def _hashes(rows: pl.LazyFrame) -> Array:
    total = rows.select(pl.len()).collect().item()
    # Short hashes sort twice as fast, but in a long table too many would agree by chance.
    hashes, done = np.empty(total, np.uint32 if total < 1 << 24 else np.uint64), 0
    columns = (pl.col(name).hash(at) for at, name in enumerate(rows.collect_schema()))
    for batch in rows.select(pl.sum_horizontal(columns)).collect_batches(maintain_order=True):
        hashes[done : done + batch.height] = batch.to_series().to_numpy()
        done += batch.height
    return hashes


def _are_copies(identical: pl.DataFrame, sample: pl.DataFrame, total: int) -> Array:
    """For each set of identical rows: would independent columns seldom give this very row?"""
    sizes = identical["size"].to_numpy().astype(np.int64)
    expected = np.full(len(sizes), float(total))
    for name in _informative_columns(sample):
        unsettled = np.flatnonzero(expected >= _CHANCE)
        if not len(unsettled):
            break
        values, counts = identical[name].gather(unsettled), sample[name].value_counts()
        seen = values.to_frame().join(
            counts, on=name, how="left", nulls_equal=True, maintain_order="left"
        )
        frequency = seen["count"].fill_null(1).to_numpy() / sample.height
        if counts.height >= max(10, sample.height / 5):
            # Where most values are rare, copying a row is what made its value common.
            frequency -= (sizes[unsettled] - 1) / total
            frequency = np.maximum(frequency, 1 / sample.height)
            frequency[_too_detailed_to_recur(values)] = 0
        expected[unsettled] *= frequency
    # A few rows that are far commoner than any other are defaults, such as an empty form.
    usual = np.sort(sizes)[-5] if len(sizes) >= 5 else 1
    return np.asarray((expected < _CHANCE) & (sizes <= max(10, math.isqrt(total), 4 * usual)))


def _informative_columns(sample: pl.DataFrame) -> Iterator[str]:
    """Columns from the most varied down, less those that another gives away (a city's country)."""
    rows = sample[:: sample.height // 5_000 + 1].unique()
    levels = {column.name: column.n_unique() for column in rows.iter_columns()}
    kept, categories = 0, list[str]()
    for name in sorted(levels, key=lambda name: -levels[name]):
        pairs = rows.select(pl.struct(other, name).n_unique() for other in categories)
        if any(pairs[other].item() == levels[other] for other in categories):
            continue
        yield name  # one at a time, since the first few settle most rows
        kept += 1
        if levels[name] <= rows.height / 2 and kept <= _COMPARED_COLUMNS:
            categories.append(name)


def _too_detailed_to_recur(values: pl.Series) -> Array:
    """A sentence or a number of many digits is evidence enough, even as the only column."""
    if values.dtype == pl.String:
        return (values.str.len_bytes() >= 20).fill_null(False).to_numpy()
    if values.dtype == pl.Float64:
        digits = values.cast(pl.String).str.count_matches("[0-9]")
        return (digits >= 13).fill_null(False).to_numpy()
    return np.zeros(len(values), bool)
