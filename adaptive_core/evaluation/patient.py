"""One patient's risk under the old and the updated model, and what drives it."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from adaptive_core.design.matrix import NEW_CENTRE
from adaptive_core.design.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.evaluation.old_risk import NO_MODEL, OldPrediction, old_prediction
from adaptive_core.files.tables import Source
from adaptive_core.numerics.types import Array
from adaptive_core.results.curves import baseline_of, curve_table, curve_times
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.contrasts import is_measurement, round_quantile, typical_values
from adaptive_core.study.outcome_words import OutcomeWords
from adaptive_core.study.study import Study

_EXAMPLE_QUANTILE = 0.7


@dataclass(frozen=True)
class Risk:
    """A risk or an expected value, with a 90% interval that is NaN if the inputs give none."""

    mean: float
    q05: float
    q95: float


@dataclass(frozen=True, eq=False)
class PatientRisk:
    """`drivers` is how much each value adds to the updated risk, against the typical value.

    `outside` names the values beyond the range of the current data, and `unknown` those imputed.
    `untested` names the carried terms by which the patient differs from every current one.
    `error` is the Monte Carlo error of the updated risk.
    For a time to an event, `curves` has the "old" and the "updated" survival by time, and
    `old_baseline` says where the old one's baseline is from: "rows", "paper" or "refitted".
    It is "none" without a history, and `old` is then the same for every patient.
    For a measurement, `outcomes` are draws of the patient's own value.
    """

    old: Risk
    updated: Risk
    drivers: pd.Series
    outside: tuple[Variable, ...]
    unknown: tuple[str, ...]
    untested: tuple[str, ...]
    error: float
    words: OutcomeWords
    curves: dict[str, pd.DataFrame] = field(repr=False)
    old_baseline: str
    outcomes: Array | None = field(repr=False)
    is_new_centre: bool

    @property
    def by_model(self) -> dict[str, Risk]:
        """The predictions to show, the update's first, each under a word that names it."""
        if self.old_baseline == NO_MODEL:
            return {"Predicted": self.updated}
        return {"Updated": self.updated, "Old": self.old}

    @property
    def individual(self) -> Risk | None:
        """The 90% prediction interval of a measurement."""
        return None if self.outcomes is None else _risk(self.outcomes)


def example_patient(cohort: Cohort) -> pd.DataFrame:
    """An invented patient: common levels, and measurements a little on the side of the events."""
    row: dict[str, float | str] = {}
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        is_centre = variable.name == cohort.design.centre
        row[variable.name] = NEW_CENTRE if is_centre else variable.typical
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
        The `old` and `updated` risks with intervals, and their `drivers`. A time to an event
        also has survival `curves`, and a measurement an `individual` prediction interval.
    Example:
        >>> ac.patient_risk(study, fit, study.current.rows.head(1)).updated
    """
    values = fit.encoder.read(patient)
    if len(values) != 1:
        raise InputError(f"Give one patient's row, not {len(values)}.")
    matrices = fit.encoder.matrices_of(values)
    linear, old = fit.linear_of(matrices), old_prediction(study, fit, matrices)
    draws = fit.family.mean(linear)
    described = list(zip(fit.encoder.variables, values[0], strict=True))
    return PatientRisk(
        _old_risk(old, fit),
        _risk(draws),
        _drivers(study.current, fit, values[0], matrices),
        outside=tuple(v for v, value in described if _is_outside(v, value)),
        unknown=tuple(v.name for v, value in described if np.isnan(value)),
        untested=_untested(study, matrices[0, 0]),
        error=float(fit.monte_carlo_errors(draws)[0, 0]),
        words=study.current.words,
        curves=_curves(fit, linear, old),
        old_baseline=old.baseline,
        outcomes=fit.family.new_outcomes(draws, fit.hyperparameters),
        is_new_centre=bool(fit.encoder.design.at_new_centre(values)[0]),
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


def _old_risk(old: OldPrediction, fit: Fit) -> Risk:
    if old.linear is None:
        return Risk(old.estimate, np.nan, np.nan)
    return replace(_risk(fit.family.mean(old.linear[:, None])), mean=old.estimate)


def _curves(fit: Fit, linear: Array, old: OldPrediction) -> dict[str, pd.DataFrame]:
    if not fit.words.horizon:
        return {}
    times = curve_times(fit)
    updated = curve_table(linear[:, 0], baseline_of(fit, times), times)
    olds = {} if old.baseline == NO_MODEL else {"old": old.curve(times[-1])}
    return olds | {"updated": updated}


def _drivers(cohort: Cohort, fit: Fit, values: Array, matrices: Array) -> pd.Series:
    """Set each known value in turn to the typical one, and keep the rest as they are."""
    typical, encoder = typical_values(cohort), fit.encoder
    completed = encoder.completed(values[None])[:, 0] if len(matrices) > 1 else values[None]
    is_predictor = np.array([each.name != encoder.design.centre for each in encoder.variables])
    atypical = np.flatnonzero(~np.isnan(values) & (values != typical) & is_predictor)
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
