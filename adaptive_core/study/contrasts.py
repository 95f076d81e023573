"""The effects that every page, table and command shows: one for each measurement and level."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core.design.matrix import Expression, Term
from adaptive_core.design.steps import Step, round_step, typed_step, unit_in
from adaptive_core.design.variables import Variable
from adaptive_core.families import Family
from adaptive_core.files.names import require
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study

Units = Mapping[str, str | float]

# An old coefficient whose whole interval is under this would be printed as 1.000.
_SMALLEST_PRINTED = 0.001
_CUT_OFFS = ("<", "<=", ">", ">=", "&")


@dataclass(frozen=True, eq=False)
class Contrast:
    """The `weights` of the terms in the coefficient for a `change` in a `predictor`.

    `key` is the term's name if there is just one, and `size` how many of its units the change is.
    A curved effect also has `halves`: the weights over the lower and upper half of its range.
    """

    predictor: str
    change: str
    key: str
    size: float
    weights: Array
    untested: bool
    halves: tuple[Array, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.predictor}, {self.change}{' (untested)' if self.untested else ''}"


@dataclass(frozen=True, eq=False)
class Contrasts:
    """A study's effects, as combinations of its `terms`."""

    each: tuple[Contrast, ...]
    terms: tuple[str, ...]
    family: type[Family]

    @property
    def labels(self) -> list[str]:
        return [contrast.label for contrast in self.each]

    @property
    def untested(self) -> list[str]:
        """The labels of the effects that no current patient bears on."""
        return [contrast.label for contrast in self.each if contrast.untested]

    @property
    def untested_keys(self) -> list[str]:
        return [contrast.key for contrast in self.each if contrast.untested]

    @cached_property
    def matrix(self) -> Array:
        """(effects, terms)"""
        return np.array([contrast.weights for contrast in self.each])

    @property
    def with_halves(self) -> Array:
        """`matrix`, followed by the halves of each curved effect in turn."""
        return np.vstack([self.matrix, *(half for each in self.each for half in each.halves)])

    def weights(self, terms: Sequence[str]) -> pd.DataFrame:
        """The columns of `matrix` for some of the terms, by label."""
        return pd.DataFrame(self.matrix[:, [self.terms.index(t) for t in terms]], self.labels)

    def of_model(self, model: HistoricalModel) -> pd.DataFrame:
        """Coefficients (`mean`, `q05`, `q95`) by label, for the effects that `model` has.

        A bare equation's limits are NaN.
        """
        original = self.weights(model.terms).to_numpy()
        mean = original @ model.mean
        reach = ndtri(0.95) * np.sqrt(((original @ model.covariance) * original).sum(1))
        reach *= 1 if model.has_uncertainty else np.nan
        columns = {"mean": mean, "q05": mean - reach, "q95": mean + reach}
        return pd.DataFrame(columns, pd.Index(self.labels, name="term"))[original.any(axis=1)]

    def of_truth(self, study: Study) -> dict[str, float] | None:
        """The true coefficients by label, if the data were simulated."""
        if not study.truth:
            return None
        values = self.matrix @ [study.truth.get(term, 0.0) for term in study.terms]
        return dict(zip(self.labels, values.tolist(), strict=True))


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


def default_steps(study: Study) -> dict[str, Step]:
    """For each measurement the paper's step, or else a round one."""
    cohort = study.current
    return {
        variable.name: _paper_step(study, variable.name) or round_step(variable.name, column)
        for variable, column in zip(cohort.variables, cohort.values.T, strict=True)
        if is_measurement(variable)
    }


def _paper_step(study: Study, term: str) -> Step | None:
    """None where the paper's ratio is not the whole effect, or would read 1.000."""
    tables = (old.table for old in study.histories if old.table and term in old.table.terms)
    step, model = study.paper_steps.get(term), next(tables, None)
    if step is None or model is None:
        return None
    at, original = model.terms.index(term), study.current.design.only(model.terms).terms
    is_whole = sum(each.columns == original[at].columns for each in original) == 1
    reach = abs(model.mean[at]) + ndtri(0.95) * model.standard_errors[at]
    if not is_whole or reach * step.size < _SMALLEST_PRINTED:
        return None
    is_plain = original[at].expression[0] == "column"
    return Step(step.size, step.unit or (unit_in(term) if is_plain else ""))


def typed_steps(study: Study, units: Units | None) -> dict[str, Step]:
    """The steps set by entries such as {"age": "10 years"} or {"age": 10}."""
    measured = {v.name: v for v in study.current.variables if is_measurement(v)}
    steps = {}
    for given, text in (units or {}).items():
        name = require(given, measured, "The model", "numeric predictor")
        unit = unit_in(name) or study.paper_steps.get(name, Step(1)).unit
        steps[name] = typed_step(text, measured[name], unit)
    return steps


def contrasts(study: Study, units: Units | None = None) -> Contrasts:
    """Each effect for the step in `units`, or else the paper's, or else a round one.

    A curved effect is taken from the lower quartile, and a product at the partner's typical value.
    """
    typed = typed_steps(study, units)
    steps, design, found = default_steps(study) | typed, study.current.design, []
    terms = [term for term in design.terms if term.name not in design.centre_terms]
    for name in dict.fromkeys(column for term in terms for column in term.columns):
        own = [term for term in terms if name in term.columns]
        printed = None if name in typed or len(own) > 1 else _paper_step(study, own[0].name)
        if all(term.expression[0] in _CUT_OFFS and len(term.columns) == 1 for term in own):
            found += [_of_term(study, term, "yes vs no", 1.0) for term in own]
        elif printed and own[0].expression[0] not in ("column", "level", ":"):
            found.append(_of_term(study, own[0], f"per {printed}", printed.size))
        else:
            found += _of_column(study, name, own, steps.get(name))
    found += _interactions(study, steps)
    distinct = {contrast.label: contrast for contrast in found}
    return Contrasts(tuple(distinct.values()), study.terms, type(study.current.family))


def _of_term(study: Study, term: Term, change: str, size: float) -> Contrast:
    weights = size * (np.array(study.terms) == term.name)
    return Contrast(term.name, change, term.name, size, weights, term.name in study.carried)


def _interactions(study: Study, steps: dict[str, Step]) -> Iterator[Contrast]:
    """A product of plain factors: how one's effect changes with the other."""

    def is_plain(factor: Expression) -> bool:
        return factor[0] in ("column", "level", *_CUT_OFFS)

    for term in study.current.design.terms:
        kind, *factors = term.expression
        if kind in (":", "*") and len(term.columns) > 1 and all(map(is_plain, factors)):
            each = [steps[f[1]] for f in factors if f[0] == "column" and f[1] in steps]
            per = f" per {' × '.join(map(str, each))}" if each else ""
            yield _of_term(study, term, f"interaction{per}", prod(step.size for step in each))


def _of_column(study: Study, name: str, terms: list[Term], step: Step | None) -> Iterator[Contrast]:
    cohort, typical = study.current, typical_values(study.current)
    at = cohort.design.positions[name]
    variable, column = cohort.variables[at], cohort.values[:, at]
    mixed = " (others typical)" if any(len(term.columns) > 1 for term in terms) else ""
    carried = np.isin(study.terms, study.carried)

    def change(start: float, end: float) -> Array:
        pair = np.array([typical, typical])
        pair[:, at] = start, end
        before, after = cohort.design.matrix(pair)
        return after - before

    def contrast(words: str, start: float, end: float, *halves: Array) -> Contrast:
        weights = np.nan_to_num(change(start, end))
        key, size = name, end - start
        if variable.is_category:
            key, size = f"{name}={variable.levels[int(end)]}", 1.0
        elif len(terms) == 1 and not mixed and weights.sum() > 0:
            key, size = terms[0].name, weights.sum()
        unseen = step is None and not np.isin([start, end], column).all()
        untested = bool(unseen or weights[carried].any())
        return Contrast(name, words + mixed, key, size, weights, untested, halves)

    if variable.is_category:
        for code, level in enumerate(variable.levels[1:], start=1):
            yield contrast(f"{level} vs {variable.levels[0]}", 0, code)
    elif step is None:
        yield contrast(f"{variable.high:g} vs {variable.low:g}", variable.low, variable.high)
    elif all(_is_linear(term.expression, name) for term in terms):
        yield contrast(f"per {step}", 0, step.size)
    else:
        low, start, middle, high = (round_quantile(column, p) for p in (0.05, 0.25, 0.5, 0.95))
        end = start + step.size
        # A step that crosses no bend, or leaves a term undefined, would show nothing.
        if not 0 < np.abs(change(start, end)).sum() < np.inf and variable.low < variable.high:
            start, end = variable.low, variable.high
        halves = [change(low, middle), change(middle, high)] if len(terms) > 1 else []
        words = f"{end:.10g} vs {Step(start, step.unit)}"
        yield contrast(words, start, end, *(half for half in halves if half.any()))


def _is_linear(expression: Expression, name: str) -> bool:
    """Whether this is the column itself, or its product with other plain columns and levels."""
    factors = expression[1:] if expression[0] in (":", "*") else [expression]
    return factors.count(("column", name)) == 1 and all(
        factor[0] in ("column", "level", "number") for factor in factors
    )
