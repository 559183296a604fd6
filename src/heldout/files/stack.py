"""Several tables or logs as one long table, with what the logs say about its columns."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import count, listed, option, quoted
from heldout.files.columns import find_column, folded
from heldout.files.formats import path_of
from heldout.files.labels import label_text
from heldout.files.load import load, open_table
from heldout.files.log import Log
from heldout.files.options import ReadOptions
from heldout.files.source import Source
from heldout.files.sources import Input

FILE = "file"  # a column that every stack has, unless its tables have their own
_ROLE_NAMES = {
    "item": re.compile(r"((doc|example|item|problem|question|sample)[_ ]?)?id|item|question"),
    "run": re.compile(r"seed|run"),
}


@dataclass(frozen=True)
class Wanted:
    """The columns to read, or None for all; and those that are labels, ids and values."""

    columns: Sequence[str] | None
    labels: Sequence[str]
    ids: Sequence[str]
    values: Sequence[str]
    finds_items: bool
    files_are_runs: bool
    unnamed: Collection[str]  # of "item" and "run", the roles to look for among the other columns


@dataclass(frozen=True)
class Stack:
    """One table after another.

    Attributes
    ----------
    files, models
        Of several files, each row's file and its model.
    aliases
        Other names for a model: those of its file.
    items, values, lower_is_better
        What logs say of themselves.
    """

    frame: pl.DataFrame | None
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    files: pl.Series | None = None
    models: pl.Series | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    items: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    lower_is_better: bool = False
    logged_models: tuple[str, ...] = ()


def stack(inputs: Sequence[Input], reading: ReadOptions | None, wanted: Wanted) -> Stack:
    logs = {it.name: it.log for it in _with_tasks(inputs, wanted) if it.log}
    if logs and len(logs) < len(inputs):
        other = next(it.name for it in inputs if not it.log)
        raise InputError(
            f"{quoted(next(iter(logs)))} is a harness's log, but {quoted(other)} is not. "
            "Give only logs, or only tables with the same columns."
        )
    if logs:
        frames, found = _of_logs(logs, reading, wanted)
    else:
        opened = [open_table(it.data, reading) for it in inputs]
        tables = [_table(own, it.name, wanted) for own, it in zip(opened, inputs, strict=True)]
        frames, notes = [it[0] for it in tables], (str(note) for it in tables for note in it[1])
        found = Stack(None, tuple(dict.fromkeys(notes)))
        found = replace(found, remarks=tuple(_overlooked(opened[0], wanted)))
    found = replace(found, frame=_joined(frames))
    if len(inputs) == 1:
        return found
    places = np.repeat(np.arange(len(frames)), [frame.height for frame in frames])
    models = _models(inputs, list(logs.values()), wanted.files_are_runs)
    aliases = {
        alias: model
        for it, model in zip(inputs, models, strict=True)
        for alias in (it.source, it.name, str(path_of(it.data) or it.name))
    }
    files = pl.Series(FILE, [it.name for it in inputs]).gather(places)
    return replace(
        found, files=files, models=pl.Series("model", models).gather(places), aliases=aliases
    )


def _table(opened: Source, file: str, wanted: Wanted) -> tuple[pl.DataFrame, Sequence[object]]:
    has_own = FILE in map(folded, opened.names)
    columns = wanted.columns and [name for name in wanted.columns if has_own or name != FILE]
    ids = [name for name in wanted.ids if has_own or name != FILE]
    table = load(opened, columns=columns, labels=wanted.labels, ids=ids)
    # Tables may spell a name in different ways, and must agree once they are stacked.
    spelling = {find_column(table.frame.columns, name): name for name in columns or ()}
    frame = table.frame.rename(spelling)
    if not has_own and FILE in (*wanted.labels, *(wanted.columns or ())):
        frame = frame.with_columns(pl.lit(file).alias(FILE))
    return frame, table.notes


def _overlooked(opened: Source, wanted: Wanted) -> Iterator[str]:
    """Columns that look like items or seeds. Left unnamed, they make an interval too narrow."""
    for name, key in opened.names.items():
        role = next((it for it in wanted.unnamed if _ROLE_NAMES[it].fullmatch(folded(name))), None)
        if role and name not in wanted.labels:
            cells = opened.body([key]).rows.select(key).collect()[key].drop_nulls()
            if 1 < (different := cells.n_unique()) < len(cells):
                yield (
                    f"{quoted(name)} has {different:,} different values in {len(cells):,} rows. If "
                    f"they are {role}s, the intervals are too narrow: give {option(role, name)}."
                )


def _joined(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The columns that all have. One that is text in some tables becomes text in all."""
    if len(frames) == 1:
        return frames[0]
    columns = []
    for name in (name for name in frames[0].columns if all(name in it for it in frames)):
        parts = [frame[name] for frame in frames]
        kinds = {part.dtype for part in parts if part.null_count() < len(part)}
        if len(kinds) > 1 and not all(kind.is_numeric() or kind == pl.Boolean for kind in kinds):
            parts = [label_text(part) for part in parts]
        elif kinds:
            parts = [it if it.dtype in kinds else it.cast(next(iter(kinds))) for it in parts]
        columns.append(pl.concat([part.to_frame() for part in parts], how="vertical_relaxed")[name])
    return pl.DataFrame(columns)


def _with_tasks(inputs: Sequence[Input], wanted: Wanted) -> Iterator[Input]:
    """A renamed log has lost its task. It is that of the others, or else is named by its file."""
    known = {it.log.task for it in inputs if it.log and it.log.task}
    are_tasks = len({it.source for it in inputs}) < len(inputs) and not wanted.files_are_runs
    for it in inputs:
        if it.log and not it.log.task:
            own = str(it.name).rpartition("/")[2] if are_tasks else min(known, default="task")
            it = replace(it, log=replace(it.log, task=own))
        yield it


def _of_logs(
    logs: Mapping[str, Log], reading: ReadOptions | None, wanted: Wanted
) -> tuple[list[pl.DataFrame], Stack]:
    first = next(iter(logs.values()))
    several_tasks = len({log.task for log in logs.values()}) > 1
    items = ("task", first.item) if several_tasks else (first.item,)
    if wanted.finds_items:
        _check_same_items(logs)
    chosen: dict[str | None, list[str]] = {}  # a task's first log decides for the others
    frames, remarks, notes, ways = [], [], list[str](), set()
    for name, log in logs.items():
        try:
            asked = chosen.get(log.task) or wanted.values or log.values[:1]
            own = chosen[log.task] = [log.find_value(value) for value in asked]
            names = next(iter(chosen.values()))
            cells = log.cells(own[0], {"task": log.task, "model": log.model, FILE: name})
            cells |= {new: cells[old] for new, old in zip(names, own, strict=True)}
            cells[first.item] = cells[log.item]
            others = [it for it in wanted.columns or wanted.labels if it not in wanted.values]
            columns = dict.fromkeys([*items, *names, *others])
            ids = [*items, *wanted.ids]
            table = load(cells, reading, columns=columns, labels=wanted.labels, ids=ids)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        frames.append(table.frame)
        notes += map(str, table.notes)
        faults = filter(None, [*log.faults, *map(log.mismatch, own)])
        remarks += [f"{quoted(name, 100)} {fault}" for fault in faults]
        ways |= {value in log.lower for value in own}
    if len(ways) > 1:
        raise InputError(
            "Some of these scores are better when higher and some when lower, so they have no "
            f"mean. Name one with {option('value')}, or give fewer logs."
        )
    notes.insert(0, _choice_note(logs, chosen))
    return frames, Stack(
        None,
        tuple(dict.fromkeys(notes)),
        tuple(remarks),
        items=items,
        values=tuple(names),
        lower_is_better=any(ways),
        logged_models=tuple(dict.fromkeys(log.model for log in logs.values() if log.model)),
    )


def _choice_note(logs: Mapping[str, Log], chosen: Mapping[str | None, list[str]]) -> str:
    used = dict.fromkeys(name for names in chosen.values() for name in names)
    models = dict.fromkeys(log.model for log in logs.values() if log.model)
    others = dict.fromkeys(name for log in logs.values() for name in log.values if name not in used)
    tasks = count(len(chosen), "task") if len(chosen) > 1 else quoted(next(iter(chosen)))
    return (
        f"Read {listed(used)} from {count(len(logs), 'log')}"
        + f" of {listed(models, most=4)}" * bool(models)
        + f" on {tasks}" * ("task" not in chosen)
        + "."
        + f" {option('value')} can also be {listed(others, 'or')}." * bool(others)
    )


def _check_same_items(logs: Mapping[str, Log]) -> None:
    """An id is often just a place in the data set, which a shuffle or a new version changes."""
    seen: dict[tuple[str | None, str], tuple[str, list[object]]] = {}
    for name, log in logs.items():
        for row in log.rows:
            own = [row.get(column) for column in log.content]
            if None in own:
                continue
            other, known = seen.setdefault((log.task, str(row[log.item])), (name, own))
            if other != name and all(a != b for a, b in zip(own, known, strict=False)):
                raise InputError(
                    f"Item {quoted(row[log.item])} has another {listed(log.content)} in "
                    f"{quoted(name, 100)} than in {quoted(other, 100)}, so one id may stand for "
                    f"two questions. Pair them by {option('item', log.content[0])}, or if the ids "
                    f"are right, say so with {option('item', log.item)}."
                )


def _models(inputs: Sequence[Input], logs: Sequence[Log], files_are_runs: bool) -> list[str]:
    """As the logs name them if that tells them apart, and else by the names of what was given."""
    tasks = [log.task for log in logs] or [it.name for it in inputs]
    logged = [log.model or "" for log in logs]
    for names in (logged if all(logged) else [], [it.source for it in inputs]):
        is_clear = files_are_runs or len(set(zip(names, tasks, strict=False))) == len(inputs)
        if len(set(names)) > 1 and is_clear:
            return names
    return [it.name for it in inputs]
