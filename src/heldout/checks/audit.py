"""The stand-alone audit, of one table or of parts that were split elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from heldout.checks import reliance
from heldout.checks.evidence import Reliance
from heldout.checks.finding import Finding, gravest_first
from heldout.checks.survey import about_ids, before_split, under_split
from heldout.checks.target_leak import strengths
from heldout.core.errors import InputError
from heldout.core.names import Names, TaskName, as_list
from heldout.core.result import KeyedResult
from heldout.core.wording import count, listed, option, quoted
from heldout.data.dataset import Dataset
from heldout.data.edited_copies import with_edited_copies
from heldout.data.parts import PART_NAMES, TEST, TRAIN, VALIDATION, part_sizes, read_parts
from heldout.data.roles import Roles
from heldout.files.columns import folded
from heldout.files.load import LoadedTable, load
from heldout.files.options import ReadOptions
from heldout.splits.resampling import Resampling

_PARTS = {1: (TRAIN,), 2: (TRAIN, TEST), 3: (TRAIN, VALIDATION, TEST)}


@dataclass(frozen=True, repr=False)
class Audit(KeyedResult[Finding]):
    """What the leakage checks found.

    Attributes
    ----------
    findings
        At least one for every check, the gravest first. `audit["shift"]` is a check's gravest.
    strategy, group, time
        The split that the table calls for.
    sizes
        Rows by part, if the rows came split.
    strengths
        The share of the target that each of the strongest columns explains alone.
    """

    layout = "audit"

    name: str
    target: str
    task: TaskName
    rows: int
    findings: tuple[Finding, ...]
    reliance: Reliance
    strategy: str
    group: str | None
    time: str | None
    sizes: Mapping[str, int] | None
    strengths: Mapping[str, float]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return all(finding.status != "failed" for finding in self.findings)

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The few columns that the score rests on, the strongest first."""
        return self.reliance.columns

    @property
    def _by_name(self) -> Mapping[str, Finding]:
        return {finding.code: finding for finding in reversed(self.findings)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "task": self.task,
            "rows": self.rows,
            "sizes": self.sizes and dict(self.sizes),
            "split": {"strategy": self.strategy, "group": self.group, "time": self.time},
            "findings": [finding.to_dict() for finding in self.findings],
            "rests_on": list(self.rests_on),
            "strengths": dict(self.strengths),
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        schema = dict.fromkeys(["code", "status", "message", "columns", "price", "fix"], pl.String)
        rows = [finding.to_dict() for finding in self.findings]
        return pl.from_dicts(rows, {**schema, "columns": pl.List(pl.String)})


def audit(
    data: Any,
    *more: Any,
    target: str,
    task: TaskName | None = None,
    positive: object = None,
    group: str | None = None,
    time: str | None = None,
    id: str | None = None,
    split: str | None = None,
    split_column: str | None = None,
    drop: Names = (),
    accept: Names = (),
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> Audit:
    """Check a table, or parts that were split elsewhere, for leakage.

    Parameters
    ----------
    data, *more
        One table; or train and test; or train, validation and test. Each is a path or a frame.
        The test rows may lack the target.
    target, task, positive
        The column to predict. The task and the positive class are guessed unless given.
    group, time, id
        Columns that name an entity, date a row and name a row. They are looked for unless given.
    split
        The kind of split that you intend, if it is to overrule the one that the table calls for.
    split_column
        A column of `data` that says train, validation or test.
    drop
        Columns that models will not see.
    accept
        Suspect columns that are ordinary features, known when you predict.

    Examples
    --------
    >>> audit("examples/penguins.csv", target="species")["target_leak"].status
    'passed'
    """
    roles = Roles(
        target=target,
        task=task,
        positive=None if positive is None else str(positive),
        group=group,
        time=time,
        id=id,
        split_column=split_column,
        drop=tuple(as_list(drop)),
        accept=tuple(as_list(accept)),
    )
    resampling = Resampling(split=split, seed=seed)
    name, dataset, notes = _read([data, *more], roles, reading)
    dataset, findings = before_split(dataset, resampling, enforced=False)
    dataset, named = about_ids(dataset, resampling.seed, enforced=False)
    roles = dataset.roles
    for role in ("group", "time"):
        if role not in roles.columns and role in (split or ""):
            raise InputError(f"No column to split by was found. Name one with {option(role)}.")
    respected = "_".join(role for role in ("group", "time") if role in roles.columns)
    respected = "blocks" if dataset.places is not None else respected
    later, quick = under_split(dataset, resampling.seed, enforced=False)
    return Audit(
        name=name,
        target=dataset.target.name,
        task=dataset.target.task.name,
        rows=dataset.frame.height,
        findings=gravest_first([*findings, named, *later]),
        reliance=reliance.measure(quick),
        strategy=split or respected or ("stratified" if dataset.target.classes else "random"),
        group=roles.group,
        time=roles.time,
        sizes=None if dataset.parts is None else part_sizes(dataset.parts),
        strengths=strengths(dataset, resampling.seed),
        notes=tuple(dict.fromkeys(map(str, [dataset.target.note, *notes]))),
    )


def _read(
    sources: Sequence[Any], roles: Roles, reading: ReadOptions | None
) -> tuple[str, Dataset, list[object]]:
    """The tables' name, their rows as one dataset, and notes. Only test rows may lack a target."""
    if len(sources) not in _PARTS:
        raise InputError("Give one table; or train and test; or train, validation and test.")
    if len(sources) > 1 and roles.split_column is not None:
        raise InputError(f"{option('split_column')} splits one table. Give one, or leave it out.")
    first = load(sources[0], reading, labels=roles.labels)
    like = first.schema if sources[1:] else None
    tables = [first, *(load(more, reading, labels=roles.labels, like=like) for more in sources[1:])]
    frames = _spelt_alike(tables)
    names = list(dict.fromkeys(name for frame in frames for name in frame.columns))
    roles = roles.spelt_as(names)
    notes = list[object](note for table in tables for note in table.notes)
    absent = [n for n in names if n != roles.target and any(n not in frame for frame in frames)]
    if absent:
        notes.append(f"Left out, as not in every file: {listed(absent)}.")
    for role, name in roles.columns.items():
        if name in absent:
            raise InputError(f"{quoted(name)} is not in every file, as {option(role)} needs.")
    if len(names) - len(absent) - bool(roles.split_column) < 2:
        lacking = "The files share no" if absent else "There is no"
        raise InputError(f"{lacking} column but {quoted(roles.target)} to check. Add the features.")
    frame = pl.concat(
        [frame.drop(absent, strict=False) for frame in frames], how="diagonal_relaxed"
    )
    parts = read_parts(frame[roles.split_column]) if roles.split_column else None
    if len(frames) > 1:
        parts = np.repeat(
            np.array(_PARTS[len(frames)], np.int8), [frame.height for frame in frames]
        )
    dataset = with_edited_copies(Dataset.of(frame, roles, parts=parts))
    if unlabelled := frame.height - dataset.frame.height:
        notes.append(f"Set aside {count(unlabelled, 'row')} with no {quoted(roles.target)}.")
    if (parts := dataset.parts) is not None and not (TRAIN in parts and parts.max() > TRAIN):
        lacking = PART_NAMES[VALIDATION if TRAIN in parts else TRAIN]
        raise InputError(f"No {lacking} row has a value of {quoted(roles.target)}. Fill them in.")
    return " + ".join(dict.fromkeys(table.name for table in tables)), dataset, notes


def _spelt_alike(tables: list[LoadedTable]) -> list[pl.DataFrame]:
    first = tables[0].frame
    spelt = {folded(name): name for name in first.columns}
    return [
        table.frame.rename(lambda n: n if n in first else spelt.get(folded(n), n))
        for table in tables
    ]
