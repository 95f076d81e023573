"""The evidence p(y | phi), from short fits on a ladder of phi that is dense near 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logsumexp, softmax

from adaptive_core.borrowing.priors.phi import FLAT_PHI, Tilt, log_jacobian, log_phi_density
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.pilot import find_pilot
from adaptive_core.borrowing.sampler.scale_grid import LOG_TAU, ScaleMoments
from adaptive_core.inference.batches import PooledBatches
from adaptive_core.inference.weights import mixture_offsets
from adaptive_core.numerics.types import Array

_RUNG_SPACING = 1.5
_BATCHES = 12
_TOP_RUNG = 5.0
_KNOT_SPACING = 0.25
_BANDWIDTH = 0.35
# A valley is raised to this many nats below its lower rim: deeper would hold chains back, and
# level would waste draws on it.
_DEPTH_LEFT = 1.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """log p(y | phi), 0 at its largest, on an even grid of logit(phi).

    `error` is its Monte Carlo error, and `faults` are the checks that any of its fits failed.
    """

    logit_phi: Array
    log_evidence: Array
    error: Array
    faults: tuple[str, ...]
    history: int = 0

    @property
    def phi(self) -> Array:
        return expit(self.logit_phi)

    def log_posterior(self, phi_mean: float, phi_sd: float) -> Array:
        """The log density of logit(phi), up to a constant."""
        prior = log_phi_density(self.phi, phi_mean, phi_sd) + log_jacobian(self.logit_phi)
        return self.log_evidence + prior

    def bridge(self, phi_mean: float, phi_sd: float) -> Tilt | None:
        """The tilt that fills the valley between this prior's modes, if it has one."""
        density = self.log_posterior(phi_mean, phi_sd)
        fill = _filled(density) - density
        return Tilt(self.logit_phi, fill, history=self.history) if fill.any() else None

    def spread(self) -> Tilt:
        """The tilt of a flat prior whose draws cover every phi that a slider may favour."""
        jacobian = log_jacobian(self.logit_phi)
        flat_posterior = self.log_evidence + jacobian
        wanted = (
            0.6 * softmax(jacobian)
            + 0.15 * softmax(jacobian - np.log(self.phi + 0.01))
            + 0.25 * softmax(flat_posterior)
        )
        return Tilt(self.logit_phi, _filled(np.log(wanted)) - flat_posterior, history=self.history)


def tau_bridge(scales: ScaleMoments) -> Tilt | None:
    """The tilt of log(tau) that fills the valley between the pilot's modes, if it has one."""
    density = np.log(scales.tau_weights + 1e-300)
    fill = _filled(density) - density
    return Tilt(LOG_TAU, fill) if fill.any() else None


def _filled(log_density: Array) -> Array:
    from_left = np.maximum.accumulate(log_density)
    from_right = np.maximum.accumulate(log_density[::-1])[::-1]
    return np.maximum(log_density, np.minimum(from_left, from_right) - _DEPTH_LEFT)


@dataclass(frozen=True, eq=False)
class Ladder:
    """Each rung holds logit(phi) in a window, and the windows' overlap links their constants."""

    flat: Model
    windows: list[Tilt]

    @staticmethod
    def of(model: Model, history: int) -> "Ladder":
        flat = replace(model, prior=model.prior.with_settings(**FLAT_PHI), tilt=None)
        lowest = min(np.log(find_pilot(flat, None).trust[history]) - 3, -7)
        centres = np.arange(_TOP_RUNG, lowest - 1, -_RUNG_SPACING)
        return Ladder(flat, [Tilt.window(centre, 1.0, history) for centre in centres])

    def rung(self, index: int) -> Model:
        return replace(self.flat, tilt=self.windows[index])

    def evidence(self, rungs: Sequence[Array], faults: tuple[str, ...]) -> Evidence:
        """From each rung's draws of logit(phi)."""
        every, counts = np.concatenate(rungs), np.array([len(draws) for draws in rungs])
        pooled = every[:, history := self.windows[0].history]
        log_terms = np.array([window(every) + log_jacobian(pooled) for window in self.windows])
        log_terms += mixture_offsets(log_terms, counts)[:, None]

        # A kernel estimate, corrected by the kernel's mean so that a steep slope leaves no bias.
        first, last = np.quantile(pooled, [0.01, 0.99])
        grid = np.arange(first, last, _KNOT_SPACING)
        distance = (pooled - grid[:, None]) / _BANDWIDTH
        local = -logsumexp(log_terms, axis=0) - 0.5 * distance**2
        weights = softmax(local, axis=1)
        shift = (weights * distance).sum(axis=1)
        log_evidence = logsumexp(local, axis=1) - 0.5 * shift**2

        best = log_evidence.argmax()
        influence = weights * (1 - shift[:, None] * (distance - shift[:, None]))
        shifts = PooledBatches.of(log_terms, counts, _BATCHES).shifts(slice(None))
        error = np.linalg.norm(shifts @ (influence - influence[best]).T, axis=0)
        return Evidence(grid, log_evidence - log_evidence[best], error, faults, history)
