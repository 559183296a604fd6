"""Options that take one name or several."""

from collections.abc import Iterable, Sequence

Names = str | Sequence[str]


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
