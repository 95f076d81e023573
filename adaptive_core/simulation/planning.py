"""How many patients a target precision needs, with and without borrowing.

The truth is a fit's posterior mean. Patients are simulated from the correlations of the study's
standardized terms, so no task and no stored file holds a real patient's row.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtri, stdtrit

from adaptive_core.borrowing.history import historical_model
from adaptive_core.borrowing.priors.choice import prior_for
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, METHOD_NAMES, Prior
from adaptive_core.borrowing.problem import Aligned, Problem
from adaptive_core.errors import InputError, check_whole
from adaptive_core.evaluation.accuracy import BLOCKS
from adaptive_core.families import Binary
from adaptive_core.files.names import require
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.simulation.experiment import Experiment, Row, Task
from adaptive_core.simulation.grid import FEWEST_ROWS, MOST_ROWS, checked_sizes, compile_model
from adaptive_core.simulation.replicate import HORSESHOE
from adaptive_core.simulation.results import ScoredFits
from adaptive_core.simulation.runner import run_experiment
from adaptive_core.simulation.scenarios import MAX_PREDICTORS, Patients, correlated_normals
from adaptive_core.simulation.scoring import NEW_ROWS, SCORES, Truth, fit_seed, score_methods
from adaptive_core.simulation.store import Run, load_run
from adaptive_core.study.study import Study

KIND = "plan"
MEASURES = ("risk", *BLOCKS)
_MULTIPLES = (0.5, 1, 2, 4, 8)
# Keeps the correlation matrix of collinear terms positive definite.
_JITTER = 1e-6
_NORMAL_GRID = ndtri((np.arange(2000) + 0.5) / 2000)


def default_sizes(study: Study) -> tuple[int, ...]:
    """From half to eight times the present number of patients."""
    sizes = (int(float(f"{multiple * len(study.current.y):.2g}")) for multiple in _MULTIPLES)
    return tuple(sorted({min(max(size, FEWEST_ROWS), MOST_ROWS) for size in sizes}))


def check_can_simulate(study: Study) -> None:
    rows = study.current
    if not isinstance(rows.family, Binary):
        raise InputError(
            f"A plan simulates a yes/no outcome, and this study is a {rows.family.model}. To plan "
            "roughly, load it again with a yes/no outcome."
        )
    if rows.design.centre_terms:
        raise InputError("A plan cannot simulate centres. Load the study again with no centre.")
    if rows.family.shift:
        raise InputError(
            "A plan cannot simulate a sample drawn by outcome. Load the study again without the "
            "population's rate, and plan for the coefficients, not for the risks."
        )


def _histories(study: Study, x: Array, seed: int) -> dict[str, Any]:
    """As plain data, for the standardized columns of `x`. The first history has the first ones."""
    found = []
    for index in range(len(study.histories)):
        model = historical_model(study, index, seed=seed)
        columns = [study.original.index(term) for term in model.terms]
        (old,) = Problem.of(x[:, columns], study.current.family, model).histories
        found.append([columns, old.m.tolist(), old.S.tolist()])
    (_, mean, covariance), *later = found or [[[], [], []]]
    first = {"history_mean": mean, "history_covariance": covariance}
    return first | ({"later_histories": later} if later else {})


def _original_terms(settings: Mapping[str, Any]) -> int:
    later = (max(columns) + 1 for columns, _, _ in settings.get("later_histories", ()))
    return int(max([len(settings["history_mean"]), *later]))


def planning_experiment(
    study: Study, fitted: Fit, prior: Prior, sizes: Iterable[int] | None, seed: int
) -> Experiment:
    if fitted.terms != study.terms:
        raise InputError("The fit must have the same terms as the study.")
    if len(study.terms) > MAX_PREDICTORS:
        raise InputError(f"A plan may have at most {MAX_PREDICTORS} terms.")
    if fitted.diagnostics.problem:
        raise InputError(f"A plan needs a sound fit. {fitted.diagnostics.problem}")
    check_can_simulate(study)
    seed, rows = check_whole("seed", seed, 0), study.current
    order = study.positions([*study.original, *study.added])
    x = rows.completed(seed)[0][:, order]
    problem = Problem.of(x, rows.family)
    correlations = problem.x.T @ problem.x / (problem.n - 1)
    np.fill_diagonal(correlations, 1 + _JITTER)
    truth = fitted.flat_coefficients.mean(axis=0)[order] * problem.scale
    log_odds = np.sqrt(truth @ correlations @ truth) * _NORMAL_GRID
    event_rate = (rows.y.sum() + 0.5) / (problem.n + 1)
    borrowing = prior_for(study, prior if prior.borrows else prior.with_settings(method=""))
    settings = {
        "truth": truth.tolist(),
        "intercept": brentq(lambda at: expit(at + log_odds).mean() - event_rate, -1e3, 1e3),
        "correlations": correlations.tolist(),
        **_histories(study, x, seed),
        "priors": {p.method: asdict(p) for p in (borrowing.for_method(HORSESHOE), borrowing)},
        "patients_now": problem.n,
    }
    sizes = checked_sizes("sizes", default_sizes(study) if sizes is None else sizes)
    cells = tuple({"n_curr": size} for size in sizes)
    method = METHOD_NAMES.get(fitted.settings.get("method", ""), "given")
    title = f"Plan for {study.name} · truth from the {method} fit"
    return Experiment(KIND, plan_replicate, cells, seed, settings, compile_model, title)


def planned_patients(task: Task, count: int, purpose: str) -> Patients:
    x, noise = correlated_normals(count, np.array(task.settings["correlations"]), task.rng(purpose))
    return Patients.of(x, task.settings["intercept"] + x @ task.settings["truth"], noise)


def plan_replicate(task: Task) -> list[Row]:
    """The history is the user's own, so it is the same in every replicate."""
    settings, p = task.settings, _original_terms(task.settings)
    first = settings["history_mean"], settings["history_covariance"]
    given = [(range(len(first[0])), *first), *settings.get("later_histories", ())] if p else []
    histories = tuple(
        Aligned(np.array(columns), np.arange(len(m)), np.array(m), np.array(S))
        for columns, m, S in given
    )
    rows = planned_patients(task, task.cell["n_curr"], "current")
    problem = Problem.of(rows.x, Binary(rows.y), standardize=False)
    return score_methods(
        replace(problem, p=p, histories=histories),
        {method: Prior(**prior) for method, prior in settings["priors"].items()},
        Truth(np.array(settings["truth"]), p, planned_patients(task, NEW_ROWS, "new")),
        fit_seed(task, task.cell),
    )


@dataclass(frozen=True, eq=False)
class Plan(ScoredFits):
    """Expected error against the number of current patients.

    The measure "risk" is the root mean squared error of a new patient's risk, in percentage points.
    "original", "added" and "all" are the RMSE of a typical coefficient, in log odds per SD.
    """

    settings: dict[str, Any]

    @staticmethod
    def of(run: Run) -> "Plan":
        columns = ["n_curr", "replicate", "method", "status", *SCORES, "sampling", "error"]
        rows = run.rows.reindex(columns=columns).astype(dict.fromkeys(SCORES, float))
        return Plan(rows, run.manifest["settings"])

    @property
    def _terms(self) -> dict[str, int]:
        p, total = _original_terms(self.settings), len(self.settings["truth"])
        return dict(zip(BLOCKS, (p, total - p, total), strict=True))

    @property
    def measures(self) -> list[str]:
        return [measure for measure in MEASURES if self._terms.get(measure) != 0]

    def curve(self, measure: str = "risk") -> pd.DataFrame:
        """For each method and size, the mean error and its 90% Monte Carlo interval.

        A method has no intervals until each of its sizes has two replicates.
        """
        measure = require(measure, self.measures, "This plan", "measure")
        if measure == "risk":
            errors = 100 * self.rows["risk_error"]
        else:
            errors = self.rows[f"rmse_{measure}"] / np.sqrt(self._terms[measure])
        stats = errors.groupby([self.rows["method"], self.rows["n_curr"]]).agg(
            ["mean", "sem", "count"]
        )
        factor = np.exp(stdtrit(stats["count"] - 1, 0.95) * stats["sem"] / stats["mean"])
        factor = factor.where(stats["count"].groupby("method").transform("min") > 1)
        return stats[["mean"]].assign(lower=stats["mean"] / factor, upper=stats["mean"] * factor)

    def suggested_target(self, measure: str = "risk") -> float:
        """A round error that the horseshoe reaches within the sizes tried."""
        errors = self.curve(measure).loc[HORSESHOE, "mean"]
        return float(f"{errors.max() ** 0.35 * errors.min() ** 0.65:.2g}")

    def patients_needed(self, target: float, measure: str = "risk") -> pd.DataFrame:
        """The cohort's size, present patients included, at which the mean error falls to `target`.

        Nothing is extrapolated: 0 means that the smallest size tried is enough, and infinity that
        the largest is not. `lower` and `upper` reflect Monte Carlo error alone.
        """
        if not target > 0:
            raise InputError(f"The target must be above zero, not {target!r}.")
        needed = {
            method: {
                column: _crossing(curve[column].droplevel("method"), target) for column in curve
            }
            for method, curve in self.curve(measure).groupby("method")
        }
        table = pd.DataFrame(needed).T.rename(columns={"mean": "patients"})
        return table.rename_axis("method")

    def sentences(self, target: float, measure: str = "risk") -> dict[str, tuple[str, str]]:
        """For each method, the patients needed and what that means, in words."""
        smallest, largest = self.rows["n_curr"].agg(["min", "max"])
        now = self.settings["patients_now"]

        def worded(size: float) -> str:
            if size in (0, np.inf):
                return f"over {largest:,}" if size else f"{smallest:,} or fewer"
            return f"{size:,.0f}"

        words = {}
        for method, (size, low, high) in self.patients_needed(target, measure).iterrows():
            if size in (0, np.inf):
                detail = f"Try {'larger' if size else 'smaller'} sizes to find the number."
            else:
                more = f"{size - now:,.0f} more than" if size > now else "No more than"
                detail = f"{more} the {now:,} you have."
                if not np.isnan(low):
                    detail += f" Simulation error: {worded(low)} to {worded(high)}."
            words[method_label(str(method))] = worded(size), detail
        return words


def method_label(method: str) -> str:
    return f"{'Without' if method == HORSESHOE else 'With'} borrowing ({METHOD_NAMES[method]})"


def _crossing(errors: pd.Series, target: float) -> float:
    """Where the errors last fall through `target`, on log scales, rounded up to ten."""
    errors = errors.dropna()
    above = np.flatnonzero(errors > target)
    if errors.empty or not len(above):
        return np.nan if errors.empty else 0.0
    if above[-1] == len(errors) - 1:
        return np.inf
    pair = errors.iloc[[above[-1] + 1, above[-1]]]
    sizes: Array = np.log(pair.index.to_numpy(float))
    size = np.exp(np.interp(np.log(target), np.log(pair), sizes))
    return float(10 * np.ceil(round(size / 10, 6)))


def plan(
    out: str | Path,
    study: Study,
    fitted: Fit,
    prior: Prior = Prior(),
    *,
    sizes: Iterable[int] | None = None,
    replicates: int = 20,
    seed: int = DEFAULT_SEED,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Plan:
    """Plan a sample size by simulating cohorts from a fit.

    Args:
        out: The run's folder. Use it again to resume or extend the run.
        study: The current patients with their history.
        fitted: A fit of that study, which is taken as the truth.
        prior: Each cohort is fitted with this prior and with the horseshoe.
        sizes: The numbers of current patients to try.
        replicates: Cohorts of each size.
        seed: The same seed gives the same numbers.
        workers: Local processes; by default, and at most, one a core.
        scheduler: The address of a Dask cluster to run on instead.
    Returns:
        The error `curve(measure)`, and the `patients_needed(target)`.
    Example:
        >>> ac.plan("runs/plan", study, fit, sizes=[100, 400, 1600]).patients_needed(5)
    """
    experiment = planning_experiment(study, fitted, prior, sizes, seed)
    run_experiment(experiment, out, replicates, workers=workers, scheduler=scheduler)
    whole = Plan.of(load_run(out))
    return Plan(whole.rows[whole.rows["replicate"] <= replicates], whole.settings)
