"""The classical ways to update an old model, which a Bayesian update has to beat."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from adaptive_core.borrowing.history import historical_model
from adaptive_core.numerics.logistic import fit_logistic, with_intercept
from adaptive_core.numerics.types import Array
from adaptive_core.study.study import Study

PUBLISHED = "historical"
NEW_INTERCEPT = "historical_intercept"
RECALIBRATED = "historical_recalibrated"
EXTENDED = "historical_plus_added"

# Too weak to matter in a sound fit, but it keeps a separated one finite.
_PRIOR_SD_PER_SD = 2.5


@dataclass(frozen=True, eq=False)
class Equation:
    """A logistic model with fixed coefficients, one for each current term, in natural units."""

    intercept: float
    coefficients: Array

    def risks_of(self, matrices: Array) -> Array:
        """(imputations, rows), from encoded rows (imputations, rows, terms)."""
        return expit(matrices @ self.coefficients + self.intercept)


def classical_update(kind: str, study: Study, seed: int) -> Equation:
    """Fitted to each imputation of the current data and averaged."""
    history, p = historical_model(study, seed=seed), study.n_original
    old = np.pad(history.mean, (0, len(study.terms) - p))
    if kind == PUBLISHED:
        assert history.intercept is not None
        return Equation(history.intercept, old)
    # Each row is a combination of the terms that gets a coefficient of its own.
    free = {
        NEW_INTERCEPT: np.zeros((0, len(old))),
        RECALIBRATED: old[None],
        EXTENDED: np.vstack([old, np.eye(len(old))[p:]]),
    }[kind]
    fixed = old if kind == NEW_INTERCEPT else np.zeros(len(old))
    fits = [_refit(x, study.current.y, fixed, free) for x in study.current.completed(seed)]
    pooled = np.mean(fits, axis=0)
    return Equation(float(pooled[0]), pooled[1:])


def _refit(x: Array, y: Array, fixed: Array, free: Array) -> Array:
    """The intercept, then the coefficients."""
    centre = x.mean(axis=0)
    columns = (x - centre) @ free.T
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    base = float(logit(y.mean()))
    fitted = fit_logistic(
        with_intercept(columns / spread),
        y,
        prior_precision=np.r_[0.0, np.full(len(free), _PRIOR_SD_PER_SD**-2)],
        offset=(x - centre) @ fixed + base,
    ).coefficients
    coefficients = fixed + (fitted[1:] / spread) @ free
    return np.r_[base + fitted[0] - centre @ coefficients, coefficients]
