"""True models to simulate patients from: the paper's ten, ours with drift, and the user's own."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from adaptive_core.errors import InputError
from adaptive_core.files.names import quote
from adaptive_core.numerics.types import Array

MAX_PREDICTORS = 200
_LARGEST_EFFECT = 20.0
_LONGEST_NAME = 40


@dataclass(frozen=True, eq=False)
class Patients:
    """Simulated rows, with the true risk that each outcome was drawn from."""

    x: Array
    y: Array
    risk: Array

    @staticmethod
    def of(x: Array, log_odds: Array, noise: Array) -> "Patients":
        """`noise` is standard normal, and decides who has the event."""
        risk = expit(log_odds)
        return Patients(x, (ndtr(noise) < risk).astype(float), risk)


@dataclass(frozen=True)
class Scenario:
    """The true log odds ratios of the current era, and how the historical era differs.

    Args:
        name: What the results call it.
        original: The coefficients of the predictors that both eras have.
        added: Those of the new ones.
        correlation: Between every pair of the standard normal predictors.
        drift: Added to the original coefficients in the historical era; one number, or one each.
        historical_intercept: In log odds.
        current_intercept: In log odds.
        binary: Whether the first half of each group of predictors is replaced by its sign.
    Example:
        >>> ac.simulate("runs/mine", ac.Scenario("drifted", (1, 0.5), (0.5,), drift=-0.5))
    """

    name: str
    original: tuple[float, ...]
    added: tuple[float, ...] = ()
    correlation: float = 0.2
    drift: float | tuple[float, ...] = 0.0
    historical_intercept: float = -1.0
    current_intercept: float = -2.0
    binary: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not 0 < len(self.name.strip()) <= _LONGEST_NAME:
            raise InputError(f"A scenario needs a name of 1 to {_LONGEST_NAME} characters.")
        original, added = _effects("original", self.original), _effects("added", self.added)
        drift = _effects("drift", self.drift)
        if not original:
            raise InputError("A scenario needs at least one original coefficient.")
        if len(original) + len(added) > MAX_PREDICTORS:
            raise InputError(f"A scenario may have at most {MAX_PREDICTORS} predictors.")
        if len(drift) not in (1, len(original)):
            raise InputError(
                f"drift needs one number, or one for each of the {len(original)} original "
                f"coefficients, not {len(drift)}."
            )
        lowest = -1 / max(len(original) + len(added) - 1, 1)
        if not isinstance(self.correlation, Real) or not lowest < self.correlation < 1:
            raise InputError(
                f"With these predictors the correlation must lie between {lowest:.3g} and 1, "
                f"not {self.correlation!r}."
            )
        checked = {
            "original": original,
            "added": added,
            "drift": drift * len(original) if len(drift) == 1 else drift,
            "correlation": float(self.correlation),
            "historical_intercept": _effect("historical_intercept", self.historical_intercept),
            "current_intercept": _effect("current_intercept", self.current_intercept),
            "binary": bool(self.binary),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def truth(self) -> Array:
        return np.array([*self.original, *self.added])

    def current(self, count: int, rng: np.random.Generator) -> Patients:
        return self._patients(count, self.current_intercept, self.truth, rng)

    def historical(self, count: int, rng: np.random.Generator) -> Patients:
        """The added predictors act on these patients too, but were not recorded."""
        effects = np.concatenate([np.add(self.original, self.drift), self.added])
        full = self._patients(count, self.historical_intercept, effects, rng)
        return Patients(full.x[:, : len(self.original)], full.y, full.risk)

    def _patients(
        self, count: int, intercept: float, effects: Array, rng: np.random.Generator
    ) -> Patients:
        p, q = len(self.original), len(self.added)
        correlations = np.where(np.eye(p + q), 1.0, self.correlation)
        x, noise = correlated_normals(count, correlations, rng)
        if self.binary:
            signed = np.r_[: math.ceil(p / 2), p : p + math.ceil(q / 2)]
            x[:, signed] = np.sign(x[:, signed])
        return Patients.of(x, intercept + x @ effects, noise)


def correlated_normals(
    count: int, correlations: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Predictors and independent noise. Drawn row by row, so a larger sample extends a smaller."""
    normals = rng.standard_normal((count, len(correlations) + 1))
    return normals[:, 1:] @ np.linalg.cholesky(correlations).T, normals[:, 0]


def _effect(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not abs(float(value)) <= _LARGEST_EFFECT:
        raise InputError(
            f"{name} takes log odds from {-_LARGEST_EFFECT:g} to {_LARGEST_EFFECT:g}, "
            f"not {quote(str(value))}."
        )
    return float(value)


def _effects(name: str, values: Any) -> tuple[float, ...]:
    is_many = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(_effect(name, value) for value in (values if is_many else [values]))


PAPER_SCENARIOS = {
    scenario.name: scenario
    for scenario in [
        Scenario("b1", (0.5,) * 4, (0.5, 0.5)),
        Scenario("b2", (1, 0.5, 0, 0), (0.5, 1)),
        Scenario("b3", (1, -0.5, 0, 0), (-0.5, -1)),
        Scenario("b4", (0.5, 0.5, 0, 0), (1, 1)),
        Scenario("b5", (0.5, 0.5, 0, 0), (-1, -1)),
        Scenario("b6", (0.5,) * 4 + (0.25,) * 7, (2, 1, 1) + (0,) * 8),
        Scenario("b7", (0.2,) * 5, (0.2,) * 20),
        Scenario("b8", (0.2,) * 20, (0.2,) * 5),
        Scenario("b9", (1, 1, 1, 0, 0), (0.5,) * 10 + (0,) * 35),
        Scenario("b10", (1, 1, 1, 0, 0), (0.25,) * 20 + (0,) * 75),
    ]
}
# Each is b1 with a history that is out of date: all effects a little, one a lot, or all reversed.
DRIFT_SCENARIOS = {
    name: replace(PAPER_SCENARIOS["b1"], name=name, drift=drift)
    for name, drift in {
        "drift-all": (0.15, -0.15, 0.15, -0.15),
        "drift-one": (1.0, 0.0, 0.0, 0.0),
        "drift-reversed": (-1.0,) * 4,
    }.items()
}
NAMED_SCENARIOS = PAPER_SCENARIOS | DRIFT_SCENARIOS
PAPER_N_HIST = (100, 400, 1600)
PAPER_N_CURR = (100, 200)
