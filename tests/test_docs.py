"""The manual's examples run, page by page and top to bottom, and print what the pages show.

| fence | what happens |
|---|---|
| `python` | run; or saved, if its first line is a comment that names a `.py` file |
| `sh` | each `heldout` line is run, and must exit with 0 or as its comment `# exits with N` says |
| `text output` | must be part of what the fence before it printed; `…` stands for anything |
"""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from conftest import ROOT

from heldout.metrics.registry import METRICS

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("examples/*.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```", re.M | re.S)
DECIMAL = r"\d+\.\d+"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """A working folder that holds only `examples/`."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(ROOT / "examples", tmp_path / "examples")


@pytest.fixture
def own_metrics_forgotten():
    before = dict(METRICS)
    yield
    METRICS.clear()
    METRICS.update(before)


@each_page
@pytest.mark.usefixtures("examples", "own_metrics_forgotten")
def test_examples_run_and_print_what_is_shown(page, cli, capsys, request):
    names, printed = {"__name__": "__main__"}, ""
    for language, code in FENCE.findall(page.read_text(encoding="utf-8")):
        if language == "python" and (module := re.match(r"# (\w+)\.py\n", code)):
            Path(f"{module[1]}.py").write_text(code, encoding="utf-8")
            request.addfinalizer(lambda name=module[1]: sys.modules.pop(name, None))
        elif language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = ""
            for line in re.findall(r"^heldout (.*)", code.replace("\\\n", " "), re.M):
                ran = cli(*shlex.split(line, comments=True))
                status = re.search(r"# exits with (\d)", line)
                assert ran.status == int(status[1] if status else 0), f"{line}\n{ran.out}{ran.err}"
                printed += ran.err + ran.out
        elif language == "text output":
            assert is_shown(code, printed), f"The page shows:\n{code}\nIt printed:\n{printed}"


def is_shown(excerpt, printed):
    """Words must match. Decimals may move a little, as fits do between versions of libraries."""
    excerpt, printed = (" ".join(re.sub("─+", "─", it).split()) for it in (excerpt, printed))
    pieces = (re.split(DECIMAL, piece.strip()) for piece in excerpt.split("…"))
    pattern = ".*?".join(f"({DECIMAL})".join(map(re.escape, words)) for words in pieces)
    found = re.search(pattern, printed)
    shown = pytest.approx([*map(float, re.findall(DECIMAL, excerpt))], rel=0.01, abs=0.01)
    return found is not None and [*map(float, found.groups())] == shown


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    paths = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [path for path in paths if f"]({path})" not in readme] == []


def test_the_synthetic_tables_are_what_their_script_makes(examples):
    names = ["stays.csv", "new_stays.csv"]
    for name in names:
        (examples / name).unlink()
    runpy.run_path(str(examples / "make_stays.py"))
    for name in names:
        assert (examples / name).read_text() == (ROOT / "examples" / name).read_text()
