"""Do the history and the current data disagree?"""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from adaptive_core import progress
from adaptive_core.borrowing.carried import sampled_terms
from adaptive_core.borrowing.fit import fit_from
from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.borrowing.sampler.evidence import Evidence
from adaptive_core.borrowing.sampler.large_sample import log_likelihoods
from adaptive_core.borrowing.sampler.sampling import Sample
from adaptive_core.borrowing.sensitivity.anchors import Neighbours, evidence_of
from adaptive_core.borrowing.sensitivity.disagreement import change_limit, disagreement_of
from adaptive_core.borrowing.sensitivity.posterior import samples_at
from adaptive_core.errors import InputError, check_whole
from adaptive_core.inference.arviz import array_stats
from adaptive_core.inference.weights import smoothed_weights
from adaptive_core.numerics.types import Array
from adaptive_core.study.study import Study

# The threshold and the powers of Kallioinen and others (2024), as in arviz-stats.
SENSITIVITY_LIMIT = 0.05
_POWERS = (0.99, 1.01)


@dataclass(frozen=True, eq=False)
class Conflict:
    """Three views of conflict, each averaged over any imputations.

    `evidence` has log p(y | phi) by `phi`, 0 at its largest, and its Monte Carlo error `mcse`.
    `old_terms` has each original term's `predictor`, its `difference` and whether it `disagrees`.
    `power_scaling` says how far each term moves when the `history` or the `data` is given slightly
    more weight. Carried terms are in neither. `faults` are the checks that any of the fits failed.
    """

    evidence: pd.DataFrame
    old_terms: pd.DataFrame
    power_scaling: pd.DataFrame
    faults: tuple[str, ...] = ()

    @property
    def problem(self) -> str | None:
        """What to tell the user in place of the evidence and the power-scaling, or None."""
        if not self.faults:
            return None
        return (
            f"The fits behind these measures failed their checks ({'; '.join(self.faults)}). "
            "Do not rely on the evidence across φ or on the power-scaling."
        )

    @property
    def disagreement(self) -> pd.Series:
        """Each original term's difference from its old value, in standard errors."""
        return self.old_terms["difference"].rename("disagreement")

    @property
    def disagreement_limit(self) -> float:
        """That of a predictor with one term. It allows for the number of predictors."""
        return change_limit(self.old_terms["predictor"].nunique())

    @property
    def disagreeing_terms(self) -> list[str]:
        return list(self.old_terms.index[self.old_terms["disagrees"]])

    @property
    def disagreeing_predictors(self) -> list[str]:
        return list(self.old_terms["predictor"][self.disagreeing_terms].unique())

    @property
    def favoured_phi(self) -> tuple[float, float]:
        """The range of phi whose evidence is within a factor of 3 of the best."""
        near = self.evidence["phi"][self.evidence["log_evidence"] > -np.log(3)]
        return float(near.min()), float(near.max())

    def to_dict(self) -> dict[str, object]:
        return {
            "evidence": self.evidence.to_dict("records"),
            "disagreement": self.disagreement.to_dict(),
            "power_scaling": self.power_scaling.to_dict("index"),
            "ok": not self.faults,
        }


def conflict(
    study: Study, prior: Prior = Prior(), *, history: int = 0, seed: int = DEFAULT_SEED
) -> Conflict:
    """Measure how far the current data disagree with the history.

    Args:
        study: The current patients with their history.
        prior: A prior that borrows. The evidence is at the automatic c and the default d.
        history: Which history, from 0, if there are several.
        seed: The same seed gives the same numbers.
    Returns:
        The `evidence` for each phi, and each term's `disagreement` and `power_scaling`.
    Example:
        >>> ac.conflict(study).disagreeing_terms
    """
    prior = prior_for(study, prior)
    if not study.histories:
        raise InputError("This study has no history, so there is no conflict to measure.")
    if not prior.borrows:
        raise InputError(
            "The horseshoe uses no history, so it has no conflict. Try another method."
        )
    check_whole("history", history, 0, len(study.histories) - 1)
    with progress.span(0, 0.3):
        samples, _ = samples_at(study, prior, seed)
    fitted = fit_from(study, samples, seed, time.perf_counter())
    near = Neighbours.of(study, prior, seed)
    with progress.span(0.3, 0.9):
        curves = [
            evidence_of(near, index, history) for index in progress.track(range(len(samples)))
        ]
    terms = pd.Index(study.terms, name="term")[sampled_terms(study)]
    scaling = pd.DataFrame(
        np.mean([_power_scaling(sample) for sample in samples], axis=0),
        terms,
        ["history", "data"],
    )
    by_history, by_data = (scaling[name] >= SENSITIVITY_LIMIT for name in ("history", "data"))
    scaling["reading"] = np.select(
        [by_history & by_data, by_history],
        ["responds to both", "rests on the history"],
        "little moved by the history",
    )
    faults = [*fitted.diagnostics.faults, *next((e.faults for e in curves if e.faults), ())]
    return Conflict(
        _pooled_evidence(curves),
        disagreement_of(study, [sample.model.problem for sample in samples], history),
        scaling.drop([*study.carried, *study.current.design.centre_terms], errors="ignore"),
        tuple(faults),
    )


def _pooled_evidence(curves: list[Evidence]) -> pd.DataFrame:
    """The mean over imputations. Their spread counts as error."""
    grid = curves[0].logit_phi
    each = np.array([np.interp(grid, e.logit_phi, e.log_evidence) for e in curves])
    pooled, shares = logsumexp(each, axis=0), softmax(each, axis=0)
    own = np.array([np.interp(grid, e.logit_phi, e.error) for e in curves])
    error = np.linalg.norm(shares * own, axis=0)
    if len(curves) > 1:
        between = (shares - shares[:, [pooled.argmax()]]).std(axis=0, ddof=1) * np.sqrt(len(curves))
        error = np.maximum(error, between)
    return pd.DataFrame(
        {"phi": curves[0].phi, "log_evidence": pooled - pooled.max(), "mcse": error}
    )


def _power_scaling(sample: Sample) -> Array:
    draws, structure, problem = sample.draws, sample.model.structure, sample.model.problem
    gamma, variance = structure.gamma(draws.phi, draws.eta), sample.model.variances(draws)
    # A power of the history's normal density scales H, and with it the normalizing constant.
    lower, plain, upper = (
        structure.log_history_factor(draws.beta, variance, gamma * np.sqrt(power))
        for power in (_POWERS[0], 1, _POWERS[1])
    )
    log_likelihood = log_likelihoods(problem, draws)

    def sensitivity_to(*log_ratios: Array) -> list[float]:
        down, up = (smoothed_weights(log_ratio)[0][None] for log_ratio in log_ratios)
        return [array_stats().power_scale_sense(b[None], down, up, *_POWERS) for b in draws.beta.T]

    to_data = sensitivity_to(*((power - 1) * log_likelihood for power in _POWERS))
    return np.column_stack([sensitivity_to(lower - plain, upper - plain), to_data])
