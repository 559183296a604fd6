"""Rows of one patient, customer or speaker on both sides of a split."""

from collections.abc import Iterator

from heldout.checks.case import Case
from heldout.checks.entities import entity_labels
from heldout.checks.respect import Role, judge
from heldout.core.finding import Finding

_GROUP = Role(
    option="group",
    sought="repeated entities",
    new_rows="unseen ones",
    kept="each stays in one part",
    harm="test on ones already seen",
    crossed="belong to one seen in an earlier part",
    crossing=lambda case, name: case.crossing(entity_labels(case.frame[name])),
)
CODE = _GROUP.code


def check(case: Case) -> Iterator[Finding]:
    yield judge(case, _GROUP, case.group, case.entity)
