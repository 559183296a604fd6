"""What each of a table's columns is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from heldout.core.errors import InputError
from heldout.core.names import TaskName
from heldout.core.wording import listed, option, quoted
from heldout.data.keys import find_key, key_columns
from heldout.files.columns import find_column

ONE_COLUMN = ("target", "group", "time", "id", "split_column", "weight", "series", "baseline")
KEYS = ("group", "time", "series")

_AMOUNTS = ("time", "weight", "baseline")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The columns that the user has named. Each field is the flag and keyword of its name."""

    target: str | None = None
    task: TaskName | None = None
    positive: str | None = None
    group: str | None = None
    time: str | None = None
    id: str | None = None
    split_column: str | None = None
    weight: str | None = None
    series: str | None = None
    baseline: str | None = None
    drop: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()

    @property
    def columns(self) -> dict[str, str]:
        """The column of each role that has one. That of a group or a time may be any key."""
        return {role: name for role in ONE_COLUMN if (name := getattr(self, role)) is not None}

    @property
    def labels(self) -> list[str]:
        """The columns that hold classes or keys, and so are read as they are spelt."""
        return [name for role, name in self.columns.items() if role not in _AMOUNTS]

    def sources(self, columns: Sequence[str]) -> list[tuple[str, str]]:
        """Each role with each of a table's columns that it reads."""
        return [
            (role, name)
            for role, key in self.columns.items()
            for name in (key_columns(key, columns) if role in KEYS else [key])
        ]

    def spelt_as(self, columns: Sequence[str]) -> Self:
        """These roles with each column found among a table's own."""
        names: dict[str, Any] = {
            role: (find_key if role in KEYS else find_column)(columns, name, role)
            for role, name in self.columns.items()
        }
        for role in ("drop", "accept"):
            names[role] = tuple(find_column(columns, name, role) for name in getattr(self, role))
        return replace(self, **names).checked(columns)

    def checked(self, columns: Sequence[str]) -> Self:
        for role, name in self.sources(columns):
            if role != "target" and name == self.target:
                raise InputError(
                    f"{quoted(name)} is the target, so it cannot be {option(role)} too. "
                    "Name another column."
                )
        if self.target in self.drop:
            raise InputError(
                f"{quoted(self.target)} is the target, which is never a feature. "
                f"Leave out {option('drop', self.target)}."
            )
        if both := [name for name in self.drop if name in self.accept]:
            raise InputError(f"{listed(both)} cannot be both dropped and accepted. Choose one.")
        return self
