"""The coordinates in which the Stan program samples a model, and one run of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from adaptive_core.borrowing.priors.phi import Tilt
from adaptive_core.borrowing.priors.prior import CENTRE_SCALE, ETA_SHAPE, TILDE_SHAPE
from adaptive_core.borrowing.sampler.coordinates import Coordinates, choose_coordinates
from adaptive_core.borrowing.sampler.large_sample import StandIn
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.borrowing.sampler.pilot import Pilot, find_pilot
from adaptive_core.engine import stan
from adaptive_core.numerics.types import Array, IntArray

PROGRAM = "borrowing"
# The pilot supplies the metric, so warm-up has only the step size to find.
QUICK = stan.SamplerSettings(warmup=80, adapt_delta=0.8, windows=(0, 0, 80), step_size=0.3)
_MOST_JOINT_CENTRES = 30
_OF_PRIOR = ("d", "global_df", "local_df", "phi_mean", "phi_sd")
_OF_STRUCTURE = (
    "m",
    "S",
    "A",
    "variances",
    "released",
    "is_centre",
    "n_local",
    "n_tilde",
    "c_tilde",
)
_NO_ROWS = {"n": 0, "n_intervals": 0} | dict.fromkeys(
    ("row_intercepts", "row_x", "row_y", "exposure", "interval_steps", "interval_events"), ()
)
_NO_TILT = {"n_knots": 0, "tilted": 1, "tilt_knots": [], "tilt_weights": [], "tilt_slope": 0.0}


@dataclass(frozen=True, eq=False)
class Tuning:
    """How `model` is sampled. With `exact_rows`, a quadratic stands in for the others.

    That and the bridges of phi and tau must be undone by weighting.
    """

    model: Model
    bridge: Tilt | None = None
    tau_bridge: Tilt | None = None
    exact_rows: IntArray | None = None
    # Up to this many coefficients are whitened together; past it, only the original ones.
    joint_limit: int = 12
    # Near 0, the coordinates approach the published ones, beta = theta * z.
    whitening: float = 1.0

    @property
    def tilt(self) -> Tilt | None:
        return self.model.tilt or self.bridge

    @cached_property
    def pilot(self) -> Pilot:
        return find_pilot(self.model, self.tilt).weakened(self.whitening)

    @cached_property
    def coordinates(self) -> Coordinates:
        return choose_coordinates(self.pilot, self.model)

    @cached_property
    def stand_in(self) -> StandIn | None:
        rows = self.exact_rows
        return None if rows is None else StandIn.of(self.model.problem, rows, self.pilot)

    def stan_data(self) -> dict[str, Any]:
        problem, structure, pilot = self.model.problem, self.model.structure, self.pilot.quadratic
        kind, histories = structure.kind, structure.histories
        rows: dict[str, Any] = {}
        exact = slice(None) if self.exact_rows is None else self.exact_rows
        intercepts, x = np.hsplit(problem.design[exact], [problem.n_intercepts])
        if len(x):
            rows = problem.rows[exact].stan_data(intercepts, x - intercepts @ pilot.x_centre)
        of_tau = self.tau_bridge.stan_data() if self.tau_bridge else _NO_TILT
        # The centres trade off with one another, unless they are many.
        centres = problem.n_centres * (problem.n_centres <= _MOST_JOINT_CENTRES)
        original = max(problem.p + centres if histories or centres else 1, 1)
        return {
            "K": problem.K,
            "n_intercepts": problem.n_intercepts,
            "intercept_scale": problem.intercept_scales,
            **_NO_ROWS | rows,
            "family": problem.rows.stan_code,
            "n_patients": problem.n,
            "has_stand_in": int(self.stand_in is not None),
            "stand_in_linear": self.stand_in.linear if self.stand_in else (),
            "stand_in_information": self.stand_in.information if self.stand_in else (),
            "inverse_c_squared": structure.pull_weights / structure.c**2,
            "n_histories": len(histories),
            "p": len(structure.m),
            "in_history": np.eye(len(histories))[:, structure.history_of_row],
            "form": kind.form,
            "is_additive": int(kind.is_additive),
            "has_eta": int(kind.has_eta),
            "centre_scale": CENTRE_SCALE,
            "eta_shape": ETA_SHAPE,
            "tilde_shape": TILDE_SHAPE,
            "n_joint": problem.K if self.joint_limit >= problem.K else original,
            **{name: getattr(self.model.prior, name) for name in _OF_PRIOR},
            **{name: getattr(structure, name) for name in _OF_STRUCTURE},
            **vars(pilot),
            **self.coordinates.follows,
            **self.coordinates.shape.stan_data(),
            **(self.tilt.stan_data() if self.tilt else _NO_TILT),
            "n_tau_knots": of_tau["n_knots"],
            "tau_knots": of_tau["tilt_knots"],
            "tau_weights": of_tau["tilt_weights"],
        }

    def draws_from(self, values: dict[str, Array]) -> Draws:
        """Undo the change of coordinates. `values` holds Stan's variables, a row for each draw."""
        follows, pilot, beta = self.coordinates.follows, self.pilot.quadratic, values["beta"]
        prior, structure = self.model.prior, self.model.structure
        logit_phi: Array = np.zeros((len(beta), len(structure.histories)))
        log_phi = logit_phi
        log_doubt = log_any = np.zeros((len(beta), 1))
        phi, not_phi = log_phi + prior.phi_mean, log_phi + 1 - prior.phi_mean
        if prior.samples_phi:
            logit_phi = values["logit_phi"]
            phi, not_phi = expit(logit_phi), expit(-logit_phi)
            log_phi = np.log(phi)
            log_doubt = -np.logaddexp(0, logit_phi).sum(axis=1, keepdims=True)
            log_any = np.log(-np.expm1(log_doubt))
        log_scale = log_tau = values["u_tau"] + log_doubt * follows["tau_follows_phi"]
        if structure.n_local:
            log_scale = (
                self.coordinates.shape(values["u_lambda"])
                + log_tau * (1 + follows["lambda_follows_tau"])
                + log_doubt * follows["lambda_follows_phi"]
            )
        log_tilde = values.get("u_tilde", 0.0) + log_any * follows["tilde_follows_phi"]
        log_centre_sd, log_sigma = (
            values.get(k, beta[:, :0]) for k in ("log_centre_sd", "log_sigma")
        )
        centred = pilot.intercept_centre + values["z_intercept"] @ pilot.intercept_root.T
        return Draws(
            intercepts=centred - beta @ pilot.x_centre.T,
            beta=beta,
            pull=structure.pull(not_phi, log_scale, log_tilde, log_centre_sd),
            log_tau=log_tau[:, 0],
            phi=phi,
            logit_phi=logit_phi,
            eta=np.exp(values.get("u_eta", 0.0) + log_phi * follows["eta_follows_phi"]),
            log_centre_sd=log_centre_sd,
            log_sigma=log_sigma,
        )


def run_chains(tuning: Tuning, settings: stan.SamplerSettings, seed: int) -> tuple[Draws, int]:
    """The draws, which still carry any tilt, and the number of divergences."""
    rng = np.random.default_rng(seed)
    coordinates = tuning.coordinates
    sampled = [name for name, mean in coordinates.means.items() if mean.size and name != "z"]
    result = stan.sample(
        PROGRAM,
        tuning.stan_data(),
        variables=["beta", *sampled],
        seed=seed,
        inits=[coordinates.start(chain, settings.chains, rng) for chain in range(settings.chains)],
        inverse_metric=coordinates.inverse_metric,
        settings=settings,
    )
    flat = {name: value.reshape(-1, value.shape[-1]) for name, value in result.values.items()}
    return tuning.draws_from(flat), result.divergences
