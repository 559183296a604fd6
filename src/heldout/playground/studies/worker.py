"""The process that carries out one step. It reads the step, and writes a line for each event."""

import gc
import sys

import msgspec

from heldout.core.errors import HeldoutError
from heldout.core.wording import on_command_line
from heldout.playground.studies.steps import Step


class Event(msgspec.Struct):
    note: str = ""
    error: str = ""
    done: int = 0
    total: int = 0


def main() -> None:
    events, sys.stdout = sys.stdout.buffer, sys.stderr  # a user's model may print

    def send(event: Event) -> None:
        events.write(msgspec.json.encode(event) + b"\n")
        events.flush()

    on_command_line.set(True)
    gc.set_threshold(200_000)  # as the command does: libraries are slow to load without it
    try:
        msgspec.json.decode(sys.stdin.buffer.read(), type=Step).carry_out(
            lambda done, total, _: send(Event(done=done, total=total)),
            lambda note: send(Event(note=note)),
        )
    except (HeldoutError, OSError) as error:
        send(Event(error=str(error)))
    except MemoryError:
        send(Event(error="Out of memory. Use fewer rows or columns, or a larger machine."))


if __name__ == "__main__":
    main()
    gc.freeze()
