"""Putting a result on standard output."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from heldout.cli.flags import OutputFlags
from heldout.core.errors import InputError
from heldout.core.result import Result
from heldout.core.wording import quoted

if TYPE_CHECKING:
    from polars import DataFrame

    from heldout.study.report import Report


def show(result: Result, output: OutputFlags | None) -> int:
    """Print the result as the flags ask, and return the command's exit status."""
    output = output or OutputFlags()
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


def table_writer(path: Path, force: bool, source: str | None) -> Callable[[DataFrame], None]:
    """Check before any work that a table may be written here, and give what writes it."""
    from heldout.files.write import check_destination, write_table

    check_destination(path)
    if source and path.resolve() == Path(source).resolve():
        raise InputError(f"Writing {quoted(path)} would overwrite the input. Give another name.")
    if path.exists() and not force:
        raise InputError(f"{quoted(path)} exists. Choose another name, or add --force.")
    return partial(write_table, path=path)


def warm_up_charts() -> None:
    from heldout.views import theme

    theme.warm_up()


def write_report(report: Report) -> None:
    """A study that cannot be written to is still shown."""
    try:
        report.to_html(report.path)
    except OSError as error:
        tell(
            f"{quoted(report.path, 200)} was not written ({error.strerror}). Use --html for a copy."
        )


def tell(message: str) -> None:
    """Say something on standard error."""
    from heldout.views import terminal

    terminal.console(stderr=True).print(terminal.inert(message), soft_wrap=True)
