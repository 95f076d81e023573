"""An old model known by its coefficients alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from adaptive_core.errors import InputError
from adaptive_core.files.names import INTERCEPT, ORIGIN, quote
from adaptive_core.files.papers.baselines import intercept_label
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import content_hash

# Printed covariances are rounded, so their halves may differ by this much as correlations.
_ASYMMETRY = 0.01
_SMALLEST_PIVOT = 1e-12
# A file's heading over the coefficients says which kind of model they are from.
_HEADINGS = {"hazard ratio": "log_hazard_ratio", "difference": "difference"}
# The prior SD of the effect of one SD of a points score.
_SCORE_SD = 2.5
# With no standard errors, the SD of an effect that no current patient tests, as a share of it.
UNTESTED_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class HistoricalModel:
    """An old model known by the mean and covariance of its coefficients, in natural units.

    Args:
        terms: The terms' names.
        mean: Their coefficients, such as log odds ratios.
        covariance: The covariance of those. Leave it out for a bare equation.
        intercept: The old intercept, if it is known.
        origin: Lets an exported model recognize the patients that it was fitted to.
        assumed: The terms whose correlations were taken from the current patients.
        name: What it is called beside other histories.
        has_size: False if `mean` holds points, which give the effects only up to a common factor.
        study_size: The patients and the events from which the covariance was worked out, if it was.
        effect: "odds ratio", "hazard ratio" or "difference", to refuse it for another outcome.
        horizon: For a time to event, when the intercept is the log of the cumulative hazard.
    Example:
        >>> old = ac.HistoricalModel(("age",), [0.05], [[0.0001]])
        >>> study = ac.load_study("current.csv", "died", historical_model=old)
    """

    terms: tuple[str, ...]
    mean: Array
    covariance: Array = field(default_factory=lambda: np.zeros(0))
    intercept: float | None = None
    origin: str = ""
    assumed: tuple[str, ...] = ()
    name: str = "the old model"
    has_size: bool = True
    study_size: tuple[int, int] | None = None
    effect: str = ""
    horizon: float | None = None

    def __post_init__(self) -> None:
        mean, covariance = np.asarray(self.mean, float), np.asarray(self.covariance, float)
        count = len(self.terms)
        covariance = covariance if covariance.size else np.zeros((count, count))
        if not count or mean.shape != (count,) or covariance.shape != (count, count):
            raise InputError("A historical model needs one mean and one covariance row a term.")
        object.__setattr__(self, "terms", tuple(self.terms))
        object.__setattr__(self, "mean", mean)
        if covariance.any() or not np.isfinite(mean).all():
            check_covariance(self.terms, mean, covariance)
        object.__setattr__(self, "covariance", (covariance + covariance.T) / 2)

    @property
    def has_uncertainty(self) -> bool:
        return bool(self.covariance.any())

    def as_prior(self, x: Array) -> tuple[Array, Array]:
        """m and S. A score's size is left open, given the current values `x` of its terms."""
        if self.has_size:
            return self.mean, self.covariance
        variance = _SCORE_SD**2 / (float(np.var(x @ self.mean)) or 1.0)
        return 0 * self.mean, variance * np.outer(self.mean, self.mean)

    def against(self, levels: Sequence[int]) -> "HistoricalModel":
        """With the first of these `levels` as their reference, and the old one in its place."""
        change = np.eye(len(self.terms))
        change[levels, levels[0]] = -1.0
        return replace(
            self,
            mean=change @ self.mean,
            covariance=change @ self.covariance @ change.T,
            intercept=None if self.intercept is None else self.intercept + self.mean[levels[0]],
        )

    def renamed(self, terms: Sequence[str]) -> "HistoricalModel":
        names = dict(zip(self.terms, terms, strict=True))
        return replace(self, terms=tuple(terms), assumed=tuple(names[old] for old in self.assumed))

    @property
    def standard_errors(self) -> Array:
        return np.sqrt(self.covariance.diagonal())

    @property
    def intercept_name(self) -> str:
        return INTERCEPT if self.horizon is None else intercept_label(self.horizon)

    def to_frame(self, references: Sequence[str] = ()) -> pd.DataFrame:
        """As a historical model file. `references` holds each term's reference level, or ""."""
        rows = [
            [term, mean, *row]
            for term, mean, row in zip(self.terms, self.mean, self.covariance, strict=True)
        ]
        heading = _HEADINGS.get(self.effect, "estimate" if self.has_uncertainty else "coefficient")
        frame = pd.DataFrame(
            rows, columns=["term", heading if self.has_size else "points", *self.terms]
        )
        frame = frame if self.has_uncertainty and self.has_size else frame.iloc[:, :2].copy()
        if any(references):
            frame.insert(2, "reference", list(references), allow_duplicates=True)
        if self.intercept is not None:
            frame.loc[len(frame)] = [
                self.intercept_name,
                self.intercept,
                *[np.nan] * (frame.shape[1] - 2),
            ]
        if self.origin:
            frame.insert(frame.shape[1], ORIGIN, [self.origin, *[None] * (len(frame) - 1)])
        return frame

    @cached_property
    def fingerprint(self) -> str:
        return content_hash(*(getattr(self, each.name) for each in fields(self)))


def check_covariance(terms: tuple[str, ...], mean: Array, covariance: Array) -> None:
    """Refuse a covariance that is not symmetric and positive definite, naming the term."""
    from scipy.linalg.lapack import dpotrf

    usable = np.isfinite(mean) & np.isfinite(covariance).all(axis=1) & (covariance.diagonal() > 0)
    if not usable.all():
        raise InputError(
            f"The historical term {quote(terms[usable.argmin()])} needs a finite estimate and a "
            "variance above zero; without one the covariance is not positive definite."
        )
    spread = np.sqrt(covariance.diagonal())
    correlation = covariance / spread / spread[:, None]
    asymmetry = np.abs(correlation - correlation.T)
    if asymmetry.max() > _ASYMMETRY:
        row, column = np.unravel_index(asymmetry.argmax(), asymmetry.shape)
        raise InputError(
            f"The historical covariance is not symmetric: its two entries for "
            f"{quote(terms[row])} and {quote(terms[column])} differ."
        )
    factor, failed_at = dpotrf((correlation + correlation.T) / 2)
    pivots = factor.diagonal() ** 2
    if failed_at or pivots.min() < _SMALLEST_PIVOT:
        first = failed_at - 1 if failed_at else int(pivots.argmin())
        partner = np.abs(correlation[first, :first]).argmax()
        raise InputError(
            f"The historical covariance is not positive definite: check the entries of "
            f"{quote(terms[first])}, above all the one with {quote(terms[partner])}."
        )
