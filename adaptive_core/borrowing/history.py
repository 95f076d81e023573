"""The historical model: as given, or fitted to the historical rows."""

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.carried import Carried
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.result import assemble
from adaptive_core.borrowing.sampler.cohort_fit import sample_problems
from adaptive_core.engine.memo import memoized
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study


def historical_fit(study: Study, *, seed: int = DEFAULT_SEED) -> Fit | None:
    """The horseshoe on the historical rows, under its own default settings; None without rows."""
    if not isinstance(study.historical, Cohort):
        return None
    return _fit_rows(study.historical, study.standardize, seed)


@memoized
def _fit_rows(rows: Cohort, standardize: bool, seed: int) -> Fit:
    with progress.span(0, 1, "Fitting the historical model"):
        problems = [Problem.of(x, rows.y, standardize=standardize) for x in rows.completed(seed)]
        samples = sample_problems(problems, Prior("horseshoe"), seed=seed, checks_ends=False)
    return assemble(rows, samples, seed=seed, standardize=standardize)


def historical_model(study: Study, *, seed: int = DEFAULT_SEED) -> HistoricalModel:
    """Give the mean and covariance that the adaptive priors borrow, in natural units.

    Args:
        study: The current patients with their history.
        seed: The same seed gives the same numbers.
    Returns:
        A `HistoricalModel`: the one that was given, or else a fit of the historical rows.
    Example:
        >>> ac.historical_model(study).standard_errors
    """
    if isinstance(study.historical, HistoricalModel):
        return study.historical
    fitted = _fit_rows(study.historical, study.standardize, seed)
    draws = fitted.flat_coefficients
    covariance = np.atleast_2d(np.cov(draws, rowvar=False))
    return HistoricalModel(
        fitted.terms, draws.mean(axis=0), covariance, float(fitted.intercept.mean())
    )


def needs_history(study: Study, prior: Prior) -> bool:
    """Even the horseshoe takes carried terms from the history."""
    return prior.borrows or bool(study.carried)


def problems_of(study: Study, prior: Prior, seed: int) -> list[Problem]:
    """One problem for each imputation of the current data."""
    history = historical_model(study, seed=seed) if needs_history(study, prior) else None
    y, standardize = study.current.y, study.standardize

    def problem_of(x: Array) -> Problem:
        if history is not None and study.carried:
            return Problem.without(Carried.of(study, history, x), x, y, standardize=standardize)
        return Problem.of(x, y, history, standardize=standardize, n_original=study.n_original)

    return [problem_of(x) for x in study.current.completed(seed)]
