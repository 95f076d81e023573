"""Fit a linear model under a shrinkage prior."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import check_width, outcome_notes
from adaptive_core.default_priors.linear.g_prior import draw_g_posterior
from adaptive_core.default_priors.linear.priors import Mixing, ShrinkagePrior, choose
from adaptive_core.default_priors.linear.regression import RIDGE, Regression
from adaptive_core.errors import InputError
from adaptive_core.families import Continuous
from adaptive_core.inference.arviz import start_import
from adaptive_core.inference.diagnostics import Diagnostics, diagnose
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe
from adaptive_core.study.cohort import Cohort

_MAX_NUMBERS = 50_000_000
_THIRD_NAME = {ShrinkagePrior.g: "g", ShrinkagePrior.hyper_g_n: "g", "directional-g": "size"}


@dataclass(frozen=True, eq=False)
class ShrinkageFit(Fit):
    """Coefficients are changes in the outcome's mean. `least_squares` is None if not unique."""

    least_squares: Array | None = None
    term_sds: Array | float = 1.0
    notes: tuple[str, ...] = ()

    @property
    def inclusion(self) -> pd.Series | None:
        """Each term's posterior probability of being in the model, if the prior selects."""
        if self.settings["prior"] != ShrinkagePrior.directional_g:
            return None
        return pd.Series((self.flat_coefficients != 0).mean(axis=0), self.terms, name="inclusion")

    def per_sd(self) -> pd.DataFrame:
        """The slopes for a rise of one SD in each term, which can share an axis."""
        return describe(self.coefficients * self.term_sds, self.terms)

    def strongest_terms(self, count: int) -> list[str]:
        """The terms furthest from zero in posterior SDs, in their own order."""
        draws = self.flat_coefficients
        strength = np.abs(draws.mean(axis=0)) / np.maximum(draws.std(axis=0), 1e-300)
        return [self.terms[index] for index in sorted(np.argsort(-strength)[:count])]

    def table(self) -> pd.DataFrame:
        """`summary`, with the least-squares estimates and inclusion where there are any."""
        table = self.summary()
        if self.least_squares is not None:
            table["least_squares"] = self.least_squares
        if self.inclusion is not None:
            table["inclusion"] = [1.0, *self.inclusion]
        return table

    def to_dict(self) -> dict[str, Any]:
        selected = {} if self.inclusion is None else {"inclusion": self.inclusion.to_dict()}
        return {**super().to_dict(), **selected, "notes": list(self.notes)}


def _prior_settings(
    prior: ShrinkagePrior, n: int, g: float | None, mixing: str | None, concentration: float | None
) -> dict[str, Any]:
    """The one setting that `prior` has, if any. A setting of another prior is a mistake."""
    options = {
        "g": (ShrinkagePrior.g, g, float(n)),
        "mixing": (ShrinkagePrior.directional_g, mixing, Mixing.hyper_g_n),
        "concentration": (ShrinkagePrior.polya_tree, concentration, 1.0),
    }
    settings: dict[str, Any] = {}
    for name, (owner, value, default) in options.items():
        if owner is prior:
            settings[name] = default if value is None else value
        elif value is not None:
            raise InputError(f"{name} is a setting of the {owner} prior, not of {prior}.")
    if "mixing" in settings:
        return {"mixing": choose(Mixing, settings["mixing"], "mixing").value}
    for name, number in settings.items():
        if not 0 < number < math.inf:
            raise InputError(f"{name} must be a positive number, not {number}.")
    return settings


def shrink(
    cohort: Cohort,
    prior: str = "horseshoe",
    *,
    g: float | None = None,
    mixing: str | None = None,
    concentration: float | None = None,
    chains: int = 4,
    draws: int = 1000,
    seed: int = 1,
) -> ShrinkageFit:
    """Regress a continuous outcome on all its terms. A fit that fails its checks runs on.

    Args:
        cohort: The patients, from `load_cohort`.
        prior: "g", "hyper-g-n", "horseshoe", "directional-g", "correlated" or "polya-tree".
        g: The g-prior's g; by default, the number of rows.
        mixing: The directional g-prior's local scales: "hyper-g-n" (default) or "half-cauchy".
        concentration: How closely the Pólya tree keeps to the horseshoe; by default, 1.
        chains: Chains to run.
        draws: Draws to keep from each chain.
        seed: The same seed gives the same numbers.
    Returns:
        A `Fit` that also has `table()` and `per_sd()`.
    Example:
        >>> ac.shrink(cohort, "correlated").table()
    """
    started, n, terms = time.perf_counter(), len(cohort.y), cohort.terms
    method = choose(ShrinkagePrior, prior, "The prior")
    settings = _prior_settings(method, n, g, mixing, concentration)
    check_width(len(terms))
    most = _MAX_NUMBERS // (len(terms) + 3) // (cohort.imputations if cohort.has_gaps else 1)
    if not (1 <= chains <= 64 and draws >= 20 and chains * draws <= most):
        raise InputError(
            f"Use 1 to 64 chains of at least 20 draws, and at most {most:,} draws in all; "
            f"not {chains} of {draws:,}."
        )
    start_import()
    with progress.span(0, 0.1 if cohort.has_gaps else 0):
        regressions = [Regression.of(x, cohort.y, terms) for x in cohort.completed(seed)]
    rng, count = np.random.default_rng(seed), len(regressions)
    with progress.span(0.1 if cohort.has_gaps else 0, 1):
        runs = [
            _sample(r, method, settings, (chains, draws), rng) for r in progress.track(regressions)
        ]
    pooled, checks = np.concatenate([run[0] for run in runs]), [run[1] for run in runs]

    hyperparameters = {"sigma": pooled[..., -2]}
    if method is not ShrinkagePrior.g:
        hyperparameters[_THIRD_NAME.get(method, "tau")] = pooled[..., -1]
    singular = any(regression.singular for regression in regressions)
    notes = outcome_notes(cohort)
    if singular and method is ShrinkagePrior.correlated:
        notes.append(
            "The predictors' correlation matrix is singular, so the prior uses "
            f"{1 - RIDGE:g} of it plus {RIDGE:g} of the identity."
        )
    run = {"chains": chains, "draws": draws, "seed": seed, "imputations": count}
    return ShrinkageFit(
        encoder=cohort.encoder,
        intercept=pooled[..., 0],
        coefficients=pooled[..., 1:-2],
        hyperparameters=hyperparameters,
        diagnostics=Diagnostics.worst(checks).timed(started),
        settings={"prior": method.value, **settings, "outcome": cohort.outcome, "n": n, **run},
        link=Continuous.link,
        least_squares=None if singular else np.mean(list(map(_least_squares, regressions)), axis=0),
        term_sds=regressions[0].spreads[:-1],
        notes=tuple(notes),
    ).with_total_ess()


def _least_squares(regression: Regression) -> Array:
    slopes = regression.natural_slopes(regression.least_squares)
    return np.concatenate([[regression.means[-1] - slopes @ regression.means[:-1]], slopes])


def _sample(
    regression: Regression,
    prior: ShrinkagePrior,
    settings: dict[str, Any],
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[Array, Diagnostics]:
    if prior in (ShrinkagePrior.g, ShrinkagePrior.hyper_g_n):
        standardized = draw_g_posterior(regression, settings.get("g"), shape, rng)
        sample = regression.natural_draws(standardized, rng)
        return sample, diagnose(sample)

    from adaptive_core.default_priors.linear.chains import sample_scales

    return sample_scales(regression, prior, settings, shape, rng)
