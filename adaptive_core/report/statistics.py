"""The tables that a statistician looks for in the report."""

from dataclasses import asdict

import pandas as pd

from adaptive_core.borrowing.history import historical_fit
from adaptive_core.borrowing.result import BorrowingFit
from adaptive_core.borrowing.sensitivity.old_effects import numbered
from adaptive_core.evaluation.fold_weights import FOLD_ESS
from adaptive_core.evaluation.split import FOLD_IMPUTATIONS
from adaptive_core.evaluation.validation import Validation
from adaptive_core.inference.weights import MAX_PARETO_K
from adaptive_core.report.tables import interval
from adaptive_core.study.study import Study


def coefficient_table(study: Study, fit: BorrowingFit) -> pd.DataFrame:
    roles = dict.fromkeys(study.original, "original") | dict.fromkeys(study.carried, "untested")
    table = _draws_table(fit.summary())
    table.insert(0, "Role", ["", *(roles.get(term, "added") for term in table.index[1:])])
    errors = fit.errors()[["mcse_mean", "mcse_q05", "mcse_q95"]].to_numpy()
    table.insert(3, "Monte Carlo error", ["{:.2g} ({:.2g}, {:.2g})".format(*row) for row in errors])
    return table


def centres_table(fit: BorrowingFit) -> pd.DataFrame:
    return _draws_table(fit.centres()).rename_axis("Centre")


def hyperparameter_table(fit: BorrowingFit) -> pd.DataFrame:
    return _draws_table(fit.hyperparameter_summary()).rename_axis("Hyperparameter")


def _draws_table(summary: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Mean (90% interval)": [
            interval(r.mean, r.q05, r.q95, ".3g") for r in summary.itertuples()
        ],
        "SD": summary["sd"].map("{:.3g}".format),
        "ESS": summary["ess_bulk"].map("{:,.0f}".format),
        "R-hat": summary["rhat"].map("{:.3f}".format),
    }
    return pd.DataFrame(columns, summary.index).rename_axis("Term")


def checks_table(study: Study, fit: BorrowingFit, seed: int) -> pd.DataFrame:
    titles = numbered("Historical model", len(study.histories))
    olds = {title: historical_fit(study, at, seed=seed) for at, title in enumerate(titles)}
    fits = {"Updated model": fit, **olds}
    rows = {
        name: {
            "Divergences": str(checks.divergences),
            "Largest R-hat": f"{checks.max_rhat:.3f}",
            "Smallest bulk ESS": f"{checks.effective_draws:,.0f}",
            "Checks": "passed" if checks.ok else "FAILED",
        }
        for name, each in fits.items()
        if each is not None
        for checks in [each.diagnostics]
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Fit")


def validation_fits(validation: Validation) -> str:
    return validation.problem or "All Bayesian fits of the validation passed their checks."


def fold_methods(validation: Validation) -> str:
    """How the folds of a cross-validation were fitted, for the methods section."""
    redone = "Scaling and the projection of added on original predictors were redone in each fold."
    if validation.scheme.reweighted:
        methods = validation.contenders.methods
        sampled = [result for key, result in validation.results.items() if methods[key].is_sampled]
        folds, weighted = sum(r.fits for r in sampled), sum(r.reweighted for r in sampled)
        redone = (
            f"For {weighted:,} of the Bayesian models' {folds:,} folds, the draws of a fit to all "
            "patients were reweighted to the training patients by Pareto-smoothed importance "
            "sampling [7]; there the scaling, the projection of added on original predictors and "
            "any assumed covariance were those of all patients. A fold was refitted if its Pareto "
            f"k reached {MAX_PARETO_K}, its effective sample size was under {FOLD_ESS}, or it left "
            "a term constant. The other models were refitted in every fold."
        )
    if not validation.patients.has_gaps:
        return redone
    return (
        f"{redone} Each fold's training patients were imputed afresh {FOLD_IMPUTATIONS} times, "
        "without the held-out patients."
    )


def settings(fit: BorrowingFit, automatic_c: bool) -> dict[str, str]:
    shown = {
        name: f"{value:.4g}" if isinstance(value, float) else str(value)
        for name, value in asdict(fit.prior).items()
        if value is not None and name in ("method", *fit.prior.kind.settings)
    }
    shown["c"] += " (automatic)" if automatic_c else ""
    return shown | {name: str(fit.settings[name]) for name in ("standardize", "seed")}
