"""Use heldout in a fresh process, and write what it left behind to footprint.json.

The arguments are a table and the third-party modules to import first, since what those change on
import is not heldout's doing.
"""

import json
import logging
import os
import pkgutil
import random
import signal
import socket
import sys
import threading
import warnings
from importlib import import_module
from pathlib import Path

# Making a socket or asking this machine's own name reaches nobody.
HARMLESS = {"socket.__new__", "socket.gethostname"}
network = []


def listen(event, arguments):
    if event.startswith("socket.") and event not in HARMLESS:
        network.append(f"{event} {arguments}")


def global_state():
    import numpy as np
    import polars as pl
    import sklearn
    from threadpoolctl import threadpool_info

    state = {
        "warnings": (warnings.filters, warnings.showwarning),
        "NumPy's random state": [np.asarray(part).tolist() for part in np.random.get_state()],
        "NumPy's errors": np.geterr(),
        "NumPy's printing": np.get_printoptions(),
        "random": random.getstate(),
        "logging": (logging.root.level, logging.root.handlers, logging.root.manager.disable),
        "Polars": pl.Config.state(),
        "scikit-learn": sklearn.get_config(),
        "signals": [signal.getsignal(number) for number in sorted(signal.valid_signals())],
        "sys.path": sys.path,
        "hooks": (sys.excepthook, sys.displayhook, sys.unraisablehook, threading.excepthook),
        "streams": (id(sys.stdout), id(sys.stderr)),
        "recursion limit": sys.getrecursionlimit(),
        "folder": Path.cwd(),
        "threads": sorted((pool["filepath"], pool["num_threads"]) for pool in threadpool_info()),
        **{f"${name}": value for name, value in os.environ.items()},
    }
    return {name: repr(value) for name, value in state.items()}


def changes(action):
    before = global_state()
    action()
    after = global_state()
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def import_everything():
    package = import_module("heldout")
    for module in pkgutil.walk_packages(package.__path__, "heldout."):
        if module.name != "heldout.__main__":
            import_module(module.name)


def use_library():
    import heldout

    study = heldout.Study("library.heldout", table, target="sex", folds=2)
    study.select({"linear": "linear", "boosting": "boosting"})
    study.test()
    study.predict(table)
    print(study.report())
    heldout.score([0, 0, 1, 1, 1, 0], scores=[0.1, 0.6, 0.7, 0.9, 0.4, 0.2]).to_html("score.html")


def use_commands():
    from heldout.cli.app import execute

    assert execute(["run", table, "--target", "body_mass_g", "--models", "linear", "--test"]) == 0
    assert execute(["report", "library.heldout"]) == 0
    assert execute(["score", "--counts", "40,10,5,45"]) == 0


def control():
    """Do what heldout must not, to show that it would be noticed."""
    random.random()
    with socket.create_server(("127.0.0.1", 0)) as own:
        socket.create_connection(own.getsockname()).close()


if __name__ == "__main__":
    sys.addaudithook(listen)
    table, *dependencies = sys.argv[1:]
    for name in dependencies:
        import_module(name)
    found = {
        step.__name__: changes(step) for step in (import_everything, use_library, use_commands)
    }
    found["network"] = network.copy()
    found["control"] = [*changes(control), *(event.split()[0] for event in network)]
    Path("footprint.json").write_text(json.dumps(found))
