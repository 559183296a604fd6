"""Every check, in the order in which findings are given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from heldout.checks import (
    duplicates,
    group_leak,
    id_column,
    near_duplicates,
    rare_class,
    shift,
    small_sample,
    target_leak,
    time_leak,
)
from heldout.checks.table import AuditedTable
from heldout.core.finding import Finding

Stage = Literal["design", "inspect"]  # while the split is chosen, or under it


@dataclass(frozen=True)
class Check:
    code: str
    stage: Stage
    run: Callable[[AuditedTable], Iterable[Finding]]


CHECKS = (
    Check(duplicates.CODE, "design", duplicates.check),
    Check(near_duplicates.CODE, "design", near_duplicates.check),
    Check(group_leak.CODE, "design", group_leak.check),
    Check(time_leak.CODE, "design", time_leak.check),
    Check(id_column.CODE, "design", id_column.check),
    Check(target_leak.CODE, "inspect", target_leak.check),
    Check(shift.CODE, "inspect", shift.check),
    Check(rare_class.CODE, "inspect", rare_class.check),
    Check(small_sample.CODE, "inspect", small_sample.check),
)


def run_checks(table: AuditedTable, stage: Stage) -> tuple[Finding, ...]:
    return tuple(found for check in CHECKS if check.stage == stage for found in check.run(table))
