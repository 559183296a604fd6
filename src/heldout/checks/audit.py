"""The stand-alone audit, of one table or of parts that were split elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import polars as pl

from heldout.checks.design import survey
from heldout.checks.inputs import read_inputs
from heldout.checks.registry import run_checks
from heldout.checks.table import AuditedTable
from heldout.checks.target_leak import strengths
from heldout.core.errors import InputError
from heldout.core.finding import Finding, Status
from heldout.core.names import as_list
from heldout.core.result import Result
from heldout.core.wording import listed, option, quoted
from heldout.data.parts import part_sizes
from heldout.data.task import Task
from heldout.files.columns import find_column
from heldout.files.dates import as_times
from heldout.files.options import ReadOptions
from heldout.splits.draws import checked_seed
from heldout.splits.strategies import STRATEGIES


@dataclass(frozen=True, repr=False)
class Audit(Result):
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
    task: Task
    rows: int
    findings: tuple[Finding, ...]
    strategy: str
    group: str | None
    time: str | None
    sizes: Mapping[str, int] | None
    strengths: Mapping[str, float]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return all(found.status != "failed" for found in self.findings)

    def __getitem__(self, code: str) -> Finding:
        return {found.code: found for found in reversed(self.findings)}[code]

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "task": self.task,
            "rows": self.rows,
            "sizes": self.sizes and dict(self.sizes),
            "split": {"strategy": self.strategy, "group": self.group, "time": self.time},
            "findings": [found.to_dict() for found in self.findings],
            "strengths": dict(self.strengths),
            "notes": list(self.notes),
        }

    def to_frame(self) -> pl.DataFrame:
        findings = pl.DataFrame([found.to_dict() for found in self.findings])
        return findings.cast({"columns": pl.List(pl.String), "price": pl.String, "fix": pl.String})


def audit(
    data: Any,
    *more: Any,
    target: str,
    task: Task | None = None,
    positive: object = None,
    group: str | None = None,
    time: str | None = None,
    id: str | None = None,
    split: str | None = None,
    split_column: str | None = None,
    drop: str | Sequence[str] = (),
    accept: str | Sequence[str] = (),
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
    if split is not None and split not in STRATEGIES:
        raise InputError(f"{option('split')} must be {listed(STRATEGIES, 'or')}.")
    keys = [name for name in (group, id) if name is not None]
    inputs = read_inputs([data, *more], reading, target, task, positive, split_column, keys)
    frame, predicted = inputs.frame, inputs.target.name

    def column(name: str, role: str) -> str:
        found = find_column([*frame.columns, *inputs.absent, predicted], name, role)
        if found == predicted:
            raise InputError(f"{quoted(found)} is the target, so it cannot be {option(role)} too.")
        if found in inputs.absent and role not in ("drop", "accept"):
            raise InputError(f"{quoted(found)} is not in every file, as {option(role)} needs.")
        return found

    group, time, id = (
        None if name is None else column(name, role)
        for role, name in (("group", group), ("time", time), ("id", id))
    )
    drop, accept = (
        tuple(column(name, role) for name in as_list(names))
        for role, names in (("drop", drop), ("accept", accept))
    )
    if time is not None:
        as_times(frame[time])
    table = AuditedTable(
        frame,
        inputs.target,
        parts=inputs.parts,
        strategy=split,
        group=group,
        time=time,
        accept=accept,
        seed=checked_seed(seed),
    )
    table = survey(table, id, drop)
    for role, found in (("group", table.group), ("time", table.time)):
        if found is None and role in (split or ""):
            raise InputError(f"No column to split by was found. Name one with {option(role)}.")
    findings = (*run_checks(table, "design"), *run_checks(table, "inspect"))
    return Audit(
        name=inputs.name,
        target=predicted,
        task=inputs.target.task,
        rows=frame.height,
        findings=tuple(sorted(findings, key=lambda found: get_args(Status).index(found.status))),
        strategy=split
        or "_".join(role for role in ("group", "time") if getattr(table, role))
        or ("stratified" if inputs.target.classes else "random"),
        group=table.group,
        time=table.time,
        sizes=None if inputs.parts is None else part_sizes(inputs.parts),
        strengths=strengths(table),
        notes=inputs.notes,
    )
