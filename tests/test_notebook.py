"""The example notebook runs in a real kernel, and its results draw without a network."""

import re

import nbformat
from conftest import ROOT
from nbclient import NotebookClient

NOTEBOOK = ROOT / "examples" / "tour.ipynb"


def test_results_draw_as_offline_html(tmp_path, monkeypatch):
    for folder in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "TMPDIR"):
        monkeypatch.setenv(folder, str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.outputs for cell in cells if cell.outputs] == []

    NotebookClient(notebook, timeout=300).execute(cwd=str(NOTEBOOK.parent))

    for cell in cells:
        assert [it.output_type for it in cell.outputs] == ["execute_result"], cell.outputs
    _table, *drawn = (cell.outputs[0].data["text/html"] for cell in cells)
    verdicts = ["alone explains", "leads", "[Mm]ore rows", "187 test rows", "Split", "AUC"]
    for html, verdict in zip(drawn, verdicts, strict=True):
        assert re.search(verdict, html)
        # An SVG's namespace is a name, which nothing fetches.
        bare = re.sub(r'xmlns(:\w+)?="[^"]*"', "", html)
        assert re.findall(r"""://|["'(]//|<script|<link|<iframe|@import""", bare) == []
    assert "<svg" in drawn[1]
