"""What the group and time checks share: the finding on a column that a split should respect."""

from collections.abc import Callable
from dataclasses import dataclass

from heldout.checks.case import Case, Lead
from heldout.checks.draw import FEWEST_ROWS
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
    crossing: Callable[[Case, str], tuple[int, int]]

    @property
    def code(self) -> str:
        return f"{self.option}_leak"


def judge(case: Case, role: Role, used: str | None, lead: Lead | None) -> Finding:
    """`used` is the column that the split respects, and `lead` what the data suggests."""
    name = lead.column if lead else used
    if name is None and len(case.open_rows) < FEWEST_ROWS:
        return Finding(role.code, "skipped", f"Looking for {role.sought} needs {FEWEST_ROWS} rows.")
    if name is None:
        message = f"There is no sign of {role.sought} that flatter the score{case.but_accepted}"
        return Finding(role.code, "passed", message)
    if case.parts is not None:
        return _given(case, role, name, used == name, lead)
    if lead is None:
        return Finding(role.code, "passed", f"Split by {quoted(name)}, as asked.", (name,))
    status, ending, fix = _advice(case, role, used == name, lead)
    return Finding(role.code, status, lead.evidence + ending, (name,), lead.price, fix)


def _advice(case: Case, role: Role, used: bool, lead: Lead) -> tuple[Status, str, str | None]:
    flag, shuffled = option(role.option, lead.column), case.strategy in ("random", "stratified")
    if used and case.acts:
        return "fixed", f", so {role.kept}.", f"Overrule with {option('split', 'random')}."
    if used:
        return "warning", f", so a random split would {role.harm}.", f"Split with {flag}."
    if lead.sure and shuffled:
        fix = f"To score {role.new_rows}, leave out {option('split')}."
        return "warning", f", and this split will {role.harm}.", fix
    if shuffled or (case.group and not lead.cost):
        return "passed", "; the split need not respect that.", None
    first = "fill them in and " * (role.option == "time" and case.frame[lead.column].has_nulls())
    fix = f"If so, {first}use {flag}; if not, {option('accept', lead.column)}."
    return "warning", f". Will you predict for {role.new_rows}?", fix


def _given(case: Case, role: Role, name: str, needed: bool, lead: Lead | None) -> Finding:
    crossed, held = role.crossing(case, name)
    if not crossed:
        return Finding(role.code, "passed", f"By {quoted(name)}, {role.kept}.", (name,))
    message = f"By {quoted(name)}, {crossed:,} of {held:,} held-out rows {role.crossed}."
    fix = f"Split again with {option(role.option, name)}"
    if lead is not None:
        fix += f", or {option('accept', name)} if you will not predict for {role.new_rows}"
    status: Status = "failed" if needed else "warning"
    return Finding(role.code, status, message, (name,), lead.price if lead else None, f"{fix}.")
