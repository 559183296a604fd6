"""Identical rows on both sides of a split."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from heldout.checks.quick_model import fit, gain, price
from heldout.checks.subsample import subsample
from heldout.checks.table import AuditedTable
from heldout.core.arrays import Integers
from heldout.core.finding import Finding, Status
from heldout.core.wording import count, listed, option

CODE = "duplicates"
# Shares of the rows. Where columns are coarse, a few honest rows are alike all the same.
_FEW, _FEW_IF_COARSE, _FEW_IF_HARMLESS = 0.01, 0.04, 0.1
_GLANCE = 2_000
_HARMLESS = "They do not measurably raise a quick model's score."


def check(table: AuditedTable) -> Iterator[Finding]:
    if not table.features:
        yield Finding(CODE, "skipped", "There is no column to compare rows by.")
    elif table.copies is None:
        yield Finding(CODE, "passed", "No two rows are identical, other than by coincidence.")
    else:
        apart = f" but for {listed(table.ids, most=3)}" if table.ids else ""
        yield copies_finding(table, CODE, table.copies, None, f"identical{apart}")


def copies_finding(
    table: AuditedTable, code: str, labels: Integers, counted: Integers | None, alike: str
) -> Finding:
    """Report the rows that `labels` joins, beyond those that `counted` already did."""
    counted = np.arange(len(labels)) if counted is None else counted
    if table.parts is None:
        rows = len(labels)
        copies = int(np.count_nonzero(np.bincount(counted)) - np.count_nonzero(np.bincount(labels)))
        message = f"{copies:,} of {rows:,} rows repeat{'s' * (copies == 1)} another ({alike})"
    else:
        crossed, rows = table.crossing(labels)
        copies = crossed - table.crossing(counted)[0]
        if not copies:
            return Finding(code, "passed", f"Some rows are {alike}, but never across parts.")
        message = f"{copies:,} of {rows:,} held-out rows repeat an earlier part's ({alike})"
    conflicts = max(0, _conflicts(table, labels) - _conflicts(table, counted))
    if conflicts:
        message += f", {count(conflicts, 'set')} with differing targets"
    share = copies / rows
    if is_detailed := _is_detailed(table):
        matters = copies > 1 and share >= (_FEW if table.parts is None else _FEW / 2)
    else:
        matters = (copies - conflicts) / rows >= _FEW_IF_COARSE
    told = _price(table, labels, share) if matters else None
    status: Status
    if table.parts is not None:
        status = "failed" if matters else "warning"
        fix = "Remove them from the held-out rows, or split again with `heldout split`."
    elif table.acts:
        status, message = "fixed", f"{message}; each set stays in one part"
        fix = f"Only {option('split_column')} overrules this."
    elif told == _HARMLESS and not is_detailed and share < _FEW_IF_HARMLESS:
        return Finding(code, "passed", f"{message}, as coarse columns allow.", price=told)
    elif matters:
        status, fix = "warning", "Keep each set in one part, as `heldout run` does."
    else:
        return Finding(code, "passed", f"{message}: too few to matter.")
    return Finding(code, status, f"{message}.", (), told, fix)


def _is_detailed(table: AuditedTable) -> bool:
    """Whether two columns or more have a fresh value in most rows, or one holds sentences."""
    head = table.frame.head(_GLANCE)
    fresh = [head[name] for name in table.features if head[name].n_unique() > head.height / 2]
    return len(fresh) > 1 or any(series.dtype == pl.String for series in fresh)


def _conflicts(table: AuditedTable, labels: Integers) -> int:
    """The sets of copies whose targets differ."""
    labels, values = labels[table.labelled], table.target.values[table.labelled]
    some = np.empty(labels.max() + 1, values.dtype)
    some[labels] = values
    return len(np.unique(labels[values != some[labels]]))


def _price(table: AuditedTable, labels: Integers, share: float) -> str | None:
    sample = subsample(table, table.features, labels)
    if sample is None:
        return None
    if table.parts is None:
        leaky = sample.folds_by(None)
    else:
        # Test rows are never scored, so the same share of open rows is leaked in their stead.
        leaky = [
            (np.append(train, held[: round(share * len(held))]), held)
            for train, held in sample.folds
        ]
    mixed, together = (fit(sample, table.features, folds) for folds in (leaky, sample.folds))
    flattery, error = gain(mixed, together)
    if flattery <= error:
        return _HARMLESS
    return price(mixed, "with copies across parts", together, "without")
