"""Rows that differ only by case, spacing, a tiny jitter or a few words of a long text."""

from collections.abc import Iterator

from heldout.checks.case import Case
from heldout.checks.duplicates import copies_finding
from heldout.core.finding import Finding

CODE = "near_duplicates"


def check(case: Case) -> Iterator[Finding]:
    if not case.features:
        yield Finding(CODE, "skipped", "There is no column to compare rows by.")
    elif case.near_copies is None or not case.likeness:
        yield Finding(CODE, "passed", "No two rows are nearly identical.")
    else:
        yield copies_finding(case, CODE, case.near_copies, case.copies, case.likeness)
