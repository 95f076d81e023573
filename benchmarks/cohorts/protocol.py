"""Draw patients from a real cohort, update its old model on them, and predict the rest."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from adaptive_core.borrowing.fit import fit_from
from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.priors.kinds import KINDS
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.sampling import sample_posterior
from adaptive_core.evaluation.comparators import Equation, classical_update, recipes
from adaptive_core.inference.driver import Standard
from adaptive_core.numerics.types import Array, IntArray
from adaptive_core.results.fit import Fit
from adaptive_core.results.loo import leave_one_out
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.study import Study

DATA = Path(__file__).parents[3] / "shared" / "data" / "cohorts"
FEWEST_EVENTS = 8
BARE_DRIFT = "drift_bare"
PRIORS = {key: kind.name for key, kind in KINDS.items()} | {BARE_DRIFT: "Drift, no standard errors"}
# Only posterior means are scored. A run that fails is made once more, and then kept and counted.
_CHAINS, _DRAWS = 2, 400
STANDARD = Standard(max_rhat=1.05, min_ess=100, attempts=2, largest_thinning=2)
# A prior SD under which a regression is maximum likelihood.
_FLAT = 100.0


@dataclass(frozen=True, eq=False)
class Prediction:
    """Risks for the `test` patients, and a prior's leave-one-out risks for the drawn ones."""

    test: Array
    left_out: Array
    passed: bool


def log_losses(y: Array, risks: Array) -> Array:
    return -np.log(np.where(y == 1, risks, 1 - risks).clip(1e-15))


@dataclass(frozen=True, eq=False)
class RealCohort:
    """A folder with `historical.csv` and `pool.csv`."""

    folder: Path

    def read(self, file: str) -> Cohort:
        rows = pd.read_csv(self.folder / file).dropna(subset="y")
        x = rows.drop(columns=["y", "time", "event"], errors="ignore")
        return Cohort.from_arrays(x, rows["y"], list(x))

    @cached_property
    def pool(self) -> Cohort:
        return self.read("pool.csv")

    @cached_property
    def history(self) -> HistoricalModel:
        old = self.read("historical.csv")
        fitted = old.family.regress(old.matrix, _FLAT)
        return HistoricalModel(old.terms, fitted.slopes, fitted.covariance, fitted.intercept)

    @cached_property
    def best_losses(self) -> Array:
        """Each patient's under the full model of the whole pool, raised by its optimism."""
        x, y, family = self.pool.matrix, self.pool.y, self.pool.family
        fitted = family.regress(x, _FLAT)
        optimism = (x.shape[1] + 1) / (2 * len(y))
        return log_losses(y, family.mean(x @ fitted.slopes + fitted.intercept)) + optimism


@dataclass(frozen=True, eq=False)
class Draw:
    """One sample of `size` patients. It depends on the cohort's name, `size` and `number` alone."""

    cohort: RealCohort
    size: int
    number: int

    @property
    def key(self) -> tuple[str, int, int]:
        return self.cohort.folder.name, self.size, self.number

    @cached_property
    def _rows(self) -> list[IntArray]:
        y, name = self.cohort.pool.family.scorer.y, self.cohort.folder.name
        random = np.random.default_rng([zlib.crc32(name.encode()), self.size, self.number])
        if self.size >= len(y) or y.sum() < FEWEST_EVENTS:
            raise SystemExit(f"{name} is too small to draw {self.size} patients and test the rest.")
        while True:
            drawn, rest = np.split(random.permutation(len(y)), [self.size])
            if y[drawn].sum() >= FEWEST_EVENTS:
                return [drawn, rest]

    @cached_property
    def study(self) -> Study:
        pool, drawn = self.cohort.pool, self._rows[0]
        current = Cohort.from_arrays(pool.values[drawn], pool.y[drawn], pool.terms)
        return Study(current, self.cohort.history)

    @property
    def labels(self) -> dict[str, str]:
        return {key: recipe.label for key, recipe in recipes(self.study).items()} | PRIORS

    def predict(self, method: str) -> Prediction:
        test = self.cohort.pool.matrix[None, self._rows[1]]
        model: Fit | Equation
        if method not in PRIORS:
            model = classical_update(method, self.study, self.number)
            return Prediction(model.risks_of(test)[0], np.zeros(0), True)
        model = self._fit(method)
        left_out = leave_one_out(model, self.study.current).risks
        passed = STANDARD.is_met(model.diagnostics)
        return Prediction(model.risks_of(test).mean(axis=0), left_out, passed)

    def _fit(self, method: str) -> Fit:
        study, seed, old = self.study, self.number + 1, self.cohort.history
        if method == BARE_DRIFT:
            study, method = replace(study, historical=HistoricalModel(old.terms, old.mean)), "drift"
        prior = Prior(method)
        model = Model.of(problems_of(study, prior, seed)[0], prior, seed)
        run = sample_posterior(model, chains=_CHAINS, draws=_DRAWS, seed=seed, standard=STANDARD)
        return fit_from(study, [run], seed, 0.0)

    def excess(self, risks: Array) -> float:
        rest = self._rows[1]
        losses = log_losses(self.cohort.pool.y[rest], risks)
        return float(np.mean(losses - self.cohort.best_losses[rest]))
