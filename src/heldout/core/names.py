"""Names that options take, and others that several layers share."""

from collections.abc import Container, Iterable, Sequence
from typing import Literal, cast

LEDGER = "ledger.sqlite"  # the file that makes a folder a study

Names = str | Sequence[str]
TaskName = Literal["binary", "multiclass", "regression"]
# Per-item scores have no target, so this task is no choice for `--task`, and no study stores it.
ITEMS = cast(TaskName, "items")
Direction = Literal["higher", "lower"]
UnscoredRule = Literal["skip", "worst"]


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def added_up(old: Iterable[str], new: Iterable[str], withdrawn: Container[str]) -> tuple[str, ...]:
    """A repeatable option's values over several commands, less those that its opposite now has."""
    return tuple(dict.fromkeys([*(name for name in old if name not in withdrawn), *new]))
