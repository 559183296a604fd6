"""All that a split needs to know about a table's rows."""

from dataclasses import dataclass, fields, replace

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.wording import Advice, Note, Option, quoted
from heldout.data.dataset import Dataset
from heldout.data.digests import row_digests
from heldout.data.groups import group_notes
from heldout.data.keys import group_values
from heldout.files.labels import label_text
from heldout.stats.chunks import tally


@dataclass(frozen=True)
class Rows:
    """Arrays with an entry for each row; None where the table has no such thing."""

    count: int
    strata: Array | None = None  # codes from 0
    groups: Array | None = None  # integer labels
    times: Array | None = None  # from `as_times`
    copies: Array | None = None  # from `find_copies`
    keys: Array | None = None  # from `row_digests`
    places: Array | None = None  # from `Dataset.in_blocks`
    classes: tuple[str, ...] = ()  # the strata's names, where they are classes
    dated: bool = False  # whether the times are dates
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, strategy: str | None = None) -> Rows:
        frame = dataset.frame
        target = dataset.coded_target
        group, time = dataset.roles.group, dataset.roles.time
        notes: list[Note] = list(group_notes(group_values(frame, group))) if group else []
        rows = cls(
            frame.height,
            strata=target.task.strata(target.values) if target else None,
            groups=dataset.groups,
            times=dataset.times,
            copies=dataset.copies,
            keys=_keys(dataset, notes) if strategy == "hash" else None,
            places=dataset.places,
            classes=target.classes if target else (),
            dated=dataset.is_dated,
        ).under(strategy)
        if group and rows.groups is None:
            notes = [
                f"The split is by time alone, so a value of {quoted(group)} can be in every part."
            ]
        if time and rows.times is None:
            notes.append(
                f"The split ignores {quoted(time)}, so training rows can follow test rows."
            )
        return replace(rows, notes=tuple(notes))

    def take(self, indices: Array) -> Rows:
        """The rows at these indices, or where this mask is true."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {
            name: value[indices] for name, value in values.items() if isinstance(value, np.ndarray)
        }
        size = int(indices.sum()) if indices.dtype == bool else len(indices)
        return Rows(**{**values, **arrays, "count": size})

    def under(self, strategy: str | None) -> Rows:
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


def _keys(dataset: Dataset, notes: list[Note]) -> Array:
    """What a split by hash follows."""
    frame, roles = dataset.frame, dataset.roles
    if name := roles.group or roles.id:
        key = group_values(frame, name)
        return row_digests((key if key.dtype.is_integer() else label_text(key)).to_frame("key"))
    fact = "Each row's key is all its cells but the target, so editing a cell or adding a column"
    notes.append(Advice(f"{fact} moves it.", "Name a lasting key with {}.", (Option("id"),)))
    cells = [column for column in frame if column.name != roles.target]
    return row_digests(pl.DataFrame(cells or None, height=frame.height))
