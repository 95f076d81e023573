"""The main job in Chromium."""

from playwright.sync_api import expect

from adaptive_core.study.examples import OUTCOME, example_tables
from adaptive_core.ui.widgets.text import plain
from tests.support import follow, upload_study, wait_until_drawn

MOST_TAB_STOPS = 80
UNREACHED = """[...document.querySelectorAll('[data-testid=stElementContainer]')]
    .filter(each => each.checkVisibility() && each.querySelector('input, button, a[href]'))
    .filter(each => !each.dataset.reached).map(each => each.innerText)"""


def small_study(folder):
    """Three terms, so that fits are quick."""
    original = [OUTCOME, "Age (years)", "Heart rate (bpm)"]
    current, historical = example_tables("helps")
    current[[*original, "Lactate (mmol/L)"]].to_csv(folder / "current.csv", index=False)
    historical[original].head(400).to_csv(folder / "historical.csv", index=False)
    return folder / "current.csv", folder / "historical.csv"


def tab_to_the_next_step(page):
    """The controls that the Tab key passes over on its way down the page."""
    page.evaluate("""document.addEventListener('focusin', event => event.target
        .closest('[data-testid=stElementContainer]')?.setAttribute('data-reached', 'yes'))""")
    page.get_by_test_id("stSkipToContent").focus()
    for _ in range(MOST_TAB_STOPS):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('[data-testid=stPageLink-NavLink]')"):
            break
    expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    return page.evaluate(UNREACHED)


def test_upload_and_move_each_slider_by_key_and_by_a_click_on_a_chart(
    browser_page, dashboard, tmp_path
):
    page, hosts = browser_page, set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    upload_study(page, dashboard, *small_study(tmp_path))
    assert tab_to_the_next_step(page) == []
    page.get_by_role("link", name="Next: see the updated model").click()
    # A second c turns off the grid of some fifty fits that is otherwise run ahead of the sliders.
    page.get_by_text("More settings").click()
    page.get_by_role("spinbutton", name="Separate c").fill("0.1")
    page.keyboard.press("Enter")

    def numbers():
        page.locator(".js-plotly-plot").wait_for()
        wait_until_drawn(page)
        return page.get_by_test_id("stMetricValue").all_inner_texts()

    expect(page.get_by_text("2 original and 1 added term")).to_be_visible()
    numbers()
    assert tab_to_the_next_step(page) == []

    follow(page, "Next: see how much the prior matters")
    page.get_by_role("radio", name="Curves").click()
    page.locator(".st-key-curve_phi_mean .scatterlayer .point").first.click(force=True)
    expect(page.get_by_role("slider", name="phi_mean")).to_have_value("0", timeout=60_000)
    page.go_back()
    page.get_by_text("Patients borrowed").wait_for()

    seen = [numbers()]
    moves = {"(c)": "End", "(d)": "Home", "phi_sd": "Home", "phi_mean": "ArrowRight"}
    for slider, key in moves.items():
        page.get_by_role("slider", name=slider).press(key)
        expect(page.get_by_test_id("stMetricValue")).not_to_have_text(seen[-1], timeout=120_000)
        seen.append(numbers())
    assert len({tuple(values) for values in seen}) == 5
    assert seen[-1][0] == "0.050"
    assert hosts == {dashboard.split("/")[2]}


def test_markdown_is_escaped():
    assert plain("a*b*") == r"a\*b\*"
    assert "://" not in plain("http://example.org").replace("\\", "")
