import html
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest


@dataclass
class Drawn:
    """A scene's HTML, read as a visitor would read it."""

    html: str

    @property
    def text(self):
        visible = re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", self.html)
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
        return json.loads(re.search(rf"data-sets='([^']*)'[^>]*>{label}<", self.html)[1])


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    temporary: Path

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"

    def request(self, path, method="GET", body=None, **headers):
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
        return Drawn(text)

    def upload(self, name, content):
        path = f"/upload?{urlencode({'name': name})}"
        status, token, _ = self.request(path, "POST", content, Origin=self.address)
        assert status == 200
        return token


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """Run the real command. It must write nothing to standard error."""

    @contextmanager
    def start():
        temporary, log = tmp_path_factory.mktemp("play"), tmp_path_factory.mktemp("log") / "errors"
        command = [sys.executable, "-m", "heldout", "play", "--no-browser", "--port", "0"]
        environment = {**os.environ, "TMPDIR": str(temporary), "OMP_NUM_THREADS": "1"}
        with (
            log.open("w") as errors,
            subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
            ) as process,
        ):
            try:
                port = re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())
                assert port, log.read_text()
                yield Server(process, int(port[1]), temporary)
            finally:
                process.terminate()
        assert log.read_text() == ""

    return start


@pytest.fixture(scope="session")
def server(start_server):
    with start_server() as running:
        yield running
