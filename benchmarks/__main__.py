"""Time every feature through the API, the command and the page; then check the stated errors."""

import argparse
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import adaptive_core as ac
from adaptive_core.engine.memo import forget_all
from adaptive_core.ui.navigation import SECTIONS
from benchmarks import seeds, tipping
from benchmarks.inputs import write_inputs
from benchmarks.measure import COMMAND, Table, measured
from tests.support import QUIET_SECONDS, chromium, serving, upload_study, wait_until_drawn

SCALES = (1, 10)
ACCURACY = {"seeds": seeds.run, "tipping": tipping.run}
STUDY = "--current current.csv --outcome died --historical old.csv"


def _study() -> ac.Study:
    return ac.load_study("current.csv", "died", historical="old.csv")


def _linear() -> ac.Cohort:
    return ac.load_cohort("linear.csv", "y", continuous_outcome=True)


# The API call and the command of each feature. A simulation grows in replicates, the rest in rows.
FEATURES: dict[str, tuple[Callable[[int], object], str]] = {
    "fit": (lambda _: ac.save_fit(ac.fit(_study()), "fit.json"), f"fit {STUDY} --out fit.json"),
    "predict": (
        lambda _: ac.load_fit("fit.json").predict("current.csv"),
        "predict fit.json current.csv",
    ),
    "sensitivity": (
        lambda _: ac.sensitivity(_study(), phi_mean=[0, 0.5, 1], phi_sd=[0.25, 0.5, 1]),
        f"sensitivity {STUDY} --phi-mean 0,0.5,1 --phi-sd 0.25,0.5,1",
    ),
    "validate --quick": (lambda _: ac.validate(_study(), quick=True), f"validate {STUDY} --quick"),
    "report --quick": (
        lambda _: ac.write_report(_study(), out="report.html", quick=True),
        f"report {STUDY} --quick --out report.html",
    ),
    "simulate": (
        lambda scale: ac.simulate("api", "b1", n_hist=400, n_curr=100, replicates=2 * scale),
        "simulate --out cli --scenarios b1 --n-hist 400 --n-curr 100 --replicates {replicates}",
    ),
    "select": (
        lambda _: ac.select(ac.load_cohort("current.csv", "died")),
        "select current.csv --outcome died",
    ),
    "bayes-factor": (
        lambda _: ac.bayes_factor(_linear(), ["x0", "x1"]),
        "bayes-factor linear.csv --outcome y --model x0,x1",
    ),
    "shrink": (lambda _: ac.shrink(_linear()), "shrink linear.csv --outcome y"),
    "latent factor": (lambda _: ac.fit_factors("scores.csv"), "latent factor scores.csv"),
    "latent irt": (lambda _: ac.compare_irt("answers.csv"), "latent irt answers.csv"),
    "latent sphere": (lambda _: ac.compare_geometries("votes.csv"), "latent sphere votes.csv"),
}


def _command_seconds(arguments: str) -> float:
    with measured() as cost:
        subprocess.run([COMMAND, *arguments.split()], check=True, capture_output=True)
    return cost.seconds


def time_calls(folders: dict[int, Path], names: list[str]) -> None:
    table = Table("Feature", "API", "Command", "API, 10×", "Command, 10×")
    table.row("--help", "", _command_seconds("--help"), "", "")
    for name in names:
        (call, arguments), seconds = FEATURES[name], []
        for scale, folder in folders.items():
            with contextlib.chdir(folder):
                # The command goes first, so that the API's time holds no first compile.
                command = _command_seconds(arguments.format(replicates=2 * scale))
                forget_all()
                with measured() as cost:
                    call(scale)
            seconds += [cost.seconds, command]
        table.row(name, *seconds)


def time_pages(large: Path) -> None:
    """Until each page is complete, in order on one new server. The first run is on the examples."""
    table = Table("Page", "Seconds")
    with serving() as (url, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 900})
        for stem, (title, _) in (entry for pages in SECTIONS.values() for entry in pages.items()):
            started = time.perf_counter()
            page.goto(f"{url}/{'' if stem == 'start' else stem}")
            wait_until_drawn(page, 900)
            table.row(title, time.perf_counter() - started - QUIET_SECONDS)
        upload_study(page, url, large / "current.csv", large / "old.csv")
        for title in ("Posterior", "Sensitivity"):
            started = time.perf_counter()
            page.get_by_role("link", name="Next:").click()
            page.get_by_role("heading", name=title).wait_for()
            wait_until_drawn(page, 900)
            table.row(f"{title}, 10×", time.perf_counter() - started - QUIET_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = [*FEATURES, "pages", *ACCURACY]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as scratch:
        folders = {scale: Path(scratch, str(scale)) for scale in SCALES}
        for scale, folder in folders.items():
            folder.mkdir()
            write_inputs(folder, scale)
        if features := [name for name in chosen if name in FEATURES]:
            time_calls(folders, features)
        if "pages" in chosen:
            time_pages(folders[SCALES[-1]])
    for name, run in ACCURACY.items():
        if name in chosen:
            run()


if __name__ == "__main__":
    main()
