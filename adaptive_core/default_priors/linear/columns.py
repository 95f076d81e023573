"""The standardized columns that a comparison of models works on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from adaptive_core.default_priors.linear.least_squares import triangle_of
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort

MAX_TERMS = 300
# Shares of a column's length: less than this is left by rounding alone.
_DEPENDENT = 1e-7


def standardize(values: Array) -> tuple[Array, Array, Array]:
    """Columns of mean 0 and variance 1, then their means and SDs. A constant column becomes 0."""
    mean = values.mean(axis=0)
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    return (values - mean) / spread, mean, spread


def first_dependent(triangle: Array, n: int) -> int | None:
    """In the QR factor of standardized columns, the first that those before it determine."""
    dependent = np.flatnonzero(np.abs(np.diag(triangle)) < _DEPENDENT * np.sqrt(n))
    return int(dependent[0]) if len(dependent) else None


def check_width(n_terms: int) -> None:
    if n_terms > MAX_TERMS:
        raise InputError(
            f"A linear model takes at most {MAX_TERMS} terms, and this one has {n_terms:,}. "
            "Leave some columns out."
        )


def outcome_notes(cohort: Cohort) -> list[str]:
    if len(np.unique(cohort.y)) > 2:
        return []
    return [
        f"{cohort.outcome!r} has just two values, but this is a linear model with normal noise. "
        "For a yes/no outcome, use Choose predictors (the select command)."
    ]


def predictors_of(cohort: Cohort) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cohort.design.groups))


def named_predictors(cohort: Cohort, names: str | Sequence[str]) -> tuple[str, ...]:
    """`names` once each, in the table's order."""
    wanted, known = [names] if isinstance(names, str) else list(names), predictors_of(cohort)
    for name in wanted:
        if name not in known:
            what = "the outcome" if name == cohort.outcome else "not among the predictors"
            raise InputError(f"{name!r} is {what}. Choose from: {', '.join(known)}.")
    return tuple(name for name in known if name in wanted)


@dataclass(frozen=True, eq=False)
class FullModel:
    """`columns` holds ones, each predictor's terms in turn, and last the outcome."""

    columns: Array
    predictors: tuple[str, ...]
    widths: tuple[int, ...]
    notes: tuple[str, ...]

    @property
    def n(self) -> int:
        return len(self.columns)

    @property
    def size(self) -> int:
        """The number of coefficients in the full model, with the intercept."""
        return self.columns.shape[1] - 1

    @cached_property
    def triangle(self) -> Array:
        return triangle_of(self.columns)

    def positions(self, predictors: Sequence[str]) -> list[int]:
        """Where the model of `predictors` has its columns, starting with the intercept."""
        owners = np.repeat(np.array(self.predictors, dtype=object), self.widths)
        return [0, *(index + 1 for index, owner in enumerate(owners) if owner in predictors)]


def design_of(cohort: Cohort, predictors: Sequence[str]) -> FullModel:
    """The complete rows of `predictors`, once it is sure that their full model can be fitted."""
    groups = np.array(cohort.design.groups, dtype=object)
    blocks = [np.flatnonzero(groups == name) for name in predictors]
    chosen = np.concatenate(blocks)
    check_width(len(chosen))
    x = cohort.matrix[:, chosen]
    complete = ~np.isnan(x).any(axis=1)
    n, needed = int(complete.sum()), len(chosen) + 2
    if n < needed:
        raise InputError(
            f"Comparing models of up to {len(chosen)} terms needs at least {needed} complete "
            f"rows, and there are {n}. Choose fewer predictors."
        )
    values = standardize(np.column_stack([x[complete], cohort.y[complete]]))[0]
    notes = outcome_notes(cohort)
    if cohort.has_gaps:
        notes.append(
            f"Bayes factors use no imputations. Every model uses the same {n:,} complete rows, "
            f"of {len(x):,}: those with no gap in the predictors compared."
        )
    columns, widths = np.column_stack([np.ones(n), values]), tuple(map(len, blocks))
    design = FullModel(columns, tuple(predictors), widths, tuple(notes))
    dependent = first_dependent(design.triangle, n)
    if dependent == design.size:
        raise InputError(
            f"The predictors fit {cohort.outcome!r} exactly, so there is no noise to judge a "
            "model by. Leave out any predictor that was computed from the outcome."
        )
    if dependent is not None:
        raise InputError(
            f"{cohort.terms[chosen[dependent - 1]]!r} is constant or a combination of the other "
            f"predictors in the {n:,} complete rows. Leave one of them out."
        )
    return design
