"""Fit the updated model."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.carried import Layout
from adaptive_core.borrowing.history import historical_fit, needed_histories, problems_of
from adaptive_core.borrowing.history_error import HistoryError
from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, NO_BORROWING, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.result import SHARES, BorrowingFit, assemble
from adaptive_core.borrowing.sampler.cohort_fit import (
    DEFAULT_CHAINS,
    DEFAULT_DRAWS,
    check_run,
    sample_problems,
)
from adaptive_core.borrowing.sampler.sampling import USUAL, Sample
from adaptive_core.errors import InputError
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.inference.driver import Standard
from adaptive_core.study.study import Study


def fit(
    study: Study,
    prior: Prior = Prior(),
    *,
    seed: int = DEFAULT_SEED,
    chains: int = DEFAULT_CHAINS,
    draws: int = DEFAULT_DRAWS,
    prior_only: bool = False,
    checks_ends: bool = True,
) -> BorrowingFit:
    """Sample the posterior of the current model.

    A run that fails its checks is repeated with safer settings and, if it mixed badly or left an
    interval's end uncertain, for longer.

    Args:
        study: The current patients with their history.
        prior: The prior and its settings.
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws to keep from each chain.
        prior_only: Ignore the current outcomes, and so sample the prior.
        checks_ends: Check the intervals' ends too. Turn it off only if none will be read.
    Returns:
        A `BorrowingFit`. Its `diagnostics.problem` says if it still fails.
    Example:
        >>> ac.fit(study, ac.Prior("nab", phi_mean=1, phi_sd=0.25)).summary()
    """
    started = time.perf_counter()
    check_run(study.current, seed, chains, draws)
    samples = sample_study(
        study,
        prior_for(study, prior),
        seed=seed,
        chains=chains,
        draws=draws,
        prior_only=prior_only,
        checks_ends=checks_ends,
    )
    return fit_from(study, samples, seed, started, prior_only=prior_only)


def sample_study(study: Study, prior: Prior, *, seed: int, **run: Any) -> list[Sample]:
    fits_history = any(study.histories[at].rows for at in needed_histories(study, prior))
    preparation = 0.4 if fits_history else 0.0
    with progress.span(0, preparation):
        problems = problems_of(study, prior, seed)
    with progress.span(preparation, 1, f"Sampling {prior.kind.name}"):
        return sample_problems(problems, prior, seed=seed, **run)


def fit_from(
    study: Study, samples: list[Sample], seed: int, started: float, **settings: Any
) -> BorrowingFit:
    """The result of `samples`, timed from `started`."""
    needed = () if settings.get("pooled") else needed_histories(study, samples[0].model.prior)
    olds = {at: old for at in needed if (old := historical_fit(study, at, seed=seed))}
    errors = {at: HistoryError.of(old) for at, old in olds.items()}
    names = [old.source.name for old in study.histories]
    fitted = assemble(
        study.current,
        samples,
        errors,
        seed=seed,
        names=names,
        standardize=study.standardize,
        **settings,
    )
    # A historical fit that failed taints whatever borrows from it.
    tainted = [old.diagnostics for old in olds.values() if not old.diagnostics.ok]
    checks = Diagnostics.worst([fitted.diagnostics, *tainted])
    fitted = replace(fitted, diagnostics=replace(checks, seconds=time.perf_counter() - started))
    # A fit whose ends were not checked is not one that is read.
    return fitted if checks.max_end_error is None else fitted.with_total_ess()


def fit_pooled(
    study: Study,
    *,
    seed: int = DEFAULT_SEED,
    chains: int = DEFAULT_CHAINS,
    draws: int = DEFAULT_DRAWS,
    checks_ends: bool = True,
    standard: Standard = USUAL,
) -> BorrowingFit:
    """Fit the horseshoe to both data sets, on the original predictors, with an intercept each.

    Args:
        study: A study whose history is patient rows.
        seed: The same seed gives the same numbers.
        chains: Chains to run.
        draws: Draws to keep from each chain.
        checks_ends: Check the intervals' ends too. Turn it off only if none will be read.
        standard: What a run must reach, and how hard to try for it.
    Returns:
        A `BorrowingFit` for current patients, whose added coefficients are 0.
    Example:
        >>> ac.fit_pooled(ac.example_study()).summary()
    """
    started = time.perf_counter()
    old, new = study.histories[0].rows if study.histories else None, study.current
    if old is None:
        raise InputError("A pooled fit needs the historical rows, not only a historical model.")
    check_run(new, seed, chains, draws)
    is_current = np.repeat([0.0, 1.0], [len(old.y), len(new.y)])
    before, after, own = old.completed(seed), new.completed(seed), study.positions(old.terms)
    problems = [
        Problem.of(
            np.vstack([before[index % len(before)], after[index % len(after)][:, own]]),
            new.family.after(old.family),
            standardize=study.standardize,
            is_current=is_current,
        )
        for index in range(max(len(before), len(after)))
    ]
    samples = sample_problems(
        problems,
        NO_BORROWING,
        seed=seed,
        chains=chains,
        draws=draws,
        checks_ends=checks_ends,
        standard=standard,
    )
    fitted = fit_from(study, samples, seed, started, pooled=True)
    layout = Layout(len(study.terms), own)
    shares = layout.put_back(fitted.shares.T).T
    shares[shares.sum(axis=1) == 0, SHARES.index("zero")] = 1
    coefficients, kappa = (
        layout.put_back(fitted.coefficients),
        1 - layout.put_back(1 - fitted.kappa),
    )
    return replace(fitted, coefficients=coefficients, kappa=kappa, shares=shares)
