"""The baseline: the published parameterization of the same posterior, as its authors run it."""

import time
from pathlib import Path

import numpy as np

from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.tuning import Tuning
from adaptive_core.engine import stan
from adaptive_core.engine.programs import executable
from adaptive_core.inference.diagnostics import Diagnostics, diagnose
from adaptive_core.study.study import Study

PROGRAM = Path(__file__).with_name("published.stan")


def fit_published(
    study: Study, prior: Prior, *, adapt_delta: float = 0.999, chains: int = 4, seed: int = 1
) -> Diagnostics:
    """1,000 + 1,000 draws a chain. `seconds` leaves out preparation and diagnostics."""
    executable(PROGRAM)
    (problem,) = problems_of(study, prior, seed)
    model = Model.of(problem, prior, seed)
    structure = model.structure
    data = Tuning(model).stan_data() | {
        "x": problem.x,
        "y": problem.family.y.astype(int),
        "c": structure.c / np.sqrt(structure.pull_weights),
        "released": structure.released.sum(axis=0),
        "gamma_squared_at_zero": prior.kind.gamma_squared(0, 1, structure.variances),
    }
    started = time.perf_counter()
    draws = stan.sample(
        PROGRAM,
        {name: value for name, value in data.items() if not name.startswith("row_")}
        | {"n": problem.n},
        variables=["beta", "phi"] if prior.borrows else ["beta"],
        seed=seed,
        settings=stan.SamplerSettings(chains, 1000, 1000, adapt_delta),
    )
    seconds = time.perf_counter() - started
    monitored = np.concatenate(list(draws.values.values()), axis=-1)
    return diagnose(monitored, divergences=draws.divergences, seconds=seconds)
