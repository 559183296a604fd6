"""A real Chromium for tests of pages.

Import the fixtures into a test module or a conftest (`from browser import chromium, page`). A test
that uses `page` fails if the page logs an error or asks anything of another machine.
"""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import skip_outside_ci
from playwright.sync_api import expect, sync_playwright

WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 375, "height": 740}
_PATIENCE = 30_000  # milliseconds; only a failing test waits this long
_FLAGS = [
    "--disable-gpu",
    "--disable-background-networking",
    # An outside request is recorded below, and goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Not session-wide: Playwright holds the thread's event loop for as long as it is open.
@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        skip_outside_ci("Chromium is not on PATH")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    # Tests share a context for the sake of its caches; a new tab has its own session storage.
    context = chromium.contexts[0] if chromium.contexts else chromium.new_context(viewport=WIDE)
    with _watched(context) as watched:
        yield watched


@contextmanager
def watched_page(chromium, **options):
    """A page in a fresh context. `options` are those of Playwright's `new_context`."""
    with (
        chromium.new_context(**{"viewport": WIDE, **options}) as context,
        _watched(context) as watched,
    ):
        yield watched


@contextmanager
def _watched(context):
    faults = []

    def logged(message):
        if message.type == "error":
            faults.append(f"console: {message.text}")

    def requested(request):
        url = urlsplit(request.url)
        if url.scheme not in ("file", "data", "blob", "about") and url.hostname != "127.0.0.1":
            faults.append(f"outside request: {request.url}")

    with context.new_page() as tab:
        tab.set_default_timeout(_PATIENCE)
        tab.on("console", logged)
        tab.on("request", requested)
        tab.on("pageerror", lambda error: faults.append(f"uncaught: {error}"))
        yield tab
    assert not faults, faults


def serious_findings(page):
    """What axe-core finds serious or critical on the page as it stands."""
    return [
        f"{found['id']}: {node['html'][:200]} {node.get('failureSummary', '')}"
        for found in Axe().run(page).response["violations"]
        if found["impact"] in ("serious", "critical")
        for node in found["nodes"]
    ]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")
