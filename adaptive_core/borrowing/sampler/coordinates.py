"""Coordinates, starting points and step scales for the hyperparameters, from the pilot.

The data fix the product tau * lambda of a clear effect, so its lambda is made to follow tau and
phi. Under conflict they fix phi / eta, so eta is made to follow phi.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from adaptive_core.borrowing.priors.prior import ETA_SHAPE
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.pilot import TYPICAL_CENTRE_SD, Pilot
from adaptive_core.borrowing.sampler.scale_grid import ScaleMoments
from adaptive_core.borrowing.sampler.scale_shape import ScaleShape
from adaptive_core.numerics.types import Array

_LOG_ETA_VARIANCE = 0.49
_DOUBTFUL_LOG_ODDS, _NEGLIGIBLE_LOG_ODDS = 5.0, 15.0


@dataclass(frozen=True, eq=False)
class Coordinates:
    """`follows` goes into the Stan data. `means` and `variances` are rough, for each parameter."""

    follows: dict[str, Any]
    means: dict[str, Array]
    variances: dict[str, Array]
    shape: ScaleShape
    pilot: Pilot

    @property
    def inverse_metric(self) -> Array:
        return np.concatenate(list(self.variances.values()))

    def start(self, chain: int, chains: int, rng: np.random.Generator) -> dict[str, Array]:
        """A dispersed starting point. Chains take the two ends of phi in turn.

        If a rival mode may matter the first starts there, so that R-hat shows if it is cut off.
        """
        point: dict[str, Array] = {
            name: mean + np.sqrt(self.variances[name]) * rng.uniform(-1, 1, mean.shape)
            for name, mean in self.means.items()
        }
        if point["logit_phi"].size:
            # Each history's ends alternate at their own pace, so the chains try their pairings.
            point["logit_phi"][:] = [
                phi.ends[chain >> at % 2 & 1] for at, phi in enumerate(self.pilot.phis)
            ]
        if point["logit_phi"].size and point["u_eta"].size:
            log_phi = -np.logaddexp(0, -point["logit_phi"])
            log_eta = np.maximum(log_phi - np.log(self.pilot.trust), 0)
            point["u_eta"] = log_eta - self.follows["eta_follows_phi"] * log_phi
        rival, doubt = self.pilot.rival, _DOUBTFUL_LOG_ODDS if chains > 1 else 0
        if rival is not None and rival.log_odds > (doubt if chain else -doubt):
            point |= self._centre_of(rival.scales, has_phi=bool(point["logit_phi"].size))
        return point

    def _centre_of(self, scales: ScaleMoments, *, has_phi: bool) -> dict[str, Array]:
        """The point with these scales, a typical phi and eta = 1."""
        follows, phi = self.follows, self.pilot.typical_phi
        log_phi, log_not_phi = (np.log(phi), np.log1p(-phi)) if has_phi else (0 * phi, 0 * phi)
        log_doubt = log_not_phi.sum()
        slope = scales.slope - follows["lambda_follows_tau"]
        log_lambda = scales.intercept + slope * scales.tau_mean
        own = log_lambda - follows["lambda_follows_phi"] * log_doubt
        return {
            # Where there is a rival, the shape is straight.
            "u_lambda": (own - self.shape.centre) / self.shape.weights.sum(axis=1),
            "u_tau": np.array([scales.tau_mean - follows["tau_follows_phi"] * log_doubt]),
            "logit_phi": (log_phi - log_not_phi)[: None if has_phi else 0],
            "u_eta": -follows["eta_follows_phi"] * log_phi,
        }


def choose_coordinates(pilot: Pilot, model: Model) -> Coordinates:
    structure, prior, rows = model.structure, model.prior, model.problem.rows
    scales, K, phi = pilot.scales, len(structure.pull_weights), pilot.typical_phi
    released = structure.released.sum(axis=0) / max(len(phi), 1)
    local, tilde = slice(structure.n_local), slice(K - structure.n_tilde, K)
    phis, etas = (slice(None if has else 0) for has in (prior.samples_phi, prior.kind.has_eta))
    lambda_follows_phi = -0.5 * scales.slope * released
    # Coefficients between noise and signal are those that inform tau.
    informs_tau = -scales.slope * (1 + scales.slope)
    tau_follows_phi = (
        0.5 * (informs_tau @ released) * min(scales.tau_variance, 1 / (informs_tau.sum() + 0.5))
    )
    log_doubt = np.log1p(-phi[phis]).sum()
    log_eta = np.log(np.maximum(phi / pilot.trust, 1))
    # Far above its prior's mode, eta is held by the conflict alone.
    eta_prior_information = ETA_SHAPE * np.exp(-log_eta * [each.is_held for each in pilot.phis])
    conflict_information = pilot.trust_information * (pilot.trust < 0.1) * prior.kind.has_eta
    centre = (scales.intercept - lambda_follows_phi * log_doubt)[local]
    spread = np.sqrt(scales.variance[local])
    # A shape that suits one mode would wall the other off.
    has_two_modes = pilot.rival and pilot.rival.log_odds > -_NEGLIGIBLE_LOG_ODDS
    if pilot.is_weakened or has_two_modes or not structure.n_local:
        shape = ScaleShape.straight(centre, spread)
    else:
        shape = ScaleShape.matching(centre, spread, scales.shapes)
    moments: dict[str, tuple[Array, Array | float]] = {
        "z_intercept": (np.zeros(len(pilot.quadratic.intercept_centre)), 1.0),
        "z": (np.zeros(K), 1.0),
        "u_lambda": (np.zeros(structure.n_local), 1.0),
        "u_tau": (np.array([scales.tau_mean - tau_follows_phi * log_doubt]), scales.tau_variance),
        "logit_phi": (0 * phi[phis], np.array([each.variance for each in pilot.phis])[phis]),
        "u_eta": (log_eta[etas], _LOG_ETA_VARIANCE),
        "u_tilde": (np.log(np.hypot(1.5, pilot.slopes[tilde] / structure.c_tilde)), 1.0),
        "log_centre_sd": (np.log([TYPICAL_CENTRE_SD] * int(structure.is_centre.any())), 0.5),
        "log_sigma": (np.log(rows.likely_sigmas), 0.5 / max(model.problem.n - K / 2, 5)),
    }
    follows = {
        "lambda_follows_tau": scales.slope[local],
        "lambda_follows_phi": lambda_follows_phi[local],
        "tilde_follows_phi": -0.5 * scales.slope[tilde],
        "tau_follows_phi": tau_follows_phi,
        "eta_follows_phi": conflict_information / (conflict_information + eta_prior_information),
    }
    return Coordinates(
        follows,
        {name: mean for name, (mean, _) in moments.items()},
        {name: np.broadcast_to(variance, mean.shape) for name, (mean, variance) in moments.items()},
        shape,
        pilot,
    )
