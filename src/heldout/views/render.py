"""The way from a result to its text, its page and its notebook cell."""

import io
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from rich.console import Console

from heldout.core.atomic import replacing
from heldout.core.errors import InputError
from heldout.core.result import Result
from heldout.core.wording import quoted, typed_command
from heldout.views import terminal
from heldout.views.blocks import Block

# Every version's page has this heading near its start: see templates/page.html.
_OWN_HEADING = b"<h1><span>heldout</span>"
_PAGE_START = 1 << 16  # bytes


def summary(result: Result) -> Iterable[Block]:
    blocks: Iterable[Block] = _layout(result).summary(result)
    return blocks


def text(result: Result) -> str:
    out = io.StringIO()
    plain = Console(file=out, width=terminal.WIDTH, color_system=None, force_jupyter=False)
    terminal.print_blocks(summary(result), plain)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def page(result: Result, path: str | Path | None = None) -> str:
    from heldout.views import html

    # The report in a study's folder is the study's own, even if it was damaged.
    if path is not None and Path(path) != getattr(result, "path", None):
        check_replaceable(Path(path))
    layout = _layout(result)
    # A study's report names its own table, and outlives the command that last wrote it.
    command = "" if hasattr(result, "path") else typed_command.get()
    document = html.page(layout.title(result), layout.page(result), command)
    if path is not None:
        with replacing(Path(path)) as scratch:
            scratch.write_text(document, encoding="utf-8")
    return document


def check_replaceable(path: Path) -> None:
    """A page may only take the place of an empty file, or of a page that heldout wrote."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(_PAGE_START)
        if not start or _OWN_HEADING in start:
            return
    raise InputError(
        f"{quoted(path, 200)} exists and is not a page that heldout wrote. "
        "Choose another name, or delete it first."
    )


def fragment(result: Result) -> str:
    from heldout.views import html

    return html.fragment(_layout(result).page(result))


def _layout(result: Result) -> ModuleType:
    """A layout module has `title`, `summary` (for the terminal) and `page`, each of a result."""
    return import_module(f"heldout.views.layouts.{result.layout}")
