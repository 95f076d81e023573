"""Tables of excess losses, which have a row for each cohort and draw and a column a model."""

import numpy as np
import pandas as pd

from benchmarks.measure import Table


def geometric_means(excess: pd.DataFrame) -> pd.Series:
    """Over cohorts, of the mean over draws. NaN if a cohort's mean is not above zero."""
    means = excess.groupby("cohort").mean()
    return np.exp(np.log(means.where(means > 0)).mean(skipna=False))


def ratio(excess: pd.DataFrame, model: str, rival: str) -> tuple[float, float]:
    """Of their geometric means, with its Monte Carlo error by the delta method on paired draws."""
    own, other = geometric_means(excess)[[model, rival]]
    relative = excess / excess.groupby("cohort").transform("mean")
    errors = (relative[model] - relative[rival]).groupby("cohort").sem()
    return own / other, own / other * np.linalg.norm(errors) / len(errors)


def print_excess(excess: pd.DataFrame) -> None:
    means, overall = 1000 * excess.groupby("cohort").mean(), 1000 * geometric_means(excess)
    table = Table("Excess × 1,000", *means.index, "Geometric mean")
    for model in excess:
        table.row(model, *(f"{value:.1f}" for value in (*means[model], overall[model])))


def print_ratios(excess: pd.DataFrame, models: list[str], rivals: list[str]) -> None:
    table = Table("Ratio ± Monte Carlo error", *(f"To {rival}" for rival in rivals))
    for model in models:
        table.row(model, *("{:.2f} ± {:.2f}".format(*ratio(excess, model, r)) for r in rivals))
