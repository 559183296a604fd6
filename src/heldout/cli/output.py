"""Putting a result on standard output."""

import json
import sys
from typing import TYPE_CHECKING

from heldout.cli.flags import Output
from heldout.core.result import Result

if TYPE_CHECKING:
    from heldout.study.results import Report


def show(result: Result, output: Output | None) -> int:
    """Print the result as the flags ask, and return the command's exit status."""
    output = output or Output()
    if output.json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    elif not sys.stdout.isatty():
        print(result)
    else:
        from heldout.views import render, terminal

        terminal.print_blocks(render.summary(result), terminal.console())
    if output.html:
        result.to_html(output.html)
    return 0 if result.ok else 1


def warm_up_charts() -> None:
    from heldout.views import theme

    theme.warm_up()


def write_report(report: "Report") -> None:
    report.to_html(report.path)


def tell(message: str) -> None:
    """Say something on standard error."""
    from heldout.views import terminal

    terminal.console(stderr=True).print(terminal.inert(message), soft_wrap=True)
