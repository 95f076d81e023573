"""A fit under a borrowing prior, with what held each coefficient in place."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.borrowing.history_error import HistoryError, prior_shifts
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.priors.shrinkage import kappa, resolve_c
from adaptive_core.borrowing.sampler.chains import Draws, Target
from adaptive_core.borrowing.sampler.sampling import Sample
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.inference.monte_carlo import Noise
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import describe
from adaptive_core.study.cohort import Cohort

SHARES = ("data", "history", "zero")
_DRAWS_FOR_SHARES = 500
# Keeps the random numbers used here apart from those that gave the draws.
_OWN_STREAM = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class BorrowingFit(Fit):
    """A `Fit` that also says how much it took from the history.

    Attributes:
        prior: The prior, with its automatic c filled in.
        shrinkage: Each term's mean kappa, and its precision's shares from data, history and zero.
        patients_borrowed: What the history is worth in current patients.
        kappa: Draws of the shrinkage, shaped like `coefficients`.
    Example:
        >>> ac.fit(study).patients_borrowed
    """

    prior: Prior
    kappa: Array = field(repr=False)
    shares: Array = field(repr=False)
    patients_borrowed: float
    resampling: Array | None = field(default=None, repr=False)
    history_shifts: Array | None = field(default=None, repr=False)

    @property
    def noise(self) -> Noise:
        return replace(super().noise, history=self.history_shifts, resampling=self.resampling)

    @property
    def shrinkage(self) -> pd.DataFrame:
        values = np.column_stack([self.kappa.mean(axis=(0, 1)), self.shares])
        return pd.DataFrame(values, pd.Index(self.terms, name="term"), ["kappa", *SHARES])

    @property
    def reweighted(self) -> bool:
        return bool(self.settings.get("reweighted"))

    def _summarize(self, draws: Array, names: list[str]) -> pd.DataFrame:
        if not self.reweighted:
            return super()._summarize(draws, names)
        # Resampled draws form no chains, so R-hat is that of the anchor fits.
        ess = self.noise.effective_draws(draws)
        return describe(draws, names).assign(ess_bulk=ess, rhat=self.diagnostics.max_rhat)

    def to_dict(self) -> dict[str, Any]:
        extras = {"shrinkage": self.shrinkage.to_dict("index")}
        return super().to_dict() | extras | {"patients_borrowed": self.patients_borrowed}


@dataclass(frozen=True, eq=False)
class _Imputation:
    """One imputation's results for all of the study's terms, in natural units."""

    intercept: Array
    coefficients: Array
    kappa: Array
    shares: Array
    patients_borrowed: float
    history_shifts: Array


def assemble(
    cohort: Cohort,
    samples: Sequence[Sample],
    error: HistoryError | None = None,
    *,
    seed: int,
    **settings: Any,
) -> BorrowingFit:
    """Pool one sample for each imputation, in natural units."""
    # A retry may have lengthened one imputation's chains; each must weigh the same.
    size, chains = min(len(sample.draws) for sample in samples), samples[0].chains
    parts = [(s.target, s.draws[np.arange(size) * len(s.draws) // size]) for s in samples]
    problem, prior = parts[0][0].problem, parts[0][0].prior
    prior = prior.with_settings(c=resolve_c(prior, problem.K, problem.n))
    rng = np.random.default_rng([seed, _OWN_STREAM])
    results = [_results(target, draws, error, rng) for target, draws in parts]
    pooled = Draws.join([draws for _, draws in parts])

    def by_chain(values: Array) -> Array:
        return values.reshape(chains * len(parts), -1, *values.shape[1:])

    kappas = np.concatenate([each.kappa for each in results])
    hyperparameters = {
        **({"phi": pooled.phi} if prior.samples_phi else {}),
        **({"eta": pooled.eta} if prior.borrows else {}),
        "tau": np.exp(pooled.log_tau),
        "effective_parameters": (1 - kappa(1 / (pooled.pull + prior.d**-2), problem.n)).sum(axis=1),
    }
    inherited = np.hstack([each.history_shifts for each in results])
    shifts = [sample.resampling for sample in samples if sample.resampling is not None]
    return BorrowingFit(
        encoder=cohort.encoder,
        intercept=by_chain(np.concatenate([each.intercept for each in results])),
        coefficients=by_chain(np.concatenate([each.coefficients for each in results])),
        hyperparameters={name: by_chain(values) for name, values in hyperparameters.items()},
        diagnostics=Diagnostics.worst([sample.diagnostics for sample in samples]),
        settings={
            **asdict(prior),
            "outcome": cohort.outcome,
            "event": cohort.event,
            "rows": len(cohort.y),
            "chains": chains,
            "draws": size // chains,
            "imputations": len(parts),
            "seed": seed,
            **settings,
        },
        prior=prior,
        kappa=by_chain(kappas),
        shares=np.mean([each.shares for each in results], axis=0),
        patients_borrowed=float(np.mean([each.patients_borrowed for each in results])),
        resampling=np.hstack(shifts) if shifts else None,
        history_shifts=inherited if len(inherited) else None,
    )


def _results(
    target: Target, draws: Draws, error: HistoryError | None, rng: np.random.Generator
) -> _Imputation:
    problem, carried = target.problem, target.problem.carried
    intercept, coefficients = problem.in_natural_units(draws.intercepts, draws.beta)
    kappas = kappa(1 / (draws.pull + target.prior.d**-2), problem.n)
    shares, borrowed = _borrowing(target, draws)
    shifts = prior_shifts(target, draws, error, rng)
    if carried is None:
        return _Imputation(intercept, coefficients, kappas, shares, borrowed, shifts)
    tested = slice(len(carried.tested))
    old = draws.beta @ target.structure.A.T if target.prior.borrows else draws.beta
    implied = old[:, tested] / problem.scale[tested]
    drawn = carried.draw(implied, rng)
    if error is not None:
        shifts[: len(error.mean)] += error.through_carried(carried, implied, drawn)
    return _Imputation(
        intercept - drawn @ carried.values,
        carried.put_back(coefficients, drawn),
        carried.put_back(kappas, 0.0),
        carried.put_back(shares.T, np.eye(len(SHARES))[:, [SHARES.index("history")]]).T,
        borrowed if len(carried.tested) else 0.0,
        shifts,
    )


def _borrowing(target: Target, draws: Draws) -> tuple[Array, float]:
    """Each term's shares of precision, and the patients borrowed."""
    problem, structure = target.problem, target.structure
    few = draws[:: max(1, len(draws) // _DRAWS_FOR_SHARES)]
    gamma = structure.gamma(few.phi, few.eta)
    from_history = structure.history_precision_of_terms(gamma)
    sources = np.stack(
        np.broadcast_arrays(problem.data_precision, from_history, few.pull + target.prior.d**-2), -1
    )
    shares = (sources / sources.sum(axis=-1, keepdims=True)).mean(axis=0)
    if not target.prior.borrows:
        return shares, 0.0
    precision = structure.history_precision(structure.gamma(draws.phi, draws.eta))
    uncertainty = problem.reference_fit.covariance[1:, 1:]
    return shares, problem.n * float(np.sum(precision * uncertainty)) / problem.p
