"""Markov chains over models, which can be run on for as long as they need."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, softmax

from adaptive_core import progress
from adaptive_core.default_priors.selection import separation
from adaptive_core.default_priors.selection.candidates import SearchSpace
from adaptive_core.default_priors.selection.kernels import maximize
from adaptive_core.default_priors.selection.methods import Method
from adaptive_core.default_priors.selection.state import Model, Problem, State
from adaptive_core.default_priors.selection.sweep import sweep
from adaptive_core.default_priors.selection.target import (
    ALWAYS_IN,
    FIXED,
    HYPER_G_N,
    ROBUST,
    Rules,
    delta_at,
    terms_of,
)
from adaptive_core.errors import InputError
from adaptive_core.numerics.model_space import guide_from, log_model_prior, swap_partners
from adaptive_core.numerics.polya_gamma import polya_gamma
from adaptive_core.numerics.types import Array

# DRPEP's reference grows like δ, which leaves the null model's posterior improper without a cap.
DRPEP_MAX_DELTA_OVER_N = 1e6
_WARMUP_SHARES = (0.05, 0.1, 0.25, 0.6)
_STARTING_PREDICTORS = 5


@dataclass(frozen=True, eq=False)
class Posterior:
    """Everything that the chains of one run share. Sweeps take the rules in `cycle` in turn."""

    cycle: tuple[Rules, ...]
    problem: Problem
    geometry: separation.Geometry

    @classmethod
    def of(cls, design: SearchSpace, method: Method) -> Self:
        traits = method.traits
        design.require_full_rank(method.name)
        x, y, free = design.x, design.y, design.owners != ALWAYS_IN
        geometry = separation.geometry_of(x)
        separated = not separation.is_unseparated(geometry, y)
        _require_defined(design, method, geometry, separated)
        rules = Rules(
            n=len(y),
            imaginary=traits.imaginary,
            augmented=not traits.laplace_likelihood,
            corrected=False,
            power_likelihood=traits.power_likelihood,
            flat_intercept=traits.flat_intercept,
            tempered_reference=traits.tempered_reference,
            separated=separated,
            delta_prior={"n": FIXED, "hyper-g-n": HYPER_G_N, "robust": ROBUST}[method.delta],
            hyper_g_a=3.0 if traits.power_likelihood else 4.0,
            max_delta=DRPEP_MAX_DELTA_OVER_N * len(y) if traits.tempered_reference else math.inf,
        )
        cumulative, log_fresh_sample = _fresh_samples(len(y), rules.tempered_reference)
        problem = Problem(
            x=x,
            y=y,
            owners=design.owners,
            scores=x @ (y - 0.5),
            gram=x @ x.T,
            log_model_prior=log_model_prior(
                len(design.candidates), uniform=method.model_prior == "uniform"
            ),
            partners=swap_partners(x[free].T, design.owners[free]),
            event_count_cumulative=cumulative,
            log_fresh_sample=log_fresh_sample,
        )
        if separated or traits.laplace_likelihood:
            return cls((rules,), problem, geometry)
        # Pólya-Gamma sweeps crawl when events are rare, and Laplace proposals when the posterior
        # is far from normal. Both keep the exact posterior, and each covers the other's weakness.
        return cls((rules, rules._replace(augmented=False, corrected=True)), problem, geometry)


def _require_defined(
    design: SearchSpace, method: Method, geometry: separation.Geometry, separated: bool
) -> None:
    pinned = np.flatnonzero(separation.pinned_rows(geometry))
    if len(pinned):
        direction = np.linalg.solve(design.x @ design.x.T, design.x[:, pinned[0]])
        raise InputError(
            f"{method.name} is undefined here: a single row decides the effect of "
            f"{design.terms_in(direction)}, so any outcomes would be separated. Merge that rare "
            "value with another, leave the predictor out, or use LASSO, SCAD or MCP."
        )
    if separated and not method.traits.survives_separation:
        raise InputError(
            f"{method.name} needs a finite maximum-likelihood estimate, and these data are "
            "separated: the predictors tell some patients' outcomes perfectly. "
            "Use LPEP, which does not need one."
        )


def _fresh_samples(n: int, near_half: bool) -> tuple[Array, Array]:
    """How to propose imaginary samples: any event rate alike, or coin tosses as DRPEP favours."""
    counts = np.arange(n + 1)
    log_ways = gammaln(n + 1) - gammaln(counts + 1) - gammaln(n - counts + 1)
    log_sample = np.zeros(n + 1) if near_half else -log_ways
    return np.cumsum(softmax(log_sample + log_ways)), log_sample


@dataclass(frozen=True, eq=False)
class Trace:
    """One chain's draws. `theta` is in the design's standard units, zero where a term is out."""

    included: NDArray[np.bool_]
    theta: Array
    delta: Array
    imaginary_events: Array


class Chain:
    """Starts from a random small model, or `from_full`, so that agreement is not by design."""

    def __init__(
        self, posterior: Posterior, rng: np.random.Generator, *, from_full: bool = False
    ) -> None:
        rules, problem = posterior.cycle[0], posterior.problem
        n_predictors = len(problem.partners)
        share = 1.0 if from_full else min(0.5, _STARTING_PREDICTORS / n_predictors)
        included = rng.random(n_predictors) < share
        terms = terms_of(problem.owners, included)
        imaginary = separation.unseparated_outcomes(posterior.geometry, rng)
        theta = np.zeros(len(terms))
        anchor = maximize(problem.x, terms, imaginary if rules.imaginary else problem.y, theta)
        real = anchor if rules.augmented else maximize(problem.x, terms, problem.y, theta)
        self._posterior, self._rng, self._turns = posterior, rng, cycle(posterior.cycle)
        model = Model(included, terms, real, anchor)
        self._state, self._certified = State(model, imaginary, rng.normal(), theta, math.nan), False
        self._log_odds: Array = np.zeros(rules.n)
        self._omega: Array = np.zeros(rules.n)
        self._guide: Array = np.zeros(n_predictors)

    def warm_up(self, sweeps: int, max_work: float = math.inf) -> None:
        """Learn which moves are worth trying. The guide is fixed from then on."""
        done = 0.0
        for share in _WARMUP_SHARES:
            with progress.span(done, done + share):
                stage = self.run(math.ceil(share * sweeps), max_work=share * max_work)
            self._guide = guide_from(stage.included)
            done += share

    def run(self, draws: int, thin: int = 1, max_work: float = math.inf) -> Trace:
        """Stops early once the draws' squared numbers of terms add up to `max_work`."""
        rules, problem = self._posterior.cycle[0], self._posterior.problem
        trace = Trace(
            np.zeros((draws, len(self._guide)), dtype=bool),
            np.zeros((draws, len(problem.x))),
            np.zeros(draws),
            np.zeros(draws),
        )
        for draw in range(draws):
            progress.report(draw / draws)
            for _ in range(thin):
                self._sweep()
            state, terms = self._state, self._state.model.terms
            trace.included[draw] = state.model.included
            trace.theta[draw, terms] = state.theta
            trace.delta[draw] = delta_at(rules, state.position, len(terms))
            trace.imaginary_events[draw] = state.imaginary.sum() if rules.imaginary else 0
            max_work -= len(terms) ** 2
            if max_work <= 0:
                return Trace(*(values[: draw + 1] for values in vars(trace).values()))
        return trace

    def _sweep(self) -> None:
        posterior, rules = self._posterior, next(self._turns)
        if rules.augmented:
            self._omega = polya_gamma(self._log_odds, self._rng)
        self._state, self._certified, self._log_odds = sweep(
            rules,
            posterior.problem,
            posterior.geometry,
            self._state,
            self._certified,
            self._omega,
            self._guide,
            self._rng,
        )


@cache
def compile_sampler() -> None:
    """Take one sweep of a toy problem, so that the wait for Numba has a label of its own."""
    design = SearchSpace.of(np.arange(4.0)[:, None], np.array([0.0, 1, 0, 1]), ["x"], ["x"])
    with (
        progress.announce("Preparing the sampler (about 15 s the first time)"),
        progress.span(0, 0),
    ):
        Chain(Posterior.of(design, Method()), np.random.default_rng(0)).run(1)
