"""Blocks as HTML that needs no script and no network."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from heldout.views.blocks import Block, Spec
from heldout.views.cells import cell_text, is_wide, numeric_columns
from heldout.views.theme import svg

_LEAST_SCALE = 0.85  # of a chart, below which its text is too small to read


def page(title: str, blocks: Iterable[Block], command: str = "") -> str:
    """`command` is the one that made it, which names the files and the columns."""
    template = _templates().get_template("page.html")
    return template.render(title=title, command=command, runs=_runs(blocks))


def fragment(blocks: Iterable[Block]) -> str:
    return _templates().get_template("blocks.html").render(runs=_runs(blocks))


def _runs(blocks: Iterable[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbours of one kind, so that charts can share a row."""
    return [(kind, list(run)) for kind, run in groupby(blocks, lambda b: type(b).__name__)]


def _chart(spec: Spec) -> Markup:
    """On a narrow screen it shrinks a little, and then scrolls."""
    drawn = svg(spec)
    width = re.search(r'<svg[^>]*\swidth="(\d+)', drawn)
    least = round(_LEAST_SCALE * int(width[1])) if width else 0
    return Markup(f'<div aria-hidden="true" style="--least: {least}px">{drawn}</div>')


def _prose(text: str) -> Markup:
    """Escaped text with its names set as code, and no line break inside an interval."""
    coded = re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup(
        re.sub(r"\[-?[\d.,e+-]+, -?[\d.,e+-]+\]", r'<span class="whole">\g<0></span>', coded)
    )


def environment(package: str) -> Environment:
    """A package's templates, with every value escaped."""
    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@cache
def _templates() -> Environment:
    templates = environment("heldout.views")
    templates.filters.update(
        prose=_prose, cell=cell_text, numeric=numeric_columns, chart=_chart, is_wide=is_wide
    )
    return templates
