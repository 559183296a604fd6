"""Whole processes, and how long the shortest of them take."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from race import Race


def heldout_command(*arguments: str) -> dict:
    return json.loads(_python("-m", "heldout", *arguments, "--json"))


def peer_script(name: str, *arguments: str) -> list:
    script = Path(__file__).with_name("peers") / name
    return json.loads(_python(str(script), *arguments).splitlines()[-1])


def _python(*arguments: str) -> str:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr or done.stdout)
    return done.stdout


def _printed(arguments: list[str]) -> int:
    return len(_python(*arguments))


def _start(work: str, *arguments: str) -> Race:
    return Race(f"{work}, whole process", "0.35 s", partial(list, arguments), {"heldout": _printed})


RACES = {
    "import": _start("`import heldout`", "-c", "import heldout"),
    "help": _start("`heldout --help`", "-m", "heldout", "--help"),
}
