"""Giving a user's model its columns in the form that the user knows them in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any, Literal

import narwhals as nw
import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.files.series import as_series
from heldout.files.text import tidy

InputFormat = Literal["encoded", "numpy", "pandas", "polars"]

# On Polars' text, categories or dates, LightGBM ends the process and XGBoost can fail to predict.
_ONLY_NUMBERS_FROM_POLARS = ("lightgbm", "xgboost")


@dataclass(frozen=True)
class CallersTable:
    """The kind of table that the user gave, and the columns that it marks as categorical.

    Attributes
    ----------
    levels, ordered
        The levels that those declare, as text; and the columns whose levels have an order.
    """

    input_format: InputFormat = "polars"
    categorical: tuple[str, ...] = ()
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ordered: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Any) -> CallersTable:
        """For a file, pandas if that is installed."""
        if isinstance(data, np.ndarray):
            return cls("numpy")
        if isinstance(data, pl.DataFrame):
            names = data.select(pl.selectors.categorical() | pl.selectors.enum()).columns
            enums = {n: kind for n, kind in data.schema.items() if isinstance(kind, pl.Enum)}
            return cls("polars", tuple(names), _declared(enums), tuple(enums))
        kinds = data.dtypes.items() if nw.dependencies.is_pandas_dataframe(data) else ()
        categories = {str(name): kind for name, kind in kinds if kind.name == "category"}
        ordered = tuple(name for name, kind in categories.items() if kind.ordered)
        return cls(_for_files(), tuple(categories), _declared(categories), ordered)

    def for_model(self, estimator: Any, features: pl.DataFrame) -> CallersTable:
        """As pandas, for a model that cannot be given these columns in Polars."""
        while (inner := _first_inside(estimator)) is not None:
            estimator = inner
        libraries = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
        if self.input_format != "polars" or libraries.isdisjoint(_ONLY_NUMBERS_FROM_POLARS):
            return self
        if all(kind.is_numeric() or kind == pl.Boolean for kind in features.dtypes):
            return self
        if _for_files() != "pandas":
            raise InputError("It takes only numbers from Polars, and pandas is not installed.")
        return replace(self, input_format="pandas")


@dataclass
class Adapter:
    """What the caller declared of the columns, and what the training rows showed."""

    input_format: InputFormat
    slots: Sequence[str]  # an array's columns, withheld or not
    levels: dict[str, list[Any]]  # of the categorical columns
    medians: dict[str, float]  # of the numeric columns without gaps
    ordered: Sequence[str] = ()

    @classmethod
    def fit(cls, features: pl.DataFrame, table: CallersTable, slots: Sequence[str]) -> Adapter:
        levels = {
            name: _levels(features[name], table.levels.get(name, ()))
            for name in table.categorical
            if name in features
        }
        whole = [
            column for column in features if column.dtype.is_numeric() and not column.has_nulls()
        ]
        medians = {column.name: float(np.median(column.to_numpy())) for column in whole}
        return cls(table.input_format, slots, levels, medians, list(table.ordered))

    def transform(self, features: pl.DataFrame) -> Any:
        """A value outside a column's levels becomes a gap, as it would in the caller's frame."""
        if self.input_format == "numpy":
            # Withheld columns are blanked and not removed, so that positions mean what they did.
            blank = pl.zeros(features.height, eager=True)
            columns = {name: features.get_column(name, default=blank) for name in self.slots}
            return (pl.DataFrame(columns) if self.slots else features).to_numpy(writable=True)
        if self.input_format == "polars":
            texts = [
                features[name].cast(pl.Enum(levels), strict=False)
                for name, levels in self.levels.items()
                if features.schema[name] == pl.String
            ]
            return features.with_columns(
                text if text.name in self.ordered else text.cast(pl.Categorical) for text in texts
            )

        import pandas as pd

        frame = pd.DataFrame({column.name: column.to_numpy(writable=True) for column in features})
        for name, levels in self.levels.items():
            known = frame[name].where(frame[name].isin(levels))
            frame[name] = pd.Categorical(known, levels, ordered=name in self.ordered)
        return frame

    def new_gaps_filled(self, features: pl.DataFrame) -> list[pl.Series]:
        """The columns that had no gaps in training and have some here, with the median in them."""
        return [
            features[name].cast(pl.Float64).fill_null(median)
            for name, median in self.medians.items()
            if features[name].null_count()
        ]


def _first_inside(estimator: Any) -> Any:
    """A pipeline's first step, or a wrapper's model. An unfitted ensemble has no truth value."""
    steps = getattr(estimator, "steps", None)
    return steps[0][1] if isinstance(steps, list) else getattr(estimator, "estimator", None)


def _for_files() -> InputFormat:
    return "pandas" if find_spec("pandas") else "polars"


def _declared(kinds: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    levels = {name: as_series(kind.categories, name) for name, kind in kinds.items()}
    return {name: tuple(tidy(values.cast(pl.String))) for name, values in levels.items()}


def _levels(column: pl.Series, declared: Sequence[str]) -> list[Any]:
    """The declared ones in their order, so that every fold has the same, and then any others."""
    is_spelt = column.dtype == pl.String or column.dtype.is_numeric()
    given = pl.Series(declared if is_spelt else [], dtype=pl.String).cast(
        column.dtype, strict=False
    )
    levels = pl.concat([given, column.unique().sort()])
    return levels.drop_nulls().unique(maintain_order=True).to_list()
