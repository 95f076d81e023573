"""What each history says of the effects, on the scale of the current outcome.

A points score gives its effects only up to a common factor. It is therefore shown as, and compared
with, the multiple of its points that best fits the current patients.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from adaptive_core.borrowing.history import historical_fit, historical_model
from adaptive_core.engine.memo import memoized
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import Contrasts
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study

_PRIOR_SD_PER_SD = 2.5
# A score of one term leaves no gap at all, and this keeps that gap's variance above zero.
_JITTER = 1e-9


def numbered(word: str, count: int) -> list[str]:
    """Short titles for so many histories: the word alone if there is just one."""
    return [word] if count == 1 else [f"{word} {number + 1}" for number in range(count)]


def is_score(study: Study, index: int) -> bool:
    table = study.histories[index].table
    return table is not None and not table.has_size


@memoized
def plain_fit(cohort: Cohort, terms: tuple[str, ...], seed: int) -> HistoricalModel:
    """A regression on `terms`, pooled over imputations by Rubin's rules."""
    own = [cohort.terms.index(term) for term in terms]
    fits = [cohort.family.regress(x[:, own], _PRIOR_SD_PER_SD) for x in cohort.completed(seed)]
    _, means, covariances = zip(*fits, strict=True)
    covariance = np.mean(covariances, axis=0)
    if len(means) > 1:
        covariance += (1 + 1 / len(means)) * np.cov(means, rowvar=False)
    return HistoricalModel(terms, np.mean(means, axis=0), covariance)


def best_multiple(points: Array, slopes: Array, covariance: Array) -> tuple[float, float]:
    """The multiple of `points` nearest to `slopes` by generalized least squares; its variance."""
    weights = np.linalg.solve(covariance, points)
    variance = 1 / (float(weights @ points) or np.inf)
    return variance * float(weights @ slopes), variance


def gap_from_multiple(points: Array, slopes: Array, covariance: Array) -> tuple[Array, Array]:
    """`slopes` less their best multiple of `points`, and the covariance of that."""
    multiple, variance = best_multiple(points, slopes, covariance)
    left = (1 + _JITTER) * covariance - variance * np.outer(points, points)
    return slopes - multiple * points, left


def tested_points(study: Study, model: HistoricalModel) -> Array:
    """The current patients say nothing of a carried term, so it must not sway the multiple."""
    return np.where(np.isin(model.terms, study.carried), 0.0, model.mean)


def point_worth(study: Study, score: HistoricalModel, seed: int) -> tuple[float, float]:
    """The coefficient of one point in the current patients, and its variance."""
    now = plain_fit(study.current, score.terms, seed)
    return best_multiple(tested_points(study, score), now.mean, now.covariance)


def with_size(study: Study, model: HistoricalModel, seed: int) -> HistoricalModel:
    if model.has_size:
        return model
    return replace(model, mean=point_worth(study, model, seed)[0] * model.mean, has_size=True)


def old_effects(study: Study, effects: Contrasts, index: int, seed: int) -> pd.DataFrame:
    """As `Contrasts.of_model`. All is NaN if the fit of the historical rows failed its checks."""
    table = effects.of_model(with_size(study, historical_model(study, index, seed=seed), seed))
    refitted = historical_fit(study, index, seed=seed)
    return table * np.nan if refitted and not refitted.diagnostics.ok else table
