"""Reading one table, or several parts of one, for an audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Integers
from heldout.core.errors import InputError
from heldout.core.wording import count, listed, option, quoted
from heldout.data.parts import PART_NAMES, TEST, TRAIN, VALIDATION, read_parts
from heldout.data.target import Target, read_target
from heldout.data.task import Task
from heldout.files.columns import find_column, folded
from heldout.files.load import Table, load
from heldout.files.options import ReadOptions

_PARTS = {1: (TRAIN,), 2: (TRAIN, TEST), 3: (TRAIN, VALIDATION, TEST)}


@dataclass(frozen=True)
class Inputs:
    """All the rows, without the target's column. `absent` columns are not in every file."""

    name: str
    frame: pl.DataFrame
    target: Target
    parts: Integers | None
    absent: tuple[str, ...]
    notes: tuple[str, ...]


def read_inputs(
    sources: Sequence[Any],
    reading: ReadOptions | None,
    target: str,
    task: Task | None,
    positive: object,
    split_column: str | None,
    keys: Sequence[str],
) -> Inputs:
    """Stack the tables. Only test rows may lack a target; other such rows are set aside."""
    if len(sources) not in _PARTS:
        raise InputError("Give one table; or train and test; or train, validation and test.")
    if len(sources) > 1 and split_column is not None:
        raise InputError(f"{option('split_column')} splits one table. Give one, or leave it out.")
    first = load(sources[0], reading, labels=[target, *keys])
    target = find_column(first.frame.columns, target, "target")
    like = first.frame.schema
    tables = [first, *(load(s, reading, labels=[target, *keys], like=like) for s in sources[1:])]
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    frame, absent = _stacked(tables, target)
    if absent:
        notes.append(f"Left out, as not in every file: {listed(absent)}.")
    parts = None
    if len(tables) > 1:
        parts = np.repeat(_PARTS[len(tables)], [table.frame.height for table in tables])
    elif split_column is not None:
        split_column = find_column(frame.drop(target).columns, split_column, "split_column")
        frame, parts = frame.drop(split_column), read_parts(frame[split_column])
    kept = frame[target].is_not_null().to_numpy() | (parts is not None and parts == TEST)
    if not kept.all():
        notes.append(f"Set aside {count(int((~kept).sum()), 'row')} with no {quoted(target)}.")
        frame, parts = frame.filter(kept), None if parts is None else parts[kept]
    if frame.width == 1:
        raise InputError(f"There is no column but {quoted(target)} to check. Add the features.")
    if parts is not None and not (TRAIN in parts and np.isin(parts, (VALIDATION, TEST)).any()):
        lacking = PART_NAMES[VALIDATION if TRAIN in parts else TRAIN]
        raise InputError(f"No {lacking} row has a value of {quoted(target)}. Fill them in.")
    read = read_target(frame[target].drop_nulls(), task, positive)
    values = np.full(frame.height, -1 if read.classes else np.nan)
    values[frame[target].is_not_null().to_numpy()] = read.values
    name = " + ".join(dict.fromkeys(table.name for table in tables))
    read = replace(read, values=values)
    return Inputs(name, frame.drop(target), read, parts, absent, (read.note, *notes))


def _stacked(tables: list[Table], target: str) -> tuple[pl.DataFrame, tuple[str, ...]]:
    spelt = {folded(name): name for name in tables[0].frame.columns}
    frames = [
        table.frame.rename(lambda n: n if n in tables[0].frame else spelt.get(folded(n), n))
        for table in tables
    ]
    names = dict.fromkeys(name for frame in frames for name in frame.columns)
    absent = tuple(n for n in names if n != target and any(n not in frame for frame in frames))
    frames = [frame.drop(absent, strict=False) for frame in frames]
    if not all(set(frame.columns) - {target} for frame in frames) and absent:
        raise InputError("The files share no feature. Give parts of one table, with its header.")
    return pl.concat(frames, how="diagonal_relaxed"), absent
