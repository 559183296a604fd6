"""`heldout.split`: one call from a table to its parts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.names import as_list
from heldout.core.wording import count, option, quoted
from heldout.data.copies import find_repeats
from heldout.data.parts import TEST, UNUSED, read_parts
from heldout.data.target import read_target
from heldout.data.task import Task
from heldout.files.columns import find_column
from heldout.files.options import ReadOptions
from heldout.splits.assign import Assignment, assign
from heldout.splits.dataset import Dataset
from heldout.splits.links import linked
from heldout.splits.notes import about_given
from heldout.splits.ratios import GivenRatios
from heldout.splits.result import Split, profiles
from heldout.splits.rounds import fold_column
from heldout.splits.rows import Rows, describe_rows
from heldout.splits.timeline import Span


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
    dataset = Dataset(data, reading)
    roles = {"target": target, "group": group, "time": time, "id": id, "split_column": split_column}
    keyless = split == "hash" and group is None and id is None
    names = dataset.name_roles(roles)
    if keyless and not dataset.names:
        raise InputError(f"These rows have no columns to make a key of. Give {option('id')}.")
    dropped = [find_column(dataset.names, it, "drop") for it in as_list(drop)]
    copies = None if ignore_copies else dataset.copies(names, dropped)
    frame = dataset.columns(roles, everything=keyless)
    frame = frame.drop(set(dropped) - set(names.values()), strict=False)
    notes = [*dataset.notes, *_about_repeats(copies, "an earlier row")]
    if id is not None and (same_id := find_repeats(frame[names["id"]])) is not None:
        notes += _about_repeats(same_id, f"an earlier row's {quoted(names['id'])}")
        copies = linked(same_id, copies)
    usable: Array | slice = slice(None)
    if target is not None and (missing := frame[names["target"]].null_count()):
        usable = frame[names["target"]].is_not_null().to_numpy()
        frame, copies = frame.filter(usable), None if copies is None else copies[usable]
        notes.append(f"Left unused: {count(missing, 'row')} with no {quoted(names['target'])}.")
    goal = None if target is None else read_target(frame[names["target"]], task)
    if goal and goal.classes:  # a byte a row, where a long file leaves little memory to spare
        goal = replace(goal, values=goal.values.astype(np.min_scalar_type(-len(goal.classes))))
    keys = {role: names.get(role) for role in ("group", "time", "id")}
    rows = describe_rows(frame, target=goal, copies=copies, strategy=split, **keys)
    given = None if split_column is None else read_parts(frame[names["split_column"]])
    del frame
    if given is None:
        made = assign(rows, split, ratios=ratios, seed=seed, gap=gap)
    else:
        made = _given(rows, given)
    parts = np.full(dataset.count, UNUSED, np.int8)
    parts[usable] = made.parts
    parts.flags.writeable = False
    fold = None
    if folds is not None:
        numbers = np.full(dataset.count, -1, np.int16)
        numbers[parts < TEST] = fold_column(rows.take(made.parts < TEST), folds, seed=seed, gap=gap)
        fold = pl.Series(dataset.unused_name("fold"), numbers).replace(-1, None)
    return Split(
        dataset,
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
