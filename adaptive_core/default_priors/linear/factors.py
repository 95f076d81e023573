"""The Bayes factor between two linear models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adaptive_core import progress
from adaptive_core.default_priors.linear.columns import FullModel, design_of, named_predictors
from adaptive_core.default_priors.linear.intrinsic import (
    Estimate,
    intrinsic_correction,
    log_odds_of_submodel,
)
from adaptive_core.default_priors.linear.least_squares import fit_of, pivots
from adaptive_core.default_priors.linear.mixtures import log_mixture_factors
from adaptive_core.default_priors.linear.priors import DEFAULT_SAMPLES, FactorPrior, choose
from adaptive_core.default_priors.linear.training import TrainingSamples, training_samples
from adaptive_core.errors import InputError
from adaptive_core.study.cohort import Cohort

# Kass and Raftery's scale.
_STRENGTHS = ((150, "very strong"), (20, "strong"), (3, "positive"), (1, "weak"))


def model_name(predictors: Sequence[str]) -> str:
    return " + ".join(predictors) or "intercept only"


def written_factor(log_factor: float) -> str:
    """A Bayes factor to four figures, even one too large for a float."""
    if abs(log_factor) < 700:
        return f"{math.exp(log_factor):.4g}"
    power, fraction = divmod(log_factor / math.log(10), 1)
    return f"{10**fraction:.4g}e{power:+.0f}"


@dataclass(frozen=True, eq=False)
class BayesFactor:
    """The evidence for `model` over `against`. Logs are natural.

    `error` is the standard error of the log due to subsampling, and 0 where there is none.
    `size` counts the coefficients of the two models together.
    """

    log_bayes_factor: float
    error: float
    prior: FactorPrior
    model: tuple[str, ...]
    against: tuple[str, ...]
    n: int
    size: int
    training: TrainingSamples | None
    notes: tuple[str, ...]

    @property
    def probability(self) -> float:
        """The posterior probability of `model`, if just these two were equally likely before."""
        return float(np.exp(-np.logaddexp(0, -self.log_bayes_factor)))

    @property
    def verdict(self) -> str:
        size = abs(self.log_bayes_factor)
        strength = next(word for bound, word in _STRENGTHS if size >= math.log(bound))
        favoured = self.model if self.log_bayes_factor >= 0 else self.against
        return f"{strength} evidence for {model_name(favoured)}"

    def __str__(self) -> str:
        error = f" (subsampling error {self.error:.2g})" if self.error else ""
        return (
            f"{model_name(self.model)} against {model_name(self.against)}, on {self.n:,} rows\n"
            f"Bayes factor {written_factor(self.log_bayes_factor)}: {self.verdict}\n"
            f"Its natural log: {self.log_bayes_factor:.4f}{error}"
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "log_bayes_factor": self.log_bayes_factor,
            "error": self.error,
            "probability": self.probability,
            "prior": self.prior.value,
            "model": list(self.model),
            "against": list(self.against),
            "n": self.n,
            "training_samples": self.training and self.training.to_dict(),
            "notes": list(self.notes),
        }


def check_training_size(prior: FactorPrior, training_size: int | None) -> None:
    if training_size is not None and (prior is not FactorPrior.ep or training_size < 1):
        raise InputError("A training size must be positive, and applies to the ep prior alone.")


def bayes_factor(
    cohort: Cohort,
    model: str | Sequence[str],
    against: str | Sequence[str] = (),
    *,
    prior: str = "pep",
    samples: int = DEFAULT_SAMPLES,
    training_size: int | None = None,
    seed: int = 1,
) -> BayesFactor:
    """Compare two linear models of a continuous outcome.

    Args:
        cohort: The patients, from `load_cohort`.
        model: One model's predictors.
        against: The other's; by default, the intercept only.
        prior: "pep", "ep", "intrinsic", "g", "aibf", "gibf" or "mibf".
        samples: The most real training samples to use under aibf, gibf and mibf.
        training_size: Imaginary rows under ep; by default, as many as the data have.
        seed: The same seed gives the same numbers.
    Returns:
        The `log_bayes_factor` of `model` over `against`, with its `error` and a `verdict`.
    Example:
        >>> ac.bayes_factor(cohort, ["age", "bmi"], against=["age"]).log_bayes_factor
    """
    method = choose(FactorPrior, prior, "The prior")
    check_training_size(method, training_size)
    first, second = named_predictors(cohort, model), named_predictors(cohort, against)
    if first == second:
        raise InputError(f"Both models are {model_name(first)}. Choose two that differ.")
    design = design_of(cohort, named_predictors(cohort, first + second))
    training = None
    if method.trains_on_real_rows:
        rng = np.random.default_rng(seed)
        with progress.span(0, 0.3):
            training = training_samples(design, samples, rng)
        with progress.span(0.3, 1):
            top, bottom = (
                _against_full_model(method, design, training, design.positions(names), rng)
                for names in progress.track([first, second])
            )
    else:
        shared = design.positions([name for name in first if name in second])
        top, bottom = (
            _against_shared_model(method, design, design.positions(names), shared, training_size)
            for names in (first, second)
        )
    error = float(np.std(top.deviations - bottom.deviations, ddof=1))
    value = float(top.value - bottom.value)
    return BayesFactor(
        value, error, method, first, second, design.n, design.size, training, design.notes
    )


def bayes_factors(
    cohort: Cohort,
    model: Sequence[str],
    against: Sequence[str],
    priors: Sequence[str],
    **options: Any,
) -> list[BayesFactor]:
    """One comparison under several priors."""
    return [
        bayes_factor(cohort, model, against, prior=prior, **options)
        for prior in progress.track(priors)
    ]


def _against_full_model(
    prior: FactorPrior,
    design: FullModel,
    training: TrainingSamples,
    positions: list[int],
    rng: np.random.Generator,
) -> Estimate:
    correction = intrinsic_correction(prior, design, training, positions, rng)
    improper = log_odds_of_submodel(design.triangle, positions, design.n)
    return Estimate(improper - correction.value, -correction.deviations)


def _against_shared_model(
    prior: FactorPrior,
    design: FullModel,
    positions: list[int],
    shared: list[int],
    training_size: int | None,
) -> Estimate:
    if positions == shared:
        return Estimate.exact(np.zeros(()))
    large, small = (fit_of(pivots(design.triangle[:, [*at, -1]])) for at in (positions, shared))
    ratio, size = np.exp([large.log_residual - small.log_residual]), np.array([len(positions)])
    return Estimate.exact(
        log_mixture_factors(prior, ratio, design.n, len(shared), size, training_size)[0]
    )
