"""A scene as HTML: the whole page, or only the part that a control changes."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from urllib.parse import urlencode

from jinja2 import Environment
from markupsafe import Markup

from heldout.core.errors import HeldoutError
from heldout.playground.answers import Answers
from heldout.playground.form import Form
from heldout.playground.plots import Plot
from heldout.playground.preview import Preview
from heldout.playground.scene import Document, Link, Listing, Offer, Piece, Scene, Tile, Working
from heldout.views import html
from heldout.views.blocks import Verdict

_SECTIONS = {"traps": "Traps", "data": "Your data"}
_RUNS: dict[type, str] = {
    Tile: "tiles",
    Plot: "panels",
    Listing: "panels",
    Working: "working",
    Offer: "offers",
    Link: "links",
    Preview: "preview",
    Document: "document",
}


def page(scene: Scene, scenes: Sequence[Scene], form: Form) -> str:
    firsts = [next(run) for _, run in groupby(scenes, lambda other: other.section)]
    return (
        _templates()
        .get_template("page.html")
        .render(
            scene=scene,
            menu=[(_SECTIONS.get(first.section, first.name), first) for first in firsts],
            siblings=[other for other in scenes if other.section == scene.section],
            following=next(iter(scenes[scenes.index(scene) + 1 :]), None),
            board=Markup(board(scene, form)),
        )
    )


def board(scene: Scene, form: Form) -> str:
    """The controls and what they draw. With a bad value, nothing is drawn."""
    pieces: list[Piece]
    try:
        pieces = list(scene.draw(form))
    except (HeldoutError, OSError) as error:
        pieces = list(Answers(form.controls.values()).offered(Verdict(str(error), "bad")))
    pieces = pieces if form.valid else []
    return (
        _templates()
        .get_template("board.html")
        .render(
            controls=list(form.controls.values()),
            valid=form.valid,
            moved=urlencode(form.given) if form.has_moved else None,
            runs=[(kind, list(run)) for kind, run in groupby(pieces, _run_of)],
            verdict=next((piece.text for piece in pieces if isinstance(piece, Verdict)), ""),
        )
    )


def _run_of(piece: Piece) -> str:
    return _RUNS.get(type(piece), "blocks")


@cache
def _templates() -> Environment:
    templates = html.environment("heldout.playground")
    templates.filters["blocks"] = lambda blocks: Markup(html.fragment(blocks))
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates
