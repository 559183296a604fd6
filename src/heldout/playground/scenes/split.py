"""Scene 1: three parts, and what each is for."""

import heldout
from heldout.core.wording import count
from heldout.data.parts import PART_NAMES
from heldout.playground.form import Form
from heldout.playground.plots import Plot
from heldout.playground.scene import Drawing, Listing, Scene, Tile
from heldout.playground.wave import COLOURS, Wave, X, signal_line
from heldout.views.blocks import Table, Text

_JOBS = ("the model is fitted to these", "these choose between models", "these judge it, once")
_MARKS = ("●", "■", "▲")


def _draw(form: Form) -> Drawing:
    wave = Wave.ask(form, "bar")
    for part, job in enumerate(_JOBS):
        rows = f"{(wave.parts == part).sum()}"
        yield Tile(f"{_MARKS[part]} {PART_NAMES[part].capitalize()}", rows, job, COLOURS[part])
    yield Plot(
        "One pattern, three parts",
        "Rows are dealt at random, so each part shows the same pattern with its own noise.",
        X,
        wave.y_axis,
        [signal_line(), *map(wave.scatter, range(3))],
        height=370,
    )
    table = [
        [row, x, y, f"{_MARKS[part]} {PART_NAMES[part]}"]
        for row, (x, y, part) in enumerate(zip(*wave.points, wave.parts, strict=True), 1)
    ]
    yield Listing("Each row and its part", Table(["row", "x", "y", "part"], table))
    test = heldout.plan(wave.samples, ratios=wave.ratios).parts["test"]
    yield Text(
        f"A test part of {count(test.rows, 'row')} measures an error rate to within about "
        f"±{test.margin:.2f} at worst. Every row that you hold out sharpens the measurement, "
        "and is one row fewer to learn from."
    )


SCENE = Scene(
    "/split",
    "Split",
    "Hold some rows back",
    [
        "A model has already seen the answers to the rows it was fitted on, so those rows cannot "
        "say how it will do on new ones. Only rows that were kept from it can.",
        "Choosing between models also uses rows up. So there are three parts: one to fit, one to "
        "choose, and one that stays sealed until the choice is made.",
    ],
    _draw,
)
