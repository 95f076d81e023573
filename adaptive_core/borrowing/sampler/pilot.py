"""A rough Gaussian posterior, from which the Stan program gets its coordinates.

Expectation propagation, at one typical value of phi. Nothing here changes the posterior that is
sampled; it only decides how fast NUTS explores it.
"""

from dataclasses import dataclass, replace

import numpy as np

from adaptive_core import progress
from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import PHI_GRID, PhiRange, Tilt, phi_range
from adaptive_core.borrowing.priors.prior import ETA_SHAPE
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.scale_grid import ScaleGrid, ScaleMoments
from adaptive_core.families import Family
from adaptive_core.numerics.types import Array

TYPICAL_CENTRE_SD = 0.3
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
    """`trust` is each phi / eta that the data ask for, and `trust_information` how firmly."""

    quadratic: Quadratic
    slopes: Array
    scales: ScaleMoments
    phis: list[PhiRange]
    trust: Array
    trust_information: Array
    rival: Rival | None
    is_weakened: bool = False

    @property
    def typical_phi(self) -> Array:
        return np.array([phi.typical for phi in self.phis])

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


def find_pilot(model: Model, tilt: Tilt | None) -> Pilot:
    problem, structure = model.problem, model.structure
    first, slopes = slice(problem.n_intercepts), slice(problem.n_intercepts, None)
    mean, covariance = problem.ridge_fit.coefficients, problem.ridge_fit.covariance
    count = len(structure.histories)
    phis, trust, trust_information = [], np.empty(count), np.empty(count)
    for at in range(count):
        trust[at], trust_information[at], evidence = _trust(
            structure, at, mean[slopes], covariance[slopes, slopes]
        )
        own_tilt = tilt if tilt and tilt.history == at else None
        phis.append(phi_range(model.prior, own_tilt, trust[at], evidence))
    phi = np.array([each.typical for each in phis])
    believed = np.minimum(phi, trust) if structure.kind.has_eta else phi
    grid = _scale_grid(model, phi, believed)

    site_h, site_g = problem.ridge_precision, np.zeros(problem.K)
    for round_number in range(_ROUNDS):
        progress.report()
        information, linear = expected_quadratic(
            problem.rows, problem.design, mean, covariance * min(round_number, 1)
        )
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
    if structure.kind.shrinks_original and (doubted := trust < _CONFLICT * phi).any():
        trusting = _scale_grid(model, phi, np.where(doubted, phi, believed))
        log_odds = trusting.log_evidence(h, g) - grid.log_evidence(h, g)
        log_odds -= sum(phis[at].log_trust_density for at in np.flatnonzero(doubted))
        there, here = trusting.coefficient_moments(h, g)[0], mean[slopes]
        log_odds += _misfit(problem, quadratic, there) - _misfit(problem, quadratic, here)
        rival = Rival(log_odds - _LOG_MODE_WIDTH, trusting.scale_moments(h, g))
    scales = grid.scale_moments(h, g)
    return Pilot(quadratic, mean[slopes], scales, phis, trust, trust_information, rival)


def _misfit(problem: Problem, quadratic: Quadratic, slopes: Array) -> float:
    """The exact log likelihood at `slopes`, with the intercepts refitted, less the quadratic."""
    refit = problem.rows.mode(
        problem.design[:, : problem.n_intercepts],
        prior_precision=problem.intercept_precision,
        offset=problem.design[:, problem.n_intercepts :] @ slopes,
    )
    return refit.log_likelihood - float(slopes @ (quadratic.g - 0.5 * quadratic.J @ slopes))


def _scale_grid(model: Model, phi: Array, trust: Array) -> ScaleGrid:
    """Each history is taken to speak of its own terms, one at a time."""
    structure, (h, g) = model.structure, np.zeros((2, model.problem.K))
    h += structure.is_centre / TYPICAL_CENTRE_SD**2
    for history, own in zip(structure.histories, trust[:, None], strict=True):
        variances = history.S.diagonal()
        precision = structure.kind.gamma_squared(own, 1 - own, variances)
        precision /= 1 if structure.kind.is_additive else variances
        h[history.columns] += precision
        g[history.columns] += precision * history.m
    return ScaleGrid(structure.kept(np.maximum(1 - phi, 1e-12)) / structure.c**2, model.prior, h, g)


def expected_quadratic(
    rows: Family, design: Array, mean: Array, covariance: Array
) -> tuple[Array, Array]:
    """The likelihood's information and linear term, averaged over N(mean, covariance)."""
    spread = np.einsum("ij,ij->i", design @ covariance, design)
    gradient, curvature = rows.slopes(design @ mean, spread)
    weighted = design * np.sqrt(curvature)[:, None]
    information = weighted.T @ weighted
    return information, information @ mean + design.T @ gradient


def _bounded_step(problem: Problem, step: Array) -> Array:
    """Newton's step overshoots when it moves the log odds by much more than 1."""
    size = np.linalg.norm(problem.design @ step) / np.sqrt(max(len(problem.design), 1))
    return step / max(1.0, float(size))


def _trust(
    structure: Structure, history: int, slopes: Array, covariance: Array
) -> tuple[float, float, Array]:
    """The most plausible phi / eta, the information on its log, and its evidence on `PHI_GRID`."""
    rows, trust = structure.history_of_row == history, np.exp(_LOG_TRUST)[:, None]
    A, S, variances = structure.A[rows], structure.S[np.ix_(rows, rows)], structure.variances[rows]
    noise, gap = A @ covariance @ A.T, A @ slopes - structure.m[rows]
    gamma = np.sqrt(structure.kind.gamma_squared(trust, np.maximum(1 - trust, 0), variances))
    H = S / gamma[:, None] / gamma[..., None]
    scaled = np.linalg.solve(H + noise, gap[None, :, None])[..., 0]
    fit = -0.5 * (np.linalg.slogdet(H + noise)[1] + scaled @ gap)
    best = int(np.argmax(fit + np.minimum(_LOG_TRUST, -ETA_SHAPE * _LOG_TRUST)))
    share = np.linalg.solve(H[best] + noise, H[best])
    evidence = np.interp(np.log(PHI_GRID), _LOG_TRUST, fit)
    return float(trust[best, 0]), float(0.5 * np.sum(share * share.T)), evidence
