"""Giving a user's model its columns in the form that the user knows them in."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

import narwhals as nw
import numpy as np
import polars as pl

Feed = Literal["encoded", "numpy", "pandas", "polars"]


def callers_feed(data: Any) -> Feed:
    """The kind of table that the user gave; for a file, pandas if it is installed."""
    if isinstance(data, np.ndarray):
        return "numpy"
    return "pandas" if find_spec("pandas") and not isinstance(data, pl.DataFrame) else "polars"


def callers_categories(data: Any) -> list[str]:
    """The columns that the user's frame marks as categorical."""
    if isinstance(data, pl.DataFrame):
        return [name for name, kind in data.schema.items() if kind in (pl.Categorical, pl.Enum)]
    if nw.dependencies.is_pandas_dataframe(data):
        return [str(name) for name, kind in data.dtypes.items() if kind.name == "category"]
    return []


@dataclass
class Handover:
    """What the training rows showed of the user's columns."""

    feed: Feed
    slots: Sequence[str]  # an array's columns, withheld or not
    levels: dict[str, list[Any]]  # of the categorical columns
    medians: dict[str, float]  # of the numeric columns without gaps

    @classmethod
    def fit(
        cls, features: pl.DataFrame, feed: Feed, categorical: Sequence[str], slots: Sequence[str]
    ) -> "Handover":
        levels = {name: _levels(features[name]) for name in categorical if name in features}
        whole = [it for it in features if it.dtype.is_numeric() and not it.null_count()]
        return cls(feed, slots, levels, {it.name: float(np.median(it.to_numpy())) for it in whole})

    def transform(self, features: pl.DataFrame) -> Any:
        if self.feed == "numpy":
            # Withheld columns are blanked and not removed, so that positions mean what they did.
            blank = pl.zeros(features.height, eager=True)
            columns = {name: features.get_column(name, default=blank) for name in self.slots}
            return (pl.DataFrame(columns) if self.slots else features).to_numpy(writable=True)
        if self.feed == "polars":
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
