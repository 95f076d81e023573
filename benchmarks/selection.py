"""LPEP's speed at n = 500, p = 100, against the work of one iteration of the authors' sampler.

That iteration refits five GLMs from scratch and solves one linear program. One of our sweeps
updates everything that it does, and tries a flip and a swap for each predictor, not one move.
Times are CPU seconds, after compiling. Ours include warm-up and diagnostics.
"""

import time

import numpy as np
import statsmodels.api as sm
from scipy.optimize import linprog

from adaptive_core.default_priors.selection.chain import compile_sampler
from adaptive_core.default_priors.selection.methods import DELTAS
from adaptive_core.default_priors.selection.select import select
from adaptive_core.simulation.selection_design import simulate_design, true_coefficients
from adaptive_core.study.cohort import Cohort
from benchmarks.measure import Table, peak_megabytes

TRUE_SIZE, CORRELATION = 10, 0.75
BASELINE_ITERATIONS = 40


def baseline_seconds(x: np.ndarray, rng: np.random.Generator) -> float:
    """`x` is (rows, terms). The GLMs are of the true model, which is about the size visited."""
    model = x[:, np.r_[True, true_coefficients(TRUE_SIZE) != 0]]
    seconds = []
    for _ in range(BASELINE_ITERATIONS):
        imaginary = (rng.random(len(x)) < rng.uniform(0.25, 0.75)).astype(float)
        started = time.process_time()
        for _ in range(5):
            sm.GLM(imaginary, model, family=sm.families.Binomial()).fit()
        signed = x * (2 * imaginary - 1)[:, None]
        linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(x)), bounds=(-1, 1))
        seconds.append(time.process_time() - started)
    return float(np.median(seconds))


def main() -> None:
    rng = np.random.default_rng(1)
    design = simulate_design(TRUE_SIZE, CORRELATION, rng)
    cohort = Cohort.from_arrays(design.x[1:].T, design.y, design.terms)
    compile_sampler()
    select(cohort, draws=100, chains=2, doublings=0)
    baseline = baseline_seconds(design.x.T, rng)
    print(f"Baseline: {1000 * baseline:.0f} ms an iteration.")
    table = Table(
        "LPEP", "ms a sweep", "Rate over baseline", "Run (s)", "Least ESS", "Seconds to ESS 1,000"
    )
    for delta, name in DELTAS.items():
        started = time.process_time()
        fit = select(cohort, delta=delta)
        seconds = time.process_time() - started
        sweep = seconds / (fit.settings["chains"] * fit.settings["sweeps_per_chain"])
        ess = fit.diagnostics.min_ess_bulk
        table.row(
            name, 1000 * sweep, f"{baseline / sweep:.0f}×", seconds, ess, 1000 * seconds / ess
        )
    print(f"\nPeak memory of the process: {peak_megabytes():.0f} MB.")


if __name__ == "__main__":
    main()
