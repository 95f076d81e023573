"""Fit each method to one simulated data set, and score it against the truth."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.sampling import Sample
from adaptive_core.evaluation.accuracy import BLOCKS, coefficient_rmse
from adaptive_core.evaluation.metrics import scores
from adaptive_core.inference.diagnostics import mcse_mean
from adaptive_core.numerics.types import Array
from adaptive_core.simulation.experiment import Row, Task
from adaptive_core.simulation.fitting import Outcome, fit_briefly, passes, reweight
from adaptive_core.simulation.scenarios import Patients

NEW_ROWS = 1000
INTERVAL = (0.05, 0.95)
SCORES = (
    *(f"{score}_{block}" for score in ("rmse", "coverage") for block in BLOCKS),
    *("risk_error", "brier", "auc", "effective_parameters", "phi", "mcse_log2_rmse"),
    *("divergences", "max_rhat", "min_ess_bulk"),
)
_DRAWS_FOR_RISKS = 250


@dataclass(frozen=True, eq=False)
class Truth:
    """The current era's coefficients, and new patients from it to predict."""

    coefficients: Array
    n_original: int
    new: Patients


def clocks() -> Array:
    """Wall seconds, and the CPU seconds of this process and its finished samplers."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def fit_seed(task: Task, *purpose: object) -> int:
    return int(task.rng("fit", *purpose).integers(2**30))


def score_methods(
    problem: Problem, priors: Mapping[str, Prior], truth: Truth, seed: int, first: int = 0
) -> list[Row]:
    """A prior that differs from the one before only in phi's reuses its draws, if it can.

    The priors' random numbers depend on their places, which count from `first`.
    """
    rows, anchor = [], None
    for index, (method, prior) in enumerate(priors.items(), first):
        started, own_seed = clocks(), seed + 100_000 * index
        outcome = reweight(anchor, prior) if anchor else None
        if outcome is None:
            outcome = fit_briefly(Model.of(problem, prior, seed), own_seed)
            anchor = outcome.sample
        rows.append(score(method, outcome, truth, started))
    return rows


def score(method: str, outcome: Outcome, truth: Truth, started: Array) -> Row:
    """`status` is "ok", "failed checks" (its scores are kept) or "error" (it has none)."""
    sample = outcome.sample
    status = "error" if sample is None else "ok" if passes(sample.diagnostics) else "failed checks"
    measured = dict.fromkeys(SCORES, np.nan) | (_measure(sample, truth) if sample else {})
    seconds, cpu_seconds = clocks() - started
    return {
        "method": method,
        "status": status,
        **measured,
        "sampling": outcome.how,
        "error": outcome.error,
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
    }


def _measure(sample: Sample, truth: Truth) -> dict[str, float]:
    draws, problem, prior = sample.draws, sample.model.problem, sample.model.prior
    true, p, new = truth.coefficients, truth.n_original, truth.new
    intercept, fitted = problem.in_natural_units(draws.intercepts, draws.beta)
    # The historical model has no added terms: they count as 0, and have no intervals.
    beta = np.pad(fitted, [(0, 0), (0, len(true) - problem.K)])
    low, high = np.quantile(beta, INTERVAL, axis=0)
    covered = np.where(np.arange(len(true)) < problem.K, (low <= true) & (true <= high), np.nan)
    blocks = zip(BLOCKS, (covered[:p], covered[p:], covered), strict=True)

    errors = coefficient_rmse(beta, true, np.arange(len(true)) < p)

    few = slice(None, None, max(1, len(beta) // _DRAWS_FOR_RISKS))
    risk = problem.family.mean(intercept[few] + new.x @ beta[few].T).mean(axis=1)
    prediction = scores(new.y, risk)
    squared = ((beta - true) ** 2).sum(axis=1).reshape(sample.chains, -1, 1)
    shrinkage = sample.model.kappa(draws)
    return {
        **{f"rmse_{block}": value for block, value in errors.items()},
        **{f"coverage_{block}": part.mean() for block, part in blocks if len(part)},
        "risk_error": np.sqrt(np.mean((risk - new.risk) ** 2)),
        "brier": prediction["brier"],
        "auc": prediction["auc"],
        "effective_parameters": (1 - shrinkage).sum(axis=1).mean(),
        "phi": draws.phi.mean() if prior.borrows else np.nan,
        "mcse_log2_rmse": mcse_mean(squared)[0] / squared.mean() / np.log(4),
        "divergences": sample.diagnostics.divergences,
        "max_rhat": sample.diagnostics.max_rhat,
        "min_ess_bulk": sample.diagnostics.min_ess_bulk,
    }
