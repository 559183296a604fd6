"""Two tables' cells as comparable numbers, with changes to whole columns undone."""

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.data.digests import row_digests

_MOST_DECIMALS = 8
_GLANCE = 2_000
_MOST_RENAMED, _FEWEST_RENAMED_ROWS = 50, 3
_SAME_SHAPE = 1e-6  # standard deviations
_SAME_VALUE = 1e-9  # relative
_FEWEST_LEVELS, _TRIED = 5, 8
_CLEARLY, _FEW_VALUES = 3, 0.1  # a change of units must put so many times more values on old ones


def aligned(new: pl.DataFrame, old: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A digest for each cell of `new`'s columns, equal where the cells may be the same one."""
    pairs = {name: _digests(new[name], old[name]) for name in new.columns}
    return (
        pl.DataFrame({name: pair[0] for name, pair in pairs.items()}),
        pl.DataFrame({name: pair[1] for name, pair in pairs.items()}),
    )


def _digests(new: pl.Series, old: pl.Series) -> tuple[Array, Array]:
    are_numbers = new.dtype.is_numeric() and old.dtype.is_numeric()
    if are_numbers:
        new, old = _rounded_alike(_in_old_units(_in_old_places(new, old), old), old)
    ours, theirs = row_digests(new.to_frame()), row_digests(old.to_frame())
    return (ours if are_numbers or new.dtype.is_temporal() else _old_names(ours, theirs)), theirs


def _in_old_places(new: pl.Series, old: pl.Series) -> pl.Series:
    """The old values, where the new ones are all of those shifted or rescaled."""
    if len(new) != len(old) or new.null_count() != old.null_count():
        return new
    ours, theirs = (column.drop_nulls().sort() for column in (new, old))
    shapes = [(side - side.mean()) / side.std() for side in (ours.cast(float), theirs.cast(float))]
    if len(ours) < 2 or not np.allclose(shapes[0], shapes[1], rtol=0, atol=_SAME_SHAPE):
        return new
    return theirs.gather(new.rank("ordinal") - 1)


def _in_old_units(new: pl.Series, old: pl.Series) -> pl.Series:
    """Undo a factor or an offset that alone puts many new values on old ones.

    Rows may have come and gone, so each of the largest values is tried against each old one.
    """
    ours, theirs = (_sorted_levels(column) for column in (new, old))
    if min(len(ours), len(theirs)) < _FEWEST_LEVELS:
        return new
    glance = ours[:: len(ours) // _GLANCE + 1]

    def share_on_old(values: Array) -> float:
        above = np.searchsorted(theirs, values - _SAME_VALUE * np.abs(values))
        return float(np.isclose(theirs.take(above, mode="clip"), values, _SAME_VALUE, 0).mean())

    as_they_are = share_on_old(glance)
    for undo in (np.divide, np.subtract) if as_they_are < 1 / _CLEARLY else ():
        amounts = undo.outer(*(side[side != 0][-_TRIED:] for side in (ours, theirs))).ravel()
        shares = [share_on_old(undo(glance, amount)) for amount in amounts]
        best = amounts[np.argmax(shares)]
        undone = undo(glance, best)
        # Rows that are truly new must come out with the old decimals too.
        fits = np.allclose(undone, undone.round(_decimals(old)))
        if fits and max(shares) > _CLEARLY * max(as_they_are, np.median(shares), _FEW_VALUES):
            return pl.Series(undo(new.cast(pl.Float64), best)).alias(new.name)
    return new


def _sorted_levels(column: pl.Series) -> Array:
    values = column.cast(pl.Float64).unique().sort().to_numpy()
    return np.asarray(values[np.isfinite(values)])


def _rounded_alike(new: pl.Series, old: pl.Series) -> tuple[pl.Series, pl.Series]:
    ours, theirs = _decimals(new), _decimals(old)
    if ours > theirs:
        return new.round(theirs), old
    return new, old.round(ours) if ours < theirs else old


def _decimals(column: pl.Series) -> int:
    if not column.dtype.is_float():
        return 0
    values = column.drop_nulls()
    values = values.gather_every(len(values) // _GLANCE + 1)
    fitting = (at for at in range(_MOST_DECIMALS) if (values.round(at) == values).all())
    return next(fitting, _MOST_DECIMALS)


def _old_names(new: Array, old: Array) -> Array:
    """Where as many levels arrived as left, each takes the place of the one as common as it."""
    arrived, left = _levels_only_in(new, old), _levels_only_in(old, new)
    if not 0 < len(arrived) == len(left) <= _MOST_RENAMED:
        return new
    return pl.Series(new).replace(arrived, left).to_numpy()


def _levels_only_in(these: Array, others: Array) -> pl.Series:
    levels = pl.Series("level", these).value_counts().sort("count", "level")
    is_own = ~pl.col("level").is_in(pl.Series(others).unique().implode())
    return levels.filter(is_own, pl.col("count") >= _FEWEST_RENAMED_ROWS)["level"]
