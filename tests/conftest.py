import os

import pytest
from hypothesis import settings

from tests.support import CHROMIUM, ROOT, SHARED_DATA, chromium, serving, settle

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def no_saved_runs(tmp_path_factory):
    """Pages show the user's own saved runs, which no test should see."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("user data")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the reference data are not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def open_page():
    from streamlit.testing.v1 import AppTest

    def open_settled(page):
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=240)
        return settle(app.switch_page(page))

    return open_settled


@pytest.fixture(scope="session")
def dashboard():
    with serving() as (url, _):
        yield url


@pytest.fixture
def browser_page():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.set_default_timeout(300_000)
        yield page
