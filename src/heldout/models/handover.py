"""Giving a user's model its columns in the form that the user knows them in."""

from collections.abc import Mapping, Sequence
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


def levels_of(features: pl.DataFrame, categorical: Sequence[str]) -> dict[str, list[Any]]:
    return {
        name: features[name].drop_nulls().unique().sort().to_list()
        for name in categorical
        if name in features
    }


def medians_of(features: pl.DataFrame) -> dict[str, float]:
    """For the numeric columns without gaps."""
    whole = [it for it in features if it.dtype.is_numeric() and not it.null_count()]
    return {column.name: float(np.median(column.to_numpy())) for column in whole}


def handed(
    features: pl.DataFrame, feed: Feed, levels: Mapping[str, list[Any]], slots: Sequence[str]
) -> Any:
    """`levels` are those of the training rows. `slots` are an array's columns, withheld or not."""
    if feed == "numpy":
        # Withheld columns are blanked and not removed, so that positions mean what they did.
        blank = pl.zeros(features.height, eager=True)
        columns = {name: features.get_column(name, default=blank) for name in slots}
        return (pl.DataFrame(columns) if slots else features).to_numpy(writable=True)
    if feed == "polars":
        texts = [features[name] for name in levels if features.schema[name] == pl.String]
        return features.with_columns(column.cast(pl.Categorical) for column in texts)

    import pandas as pd

    frame = pd.DataFrame({column.name: column.to_numpy(writable=True) for column in features})
    for name, present in levels_of(features, list(levels)).items():
        # New levels go last, so that the codes of the known ones stay as they were.
        frame[name] = pd.Categorical(frame[name], list(dict.fromkeys([*levels[name], *present])))
    return frame
