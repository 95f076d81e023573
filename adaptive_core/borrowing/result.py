"""A fit under a borrowing prior, with what held each coefficient in place."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.borrowing.chains import Draws, Target
from adaptive_core.borrowing.prior import Prior
from adaptive_core.borrowing.sampling import Sample
from adaptive_core.borrowing.shrinkage import kappa, resolve_c
from adaptive_core.data.cohort import Cohort
from adaptive_core.numerics.types import Array
from adaptive_core.results.diagnostics import Diagnostics
from adaptive_core.results.fit import Fit
from adaptive_core.results.monte_carlo import Noise
from adaptive_core.results.summary import describe

SHARES = ("data", "history", "zero")
_DRAWS_FOR_SHARES = 500


@dataclass(frozen=True, eq=False, kw_only=True)
class BorrowingFit(Fit):
    """`prior` has its automatic c filled in.

    `shrinkage` gives each term's mean kappa, and the shares of its precision that come from the
    data, the history and the pull to zero. `patients_borrowed` is what the history is worth in
    current patients. `kappa` holds draws, shaped like `coefficients`.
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


def assemble(cohort: Cohort, samples: Sequence[Sample], **settings: Any) -> BorrowingFit:
    """Pool one sample for each imputation, in natural units."""
    # A retry may have lengthened one imputation's chains; each must weigh the same.
    size, chains = min(len(sample.draws) for sample in samples), samples[0].chains
    parts = [(s.target, s.draws[np.arange(size) * len(s.draws) // size]) for s in samples]
    problem, prior = parts[0][0].problem, parts[0][0].prior
    prior = prior.with_settings(c=resolve_c(prior, problem.K, problem.n))
    natural = [target.problem.in_natural_units(d.intercepts, d.beta) for target, d in parts]
    pooled = Draws.join([draws for _, draws in parts])

    def by_chain(values: Array) -> Array:
        return values.reshape(chains * len(parts), -1, *values.shape[1:])

    kappas = kappa(1 / (pooled.pull + prior.d**-2), problem.n)
    hyperparameters = {
        **({"phi": pooled.phi} if prior.samples_phi else {}),
        **({"eta": pooled.eta} if prior.borrows else {}),
        "tau": np.exp(pooled.log_tau),
        "effective_parameters": (1 - kappas).sum(axis=1),
    }
    shares, borrowed = zip(*(_borrowing(target, draws) for target, draws in parts), strict=True)
    shifts = [sample.resampling for sample in samples if sample.resampling is not None]
    return BorrowingFit(
        encoder=cohort.encoder,
        intercept=by_chain(np.concatenate([intercept for intercept, _ in natural])),
        coefficients=by_chain(np.concatenate([coefficients for _, coefficients in natural])),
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
            **settings,
        },
        prior=prior,
        kappa=by_chain(kappas),
        shares=np.mean(shares, axis=0),
        patients_borrowed=float(np.mean(borrowed)),
        resampling=np.hstack(shifts) if shifts else None,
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
