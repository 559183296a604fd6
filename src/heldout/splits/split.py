"""`heldout.split`: one call from a table to its parts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.names import Names, TaskName, as_list
from heldout.core.wording import count, option, quoted
from heldout.data.dataset import Dataset
from heldout.data.parts import TEST, UNUSED
from heldout.data.roles import Roles
from heldout.files.options import ReadOptions
from heldout.splits.ratios import GivenRatios, parse_ratios
from heldout.splits.resampling import Assignment, Resampling
from heldout.splits.result import Split, profiles
from heldout.splits.rounds import fold_column
from heldout.splits.rows import Rows
from heldout.splits.splittable import Splittable
from heldout.splits.timeline import Span, span_text
from heldout.stats.codes import counts_of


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
    task: TaskName | None = None,
    drop: Names = (),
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
        "random", "stratified", "group", "time", "blocks" or "hash". By default, what the
        columns call for.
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
    if split_column is not None and any(given is not None for given in (split, ratios)):
        raise InputError(
            f"{option('split_column')} already is the split. "
            f"Leave out {option('split')} and {option('ratios')}."
        )
    resampling = Resampling(
        split=split,
        ratios=None if ratios is None else parse_ratios(ratios),
        gap=None if gap is None else span_text(gap),
        seed=seed,
    )
    if folds is None and resampling.ratios == (1, 0, 0):
        raise InputError(
            f"{option('ratios', ratios)} holds no row out. Give a held-out part a share above "
            f"zero, or number {option('folds')} over all the rows."
        )
    source, keyless = Splittable(data, reading), split == "hash" and group is None and id is None
    if keyless and not source.names:
        raise InputError(f"These rows have no columns to make a key of. Give {option('id')}.")
    dataset = source.dataset(
        {"target": target, "group": group, "time": time, "id": id, "split_column": split_column},
        Roles(task=task, drop=tuple(as_list(drop))),
        "none" if ignore_copies else "quick",
        whole=keyless,
    )
    dataset = dataset.in_blocks() if split == "blocks" else dataset
    notes, rows = [*source.notes, *_notes(dataset)], Rows.of(dataset, split)
    roles, coded, given, kept = dataset.roles, dataset.coded_target, dataset.parts, dataset.kept
    del dataset  # a long file leaves little memory to spare
    made = resampling.assign(rows) if given is None else Assignment.given(rows, given)
    parts = np.full(source.count, UNUSED, np.int8)
    parts[slice(None) if kept is None else kept] = made.parts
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
        resampling.seed,
        None if gap is None else str(gap),
        roles.columns,
        profiles(rows, made.parts, coded),
        fold,
        tuple(map(str, (*notes, *made.notes))),
    )


def _notes(dataset: Dataset) -> Iterator[str]:
    rows, roles = dataset.frame.height, dataset.roles
    repeats = {}
    if (copies := dataset.matches.near) is not None:
        nearly = ", exactly or nearly" * bool(dataset.matches.differences)
        repeats[f"an earlier row{nearly}"] = rows - int(np.count_nonzero(counts_of(copies)))
    if roles.id is not None and dataset.copies is not copies:
        ids = dataset.frame[roles.id].drop_nulls()
        repeats[f"an earlier row's {quoted(roles.id)}"] = len(ids) - ids.n_unique()
    for what, amount in repeats.items():
        repeat = count(amount, "row repeats", "rows repeat")
        yield f"{repeat} {what}, and may not be in another part."
    if dataset.kept is not None:
        unused = count(len(dataset.kept) - rows, "row")
        yield f"Left unused: {unused} with no {quoted(roles.target)}."
