"""The picture that follows a dragged slider."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import adaptive_core as ac
from adaptive_core.borrowing.sensitivity.frames import fits_needed, slider_frames
from adaptive_core.borrowing.sensitivity.sweep import curves_through
from adaptive_core.study.contrasts import contrasts
from tests.app.test_browser import small_study
from tests.cases import simulated_study, with_gaps
from tests.support import follow, upload_study, wait_until_drawn

STUDY = simulated_study([0.8], [0.5, 0.0], n=80)
DOTS = """() => [...document.querySelector('.live-intervals').lastChild.getAttribute('d')
    .matchAll(/M([-.0-9]+)/g)].map(match => +match[1])"""
SHOWN = """() => { const chart = document.querySelector('.js-plotly-plot');
    const trace = chart._fullData.find(each => each.name == 'Drift');
    const axis = chart._fullLayout.xaxis;
    return [...trace.x].map(x => axis._offset + axis.d2p(x)); }"""


@pytest.mark.slow
def test_frames_between_the_settings_tried_match_the_checked_answer():
    prior, effects = ac.Prior("drift"), contrasts(STUDY)
    positions = {"phi_mean": [0.35], "phi_sd": [0.0, 0.45], "c": [0.002], "d": [0.6]}
    frames = slider_frames(STUDY, prior, positions, 1)
    assert np.isnan(frames["phi_sd"].effects[0]).all()
    for name, values in positions.items():
        fit = ac.posterior(STUDY, prior.with_settings(**{name: values[-1]}))
        draws = fit.flat_coefficients @ effects.matrix.T
        wanted = np.vstack([draws.mean(axis=0), np.quantile(draws, [0.05, 0.95], axis=0)]).T
        assert (0.35 * draws.std(axis=0) > np.abs(frames[name].effects[-1] - wanted).T).all()
        assert frames[name].phi[-1, 0] == pytest.approx(fit.histories[0].phi.mean(), abs=0.04)
    reach = curves_through(STUDY, prior, contrasts=effects.matrix).reach(effects.labels)
    assert reach["moves"].is_monotonic_decreasing and reach["moves"].iloc[0] > 0
    assert (reach["lowest"] <= reach["mean"]).all() and (reach["mean"] <= reach["highest"]).all()


def test_a_preview_that_needs_many_fits_says_how_many():
    assert fits_needed(STUDY, ac.Prior(), 1) == 0
    assert fits_needed(replace(STUDY, current=with_gaps(STUDY.current)), ac.Prior(), 1) == 16


@pytest.mark.slow
def test_the_intervals_follow_a_drag_to_where_the_release_puts_them(
    browser_page, dashboard, tmp_path
):
    page = browser_page
    upload_study(page, dashboard, *small_study(tmp_path))
    follow(page, "Next: see the updated model")
    page.get_by_role("radio", name="Drift").click()
    wait_until_drawn(page)
    expect(page.get_by_text("Preparing the live preview")).to_have_count(0, timeout=180_000)
    wait_until_drawn(page)
    before, slider = page.evaluate(SHOWN), page.get_by_role("slider", name="(c)")
    slider.scroll_into_view_if_needed()
    box, thumb = page.locator(".st-key-control_c").bounding_box(), slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, y := thumb["y"] + thumb["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.05 * box["width"], y, steps=5)
    page.wait_for_timeout(300)
    dragged = page.evaluate(DOTS)
    assert page.evaluate(SHOWN) == before and np.abs(np.subtract(dragged, before)).max() > 15
    page.mouse.up()
    expect(page.locator(".live-intervals")).to_have_count(0, timeout=120_000)
    wait_until_drawn(page)
    # The axis may have changed, so compare the pattern.
    assert np.corrcoef(dragged, page.evaluate(SHOWN))[0, 1] > 0.99
