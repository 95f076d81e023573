"""Choose predictors for a yes/no outcome, by model averaging or by a penalty."""

import math
import time
from collections.abc import Collection
from typing import Any

import numpy as np

from adaptive_core import progress
from adaptive_core.default_priors.selection.candidates import SearchSpace, require_within_limits
from adaptive_core.default_priors.selection.methods import PENALTIES, PRIORS, Method
from adaptive_core.default_priors.selection.penalized import solve_penalized
from adaptive_core.default_priors.selection.result import PenalizedFit, Selection, predictors_of
from adaptive_core.engine.cores import core
from adaptive_core.errors import InputError, check_choice, check_whole
from adaptive_core.inference.arviz import start_import
from adaptive_core.inference.monte_carlo import Noise
from adaptive_core.results.summary import summarize
from adaptive_core.study.cohort import Cohort

CHAINS = 4
DRAWS = 2000
DOUBLINGS = 3
MAX_CHAINS = 32
MIN_DRAWS = 100
MAX_STORED_VALUES = 12_000_000


def select(
    cohort: Cohort,
    prior: str = "lpep",
    *,
    delta: str = "n",
    model_prior: str = "beta-binomial",
    force: Collection[str] = (),
    seed: int = 1,
    chains: int = CHAINS,
    draws: int = DRAWS,
    doublings: int = DOUBLINGS,
) -> Selection:
    """Average logistic regressions over every subset of the predictors.

    Args:
        cohort: The patients, from `load_cohort`.
        prior: "lpep", "lpep-l", "lcl", "lce", "crpep" or "drpep".
        delta: The prior on the scale: "n", "hyper-g-n" or "robust".
        model_prior: "beta-binomial" weighs every model size alike, and "uniform" every model.
        force: Predictors that are in every model.
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws to keep from each chain.
        doublings: How often a run that fails its checks may be doubled in length.
    Returns:
        A `Fit` that also has `inclusion_summary()`, `top_models()` and `odds_ratios()`.
    Example:
        >>> ac.select(cohort, delta="robust", force=["age"]).inclusion_summary()
    """
    method = Method(prior, delta, model_prior)
    if method.penalized:
        raise InputError(
            f"{method.name} is a penalty: use fit_penalized, or a prior from {', '.join(PRIORS)}."
        )
    forced = _forced_predictors(cohort, force)
    designs = _designs(cohort, forced, seed)
    check_whole("chains", chains, 1, MAX_CHAINS)
    room = MAX_STORED_VALUES // len(cohort.terms)
    check_whole("draws", draws, MIN_DRAWS, room // chains)
    check_whole("doublings", doublings, 0, 10)
    if len(designs) > 1:
        # Each imputation is judged on its own, so it needs two chains of a fair length.
        chains = max(min(chains, 2), math.ceil(chains / len(designs)))
        draws = min(draws // 2, room // chains // len(designs))

    start_import()
    from adaptive_core.default_priors.selection.sampling import sample

    run = sample(designs, method, chains=chains, draws=draws, doublings=doublings, seed=seed)
    (values, diagnostics, sweeps), predictors = run, predictors_of(cohort.encoder)
    first = len(predictors)
    # For an indicator, the bulk ESS is also that of the mean.
    shares = summarize(values[..., :first], predictors, Noise(len(designs)))
    shares["mcse"] = shares["sd"] / np.sqrt(shares["ess_bulk"])
    lengths = {"chains": len(values), "draws": draws, "sweeps_per_chain": sweeps}
    return Selection(
        encoder=cohort.encoder,
        intercept=values[..., first].copy(),
        coefficients=values[..., first + 1 : -2].copy(),
        hyperparameters={"delta": values[..., -2].copy()} if method.samples_delta else {},
        diagnostics=diagnostics,
        settings=_settings(cohort, method, forced, seed, len(designs)) | lengths,
        method=method,
        included=values[..., :first] > 0,
        inclusion_checks=shares[["mcse", "ess_bulk", "rhat"]],
    ).with_total_ess()


def fit_penalized(
    cohort: Cohort, penalty: str = "lasso", *, force: Collection[str] = (), seed: int = 1
) -> PenalizedFit:
    """Fit a penalized logistic regression at the strength that 10-fold cross-validation prefers.

    Args:
        cohort: The patients, from `load_cohort`.
        penalty: "lasso", "scad" or "mcp". Each term of a category is penalized on its own.
        force: Predictors that are not penalized.
        seed: The same seed gives the same numbers.
    Returns:
        Point estimates, with `summary()` and `predict(rows)`.
    Example:
        >>> ac.fit_penalized(cohort, "mcp").summary()
    """
    check_choice("The penalty", penalty, PENALTIES)
    started, method = time.perf_counter(), Method(penalty)
    forced = _forced_predictors(cohort, force)
    designs = _designs(cohort, forced, seed)
    with core():
        solutions = [
            solve_penalized(design, method, seed)
            for design in progress.track(designs, f"Fitting {method.name}")
        ]
    estimates = [
        design.natural(solution.theta) for design, solution in zip(designs, solutions, strict=True)
    ]
    return PenalizedFit(
        encoder=cohort.encoder,
        method=method,
        intercepts=np.array([intercept for intercept, _ in estimates]),
        coefficients=np.array([coefficients for _, coefficients in estimates]),
        strength=float(np.mean([solution.strength for solution in solutions])),
        seconds=time.perf_counter() - started,
        settings=_settings(cohort, method, forced, seed, len(designs)),
    )


def fit_method(
    cohort: Cohort, method: Method, force: Collection[str] = (), seed: int = 1, **lengths: int
) -> Selection | PenalizedFit:
    """Either kind of fit. `lengths` are the run lengths of `select`."""
    if method.penalized:
        return fit_penalized(cohort, method.prior, force=force, seed=seed)
    return select(
        cohort,
        method.prior,
        delta=method.delta,
        model_prior=method.model_prior,
        force=force,
        seed=seed,
        **lengths,
    )


def _forced_predictors(cohort: Cohort, force: Collection[str]) -> list[str]:
    """Naming one term of a category forces the whole category."""
    groups = cohort.design.groups
    known = dict(zip(cohort.terms, groups, strict=True)) | {group: group for group in groups}
    names = [force] if isinstance(force, str) else force
    for name in names:
        if name not in known:
            choices = list(dict.fromkeys(groups))
            listed = ", ".join(choices[:20]) + (" and others" if len(choices) > 20 else "")
            raise InputError(f"Cannot force in {name!r}. The predictors are {listed}.")
    return list(dict.fromkeys(known[name] for name in names))


def _designs(cohort: Cohort, forced: Collection[str], seed: int) -> list[SearchSpace]:
    check_whole("seed", seed, 0)
    if cohort.time is not None or cohort.prevalence or cohort.design.centre:
        raise InputError("Choosing predictors allows for no time, centre or prevalence.")
    require_within_limits(len(cohort.y), len(cohort.terms))
    rest = cohort.y, cohort.terms, cohort.design.groups, forced
    return [SearchSpace.of(x, *rest) for x in cohort.completed(seed)]


def _settings(
    cohort: Cohort, method: Method, forced: list[str], seed: int, imputations: int
) -> dict[str, Any]:
    data = {"outcome": cohort.outcome, "event": cohort.event, "imputations": imputations}
    return {**method.to_dict(), "force": forced, "seed": seed, **data}
