"""One patient's risk under the old and the updated model, and what drives it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core.borrowing.history import historical_fit, historical_model
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.evaluation.comparators import PUBLISHED, Equation
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.held_out import whole_fit
from adaptive_core.files.tables import Source
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import is_measurement, round_quantile, typical_values
from adaptive_core.study.study import Study

_EXAMPLE_QUANTILE = 0.7


@dataclass(frozen=True)
class Risk:
    """A risk with its 90% interval, which is NaN where the inputs do not give one."""

    mean: float
    q05: float
    q95: float


@dataclass(frozen=True, eq=False)
class PatientRisk:
    """`drivers` is how much each value adds to the updated risk, against the typical value.

    `outside` names the values beyond the range of the current data, and `unknown` those imputed.
    `untested` names the carried terms by which the patient differs from every current one.
    `error` is the Monte Carlo error of the updated risk.
    """

    old: Risk
    updated: Risk
    drivers: pd.Series
    outside: tuple[Variable, ...]
    unknown: tuple[str, ...]
    untested: tuple[str, ...]
    error: float


def example_patient(cohort: Cohort) -> pd.DataFrame:
    """An invented patient: common levels, and measurements a little on the side of the events."""
    row: dict[str, float | str] = {}
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        row[variable.name] = variable.typical
        if is_measurement(variable):
            rises = np.nansum((column - np.nanmean(column)) * cohort.y) > 0
            share = _EXAMPLE_QUANTILE if rises else 1 - _EXAMPLE_QUANTILE
            row[variable.name] = round_quantile(column, share)
    return pd.DataFrame([row])


def patient_risk(study: Study, fit: Fit, patient: Source) -> PatientRisk:
    """Give one patient's risk under the old and the updated model.

    Args:
        study: The current patients with their history.
        fit: A fit of that study.
        patient: One row of predictors. Gaps in it are imputed.
    Returns:
        The `old` and `updated` risks with intervals, and their `drivers`.
    Example:
        >>> ac.patient_risk(study, fit, study.current.rows.head(1)).updated
    """
    values = fit.encoder.read(patient)
    if len(values) != 1:
        raise InputError(f"Give one patient's row, not {len(values)}.")
    matrices = fit.encoder.matrices_of(values)
    draws = fit.risks_of(matrices)
    described = list(zip(fit.encoder.variables, values[0], strict=True))
    return PatientRisk(
        _old_risk(study, matrices, fit.settings["seed"]),
        _risk(draws),
        _drivers(study.current, fit, values[0], matrices),
        outside=tuple(v for v, value in described if _is_outside(v, value)),
        unknown=tuple(v.name for v, value in described if np.isnan(value)),
        untested=_untested(study, matrices[0, 0]),
        error=float(fit.monte_carlo_errors(draws)[0, 0]),
    )


def _untested(study: Study, row: Array) -> tuple[str, ...]:
    usual = study.current.design.matrix(typical_values(study.current)[None])[0]
    differing = np.array(study.terms)[~np.isclose(row, usual)]
    return tuple(term for term in study.carried if term in differing)


def _is_outside(variable: Variable, value: float) -> bool:
    between = variable.binary and variable.low < value < variable.high
    return bool(value < variable.low or value > variable.high or between)


def _risk(draws: Array) -> Risk:
    return Risk(*describe(draws).loc[0, ["mean", "q05", "q95"]])


def _old_risk(study: Study, matrices: Array, seed: int) -> Risk:
    """The estimate is the old equation's own; the interval adds what is known of its error."""
    line, own = contenders(study, Prior()), study.positions(study.histories[0].source.terms)
    equation = whole_fit(study, line.methods[line.old], seed)
    assert isinstance(equation, Equation)
    estimate = float(equation.risks_of(matrices).mean())
    if (refitted := historical_fit(study, seed=seed)) is not None:
        spread = _risk(refitted.risks_of(matrices[..., own]))
        return Risk(estimate, spread.q05, spread.q95)
    if line.old == PUBLISHED:
        # A table gives no covariance between the intercept and the coefficients.
        return Risk(estimate, np.nan, np.nan)
    # The refitted intercept is independent of the coefficients at the information-weighted mean.
    x = study.current.completed(seed)[0]
    weights = study.current.family.slopes(x @ equation.coefficients + equation.intercept)[1]
    offsets = (matrices[:, 0] - np.average(x, axis=0, weights=weights))[:, own]
    covariance = historical_model(study, seed=seed).covariance
    linear = matrices[:, 0] @ equation.coefficients + equation.intercept
    variance = ((offsets @ covariance) * offsets).sum(axis=1).mean() + 1 / weights.sum()
    reach = ndtri(0.95) * np.sqrt(variance + linear.var())
    return Risk(estimate, *equation.family.mean(linear.mean() + reach * np.array([-1, 1])).tolist())


def _drivers(cohort: Cohort, fit: Fit, values: Array, matrices: Array) -> pd.Series:
    """Set each known value in turn to the typical one, and keep the rest as they are."""
    typical, encoder = typical_values(cohort), fit.encoder
    completed = encoder.imputer.complete(values[None])[:, 0] if len(matrices) > 1 else values[None]
    atypical = np.flatnonzero(~np.isnan(values) & (values != typical))
    # The first variant is the patient as they are.
    variants = np.repeat(completed[:, None], 1 + len(atypical), axis=1)
    variants[:, 1 + np.arange(len(atypical)), atypical] = typical[atypical]
    encoded = encoder.design.matrix(variants.reshape(-1, len(values)))
    risks = fit.risks_of(encoded.reshape(*variants.shape[:2], -1)).mean(axis=0)
    labels = [_against_typical(encoder.variables[at], values[at]) for at in atypical]
    changes = pd.Series(risks[0] - risks[1:], labels, dtype=float)
    return changes.dropna().sort_values(key=abs, ascending=False)


def _against_typical(variable: Variable, value: float) -> str:
    if variable.is_category:
        return f"{variable.name}: {variable.levels[int(value)]} (typical {variable.typical})"
    return f"{variable.name}: {value:g} (typical {variable.typical:.4g})"
