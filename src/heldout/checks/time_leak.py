"""Dated events split so that a model learns from the future."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from heldout.checks.case import Case, Lead
from heldout.checks.draw import FEWEST_ROWS
from heldout.core.finding import Finding, Status
from heldout.core.wording import option, quoted
from heldout.splits.parts import TEST, VALIDATION
from heldout.tables.dates import as_times

CODE = "time_leak"


def check(case: Case) -> Iterator[Finding]:
    lead = case.dates
    name = lead.column if lead else case.time
    if name is None and len(case.open_rows) < FEWEST_ROWS:
        yield Finding(CODE, "skipped", f"Looking for dated events needs {FEWEST_ROWS} rows.")
    elif name is None:
        message = "No column dates the rows as events"
        yield Finding(CODE, "passed", message + case.but_accepted)
    elif case.parts is not None:
        yield _crossing(case, name, lead)
    elif lead is None:
        yield Finding(CODE, "passed", f"The latest by {quoted(name)} are held out.", (name,))
    else:
        yield _advice(case, lead)


def _advice(case: Case, lead: Lead) -> Finding:
    name, flag = lead.column, option("time", lead.column)
    status: Status = "warning"
    if case.time != name and ((case.shuffled and not lead.sure) or (case.group and not lead.cost)):
        status, message, fix = "passed", f"{lead.evidence}; the split need not follow them.", None
    elif case.time != name and case.strategy and lead.sure:
        message = f"{lead.evidence}, and this split lets models learn from the future."
        fix = f"To score later rows, leave out {option('split')}."
    elif case.time != name:
        message = f"{lead.evidence}. Will you predict for later dates?"
        first = "fill them in and " * case.frame[name].has_nulls()
        fix = f"If so, {first}use {flag}; if not, {option('accept', name)}."
    elif case.acts:
        status, message = "fixed", f"{lead.evidence}, so the latest are held out."
        fix = f"Overrule with {option('split', 'random')}."
    else:
        message = f"{lead.evidence}, so a random split would learn from the future."
        fix = f"Split with {flag}."
    return Finding(CODE, status, message, (name,), lead.price, fix)


def _crossing(case: Case, name: str, lead: Lead | None) -> Finding:
    assert case.parts is not None
    dated: pl.Series = case.frame[name].is_not_null()
    times, parts = as_times(case.frame[name].filter(dated)), case.parts[dated.to_numpy()]
    early = held = 0
    for part in (VALIDATION, TEST):
        before, own = times[parts < part], times[parts == part]
        early += int(np.count_nonzero(own < before.max())) if len(before) else 0
        held += len(own)
    if not early:
        return Finding(CODE, "passed", f"The parts follow each other by {quoted(name)}.", (name,))
    message = f"By {quoted(name)}, {early:,} of {held:,} held-out rows predate rows learnt from."
    fix = f"Split again with {option('time', name)}"
    if lead is not None:
        fix += f", or {option('accept', name)} if you will not predict for later dates"
    status: Status = "failed" if case.time == name else "warning"
    return Finding(CODE, status, message, (name,), lead.price if lead else None, f"{fix}.")
