"""Pieces of the sentences that messages and findings are made of."""

import math
import shlex
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
typed_command: ContextVar[str] = ContextVar("typed_command", default="")
_REPEATED = {"scores": "score", "metrics": "metric"}  # a list in Python, a flag each in a shell


def option(name: str, *values: object) -> str:
    """An option as the reader would type it: `--drop boat` in a shell, `drop='boat'` in Python.

    With no value it is the option's bare name; with `True`, a switch that is turned on.
    """
    if on_command_line.get():
        flag = "--" + _REPEATED.get(name, name).replace("_", "-")
        if not values or values[0] is True:
            return flag
        # `--drop -x` would be read as two flags.
        return " ".join(
            f"{flag}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"
            for value in values
        )
    if not values:
        return f"{name}="
    return f"{name}={(values[0] if len(values) == 1 else list(values))!r}"


@dataclass(frozen=True)
class Option:
    """An option that is spelt only when it is shown. `reading` marks a field of `ReadOptions`."""

    name: str
    values: tuple[str, ...] = ()
    reading: bool = False

    def __str__(self) -> str:
        return (read_option if self.reading else option)(self.name, *self.values)


@dataclass(frozen=True)
class Advice:
    """A note that a study can store: `advice` has a `{}` for each option, and no user's text."""

    fact: str
    advice: str = ""
    options: tuple[Option, ...] = ()
    column: str | None = None

    def __str__(self) -> str:
        return f"{self.fact} {self.advice.format(*self.options)}".strip()


Note = str | Advice


def read_option(name: str, *values: object) -> str:
    """A field of `ReadOptions` as the user would give it, on the command line or in Python."""
    given = option(name, *values)
    return given if on_command_line.get() else f"ReadOptions({given}{'' if values else '...'})"


def number(value: float, like: float | None = None, finer: int = 0) -> str:
    """Three decimals for a score, and three or four significant digits at any other size.

    With `like`, as many decimals as that number would get: a gap is no finer than its ends.
    """
    size = abs(value if like is None else like)
    if (size and size < 1e-4) or max(size, abs(value)) >= 1e9:
        return f"{value:z.{2 + finer}e}"
    decimals = 3
    if size and not 0.01 <= size < 10:
        decimals = max(0, (2 if size < 1 else 3) - math.floor(math.log10(size)))
    return f"{value:z,.{decimals + finer}f}"


def percent(level: float) -> str:
    """A level as it was given: 99.5%, never rounded to 100%."""
    return f"{level * 100:.10g}%"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,309 rows`."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def quoted(text: object, longest: int = 60) -> str:
    """A user's column name, label or cell, set off from the sentence around it."""
    shown, half = str(text), (longest - 1) // 2
    if len(shown) > longest:  # long names often differ only at the end
        shown = f"{shown[: longest - 1 - half]}…{shown[-half:]}"
    return f"`{shown}`"


def joined(words: Iterable[str], last: str = "and", most: int = 8) -> str:
    """`a, b and c`, cut short after `most` items."""
    items = list(words)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def listed(names: Iterable[object], last: str = "and", most: int = 8) -> str:
    """Users' names, quoted and joined."""
    return joined(map(quoted, names), last, most)
