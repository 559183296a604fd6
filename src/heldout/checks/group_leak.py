"""Rows of one patient, customer or speaker on both sides of a split."""

from collections.abc import Iterator

from heldout.checks.case import Case, Lead
from heldout.checks.draw import FEWEST_ROWS
from heldout.checks.entities import entity_labels
from heldout.core.finding import Finding, Status
from heldout.core.wording import option, quoted

CODE = "group_leak"


def check(case: Case) -> Iterator[Finding]:
    lead = case.entity
    name = lead.column if lead else case.group
    if name is None and len(case.open_rows) < FEWEST_ROWS:
        yield Finding(CODE, "skipped", f"Looking for entities needs {FEWEST_ROWS} rows.")
    elif name is None:
        message = "No column names a repeated entity that flatters the score"
        yield Finding(CODE, "passed", message + case.but_accepted)
    elif case.parts is not None:
        yield _crossing(case, name, lead)
    elif lead is None:
        yield Finding(CODE, "passed", f"Each {quoted(name)} stays in one part, as asked.", (name,))
    else:
        yield _advice(case, lead)


def _advice(case: Case, lead: Lead) -> Finding:
    name, flag = lead.column, option("group", lead.column)
    status: Status = "warning"
    if case.shuffled and not lead.sure:
        status, message, fix = "passed", f"{lead.evidence}, taken as an ordinary category.", None
    elif case.group != name and case.strategy and lead.sure:
        message = f"{lead.evidence}, and this split puts the same ones on both sides."
        fix = f"To score unseen ones, leave out {option('split')}."
    elif case.group != name:
        message = f"{lead.evidence}. Will you predict for ones not seen here?"
        fix = f"If so, use {flag}; if not, {option('accept', name)}."
    elif case.acts:
        status, message = "fixed", f"{lead.evidence}, so each stays in one part."
        fix = f"Overrule with {option('split', 'random')}."
    else:
        message = f"{lead.evidence}, so a random split would test on ones already seen."
        fix = f"Split with {flag}."
    return Finding(CODE, status, message, (name,), lead.price, fix)


def _crossing(case: Case, name: str, lead: Lead | None) -> Finding:
    crossed, held = case.crossing(entity_labels(case.frame[name]))
    if not crossed:
        return Finding(CODE, "passed", f"No {quoted(name)} is in two parts.", (name,))
    message = f"{crossed:,} of {held:,} held-out rows have a {quoted(name)} from an earlier part."
    fix = f"Split again with {option('group', name)}"
    if lead is not None:
        fix += f", or {option('accept', name)} if you will predict only for these ones"
    status: Status = "failed" if case.group == name else "warning"
    return Finding(CODE, status, message, (name,), lead.price if lead else None, f"{fix}.")
