"""Blocks as terminal text."""

import re
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as RichTable
from rich.text import Text as RichText

from heldout.checks.finding import Finding
from heldout.views.blocks import Block, Command, Facts, Findings, Heading, Table, Text, Verdict
from heldout.views.cells import cell_text, numeric_columns

WIDTH = 100
_STYLES = {
    "plain": "",
    "quiet": "dim",
    "good": "green",
    "warning": "yellow",
    "bad": "red",
    "failed": "bold red",
    "fixed": "cyan",
    "skipped": "dim",
    "passed": "green",
}
# Control codes, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str, style: str = "") -> RichText:
    """Text that cannot act on the terminal: no markup is read and control codes are spelt out."""
    return RichText(spelt_out(text), style)


def spelt_out(text: str, but: str = "") -> str:
    """The text with its control codes as escapes, but for some."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in but else ascii(match[0])[1:-1], text)


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    made.width = min(made.width, WIDTH + 20) if made.is_terminal else WIDTH
    return made


def print_blocks(blocks: Iterable[Block], to: Console) -> None:
    previous: Block | None = None
    for block in blocks:
        follows_on = isinstance(previous, Heading) or (
            isinstance(block, Text | Command) and type(block) is type(previous)
        )
        if previous is not None and not follows_on:
            to.print()
        for piece in _pieces(block):
            to.print(piece)
        if isinstance(block, Command):
            # Left to the terminal to wrap, so that it can be copied whole.
            to.print(inert(f"  {block.line}", "bold cyan"), soft_wrap=True)
        previous = block


def _pieces(block: Block) -> Iterator[RenderableType]:
    match block:
        case Verdict(text, tone):
            yield inert(text, f"bold {_STYLES[tone]}")
        case Heading(text):
            yield inert(text, "bold")
        case Text(text, tone):
            yield inert(text, _STYLES[tone])
        case Command(why):
            yield inert(why)
        case Facts(items):
            yield _labelled((inert(label, "dim"), value) for label, value in items)
        case Findings(findings, brief):
            yield _labelled(
                (inert(f.status, _STYLES[f.status]), _worded(f, f in brief)) for f in findings
            )
        case Table():
            yield _table(block)


def _worded(finding: Finding, is_brief: bool) -> str:
    return " ".join(
        filter(None, [finding.message, *([] if is_brief else [finding.price, finding.fix])])
    )


def _labelled(lines: Iterable[tuple[RichText, str]]) -> RichTable:
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in lines:
        grid.add_row(label, inert(text))
    return grid


def _table(block: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, numeric in zip(block.columns, numeric_columns(block), strict=True):
        table.add_column(inert(name), justify="right" if numeric else "left", overflow="fold")
    for at, row in enumerate(block.rows):
        cells = (inert(cell_text(cell)) for cell in row)
        table.add_row(*cells, style="bold" if at == block.marked else "")
    return table
