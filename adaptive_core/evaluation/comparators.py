"""The classical ways to update an old model, which a Bayesian update has to beat."""

from dataclasses import dataclass

import numpy as np

from adaptive_core.borrowing.history import historical_model
from adaptive_core.families import Family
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
    """A model with fixed coefficients, one for each current term, in natural units."""

    intercept: float
    coefficients: Array
    family: type[Family]

    def risks_of(self, matrices: Array) -> Array:
        """(imputations, rows), from encoded rows (imputations, rows, terms)."""
        return self.family.mean(matrices @ self.coefficients + self.intercept)


def classical_update(kind: str, study: Study, seed: int) -> Equation:
    """Fitted to each imputation of the current data and averaged."""
    history, family = historical_model(study, seed=seed), study.current.family
    old = history.mean @ np.eye(len(study.terms))[study.positions(history.terms)]
    if kind == PUBLISHED:
        assert history.intercept is not None
        return Equation(history.intercept, old, type(family))
    # Each row is a combination of the terms that gets a coefficient of its own.
    free = {
        NEW_INTERCEPT: np.zeros((0, len(old))),
        RECALIBRATED: old[None],
        EXTENDED: np.vstack([old, np.eye(len(old))[study.positions(study.added)]]),
    }[kind]
    fixed = old if kind == NEW_INTERCEPT else np.zeros(len(old))
    completed = study.current.completed(seed)
    fits = [family.regress(x @ free.T, _PRIOR_SD_PER_SD, x @ fixed) for x in completed]
    intercept, slopes, _ = (np.mean(each, axis=0) for each in zip(*fits, strict=True))
    return Equation(float(intercept), fixed + slopes @ free, type(family))
