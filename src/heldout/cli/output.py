"""Putting a result on standard output."""

import json

from heldout.cli.flags import Output
from heldout.core.result import Result


def show(result: Result, output: Output | None) -> int:
    """Print the result as the flags ask, and return the command's exit status."""
    output = output or Output()
    if output.json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from heldout.views import render, terminal

        terminal.print_blocks(render.summary(result), terminal.console())
    if output.html:
        result.to_html(output.html)
    return 0 if result.ok else 1
