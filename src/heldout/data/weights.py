"""Rows' weights; and a target that is one column per unit of another, as claims are of exposure."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from heldout.core.arrays import Floats
from heldout.core.errors import InputError
from heldout.core.wording import count, option, quoted
from heldout.files.columns import find_column, folded

_NOTHING = 1e-12  # of the largest weight: metrics need every weight to be above 0


def read_weights(column: pl.Series) -> Floats:
    name = quoted(column.name)
    if not column.dtype.is_numeric():
        raise InputError(f"{name} must hold numbers to be {option('weight')}. Name another column.")
    weights = column.cast(pl.Float64).to_numpy()
    faults = {"missing": np.isnan(weights), "infinite": np.isinf(weights), "negative": weights < 0}
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"The weight {name} is {fault} in {count(int(rows.sum()), 'row')}. Mend them, or "
                "give them a weight of 0 so that they count for nothing."
            )
    if len(weights) and not 1e-100 < weights.max() < 1e100:
        raise InputError(
            f"The largest weight in {name} is {weights.max():g}. "
            "Give weights of an ordinary size, at least one of them above 0."
        )
    return np.asarray(np.maximum(weights, _NOTHING * weights.max(initial=0)))


def ratio_columns(target: str | None, columns: Sequence[str]) -> tuple[str, str] | None:
    """The two columns of a target such as `claims/exposure`."""
    for at, sign in enumerate(target or ""):
        with suppress(InputError):
            if target and sign == "/":
                return find_column(columns, target[:at]), find_column(columns, target[at + 1 :])
    return None


def with_ratio(frame: pl.DataFrame, target: str | None) -> pl.DataFrame:
    """With such a target as a column, unless there is one of its name. Over 0 it is missing."""
    pair = ratio_columns(target, frame.columns)
    if pair is None or folded(str(target)) in map(folded, frame.columns):
        return frame
    for name in pair:
        if not frame[name].dtype.is_numeric():
            raise InputError(f"{quoted(name)} must hold numbers to be part of {quoted(target)}.")
    top, bottom = (frame[name].cast(pl.Float64) for name in pair)
    return frame.with_columns((top / bottom.replace(0, None)).alias(str(target)))
