"""The prior of phi, and tilts of it that steer a sampler."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, gammaln, logsumexp, ndtr, ndtri, softmax

from adaptive_core.borrowing.priors.prior import ETA_SHAPE, Prior
from adaptive_core.numerics.types import Array

LOGIT_GRID = np.linspace(-20, 12, 1601)
PHI_GRID = expit(LOGIT_GRID)
# Nats of prior density beyond which no conflict could make a small phi plausible.
_OUT_OF_REACH = 200
FLAT_PHI = {"phi_mean": 0.5, "phi_sd": 1e4}


def log_jacobian(logit_phi: Array) -> Array:
    """What turns a log density of phi into one of logit(phi)."""
    return -np.logaddexp(0, logit_phi) - np.logaddexp(0, -logit_phi)


def _mass_below(mean: float, sd: float) -> tuple[float, float]:
    """The untruncated normal's mass below 0 and below 1."""
    return float(ndtr(-mean / sd)), float(ndtr((1 - mean) / sd))


def log_phi_density(phi: Array, mean: float, sd: float) -> Array:
    """The log density of a normal truncated to [0, 1]."""
    low, high = _mass_below(mean, sd)
    return -0.5 * ((phi - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi) * (high - low))


def prior_outline(mean: float, sd: float) -> Array:
    """The density from 0 to 1 as a share of its peak. A fixed phi is a spike."""
    return np.exp(-0.5 * ((np.linspace(0, 1, 81) - mean) / max(sd, 0.006)) ** 2)


def draw_phi(mean: float, sd: float, size: tuple[int, int], rng: np.random.Generator) -> Array:
    if sd == 0:
        return np.full(size, mean)
    return np.clip(mean + sd * ndtri(rng.uniform(*_mass_below(mean, sd), size)), 0, 1)


@dataclass(frozen=True, eq=False)
class Tilt:
    """A term added to the log density: piecewise linear in one `history`'s logit(phi)."""

    knots: Array
    values: Array
    outer_slopes: tuple[float, float] = (0.0, 0.0)
    history: int = 0

    @staticmethod
    def window(centre: float, sd: float, history: int = 0) -> "Tilt":
        """With a flat prior on phi, about a normal prior on logit(phi)."""
        knots = centre + sd * np.linspace(-4, 4, 17)
        values = -0.5 * ((knots - centre) / sd) ** 2 - log_jacobian(knots)
        return Tilt(knots, values, (20 / sd, -20 / sd), history)

    @property
    def is_window(self) -> bool:
        return self.outer_slopes != (0.0, 0.0)

    def __call__(self, logit_phi: Array) -> Array:
        """The histories are on the last axis."""
        (below, above), logit_phi = self.outer_slopes, logit_phi[..., self.history]
        return (
            np.interp(logit_phi, self.knots, self.values)
            + below * np.minimum(logit_phi - self.knots[0], 0)
            + above * np.maximum(logit_phi - self.knots[-1], 0)
        )

    def stan_data(self) -> dict[str, object]:
        """The same function, up to a constant, as a slope and a sum of absolute values."""
        below, above = self.outer_slopes
        slopes = np.concatenate([[below], np.diff(self.values) / np.diff(self.knots), [above]])
        return {
            "n_knots": len(self.knots),
            "tilted": self.history + 1,
            "tilt_knots": self.knots,
            "tilt_weights": np.diff(slopes) / 2,
            "tilt_slope": (below + above) / 2,
        }


@dataclass(frozen=True)
class PhiRange:
    """Where phi may be: a typical value, and on the logit scale two ends and a variance."""

    typical: float
    # The log prior density of log(phi / eta) at the trust that the data ask for.
    log_trust_density: float
    ends: tuple[float, float] = (0.0, 0.0)
    variance: float = 1.0
    # Whether phi is held up against a conflict, which eta must then absorb.
    is_held: bool = True


def _log_eta_density(eta: Array) -> Array:
    """The log prior density of log(eta)."""
    return ETA_SHAPE * (np.log(ETA_SHAPE / eta) - 1 / eta) - gammaln(ETA_SHAPE)


def phi_range(prior: Prior, tilt: Tilt | None, trust: float, evidence: Array) -> PhiRange:
    """From phi's prior, and the `trust` that the data ask for by their `evidence` on the grid."""
    if not prior.samples_phi:
        fixed = prior.phi_mean
        return PhiRange(fixed, float(_log_eta_density(np.array(max(fixed, 1e-9) / trust))))
    log_density = log_phi_density(PHI_GRID, prior.phi_mean, prior.phi_sd)
    in_logit = log_density + log_jacobian(LOGIT_GRID)
    is_window = tilt is not None and tilt.is_window
    if tilt and is_window:
        in_logit += replace(tilt, history=0)(LOGIT_GRID[:, None])
    # Without eta, phi alone must absorb a conflict, unless a tilt has levelled the evidence.
    weights = softmax(in_logit + evidence * (not prior.kind.has_eta and (is_window or not tilt)))
    low, middle, high = np.interp([0.1, 0.5, 0.9], np.cumsum(weights), LOGIT_GRID)
    variance = max(float(weights @ (LOGIT_GRID - weights @ LOGIT_GRID) ** 2), 1e-4)
    if not is_window and log_density.max() - log_density[0] < _OUT_OF_REACH:
        # A conflict may put a second mode here, and a chain must start in it to reveal it.
        low = min(low, np.log(min(trust, 0.02)))
    return PhiRange(
        float(expit(middle)),
        float(logsumexp(_log_eta_density(PHI_GRID / trust), b=weights)),
        (float(high), float(low)),
        variance,
        tilt is not None or prior.phi_sd < 0.3,
    )
