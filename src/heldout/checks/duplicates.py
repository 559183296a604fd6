"""Identical rows on both sides of a split."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from heldout.checks.case import Case
from heldout.checks.draw import draw
from heldout.checks.quick import fit, gain, price
from heldout.core.arrays import Integers
from heldout.core.finding import Finding, Status
from heldout.core.wording import count, listed, option

CODE = "duplicates"
# Shares of the rows. Where columns are coarse, a few honest rows are alike all the same.
_FEW, _FEW_IF_COARSE = 0.01, 0.04
_GLANCE = 2_000


def check(case: Case) -> Iterator[Finding]:
    if not case.features:
        yield Finding(CODE, "skipped", "There is no column to compare rows by.")
    elif case.copies is None:
        yield Finding(CODE, "passed", "No two rows are identical, other than by coincidence.")
    else:
        apart = f" but for {listed(case.ids, most=3)}" if case.ids else ""
        yield copies_finding(case, CODE, case.copies, None, f"identical{apart}")


def copies_finding(
    case: Case, code: str, labels: Integers, counted: Integers | None, alike: str
) -> Finding:
    """Report the rows that `labels` joins, beyond those that `counted` already did."""
    counted = np.arange(len(labels)) if counted is None else counted
    if case.parts is None:
        rows = len(labels)
        copies = int(np.count_nonzero(np.bincount(counted)) - np.count_nonzero(np.bincount(labels)))
        message = f"{copies:,} of {rows:,} rows repeat{'s' * (copies == 1)} another ({alike})"
    else:
        crossed, rows = case.crossing(labels)
        copies = crossed - case.crossing(counted)[0]
        if not copies:
            return Finding(code, "passed", f"Some rows are {alike}, but never across parts.")
        message = f"{copies:,} of {rows:,} held-out rows repeat an earlier part's ({alike})"
    conflicts = max(0, _conflicts(case, labels) - _conflicts(case, counted))
    if conflicts:
        message += f", {count(conflicts, 'set')} with differing targets"
    share = copies / rows
    if _is_detailed(case):
        matters = copies > 1 and share >= (_FEW if case.parts is None else _FEW / 2)
    else:
        matters = (copies - conflicts) / rows >= _FEW_IF_COARSE
    told = _price(case, labels, share) if matters else None
    status: Status
    if case.parts is not None:
        status = "failed" if matters else "warning"
        fix = "Remove them from the held-out rows, or split again with `heldout split`."
    elif case.acts:
        status, message = "fixed", f"{message}; each set stays in one part"
        fix = f"Only {option('split_column')} overrules this."
    elif matters:
        status, fix = "warning", "Keep each set in one part, as `heldout run` does."
    else:
        return Finding(code, "passed", f"{message}: too few to matter.")
    return Finding(code, status, f"{message}.", (), told, fix)


def _is_detailed(case: Case) -> bool:
    """Whether two columns or more have a fresh value in most rows, or one holds sentences."""
    head = case.frame.head(_GLANCE)
    fresh = [head[name] for name in case.features if head[name].n_unique() > head.height / 2]
    return len(fresh) > 1 or any(series.dtype == pl.String for series in fresh)


def _conflicts(case: Case, labels: Integers) -> int:
    """The sets of copies whose targets differ."""
    labels, values = labels[case.labelled], case.target.values[case.labelled]
    some = np.empty(labels.max() + 1, values.dtype)
    some[labels] = values
    return len(np.unique(labels[values != some[labels]]))


def _price(case: Case, labels: Integers, share: float) -> str | None:
    drawn = draw(case, case.features, labels)
    if drawn is None:
        return None
    if case.parts is None:
        leaky = drawn.folds_by(None)
    else:
        # Test rows are never scored, so the same share of open rows is leaked in their stead.
        leaky = [
            (np.append(train, held[: round(share * len(held))]), held)
            for train, held in drawn.folds
        ]
    mixed, together = (fit(drawn, case.features, folds) for folds in (leaky, drawn.folds))
    flattery, error = gain(mixed, together)
    if flattery < error:
        return "They do not measurably raise a quick model's score."
    return price(mixed, "with copies across parts", together, "without")
