"""The historical model: as given, or fitted to the historical rows."""

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.cohort_fit import sample_problems
from adaptive_core.borrowing.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.result import assemble
from adaptive_core.data.cohort import Cohort
from adaptive_core.data.historical import HistoricalModel
from adaptive_core.data.study import Study
from adaptive_core.engine.memo import memoized
from adaptive_core.results.diagnostics import Diagnostics
from adaptive_core.results.fit import Fit


def historical_fit(study: Study, *, seed: int = DEFAULT_SEED) -> Fit | None:
    """The horseshoe on the historical rows, under its own default settings; None without rows."""
    if not isinstance(study.historical, Cohort):
        return None
    return _fit_rows(study.historical, study.standardize, seed)


@memoized
def _fit_rows(rows: Cohort, standardize: bool, seed: int) -> Fit:
    with progress.span(0, 1, "Fitting the historical model"):
        problems = [Problem.of(x, rows.y, standardize=standardize) for x in rows.completed(seed)]
        samples = sample_problems(problems, Prior("horseshoe"), seed=seed)
    return assemble(rows, samples, seed=seed, standardize=standardize)


def historical_model(study: Study, *, seed: int = DEFAULT_SEED) -> HistoricalModel:
    """The mean and covariance that the adaptive priors borrow, in natural units."""
    if isinstance(study.historical, HistoricalModel):
        return study.historical
    fitted = _fit_rows(study.historical, study.standardize, seed)
    draws = fitted.flat_coefficients
    covariance = np.atleast_2d(np.cov(draws, rowvar=False))
    return HistoricalModel(
        fitted.terms, draws.mean(axis=0), covariance, float(fitted.intercept.mean())
    )


def history_diagnostics(study: Study, prior: Prior, seed: int) -> list[Diagnostics]:
    """The historical fit's diagnostics if it failed, since that taints whatever borrows from it."""
    history = historical_fit(study, seed=seed) if prior.borrows else None
    return [] if history is None or history.diagnostics.ok else [history.diagnostics]


def problems_of(study: Study, prior: Prior, seed: int) -> list[Problem]:
    """One problem for each imputation of the current data."""
    history = historical_model(study, seed=seed) if prior.borrows else None
    return [
        Problem.of(
            x, study.current.y, history, standardize=study.standardize, n_original=study.n_original
        )
        for x in study.current.completed(seed)
    ]
