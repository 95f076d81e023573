"""A regression of any family under normal priors, with its leave-one-out score in closed form."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from adaptive_core.families.newton import Mode
from adaptive_core.numerics.types import Array, IntArray

if TYPE_CHECKING:
    from adaptive_core.families.family import Family

_FLAT = 1e-4
_LEAST_LEFT = 1e-9


class Regression(NamedTuple):
    """In natural units. `covariance` is that of the slopes."""

    intercept: float
    slopes: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class Standardized:
    """A family's rows, with the columns and the offset centred and the columns scaled."""

    rows: "Family"
    design: Array
    offsets: Array
    centre: Array
    spread: Array
    shift: float
    patients: int

    @staticmethod
    def of(family: "Family", x: Array, offset: Array | float = 0.0) -> "Standardized":
        centre, shift = x.mean(axis=0), float(np.mean(offset))
        spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
        rows, design = family.laid_out((x - centre) / spread)
        offsets = np.broadcast_to(offset - shift, len(x))[rows.patients] / rows.unit
        return Standardized(rows, design, offsets, centre, spread, shift, len(x))

    def mode(self, prior_sd: Array | float, **options: Any) -> Mode:
        """Each slope has a normal prior with this SD for one SD of its column."""
        steps = np.multiply(self.rows.intercept_scales[1:], np.pi / 3**0.5)
        sds = np.r_[_FLAT**-0.5, steps, prior_sd * np.ones(len(self.spread))]
        return self.rows.mode(self.design, prior_precision=sds**-2, offset=self.offsets, **options)

    def in_natural_units(self, found: Mode) -> Regression:
        k, spread = len(self.rows.intercept_scales), self.spread / self.rows.unit
        slopes, covariance = found.coefficients[k:] / spread, found.covariance[k:, k:]
        intercept = self.rows.intercept(found.coefficients[:k]) - self.centre @ slopes - self.shift
        return Regression(float(intercept), slopes, covariance / np.outer(spread, spread))

    def left_out_log_likelihood(self, found: Mode) -> float:
        """The sum of each patient's, after one Newton step to the fit without their rows."""
        linear = self.design @ found.coefficients + self.offsets
        gradient, curvature = map(self._by_patient, self.rows.slopes(linear))
        spread = self._by_patient(self.design @ found.covariance)
        covariance = spread @ self._by_patient(self.design).swapaxes(1, 2)
        left = (1 + _LEAST_LEFT) * np.eye(gradient.shape[1]) - covariance * curvature[:, None]
        moves = np.linalg.solve(left, covariance @ gradient[..., None])[..., 0]
        return float(self.rows.log_likelihood(linear - moves[self._places]).sum())

    @cached_property
    def _places(self) -> tuple[IntArray, IntArray]:
        """Each row's patient, and its place among that patient's rows."""
        owner = np.arange(self.patients)[self.rows.patients]
        order, place = np.argsort(owner, kind="stable"), np.empty_like(owner)
        place[order] = np.arange(len(owner)) - np.searchsorted(owner[order], owner[order])
        return owner, place

    def _by_patient(self, values: Array) -> Array:
        """(patients, places, ...), with zeros where a patient has no more rows."""
        padded = np.zeros((self.patients, self._places[1].max() + 1, *values.shape[1:]))
        padded[self._places] = values
        return padded
