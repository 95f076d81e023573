"""Speed of the linear models' priors, in CPU time.

`--sliders` times the lessons' sliders in a real browser instead, by the clock.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from threadpoolctl import threadpool_limits

from adaptive_core.default_priors.linear import examples
from adaptive_core.default_priors.linear.columns import design_of, standardize
from adaptive_core.default_priors.linear.comparison import compare_rmse
from adaptive_core.default_priors.linear.factors import bayes_factor, bayes_factors
from adaptive_core.default_priors.linear.intrinsic import average, log_corrections
from adaptive_core.default_priors.linear.priors import DEFAULT_SAMPLES, FactorPrior, ShrinkagePrior
from adaptive_core.default_priors.linear.probabilities import model_probabilities
from adaptive_core.default_priors.linear.shrinkage import shrink
from adaptive_core.default_priors.linear.training import training_samples
from adaptive_core.inference.diagnostics import diagnose
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from benchmarks.measure import Table

SLIDERS = [
    ("learn_training_samples", "Vague priors"),
    ("learn_training_samples", "Imaginary samples"),
    ("learn_heavy_tails", "Prior shapes"),
    ("learn_heavy_tails", "One signal grows"),
]


def simulated(n: int, p: int) -> Cohort:
    """Three signals among predictors whose neighbours have correlation 0.8."""
    rng = np.random.default_rng(0)
    x = examples.correlated_predictors(n, p, 0.8, rng)
    y = x[:, [0, 3, 7]] @ [1, -1, 0.5] + rng.standard_normal(n)
    return Cohort.from_arrays(x, y, [f"x{j}" for j in range(p)])


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def gibbs_horseshoe(cohort: Cohort, seed: int, sweeps: int = 5000) -> Array:
    """The baseline: Gibbs sampling with inverse-gamma auxiliaries. Rows of slopes, sigma, tau."""
    rng, (x, _, spread) = np.random.default_rng(seed), standardize(cohort.matrix)
    y, (n, p) = cohort.y - cohort.y.mean(), x.shape
    gram, cross, local, shared = x.T @ x, x.T @ y, np.ones(p), 1.0
    draws = np.empty((sweeps, p + 2))
    for row in draws:
        lower = np.linalg.cholesky(gram + np.diag(1 / (local * shared)))
        mean = cho_solve((lower, True), cross, check_finite=False)
        noise = (y @ y - cross @ mean) / rng.chisquare(n - 1)
        step = solve_triangular(lower.T, rng.standard_normal(p), check_finite=False)
        slopes = mean + np.sqrt(noise) * step
        halves = slopes**2 / (2 * noise)
        local = (rng.exponential(1 / (1 + 1 / local)) + halves / shared) / rng.exponential(size=p)
        rate = rng.exponential(1 / (1 + 1 / shared)) + (halves / local).sum()
        shared = rate / rng.gamma((p + 1) / 2)
        row[:p], row[p:] = slopes / spread, np.sqrt([noise, shared])
    return draws[sweeps // 5 :]


def baseline(cohort: Cohort) -> Any:
    return diagnose(np.array([gibbs_horseshoe(cohort, seed) for seed in range(4)]))


def samplers() -> None:
    table = Table(
        "Predictors", "Prior", "CPU s", "Least ESS", "ESS a second", "Over Gibbs", "R-hat"
    )
    for p in (10, 100):
        cohort = simulated(200, p)
        runs = {"horseshoe, plain Gibbs": timed(partial(baseline, cohort))}
        for prior in ShrinkagePrior:
            fit, seconds = timed(partial(shrink, cohort, prior))
            runs[prior] = fit.diagnostics, seconds
        rates = {name: checks.min_ess_bulk / seconds for name, (checks, seconds) in runs.items()}
        for name, (checks, seconds) in runs.items():
            ratio = rates[name] / rates["horseshoe, plain Gibbs"]
            gain = ratio if "horseshoe" in name else ""
            table.row(
                p, name, seconds, checks.min_ess_bulk, rates[name], gain, f"{checks.max_rhat:.3f}"
            )


def tasks() -> None:
    pressure, markers = examples.blood_pressure_example(), examples.biomarker_example()
    long, ten, wide = simulated(100_000, 10), simulated(200, 10), simulated(200, 18)
    jobs: dict[str, Callable[[], Any]] = {
        "Example: all seven Bayes factors": lambda: bayes_factors(
            pressure, ["age", "bmi"], ["age"], list(FactorPrior)
        ),
        "Example: 32 models, aibf": lambda: model_probabilities(pressure, prior="aibf"),
        "Example: all six shrinkage priors": lambda: [shrink(markers, p) for p in ShrinkagePrior],
        "Example: RMSE comparison": lambda: compare_rmse(0.7),
        "100,000 rows, 10 predictors: pep": lambda: bayes_factor(long, long.terms),
        "100,000 rows, 10 predictors: aibf": lambda: bayes_factor(long, long.terms, prior="aibf"),
        "100,000 rows, 10 predictors: horseshoe": lambda: shrink(long),
        "1,024 models, gibf": lambda: model_probabilities(ten, prior="gibf"),
        "262,144 models, pep": lambda: model_probabilities(wide),
    }
    table = Table("Task", "CPU s", "Peak MB")
    for name, job in jobs.items():
        seconds = timed(job)[1]
        tracemalloc.start()
        job()
        table.row(name, seconds, tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()


def subsampling(seeds: int = 10) -> None:
    table = Table(
        "Predictors", "Spread of aibf", "Its reported error", "Shortfall of a uniform subsample"
    )
    for p in (10, 25):
        cohort = simulated(200, p)
        design = design_of(cohort, cohort.terms)
        runs = [bayes_factor(cohort, cohort.terms, prior="aibf", seed=s) for s in range(seeds)]
        logs, uniform = np.array([run.log_bayes_factor for run in runs]), []
        for seed in range(seeds):
            samples = training_samples(design, DEFAULT_SAMPLES, np.random.default_rng(seed))
            corrections = log_corrections(design, samples, [0])
            geometric = bayes_factor(cohort, cohort.terms, prior="gibf", seed=seed).log_bayes_factor
            arithmetic = average(FactorPrior.aibf, corrections, exhaustive=True).value
            uniform.append(geometric - corrections.mean() + arithmetic)
        error = np.mean([run.error for run in runs])
        table.row(p, logs.std(ddof=1), error, np.median(logs - uniform))


def sliders(moves: int = 6) -> None:
    from tests.support import chromium, serving, wait_until_drawn

    # From the mouse's release until the last chart to change has been drawn again.
    watch = """() => {
        window.pressed = window.drawn = null;
        window.addEventListener('pointerup', () => window.pressed = performance.now(),
            {once: true, capture: true});
        window.observer?.disconnect();
        window.observer = new MutationObserver(changes => {
            if (window.pressed && changes.some(change => change.target.closest?.('.main-svg')))
                window.drawn = performance.now();
        });
        window.observer.observe(document.body,
            {subtree: true, childList: true, attributeFilter: ['d']});
    }"""
    table = Table("Picture", "Median ms", "Slowest ms")
    with serving() as (url, _), chromium() as browser:
        for stem, step in SLIDERS:
            page = browser.new_page(viewport={"width": 1366, "height": 900})
            page.goto(f"{url}/{stem}")
            wait_until_drawn(page)
            page.get_by_text(step, exact=True).first.click()
            wait_until_drawn(page)
            times = []
            track = page.get_by_test_id("stSlider").first.bounding_box()
            thumb = page.get_by_role("slider").first.bounding_box()
            assert track and thumb
            for share in np.linspace(0.05, 0.75, moves):
                page.evaluate(watch)
                height = thumb["y"] + thumb["height"] / 2
                page.mouse.click(track["x"] + share * track["width"], height)
                page.wait_for_function("window.drawn !== null")
                wait_until_drawn(page)
                times.append(page.evaluate("window.drawn - window.pressed"))
            table.row(step, np.median(times), max(times))
            page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sliders", action="store_true")
    if parser.parse_args().sliders:
        sliders()
        return
    with threadpool_limits(1):
        shrink(examples.biomarker_example(), draws=20)
        samplers()
        tasks()
        subsampling()


if __name__ == "__main__":
    main()
