"""A caller's columns, whether given by name or as values, checked and as NumPy arrays."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Integers
from heldout.core.errors import InputError
from heldout.core.wording import count, on_command_line, option, quoted
from heldout.tables.columns import find_column
from heldout.tables.load import load
from heldout.tables.options import ReadOptions
from heldout.tables.series import as_series


def scores_option() -> str:
    return option("score" if on_command_line.get() else "scores")


def is_names(given: Any) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)


@dataclass
class Inputs:
    """Hands out columns, which must all be as long as the first."""

    frame: pl.DataFrame | None = None
    notes: tuple[str, ...] = ()
    rows: int | None = None

    @classmethod
    def read(
        cls, data: Any, reading: ReadOptions | None, labels: Iterable[Any], others: Iterable[Any]
    ) -> "Inputs":
        """Load only the columns that are named among `labels` and `others`."""
        if data is None:
            return cls()
        keys = [name for name in labels if isinstance(name, str)]
        names = [*keys, *(name for name in others if isinstance(name, str))]
        table = load(data, reading, columns=dict.fromkeys(names), labels=keys, narrow=True)
        return cls(table.frame, table.notes)

    def column(self, given: Any, role: str) -> pl.Series:
        if not isinstance(given, str | PathLike):
            series = as_series(given, str(getattr(given, "name", None) or role))
        elif self.frame is None:
            raise InputError(
                f"{quoted(given)} names a column, so give its table or file as `data=`."
            )
        else:
            series = self.frame[find_column(self.frame.columns, str(given), role)]
        self.rows = len(series) if self.rows is None else self.rows
        if len(series) != self.rows:
            raise InputError(
                f"{quoted(series.name)} has {count(len(series), 'row')}, but the truth has "
                f"{self.rows:,}. Give one value for each row."
            )
        if not self.rows:
            raise InputError("There are no rows to score.")
        return series

    def filled(self, given: Any, role: str) -> pl.Series:
        series = self.column(given, role)
        if series.has_nulls():
            raise _bad_rows(series, series.is_null().to_numpy(), "missing")
        return series

    def weights(self, given: Any) -> Floats | None:
        if given is None:
            return None
        series = self.filled(given, "weight")
        weights = numbers(series).astype(np.float64, copy=False)
        if weights.min() < 0:
            raise _bad_rows(series, weights < 0, "negative")
        if not 1e-100 < weights.max() < 1e100:
            raise InputError(
                f"The largest weight in {quoted(series.name)} is {weights.max():g}. "
                "Give weights of an ordinary size, at least one of them above 0."
            )
        return weights

    def groups(self, given: Any) -> Integers | None:
        if given is None:
            return None
        return np.asarray((self.filled(given, "group").rank("dense") - 1).to_numpy(), dtype=np.intp)


def numbers(series: pl.Series) -> Array:
    """Finite numbers, in their own width so that a long column is not copied."""
    if series.dtype == pl.Boolean:
        series = series.cast(pl.Float32)
    elif series.dtype == pl.String and not series.cast(pl.Float64, strict=False).has_nulls():
        series = series.cast(pl.Float64)
    if not series.dtype.is_numeric():
        word = series.filter(series.cast(pl.Float64, strict=False).is_null()).append(series)[0]
        raise InputError(
            f"{quoted(series.name)} must hold numbers, but it holds {quoted(word)}. "
            f"Predicted classes go in {option('prediction')}."
        )
    values = series.to_numpy()
    if series.dtype.is_float() and not math.isfinite(series.sum()) and np.isinf(values).any():
        raise _bad_rows(series, np.isinf(values), "infinite")
    return values


def _bad_rows(series: pl.Series, bad: Array, fault: str) -> InputError:
    return InputError(
        f"{quoted(series.name)} is {fault} in {count(int(bad.sum()), 'row')}, first in row "
        f"{int(bad.argmax()) + 1:,} (counting from 1). Mend or remove them."
    )
