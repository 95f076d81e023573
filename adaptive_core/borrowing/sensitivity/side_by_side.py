"""The history and the three methods side by side, under one set of prior settings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.choice import prior_for, usable_methods
from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.posterior import awaits_anchors, early_posterior, posterior
from adaptive_core.engine.cores import parallel_map
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe
from adaptive_core.study.contrasts import Contrasts, Units, contrasts
from adaptive_core.study.study import Study

HISTORY = "History"
_NORMAL_SCORES = ndtri((np.arange(4000) + 0.5) / 4000)
_PATIENTS_FOR_PRIOR = 200


@dataclass(frozen=True, eq=False)
class SideBySide:
    """`fits` and `summaries` (coefficients by label) are keyed by the names shown."""

    effects: Contrasts
    fits: dict[str, BorrowingFit]
    summaries: dict[str, pd.DataFrame]
    is_early: bool = False

    def draws_of(self, label: str) -> dict[str, Array]:
        """One coefficient under the history, if it is in it, and under each method."""
        draws, weights = {}, self.effects.matrix[self.effects.labels.index(label)]
        if label in self.summaries[HISTORY].index:
            mean, _, high = self.summaries[HISTORY].loc[label]
            draws[HISTORY] = mean + (high - mean) / ndtri(0.95) * _NORMAL_SCORES
        return draws | {name: each.flat_coefficients @ weights for name, each in self.fits.items()}


def summary_of(fitted: Fit, effects: Contrasts) -> pd.DataFrame:
    """Each effect's coefficient, by label."""
    return describe(fitted.flat_coefficients @ effects.matrix.T, effects.labels)


def side_by_side(study: Study, prior: Prior, seed: int, units: Units | None = None) -> SideBySide:
    """Publishes an early answer first, if the final one must wait for anchors."""
    chosen, effects = prior_for(study, prior).method, contrasts(study, units)
    shown = [key for key in usable_methods(study) if KINDS[key].is_always_shown or key == chosen]
    priors = [prior.for_method(method) for method in shown]
    if any(awaits_anchors(study, each, seed) for each in priors):
        with progress.span(0, 0.1):
            early = parallel_map(lambda each: early_posterior(study, each, seed), priors)
        progress.publish(replace(_side_by_side(study, effects, early, seed), is_early=True))
    fits = parallel_map(lambda each: posterior(study, each, seed=seed), priors)
    return _side_by_side(study, effects, fits, seed)


def _side_by_side(
    study: Study, effects: Contrasts, fits: list[BorrowingFit], seed: int
) -> SideBySide:
    named = {each.prior.kind.name: each for each in fits}
    summaries = {name: summary_of(each, effects) for name, each in named.items()}
    old = effects.of_model(historical_model(study, seed=seed))
    return SideBySide(effects, named, {HISTORY: old, **summaries})


def prior_predictive(study: Study, prior: Prior, seed: int) -> tuple[BorrowingFit, Array]:
    """Draws from the prior alone, and the risks (draws, patients) that they give some patients."""
    drawn = fit(study, prior, seed=seed, draws=500, prior_only=True)
    values = study.current.values
    patients = values[:: max(1, len(values) // _PATIENTS_FOR_PRIOR)]
    return drawn, drawn.risks_of(drawn.encoder.matrices_of(patients))


def summaries_under(
    study: Study, priors: list[Prior], seed: int, units: Units | None = None
) -> list[pd.DataFrame | None]:
    """The effects under each prior, or None where the fit failed its checks."""
    fits, effects = (
        parallel_map(lambda p: posterior(study, p, seed=seed), priors),
        contrasts(study, units),
    )
    return [summary_of(each, effects) if each.diagnostics.ok else None for each in fits]
