"""Names that options take."""

from collections.abc import Iterable, Sequence
from typing import Literal

Names = str | Sequence[str]
TaskName = Literal["binary", "multiclass", "regression"]


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
