"""The `heldout` command: its verbs, and how errors reach the user."""

import gc
import io
import json
import shlex
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import heldout
from heldout.core.errors import HeldoutError
from heldout.core.wording import on_command_line, typed_command

# Each verb lives in the module of its name, which is loaded only when the verb is used.
_VERBS = {
    "run": "Audit, split, fit and compare models, and write a report.",
    "explain": "Say where a model fails and what it relies on.",
    "test": "Score a study's chosen model on its test rows, once.",
    "predict": "Apply a study's final model to new rows.",
    "refit": "Fit a study's tested recipe on every labelled row.",
    "report": "Show a study's state and write its report again.",
    "plan": "Size a split: what each held-out part buys.",
    "split": "Write train, validation and test files.",
    "audit": "Check a table, or files split elsewhere, for leakage.",
    "score": "Metrics with intervals for any model's predictions.",
    "compare": "Say which of several models wins and which tie.",
    "diagnose": "Tell underfitting from overfitting.",
    "sweep": "Plot error against a model's setting or the number of rows.",
    "play": "Open the playground in a browser.",
}

app = App(
    name="heldout",
    help="How well will this model do on data it has never seen, and how sure can you be?",
    version=heldout.__version__,
    default_parameter=Parameter(negative=(), show_default=False, json_list=False, json_dict=False),
    help_format="plaintext",
    result_action="return_int_as_exit_code_else_zero",
    suppress_keyboard_interrupt=False,
)
for order, (verb, job) in enumerate(_VERBS.items()):
    app.command(f"heldout.cli.{verb}:{verb}", name=verb, help=job, sort_key=order)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    token, typed = on_command_line.set(True), typed_command.set(shlex.join(["heldout", *arguments]))
    try:
        status: int = app(list(arguments), print_error=False, exit_on_error=False)
    except CycloptsError as error:
        status = _fail(f"{error} See --help.", 2)
    except HeldoutError as error:
        status = _fail(str(error), error.exit_status)
        if status == 1 and "--json" in arguments:
            print(json.dumps({"refused": str(error)}))
    except BrokenPipeError:
        status = 0
    except OSError as error:
        status = _fail(f"{error}. Check the path, its permissions and the free space.", 2)
    except MemoryError:
        status = _fail("Out of memory. Use fewer rows or columns, or a larger machine.", 2)
    except KeyboardInterrupt:
        status = _fail("Interrupted.", 130)
    finally:
        on_command_line.reset(token)
        typed_command.reset(typed)
    return status


def _fail(message: str, status: int) -> int:
    from heldout.views import terminal

    line = terminal.inert("refused: " if status == 1 else "error: ", "bold red")
    terminal.console(stderr=True).print(line, terminal.inert(message), sep="", soft_wrap=True)
    return status


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would refuse `─`, or a label
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The libraries' modules never die, so searching them for cycles while they load, and again
    # at exit, is wasted.
    gc.set_threshold(200_000)
    status = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
