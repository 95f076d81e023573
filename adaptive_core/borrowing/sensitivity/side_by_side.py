"""The histories and the methods side by side, under one set of prior settings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.choice import prior_for, usable_methods
from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.old_effects import numbered, old_effects
from adaptive_core.borrowing.sensitivity.posterior import (
    awaits_anchors,
    early_posterior,
    posterior,
    reweighted_default,
)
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

    @property
    def histories(self) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in self.summaries.items() if name not in self.fits}

    def draws_of(self, label: str) -> dict[str, Array]:
        """One coefficient under each history that gives it an interval, and under each method."""
        draws, weights = {}, self.effects.matrix[self.effects.labels.index(label)]
        for name, table in self.histories.items():
            if label in table.dropna().index:
                mean, _, high = table.loc[label]
                draws[name] = mean + (high - mean) / ndtri(0.95) * _NORMAL_SCORES
        return draws | {name: each.flat_coefficients @ weights for name, each in self.fits.items()}


def summary_of(fitted: Fit, effects: Contrasts) -> pd.DataFrame:
    """Each effect's coefficient, by label."""
    return describe(fitted.flat_coefficients @ effects.matrix.T, effects.labels)


def side_by_side(study: Study, prior: Prior, seed: int, units: Units | None = None) -> SideBySide:
    """Publishes an early answer first, if the final one must wait for anchors.

    A method beside the chosen one waits for none, wherever its default fit can be reweighted.
    """
    chosen, effects = prior_for(study, prior).method, contrasts(study, units)
    shown = [key for key in usable_methods(study) if KINDS[key].is_always_shown or key == chosen]
    priors = [prior.for_method(method) for method in shown]

    def at_once(each: Prior) -> BorrowingFit | None:
        if each.method != chosen and (quick := reweighted_default(study, each, seed)):
            return quick
        return None if awaits_anchors(study, each, seed) else posterior(study, each, seed=seed)

    with progress.span(0, 0.1 if awaits_anchors(study, prior, seed) else 0.9):
        ready = dict(zip(priors, parallel_map(at_once, priors), strict=True))
        if not all(ready.values()):
            early = parallel_map(lambda p: ready[p] or early_posterior(study, p, seed), priors)
            progress.publish(replace(_side_by_side(study, effects, early, seed), is_early=True))
    fits = parallel_map(lambda each: ready[each] or posterior(study, each, seed=seed), priors)
    return _side_by_side(study, effects, fits, seed)


def _side_by_side(
    study: Study, effects: Contrasts, fits: list[BorrowingFit], seed: int
) -> SideBySide:
    named = {each.prior.kind.name: each for each in fits}
    summaries = {name: summary_of(each, effects) for name, each in named.items()}
    count = len(study.histories)
    titles = [HISTORY] if count == 1 else numbered("Old model", count)
    old = {title: old_effects(study, effects, at, seed) for at, title in enumerate(titles)}
    return SideBySide(effects, named, old | summaries)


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
