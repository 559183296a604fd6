"""The next step on a study, as the reader would type it."""

import shlex
from collections.abc import Sequence

from heldout.core.wording import on_command_line, option


def study_command(verb: str, folder: str, *arguments: str, **options: Sequence[object]) -> str:
    given = [*arguments, *(option(name, *values) for name, values in options.items() if values)]
    if on_command_line.get():
        path = f"./{folder}" if folder.startswith("-") else folder
        return " ".join(["heldout", verb, shlex.quote(path), *given])
    return f"study.{'select' if verb == 'run' else verb}({', '.join(given)})"


def new_rows() -> str:
    """What stands for the reader's next table."""
    return "NEW_ROWS.csv" if on_command_line.get() else "new_rows"
