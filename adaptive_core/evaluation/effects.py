"""Old and updated odds ratios, for changes that a clinician would name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core.borrowing.history import historical_model
from adaptive_core.data.cells import parse_number
from adaptive_core.data.cohort import Cohort
from adaptive_core.data.names import quote, require
from adaptive_core.data.steps import Step
from adaptive_core.data.study import Study
from adaptive_core.data.variables import Variable
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe

_UNIT_IN_NAME = re.compile(r".+[(\[]([^()\[\]]{1,15})[)\]]")
_STEP = re.compile(r"(?:per\s+)?(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*([^\d\s.,].{0,29})?", re.IGNORECASE)
_LONGEST_STEP_IN_RANGES = 10

Units = Mapping[str, str | float]


@dataclass(frozen=True, eq=False)
class Effects:
    """Log odds ratios (`mean`, `q05`, `q95`) by label. `old` lacks the added predictors.

    `predictors` gives the source column of each label.
    """

    old: pd.DataFrame
    updated: pd.DataFrame
    predictors: dict[str, str]

    def summary(self) -> pd.DataFrame:
        """Odds ratios with 90% intervals, old beside updated."""
        parts = {"old": self.old.reindex(self.updated.index), "updated": self.updated}
        return np.exp(pd.concat(parts, axis=1).rename(columns={"mean": "odds_ratio"}))


def is_measurement(variable: Variable) -> bool:
    return not variable.is_category and not variable.binary


def typical_values(cohort: Cohort) -> Array:
    """Medians and commonest levels, as one row of values."""
    return np.array(
        [v.levels.index(str(v.typical)) if v.is_category else v.typical for v in cohort.variables],
        float,
    )


def round_quantile(column: Array, share: float) -> float:
    """A quantile with no more decimals than the data have, or than their spread calls for."""
    seen = column[~np.isnan(column)]
    spread = seen.std()
    decimals = 1 - int(np.floor(np.log10(3 * spread))) if spread > 0 else 6
    value = float(np.quantile(seen, share, method="nearest"))
    # Rounding must not leave the range, where a logarithm might be undefined.
    rounded = round(value, max(decimals, 0))
    return rounded if seen.min() <= rounded <= seen.max() else value


def default_steps(cohort: Cohort) -> dict[str, Step]:
    """For each measurement a round step near its SD, in the unit that its name ends with."""
    steps = {}
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        if is_measurement(variable):
            spread = float(np.nanstd(column)) or 1.0
            sizes = np.array([1, 2, 5, 10]) * 10.0 ** np.floor(np.log10(spread))
            size = float(f"{sizes[np.abs(np.log(sizes / spread)).argmin()]:.1g}")
            if size < 1 and not np.nansum(column % 1):
                size = 1.0
            named = _UNIT_IN_NAME.fullmatch(variable.name)
            steps[variable.name] = Step(size, named[1] if named else "")
    return steps


def read_steps(cohort: Cohort, units: Units | None) -> dict[str, Step]:
    """The default steps, changed by entries such as {"age": "10 years"} or {"age": 10}."""
    steps = default_steps(cohort)
    for given, text in (units or {}).items():
        name = require(given, steps, "The model", "numeric predictor")
        match = _STEP.fullmatch(str(text).strip())
        size = parse_number(match[1]) if match else None
        if not match or not size or re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
            raise InputError(
                f"The step of {quote(name)} must be a number above zero with no thousands "
                f"separator, and then a unit if you like, such as '10 years', not {quote(text)}."
            )
        variable = cohort.variables[cohort.design.positions[name]]
        if size > _LONGEST_STEP_IN_RANGES * (variable.high - variable.low):
            raise InputError(
                f"A step of {size:g} is far wider than the range of {quote(name)}, "
                f"{variable.low:g} to {variable.high:g}. Give it in the column's own unit."
            )
        steps[name] = Step(size, match[2] or steps[name].unit)
    return steps


def odds_ratios(study: Study, fit: Fit, units: Units | None = None) -> Effects:
    """One odds ratio for each measurement and each level, whatever terms it enters by.

    A curved effect is taken from the lower quartile, and a product at the partner's typical value.
    """
    cohort, p = study.current, study.n_original
    contrasts, predictors = {}, {}
    for name, label, contrast in _contrasts(cohort, read_steps(cohort, units)):
        contrasts[label], predictors[label] = contrast, name
    labels, matrix = list(contrasts), np.array(list(contrasts.values()))
    updated = describe(fit.flat_coefficients @ matrix.T, labels).drop(columns="sd")

    history = historical_model(study, seed=fit.settings["seed"])
    original = matrix[:, :p]
    mean = original @ history.mean
    reach = ndtri(0.95) * np.sqrt(((original @ history.covariance) * original).sum(axis=1))
    old = pd.DataFrame({"mean": mean, "q05": mean - reach, "q95": mean + reach}, updated.index)
    return Effects(old[original.any(axis=1)], updated, predictors)


def _contrasts(cohort: Cohort, steps: dict[str, Step]) -> Iterator[tuple[str, str, Array]]:
    """Each column, label, and change in the terms; original predictors come first."""
    design, typical = cohort.design, typical_values(cohort)
    for name in dict.fromkeys(column for term in design.terms for column in term.columns):
        at = design.positions[name]
        variable = design.variables[at]
        terms = [term for term in design.terms if name in term.columns]
        mixed = " (others typical)" if any(len(term.columns) > 1 for term in terms) else ""

        def change(start: float, end: float, at: int = at) -> Array:
            pair = np.array([typical, typical])
            pair[:, at] = start, end
            before, after = design.matrix(pair)
            return after - before

        pairs: dict[str, tuple[float, float]]
        if variable.is_category:
            reference = variable.levels[0]
            pairs = {f"{v} vs {reference}": (0.0, k) for k, v in enumerate(variable.levels) if k}
        elif variable.binary:
            pairs = {f"{variable.high:g} vs {variable.low:g}": (variable.low, variable.high)}
        elif all(term.expression == ("column", name) for term in terms):
            pairs = {f"per {steps[name]}": (0.0, steps[name].size)}
        else:
            start = round_quantile(cohort.values[:, at], 0.25)
            end = start + steps[name].size
            # A step that crosses no cut-off, or leaves a term undefined, would show nothing.
            if not 0 < np.abs(change(start, end)).sum() < np.inf:
                start, end = variable.low, variable.high
            pairs = {f"{end:.10g} vs {Step(start, steps[name].unit)}": (start, end)}
        for words, (start, end) in pairs.items():
            yield name, f"{name}, {words}{mixed}", np.nan_to_num(change(start, end))
