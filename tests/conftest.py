import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Test processes share the cores, so a thread that spins while it waits holds up the others.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
_ENVIRONMENT = dict(os.environ)


def skip_outside_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(f"CI allows no skip: {reason}")
    pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def _register_of_shared_fixtures(tmp_path_factory):
    os.environ["HELDOUT_HOME"] = _ENVIRONMENT["HELDOUT_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has its own register of looks."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HELDOUT_HOME", str(folder))
    monkeypatch.setitem(_ENVIRONMENT, "HELDOUT_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of public reference tables, which is kept beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        skip_outside_ci("the reference tables are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def expected(shared):
    return json.loads((shared / "expected.json").read_text())


@pytest.fixture(scope="session")
def penguins():
    return ROOT / "examples" / "penguins.csv"


@pytest.fixture(scope="session")
def starting_environment():
    """The environment variables as they were before anything imported heldout."""
    return _ENVIRONMENT


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def text(self):
        """Standard output with the line wrapping taken out."""
        return " ".join(self.out.split())


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run `heldout ...` in an empty working folder."""
    from heldout.cli.app import execute

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = execute([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run
