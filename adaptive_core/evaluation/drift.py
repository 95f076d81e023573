"""Whether an old predictor's effect has changed, comparing like with like.

The update adjusts for the added predictors and shrinks, so it can differ from the old model where
nothing changed. Here the old model's own terms are refitted to the current patients instead.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core.borrowing.sensitivity.disagreement import change_limit
from adaptive_core.engine.memo import memoized
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import Contrasts
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study

REVERSED, STRONGER, WEAKER, SAME = "reversed", "stronger", "weaker", "same"
_PRIOR_SD_PER_SD = 2.5


def changes(study: Study, effects: Contrasts, seed: int) -> pd.Series:
    """By label, how each old effect that the current patients can test has changed."""
    history = study.histories[0].model(lambda rows: _plain_fit(rows, rows.terms, seed))
    old, now = (
        effects.of_model(model).drop(effects.untested, errors="ignore")
        for model in (history, _plain_fit(study.current, history.terms, seed))
    )
    old_error, now_error = ((table["q95"] - table["mean"]) / ndtri(0.95) for table in (old, now))
    limit = change_limit(len(old))
    moved = (now["mean"] - old["mean"]).abs() > limit * np.hypot(old_error, now_error)
    was_clear, is_clear = (table["q05"] * table["q95"] > 0 for table in (old, now))
    cases = {
        SAME: ~moved,
        REVERSED: was_clear & is_clear & (old["mean"] * now["mean"] < 0),
        STRONGER: is_clear & (now["mean"].abs() > old["mean"].abs()),
    }
    return pd.Series(np.select(list(cases.values()), list(cases), WEAKER), old.index)


@memoized
def _plain_fit(cohort: Cohort, terms: tuple[str, ...], seed: int) -> HistoricalModel:
    """A regression on `terms`, pooled over imputations by Rubin's rules."""
    own = [cohort.terms.index(term) for term in terms]
    fits = [cohort.family.regress(x[:, own], _PRIOR_SD_PER_SD) for x in cohort.completed(seed)]
    _, means, covariances = zip(*fits, strict=True)
    covariance = np.mean(covariances, axis=0)
    if len(means) > 1:
        covariance += (1 + 1 / len(means)) * np.cov(means, rowvar=False)
    return HistoricalModel(terms, np.mean(means, axis=0), covariance)
