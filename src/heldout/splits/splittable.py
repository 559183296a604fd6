"""What a caller hands over to be split: the columns that matter out of it, and its rows back."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import prod
from os import PathLike
from typing import Any, cast

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.limits import MAX_COLUMNS, STREAMED_CELLS
from heldout.core.wording import Note, option
from heldout.data.copies import Cells
from heldout.data.dataset import Dataset, Search
from heldout.data.roles import Roles
from heldout.files.load import load, load_verbatim, open_table
from heldout.files.options import ReadOptions
from heldout.files.series import as_series
from heldout.files.source import Source


class Splittable:
    """A file, a frame, or any other sequence of rows, such as texts, images or a sparse matrix."""

    def __init__(self, data: Any, reading: ReadOptions | None = None) -> None:
        self.data, self.reading = _snapshot(data), reading
        self.is_file = isinstance(data, str | PathLike)
        self.notes: list[Note] = []

    def __getstate__(self) -> dict[str, Any]:
        """An open table cannot be pickled, and is opened again when it is needed."""
        return {
            name: value for name, value in vars(self).items() if name not in ("table", "_stored")
        }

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

    def dataset(
        self, columns: Mapping[str, Any], roles: Roles, search: Search, *, whole: bool = False
    ) -> Dataset:
        """With the `columns` of some roles, each a name or a value a row, laid over `roles`.

        Its frame has the table's other columns only if the `whole` of it is asked for.
        """
        names = {role: given for role, given in columns.items() if isinstance(given, str)}
        roles = replace(roles, **cast(Any, names)).spelt_as(self.names)
        own, series = list(dict.fromkeys(name for _, name in roles.sources(self.names))), []
        # A file is read even for no column, as the reader may have left out rows and must say so.
        if own or whole or self.is_file:
            table = load(
                self.table, columns=None if whole else own, labels=roles.labels, narrow=True
            )
            series = table.frame.drop(set(roles.drop) - set(own), strict=False).get_columns()
            self.notes += table.notes
        for role, given in columns.items():
            if given is not None and role not in names:
                series.append(self._values(given, role).alias(self.unused_name(role)))
                roles = replace(roles, **cast(Any, {role: series[-1].name}))
        frame = pl.DataFrame(series or None, height=self.count)
        if search == "none":
            return Dataset.of(frame, roles, search=search)
        if self.table is None:
            self.notes.append("These rows are not a table, so copies were not looked for.")
            return Dataset.of(frame, roles, search="none")
        if isinstance(cells := self._cells(), pl.LazyFrame):
            self.notes.append(
                f"The file has over {STREAMED_CELLS:,} cells, so only exact copies were looked for."
            )
        return Dataset.of(frame, roles, search=search, cells=(cells, self.names))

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

    def _cells(self) -> Cells:
        data = self.data
        if self.is_file:
            return self._whole if self.count * len(self.names) <= STREAMED_CELLS else self._stored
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
        return all(isinstance(row, str | bytes) or not hasattr(row, "__len__") for row in data)
    if isinstance(data, np.ndarray):
        return data.ndim == 1 and data.dtype.names is None
    is_arrow_array = hasattr(data, "to_pylist") and not hasattr(data, "shape")
    return is_arrow_array or len(getattr(data, "shape", ())) == 1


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
