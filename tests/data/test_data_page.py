import pytest
from streamlit.testing.v1 import AppTest

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.results.analysis import Analysis, analysis_bytes
from adaptive_core.ui import first_run
from adaptive_core.ui.state import comparison
from tests.data.clinic import history, patients, workbook
from tests.support import settle, wait_until_drawn


@pytest.fixture
def page(open_page):
    return open_page("pages/data.py")


def upload(page, label, name, content):
    content = content.to_csv(index=False).encode() if hasattr(content, "to_csv") else content
    uploader = next(each for each in page.file_uploader if label in each.label)
    uploader.set_value((name, content, "application/octet-stream"))
    return settle(page)


def choose(page, label, value):
    next(box for box in page.selectbox if label in box.label).set_value(value)
    return settle(page)


def said(elements):
    return " ".join(e.value for e in elements).replace("\\", "").replace("\u2060", "")


def sources(page):
    table = next(frame.value for frame in page.dataframe if "Source" in frame.value)
    return dict(zip(table["Term"], table["Source"], strict=True))


def test_it_opens_on_an_example(page):
    assert "Simulated example" in said(page.success)
    assert list(sources(page).values()) == ["Original"] * 6 + ["Added"] * 4


def test_each_doubt_is_asked_and_the_answers_survive_leaving(page):
    upload(page, "Current", "new.csv", patients().eval("died = died + 1"))
    assert "Add the history" in said(page.info)
    old = history().rename(columns={"sex": "gender", "died": "death"}).assign(bmi=[22.5, 31] * 250)
    upload(page, "History", "old.csv", old)
    assert "Which value" in said(page.info) and not page.success
    choose(page, "Event", "2")
    choose(page, "Outcome in the history", "death")
    assert "'gender', 'bmi'" in said(page.error) and "--" not in said(page.error)
    choose(page, "gender", "sex")
    choose(page, "bmi", "Drop it from the historical rows")
    assert f"160 current patients with {patients()['died'].sum()} events" in said(page.success)
    before = sources(page)
    assert (before["sex=male"], before["crp"]) == ("Original", "Added")

    settle(page.switch_page("pages/start.py"))
    settle(page.switch_page("pages/data.py"))
    for source in ("conflict", "own"):
        page.button_group(key="data_source").set_value(source)
        settle(page)
    assert sources(page) == before
    choose(page, "Reference of sex", "male")
    assert "sex=female" in sources(page)


def test_a_sheet_and_a_published_table(page):
    upload(page, "Current", "book.xlsx", workbook(new=patients(), old=history()).content)
    assert "Choose one" in said(page.error)
    choose(page, "Sheet", "new")
    upload(page, "History", "paper.csv", b"term,OR,lower,upper\nyears,1.06,1.04,1.08\n")
    choose(page, "years", "age")
    assert [term for term, source in sources(page).items() if source == "Original"] == ["age"]
    assert "Assumption" in said(page.info)


def understood(page):
    table = next(frame.value for frame in page.dataframe if "Effect" in frame.value)
    return dict(zip(table["Effect"], table["Odds ratio, with 95% limits"], strict=True))


def test_a_pasted_table_is_asked_about_shown_in_words_and_corrected(page):
    upload(page, "Current", "new.csv", patients())
    page.text_area[0].set_value(
        "Variable Adjusted OR (95% CI)\nAge, per 10 years 1.49 (1.28-1.74)\nSex 2.01 (1.50-2.70)"
    )
    next(button for button in page.button if button.label == "Read it").click()
    settle(page)
    assert "Which level" in said(page.warning) and "--" not in said(page.warning)
    next(radio for radio in page.radio if radio.label == "Your answer").set_value(1)
    expected = {
        "Age, per 10 years": "1.49, 1.28 to 1.74",
        "Sex, male against female": "2.01, 1.50 to 2.70",
    }
    assert understood(settle(page)) == expected

    next(button for button in page.button if button.label == "Correct this table").click()
    assert understood(settle(page)) == expected and "Typed table" in said(page.markdown)
    page.toggle(key="typing_switch").set_value(False)
    assert "Pasted table" in said(settle(page).markdown)


def test_other_pages_show_no_results_for_unfinished_inputs(page):
    upload(page, "Current", "new.csv", patients())
    settle(page.switch_page("pages/posterior.py"))
    assert "not ready" in said(page.info) and not page.get("plotly_chart")


def test_a_saved_analysis_reopens_and_a_bad_one_loses_nothing(page):
    prior = Prior(method="nab", d=3)
    saved = Analysis.of(patients(), "died", historical=history(), terms=["log(crp)"], prior=prior)
    upload(page, "saved analysis", "a.abayes", analysis_bytes(saved))
    assert "log(crp)" in sources(page) and page.session_state["prior"] == prior
    upload(page, "saved analysis", "b.abayes", b"not an analysis")
    assert "cannot be read" in said(page.error) and "log(crp)" in sources(page)


def press(page, label):
    next(button for button in page.button if button.label == label).click()
    return settle(page)


def coded(rows):
    return rows.eval("died = died + 1")


def test_choices_outlast_a_wrong_file_and_pass_to_a_copy_but_not_to_another_study(page):
    upload(page, "Current", "new.csv", coded(patients()))
    upload(page, "History", "old.csv", coded(history()))
    choose(choose(page, "Event", "2"), "Reference of sex", "male")
    chosen = page.session_state["study_inputs"].choices
    corrected = coded(patients()).drop(index=3).replace({"age": {40: 41}})
    for label, rows in (("Current", corrected), ("History", coded(history()))):
        assert upload(page, label, "letter.pdf", b"%PDF-1.7\n\0\xff").error
        assert "Ready: 159" in said(upload(page, label, "again.csv", rows).success)
        assert page.session_state["study_inputs"].choices == chosen
    upload(page, "Current", "again.csv", coded(patients(seed=5)))
    assert "Which value" in said(page.info) and not page.success


def test_a_typed_table_and_a_file_are_both_kept(page):
    upload(page, "Current", "new.csv", patients())
    upload(page, "History", "paper.csv", b"term,OR,lower,upper\nage,1.06,1.04,1.08\n")
    typed = understood(press(page, "Correct this table"))
    assert "paper.csv is kept" in said(page.caption)
    upload(page, "History", "old.csv", history())
    assert "Typed table is kept" in said(page.caption)
    assert understood(settle(page.toggle(key="typing_switch").set_value(True).run())) == typed
    assert "old.csv" in said(
        settle(page.toggle(key="typing_switch").set_value(False).run()).markdown
    )


def test_an_analysis_in_a_data_slot_is_opened_but_replaces_nothing_unasked(page):
    first, second = (
        analysis_bytes(Analysis.of(patients(count), "died", historical=history()))
        for count in (120, 140)
    )
    assert "Ready: 120" in said(upload(page, "Current", "a.abayes", first).success)
    assert "Ready: 120" in said(upload(page, "History", "b.abayes", second).success)
    assert "Ready: 140" in said(press(page, "Open it").success)


def test_use_my_own_data_leaves_the_example(page):
    upload(page, "Current", "new.csv", patients())
    settle(page.button_group(key="data_source").set_value("helps").run())
    assert "Save example" in [button.label for button in page.get("download_button")]
    press(settle(page.switch_page("pages/start.py")), "Use my own data")
    assert "new.csv" in said(page.markdown)
    assert "Save analysis" in [button.label for button in page.get("download_button")]


def test_a_validation_file_stays_with_its_patients(page, monkeypatch):
    monkeypatch.setattr(comparison, "session_comparison", lambda *_, **__: None)
    monkeypatch.setattr(first_run, "wait_for_stan", lambda: None)
    upload(page, "Current", "new.csv", patients())
    upload(page, "History", "old.csv", history())
    upload(settle(page.switch_page("pages/compare.py")), "Validation", "test.csv", patients(seed=3))
    for rows, is_kept in ((patients().drop(index=0), True), (patients(seed=5), False)):
        upload(settle(page.switch_page("pages/data.py")), "Current", "new.csv", rows)
        assert (
            "test.csv" in said(settle(page.switch_page("pages/compare.py")).markdown)
        ) == is_kept


def test_a_page_with_one_table_starts_on_its_example_and_takes_a_file():
    def script():
        import streamlit as st

        from adaptive_core.study.examples import example_study
        from adaptive_core.ui.widgets.cohort_input import cohort_input

        st.text(len(cohort_input("table", example_study().current).y))

    app = settle(AppTest.from_function(script, default_timeout=240))
    assert said(app.text) == "200"
    upload(app, "A table", "rows.csv", patients().rename(columns={"died": "relapse"}))
    assert not app.text
    choose(app, "Outcome", "relapse")
    app.toggle[0].set_value(True)
    assert said(settle(app).text) == "160"
    app.button(key="table_remove").click()
    assert said(settle(app).text) == "200"


def select_row(page, grid, row):
    position = {"x": 80, "y": 35 * (row + 1.5)}
    grid.hover(position=position)
    wait_until_drawn(page)
    grid.click(position=position)
    grid.locator("td[aria-selected=true]").wait_for(state="attached")


def edit_next_cell(page):
    wait_until_drawn(page)
    page.keyboard.press("ArrowRight")
    wait_until_drawn(page)
    page.keyboard.press("Enter")


def type_in_grid(page, grid, row, texts):
    """Type along one row of a grid, from its first number."""
    select_row(page, grid, row)
    for text in texts:
        edit_next_cell(page)
        page.locator("#portal textarea").fill(text)
        page.keyboard.press("Enter")
        wait_until_drawn(page)
        page.keyboard.press("ArrowUp")


def test_an_odds_ratio_typed_without_its_zero_and_a_changed_role(dashboard, browser_page):
    page = browser_page
    page.set_viewport_size({"width": 1366, "height": 2000})
    page.goto(f"{dashboard}/data")
    wait_until_drawn(page)
    content = patients().to_csv(index=False).encode()
    file = {"name": "new.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_text("160 rows, 5 columns").wait_for()
    page.get_by_text("Type a published table").click()
    page.get_by_text("Fill in the terms").wait_for()
    wait_until_drawn(page)
    type_in_grid(page, page.get_by_test_id("stDataFrame").first, 1, [".85", ".5", "1.445"])
    page.get_by_text("1 original and 4 added terms").wait_for()
    page.get_by_text("0.85, 0.50 to 1.4").wait_for(state="attached")

    roles = page.get_by_test_id("stDataFrame").nth(2)
    select_row(page, roles, 1)
    edit_next_cell(page)
    page.locator("#portal").get_by_text("Ignored").click()
    page.get_by_text("1 original and 3 added terms").wait_for()
