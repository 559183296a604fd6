"""Use an installed heldout as a new user would, from an empty folder.

Run this with the Python of an environment that holds heldout and none of its extras.
"""

import csv
import os
import re
import subprocess
import sysconfig
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

HELDOUT = Path(sysconfig.get_path("scripts"), "heldout")
PENGUINS = Path(__file__).resolve().parent.parent / "examples" / "penguins.csv"
# Also show the warnings that Python hides by default.
ENVIRONMENT = {**os.environ, "PYTHONWARNINGS": "default", "PYTHONUTF8": "1"}
STATIC_FILE = re.compile(r'(?:href=|src=|from |import\()"([^"]+\.(?:css|js|svg))"')


def heldout(line, *paths, messages=""):
    """A command's output. It must succeed, and its standard error must match `messages`."""
    ran = subprocess.run(
        [HELDOUT, *line.split(), *paths], env=ENVIRONMENT, capture_output=True, encoding="utf-8"
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert re.fullmatch(messages, ran.stderr), ran.stderr
    return ran.stdout


def check_commands():
    out = heldout("run --target sex --test --study s", PENGUINS, messages=r"(fitted \d+ of \d+\n)*")
    assert "ROC AUC" in out, out
    check_page("s/report.html")

    out = heldout("predict --keep sex s", PENGUINS, messages=r"Predicting with .*\n")
    known = [line for line in out.splitlines() if line.startswith(("sex,", "female,", "male,"))]
    right = [row["prediction"] == row["sex"] for row in csv.DictReader(known)]
    accuracy = sum(right) / len(right)
    assert len(right) == 333 and accuracy > 0.85, out

    Path("p.csv").write_text("\n".join(known), encoding="utf-8")
    out = heldout("score p.csv --truth sex --score probability_female --html p.html")
    assert f"{accuracy:.3f}" in out, out
    check_page("p.html")


def check_page(path):
    page = Path(path).read_text(encoding="utf-8")
    assert "<svg" in page and "font-family" in page, f"{path} lacks its charts or its style"


def check_playground():
    command = [HELDOUT, "play", "--no-browser", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=ENVIRONMENT, encoding="utf-8", **pipes) as server:
        try:
            address = re.search(
                r"(http://127\.0\.0\.1:\d+/)(\?token=\S+)", server.stdout.readline()
            )
            assert address, "The playground gave no address"
            fetched = fetch_with_static_files(address[1], home=address[1], seen=set())
            for name in ("static/page.css", "static/plots.js", "vega.js"):
                assert address[1] + name in fetched, fetched
            assert "datasets" in fetch(address[1] + "diagnose"), "The scene drew no plot"
            listed = fetch(f"{address[1]}data/table{address[2]}")
            assert "penguins.csv: predicting sex" in listed, "The study is not listed"
        finally:
            server.terminate()
            errors = server.communicate(timeout=30)[1]
            assert not errors, errors


def fetch_with_static_files(url, home, seen):
    """Fetch a page, the files that it names, and those that they import."""
    assert url.startswith(home), f"{url} is not the playground's own"
    seen.add(url)
    for name in STATIC_FILE.findall(fetch(url)):
        if urljoin(url, name) not in seen:
            fetch_with_static_files(urljoin(url, name), home, seen)
    return seen


def fetch(url):
    with build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(url, timeout=60) as response:
        return response.read().decode()


if __name__ == "__main__":
    installed = Path(find_spec("heldout").origin).parent
    assert installed.parent == Path(sysconfig.get_path("purelib")), f"{installed} is a checkout"
    assert not any(map(find_spec, ["pandas", "pyarrow", "distributed"])), "Extras are installed"
    with TemporaryDirectory() as folder, chdir(folder):
        ENVIRONMENT["HELDOUT_HOME"] = str(Path(folder, "home"))
        check_commands()
        check_playground()
    print(f"run, predict, score and play work from {installed}")
