"""The historical models: as given, or fitted to the historical rows."""

from adaptive_core import progress
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, NO_BORROWING, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.result import assemble
from adaptive_core.borrowing.sampler.cohort_fit import sample_problems
from adaptive_core.engine.memo import memoized
from adaptive_core.results.export import as_history
from adaptive_core.results.fit import Fit
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study


def historical_fit(study: Study, index: int = 0, *, seed: int = DEFAULT_SEED) -> Fit | None:
    """The horseshoe on a history's rows, under its own default settings; None without rows."""
    rows = study.histories[index].rows
    return _fit_rows(rows, study.standardize, seed) if rows else None


@memoized
def _fit_rows(rows: Cohort, standardize: bool, seed: int) -> Fit:
    with progress.span(0, 1, "Fitting the historical model"):
        problems = [
            Problem.of(x, rows.family, standardize=standardize) for x in rows.completed(seed)
        ]
        samples = sample_problems(problems, NO_BORROWING, seed=seed, checks_ends=False)
    return assemble(rows, samples, seed=seed, standardize=standardize)


def historical_model(study: Study, index: int = 0, *, seed: int = DEFAULT_SEED) -> HistoricalModel:
    """Give the mean and covariance that the adaptive priors borrow, in natural units.

    Args:
        study: The current patients with their history.
        index: Which history, from 0, if there are several.
        seed: The same seed gives the same numbers.
    Returns:
        A `HistoricalModel`: the one that was given, or else a fit of the historical rows.
    Example:
        >>> ac.historical_model(study).standard_errors
    """
    history = study.histories[index]
    return history.model(lambda rows: as_history(_fit_rows(rows, study.standardize, seed)))


def needed_histories(study: Study, prior: Prior) -> range:
    """Even the horseshoe takes carried terms from the histories."""
    return range(len(study.histories) if prior.borrows or study.carried else 0)


def problems_of(study: Study, prior: Prior, seed: int) -> list[Problem]:
    """One problem for each imputation of the current data."""
    needed = progress.track(needed_histories(study, prior))
    models = [historical_model(study, index, seed=seed) for index in needed]
    return [Problem.of_study(study, x, models) for x in study.current.completed(seed)]
