import signal
import socket
import time
from uuid import UUID

import pytest

TABLE = b"truth,score\n1,0.9\n0,0.2\n1,0.4\n0,0.6\n"


def test_only_loopback_names_are_served(server):
    assert server.request("/split", Host=f"localhost:{server.port}")[0] == 200
    for host in ("rebound.example", f"127.0.0.1.rebound.example:{server.port}", ""):
        assert server.request("/split", Host=host)[0] == 403
        assert server.request("/static/play.js", Host=host)[0] == 403


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1", "null", None])
def test_other_pages_cannot_post(server, origin):
    headers = {"Origin": origin} if origin else {}
    assert server.request("/data/upload?name=a.csv", "POST", b"", **headers)[0] == 403
    assert server.request("/data/table", "POST", X_Action="run", **headers)[0] == 403
    assert server.request("/split", **headers)[0] == (403 if origin else 200)


@pytest.mark.parametrize(
    "path", ["table", "predictions", "upload", "report/a/b", f"predicted/{UUID(int=0)}"]
)
def test_the_users_data_needs_the_token(server, path):
    for cookie in ("", f"heldout-{server.port}=wrong", f"heldout-{server.port}=é"):
        for method in ("GET", "POST"):
            headers = {"Cookie": cookie, "Origin": server.address}
            status, text, _ = server.request(f"/data/{path}", method, **headers)
            assert status == 403 and "the link that `heldout play` printed" in text


def test_the_launch_link_swaps_its_token_for_a_cookie(server):
    status, _, headers = server.request(f"/split?seed=3&token={server.token}", Cookie="")
    assert (status, headers["Location"]) == (303, f"{server.address}/split?seed=3")
    assert server.token in headers["Set-Cookie"] and "HttpOnly" in headers["Set-Cookie"]
    assert "Set-Cookie" not in server.request("/?token=wrong", Cookie="")[2]
    status, page, _ = server.request("/split", Cookie="")
    assert status == 200 and server.token not in page


def test_pages_forbid_outside_requests_and_framing(server):
    policy = server.request("/split")[2]["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe-eval" not in policy


def test_following_a_link_starts_no_run(server):
    token = server.upload("a.csv", TABLE)
    _, page, _ = server.request(f"/data/table?file={token}&target=truth", X_Action="run")
    assert "leaves the test rows sealed" in page and "auditing" not in page


def test_requests_name_no_paths(server, tmp_path):
    own = tmp_path / "own.csv"
    own.write_bytes(TABLE)
    assert "no longer here" in server.draw("/data/predictions", file=own).messages["file"]
    assert server.request("/static/../app.py")[0] == 404
    assert server.request("/data/report/unknown/0")[0] == 307
    assert "no longer here" in server.draw("/data/table", study=tmp_path).text
    for name in (str(tmp_path / "new.csv"), "../../new.csv", "..", "", "é" * 900):
        token = server.upload(name, content := TABLE + name.encode())
        (stored,) = server.temporary.glob(f"*/{token}/*")
        assert stored.read_bytes() == content
    assert list(tmp_path.iterdir()) == [own]


def test_uploads_and_addresses_are_capped(server):
    own = {"Origin": server.address}
    status, message, _ = server.request("/data/upload", "POST", Content_Length="100000001", **own)
    assert (status, "over 100 MB" in message) == (413, True)
    undeclared = (bytes(10**6) for _ in range(101))
    assert server.request("/data/upload?name=big.csv", "POST", undeclared, **own)[0] == 413
    assert sum(path.stat().st_size for path in server.temporary.rglob("*")) < 10**7
    assert server.request("/split?seed=" + "1" * 9000)[0] == 414


@pytest.mark.parametrize("signals", ["SIGINT", "SIGINT SIGINT", "SIGTERM", "SIGHUP"])
def test_stopping_removes_the_uploads(start_server, signals):
    with start_server() as own:
        own.upload("private.csv", TABLE)
        assert list(own.temporary.rglob("private.csv"))
        for name in signals.split():
            own.process.send_signal(getattr(signal, name))
            time.sleep(0.02)  # or two signals arrive as one
        assert own.process.wait(60) == 0
    assert not list(own.temporary.iterdir())


def test_a_port_that_cannot_be_used_gets_one_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("play", "--no-browser", "--port", taken.getsockname()[1])
    assert ran.status == 2 and "in use" in ran.err and "--port 0" in ran.err
    ran = cli("play", "--no-browser", "--port", 70_000)
    assert ran.status == 2 and "65535" in ran.err
