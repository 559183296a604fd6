"""`heldout audit`."""

from typing import Annotated

from cyclopts import Parameter

import heldout
from heldout.cli import flags
from heldout.cli.output import show


def audit(
    data: flags.Data,
    /,
    *more: Annotated[str, Parameter(help="The test file, or the validation and test files.")],
    target: Annotated[str, Parameter(help="The column to predict.")],
    task: flags.Task = None,
    positive: flags.Positive = None,
    group: flags.Group = None,
    time: flags.Time = None,
    id: flags.Id = None,
    split: flags.Split = None,
    split_column: flags.SplitColumn = None,
    drop: flags.Drop = (),
    accept: flags.Accept = (),
    seed: flags.Seed = None,
    reading: flags.Reading = None,
    output: flags.Output | None = None,
) -> int:
    """Check a table, or files split elsewhere, for leakage. Exits with 1 if a check fails."""
    result = heldout.audit(
        data,
        *more,
        target=target,
        task=task,
        positive=positive,
        group=group,
        time=time,
        id=id,
        split=split,
        split_column=split_column,
        drop=drop,
        accept=accept,
        seed=seed or 0,
        reading=reading,
    )
    return show(result, output)
