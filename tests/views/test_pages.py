"""Every kind of page, in a real browser."""

import numpy as np
import polars as pl
import pytest
from browser import NARROW, WIDE, chromium, scrolls_sideways, serious_findings, watched_page  # noqa: F401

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
    study.select("linear")
    page = study.report().to_html()
    assert len(page.encode()) < 1_500_000
    assert "hunter2" not in page
