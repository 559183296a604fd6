"""Dated events split so that a model learns from the future."""

from collections.abc import Iterator

import numpy as np

from heldout.checks.case import Case
from heldout.checks.respect import Role, judge
from heldout.core.finding import Finding
from heldout.splits.parts import TEST, VALIDATION
from heldout.tables.dates import as_times


def _too_early(case: Case, name: str) -> tuple[int, int]:
    assert case.parts is not None
    dated = case.frame[name].is_not_null()
    times, parts = as_times(case.frame[name].filter(dated)), case.parts[dated.to_numpy()]
    early = held = 0
    for part in (VALIDATION, TEST):
        before, own = times[parts < part], times[parts == part]
        early += int(np.count_nonzero(own < before.max())) if len(before) else 0
        held += len(own)
    return early, held


_TIME = Role(
    option="time",
    sought="dated events",
    new_rows="later dates",
    kept="the latest are held out",
    harm="learn from the future",
    crossed="come before rows of an earlier part",
    crossing=_too_early,
)
CODE = _TIME.code


def check(case: Case) -> Iterator[Finding]:
    yield judge(case, _TIME, case.time, case.dates)
