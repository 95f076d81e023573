"""Drive the dashboard, in process or through a real server and browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def settle(app, seconds=240):
    """Rerun an AppTest until no job shows a progress bar."""
    deadline = time.monotonic() + seconds
    app.run()
    while app.get("progress") and not app.exception:
        assert time.monotonic() < deadline, "the page did not settle"
        time.sleep(0.3)
        app.run()
    assert not app.exception, app.exception
    return app


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command=None, port=None, cwd=ROOT, env=None):
    """Run a dashboard server; yields its URL and its process."""
    port = port or free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"]
    env = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **(env or {})}
    server = subprocess.Popen([*command, str(port)], cwd=cwd, env=env, stdout=subprocess.DEVNULL)
    url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(1200):
            assert server.poll() is None, "the server stopped"
            with suppress(OSError), urllib.request.urlopen(f"{url}/_stcore/health", timeout=5):
                break
            time.sleep(0.1)
        yield url, server
    finally:
        server.terminate()
        server.wait(60)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


def wait_until_drawn(page, seconds=240):
    """Wait until the page's script has ended and no job shows a progress bar."""
    page.locator("h1").first.wait_for(timeout=seconds * 1000)
    page.evaluate("window.quietSince = null")
    page.wait_for_function(
        """() => {
            const busy = document.querySelector('[data-test-script-state="running"], '
                + '[data-testid="stProgress"], [data-testid="stSkeleton"], [data-stale="true"]');
            window.quietSince = busy ? null : window.quietSince ?? performance.now();
            return !busy && performance.now() - window.quietSince > 700;
        }""",
        polling=250,
        timeout=seconds * 1000,
    )


def wait_for(condition, seconds=120):
    """The first truthy value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value
