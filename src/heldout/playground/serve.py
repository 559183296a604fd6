"""Running the playground on this machine's loopback address."""

import gc
import signal
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import uvicorn
from threadpoolctl import threadpool_limits

from heldout.core.errors import InputError
from heldout.core.wording import option
from heldout.playground.guard import Tokens

_HOST = "127.0.0.1"
USUAL_PORT = 8750  # the same on every machine, so that shared links open


def serve(port: int | None, places: Sequence[Path], announce: Callable[[str, str], None]) -> None:
    """Serve until interrupted, with the studies in `places` beside the playground's own.

    Once it can be opened, `announce` gets its link, and another that works only once.
    """
    listener, tokens = _listen(port), Tokens()
    from heldout.playground.app import playground

    # Not a lifespan: uvicorn skips the shutdown of one after a second Ctrl+C.
    with listener, playground(places, tokens) as app:
        config = uvicorn.Config(
            app, ws="none", lifespan="off", log_level="warning", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        # Once stopped, uvicorn raises SIGTERM again, which by default would leave the uploads.
        for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():
            signal.signal(getattr(signal, name), lambda *_: setattr(server, "should_exit", True))
        gc.freeze()  # or a full collection of all that was imported stalls a redraw now and then
        link = f"http://{_HOST}:{listener.getsockname()[1]}/?token="
        announce(link + tokens.lasting, link + tokens.single)
        # A scene's matrices are small, and idle BLAS threads would spin on the browser's core.
        with threadpool_limits(1, "blas"):
            server.run([listener])


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65_535:
        raise InputError(f"{option('port', port)} must be from 1 to 65535, or 0 for any free port.")
    try:
        listener = socket.create_server((_HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(
            f"Port {port} is in use or not allowed. Give another, or {option('port', 0)} for any."
        ) from error
    # Without this, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
