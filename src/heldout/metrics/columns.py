"""A caller's columns, whether given by name or as values, checked one by one."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Integers
from heldout.core.errors import InputError
from heldout.core.wording import Note, count, option, quoted
from heldout.files.columns import find_column
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.files.series import as_series


@dataclass(frozen=True)
class OutputColumns:
    """What one model said. `named` is whether its columns of scores came with names."""

    prediction: pl.Series | None
    scores: list[pl.Series]
    named: bool = True


@dataclass
class Columns:
    """Hands out columns, which must all be as long as the first."""

    frame: pl.DataFrame | None = None
    notes: tuple[Note, ...] = ()
    rows: int | None = None
    first: str = "the truth"

    @classmethod
    def read(
        cls,
        data: Any,
        reading: ReadOptions | None,
        labels: Iterable[Any],
        others: Iterable[Any],
        classes: Iterable[Any] = (),
    ) -> Columns:
        """Load only the columns that are named among `labels` and `others`.

        `classes` are those of the labels that should have few different values.
        """
        if data is None:
            return cls()
        keys = [name for name in labels if isinstance(name, str)]
        names = [*keys, *(name for name in others if isinstance(name, str))]
        coded = [name for name in classes if isinstance(name, str)]
        wanted = dict.fromkeys(names)
        table = load(data, reading, columns=wanted, labels=keys, narrow=True, coded=coded)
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
        if self.rows is None:
            self.rows, self.first = len(series), self.first if role == "truth" else f"the {role}"
        if len(series) != self.rows:
            raise InputError(
                f"{quoted(series.name)} has {count(len(series), 'row')}, but {self.first} has "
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

    def output(self, prediction: Any, scores: Any) -> OutputColumns:
        said = None if prediction is None else self.filled(prediction, "prediction")
        if scores is None:
            return OutputColumns(said, [])
        if is_names(scores) and self.frame is not None:
            return OutputColumns(said, [self.filled(name, "score") for name in scores])
        if (names := keys_of(scores)) is not None:
            columns = [self.filled(scores[name], "scores").alias(str(name)) for name in names]
            # pandas numbers the columns of a bare array.
            return OutputColumns(said, columns, named=names != list(range(len(names))))
        if isinstance(scores, list | tuple) and scores and np.ndim(scores[0]) == 1:
            if len({np.shape(row) for row in scores}) > 1:
                raise InputError("The rows of `scores` differ in length. Give a score a class.")
            scores = np.array(scores)
        if len(getattr(scores, "shape", ())) == 2:
            return OutputColumns(
                said, [self.filled(column, "scores") for column in np.asarray(scores).T], False
            )
        return OutputColumns(said, [self.filled(scores, "scores")])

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
        return None if given is None else codes_of(self.filled(given, "group"))

    def table(self, given: Any, role: str) -> pl.DataFrame:
        """Some columns by name or as a table, or else one column."""
        if self.frame is not None and is_column_list(given):
            columns = [self.column(name, role) for name in given]
        elif (names := keys_of(given)) is not None:
            columns = [self.column(given[name], role).alias(str(name)) for name in names]
        else:
            columns = [self.column(given, role)]
        return pl.DataFrame({column.name: column for column in columns})


def is_column_list(given: Any) -> bool:
    """Names of columns, as against one column's labels, some of which would repeat."""
    return is_names(given) and len(set(given)) == len(given)


def is_names(given: Any) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)


def keys_of(given: Any) -> list[Any] | None:
    """The keys of a dict, or the column names of any library's table."""
    if isinstance(given, Mapping):
        return list(given)
    if not hasattr(given, "columns"):
        return None
    return list(getattr(given, "column_names", given.columns))  # Arrow's `columns` are not names


def codes_of(series: pl.Series) -> Integers:
    """Each row's place among the sorted values, with missing ones last."""
    ranks = series.rank("dense")
    missing = series.n_unique() if series.has_nulls() else 0
    return np.asarray(ranks.fill_null(missing).to_numpy(), np.intp) - 1


def numbers(series: pl.Series) -> Array:
    """Finite numbers, in their own width so that a long column is not copied."""
    if series.dtype == pl.Categorical:
        series = series.cast(pl.String)
    if not series.dtype.is_numeric():
        read = series.cast(pl.Float64, strict=False).fill_nan(None)
        if series.dtype.is_temporal() or read.has_nulls():
            raise InputError(
                f"{quoted(series.name)} must hold numbers, but it holds "
                f"{quoted(series[read.is_null().arg_max() or 0])}. "
                f"Predicted classes go in {option('prediction')}."
            )
        series = read
    values = series.to_numpy()
    if series.dtype.is_float() and not math.isfinite(series.sum()) and np.isinf(values).any():
        raise _bad_rows(series, np.isinf(values), "infinite")
    return values


def _bad_rows(series: pl.Series, bad: Array, fault: str) -> InputError:
    return InputError(
        f"{quoted(series.name)} is {fault} in {count(int(bad.sum()), 'row')}, first in row "
        f"{int(bad.argmax()) + 1:,} (counting from 1). Mend or remove them."
    )
