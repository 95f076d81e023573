"""The lessons' small models. Their likelihoods are Gaussian, so none needs a sampler."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import root
from scipy.special import expit, softmax

from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import log_phi_density
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.priors.shrinkage import horseshoe_variances, kappa
from adaptive_core.borrowing.problem import Aligned
from adaptive_core.borrowing.sampler.prior_draws import draw_scales
from adaptive_core.families.binary import UNIT_INFORMATION
from adaptive_core.numerics.types import Array

OLD_EFFECT = 0.5
LARGEST_NEW_EFFECT = 2.0
_COMPONENTS = 6000
_LESSON_C = 0.2
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(24)


def shrinkage_curve(c: float, d: float, n: int) -> pd.DataFrame:
    """One coefficient's posterior `mean` and `kappa` against its `estimate` from n patients."""
    variance, weights = horseshoe_variances(c, d=d)
    estimate, total = np.linspace(0, 2, 81)[:, None], variance + 4 / n
    posterior = softmax(np.log(weights + 1e-300) - 0.5 * (np.log(total) + estimate**2 / total), 1)
    shrunk = posterior @ kappa(variance, UNIT_INFORMATION * n)
    return pd.DataFrame(
        {"estimate": estimate[:, 0], "mean": estimate[:, 0] * (1 - shrunk), "kappa": shrunk}
    )


def kappa_prior(c: float, d: float, n: int, bins: int = 20) -> pd.DataFrame:
    """The prior `probability` of each bin of kappa, by its centre."""
    variance, weights = horseshoe_variances(c, d=d)
    edges = np.linspace(0, 1, bins + 1)
    # kappa falls as the scale grows; half a node's weight lies on each side of the node.
    above = np.interp(
        edges, kappa(variance, UNIT_INFORMATION * n)[::-1], (np.cumsum(weights) - weights / 2)[::-1]
    )
    above[0], above[-1] = 1, 0
    return pd.DataFrame({"kappa": (edges[1:] + edges[:-1]) / 2, "probability": -np.diff(above)})


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """An adaptive prior, as Gaussians at weighted draws of its hyperparameters."""

    log_weights: Array
    phi: Array
    means: Array
    covariances: Array

    @staticmethod
    def of(structure: Structure, prior: Prior) -> "GaussianMixture":
        # Small values of phi decide a conflict, so they get more than their share of the draws.
        position = (np.arange(_COMPONENTS) + 0.5) / _COMPONENTS
        phi, log_weights = np.full(_COMPONENTS, prior.phi_mean), np.zeros(_COMPONENTS)
        if prior.samples_phi:
            phi = position**3
            log_weights = log_phi_density(phi, prior.phi_mean, prior.phi_sd) + 2 * np.log(position)
        each = np.repeat(phi[:, None], len(structure.histories), axis=1)
        pull, _, eta, _ = draw_scales(structure, prior, each, np.random.default_rng(0))
        theta = (1 / (pull + prior.d**-2))[:, None] * np.eye(pull.shape[1])
        marginal = structure.marginal_covariance(theta.sum(axis=1), structure.gamma(each, eta))
        gain = theta @ structure.A.T @ np.linalg.inv(np.moveaxis(marginal, -1, 0))
        return GaussianMixture(
            log_weights, phi, gain @ structure.m, theta - gain @ structure.A @ theta
        )

    def update(self, estimates: Array, covariance: Array) -> pd.DataFrame:
        """For each row of `estimates`: the first coefficient's `mean` and `sd`, and mean `phi`."""
        total = self.covariances + covariance
        precision, gaps = np.linalg.inv(total), estimates.T - self.means[..., None]
        scaled = precision @ gaps
        fit = -0.5 * (np.linalg.slogdet(total)[1][:, None] + (gaps * scaled).sum(axis=1))
        weights = softmax(self.log_weights[:, None] + fit, axis=0)
        first = self.covariances[:, :1]
        means = self.means[:, :1] + (first @ scaled)[:, 0]
        variances = first[:, :, 0] - (first @ precision @ first.transpose(0, 2, 1))[:, :, 0]
        mean = (weights * means).sum(axis=0)
        sd = np.sqrt((weights * (variances + (means - mean) ** 2)).sum(axis=0))
        return pd.DataFrame({"mean": mean, "sd": sd, "phi": self.phi @ weights})


def lesson_structure(
    method: str, old: float, old_variance: float, slopes: list[float]
) -> Structure:
    """One original coefficient, and an added one for each of `slopes` (their entries of P)."""
    prior, first = Prior(method), np.zeros(1, int)
    history = [Aligned(first, first, np.array([old]), np.array([[old_variance]]))][: prior.borrows]
    projection = np.array([[1.0, *np.multiply(slopes, prior.kind.projects)]])[: prior.borrows]
    return Structure.given(prior, _LESSON_C, 1, history, projection)


def drift_curves(prior: Prior, n_old: int, n_new: int) -> dict[str, pd.DataFrame]:
    """The posterior as the new data's `estimate` drifts from the old effect.

    `adaptive` is under `prior`, and `pooled` weighs all patients of both eras alike.
    """
    estimates = np.linspace(OLD_EFFECT, LARGEST_NEW_EFFECT, 31)
    mixture = GaussianMixture.of(lesson_structure("sab", OLD_EFFECT, 4 / n_old, []), prior)
    adaptive = mixture.update(estimates[:, None], np.array([[4 / n_new]]))
    pooled = (n_old * OLD_EFFECT + n_new * estimates) / (n_old + n_new)
    return {
        "adaptive": adaptive.assign(estimate=estimates),
        "pooled": pd.DataFrame({"estimate": estimates, "mean": pooled}),
    }


def projection_lesson(
    correlation: float, added_effect: float, n_old: int, n_new: int
) -> pd.DataFrame:
    """The original coefficient by each method, when both eras' estimates are free of noise.

    Both predictors are standard normal, and the true original coefficient is `OLD_EFFECT`.
    `flattening` is the part of the history's `error`, and of SAB's, that arises because odds ratios
    do not collapse: without it the old coefficient would be exactly the sum that SAB ties it to.
    """
    first, noise = (grid.ravel() for grid in np.meshgrid(_NODES, _NODES))
    weights = np.outer(_NODE_WEIGHTS, _NODE_WEIGHTS).ravel() / _NODE_WEIGHTS.sum() ** 2
    x = np.column_stack([first, correlation * first + np.sqrt(1 - correlation**2) * noise])
    truth = np.array([OLD_EFFECT, added_effect])
    risk = expit(x @ truth)
    # By symmetry the intercepts are 0. The old model solves its score equation without x[:, 1].
    old = float(root(lambda b: [weights @ (first * (risk - expit(b * first)))], [0.0]).x[0])
    old_variance = 1 / (n_old * weights @ (first**2 * expit(old * first) * expit(-old * first)))
    covariance = np.linalg.inv(n_new * (x.T * weights * risk * (1 - risk)) @ x)

    def updated(method: str, history: float) -> dict[str, float]:
        structure = lesson_structure(method, history, old_variance, [correlation])
        mixture = GaussianMixture.of(structure, Prior(method, phi_mean=1, phi_sd=0.25))
        return mixture.update(truth[None], covariance).iloc[0].to_dict()

    tied = OLD_EFFECT + correlation * added_effect
    rows = {"history": {"mean": old, "sd": np.sqrt(old_variance), "flattening": old - tied}}
    rows |= {method: updated(method, old) for method in ("horseshoe", "nab", "sab")}
    rows["sab"]["flattening"] = rows["sab"]["mean"] - updated("sab", tied)["mean"]
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.assign(error=table["mean"] - OLD_EFFECT)
