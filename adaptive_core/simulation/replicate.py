"""One replicate of the borrowing study: one scenario, at every pair of sample sizes.

The history does not depend on the current sample's size, nor the horseshoe on the history's, so
each is fitted once. A cell's numbers do not depend on which other cells are asked for.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import PRESETS, Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.families import Binary
from adaptive_core.simulation.experiment import Row, Task
from adaptive_core.simulation.fitting import Outcome, fit_briefly
from adaptive_core.simulation.scenarios import Patients, Scenario
from adaptive_core.simulation.scoring import NEW_ROWS, Truth, clocks, fit_seed, score, score_methods
from adaptive_core.study.historical import HistoricalModel

HISTORY, HORSESHOE = "history", "horseshoe"
BORROWING_PRIORS = tuple(key for key, kind in KINDS.items() if kind.borrows)
PAPER_PRIORS = tuple(key for key in BORROWING_PRIORS if KINDS[key].is_published)
ADAPTIVE = {
    f"{method}_{preset}": Prior(method).with_settings(**settings)
    for method in BORROWING_PRIORS
    for preset, settings in PRESETS.items()
}


def methods_of(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """The priors of a run. One that names none has the paper's, as every run of 0.1.0 does."""
    return tuple(settings.get("methods", PAPER_PRIORS))


def scenario_of(task: Task) -> Scenario:
    return Scenario(**task.settings["scenarios"][task.cell["scenario"]])


def historical_rows(task: Task, count: int) -> Patients:
    return scenario_of(task).historical(count, task.rng("historical", task.cell))


def current_rows(task: Task, count: int) -> Patients:
    return scenario_of(task).current(count, task.rng("current", task.cell))


def run_replicate(task: Task) -> list[Row]:
    scenario = scenario_of(task)
    new = scenario.current(NEW_ROWS, task.rng("new", task.cell))
    truth = Truth(scenario.truth, len(scenario.original), new)
    histories = {n: _fit_history(task, n, truth) for n in task.settings["n_hist"]}
    rows = []
    for n_curr in task.settings["n_curr"]:
        current = current_rows(task, n_curr)
        alone = Problem.of(current.x, Binary(current.y), standardize=False)
        seed = fit_seed(task, task.cell, n_curr)
        (horseshoe,) = score_methods(alone, {HORSESHOE: Prior(HORSESHOE)}, truth, seed)
        for n_hist, (model, history) in histories.items():
            seed = fit_seed(task, task.cell, n_curr, n_hist)
            borrowed = [
                row
                for method in methods_of(task.settings)
                for row in _borrow(current, model, method, task.settings["projection"], truth, seed)
            ]
            for row in borrowed:
                # A failed historical fit taints every fit that borrows from it.
                row["status"] = history["status"] if row["status"] == "ok" else row["status"]
            sizes = {"n_hist": n_hist, "n_curr": n_curr}
            rows += [sizes | row for row in (history, horseshoe, *borrowed)]
    return rows


def _borrow(
    current: Patients,
    history: HistoricalModel | None,
    method: str,
    projection: str,
    truth: Truth,
    seed: int,
) -> list[Row]:
    """One prior under each preset. Its numbers do not depend on which other priors are run."""
    priors = {
        name: prior.with_settings(projection=projection)
        for name, prior in ADAPTIVE.items()
        if prior.method == method
    }
    if history is None:
        failed = Outcome(None, "full", "The historical model could not be fitted.")
        return [score(name, failed, truth, clocks()) for name in priors]
    problem = Problem.of(current.x, Binary(current.y), history, standardize=False)
    return score_methods(problem, priors, truth, seed, list(ADAPTIVE).index(next(iter(priors))))


def _fit_history(task: Task, count: int, truth: Truth) -> tuple[HistoricalModel | None, Row]:
    """In full, since the error of its covariance passes into every fit that borrows."""
    started, old = clocks(), historical_rows(task, count)
    seed = fit_seed(task, task.cell, HISTORY, count)
    alone = Model.of(Problem.of(old.x, Binary(old.y), standardize=False), Prior(HORSESHOE), seed)
    outcome, model = fit_briefly(alone, seed, full=True), None
    if outcome.sample:
        beta = outcome.sample.draws.beta
        terms = tuple(f"x{index + 1}" for index in range(truth.n_original))
        model = HistoricalModel(terms, beta.mean(axis=0), np.atleast_2d(np.cov(beta.T)))
    return model, score(HISTORY, outcome, truth, started)
