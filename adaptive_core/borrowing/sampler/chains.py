"""One run of the Stan program, and the draws that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from adaptive_core.borrowing.priors.conditional import Structure
from adaptive_core.borrowing.priors.phi import Tilt
from adaptive_core.borrowing.priors.prior import ETA_SHAPE, INTERCEPT_SCALES, TILDE_SHAPE, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.coordinates import Coordinates, choose_coordinates
from adaptive_core.borrowing.sampler.pilot import Pilot, find_pilot
from adaptive_core.engine import stan
from adaptive_core.numerics.types import Array, IntArray

PROGRAM = "borrowing"
# The pilot supplies the metric, so warm-up has only the step size to find.
QUICK = stan.SamplerSettings(warmup=80, adapt_delta=0.8, windows=(0, 0, 80), step_size=0.3)
_PRIOR_FIELDS = ("d", "global_df", "local_df", "phi_mean", "phi_sd")
_NO_TILT = {"n_knots": 0, "tilt_knots": [], "tilt_weights": [], "tilt_slope": 0.0}


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws on a `Problem`'s scale, chain after chain. `pull` is 1/theta^2 less 1/d^2."""

    intercepts: Array
    beta: Array
    pull: Array
    log_tau: Array
    phi: Array
    logit_phi: Array
    eta: Array

    def __len__(self) -> int:
        return len(self.beta)

    @property
    def parameters(self) -> Array:
        """One column for each of the design's."""
        return np.column_stack([self.intercepts, self.beta])

    def __getitem__(self, rows: IntArray | slice) -> "Draws":
        return Draws(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def join(parts: Sequence["Draws"]) -> "Draws":
        names = [field.name for field in fields(Draws)]
        return Draws(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, eq=False)
class Target:
    """A posterior to sample, and the coordinates to sample it in."""

    problem: Problem
    prior: Prior
    structure: Structure
    tilt: Tilt | None = None
    quadratic_likelihood: bool = False
    # Up to this many coefficients are whitened together; past it, only the original ones.
    joint_limit: int = 12
    # Near 0, the coordinates approach the published ones, beta = theta * z.
    whitening: float = 1.0

    @staticmethod
    def of(problem: Problem, prior: Prior, seed: int) -> "Target":
        return Target(problem, prior, Structure.of(problem, prior, seed))

    def changed(self, **changes: Any) -> "Target":
        return replace(self, **changes)

    def under(self, prior: Prior, tilt: Tilt | None) -> "Target":
        """The same data and projection, under a prior that differs only in the sliders."""
        assert prior.c is not None
        structure = replace(self.structure, c=np.full(self.problem.K, prior.c))
        return Target(self.problem, prior, structure, tilt)

    @cached_property
    def pilot(self) -> Pilot:
        return find_pilot(self.problem, self.structure, self.prior, self.tilt).weakened(
            self.whitening
        )

    @cached_property
    def coordinates(self) -> Coordinates:
        return choose_coordinates(self.pilot, self.structure, self.prior)

    def stan_data(self) -> dict[str, Any]:
        problem, prior, pilot = self.problem, self.prior, self.pilot.quadratic
        rows = slice(0 if self.quadratic_likelihood else None)
        signs = 1 - 2 * problem.y[rows, None]
        intercepts = problem.design[rows, : problem.n_intercepts]
        p = len(self.structure.m)
        return {
            "n": len(signs),
            "K": problem.K,
            "p": p,
            "n_intercepts": problem.n_intercepts,
            "n_joint": problem.K if self.joint_limit >= problem.K else max(p, 1),
            "signed_intercepts": signs * intercepts,
            "signed_x": signs * (problem.x[rows] - intercepts @ pilot.x_centre),
            "quadratic_likelihood": int(self.quadratic_likelihood),
            "intercept_scale": list(INTERCEPT_SCALES[: problem.n_intercepts]),
            "eta_shape": ETA_SHAPE,
            "tilde_shape": TILDE_SHAPE,
            "gamma_squared_at_zero": self.structure.gamma_squared_at_zero,
            **{name: getattr(prior, name) for name in _PRIOR_FIELDS},
            **{name: v for name, v in vars(self.structure).items() if name != "A_changes"},
            **vars(pilot),
            **self.coordinates.follows,
            **self.coordinates.warp.stan_data(),
            **(self.tilt.stan_data() if self.tilt else _NO_TILT),
        }

    def monitored(self, draws: Draws) -> Array:
        """The quantities whose convergence is checked, phi last."""
        phi = [draws.logit_phi] if self.prior.samples_phi else []
        return np.column_stack([draws.parameters, *phi])

    def draws_from(self, values: dict[str, Array]) -> Draws:
        """Undo the change of coordinates. `values` holds Stan's variables, a row for each draw."""
        follows, pilot, beta = self.coordinates.follows, self.pilot.quadratic, values["beta"]
        zeros = np.zeros((len(beta), 1))
        if self.prior.samples_phi:
            logit_phi = values["logit_phi"]
            phi, not_phi = expit(logit_phi), expit(-logit_phi)
            log_phi, log_not_phi = np.log(phi), np.log(not_phi)
        else:
            phi, not_phi = zeros + self.prior.phi_mean, zeros + 1 - self.prior.phi_mean
            logit_phi = log_phi = log_not_phi = zeros
        log_tau = values["u_tau"] + log_not_phi * follows["tau_follows_phi"]
        log_lambda = (
            self.coordinates.warp(values["u_lambda"])
            + log_tau * follows["lambda_follows_tau"]
            + log_not_phi * follows["lambda_follows_phi"]
        )
        log_tilde = values.get("u_tilde", zeros) + log_phi * follows["tilde_follows_phi"]
        log_eta = values.get("u_eta", zeros) + log_phi * follows["eta_follows_phi"]
        centred = pilot.intercept_centre + values["z_intercept"] @ pilot.intercept_root.T
        return Draws(
            intercepts=centred - beta @ pilot.x_centre.T,
            beta=beta,
            pull=self.structure.pull(phi[:, 0], not_phi[:, 0], log_lambda + log_tau, log_tilde),
            log_tau=log_tau[:, 0],
            phi=phi[:, 0],
            logit_phi=logit_phi[:, 0],
            eta=np.exp(log_eta[:, 0]),
        )


def run_chains(target: Target, settings: stan.SamplerSettings, seed: int) -> tuple[Draws, int]:
    """The draws, which still carry the target's tilt, and the number of divergences."""
    rng = np.random.default_rng(seed)
    coordinates = target.coordinates
    sampled = [name for name, mean in coordinates.means.items() if mean.size and name != "z"]
    result = stan.sample(
        PROGRAM,
        target.stan_data(),
        variables=["beta", *sampled],
        seed=seed,
        inits=[coordinates.start(chain, settings.chains, rng) for chain in range(settings.chains)],
        inverse_metric=coordinates.inverse_metric,
        settings=settings,
    )
    flat = {name: value.reshape(-1, value.shape[-1]) for name, value in result.values.items()}
    return target.draws_from(flat), result.divergences
