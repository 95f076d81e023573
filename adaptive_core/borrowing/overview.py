"""The history and the three methods side by side, under one set of prior settings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.instant import awaits_anchors, early_posterior, posterior
from adaptive_core.borrowing.prior import METHOD_NAMES, Prior
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.data.historical import HistoricalModel
from adaptive_core.data.study import Study
from adaptive_core.engine.cores import parallel_map
from adaptive_core.engine.memo import memoized
from adaptive_core.numerics.types import Array
from adaptive_core.results.summary import describe

HISTORY = "History"
_NORMAL_SCORES = ndtri((np.arange(4000) + 0.5) / 4000)
_PATIENTS_FOR_PRIOR = 200


@dataclass(frozen=True, eq=False)
class Overview:
    """`fits` and `summaries` (log odds ratios for one unit) are keyed by the names shown."""

    history: HistoricalModel
    fits: dict[str, BorrowingFit]
    summaries: dict[str, pd.DataFrame]
    is_early: bool = False

    def draws_of(self, term: str) -> dict[str, Array]:
        """One coefficient under the history, if it is in it, and under each method."""
        draws = {}
        if term in self.history.terms:
            old = self.summaries[HISTORY].loc[term]
            draws[HISTORY] = old["mean"] + old["sd"] * _NORMAL_SCORES
        for name, fitted in self.fits.items():
            draws[name] = fitted.flat_coefficients[:, fitted.terms.index(term)]
        return draws


def overview(study: Study, prior: Prior, seed: int) -> Overview:
    """Publishes an early answer first, if the final one must wait for anchors."""
    priors = [prior.for_method(method) for method in METHOD_NAMES]
    if any(awaits_anchors(study, each, seed) for each in priors):
        with progress.span(0, 0.1):
            early = parallel_map(lambda each: early_posterior(study, each, seed), priors)
        progress.publish(replace(_side_by_side(study, early, seed), is_early=True))
    fits = parallel_map(lambda each: posterior(study, each, seed=seed), priors)
    return _side_by_side(study, fits, seed)


def _side_by_side(study: Study, fits: list[BorrowingFit], seed: int) -> Overview:
    named = dict(zip(METHOD_NAMES.values(), fits, strict=True))
    history = historical_model(study, seed=seed)
    mean, sd = history.mean, history.standard_errors
    old = {"mean": mean, "sd": sd, "q05": mean + ndtri(0.05) * sd, "q95": mean + ndtri(0.95) * sd}
    summaries = {name: describe(each.coefficients, each.terms) for name, each in named.items()}
    return Overview(history, named, {HISTORY: pd.DataFrame(old, history.terms), **summaries})


@memoized
def comparable_steps(study: Study) -> pd.Series:
    """A step in each term that makes effects comparable: between its two values, or one SD."""
    columns = pd.DataFrame(study.current.matrix, columns=list(study.terms))
    steps = columns.std().where(columns.nunique() > 2, columns.max() - columns.min())
    return steps.where(steps > 0, 1.0)


def odds_ratio_table(summary: pd.DataFrame) -> pd.DataFrame:
    ratios = np.exp(summary[["mean", "q05", "q95"]]).set_axis(["Odds ratio", "5%", "95%"], axis=1)
    return ratios.assign(**{"Log odds ratio": summary["mean"], "SD": summary["sd"]})


def prior_predictive(study: Study, prior: Prior, seed: int) -> tuple[BorrowingFit, Array]:
    """Draws from the prior alone, and the risks (draws, patients) that they give some patients."""
    drawn = fit(study, prior, seed=seed, draws=500, prior_only=True)
    values = study.current.values
    patients = values[:: max(1, len(values) // _PATIENTS_FOR_PRIOR)]
    return drawn, drawn.risks_of(drawn.encoder.matrices_of(patients))


def summaries_under(study: Study, priors: list[Prior], seed: int) -> list[pd.DataFrame | None]:
    """The coefficients under each prior, or None where the fit failed its checks."""
    fits = parallel_map(lambda prior: posterior(study, prior, seed=seed), priors)
    return [describe(f.coefficients, f.terms) if f.diagnostics.ok else None for f in fits]
