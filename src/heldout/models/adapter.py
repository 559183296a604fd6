"""Giving a user's model its columns in the form that the user knows them in."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

import narwhals as nw
import numpy as np
import polars as pl

InputFormat = Literal["encoded", "numpy", "pandas", "polars"]


@dataclass(frozen=True)
class CallersTable:
    """The kind of table that the user gave, and the columns that it marks as categorical."""

    input_format: InputFormat = "polars"
    categorical: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Any) -> "CallersTable":
        """For a file, pandas if that is installed."""
        if isinstance(data, np.ndarray):
            return cls("numpy")
        if isinstance(data, pl.DataFrame):
            return cls(
                "polars",
                tuple(data.select(pl.selectors.categorical() | pl.selectors.enum()).columns),
            )
        kinds = data.dtypes.items() if nw.dependencies.is_pandas_dataframe(data) else ()
        categorical = tuple(str(name) for name, kind in kinds if kind.name == "category")
        return cls("pandas" if find_spec("pandas") else "polars", categorical)


@dataclass
class Adapter:
    """What the training rows showed of the user's columns."""

    input_format: InputFormat
    slots: Sequence[str]  # an array's columns, withheld or not
    levels: dict[str, list[Any]]  # of the categorical columns
    medians: dict[str, float]  # of the numeric columns without gaps

    @classmethod
    def fit(cls, features: pl.DataFrame, table: CallersTable, slots: Sequence[str]) -> "Adapter":
        levels = {name: _levels(features[name]) for name in table.categorical if name in features}
        whole = [
            column for column in features if column.dtype.is_numeric() and not column.has_nulls()
        ]
        medians = {column.name: float(np.median(column.to_numpy())) for column in whole}
        return cls(table.input_format, slots, levels, medians)

    def transform(self, features: pl.DataFrame) -> Any:
        if self.input_format == "numpy":
            # Withheld columns are blanked and not removed, so that positions mean what they did.
            blank = pl.zeros(features.height, eager=True)
            columns = {name: features.get_column(name, default=blank) for name in self.slots}
            return (pl.DataFrame(columns) if self.slots else features).to_numpy(writable=True)
        if self.input_format == "polars":
            texts = [features[name] for name in self.levels if features.schema[name] == pl.String]
            return features.with_columns(column.cast(pl.Categorical) for column in texts)

        import pandas as pd

        frame = pd.DataFrame({column.name: column.to_numpy(writable=True) for column in features})
        for name, known in self.levels.items():
            # New levels go last, so that the codes of the known ones stay as they were.
            levels = dict.fromkeys([*known, *_levels(features[name])])
            frame[name] = pd.Categorical(frame[name], list(levels))
        return frame

    def new_gaps_filled(self, features: pl.DataFrame) -> list[pl.Series]:
        """The columns that had no gaps in training and have some here, with the median in them."""
        return [
            features[name].cast(pl.Float64).fill_null(median)
            for name, median in self.medians.items()
            if features[name].null_count()
        ]


def _levels(column: pl.Series) -> list[Any]:
    return column.drop_nulls().unique().sort().to_list()
