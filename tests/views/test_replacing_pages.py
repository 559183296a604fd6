"""A page takes the place of heldout's own pages only."""

import pytest

import heldout

THEIRS = "<!doctype html>\n<title>Notes · heldout</title>\n<h1>heldout</h1>\n"
RELEASED = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>Score · heldout</title>
</head>
<body>
<main>
<h1><span>heldout</span>Score</h1>
"""


@pytest.fixture
def result():
    return heldout.score([0, 1, 1, 0], [0, 1, 0, 0])


def test_the_flag_refuses_before_any_work(cli, tmp_path, penguins):
    (page := tmp_path / "index.html").write_text(THEIRS, encoding="utf-8")
    ran = cli("run", penguins, "--target", "sex", "--html", page.name)
    assert ran.status == 2
    assert "`index.html` exists and is not a page that heldout wrote" in ran.err
    assert (list(tmp_path.iterdir()), page.read_text(encoding="utf-8")) == ([page], THEIRS)


def test_to_html_refuses_too(tmp_path, result):
    (page := tmp_path / "index.html").write_text(THEIRS, encoding="utf-8")
    with pytest.raises(heldout.InputError, match="Choose another name"):
        result.to_html(page)
    assert page.read_text(encoding="utf-8") == THEIRS


@pytest.mark.parametrize("old", ["", RELEASED])
def test_an_empty_file_and_heldouts_own_pages_are_replaced(tmp_path, result, old):
    (page := tmp_path / "index.html").write_text(old, encoding="utf-8")
    result.to_html(page)
    assert result.to_html(page) == page.read_text(encoding="utf-8")


def test_a_damaged_report_in_a_study_is_written_again(cli, tmp_path, penguins):
    cli("run", penguins, "--target", "sex", "--models", "linear", "--study", "s")
    (page := tmp_path / "s" / "report.html").write_bytes(b"\0" * 99)
    assert cli("report", "s").status == 0
    assert page.read_bytes().startswith(b"<!doctype html>")
