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
    table: flags.TableFlags | None = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Check a table, or files split elsewhere, for leakage. Exits with 1 if a check fails."""
    if table is None or table.target is None:
        raise heldout.InputError("Name the column to predict with --target.")
    result = heldout.audit(data, *more, **flags.given(table), reading=reading)
    return show(result, output)
