"""`heldout.split`: one call from a table to its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.result import Result
from heldout.core.task import Task
from heldout.core.wording import count, option, quoted
from heldout.splits.assign import Assignment, assign
from heldout.splits.files import write_parts
from heldout.splits.links import linked
from heldout.splits.notes import about_given
from heldout.splits.parts import PART_NAMES, TEST, UNUSED, part_sizes, read_parts
from heldout.splits.profile import Profile, profiles
from heldout.splits.ratios import GivenRatios, Ratios
from heldout.splits.rounds import fold_column
from heldout.splits.rows import Rows, describe_rows
from heldout.splits.source import Source
from heldout.splits.timeline import Span
from heldout.tables.copies import find_repeats
from heldout.tables.options import ReadOptions
from heldout.tables.target import read_target


@dataclass(frozen=True, repr=False, eq=False)
class Split(Result):
    """A table's parts.

    Attributes
    ----------
    train, validation, test, unused
        The rows of each part, in their order and in the type that they came in.
    indices
        Each part's row positions, by its name.
    parts
        Each row's part: 0 train, 1 validation, 2 test, 3 unused.
    fold
        Each row's fold where folds were asked for, and null for rows that are in none.
    """

    layout = "split"

    source: Source
    parts: Array
    strategy: str
    ratios: Ratios
    seed: int
    gap: str | None
    columns: dict[str, str]  # by role
    profiles: dict[str, Profile]
    fold: pl.Series | None
    notes: tuple[str, ...]
    files: dict[str, Path] | None = None

    @cached_property
    def train(self) -> Any:
        return self._rows("train")

    @cached_property
    def validation(self) -> Any:
        return self._rows("validation")

    @cached_property
    def test(self) -> Any:
        return self._rows("test")

    @cached_property
    def unused(self) -> Any:
        return self._rows("unused")

    @property
    def indices(self) -> dict[str, Array]:
        return {name: self._positions(name) for name in self.sizes}

    @property
    def sizes(self) -> dict[str, int]:
        return part_sizes(self.parts)

    @property
    def shares(self) -> dict[str, float]:
        """The shares reached, of the rows that are used."""
        used = {name: size for name, size in self.sizes.items() if name != "unused"}
        return {name: size / sum(used.values()) for name, size in used.items()}

    def write(self, out: str | Path, *, force: bool = False) -> "Split":
        """Write the parts and a manifest to the folder `out`; return the split with its `files`."""
        add = None if self.fold is None else {self.fold.name: self.fold}
        data, reading = self.source.data, self.source.reading
        manifest = self.to_dict()
        files = write_parts(data, reading, self.parts, out, force=force, manifest=manifest, add=add)
        return replace(self, files=files)

    def to_dict(self) -> dict[str, Any]:
        folds = self.fold is not None and {"column": self.fold.name, "count": self.fold.max()}
        return {
            "source": str(self.source.data) if self.source.is_file else None,
            "rows": len(self.parts),
            "strategy": self.strategy,
            **{role: self.columns.get(role) for role in ("target", "group", "time", "id")},
            "seed": self.seed,
            "gap": self.gap,
            "ratios": dict(zip(PART_NAMES, self.ratios, strict=False)),
            "sizes": self.sizes,
            "shares": self.shares,
            "parts": {name: profile.to_dict() for name, profile in self.profiles.items()},
            "folds": folds or None,
            "notes": list(self.notes),
            "files": self.files and {name: str(path) for name, path in self.files.items()},
        }

    def to_frame(self) -> pl.DataFrame:
        """Each row's position, its part and, where there are folds, its fold."""
        names = pl.Series("part", PART_NAMES, pl.Enum(PART_NAMES)).gather(self.parts)
        frame = names.to_frame().with_row_index("row")
        return frame if self.fold is None else frame.with_columns(fold=self.fold)

    def _positions(self, name: str) -> Array:
        return np.flatnonzero(self.parts == PART_NAMES.index(name))

    def _rows(self, name: str) -> Any:
        return self.source.take(self._positions(name))


def split(
    data: Any,
    *,
    target: Any = None,
    group: Any = None,
    time: Any = None,
    id: Any = None,
    split: str | None = None,
    split_column: str | None = None,
    ratios: GivenRatios | None = None,
    gap: Span | None = None,
    folds: int | None = None,
    seed: int = 0,
    task: Task | None = None,
    drop: str | Sequence[str] = (),
    ignore_copies: bool = False,
    reading: ReadOptions | None = None,
) -> Split:
    """Split a table into train, validation and test, keeping copies of a row together.

    Parameters
    ----------
    data
        A path, a pandas, Polars or Arrow table, a dict of columns, an array or a list.
    target, group, time, id
        Each is a column's name or a value for every row. The parts get the same mix of `target`,
        share no `group` or `id`, and follow each other in `time`.
    split
        "random", "stratified", "group", "time" or "hash". By default, what the columns call for.
    split_column
        A column that already says train, validation or test.
    ratios
        Such as "80/10/10", or "80/20" for train and test. By default they follow the table's size.
    gap
        Time left unused before each cut, such as "7d".
    folds
        Also number this many folds over train and validation.
    seed
        The same seed gives the same split on every machine and release.
    task
        Overrule the guess of whether the target holds classes or a quantity.
    drop
        Columns that models will not use, and in which copies may therefore differ.
    ignore_copies
        Do not look for copies.

    Examples
    --------
    >>> split({"x": range(90)}).sizes
    {'train': 63, 'validation': 14, 'test': 13}
    """
    if split_column is not None and any(it is not None for it in (split, ratios)):
        raise InputError(
            f"{option('split_column')} already is the split. "
            f"Leave out {option('split')} and {option('ratios')}."
        )
    source = Source(data, reading)
    roles = {"target": target, "group": group, "time": time, "id": id, "split_column": split_column}
    keyless = split == "hash" and group is None and id is None
    names = source.name_roles(roles)
    if keyless and not source.names:
        raise InputError(f"These rows have no columns to make a key of. Give {option('id')}.")
    dropped = [drop] if isinstance(drop, str) else drop
    copies = None if ignore_copies else source.copies(names, dropped)
    frame = source.columns(roles, everything=keyless)
    notes = [*source.notes, *_about_repeats(copies, "an earlier row")]
    if id is not None and (same_id := find_repeats(frame[names["id"]])) is not None:
        notes += _about_repeats(same_id, f"an earlier row's {quoted(names['id'])}")
        copies = linked(same_id, copies)
    usable: Array | slice = slice(None)
    if target is not None and (missing := frame[names["target"]].null_count()):
        usable = frame[names["target"]].is_not_null().to_numpy()
        frame, copies = frame.filter(usable), None if copies is None else copies[usable]
        notes.append(f"Left unused: {count(missing, 'row')} with no {quoted(names['target'])}.")
    goal = None if target is None else read_target(frame[names["target"]], task)
    keys = {role: names.get(role) for role in ("group", "time", "id")}
    rows = describe_rows(frame, target=goal, copies=copies, strategy=split, **keys)
    given = None if split_column is None else read_parts(frame[names["split_column"]])
    del frame
    if given is None:
        made = assign(rows, split, ratios=ratios, seed=seed, gap=gap)
    else:
        made = _given(rows, given)
    parts = np.full(source.count, UNUSED, np.int8)
    parts[usable] = made.parts
    parts.flags.writeable = False
    fold = None
    if folds is not None:
        numbers = np.full(source.count, -1, np.int16)
        numbers[parts < TEST] = fold_column(rows.take(made.parts < TEST), folds, seed=seed, gap=gap)
        fold = pl.Series(source.unused_name("fold"), numbers).replace(-1, None)
    return Split(
        source,
        parts,
        made.strategy,
        made.ratios,
        int(seed),
        None if gap is None else str(gap),
        names,
        profiles(rows, made.parts, goal),
        fold,
        (*notes, *made.notes),
    )


def _given(rows: Rows, parts: Array) -> Assignment:
    train, validation, test = np.bincount(parts, minlength=UNUSED)[:UNUSED].tolist()
    used = train + validation + test
    ratios = (train / used, validation / used, test / used)
    return Assignment(parts, "column", ratios, (*rows.notes, *about_given(rows, parts)))


def _about_repeats(labels: Array | None, what: str) -> list[str]:
    if labels is None:
        return []
    amount = int(np.count_nonzero(labels != np.arange(len(labels), dtype=labels.dtype)))
    return [
        f"{count(amount, 'row repeats', 'rows repeat')} {what}, and may not be in another part."
    ]
