"""What a scene is, and the blocks that it can draw beside those of `views.blocks`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from heldout.core.estimate import Measured
from heldout.playground.form import Button, Form, plain_text
from heldout.playground.plots import Plot
from heldout.playground.preview import Preview
from heldout.views.blocks import Block, Table
from heldout.views.theme import GREY


@dataclass(frozen=True)
class Tile:
    """One number in large type. `gauge` draws an estimate and its interval between 0 and 1."""

    label: str
    value: str
    note: str = ""
    colour: str = GREY
    formula: str = ""
    gauge: Measured | None = None
    is_result: bool = False  # of the scene's final button, which brings it into view

    @classmethod
    def of(cls, label: str, measured: Measured, colour: str = GREY, note: str = "") -> Tile:
        if measured.value is None:
            return cls(label, "undefined", plain_text(measured.reason), colour)
        value, ends = measured.pieces()
        if ends:
            ends = ends.strip("[]").replace(", ", "\u00a0to\u00a0")
            note = f"{note} 95% interval {ends}".strip()
        return cls(label, value, note, colour)


@dataclass(frozen=True)
class Listing:
    """A long table in a box that scrolls, beside the plots."""

    title: str
    table: Table


@dataclass(frozen=True)
class Working:
    """Progress of a long job. The page asks again for as long as it shows this."""

    text: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Offer:
    """Buttons that answer the message above them."""

    buttons: Sequence[Button]


@dataclass(frozen=True)
class Link:
    """A line in a list of pages or files."""

    text: str
    address: str
    about: str = ""
    buttons: Sequence[Button] = ()


@dataclass(frozen=True)
class Document:
    """A result's own HTML, and the address from which it can be saved."""

    html: str
    address: str


Piece = Block | Tile | Plot | Listing | Working | Offer | Link | Preview | Document
Drawing = Iterator[Piece]


@dataclass(frozen=True)
class Scene:
    """A page. `draw` asks the form for its values and yields what they lead to."""

    path: str
    name: str  # in menus
    title: str
    words: Sequence[str]
    draw: Callable[[Form], Drawing]

    @property
    def section(self) -> str:
        return self.path.split("/")[1]

    @property
    def memory(self) -> str:
        """Scenes with the same memory share their values: the top three share one data set."""
        return self.path if self.path.count("/") > 1 else "/"
