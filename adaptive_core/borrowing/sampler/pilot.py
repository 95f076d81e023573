"""A rough Gaussian posterior, from which the Stan program gets its coordinates.

Expectation propagation, at one typical value of phi. Nothing here changes the posterior that is
sampled; it only decides how fast NUTS explores it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from adaptive_core import progress
from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import PhiRange, Tilt, phi_range
from adaptive_core.borrowing.priors.prior import ETA_SHAPE, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.scale_grid import ScaleGrid, ScaleMoments
from adaptive_core.numerics.logistic import fit_logistic
from adaptive_core.numerics.types import Array

_ROUNDS = 8
_DAMPING = 0.6
_CONFLICT = 0.05
_LOG_MODE_WIDTH = 0.7
_LOG_TRUST = np.linspace(-16, 1, 35)


@dataclass(frozen=True, eq=False)
class Quadratic:
    """The log likelihood is about g'b - b'Jb / 2 in the slopes b.

    Once `x_centre @ b` is added to them, the intercepts are independent of the slopes, with mean
    `intercept_centre` and covariance root `intercept_root`. The marginal terms describe each slope
    with the others integrated out. The fields carry the Stan program's names.
    """

    J: Array
    g: Array
    marginal_precision: Array
    marginal_linear: Array
    intercept_centre: Array
    intercept_root: Array
    x_centre: Array


@dataclass(frozen=True, eq=False)
class Rival:
    """The other way out of a conflict: keep trusting the history, but shrink its terms to zero.

    `log_odds` compares that with doubting the history. The two can be separate modes.
    """

    log_odds: float
    scales: ScaleMoments


@dataclass(frozen=True, eq=False)
class Pilot:
    """`trust` is the phi / eta that the data ask for, and `trust_information` how firmly."""

    quadratic: Quadratic
    slopes: Array
    scales: ScaleMoments
    phi: PhiRange
    trust: float
    trust_information: float
    rival: Rival | None
    is_weakened: bool = False

    def weakened(self, share: float) -> "Pilot":
        """As if the data held only `share` of their information on the slopes."""
        names = ("J", "g", "marginal_precision", "marginal_linear")
        quadratic = {name: share * getattr(self.quadratic, name) for name in names}
        scales = {name: share * getattr(self.scales, name) for name in ("slope", "intercept")}
        return replace(
            self,
            quadratic=replace(self.quadratic, **quadratic),
            scales=replace(self.scales, **scales),
            is_weakened=share < 1,
        )


def find_pilot(problem: Problem, structure: Structure, prior: Prior, tilt: Tilt | None) -> Pilot:
    first, slopes = slice(problem.n_intercepts), slice(problem.n_intercepts, None)
    mean, covariance = problem.ridge_fit.coefficients, problem.ridge_fit.covariance
    trust, trust_information = _trust(structure, mean[slopes], covariance[slopes, slopes])
    phi = phi_range(prior, tilt, trust)

    grid = _scale_grid(structure, prior, phi.typical, min(phi.typical, trust))

    site_h, site_g = problem.ridge_precision, np.zeros(problem.K)
    for round_number in range(_ROUNDS):
        progress.report()
        information, linear = _expected_quadratic(problem, mean, covariance * min(round_number, 1))
        precision = information + np.diag(np.concatenate([problem.intercept_precision, site_h]))
        covariance = np.linalg.inv(precision)
        shift = np.concatenate([np.zeros(problem.n_intercepts), site_g])
        solved = covariance @ (linear + shift)
        variance = np.diag(covariance)[slopes]
        h = np.maximum(1 / variance - site_h, 0)
        g = np.where(h > 0, solved[slopes] / variance - site_g, 0)
        matched_mean, matched_variance = grid.coefficient_moments(h, g)
        matched_h = np.clip(1 / matched_variance - h, 0.1 * problem.ridge_precision, 1e10)
        site_h = site_h ** (1 - _DAMPING) * matched_h**_DAMPING
        matched_mean = _DAMPING * matched_mean + (1 - _DAMPING) * solved[slopes]
        site_g = matched_mean * (h + site_h) - g
        mean = mean + _bounded_step(problem, solved - mean)

    intercepts = np.linalg.inv(information[first, first] + np.diag(problem.intercept_precision))
    x_centre = intercepts @ information[first, slopes]
    J = information[slopes, slopes] - information[slopes, first] @ x_centre
    quadratic = Quadratic(
        J=(J + J.T) / 2,
        g=linear[slopes] - x_centre.T @ linear[first],
        marginal_precision=h,
        marginal_linear=g,
        intercept_centre=intercepts @ linear[first],
        intercept_root=np.linalg.cholesky(intercepts),
        x_centre=x_centre,
    )
    rival = None
    if trust < _CONFLICT * phi.typical:
        trusting = _scale_grid(structure, prior, phi.typical, phi.typical)
        log_odds = trusting.log_evidence(h, g) - grid.log_evidence(h, g) - phi.log_trust_density
        there, here = trusting.coefficient_moments(h, g)[0], mean[slopes]
        log_odds += _misfit(problem, quadratic, there) - _misfit(problem, quadratic, here)
        rival = Rival(log_odds - _LOG_MODE_WIDTH, trusting.scale_moments(h, g))
    scales = grid.scale_moments(h, g)
    return Pilot(quadratic, mean[slopes], scales, phi, trust, trust_information, rival)


def _misfit(problem: Problem, quadratic: Quadratic, slopes: Array) -> float:
    """The exact log likelihood at `slopes`, with the intercepts refitted, less the quadratic."""
    refit = fit_logistic(
        problem.design[:, : problem.n_intercepts],
        problem.y,
        prior_precision=problem.intercept_precision,
        offset=problem.x @ slopes,
    )
    return refit.log_likelihood - float(slopes @ (quadratic.g - 0.5 * quadratic.J @ slopes))


def _scale_grid(structure: Structure, prior: Prior, phi: float, trust: float) -> ScaleGrid:
    """The history is taken to be N(m, diag(S) / trust)."""
    added = (0, len(structure.c) - len(structure.m))
    history_h = trust / np.diag(structure.S)
    c = structure.c / np.sqrt(np.maximum(1 - phi * structure.released, 1e-12))
    return ScaleGrid(c, prior, np.pad(history_h, added), np.pad(history_h * structure.m, added))


def _expected_quadratic(problem: Problem, mean: Array, covariance: Array) -> tuple[Array, Array]:
    """The likelihood's information and linear term, averaged over N(mean, covariance)."""
    design = problem.design
    spread = np.einsum("ij,ij->i", design @ covariance, design)
    flattening = 1 / np.sqrt(1 + np.pi / 8 * spread)
    risk = expit(flattening * (design @ mean))
    weighted = design * np.sqrt(flattening * risk * (1 - risk))[:, None]
    information = weighted.T @ weighted
    return information, information @ mean + design.T @ (problem.y - risk)


def _bounded_step(problem: Problem, step: Array) -> Array:
    """Newton's step overshoots when it moves the log odds by much more than 1."""
    size = np.linalg.norm(problem.design @ step) / np.sqrt(max(problem.n, 1))
    return step / max(1.0, float(size))


def _trust(structure: Structure, slopes: Array, covariance: Array) -> tuple[float, float]:
    """The most plausible phi / eta under a flat prior on phi, and the information on its log."""
    whiten = np.linalg.inv(np.linalg.cholesky(structure.S))
    projection = whiten @ structure.A
    noise, axes = np.linalg.eigh(projection @ covariance @ projection.T)
    gap = axes.T @ (projection @ slopes - whiten @ structure.m)
    spread = np.exp(-_LOG_TRUST)[:, None]
    fit = -0.5 * (np.log(noise + spread) + gap**2 / (noise + spread)).sum(axis=1)
    best = int(np.argmax(fit + np.minimum(_LOG_TRUST, -ETA_SHAPE * _LOG_TRUST)))
    information = 0.5 * np.sum((spread[best] / (noise + spread[best])) ** 2)
    return float(np.exp(_LOG_TRUST[best])), float(information)
