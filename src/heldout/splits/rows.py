"""All that a split needs to know about a table's rows."""

from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.wording import count, listed, option, quoted
from heldout.data.digests import row_digests
from heldout.data.target import Target
from heldout.files.columns import find_column
from heldout.files.dates import as_times
from heldout.files.labels import label_text
from heldout.stats.chunks import tally

_QUANTILES = 10
_ROWS_A_QUANTILE = 10


@dataclass(frozen=True)
class Rows:
    """Arrays with an entry for each row; None where the table has no such thing."""

    count: int
    strata: Array | None = None  # codes from 0
    groups: Array | None = None  # integer labels
    times: Array | None = None  # from `as_times`
    copies: Array | None = None  # from `find_copies`
    keys: Array | None = None  # from `row_digests`
    classes: tuple[str, ...] = ()  # the strata's names, where they are classes
    dated: bool = False  # whether the times are dates
    notes: tuple[str, ...] = ()

    def take(self, indices: Array) -> "Rows":
        """The rows at these indices, or where this mask is true."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: it[indices] for name, it in values.items() if isinstance(it, np.ndarray)}
        size = int(indices.sum()) if indices.dtype == bool else len(indices)
        return Rows(**{**values, **arrays, "count": size})

    def under(self, strategy: str | None) -> "Rows":
        """Without the groups or the times that this strategy overrules."""
        if strategy == "time":
            return replace(self, groups=None)
        return self if strategy in (None, "group_time") else replace(self, times=None)

    @property
    def unit_name(self) -> str:
        """What is dealt whole, for messages."""
        if self.groups is not None:
            return "group"
        return "row" if self.copies is None else "different row"

    def stratum_counts(self) -> Array:
        if self.strata is None:
            return np.array([self.count])
        size = max(len(self.classes), int(self.strata.max(initial=0)) + 1)
        return np.asarray(tally(None, self.strata, (1, size))[0])


def describe_rows(
    frame: pl.DataFrame,
    *,
    target: Target | None = None,
    group: str | None = None,
    time: str | None = None,
    id: str | None = None,
    copies: Array | None = None,
    strategy: str | None = None,
) -> Rows:
    """Rows from the names of a table's columns. A numeric target is stratified by quantiles."""
    group, time, id = (
        name and find_column(frame.columns, name, role)
        for role, name in (("group", group), ("time", time), ("id", id))
    )
    groups, notes = group_codes(frame[group]) if group else (None, [])
    keys = None
    if strategy == "hash" and (key := group or id):
        keys = row_digests(_key_text(frame[key]).to_frame("key"))
    elif strategy == "hash":
        cells = [it for it in frame.iter_columns() if not target or it.name != target.name]
        keys = row_digests(pl.DataFrame(cells or None, height=frame.height))
        notes.append(
            "Each row's key is all its cells but the target, so editing a cell or adding a column "
            f"moves it. Name a lasting key with {option('id')}."
        )
    rows = Rows(
        frame.height,
        strata=strata_of(target) if target else None,
        groups=groups,
        times=as_times(frame[time]) if time else None,
        copies=copies,
        keys=keys,
        classes=target.classes if target else (),
        dated=bool(time) and not frame[time or ""].dtype.is_numeric(),
    ).under(strategy)
    if group and rows.groups is None:
        notes = [f"The split is by time alone, so a value of {quoted(group)} can be in every part."]
    if time and rows.times is None:
        notes.append(f"The split ignores {quoted(time)}, so training rows can follow test rows.")
    return replace(rows, notes=tuple(notes))


def strata_of(target: Target) -> Array:
    if target.classes:
        return target.values
    ordered = np.sort(target.values)
    bins = min(_QUANTILES, max(1, len(ordered) // _ROWS_A_QUANTILE))
    strata = np.zeros(len(ordered), np.int8)
    for edge in np.unique(ordered[np.arange(1, bins) * len(ordered) // bins - 1]):
        strata += target.values > edge
    return strata


def group_codes(values: pl.Series) -> tuple[Array, list[str]]:
    """A code for each row, where 7, 7.0 and "7" are one group, and what the user should know."""
    name, notes = quoted(values.name), []
    if values.null_count():
        notes.append(
            f"{name} is missing in {count(values.null_count(), 'row')}, kept together as one "
            "group. If they belong to other groups they can leak: fill them in."
        )
    if values.dtype.is_integer() and not notes:
        return values.to_numpy(), notes
    distinct = values.unique(maintain_order=True)
    text = label_text(distinct)
    spellings = text.drop_nulls().unique(maintain_order=True)
    alike = spellings.filter(spellings.str.to_lowercase().is_duplicated())
    if len(alike):
        notes.append(
            f"Some values of {name} differ only in letter case ({listed(alike, most=4)}) and "
            "count as different groups. If they are the same, spell them alike."
        )
    codes = text.rank("dense").fill_null(0)
    return values.replace_strict(distinct, codes).to_numpy(), notes


def _key_text(values: pl.Series) -> pl.Series:
    return values if values.dtype.is_integer() else label_text(values)
