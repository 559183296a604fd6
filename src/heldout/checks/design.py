"""Choosing the kind of split from what the table shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from heldout.checks.group_leak import find_entity
from heldout.checks.near_duplicates import find_near_copies
from heldout.checks.registry import run_checks
from heldout.checks.table import AuditedTable, Suggestion
from heldout.checks.time_leak import date_columns, find_dates
from heldout.core.arrays import Integers
from heldout.core.finding import Finding
from heldout.data.copies import find_copies
from heldout.data.ids import id_columns
from heldout.data.parts import TEST
from heldout.data.target import Target


@dataclass(frozen=True)
class Design:
    """What a split must respect, the columns to keep from models, and the reasons."""

    group: str | None
    time: str | None
    ids: tuple[str, ...]
    copies: Integers | None
    findings: tuple[Finding, ...]


def choose_design(
    frame: pl.DataFrame,
    target: Target,
    *,
    group: str | None = None,
    time: str | None = None,
    id: str | None = None,
    strategy: str | None = None,
    ignore: Sequence[str] = (),
    accept: Sequence[str] = (),
    seed: int = 0,
    parts: Integers | None = None,
) -> Design:
    """Find the copies, ids, entities and dates that a split must respect.

    Parameters
    ----------
    frame, target
        All the rows, each with a target.
    group, time, id, strategy
        What the user named. It comes before anything found.
    ignore
        Columns that models will not see. They may still be split by.
    accept
        Columns to take as ordinary features.
    parts
        The user's own split. Nothing is chosen then, no test row's target is read, and the
        findings say what crosses the parts.
    """
    if parts is not None:
        hidden = np.where(parts >= TEST, -1 if target.classes else np.nan, target.values)
        target = replace(target, values=hidden)
    frame = frame.drop(target.name, strict=False)
    table = AuditedTable(
        frame,
        target,
        parts=parts,
        acts=True,
        strategy=strategy,
        group=group,
        time=time,
        accept=tuple(accept),
        seed=seed,
    )
    table = survey(table, id, ignore)
    if parts is None:
        group, time = table.group, table.time
    return Design(group, time, table.ids, table.near_copies, run_checks(table, "design"))


def survey(table: AuditedTable, id: str | None, ignore: Sequence[str]) -> AuditedTable:
    """Fill in the table's ids, features and copies, and settle its group and time."""
    frame = table.frame
    free = [name for name in frame.columns if name not in (table.group, table.time)]
    dated = date_columns(frame[free])
    plain = [name for name in free if name not in (*dated, *ignore, id)]
    ids = [*([id] if id in free else []), *(id_columns(frame[plain]) if plain else [])]
    compared = [name for name in frame.columns if name not in (*ids, *ignore)]
    ids = [name for name in ids if name not in (*table.accept, *ignore)]
    features = tuple(name for name in free if name not in (*ids, *ignore))
    table = replace(table, ids=tuple(ids), features=features)
    if compared:
        copies = find_copies(frame[compared])
        near, likeness = find_near_copies(frame[compared], copies)
        table = replace(table, copies=copies, near_copies=near, likeness=likeness)
    dated = [name for name in dated if name not in table.accept]
    others = [name for name in free if name not in (*dated, *table.accept)]
    dates = None if table.time else find_dates(table, dated)
    entity = None if table.group else find_entity(table, others)
    table = _settled(table, dates, entity)
    features = tuple(name for name in features if name not in (table.group, table.time))
    return replace(table, features=features)


def _settled(
    table: AuditedTable, dates: Suggestion | None, entity: Suggestion | None
) -> AuditedTable:
    """Split by at most one found column, and only where the user has named none."""
    group, time = table.group, table.time
    if table.strategy == "group" and entity:
        group = entity.column
    elif table.strategy == "time" and dates:
        time = dates.column
    elif group is None and time is None and table.strategy in (None, "hash"):
        by_time = dates is not None and dates.sure and table.strategy is None
        if entity and entity.sure and not (by_time and dates and dates.cost >= entity.cost / 2):
            group = entity.column
        elif by_time and dates:
            time = dates.column
    return replace(table, group=group, time=time, dates=dates, entity=entity)
