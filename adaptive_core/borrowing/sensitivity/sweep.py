"""The posterior over many priors at once."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, SLIDER_RANGES, Prior
from adaptive_core.borrowing.priors.shrinkage import study_c
from adaptive_core.borrowing.sensitivity.anchors import Neighbours
from adaptive_core.borrowing.sensitivity.posterior import posterior
from adaptive_core.engine.cores import parallel_map
from adaptive_core.errors import InputError
from adaptive_core.inference.monte_carlo import ERRORS
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.loo import leave_one_out
from adaptive_core.results.summary import STATISTICS, statistics
from adaptive_core.study.study import Study

SETTINGS = tuple(SLIDER_RANGES)
MAX_POINTS = 10_000
# The smallest phi_sd on a map. All that matters happens below 1, so the axis is logarithmic.
NARROWEST_PHI_SD = 0.1

Values = Sequence[float] | float | None
Measure = Callable[[Fit], Array]


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """`points` has a row for each prior: its settings, checks and patients borrowed.

    `coefficients` (points, terms, 4), `contrasts` (points, contrasts, 4), `phi` and `risk`
    (points, 4) hold the mean, SD, 5% and 95% quantiles, and the `errors` their Monte Carlo standard
    errors. Whatever failed its checks, or was not asked for, is NaN.
    """

    terms: tuple[str, ...]
    points: pd.DataFrame
    coefficients: Array
    phi: Array
    risk: Array
    contrasts: Array
    coefficient_errors: Array
    phi_errors: Array
    risk_errors: Array
    contrast_errors: Array
    centre_terms: tuple[str, ...] = ()
    measured: tuple[Array, ...] = ()

    def _with_settings(self, values: Array, errors: Array) -> pd.DataFrame:
        columns = zip((*STATISTICS, *ERRORS), (*values.T, *errors.T), strict=True)
        return self.points[list(SETTINGS)].assign(**dict(columns))

    def coefficient(self, term: str) -> pd.DataFrame:
        """One term's coefficient at each point."""
        if term not in self.terms:
            raise InputError(f"{term!r} is not a term of this model.")
        at = self.terms.index(term)
        return self._with_settings(self.coefficients[:, at], self.coefficient_errors[:, at])

    def quantity(self, name: str) -> pd.DataFrame:
        """ "phi", "risk", "patients_borrowed" or "loo_log_score" at each point."""
        if name in ("phi", "risk"):
            return self._with_settings(getattr(self, name), getattr(self, f"{name}_errors"))
        return self.points[list(SETTINGS)].assign(mean=self.points[name])

    def summary(self) -> pd.DataFrame:
        """The settings beside each term's posterior mean."""
        means = pd.DataFrame(self.coefficients[..., 0], columns=list(self.terms))
        return pd.concat([self.points, means.drop(columns=list(self.centre_terms))], axis=1)

    def to_dict(self) -> dict[str, Any]:
        def named(values: Array, names: Sequence[str] = STATISTICS) -> dict[str, float]:
            return dict(zip(names, values.tolist(), strict=True))

        def by_term(values: Array, names: Sequence[str]) -> dict[str, dict[str, float]]:
            rows = zip(self.terms, values, strict=True)
            return {term: named(row, names) for term, row in rows if term not in self.centre_terms}

        points = [
            point
            | {"coefficients": by_term(self.coefficients[i], STATISTICS)}
            | {"monte_carlo_errors": by_term(self.coefficient_errors[i], ERRORS)}
            | {"phi": named(self.phi[i]), "risk": named(self.risk[i])}
            for i, point in enumerate(self.points.to_dict("records"))
        ]
        return {"points": points}


def sensitivity(
    study: Study,
    prior: Prior = Prior(),
    *,
    phi_mean: Values = None,
    phi_sd: Values = None,
    c: Values = None,
    d: Values = None,
    patient: Any = None,
    loo: bool = False,
    seed: int = DEFAULT_SEED,
) -> Sensitivity:
    """Give the posterior at every combination of the values given.

    Args:
        study: The current patients with their history.
        prior: Supplies the settings that are not swept.
        phi_mean: Prior means of phi.
        phi_sd: Prior SDs of phi.
        c: Global scales.
        d: Scales of the slab.
        patient: One row of predictors whose risk to follow.
        loo: Add the leave-one-out log score.
        seed: The same seed gives the same numbers.
    Returns:
        The `points` tried, with `coefficient(term)`, `quantity(name)` and `summary()`.
    Example:
        >>> ac.sensitivity(study, phi_mean=[0, 0.5, 1], phi_sd=0.25).coefficient("age")
    """
    prior = prior_for(study, prior)
    given = zip(SETTINGS, (phi_mean, phi_sd, c, d), strict=True)
    axes = {name: np.ravel(values).tolist() for name, values in given if values is not None}
    if not 0 < math.prod(map(len, axes.values())) <= MAX_POINTS:
        raise InputError(f"A sweep takes from 1 to {MAX_POINTS:,} combinations of settings.")
    priors = [
        prior.with_settings(**dict(zip(axes, values, strict=True)))
        for values in itertools.product(*axes.values())
    ]
    return sweep(study, priors, patient=patient, loo=loo, seed=seed)


def sweep(
    study: Study,
    priors: Sequence[Prior],
    *,
    patient: Any = None,
    contrasts: Array | None = None,
    measure: Measure | None = None,
    loo: bool = False,
    seed: int,
) -> Sensitivity:
    """Each row of `contrasts` (contrasts, terms) is a combination of coefficients to follow.

    `measure` is applied to each fit while it is at hand, since they may be too many to remember.
    """
    matrices = None if patient is None else study.current.encoder.matrices(patient)
    if matrices is not None and matrices.shape[1] != 1:
        raise InputError(f"Give one patient's row, not {matrices.shape[1]}.")
    terms = len(study.terms)
    combined = np.zeros((0, terms)) if contrasts is None else contrasts

    def evaluate(prior: Prior) -> tuple[dict[str, Any], Array, Array]:
        fitted = posterior(study, prior, seed=seed)
        ok, size = fitted.diagnostics.ok, fitted.intercept.size
        phi = fitted.hyperparameters.get("phi", prior.phi_mean if prior.borrows else np.nan)
        risk = np.full((size, 1), np.nan) if matrices is None else fitted.risks_of(matrices)
        beta = fitted.flat_coefficients
        draws = np.column_stack([beta, beta @ combined.T, np.resize(phi, size), risk])
        point = {name: getattr(prior, name) for name in SETTINGS} | {
            "c": fitted.prior.c,
            "reweighted": fitted.reweighted,
            "ok": ok,
            "ess": fitted.diagnostics.effective_draws,
            "patients_borrowed": fitted.patients_borrowed if ok else np.nan,
        }
        if loo:
            left_out = leave_one_out(fitted, study.current)
            point["loo_log_score"] = left_out.log_score if ok and left_out.ok else np.nan
        summaries = np.array([statistics(draws), fitted.monte_carlo_errors(draws)])
        return point, summaries * (1 if ok else np.nan), measure(fitted) if measure else np.zeros(0)

    def parts(values: Array) -> tuple[Array, Array, Array, Array]:
        return values[:, :terms], values[:, -2], values[:, -1], values[:, terms:-2]

    points, summaries, measured = zip(*parallel_map(evaluate, priors), strict=True)
    values, errors = np.stack(summaries, axis=1)
    centres = study.current.design.centre_terms
    return Sensitivity(
        study.terms, pd.DataFrame(points), *parts(values), *parts(errors), centres, measured
    )


def axis(setting: str, count: int) -> list[float]:
    """`count` values over a slider's range, evenly spaced for phi_mean and otherwise in logs."""
    low, high = SLIDER_RANGES[setting]
    spacing = np.linspace if setting == "phi_mean" else np.geomspace
    low = NARROWEST_PHI_SD if setting == "phi_sd" else low
    return [float(f"{value:.2g}") for value in spacing(low, high, count)]


def affordable_count(study: Study, prior: Prior) -> int:
    """How many values an axis should have: few, where most of them will need a fit."""
    return 11 if Neighbours.of(study, prior, DEFAULT_SEED).has_grid else 4


@dataclass(frozen=True, eq=False)
class Curves:
    """`points` lists, for each setting, the rows of `sweep` along it. Row 0 is the user's prior."""

    sweep: Sensitivity
    points: dict[str, list[int]]

    def reach(self, labels: Sequence[str]) -> pd.DataFrame:
        """The first contrasts, named `labels`, by how many SDs the prior `moves` their mean.

        Beside the user's own `mean`, `q05` and `q95` stand the `lowest` and `highest` mean.
        """
        own = self.sweep.contrasts[0, : len(labels)]
        means = pd.DataFrame(self.sweep.contrasts[:, : len(labels), 0], columns=labels)
        table = pd.DataFrame(own, labels, STATISTICS).assign(
            lowest=means.min(), highest=means.max()
        )
        moves = ((table["highest"] - table["lowest"]) / table["sd"]).fillna(0)
        return table.assign(moves=moves).sort_values("moves", ascending=False, kind="stable")


def curves_through(
    study: Study,
    prior: Prior,
    others: Sequence[Prior] = (),
    *,
    patient: Any = None,
    contrasts: Array | None = None,
    measure: Measure | None = None,
    loo: bool = False,
    seed: int = DEFAULT_SEED,
) -> Curves:
    """Move one setting at a time over its range, from `prior`. `others` are swept as well."""
    own = {name: getattr(prior, name) for name in SETTINGS}
    own["c"] = study_c(study, prior)
    rows, points = {prior: 0}, {}
    for name in prior.sliders:
        values = sorted({*axis(name, affordable_count(study, prior)), own[name]})
        along = [prior if v == own[name] else prior.with_settings(**{name: v}) for v in values]
        points[name] = [rows.setdefault(each, len(rows)) for each in along]
    priors = list(dict.fromkeys([*rows, *others]))
    return Curves(
        sweep(
            study, priors, patient=patient, contrasts=contrasts, measure=measure, loo=loo, seed=seed
        ),
        points,
    )
