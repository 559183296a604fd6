"""Every kind of page, in a real browser."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from browser import NARROW, WIDE, chromium, scrolls_sideways, serious_findings, watched_page  # noqa: F401
from sklearn.tree import DecisionTreeClassifier

import heldout

NASTY = "</script><b>[red]\x1b[31m{{7*7}}"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rng = np.random.default_rng(0)
    x, other = rng.normal(size=(2, 200))
    is_positive = x + rng.normal(size=200) > 0
    label = np.where(is_positive, "</script><b>", "<img src=x onerror=alert(1)>")
    table = pl.DataFrame({NASTY: x, "other": other, "<b>y</b>": label})
    study = heldout.Study(tmp_path_factory.mktemp("pages") / "s", table, target="<b>y</b>", folds=2)
    sealed = study.select({"<b>model</b>": "linear"})
    study.test()
    study.test("baseline", reopen="<b>why</b>")
    chance = 1 / (1 + np.exp(-x))
    return {
        "sealed": sealed,
        "reopened": study.report(),
        "score": heldout.score(label, scores=chance, positive="</script><b>"),
        "compare": heldout.compare(is_positive, scores={"</script><b>": x, "other": other}),
        "audit": heldout.audit(
            table.with_columns(pl.col("<b>y</b>").alias("<b>copy")), target="<b>y</b>"
        ),
        "sweep": study.sweep({"</script><b>": "linear"}, "rows"),
        "diagnose": heldout.diagnose({NASTY: (0.1, 0.2), "\\b\b\uffff": (0.3, 0.4)}),
    }


@pytest.mark.parametrize(
    "kind", ["sealed", "reopened", "score", "compare", "audit", "sweep", "diagnose"]
)
def test_a_page_is_offline_accessible_and_keeps_text_as_text(chromium, results, tmp_path, kind):  # noqa: F811
    assert "\x1b" not in repr(results[kind])
    path = tmp_path / "page.html"
    results[kind].to_html(path)
    for viewport, scheme in [(WIDE, "light"), (NARROW, "dark")]:
        with watched_page(
            chromium, viewport=viewport, color_scheme=scheme, bypass_csp=True
        ) as page:
            page.goto(path.as_uri())
            assert "<b>" in page.inner_text("main")
            assert page.locator("script, img, :not(figcaption, p) > b, .verdict b").count() == 0
            assert page.locator(".verdict").bounding_box()["y"] < 150
            assert page.locator("svg").count() > 0
            assert not scrolls_sideways(page)
            assert serious_findings(page) == []


def test_a_report_is_small_and_holds_no_raw_rows(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=60_000)
    table = pl.DataFrame(
        {
            "x": x,
            "secret": rng.choice(["hunter2", "swordfish"], len(x)),
            "y": (30 * rng.random(len(x)) + x).astype(int).astype(str),
        }
    ).with_columns(y="class " + pl.col("y"))
    study = heldout.Study(tmp_path / "s", table, target="y")
    study.select(DecisionTreeClassifier(max_depth=4), probe=False)
    page = study.report().to_html()
    assert len(page.encode()) < 1_500_000
    assert "hunter2" not in page


LONG = "gradient boosting with many rounds, a low learning rate and the columns of version {}"
_CUT_OFF = """() => [...document.querySelectorAll('td')].filter(
    cell => cell.offsetWidth && cell.getBoundingClientRect().right > window.innerWidth + 1
).map(cell => cell.textContent)"""
_SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll('figure svg')].map(
    svg => 12 * svg.getBoundingClientRect().width / svg.getAttribute('width')))"""


@pytest.mark.parametrize(("media", "width"), [("print", 718), ("screen", 375)])  # A4, and a phone
def test_no_cell_is_cut_off_on_paper_or_on_a_phone(chromium, tmp_path, media, width):  # noqa: F811
    random = np.random.default_rng(0)
    truth = random.normal(0, 1e6, 300)
    models = {LONG.format(at): truth + random.normal(0, at * 1e5, 300) for at in (7, 8, 9)}
    heldout.compare(truth, models, metric="mse").to_html(path := tmp_path / "page.html")
    with watched_page(chromium, viewport={"width": width, "height": 900}, bypass_csp=True) as page:
        page.emulate_media(media=media)
        page.goto(path.as_uri())
        assert page.evaluate(_CUT_OFF) == []
        assert page.get_by_text("worse", exact=True).first.is_visible()
        assert media == "print" or page.evaluate(_SMALLEST_TEXT) >= 10
        labels = page.locator("figure svg").first.locator("text").all_text_contents()
        assert {label[-9:] for label in labels} >= {"version 7", "version 8", "version 9"}


def test_the_report_opens_with_the_next_step_and_contents_that_lead_somewhere(results):
    page = results["sealed"].to_html()
    links = re.findall(r'<a href="#([\w-]+)"', page)
    assert len(links) > 5 and links == re.findall(r'<h2 id="([\w-]+)"', page)
    assert page.index("study.test()") < page.index("<nav")


def test_the_next_step_fits_the_verdict(cli):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 400))
    pl.DataFrame({"x": x, "y": x + noise}).write_csv("t.csv")
    run = ["run", "t.csv", "--target", "y", "--models", "linear", "--level", "0.995"]
    unmet = cli(*run, "--study", "a", "--require", "r2>=0.9")
    assert "keep the test for a better one" in unmet.text and "99.5% intervals" in unmet.text
    failed = cli(*run, "--study", "a", "--require", "r2>=0.9", "--test")
    assert "Do not use this model yet" in failed.text and "heldout predict" not in failed.text
    assert "heldout predict" in cli("report", "a").text
    pl.DataFrame({"x": x + 1e-3 * noise, "y": -3 * x})[:200].write_csv("reversed.csv")
    cli("test", "a", "--data", "reversed.csv")
    assert "Do not use this model: the baseline does better" in cli("report", "a").text


def test_a_saved_page_names_its_file_and_columns(cli):
    pl.DataFrame({"y": [0, 1, 0, 1], "<p>": [0.2, 0.7, 0.4, 0.9]}).write_csv("said.csv")
    cli("score", "said.csv", "--truth", "y", "--score", "<p>", "--html", "page.html")
    assert "said.csv --truth y --score &#39;&lt;p&gt;&#39;" in Path("page.html").read_text()
