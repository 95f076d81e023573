"""The main job in Chromium."""

from playwright.sync_api import expect

from adaptive_core.ui.text import plain
from tests.support import follow, upload_study, wait_until_drawn


def test_upload_and_move_each_slider(browser_page, dashboard, shared_data):
    page, folder, hosts = browser_page, shared_data / "cases" / "gusto", set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    upload_study(page, dashboard, folder / "current.csv", folder / "historical.csv")
    follow(page, "Next: see the updated model")

    def numbers():
        page.locator(".js-plotly-plot").wait_for()
        wait_until_drawn(page)
        return page.get_by_test_id("stMetricValue").all_inner_texts()

    expect(page.get_by_text("6 original and 11 added terms")).to_be_visible()
    seen = [numbers()]
    for slider, key in (
        ("phi_sd", "PageDown"),
        ("phi_mean", "End"),
        ("(c)", "PageUp"),
        ("(d)", "PageUp"),
    ):
        page.get_by_role("slider", name=slider).press(key)
        expect(page.get_by_test_id("stMetricValue")).not_to_have_text(seen[-1], timeout=300_000)
        seen.append(numbers())
    assert len({tuple(values) for values in seen}) == 5
    assert hosts == {dashboard.split("/")[2]}


def test_clicking_a_point_moves_the_slider(browser_page, dashboard):
    page = browser_page
    page.goto(f"{dashboard}/sensitivity")
    point = page.locator(".js-plotly-plot .scatterlayer .point").nth(2)
    point.wait_for(timeout=240_000)
    wait_until_drawn(page)
    point.click(force=True)
    expect(page.get_by_role("slider", name="phi_mean")).to_have_value("0.2", timeout=60_000)


def test_markdown_is_escaped():
    assert plain("a*b*") == r"a\*b\*"
    assert "://" not in plain("http://example.org").replace("\\", "")
