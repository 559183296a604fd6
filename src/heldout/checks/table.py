"""What the checks are given: a table, its roles and, if it has been split, its parts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from heldout.core.arrays import Integers, Mask
from heldout.core.wording import listed
from heldout.data.parts import TEST, VALIDATION
from heldout.data.target import Target
from heldout.splits.links import count_crossings


@dataclass(frozen=True)
class Suggestion:
    """A column that the split may have to respect, and the evidence for that."""

    column: str
    sure: bool  # enough to split by; otherwise only enough to ask
    evidence: str
    price: str | None = None
    cost: float = 0.0  # the skill that a random split overstates


@dataclass(frozen=True)
class AuditedTable:
    """A table under audit.

    Attributes
    ----------
    target
        A value for every row. Where a row has none, a class is -1 and a quantity is NaN.
    features
        The columns that models may use.
    parts
        None before the split.
    acts
        True if the caller will make the split that the findings describe.
    group, time
        The columns that the split respects, whether named or found.
    entity, dates
        What the data itself suggests for those two.
    copies, near_copies
        A label a row, equal for rows that are identical, or identical or nearly so.
    likeness
        How the near copies differ. Empty if all copies are exact.
    """

    frame: pl.DataFrame
    target: Target
    features: tuple[str, ...] = ()
    parts: Integers | None = None
    acts: bool = False
    strategy: str | None = None
    group: str | None = None
    time: str | None = None
    entity: Suggestion | None = None
    dates: Suggestion | None = None
    ids: tuple[str, ...] = ()
    copies: Integers | None = None
    near_copies: Integers | None = None
    likeness: str = ""
    accept: tuple[str, ...] = ()
    seed: int = 0

    @cached_property
    def labelled(self) -> Mask:
        values = self.target.values
        known: Mask = values >= 0 if self.target.classes else ~np.isnan(values)
        return known

    @cached_property
    def open_rows(self) -> Integers:
        """The rows that the quick model may learn from and be scored on: never test rows."""
        if self.parts is None:
            return np.flatnonzero(self.labelled)
        return np.flatnonzero(self.labelled & (self.parts < TEST))

    @cached_property
    def distinct_rows(self) -> Integers:
        """The open rows in order, with one of each set of copies."""
        rows = self.open_rows
        if self.near_copies is None:
            return rows
        return rows.compress(pl.Series(self.near_copies[rows]).is_first_distinct().to_numpy())

    @property
    def but_accepted(self) -> str:
        """The end of a sentence that says that nothing was found."""
        return f" (accepted: {listed(self.accept, most=4)})." if self.accept else "."

    @property
    def last_part(self) -> int:
        """The part that gives the final score."""
        return VALIDATION if self.parts is not None and TEST not in self.parts else TEST

    def crossing(self, labels: Integers) -> tuple[int, int]:
        """How many held-out rows share a label with an earlier part, and of how many."""
        assert self.parts is not None
        held = np.count_nonzero(np.isin(self.parts, (VALIDATION, TEST)))
        return count_crossings(self.parts.astype(np.int8, copy=False), labels), int(held)
