"""Sample each imputation of a cohort."""

from collections.abc import Sequence
from dataclasses import replace

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.prior_draws import draw_prior
from adaptive_core.borrowing.sampler.sampling import USUAL, Sample, sample_posterior
from adaptive_core.engine.cores import parallel_map
from adaptive_core.errors import InputError, check_whole
from adaptive_core.inference import arviz
from adaptive_core.inference.diagnostics import diagnose
from adaptive_core.inference.driver import Standard
from adaptive_core.study.cohort import Cohort

DEFAULT_CHAINS = 4
DEFAULT_DRAWS = 1000
MAX_STORED_NUMBERS = 50_000_000
# Keeps the seeds of one imputation's retries and ladder apart from the next one's.
SEED_STRIDE = 10_007


def sample_problems(
    problems: Sequence[Problem],
    prior: Prior,
    *,
    seed: int,
    chains: int = DEFAULT_CHAINS,
    draws: int = DEFAULT_DRAWS,
    prior_only: bool = False,
    checks_ends: bool = True,
    standard: Standard = USUAL,
) -> list[Sample]:
    """With several imputations each gets half the chains, and is checked on its own.

    `checks_ends` may be turned off where only means and covariances will be used.
    """
    arviz.start_import()
    if len(problems) > 1:
        chains = max(chains // 2, min(chains, 2))
    standard = replace(standard, checks_ends=checks_ends, imputations=len(problems))

    def sample_one(index: int) -> Sample:
        own_seed = seed + SEED_STRIDE * index
        model = Model.of(problems[index], prior, own_seed)
        if prior_only:
            exact = draw_prior(model, chains * draws, own_seed)
            return Sample(model, exact, chains, diagnose(exact.beta.reshape(chains, draws, -1)))
        return sample_posterior(model, chains=chains, draws=draws, seed=own_seed, standard=standard)

    return parallel_map(sample_one, range(len(problems)))


def check_run(cohort: Cohort, seed: int, chains: int, draws: int) -> None:
    check_whole("seed", seed, 0)
    check_whole("chains", chains, 1, 64)
    check_whole("draws", draws, 10, 1_000_000)
    if chains * draws * len(cohort.terms) > MAX_STORED_NUMBERS:
        raise InputError(f"chains x draws x terms may be at most {MAX_STORED_NUMBERS:,}.")
