"""A fit's or a study's main charts, in one call."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.errors import InputError
from adaptive_core.evaluation.effects import effect_sizes
from adaptive_core.plots.clinical import forest_plot
from adaptive_core.plots.common import density_plot, interval_plot, trace_plot
from adaptive_core.plots.posterior import shares_plot
from adaptive_core.plots.theme import label
from adaptive_core.results.fit import Fit
from adaptive_core.study.study import Study


def figures(*subjects: Fit | Study) -> dict[str, go.Figure]:
    """Draw the main charts of a fit, of a study, or of both.

    Args:
        *subjects: A fit, a study, or a study and its fit.
    Returns:
        Plotly figures by name. A study gives "case_mix". A fit gives "coefficients" and, where it
        has them, "shares", "phi" and "trace". Together they also give "effects", old beside new.
    Example:
        >>> ac.figures(study, fit)["effects"].show()
    """
    fits = [each for each in subjects if isinstance(each, Fit)]
    studies = [each for each in subjects if isinstance(each, Study)]
    if not 0 < len(subjects) == len(fits[:1]) + len(studies[:1]):
        raise InputError("Give a fit, a study, or one of each.")
    found = {"case_mix": _case_mix(studies[0])} if studies else {}
    if fits and studies:
        found["effects"] = forest_plot(effect_sizes(studies[0], fits[0]))
    return found | (_of_fit(fits[0]) if fits else {})


def _of_fit(fit: Fit) -> dict[str, go.Figure]:
    summary, axis = fit.summary().iloc[1:], f"{fit.family.coefficient.capitalize()} for one unit"
    found = {"coefficients": interval_plot({"Posterior": summary}, "Means and 90% intervals", axis)}
    if isinstance(fit, BorrowingFit):
        found["shares"] = shares_plot(fit)
    if "phi" in fit.hyperparameters:
        draws = {"Posterior": fit.hyperparameters["phi"].ravel()}
        found["phi"] = density_plot(draws, "Trust in the history", "φ", bounds=(0, 1))
    if not fit.settings.get("reweighted"):
        at = int(np.nan_to_num(summary["ess_bulk"], nan=np.inf).argmin())
        title = f"The term that mixed most slowly: {label(fit.terms[at])}"
        found["trace"] = trace_plot(fit.coefficients[..., at], title, axis)
    return found


def _case_mix(study: Study) -> go.Figure:
    """Each term in the current patients' SDs from their mean."""
    current = study.current.matrix
    mean, sd = np.nanmean(current, axis=0), np.nanstd(current, axis=0)
    cohorts = {"Current": study.current}
    cohorts |= {f"Historical: {old.rows.name}": old.rows for old in study.histories if old.rows}
    tables = {}
    for name, cohort in cohorts.items():
        at = study.positions(cohort.terms)
        z = (cohort.matrix - mean[at]) / np.where(sd[at] > 0, sd[at], 1)
        spread = np.vstack([np.nanmean(z, axis=0), np.nanquantile(z, [0.05, 0.95], axis=0)])
        tables[name] = pd.DataFrame(spread.T, list(cohort.terms), ["mean", "q05", "q95"])
    return interval_plot(tables, "The mean and middle 90% of patients", "Current patients' SDs")
