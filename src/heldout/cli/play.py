"""`heldout play`."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread


def play(*studies: Path, port: int | None = None, no_browser: bool = False) -> int:
    """Open the playground: live lessons on splits, metrics and fits, and a place for your data.

    Parameters
    ----------
    studies
        A study to list, or a folder of them. Those in the working folder are always listed.
    port
        The port on 127.0.0.1; 0 takes any free one. By default 8750, or a free one if that is busy.
    no_browser
        Only print the address.
    """
    from heldout.playground.serve import serve

    def announce(address: str, single_use: str) -> None:
        print(f"The playground is at {address} (Ctrl+C stops it)", flush=True)
        if not no_browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[single_use], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(port, [Path(), *studies], announce)
    return 0
