"""How fast a slider is answered: in the API, over a 21 x 21 map, and in Chromium."""

import time
from collections.abc import Callable

import numpy as np
import psutil
from playwright.sync_api import Page

import adaptive_core as ac
from adaptive_core.borrowing.sensitivity.posterior import prepare_anchors
from adaptive_core.borrowing.sensitivity.sweep import SETTINGS, axis
from adaptive_core.engine.memo import forget_all
from benchmarks.measure import Table, measured
from benchmarks.reweighting import random_setting
from tests.support import chromium, serving, wait_until_drawn

MOVES = 100
REFITS_TIMED = 8

# Resolves, with the milliseconds since the mouse was released, once the chart has been redrawn.
_TIME_NEXT_REDRAW = """() => {
    const traces = () => document.querySelector('.js-plotly-plot')?.data;
    const values = () => JSON.stringify(traces()?.find(trace => trace.name == 'SAB').x);
    const before = values();
    window.redrawn = new Promise(resolve => window.addEventListener('pointerup', () => {
        const released = performance.now();
        const changed = () => ![before, undefined].includes(values());
        const check = () => changed() || performance.now() - released > 12e4
            ? requestAnimationFrame(() => resolve(performance.now() - released))
            : setTimeout(check, 10);
        check();
    }, {once: true, capture: true}));
}"""
_COUNT_REDRAWS = """() => {
    const run = window.counting = {};
    let last;
    window.redraws = 0;
    (function count() {
        const drawn = document.querySelector('.live-intervals path')?.getAttribute('d');
        window.redraws += drawn !== last;
        last = drawn;
        if (window.counting === run) requestAnimationFrame(count);
    })();
}"""


def random_moves(table: Table, example: str) -> None:
    study, prior, rng = ac.example_study(example), ac.Prior(), np.random.default_rng(1)
    with measured() as preparation:
        prepare_anchors(study, [prior], 1)
    instant = []
    for name in rng.choice(SETTINGS, MOVES):
        prior = prior.with_settings(**{name: random_setting(name, rng)})
        with measured() as cost:
            answer = ac.posterior(study, prior)
        instant += [1000 * cost.seconds] * answer.reweighted
    table.row(
        example,
        preparation.seconds,
        f"{len(instant) / MOVES:.0%}",
        *np.percentile(instant, [50, 95]),
    )


def whole_map(table: Table, phi_sd: list[float]) -> None:
    forget_all()
    study, rng = ac.example_study(), np.random.default_rng(1)
    ac.historical_model(study)
    with measured(memory=True) as cost:
        points = ac.sensitivity(study, phi_mean=axis("phi_mean", 21), phi_sd=phi_sd).points
    with measured() as refits:
        for _, point in points.sample(REFITS_TIMED, random_state=rng).iterrows():
            ac.fit(study, ac.Prior(phi_mean=point["phi_mean"], phi_sd=point["phi_sd"]))
    refitting = refits.seconds / REFITS_TIMED * len(points)
    refitted = int((~points["reweighted"]).sum())
    table.row(
        f"{phi_sd[0]:g} to 3",
        refitted,
        cost.seconds,
        refitting,
        refitting / cost.seconds,
        cost.megabytes,
    )


def move_a_slider(page: Page, rng: np.random.Generator) -> None:
    """Click a random slider's track elsewhere. `window.redrawn` then gives the wait."""
    index = int(rng.integers(len(SETTINGS)))
    box = page.get_by_test_id("stSlider").nth(index).bounding_box()
    thumb = page.get_by_role("slider").nth(index).bounding_box()
    assert box and thumb
    position = thumb["x"]
    while abs(position - thumb["x"]) < 25:
        position = box["x"] + box["width"] * rng.uniform(0.04, 0.96)
    page.evaluate(_TIME_NEXT_REDRAW)
    page.mouse.click(position, thumb["y"] + thumb["height"] / 2)


def drag_rate(page: Page, name: str, before_release: Callable[[], object] = dict) -> float:
    """Redraws a second while a slider's thumb is dragged to and fro, one position a frame."""
    box = page.locator(f".st-key-control_{name}").bounding_box()
    thumb = page.locator(f".st-key-control_{name} input").bounding_box()
    assert box and thumb
    y = thumb["y"] + thumb["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 3, y)
    page.mouse.down()
    page.evaluate(_COUNT_REDRAWS)
    started = time.perf_counter()
    for share in [*np.linspace(0.95, 0.1, 15), *np.linspace(0.16, 0.95, 14)] * 2 + [0.1]:
        page.mouse.move(box["x"] + share * box["width"], y)
    rate = page.evaluate("window.redraws") / (time.perf_counter() - started)
    before_release()
    page.mouse.up()
    return float(rate)


def in_chromium() -> None:
    rng, waits = np.random.default_rng(1), []
    with serving() as (url, server), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        page.goto(f"{url}/posterior")
        wait_until_drawn(page)
        move_a_slider(page, rng)
        early = page.evaluate("window.redrawn")
        wait_until_drawn(page)
        wait_until_idle(server.pid)
        for _ in range(40):
            move_a_slider(page, rng)
            waits.append(page.evaluate("window.redrawn"))
            time.sleep(0.3)
        rates = Table("Dragged slider", "Frames a second")
        for name in SETTINGS:
            wait_until_idle(server.pid)
            rates.row(name, drag_rate(page, name))
    table = Table("Moves in Chromium", "Median (ms)", "95th percentile (ms)", "Before anchors (ms)")
    table.row(len(waits), *np.percentile(waits, [50, 95]), early)


def wait_until_idle(pid: int) -> None:
    """Until a server has finished its anchor fits."""
    server = psutil.Process(pid)
    while server.cpu_percent(2) > 3 or server.children():
        pass


def main() -> None:
    table = Table(
        "Example", "Anchors (s)", "Moves with no sampling", "Median (ms)", "95th percentile (ms)"
    )
    for example in ("helps", "conflict"):
        random_moves(table, example)
    table = Table("phi_sd", "Refitted points", "Map (s)", "Refitting all (s)", "Ratio", "Peak MB")
    whole_map(table, axis("phi_sd", 21))
    whole_map(table, np.linspace(0, 3, 21).tolist())
    in_chromium()


if __name__ == "__main__":
    main()
