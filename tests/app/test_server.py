"""The server, started in each way: whom it answers, and that it stops."""

import http.client
import re
import socket
import sys
from contextlib import closing, contextmanager
from threading import Event
from urllib.request import urlopen

import pytest

from adaptive_core.engine.jobs import JobBoard, cancel_all
from tests.support import ROOT, serving, wait_until_drawn

STARTS = {
    "streamlit": [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port"],
    "command": [sys.executable, "-c", "from adaptive_core.cli.main import main; main()", "--port"],
}
ACCEPTED, REFUSED = 101, 403


def session_status(url, name):
    """The answer to a browser that reaches this server by `name`, and asks for a session."""
    address = url.removeprefix("http://")
    host = address.replace("127.0.0.1", name)
    headers = {
        "Host": host,
        "Origin": f"http://{host}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Version": "13",
    }
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


@pytest.mark.parametrize("start", STARTS)
def test_a_session_under_another_host_name_is_refused(start, tmp_path):
    with serving(STARTS[start], cwd=tmp_path, env={"PYTHONPATH": str(ROOT)}) as (url, _):
        for name in ("127.0.0.1", "localhost", "[::1]"):
            assert session_status(url, name) == ACCEPTED
        for name in ("bayes.example.org", "localhost.example.org"):
            assert session_status(url, name) == REFUSED


@pytest.mark.parametrize("start", STARTS)
def test_the_manuals_setting_admits_a_proxys_name_and_no_other(start):
    manual = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    setting = dict(re.findall(r'(STREAMLIT_\w+)="(.+)"', manual))
    with serving(STARTS[start], env=setting) as (url, _):
        assert session_status(url, "bayes.example.org") == ACCEPTED
        assert session_status(url, "other.example.org") == REFUSED


@contextmanager
def stalled_download(url):
    """A browser that has stopped reading, as when its laptop sleeps."""
    script = re.search(r'src="\.(/static/js/[^"]+)"', urlopen(url).read().decode())[1]
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.connect(("127.0.0.1", int(url.rpartition(":")[2])))
        connection.sendall(f"GET {script} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 200)
        assert connection.recv(12) == b"HTTP/1.1 200"
        for _ in range(40):
            urlopen(url + script).read()
        yield


@pytest.mark.slow
@pytest.mark.parametrize("start", STARTS)
def test_a_connection_held_open_does_not_keep_the_server_running(start, browser_page, capfd):
    with serving(STARTS[start]) as (url, server):
        browser_page.goto(url)
        wait_until_drawn(browser_page)
        with stalled_download(url):
            server.terminate()
            assert server.wait(60) == 0
    assert "Traceback" not in capfd.readouterr().err


def test_stopping_cancels_even_work_that_outlives_its_tab():
    job = JobBoard(lambda _: True).request("a run", "key", (end := Event()).wait)
    cancel_all()
    end.set()
    assert job.monitor.cancelled.is_set()
