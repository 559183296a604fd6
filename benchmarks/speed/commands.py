"""Whole processes that print their answer as JSON."""

import json
import subprocess
import sys
from pathlib import Path


def heldout_command(*arguments: str) -> dict:
    return _python("-m", "heldout", *arguments, "--json")


def peer_script(name: str, *arguments: str) -> list:
    return _python(str(Path(__file__).with_name("peers") / name), *arguments)


def _python(*arguments: str):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr or done.stdout)
    return json.loads(done.stdout.splitlines()[-1] if arguments[0] != "-m" else done.stdout)
