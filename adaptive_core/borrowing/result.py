"""A fit under a borrowing prior, with what held each coefficient in place."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from adaptive_core.borrowing.history_error import HistoryError, prior_shifts
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.borrowing.sampler.sampling import Sample, evened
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


@dataclass(frozen=True, eq=False)
class Borrowed:
    """What a fit took from one history.

    `implied` (draws, terms) is A beta in natural units: the coefficients that the old model's
    `terms` would have now, without the other predictors. Less the old ones, that is their drift.
    """

    name: str
    terms: tuple[str, ...]
    phi: Array = field(repr=False)
    implied: Array = field(repr=False)
    patients: float

    def to_dict(self) -> dict[str, Any]:
        phi = describe(self.phi[:, None]).iloc[0].to_dict()
        return {"name": self.name, "phi": phi, "patients_borrowed": self.patients}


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
    histories: tuple[Borrowed, ...]
    resampling: Array | None = field(default=None, repr=False)
    history_shifts: Array | None = field(default=None, repr=False)

    @property
    def noise(self) -> Noise:
        return replace(super().noise, history=self.history_shifts, resampling=self.resampling)

    @property
    def shrinkage(self) -> pd.DataFrame:
        values = np.column_stack([self.kappa.mean(axis=(0, 1)), self.shares])
        table = pd.DataFrame(values, pd.Index(self.terms, name="term"), ["kappa", *SHARES])
        return table[self.encoder.design.is_predictor]

    @property
    def predictor_kappa(self) -> Array:
        """`kappa` without any centres, whose prior is another."""
        return self.kappa[..., self.encoder.design.is_predictor]

    @property
    def patients_borrowed(self) -> float:
        return float(sum(history.patients for history in self.histories))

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
        return super().to_dict() | {
            "shrinkage": self.shrinkage.to_dict("index"),
            "patients_borrowed": self.patients_borrowed,
            "histories": [history.to_dict() for history in self.histories],
        }


@dataclass(frozen=True, eq=False)
class _Imputation:
    """One imputation's results for all of the study's terms, in natural units."""

    intercept: Array
    coefficients: Array
    kappa: Array
    shares: Array
    patients_borrowed: Array
    implied: list[Array]
    history_shifts: Array


def assemble(
    cohort: Cohort,
    samples: Sequence[Sample],
    errors: Mapping[int, HistoryError] | None = None,
    *,
    seed: int,
    names: Sequence[str] = ("",),
    **settings: Any,
) -> BorrowingFit:
    """Pool one sample for each imputation, in natural units."""
    parts = [(sample.model, sample.draws) for sample in evened(samples)]
    size, chains = len(parts[0][1]), samples[0].chains
    first, rows = samples[0].model, samples[0].model.problem.rows
    prior = first.prior.with_settings(c=first.structure.c)
    rng = np.random.default_rng([seed, _OWN_STREAM])
    results = [_results(model, draws, errors or {}, rng) for model, draws in parts]
    pooled = Draws.join([draws for _, draws in parts])

    def by_chain(values: Array) -> Array:
        return values.reshape(chains * len(parts), -1, *values.shape[1:])

    kappas = np.concatenate([each.kappa for each in results])
    hyperparameters = {
        **(_by_column("phi", pooled.phi) if prior.samples_phi else {}),
        **(_by_column("eta", pooled.eta) if prior.kind.has_eta else {}),
        "tau": np.exp(pooled.log_tau),
        **_by_column("centre_sd", rows.unit * np.exp(pooled.log_centre_sd)),
        **rows.hyperparameters(
            pooled.intercepts[:, : len(rows.intercept_scales)], pooled.log_sigma
        ),
        "effective_parameters": (1 - first.kappa(pooled)) @ (1 - first.structure.is_centre),
    }
    inherited = np.hstack([each.history_shifts for each in results])
    shifts = [sample.resampling for sample in samples if sample.resampling is not None]
    return BorrowingFit(
        encoder=cohort.encoder,
        link=cohort.family.link,
        intercept=by_chain(np.concatenate([each.intercept for each in results])),
        coefficients=by_chain(np.concatenate([each.coefficients for each in results])),
        hyperparameters={name: by_chain(values) for name, values in hyperparameters.items()},
        diagnostics=Diagnostics.worst([sample.diagnostics for sample in samples]),
        settings={
            **asdict(prior),
            **cohort.words.settings,
            **rows.settings,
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
        histories=tuple(
            Borrowed(
                names[at],
                tuple(cohort.terms[term] for term in first.problem.layout.sampled[history.columns]),
                pooled.phi[:, at],
                np.concatenate([each.implied[at] for each in results]),
                float(np.mean([each.patients_borrowed[at] for each in results])),
            )
            for at, history in enumerate(first.structure.histories)
        ),
        resampling=np.hstack(shifts) if shifts else None,
        history_shifts=inherited if len(inherited) else None,
    )


def _by_column(name: str, draws: Array) -> dict[str, Array]:
    """The first column has the plain name, and the second's ends in _2."""
    return {f"{name}_{at + 1}" if at else name: column for at, column in enumerate(draws.T)}


def _results(
    model: Model, draws: Draws, errors: Mapping[int, HistoryError], rng: np.random.Generator
) -> _Imputation:
    problem, layout, structure = model.problem, model.problem.layout, model.structure
    intercept, sampled = problem.in_natural_units(draws.intercepts, draws.beta)
    coefficients, (shares, borrowed) = layout.put_back(sampled), _borrowing(model, draws)
    shifts = prior_shifts(model, draws, errors, rng)
    implied = [
        draws.beta
        @ structure.projection[structure.history_of_row == at].T
        / problem.scale[old.columns]
        for at, old in enumerate(structure.histories)
    ]
    for carried in layout.carried:
        history = problem.histories[carried.index]
        old = implied[carried.index] if implied else sampled[:, history.columns]
        tested = old[:, np.isin(history.rows, carried.tested)]
        coefficients[:, carried.positions] = drawn = carried.draw(tested, rng)
        intercept = intercept - drawn @ carried.values
        borrowed[carried.index : carried.index + 1] *= len(carried.tested) > 0
        if error := errors.get(carried.index):
            start = sum(len(each.mean) for at, each in errors.items() if at < carried.index)
            shifts[start : start + len(error.mean)] += error.through_carried(carried, tested, drawn)
    shares = layout.put_back(shares.T, np.eye(len(SHARES))[:, [SHARES.index("history")]]).T
    kappas = layout.put_back(model.kappa(draws))
    return _Imputation(intercept, coefficients, kappas, shares, borrowed, implied, shifts)


def _borrowing(model: Model, draws: Draws) -> tuple[Array, Array]:
    """Each term's shares of precision, and the patients borrowed from each history."""
    problem, structure = model.problem, model.structure
    few = draws[:: max(1, len(draws) // _DRAWS_FOR_SHARES)]
    from_history = structure.history_precision_of_terms(structure.gamma(few.phi, few.eta))
    parts = np.broadcast_arrays(problem.data_precision, from_history, 1 / model.variances(few))
    shares = (np.stack(parts, axis=-1) / np.sum(parts, axis=0)[..., None]).mean(axis=0)
    precision = structure.history_precision(structure.gamma(draws.phi, draws.eta))
    borrowed = np.zeros(len(structure.histories))
    for at in range(len(borrowed)):
        own = structure.history_of_row == at
        borrowed[at] = np.sum(precision[np.ix_(own, own)] * problem.refits[at][1]) / own.sum()
    return shares, problem.n * borrowed
