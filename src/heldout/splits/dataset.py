"""What a caller hands over to be split: the columns that matter out of it, and its rows back."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from math import prod
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.limits import MAX_COLUMNS
from heldout.core.wording import option, quoted
from heldout.data.copies import Features, by_position, find_copies
from heldout.data.ids import JUDGED_ROWS, id_columns
from heldout.files.columns import find_column
from heldout.files.load import load, load_verbatim, open_table
from heldout.files.options import ReadOptions
from heldout.files.series import as_series, plain
from heldout.files.source import Source

_HELD_CELLS = 20_000_000  # a larger file is streamed


class Dataset:
    """A file, a frame, or any other sequence of rows, such as texts, images or a sparse matrix."""

    def __init__(self, data: Any, reading: ReadOptions | None = None) -> None:
        self.data, self.reading = _snapshot(data), reading
        self.is_file = isinstance(data, str | PathLike)
        self.notes: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        """An open table cannot be pickled, and is opened again when it is needed."""
        return {name: it for name, it in vars(self).items() if name not in ("table", "_stored")}

    @cached_property
    def table(self) -> Source | None:
        """None for rows that have no columns."""
        data, shape = self.data, getattr(self.data, "shape", ())
        if hasattr(data, "tocsr") or len(shape) > 2 or not 0 < prod(shape[1:]) <= MAX_COLUMNS:
            return None
        if not self.is_file and _is_column(data):
            return open_table({"column_1": data})
        try:
            return open_table(data, self.reading)
        except InputError:
            if isinstance(data, Sequence) and not self.is_file:  # of images, or of ragged sequences
                return None
            raise

    @cached_property
    def _stored(self) -> pl.LazyFrame:
        return load_verbatim(self.table)

    @cached_property
    def count(self) -> int:
        if getattr(self.data, "shape", ()):
            return int(self.data.shape[0])
        if isinstance(self.data, Sequence) and not self.is_file:
            return len(self.data)
        return int(self._stored.select(pl.len()).collect().item())

    @cached_property
    def names(self) -> list[str]:
        return [] if self.table is None else list(self.table.names)

    def name_roles(self, roles: Mapping[str, Any]) -> dict[str, str]:
        """The column of each role that is given. One given by its values gets a free name."""
        names = {
            role: find_column(self.names, it, role)
            if isinstance(it, str)
            else self.unused_name(role)
            for role, it in roles.items()
            if it is not None
        }
        for role, name in names.items():
            if role != "target" and name == names.get("target"):
                raise InputError(
                    f"{quoted(name)} is the target. Give {option(role)} another column."
                )
        return names

    def columns(self, roles: Mapping[str, Any], *, everything: bool = False) -> pl.DataFrame:
        """The roles' columns, with the table's others only if `everything` is asked for."""
        names = self.name_roles(roles)
        own = {role: name for role, name in names.items() if name in self.names}
        columns = []
        # A file is read even for no column, as the reader may have left out rows and must say so.
        if own or everything or self.is_file:
            table = load(
                self.table,
                columns=None if everything else own.values(),
                labels=[name for role, name in own.items() if role != "time"],
                narrow=True,
            )
            columns = table.frame.get_columns()
            self.notes += table.notes
        for role in names.keys() - own.keys():
            columns.append(self._values(roles[role], role).alias(names[role]))
        return pl.DataFrame(columns or None, height=self.count)

    def unused_name(self, name: str) -> str:
        return self.unused_name(f"heldout_{name}") if name in self.names else name

    def _values(self, given: Any, role: str) -> pl.Series:
        values = as_series(given, role) if hasattr(given, "__len__") else pl.Series()
        if len(values) != self.count:
            raise InputError(
                f"{option(role)} has {len(values):,} values for {self.count:,} rows. "
                "Give one column's name, or one value a row."
            )
        return values

    def copies(self, names: Mapping[str, str], dropped: Iterable[str] = ()) -> Array | None:
        """Copies among the rows, ids and roles apart. Equal cells at another time are no copy."""
        if self.table is None:
            self.notes.append("These rows are not a table, so copies were not looked for.")
            return None
        ignored = {*dropped, *(name for role, name in names.items() if role != "time")}
        keys = {name: str(at) for at, name in enumerate(self.names)}
        features = self._features()
        head = by_position(features[:JUDGED_ROWS], [keys[it] for it in keys if it not in ignored])
        judged = _as_numbers(head.drop(pl.selectors.object()).collect())
        ids = set(id_columns(judged)) - {keys.get(names.get("time", ""))}
        return find_copies(features, [key for key in judged.columns if key not in ids])

    def _features(self) -> Features:
        data = self.data
        if self.is_file:
            return self._whole if self.count * len(self.names) <= _HELD_CELLS else self._stored
        if type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "biuf":
            return data  # turning all its rows into columns would take longer than the search
        return self._stored.collect()

    def take(self, indices: Array) -> Any:
        """These rows, in the type that they came in. A file's come as a Polars frame."""
        return _take(self._whole, indices)

    @cached_property
    def _whole(self) -> Any:
        return load(self.table).frame if self.is_file else self.data


def _snapshot(data: Any) -> Any:
    """Rows are taken later, by when the caller may have sorted a frame or a list in place."""
    if hasattr(data, "iloc"):
        return data.copy(deep=False)
    if isinstance(data, pl.LazyFrame):  # a query may give its rows in a new order each time
        return data.collect().lazy()
    return copy(data) if isinstance(data, list | dict | pl.DataFrame) else data


def _is_column(data: Any) -> bool:
    if isinstance(data, Sequence):
        return all(isinstance(it, str | bytes) or not hasattr(it, "__len__") for it in data)
    if isinstance(data, np.ndarray):
        return data.ndim == 1 and data.dtype.names is None
    is_arrow_array = hasattr(data, "to_pylist") and not hasattr(data, "shape")
    return is_arrow_array or len(getattr(data, "shape", ())) == 1


def _as_numbers(head: pl.DataFrame) -> pl.DataFrame:
    """Decimals as plain numbers, and the measurements of a streamed CSV file, which is all text."""
    head = head.with_columns(map(plain, head.select(pl.selectors.decimal())))
    for column in head.select(pl.col(pl.String)).iter_columns():
        numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
        if (numbers % 1 != 0).sum() > len(column) / 2:
            head = head.with_columns(numbers)
    return head


def _take(data: Any, indices: Array) -> Any:
    if isinstance(data, Mapping):
        return {name: _take(values, indices) for name, values in data.items()}
    if isinstance(data, Sequence):
        picked = [data[at] for at in indices.tolist()]
        return tuple(picked) if isinstance(data, tuple) else picked
    if isinstance(data, pl.LazyFrame):
        return data.select(pl.all().gather(indices))
    if hasattr(data, "tocsr"):
        return data.tocsr()[indices].asformat(data.format)
    if isinstance(data, np.ndarray | pl.DataFrame | pl.Series) or not hasattr(data, "take"):
        return data[indices]
    return data.take(indices)
