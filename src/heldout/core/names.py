"""Names that options take, and others that several layers share."""

from collections.abc import Iterable, Sequence
from typing import Literal

LEDGER = "ledger.sqlite"  # the file that makes a folder a study

Names = str | Sequence[str]
TaskName = Literal["binary", "multiclass", "regression"]


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
