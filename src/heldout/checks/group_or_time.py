"""What the group and time checks share: the finding on a column that a split should respect."""

from collections.abc import Callable
from dataclasses import dataclass

from heldout.checks.subsample import FEWEST_ROWS
from heldout.checks.table import AuditedTable, Suggestion
from heldout.core.finding import Finding, Status
from heldout.core.wording import option, quoted


@dataclass(frozen=True)
class Role:
    """The option that names such a column, and the words for it.

    Attributes
    ----------
    crossing
        How many held-out rows break the column's rule, and of how many.
    """

    option: str
    sought: str
    new_rows: str
    kept: str
    harm: str
    crossed: str
    crossing: Callable[[AuditedTable, str], tuple[int, int]]

    @property
    def code(self) -> str:
        return f"{self.option}_leak"


def split_finding(
    table: AuditedTable, role: Role, used: str | None, suggestion: Suggestion | None
) -> Finding:
    """`used` is the column that the split respects, and `suggestion` what the data suggests."""
    name = suggestion.column if suggestion else used
    if name is None and len(table.open_rows) < FEWEST_ROWS:
        return Finding(role.code, "skipped", f"Looking for {role.sought} needs {FEWEST_ROWS} rows.")
    if name is None:
        message = f"There is no sign of {role.sought} that flatter the score{table.but_accepted}"
        return Finding(role.code, "passed", message)
    if table.parts is not None:
        return _given(table, role, name, used == name, suggestion)
    if suggestion is None:
        return Finding(role.code, "passed", f"Split by {quoted(name)}, as asked.", (name,))
    status, ending, fix = _advice(table, role, used == name, suggestion)
    return Finding(role.code, status, suggestion.evidence + ending, (name,), suggestion.price, fix)


def _advice(
    table: AuditedTable, role: Role, used: bool, suggestion: Suggestion
) -> tuple[Status, str, str | None]:
    flag, shuffled = (
        option(role.option, suggestion.column),
        table.strategy in ("random", "stratified"),
    )
    if used and table.acts:
        return "fixed", f", so {role.kept}.", f"Overrule with {option('split', 'random')}."
    if used:
        return "warning", f", so a random split would {role.harm}.", f"Split with {flag}."
    if suggestion.sure and shuffled:
        fix = f"To score {role.new_rows}, leave out {option('split')}."
        return "warning", f", and this split will {role.harm}.", fix
    if shuffled or (table.group and not suggestion.cost):
        return "passed", "; the split need not respect that.", None
    first = "fill them in and " * (
        role.option == "time" and table.frame[suggestion.column].has_nulls()
    )
    fix = f"If so, {first}use {flag}; if not, {option('accept', suggestion.column)}."
    return "warning", f". Will you predict for {role.new_rows}?", fix


def _given(
    table: AuditedTable, role: Role, name: str, needed: bool, suggestion: Suggestion | None
) -> Finding:
    crossed, held = role.crossing(table, name)
    if not crossed:
        return Finding(role.code, "passed", f"By {quoted(name)}, {role.kept}.", (name,))
    message = f"By {quoted(name)}, {crossed:,} of {held:,} held-out rows {role.crossed}."
    fix = f"Split again with {option(role.option, name)}"
    if suggestion is not None:
        fix += f", or {option('accept', name)} if you will not predict for {role.new_rows}"
    status: Status = "failed" if needed else "warning"
    return Finding(
        role.code, status, message, (name,), suggestion.price if suggestion else None, f"{fix}."
    )
