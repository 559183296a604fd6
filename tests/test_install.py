"""What heldout needs, loads and leaves behind in its user's process."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from conftest import ROOT

HEAVY = {"polars", "scipy", "sklearn", "starlette", "uvicorn", "vl_convert"}
# Imported only for a caller who has them.
OPTIONAL = {"cloudpickle", "distributed", "pandas"}


def package(module):
    return module.partition(".")[0]


@pytest.fixture(scope="module")
def imported():
    """The third-party modules that the source imports, optional ones aside."""
    modules = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    others = {"heldout", *OPTIONAL, *sys.stdlib_module_names}
    return sorted(module for module in modules if package(module) not in others)


@pytest.fixture(scope="module")
def footprint(imported, penguins, starting_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("footprint")
    command = [sys.executable, ROOT / "tests" / "footprint.py", penguins, *imported]
    subprocess.run(command, cwd=folder, env=starting_environment, check=True)
    return json.loads((folder / "footprint.json").read_text())


def test_the_declared_dependencies_are_the_imported_ones(imported):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {line.partition(">=")[0] for line in project["dependencies"]}
    providers = packages_distributions()
    used = {providers[package(module)][0] for module in imported}
    assert {re.sub(r"[_.]", "-", name.lower()) for name in used} == declared


@pytest.mark.parametrize("step", ["import_everything", "use_library", "use_commands"])
def test_no_global_state_changes(footprint, step):
    assert footprint[step] == []


def test_nothing_contacts_a_network(footprint):
    assert footprint["network"] == []


def test_a_change_or_a_connection_would_be_noticed(footprint):
    assert {"random", "socket.connect", "socket.getaddrinfo"} <= set(footprint["control"])


def test_importing_and_asking_for_help_load_nothing_heavy():
    code = """if True:
        import sys
        from heldout.cli.app import app, execute
        for verb in [[], *([name] for name in app if not name.startswith("-"))]:
            assert execute([*verb, "--help"]) == 0
        print(*sys.modules, file=sys.stderr)
    """
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"--no-browser" in ran.stdout
    assert HEAVY.intersection(ran.stderr.decode().split()) == set()
