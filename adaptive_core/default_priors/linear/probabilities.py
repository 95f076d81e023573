"""The posterior probability of every subset of some predictors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import (
    FullModel,
    design_of,
    named_predictors,
    predictors_of,
)
from adaptive_core.default_priors.linear.factors import check_training_size, model_name
from adaptive_core.default_priors.linear.intrinsic import Estimate, average, intrinsic_correction
from adaptive_core.default_priors.linear.least_squares import (
    fit_subsets,
    log_marginal,
    subset_membership,
)
from adaptive_core.default_priors.linear.mixtures import log_mixture_factors
from adaptive_core.default_priors.linear.priors import (
    DEFAULT_SAMPLES,
    FactorPrior,
    ModelPrior,
    choose,
)
from adaptive_core.default_priors.linear.training import TrainingSamples, training_samples
from adaptive_core.errors import InputError
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.study.cohort import Cohort

MAX_CANDIDATES = 18
MAX_TRAINED_CANDIDATES = 10
# Bounds on memory and time: all models' corrections are held at once, and guided draws are
# made for one model at a time.
_MAX_CORRECTIONS = 2**23
_GUIDED_DRAWS = 2**18
_MIN_GUIDED_DRAWS = 1_000
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class ModelProbabilities:
    """Row m of `members` marks the candidates in model m. Every model also holds `keep`.

    Bayes factors are against the smallest model. Errors are standard errors due to subsampling.
    """

    candidates: tuple[str, ...]
    keep: tuple[str, ...]
    members: NDArray[np.bool_]
    log_bayes_factors: Array
    probabilities: Array
    errors: Array
    inclusion: pd.DataFrame
    prior: FactorPrior
    model_prior: ModelPrior
    n: int
    training: TrainingSamples | None
    notes: tuple[str, ...]

    def predictors(self, model: int) -> tuple[str, ...]:
        return (*self.keep, *(self.candidates[j] for j in np.flatnonzero(self.members[model])))

    def _ranked(self, count: int) -> IntArray:
        return np.argsort(-self.probabilities, kind="stable")[:count]

    def top(self, count: int = 10) -> pd.DataFrame:
        """The most probable models, best first."""
        best = self._ranked(count)
        columns = {
            "probability": self.probabilities[best],
            "error": self.errors[best],
            "log_bayes_factor": self.log_bayes_factors[best],
        }
        names = [model_name(self.predictors(model)) for model in best]
        return pd.DataFrame(columns, index=pd.Index(names, name="model"))

    def to_dict(self, count: int = 10) -> dict[str, Any]:
        rows = zip(self._ranked(count), self.top(count).to_dict("records"), strict=True)
        return {
            "models": [{"predictors": list(self.predictors(m)), **row} for m, row in rows],
            "inclusion": self.inclusion["probability"].to_dict(),
            "inclusion_error": self.inclusion["error"].to_dict(),
            "prior": self.prior.value,
            "model_prior": self.model_prior.value,
            "n": self.n,
            "training_samples": self.training and self.training.to_dict(),
            "notes": list(self.notes),
        }


def model_probabilities(
    cohort: Cohort,
    candidates: str | Sequence[str] | None = None,
    *,
    keep: str | Sequence[str] = (),
    prior: str = "pep",
    model_prior: str = "beta-binomial",
    samples: int = DEFAULT_SAMPLES,
    training_size: int | None = None,
    seed: int = 1,
) -> ModelProbabilities:
    """Weigh the linear model of every subset of predictors. A category's terms enter together.

    Args:
        cohort: The patients, from `load_cohort`.
        candidates: The predictors to choose among; by default, all.
        keep: Predictors that are in every model.
        prior: "pep", "ep", "intrinsic", "g", "aibf", "gibf" or "mibf".
        model_prior: "beta-binomial" weighs every model size alike, and "uniform" every model.
        samples: The most real training samples to use under aibf, gibf and mibf.
        training_size: Imaginary rows under ep; by default, as many as the data have.
        seed: The same seed gives the same numbers.
    Returns:
        The `top(n)` models and each predictor's `inclusion`.
    Example:
        >>> ac.model_probabilities(cohort, keep=["age"]).top(5)
    """
    from adaptive_core.numerics.model_space import log_model_prior

    method = choose(FactorPrior, prior, "The prior")
    weighting = choose(ModelPrior, model_prior, "The model prior")
    check_training_size(method, training_size)
    kept = named_predictors(cohort, keep)
    listed = predictors_of(cohort) if candidates is None else named_predictors(cohort, candidates)
    free = tuple(name for name in listed if name not in kept)
    limit = MAX_TRAINED_CANDIDATES if method.trains_on_real_rows else MAX_CANDIDATES
    if not 1 <= len(free) <= limit:
        raise InputError(
            f"Weighing every model under {method} takes 1 to {limit} candidate predictors, not "
            f"{len(free)}. Name those to weigh; shrinking with directional-g takes more."
        )
    design = design_of(cohort, kept + free)
    members, widths = subset_membership(len(free)), design.widths[len(kept) :]
    smallest = design.size - sum(widths)
    sizes = smallest + members @ np.array(widths)
    # Once the kept columns are projected out, their rows of the triangle are zero.
    fits = fit_subsets(design.triangle[None, smallest:, smallest:], 0, widths)
    training = None
    if method.trains_on_real_rows:
        rng = np.random.default_rng(seed)
        with progress.span(0, 0.1):
            training = training_samples(design, min(samples, _MAX_CORRECTIONS // len(sizes)), rng)
        with progress.span(0.1, 1):
            corrections = _corrections(method, design, training, members, sizes, rng)
        logs = log_marginal(fits, design.n, sizes)[0] - corrections.value
        factors = Estimate(logs - logs[0], -corrections.deviations)
    else:
        ratios = np.exp(fits.log_residual[0, 1:] - fits.log_residual[0, 0])
        logs = log_mixture_factors(method, ratios, design.n, smallest, sizes[1:], training_size)
        factors = Estimate.exact(np.concatenate([[0.0], logs]))

    log_prior = log_model_prior(len(free), uniform=weighting is ModelPrior.uniform)
    log_weights = factors.value + log_prior[members.sum(axis=1)]
    probabilities, batches = softmax(log_weights), softmax(log_weights + factors.deviations, axis=1)
    inclusion = pd.DataFrame(
        {"probability": probabilities @ members, "error": (batches @ members).std(axis=0, ddof=1)},
        index=pd.Index(free, name="predictor"),
    )
    return ModelProbabilities(
        free,
        kept,
        members,
        factors.value,
        probabilities,
        batches.std(axis=0, ddof=1),
        inclusion,
        method,
        weighting,
        design.n,
        training,
        design.notes,
    )


def _corrections(
    prior: FactorPrior,
    design: FullModel,
    training: TrainingSamples,
    members: NDArray[np.bool_],
    sizes: IntArray,
    rng: np.random.Generator,
) -> Estimate:
    """The correction of the full model's Bayes factor over each model."""
    kept = len(design.predictors) - members.shape[1]
    if prior is FactorPrior.aibf and not training.exhaustive:
        count = max(_GUIDED_DRAWS // len(members), _MIN_GUIDED_DRAWS)
        names, estimates = np.array(design.predictors, dtype=object), []
        for member in progress.track(members, "Weighing models"):
            positions = design.positions([*names[:kept], *names[kept:][member]])
            estimates.append(intrinsic_correction(prior, design, training, positions, rng, count))
        values, deviations = zip(*estimates, strict=True)
        return Estimate(np.array(values), np.column_stack(deviations))
    rows, size = training.rows, design.size + 1
    step, logs = max(1, _CELLS_AT_ONCE // (len(members) * size)), np.empty((len(rows), len(sizes)))
    for start in progress.track(range(0, len(rows), step), "Weighing models"):
        tables = design.columns[rows[start : start + step]]
        marginals = log_marginal(fit_subsets(tables, sizes[0], design.widths[kept:]), size, sizes)
        logs[start : start + step] = marginals - marginals[:, -1:]
    return average(prior, logs, training.exhaustive)
