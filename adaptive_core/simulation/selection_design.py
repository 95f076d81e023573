"""Porwal and Rodríguez's simulation: 500 rows, 100 predictors, four truths, two correlations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit

from adaptive_core.default_priors.linear.examples import correlated_predictors
from adaptive_core.default_priors.selection.candidates import SearchSpace
from adaptive_core.default_priors.selection.methods import DELTAS, PENALTIES, Method
from adaptive_core.default_priors.selection.penalized import solve_penalized
from adaptive_core.errors import InputError, check_whole
from adaptive_core.numerics.types import Array
from adaptive_core.simulation.experiment import Experiment, Row, Task
from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.store import Run, load_run

ROWS, PREDICTORS, INTERCEPT = 500, 100, -0.5
CORRELATIONS = (0.0, 0.75)
METHODS = (
    *(Method(prior, delta) for delta in DELTAS for prior in ("lpep", "lce", "lcl")),
    *map(Method, PENALTIES),
)
SWEEPS = 800
KIND = "choose-predictors"
SCORES = ("map_hit", "f1", "squared_error", "size")

_BLOCK = np.array([2, -1, -1, 0.5, -0.5])
_BLOCK_SCALES = {0: (0, 0, 0, 0), 5: (1, 0, 0, 0), 10: (1, 0, 1, 0), 20: (1, 0.5, 1, 0.5)}
TRUE_SIZES = tuple(_BLOCK_SCALES)
# A sweep's cost grows with the square of the model's size. Chains that wander to models much
# larger than this stop early, or they would take most of a run's time.
_AFFORDABLE_TERMS = 18


def true_coefficients(true_size: int) -> Array:
    return np.r_[np.kron(_BLOCK_SCALES[true_size], _BLOCK), np.zeros(PREDICTORS - 20)]


def simulate_design(true_size: int, correlation: float, rng: np.random.Generator) -> SearchSpace:
    x = correlated_predictors(ROWS, PREDICTORS, correlation, rng)
    y = rng.random(ROWS) < expit(INTERCEPT + x @ true_coefficients(true_size))
    names = [f"x{number}" for number in range(1, PREDICTORS + 1)]
    return SearchSpace.of(x, y.astype(float), names, names)


def score_choice(
    truth: Array, estimate: Array, best_model: Array, inclusion: Array
) -> dict[str, float]:
    """`truth` and `estimate` start with the intercept. F1 is undefined for the null truth."""
    belongs, chosen = truth[1:] != 0, inclusion >= 0.5
    hits = (belongs & chosen).sum()
    return {
        "map_hit": float(np.array_equal(best_model, belongs)),
        "f1": float(2 * hits / (belongs.sum() + chosen.sum())) if belongs.any() else np.nan,
        "squared_error": float(np.mean((estimate - truth) ** 2)),
        "size": float(inclusion.sum()),
    }


def run_replicate(task: Task) -> list[Row]:
    """One row for each method on one simulated data set. A method that refuses has no scores."""
    true_size = task.cell["true_size"]
    design = simulate_design(true_size, task.cell["correlation"], task.rng(task.cell))
    truth = np.r_[INTERCEPT, true_coefficients(true_size)]
    rows = []
    for method in METHODS:
        rng = task.rng(task.cell, method.prior, method.delta)
        try:
            scores = _fit_and_score(design, method, truth, task.settings["sweeps"], rng)
        except InputError:
            scores = dict.fromkeys(SCORES, np.nan)
        rows.append({"method": method.label, **scores})
    return rows


def _fit_and_score(
    design: SearchSpace, method: Method, truth: Array, sweeps: int, rng: np.random.Generator
) -> dict[str, float]:
    from adaptive_core.default_priors.selection.chain import Chain, Posterior
    from adaptive_core.numerics.model_space import visited_models

    if method.penalized:
        theta = solve_penalized(design, method, int(rng.integers(2**31))).theta
        kept = theta[1:] != 0
        return score_choice(truth, np.r_[design.natural(theta)], kept, kept)
    chain, warmup = Chain(Posterior.of(design, method), rng), sweeps // 4
    chain.warm_up(warmup, warmup * _AFFORDABLE_TERMS**2)
    trace = chain.run(sweeps, max_work=sweeps * _AFFORDABLE_TERMS**2)
    estimate = np.r_[design.natural(trace.theta.mean(axis=0))]
    best_model = visited_models(trace.included)[0][0]
    scores = score_choice(truth, estimate, best_model, trace.included.mean(axis=0))
    return {**scores, "sweeps": len(trace.delta)}


def prepare_sampler() -> None:
    from adaptive_core.default_priors.selection.chain import compile_sampler

    compile_sampler()


def simulate_selection(
    out: str | Path,
    replicates: int,
    *,
    true_sizes: Sequence[int] = TRUE_SIZES,
    correlations: Sequence[float] = CORRELATIONS,
    sweeps: int = SWEEPS,
    seed: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Run or resume the study of predictor selection, or some of its cells.

    Args:
        out: The run's folder. Use it again to resume or extend the run.
        replicates: Data sets for each cell.
        true_sizes: How many of the 100 predictors matter.
        correlations: The correlations of neighbouring predictors.
        sweeps: The length of each Bayesian fit's one chain.
        seed: The same seed gives the same numbers.
        workers: Local processes; by default, and at most, one a core.
        scheduler: The address of a Dask cluster to run on instead.
    Returns:
        A run, for `summarize_study`.
    Example:
        >>> run = ac.simulate_selection("runs/select", 5, true_sizes=[5], correlations=[0])
    """
    experiment = selection_experiment(true_sizes, correlations, sweeps, seed)
    run_experiment(experiment, out, replicates, workers=workers, scheduler=scheduler)
    return load_run(out)


def selection_experiment(
    true_sizes: Sequence[int], correlations: Sequence[float], sweeps: int, seed: int
) -> Experiment:
    for name, chosen, allowed in [
        ("true_sizes", true_sizes, TRUE_SIZES),
        ("correlations", correlations, CORRELATIONS),
    ]:
        if not len(chosen) or not set(chosen) <= set(allowed):
            raise InputError(f"{name} must be some of {allowed}, not {chosen!r}.")
    cells = tuple(
        {"true_size": int(size), "correlation": float(correlation)}
        for size in sorted(set(true_sizes))
        for correlation in sorted(set(correlations))
    )
    settings = {"sweeps": check_whole("sweeps", sweeps, 100, 200_000)}
    return Experiment(KIND, run_replicate, cells, seed, settings, prepare_sampler)
