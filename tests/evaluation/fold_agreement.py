"""Reweighted folds beside true refits, for the tests and the benchmark."""

from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.held_out import HeldOut, cross_validated, mean_risks, whole_fit
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.study import Study
from benchmarks.cohorts.protocol import RealCohort


@dataclass
class Agreement:
    """`apparent` are the risks of the fit to all patients, which has seen every outcome."""

    y: np.ndarray
    reweighted: HeldOut
    refitted: HeldOut
    apparent: np.ndarray

    @property
    def distance(self):
        """How far the reweighted risks are from the refitted ones, if the apparent are 1 away."""
        own, apparent = self._departures()
        return np.linalg.norm(own) / np.linalg.norm(apparent)

    @property
    def leak(self):
        """The share of the apparent risks' lean towards the outcomes that reweighting keeps."""
        misses = self.y - self.refitted.risks
        own, apparent = self._departures() @ (misses - misses.mean())
        return own / apparent

    def _departures(self):
        return np.array([self.reweighted.risks, self.apparent]) - self.refitted.risks


def agreement(study, key, folds, prior=Prior(), seed=1):
    line, rows = contenders(study, prior), study.current
    key = line.resolve(key)
    method = line.methods[key]
    both = (cross_validated(study, [method], folds, seed, refit=r)[key] for r in (False, True))
    few = replace(study, current=replace(rows, imputations=3)) if rows.has_gaps else study
    apparent = mean_risks(whole_fit(few, method, seed), rows.encoder, rows.values)
    return Agreement(rows.y, *both, apparent)


def real_study(folder, n=200, seed=0):
    cohort = RealCohort(folder)
    rows = np.random.RandomState(seed).choice(len(cohort.pool.y), n, replace=False)
    pool = cohort.pool
    return Study(Cohort.from_arrays(pool.values[rows], pool.y[rows], pool.terms), cohort.history)
