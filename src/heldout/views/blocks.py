"""The pieces that a layout is made of. The terminal and the page each know how to show them.

Every string is plain text, and may hold users' text: the renderers do all the escaping.
`Backticks` mark a name or a flag.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from heldout.checks.finding import Finding
from heldout.core.estimate import Measured

Tone = Literal["plain", "quiet", "good", "warning", "bad"]
Spec = dict[str, Any]  # a Vega-Lite chart


@dataclass(frozen=True)
class Rounded:
    """A number shown to the precision of another."""

    value: float
    like: float


Cell = str | int | float | Rounded | Measured | None


@dataclass(frozen=True)
class Verdict:
    """The answer in a sentence. It comes first."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Contents:
    """On a page, links to its headings."""


@dataclass(frozen=True)
class Text:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Facts:
    """Short labelled values: lines in the terminal, cards on the page."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Figures:
    """A page's headline numbers, each a label, a large value and a line under it."""

    items: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Table:
    """Numbers are formatted and aligned by the renderers. `marked` is a row to highlight."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    marked: int | None = None


@dataclass(frozen=True)
class Findings:
    """Those that are also in `brief` are shown without their price and their fix."""

    findings: Sequence[Finding]
    brief: Sequence[Finding] = ()


@dataclass(frozen=True)
class Command:
    """What to type next, and why."""

    why: str
    line: str


@dataclass(frozen=True)
class Chart:
    """Shown on pages only. Neighbouring charts sit side by side where there is room."""

    title: str
    spec: Spec
    caption: str = ""


Block = Verdict | Heading | Contents | Text | Facts | Figures | Table | Findings | Command | Chart
