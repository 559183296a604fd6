"""`heldout play`."""

import webbrowser
from contextlib import suppress
from threading import Thread


def play(*, port: int | None = None, no_browser: bool = False) -> int:
    """Open the playground: live lessons on splits, metrics and fits, and a place for your data.

    Parameters
    ----------
    port
        The port on 127.0.0.1; 0 takes any free one. By default 8750, or a free one if that is busy.
    no_browser
        Only print the address.
    """
    from heldout.playground.serve import serve

    def announce(address: str) -> None:
        print(f"The playground is at {address} (Ctrl+C stops it)", flush=True)
        if not no_browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(port, announce)
    return 0
