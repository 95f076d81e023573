"""A class on one server: many browsers on 127.0.0.1 move sliders together."""

import argparse
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from adaptive_core.engine.cores import CORES
from benchmarks.inputs import write_inputs
from benchmarks.measure import Table
from benchmarks.sliders import move_a_slider, wait_until_idle
from tests.support import chromium, follow, serving, upload_study, wait_until_drawn

OWN_DATA = ("PrivateA", "PrivateB")


def watch_samplers(server: psutil.Process, counts: list[int], done: threading.Event) -> None:
    while not done.wait(0.2):
        with suppress(psutil.Error):
            counts.append(sum("method=sample" in child.cmdline() for child in server.children()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browsers", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=8)
    arguments, rng = parser.parse_args(), np.random.default_rng(1)
    with (
        serving() as (url, process),
        chromium() as browser,
        tempfile.TemporaryDirectory() as scratch,
    ):
        server, samplers, done = psutil.Process(process.pid), [0], threading.Event()
        threading.Thread(target=watch_samplers, args=(server, samplers, done), daemon=True).start()
        pages, failures, folder = [], [], Path(scratch)
        for index in range(arguments.browsers):
            page = browser.new_page(viewport={"width": 1366, "height": 900})
            page.on("requestfailed", lambda request: failures.append(request.url))
            if index < len(OWN_DATA):
                write_inputs(folder, seed=index)
                rows = pd.read_csv(folder / "current.csv")
                rows.rename(columns={rows.columns[-1]: OWN_DATA[index]}).to_csv(
                    folder / "own.csv", index=False
                )
                upload_study(page, url, folder / "own.csv", folder / "old.csv")
                follow(page, "Next: see the updated model")
            else:
                page.goto(f"{url}/posterior")
            page.locator(".js-plotly-plot").wait_for(timeout=240_000)
            pages.append(page)
        wait_until_idle(server.pid)

        table = Table(
            "Round", "Median (ms)", "95th percentile (ms)", "Server CPU a move (ms)", "Server MB"
        )
        for number in range(1, arguments.rounds + 1):
            before = sum(server.cpu_times()[:4])
            for page in pages:
                move_a_slider(page, rng)
            waits = [page.evaluate("window.redrawn") for page in pages]
            cpu = 1000 * (sum(server.cpu_times()[:4]) - before) / len(pages)
            table.row(number, *np.percentile(waits, [50, 95]), cpu, server.memory_info().rss / 1e6)
        done.set()

        leaks = 0
        for index, page in enumerate(pages):
            wait_until_drawn(page)
            text = page.locator("body").inner_text()
            leaks += [name in text for name in OWN_DATA] != [
                index == k for k in range(len(OWN_DATA))
            ]
            failures += (
                page.get_by_test_id("stException").all()
                + page.get_by_test_id("stAlertContentError").all()
            )
        print(
            f"\n{leaks} browsers saw the wrong data; {len(failures)} requests or pages failed; "
            f"at most {max(samplers)} samplers ran on {CORES} cores."
        )


if __name__ == "__main__":
    main()
