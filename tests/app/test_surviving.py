"""A tab's work in Chromium, through reloads, a lost network, expiry and a restart."""

import io
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.data.clinic import FORMS, history, patients
from tests.data.test_data_page import edit_next_cell, select_row
from tests.support import (
    serving,
    upload_study,
    wait_for,
    wait_until_drawn,
)

pytestmark = pytest.mark.slow
KEPT_SECONDS = 10
MAIN_PAGES = ("data", "posterior", "sensitivity", "compare", "clinician_review")
NOTE_SOCKETS = """window.WebSocket = class extends WebSocket {
    constructor(...args) { super(...args); window.socket = this; }
}"""
LONG_WORK = """
import time
from pathlib import Path
import streamlit as st
from adaptive_core import progress
from adaptive_core.ui.state.jobs import compute
from adaptive_core.ui.state.tab import kept_tab

def work(folder):
    with open(folder / "starts", "a") as starts:
        starts.write("x")
    while not (folder / "finish").exists():
        progress.report()
        time.sleep(0.05)
    return "The result"

with kept_tab():
    st.text(compute("slot", work, Path(__file__).parent, label="Working"))
"""
# A server that writes, whenever the file is not there, how many files and tables it has in memory.
COUNTING = """
import gc, os, pathlib, threading, time
from adaptive_core.cli.main import main

def count(file=pathlib.Path(os.environ["COUNT_FILE"])):
    while not time.sleep(0.2):
        if not file.exists():
            gc.collect()
            names = [type(each).__name__ for each in gc.get_objects()]
            file.write_text(str(sum(map(names.count, ("Upload", "UploadedFile", "Opened")))))

threading.Thread(target=count, daemon=True).start()
main()
"""
KEY = "sessionStorage.getItem('adaptive-bayes-tab')"


@pytest.fixture
def url(dashboard):
    return dashboard


@pytest.fixture
def page(browser_page):
    browser_page.set_default_timeout(90_000)
    return browser_page


def csv_file(name, rows):
    return {"name": name, "mimeType": "text/csv", "buffer": rows.to_csv(index=False).encode()}


def start(page, url):
    upload_study(page, url, csv_file("new.csv", patients()), csv_file("old.csv", history()))


def load(page, address):
    page.goto(address)
    wait_until_drawn(page)
    return page.get_by_test_id("stMain").inner_text()


def saved(page, part):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save analysis").click()
    return zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).read(part).decode()


def test_a_reload_keeps_the_analysis_a_copy_is_apart_and_forget_clears_it(page, url):
    start(page, url)
    page.get_by_role("tab", name="Gaps").click()
    page.get_by_text("Complete cases only").click()
    wait_until_drawn(page)
    key = page.evaluate(KEY)
    page.reload()
    page.get_by_text("Ready: 160 current").wait_for()
    assert '"complete"' in saved(page, "analysis.json")
    assert len(key) > 40 and page.url == f"{url}/data"

    with page.expect_popup() as popup:
        page.evaluate("window.open(location.href)")
    copy = popup.value
    copy.get_by_text("Ready: 160 current").wait_for(timeout=90_000)
    copy.locator("input[type=file]").first.set_input_files(csv_file("b.csv", patients(90, 5)))
    copy.get_by_text("Ready: 90 current").wait_for(timeout=90_000)
    assert copy.evaluate(KEY) != page.evaluate(KEY)
    copy.close()
    assert "Ready: 160 current" in load(page, f"{url}/data")

    key = page.evaluate(KEY)
    page.get_by_role("button", name="Forget").click()
    with page.expect_event("load"):
        page.get_by_role("button", name="Forget everything").click()
    page.get_by_text("has been forgotten").wait_for()
    page.evaluate("key => sessionStorage.setItem('adaptive-bayes-tab', key)", key)
    assert "is gone" in (text := load(page, f"{url}/data")) and "new.csv" not in text


def test_forget_leaves_no_file_in_the_servers_memory(page, tmp_path):
    def held():
        file.unlink(missing_ok=True)
        return int(wait_for(lambda: file.exists() and file.read_text()))

    file = tmp_path / "count"
    command = [sys.executable, "-c", COUNTING, "--port"]
    with serving(command, env={"COUNT_FILE": str(file)}) as (url, _):
        start(page, url)
        assert "Ready: 160 current" in load(page, f"{url}/data") and held()
        page.get_by_role("button", name="Forget").click()
        with page.expect_event("load"):
            page.get_by_role("button", name="Forget everything").click()
        page.get_by_text("has been forgotten").wait_for()
        wait_for(lambda: not held(), seconds=30)


def test_save_has_the_cell_that_is_still_being_typed(page, url):
    page.set_viewport_size({"width": 1366, "height": 2000})
    start(page, url)
    page.get_by_text("Type a published table").click()
    page.get_by_text("Fill in the terms").wait_for()
    wait_until_drawn(page)
    select_row(page, page.get_by_test_id("stDataFrame").first, 0)
    edit_next_cell(page)
    page.locator("#portal textarea").fill("1.234")
    assert "age,1.234" in saved(page, "history")


def test_expiry_and_a_restart_are_told_but_an_open_tab_does_not_expire(page):
    with serving(env={"ADAPTIVE_BAYES_KEEP_HOURS": str(KEPT_SECONDS / 3600)}) as (url, _):
        start(page, url)
        page.wait_for_timeout(1000 * (KEPT_SECONDS + 2))
        assert "Ready: 160 current" in load(page, f"{url}/data")
        page.goto("about:blank")
        page.wait_for_timeout(1000 * (KEPT_SECONDS + 4))
        for stem in MAIN_PAGES:
            text = load(page, f"{url}/{stem}")
            assert "Your analysis is gone" in text and "saved analysis" in text, stem
            assert "Simulated example" not in text, stem
        start(page, url)
        expect(page.get_by_text("Your analysis is gone")).to_have_count(0)
    with serving(port=int(url.rpartition(":")[2])):
        page.get_by_text("Your analysis is gone").wait_for()
        expect(page.get_by_text("Simulated example")).to_have_count(0)


def test_work_goes_on_through_a_lost_network_and_a_reload(page, tmp_path):
    (script := tmp_path / "long_work.py").write_text(LONG_WORK)
    command = [sys.executable, "-m", "streamlit", "run", str(script), "--server.port"]
    page.add_init_script(NOTE_SOCKETS)
    with serving(command) as (url, _):
        page.goto(url)
        wait_for((tmp_path / "starts").exists)
        page.context.set_offline(True)
        page.evaluate("socket.close()")
        page.wait_for_timeout(3000)
        with page.expect_websocket():
            page.context.set_offline(False)
        page.reload()
        page.get_by_text("Working").wait_for()
        (tmp_path / "finish").touch()
        page.get_by_text("The result").wait_for()
    assert (tmp_path / "starts").read_text() == "x"


def test_a_download_outlasts_other_runs_of_the_page(page, url):
    load(page, f"{url}/data")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save example").click()
    for source in ("History conflicts", "History helps", "My data"):
        page.get_by_text(source, exact=True).click()
        wait_until_drawn(page)
    assert page.request.get(download.value.url).body() == download.value.path().read_bytes()


def test_files_of_spss_stata_sas_and_parquet_are_uploaded(page, url, tmp_path):
    start(page, url)
    extensions = {"spss": "sav", "stata": "dta", "sas": "xpt", "parquet": "parquet"}
    for seed, (form, extension) in enumerate(extensions.items(), start=2):
        rows = patients(100 + seed, seed)
        (file := tmp_path / f"ward.{extension}").write_bytes(FORMS[form](rows, tmp_path))
        page.locator("input[type=file]").first.set_input_files(file)
        counts = f"{len(rows)} current patients with {rows['died'].sum()} events"
        page.get_by_text(f"Ready: {counts}; 4 original and 1 added term").wait_for()
        wait_until_drawn(page)


def test_the_menu_closes_on_a_phone(page, url):
    page.set_viewport_size({"width": 390, "height": 800})
    load(page, url)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Data").click()
    page.get_by_text("Bring the current patients").wait_for()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
