"""The manual's examples run, page by page and top to bottom."""

import re
import shlex
import shutil

import pytest
from conftest import ROOT

from heldout.metrics.registry import METRICS
from heldout.models.builtin import BUILT_IN

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(cli, page, tmp_path):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names, metrics = {"__name__": "__main__"}, dict(METRICS)
    try:
        for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S):
            if language == "python":
                exec(code, names)
                continue
            for line in re.findall(r"^heldout (.*)", code.replace("\\\n", " "), re.M):
                ran = cli(*shlex.split(line, comments=True))
                assert ran.status == 0, f"{line}\n{ran.err}"
    finally:  # a page may declare a metric
        METRICS.clear()
        METRICS.update(metrics)


def test_every_built_in_model_is_documented():
    text = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    assert [name for name in BUILT_IN if f"| `{name}` |" not in text] == []
