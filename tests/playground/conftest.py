import html
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest


@dataclass
class Drawn:
    """A scene's HTML, read as a visitor would read it."""

    html: str
    path: str
    asked: dict

    @property
    def values(self):
        """Those in its address."""
        moved = re.search(r'data-moved="([^"]*)"', self.html)
        return dict(parse_qsl(html.unescape(moved[1]))) if moved else self.asked

    @property
    def text(self):
        visible = re.sub(r"</?(code|span class=.whole.)>|</span>(?=[ ,.])", "", self.html)
        visible = re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", visible)
        return " ".join(html.unescape(visible).split())

    @property
    def tiles(self):
        found = re.findall(r'<dt>([^<]*)</dt>\s*<dd class="value">([^<]*)', self.html)
        return {html.unescape(label): value for label, value in found}

    @property
    def messages(self):
        found = re.findall(r'id="(\w+)-message" role="alert">([^<]+)', self.html)
        return {name: html.unescape(message) for name, message in found}

    def number(self, label):
        return float(self.tiles[label].replace(",", ""))

    def points(self, plot, shape):
        """The x and y of the first layer of points of this shape."""
        spec = json.loads(re.findall(r"data-spec='([^']*)'", self.html)[plot])
        layer = next((it for it in spec["layer"] if it["mark"].get("shape") == shape), None)
        rows = spec["datasets"][layer["data"]["name"]] if layer else []
        return np.array([(row["x"], row["y"]) for row in rows]).reshape(-1, 2).T

    def sets(self, label):
        """What the button with this label puts in the address."""
        return self.button(label)[0]

    def button(self, label):
        """What it sets, its action, and whether it is disabled."""
        pattern = rf"""data-sets='([^']*)' data-action="([^"]*)"([^>]*)>{re.escape(label)}<"""
        found = re.search(pattern, self.html)
        assert found, self.text
        return json.loads(found[1]), found[2], "aria-disabled" in found[3]

    def chosen(self, label):
        """The name of the select with this label, and its value."""
        name = re.search(rf'for="(\w+)">{label}<|name="(\w+)" aria-label="{label}"', self.html)
        name = name[1] or name[2]
        return name, re.search(rf'(?s)<select id="{name}".*?value="([^"]*)" selected', self.html)[1]


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    token: str
    temporary: Path
    home: Path
    folder: Path  # where it was started

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def link(self):
        return f"{self.address}/?token={self.token}"

    def request(self, path, method="GET", body=None, **headers):
        headers = {"Cookie": f"heldout-{self.port}={self.token}"} | headers
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, named)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            connection.close()

    def draw(self, path, **values):
        status, text, _ = self.request(f"{path}?{urlencode(values)}", X_Board="1")
        assert status == 200, (path, values)
        return Drawn(text, path, values)

    def press(self, drawn, label, wait=True):
        """As a browser would, and then follow any work to its end."""
        sets, action, is_disabled = drawn.button(label)
        assert not is_disabled, label
        path, values = drawn.path, drawn.values | sets
        if not action:
            return self.draw(path, **values)
        headers = {"X_Board": "1", "X_Action": action, "Origin": self.address}
        status, text, _ = self.request(f"{path}?{urlencode(values)}", "POST", **headers)
        assert status == 200
        return self.finished(Drawn(text, path, values)) if wait else Drawn(text, path, values)

    def finished(self, drawn):
        while "<progress" in drawn.html:
            time.sleep(0.1)
            drawn = self.draw(drawn.path, **drawn.values)
        return drawn

    def upload(self, name, content):
        path = f"/data/upload?{urlencode({'name': name})}"
        status, token, _ = self.request(path, "POST", content, Origin=self.address)
        assert status == 200
        return token


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """Run the real command. It must write nothing to standard error."""

    @contextmanager
    def start(home=None):
        temporary, log = tmp_path_factory.mktemp("play"), tmp_path_factory.mktemp("log") / "errors"
        home, folder = home or tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("working")
        command = [sys.executable, "-m", "heldout", "play", "--no-browser", "--port", "0"]
        environment = {**os.environ, "TMPDIR": str(temporary), "OMP_NUM_THREADS": "1"}
        environment["HELDOUT_HOME"] = str(home)
        with (
            log.open("w") as errors,
            subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
        ):
            try:
                link = re.search(r"//127\.0\.0\.1:(\d+)/\?token=(\S+)", process.stdout.readline())
                assert link, log.read_text()
                yield Server(process, int(link[1]), link[2], temporary, home, folder)
            finally:
                process.terminate()
        assert log.read_text() == ""

    return start


@pytest.fixture(scope="session")
def server(start_server):
    with start_server() as running:
        yield running
