"""Showing on standard error how far the fitting has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from heldout.views import terminal


@contextmanager
def fitting_progress() -> Iterator[Callable[[int, int, str], None]]:
    """A bar on a terminal; in a log, a line at each quarter."""
    console = terminal.console(stderr=True)
    if not console.is_terminal:

        def log(done: int, total: int, name: str) -> None:
            if 4 * done // total > 4 * (done - 1) // total:
                console.print(f"fitted {done} of {total}")

        yield log
        return
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("reading, auditing and splitting", total=None)
        yield lambda done, total, name: bar.update(
            task, completed=done, total=total, description=f"fitting {terminal.inert(name).plain}"
        )
