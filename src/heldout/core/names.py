"""Options that take one name or several."""

from collections.abc import Sequence

Names = str | Sequence[str]


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
