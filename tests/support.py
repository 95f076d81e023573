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

from tests.app.conventions import faults

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
CHROMIUM = (
    os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
)
QUIET_SECONDS = 0.7


def settle(app, seconds=240):
    """Rerun an AppTest until no job shows a progress bar, and check the page's conventions."""
    deadline = time.monotonic() + seconds
    app.run()
    while app.get("progress") and not app.exception:
        assert time.monotonic() < deadline, "the page did not settle"
        time.sleep(0.3)
        app.run()
    assert not app.exception, app.exception
    assert not (broken := list(faults(app))), broken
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
    settings = {"STREAMLIT_SERVER_HEADLESS": "true"}
    if command[-1].endswith("port"):
        command = [*command, str(port)]
    else:
        settings["STREAMLIT_SERVER_PORT"] = str(port)
    env = os.environ | settings | (env or {})
    server = subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL)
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
        """quiet => {
            const busy = document.querySelector('[data-test-script-state="running"], '
                + '[data-testid="stProgress"], [data-testid="stSkeleton"], [data-stale="true"]');
            window.quietSince = busy ? null : window.quietSince ?? performance.now();
            return !busy && performance.now() - window.quietSince > 1000 * quiet;
        }""",
        arg=QUIET_SECONDS,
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


def follow(page, link):
    """Open another page by a link, which keeps the session where loading its URL would not."""
    heading = page.locator("h1").first.inner_text()
    page.get_by_role("link", name=link).first.click()
    page.wait_for_function("old => document.querySelector('h1')?.innerText != old", arg=heading)
    wait_until_drawn(page)


def upload_study(page, url, current, history):
    page.goto(f"{url}/data")
    for label, file in (("Current patients", current), ("History", history)):
        wait_until_drawn(page)
        uploader = page.get_by_test_id("stFileUploader").filter(has_text=label).first
        uploader.locator("input[type=file]").set_input_files(file)
    page.get_by_text("Ready:").wait_for()
    wait_until_drawn(page)
