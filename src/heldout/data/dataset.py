"""A table with its roles: where `split`, `audit` and `Study` all start."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Integers, Mask
from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.data.copies import Cells, by_position, find_copies, find_repeats
from heldout.data.groups import group_codes
from heldout.data.ids import JUDGED_ROWS, id_columns
from heldout.data.keys import group_values, key_columns, time_values
from heldout.data.near_copies import Copies, find_near_copies
from heldout.data.parts import TEST, read_parts
from heldout.data.roles import Roles
from heldout.data.series import series_labels
from heldout.data.target import Target, read_target
from heldout.data.times import as_times, years_spanned
from heldout.data.weights import read_weights
from heldout.files.series import plain
from heldout.stats.codes import dense, first_rows, linked, rows_by_code
from heldout.stats.serial import MOST_BLOCKS, STRETCHES, stretches

# How hard to look for copies. `quick` screens a long table before it searches all its numbers.
Search = Literal["none", "exact", "quick", "thorough"]

_MANY_COPIES = 0.05  # a smaller share of copied rows hardly narrows an interval


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows in use, and what is known of them.

    Attributes
    ----------
    frame
        At least the roles' columns.
    parts
        Each row's part, once there is a split.
    ids
        The columns that only name rows, and that the user has not accepted.
    copies
        A label a row, shared by copies and by rows of one id. None if there are none.
    matches
        The exact and the near copies apart, as the search found them.
    kept
        Which of the table's rows these are; None for all.
    places
        Under a split by blocks, how far down its class each row lies in the file, from 0 to 1.
    made_up
        The rows that oversampling made, which no part gets.
    """

    frame: pl.DataFrame
    roles: Roles
    coded_target: Target | None = None
    parts: Array | None = None
    ids: tuple[str, ...] = ()
    copies: Array | None = None
    matches: Copies = field(default_factory=Copies)
    kept: Mask | None = None
    places: Array | None = None
    made_up: Mask | None = None

    @classmethod
    def of(
        cls,
        frame: pl.DataFrame,
        roles: Roles,
        *,
        parts: Array | None = None,
        sealed: bool = False,
        search: Search = "thorough",
        cells: tuple[Cells, Sequence[str]] | None = None,
    ) -> Dataset:
        """Set aside the rows without a target, code it, and find the ids and copies.

        Parameters
        ----------
        parts
            A split made elsewhere, whose test rows may lack the target.
        sealed
            Read no target of a row that the split column holds out for the test.
        cells
            All the table's cells and their names, where `frame` has only the roles' columns.
        """
        (table, names), kept = cells or (frame, frame.columns), None
        if roles.target is not None and frame[roles.target].has_nulls():
            kept = frame[roles.target].is_not_null().to_numpy()
            kept = kept if parts is None else kept | (parts == TEST)
            frame, parts = frame.filter(kept), None if parts is None else parts[kept]
            table = table[kept] if isinstance(table, np.ndarray) else table.filter(pl.Series(kept))
        if parts is None and roles.split_column is not None:
            parts = read_parts(frame[roles.split_column])
        ids, matches = _ids_and_copies(table, names, roles, search)
        copies = matches.near
        if roles.id is not None and (same_id := find_repeats(frame[roles.id])) is not None:
            copies = linked(same_id, copies)
        dataset = cls(frame, roles, None, parts, ids, copies, matches, kept)
        if roles.target is None:
            return dataset
        if sealed and parts is not None:
            return dataset.sealed(parts)
        return dataset._read_target(frame[roles.target].is_not_null(), roles)

    def sealed(self, parts: Array) -> Dataset:
        """Split so, with the task and the classes known from train and validation alone."""
        is_open, roles = pl.Series(parts < TEST), self.roles
        column = self.frame[str(roles.target)]
        if column.filter(is_open).n_unique() < 2 <= min(is_open.sum(), column.n_unique()):
            raise InputError(
                f"{quoted(column.name)} has one value in all the train and validation rows, so "
                "there is nothing to learn. Add rows of the other kind, or split another way."
            )
        if self.coded_target and not self.target.classes:  # fewer rows may look like classes
            roles = replace(roles, task=self.target.task.name)
        return replace(self, parts=parts)._read_target(is_open, roles)

    def in_blocks(self, order: Array | None = None) -> Dataset:
        """To be split by blocks. `order` lists the rows as the file has them, if the frame doesn't.

        A group or a set of copies lies where its first row does, so that no cut parts it.
        """
        order = np.arange(self.frame.height) if order is None else order
        classes, places = [order], np.empty(len(order))
        if self.coded_target and self.target.classes:
            by_class = rows_by_code(dense(self.target.values[order]))
            classes = [order[rows] for rows in by_class.values()]
        for rows in classes:
            places[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
        if (units := linked(self.groups, self.copies)) is not None:
            places = places[first_rows(units)]
        return replace(self, places=places)

    def _read_target(self, rows: pl.Series, roles: Roles) -> Dataset:
        target = read_target(self.frame[str(roles.target)].filter(rows), roles.task, roles.positive)
        return replace(
            self, coded_target=target if rows.all() else target.spread_over(rows.to_numpy())
        )

    @property
    def target(self) -> Target:
        assert self.coded_target is not None, "only `split` can do without a target"
        return self.coded_target

    @property
    def inputs(self) -> list[str]:
        """The columns that say something of a row, whether or not models may use them."""
        apart = (self.roles.target, self.roles.split_column)
        return [name for name in self.frame.columns if name not in apart]

    @cached_property
    def features(self) -> list[str]:
        """The columns that models may use."""
        group = key_columns(self.roles.group, self.frame.columns)
        barred = {self.roles.id, *group * (len(group) == 1), *self.ids, *self.roles.drop}
        barred |= {self.roles.weight, self.roles.baseline} - {*self.roles.accept}
        return [name for name in self.inputs if name not in barred]

    @cached_property
    def groups(self) -> Array | None:
        key = self.roles.group
        return None if key is None else group_codes(group_values(self.frame, key))

    @cached_property
    def times(self) -> Array | None:
        key = self.roles.time
        return None if key is None else as_times(time_values(self.frame, key))

    @cached_property
    def is_dated(self) -> bool:
        """Whether the times are dates, and not plain numbers."""
        key = self.roles.time
        return key is not None and not time_values(self.frame, key).dtype.is_numeric()

    @cached_property
    def series(self) -> Array:
        """A label a row, shared by the rows that continue one another in time."""
        return series_labels(self.frame, self.roles.series)

    @cached_property
    def weights(self) -> Floats | None:
        name = self.roles.weight
        return None if name is None else read_weights(self.frame[name])

    @property
    def order(self) -> Array | None:
        """What puts the rows in order, where neighbours may be alike."""
        return self.times if self.places is None else self.places

    @cached_property
    def labelled(self) -> Mask:
        return self.target.task.is_known(self.target.values)

    @cached_property
    def open_rows(self) -> Integers:
        """The rows that a model may learn from and be scored on: never test rows."""
        is_open = self.labelled & (self.parts is None or self.parts < TEST)
        return np.flatnonzero(is_open if self.made_up is None else is_open & ~self.made_up)

    @cached_property
    def distinct_rows(self) -> Integers:
        """The open rows in order, with one of each set of copies."""
        rows = self.open_rows
        if self.copies is None:
            return rows
        return rows.compress(pl.Series(self.copies[rows]).is_first_distinct().to_numpy())

    def units(self, rows: Array | slice = slice(None)) -> Integers | None:
        """For these rows, the sets that vary together, which an interval must treat as one."""
        if self.groups is not None:
            return dense(self.groups[rows])
        if (blocks := self.stretches(rows, MOST_BLOCKS)) is not None:
            return blocks
        sets = None if self.copies is None else dense(self.copies[rows])
        return (
            sets if sets is not None and sets.max() + 1 < (1 - _MANY_COPIES) * len(sets) else None
        )

    def stretches(self, rows: Array | slice, count: int = STRETCHES) -> Integers | None:
        """For rows in an order and not in groups, at most so many consecutive sets of them."""
        if self.order is None or self.groups is not None:
            return None
        codes = stretches(self.order[rows], count)
        return codes if codes.any() else None

    def take(self, rows: Array) -> Dataset:
        parts, copies, places = (
            None if marks is None else marks[rows]
            for marks in (self.parts, self.copies, self.places)
        )
        target = self.coded_target and replace(self.target, values=self.target.values[rows])
        return Dataset(self.frame[rows], self.roles, target, parts, self.ids, copies, places=places)

    def part(self, *parts: int) -> Dataset:
        assert self.parts is not None
        return self.take(np.flatnonzero(np.isin(self.parts, parts)))


def _ids_and_copies(
    cells: Cells, names: Sequence[str], roles: Roles, search: Search
) -> tuple[tuple[str, ...], Copies]:
    """Rows are compared by all but their ids and keys. Equal cells at another time are no copy."""
    ids = [roles.id] if roles.id and roles.id not in (roles.group, roles.time) else []
    timed = key_columns(roles.time, names)
    ignored = {*replace(roles, series=None).labels, *roles.drop} - {*timed}
    compared = {str(at): name for at, name in enumerate(names) if name not in ignored}
    copies = Copies()
    if compared and search != "none":
        head = (
            by_position(cells[:JUDGED_ROWS], list(compared)).drop(pl.selectors.object()).collect()
        )
        compared = {key: compared[key] for key in head.columns}
        head = _with_numbers(head.rename(compared))
        dated = [column.name for column in head if years_spanned(column) is not None]
        ids += id_columns(head.drop(*dated, *timed, strict=False))
        compared = {key: name for key, name in compared.items() if name not in ids}
        exact = find_copies(cells, list(compared))
        copies = Copies(exact, exact)
        if compared and search != "exact" and not isinstance(cells, pl.LazyFrame):
            copies = find_near_copies(cells, list(compared), exact, quick=search == "quick")
    return tuple(name for name in ids if name not in (*roles.accept, *roles.drop)), copies


def _with_numbers(head: pl.DataFrame) -> pl.DataFrame:
    """Decimals as plain numbers, and the measurements of a streamed CSV file, which is all text."""
    head = head.with_columns(map(plain, head.select(pl.selectors.decimal())))
    for column in head.select(pl.col(pl.String)):
        numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
        if (numbers % 1 != 0).sum() > len(column) / 2:
            head = head.with_columns(numbers)
    return head
