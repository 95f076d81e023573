"""Whether an old predictor's effect has changed, comparing like with like.

The update adjusts for the added predictors and shrinks, so it can differ from the old model where
nothing changed. Here the old model's own terms are refitted to the current patients instead.
"""

import numpy as np
import pandas as pd

from adaptive_core.borrowing.sensitivity.disagreement import change_limit
from adaptive_core.borrowing.sensitivity.old_effects import (
    gap_from_multiple,
    plain_fit,
    tested_points,
    with_size,
)
from adaptive_core.numerics.types import Array
from adaptive_core.study.contrasts import Contrasts
from adaptive_core.study.study import Study

REVERSED, STRONGER, WEAKER, SAME = "reversed", "stronger", "weaker", "same"


def changes(study: Study, effects: Contrasts, seed: int, index: int = 0) -> pd.Series:
    """By label, how each effect of one history that the current patients can test has changed."""
    history = study.histories[index].model(lambda rows: plain_fit(rows, rows.terms, seed))
    refit = plain_fit(study.current, history.terms, seed)
    old, now = (
        effects.of_model(model).drop(effects.untested, errors="ignore")
        for model in (with_size(study, history, seed), refit)
    )
    covariance: Array = refit.covariance + history.covariance
    if not history.has_size:
        _, covariance = gap_from_multiple(tested_points(study, history), refit.mean, covariance)
    weights = effects.weights(history.terms).loc[old.index].to_numpy()
    errors = np.sqrt(((weights @ covariance) * weights).sum(axis=1))
    moved = (now["mean"] - old["mean"]).abs() > change_limit(len(old)) * errors
    # An effect that was published with no interval is taken at its word.
    was_clear, is_clear = (~(table["q05"] * table["q95"] <= 0) for table in (old, now))
    cases = {
        SAME: ~moved,
        REVERSED: was_clear & is_clear & (old["mean"] * now["mean"] < 0),
        STRONGER: is_clear & (now["mean"].abs() > old["mean"].abs()),
    }
    return pd.Series(np.select(list(cases.values()), list(cases), WEAKER), old.index)
