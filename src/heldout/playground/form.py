"""A scene's controls. Asking for a value declares the control, its limits and its message."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal[
    "slider", "number", "cell", "text", "switch", "select", "segments", "buttons", "file"
]
Place = Literal["bar", "side", "matrix", "question", "more", "reading", "rows", "preview"]
Step = float | Literal["any"]

_LAST_SEED = 999_999


def plain_text(message: str) -> str:
    """A library message for a place that cannot set `names` as code."""
    return re.sub("`([^`]*)`", r"“\1”", message)


@dataclass(frozen=True)
class Button:
    """Pressing it puts `sets` in the address, and posts any `action` for the scene to carry out.

    While a value is bad it is disabled, unless it `mends`: it does not depend on the values.
    """

    label: str
    sets: Mapping[str, object] = field(default_factory=dict)
    action: str = ""
    pressed: bool | None = None
    final: bool = False  # what it sets outlasts Undo and Back
    enabled: bool = True
    mends: bool = False


@dataclass
class Control:
    """`value` is as it was typed, and `message` says what is wrong with it."""

    kind: Kind
    name: str
    label: str
    place: Place
    value: str = ""
    hint: str = ""
    message: str = ""
    low: float = 0
    high: float = 0
    step: Step = 1
    stops: Sequence[float] = ()  # a slider's positions, where they are not evenly spaced
    options: Mapping[str, str] = field(default_factory=dict)
    clears: str = ""  # the controls whose choices depend on this one; `a*` is all that start so
    sets: Mapping[str, object] = field(default_factory=dict)  # other values that an edit sets
    buttons: Sequence[Button] = ()
    option: str = ""  # the command's option that it stands for
    column: str = ""  # or the column to which it gives the option that is chosen
    repeats: bool = False  # it takes several values, with semicolons between them
    is_named: bool = False  # a message on the page points to it


@dataclass
class Form:
    """The values in a page's address. A bad one is marked, and its default is used meanwhile."""

    given: Mapping[str, str]
    action: str = ""
    controls: dict[str, Control] = field(default_factory=dict)
    has_moved: bool = False

    def move(self, **values: str) -> None:
        """Give the page another address, as a redirect would."""
        self.given, self.has_moved = values, True

    @property
    def valid(self) -> bool:
        return not any(control.message for control in self.controls.values())

    def add(self, control: Control) -> Control:
        control.value = self.given.get(control.name, control.value)
        self.controls[control.name] = control
        return control

    def slider(
        self,
        name: str,
        label: str,
        default: float,
        limits: tuple[float, float],
        step: Step,
        place: Place = "bar",
    ) -> float:
        return self._number(Control("slider", name, label, place, step=step), default, limits)

    def whole(
        self,
        name: str,
        label: str,
        default: int,
        limits: tuple[int, int],
        place: Place = "bar",
        kind: Kind = "slider",
    ) -> int:
        return int(self._number(Control(kind, name, label, place), default, limits, whole=True))

    def size(self, name: str, label: str, default: int, limits: tuple[int, int]) -> int:
        """A count whose slider moves through 10, 20, 50, 100 and so on."""
        value = self.whole(name, label, default, limits)
        rungs = (lead * 10**power for power in range(10) for lead in (1, 2, 5))
        self.controls[name].stops = [rung for rung in rungs if limits[0] <= rung <= limits[1]]
        return value

    def seed(self, default: int, place: Place = "side") -> int:
        seed = self.whole("seed", "Seed", default, (0, _LAST_SEED), place, "number")
        self.controls["seed"].buttons = [Button("Redraw", {"seed": (seed + 1) % _LAST_SEED})]
        return seed

    def choice(
        self,
        name: str,
        label: str,
        options: Mapping[str, str],
        default: str | None = None,
        place: Place = "bar",
        kind: Kind = "segments",
    ) -> str:
        """One of the keys of `options`: by default, the first."""
        default = next(iter(options)) if default is None else default
        control = self.add(Control(kind, name, label, place, default, options=options))
        if control.value in options:
            return control.value
        control.message = "That is not one of the choices. Pick one."
        return default

    def select(
        self,
        name: str,
        label: str,
        names: Sequence[str],
        default: str | None = None,
        blank: str = "",
        clears: str = "",
        place: Place = "side",
    ) -> str:
        """One of the user's own names. `blank` is the label of choosing none, which gives ""."""
        options = ({"": blank} if blank else {}) | {text: text for text in names}
        chosen = self.choice(name, label, options, default, place, "select")
        self.controls[name].clears = clears
        return chosen

    def switch(self, name: str, label: str, place: Place = "bar", default: bool = False) -> bool:
        start = "on" if default else "off"
        return self.choice(name, label, {"off": "", "on": ""}, start, place, "switch") == "on"

    def buttons(self, name: str, label: str, *buttons: Button, place: Place = "side") -> None:
        self.add(Control("buttons", name, label, place, buttons=buttons))

    def _number(
        self, control: Control, default: float, limits: tuple[float, float], whole: bool = False
    ) -> float:
        control.low, control.high = low, high = limits
        control.value = f"{default:.12g}"
        try:
            value = float(self.add(control).value)
        except ValueError:
            value = math.nan
        if low <= value <= high and not (whole and value % 1):
            return value
        noun = "a whole number" if whole else "a number"
        control.message = f"Enter {noun} from {low:,.12g} to {high:,.12g}."
        return default
