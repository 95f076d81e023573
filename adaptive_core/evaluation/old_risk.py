"""What the old model predicts for one patient, with what is known of its error."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adaptive_core.borrowing.history import historical_fit, historical_model
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.evaluation.comparators import PUBLISHED, Equation
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.held_out import whole_fit
from adaptive_core.families.survival import survival_of
from adaptive_core.numerics.types import Array
from adaptive_core.results.curves import baseline_of, curve_table, curve_times
from adaptive_core.results.fit import Fit
from adaptive_core.study.study import Study

# Where the old model's baseline comes from. Without an old model, the baseline is all there is.
FROM_ROWS, FROM_PAPER, REFITTED, NO_MODEL = "rows", "paper", "refitted", "none"


@dataclass(frozen=True, eq=False)
class OldPrediction:
    """`estimate` is the old equation's own. `linear` has draws, if its error is known.

    `timing` is the fit that says how the risk builds up over time.
    """

    estimate: float
    linear: Array | None
    baseline: str
    timing: Fit

    def curve(self, end: float) -> pd.DataFrame:
        """Its survival curve, up to `end` at most. It passes through `estimate`."""
        times = curve_times(self.timing)
        times = np.unique(times.clip(max=end))
        baseline = baseline_of(self.timing, times)
        with np.errstate(divide="ignore"):
            own = self.timing.family.linear(np.array([self.estimate]))
        draws = np.full(2, np.nan) if self.linear is None else self.linear
        table = curve_table(draws, baseline[: len(draws)], times)
        return table.assign(mean=survival_of(own, baseline.mean(axis=0, keepdims=True))[0])


def old_prediction(study: Study, fit: Fit, matrices: Array) -> OldPrediction:
    """For one patient's encoded row. `fit` is the update."""
    line, seed = contenders(study, Prior()), fit.settings["seed"]
    equation = whole_fit(study, line.methods[line.old], seed)
    assert isinstance(equation, Equation)
    estimate = float(equation.risks_of(matrices).mean())
    if study.histories and (of_rows := historical_fit(study, seed=seed)) is not None:
        linear = of_rows.linear_of(matrices[..., study.positions(of_rows.terms)])
        return OldPrediction(estimate, linear[:, 0], FROM_ROWS, of_rows)
    if line.old == PUBLISHED:
        # A table gives no covariance between the intercept and the coefficients.
        return OldPrediction(estimate, None, FROM_PAPER, fit)
    linear = matrices[:, 0] @ equation.coefficients + equation.intercept
    spread = np.sqrt(_refitted_variance(study, equation, matrices[:, 0], seed) + linear.var())
    count = fit.intercept.size
    scores = ndtri((np.arange(count) + 0.5) / count)
    baseline = REFITTED if study.histories else NO_MODEL
    return OldPrediction(estimate, linear.mean() + spread * scores, baseline, fit)


def _refitted_variance(study: Study, equation: Equation, rows: Array, seed: int) -> float:
    """A refitted intercept is independent of the slopes at the information-weighted mean."""
    x, family = study.current.completed(seed)[0], study.current.family
    score = x @ equation.coefficients
    weights = family.intercept_information(score + equation.intercept)
    if not study.histories:
        return float(1 / weights.sum())
    model = historical_model(study, seed=seed)
    offsets = rows - np.average(x, axis=0, weights=weights)
    if model.has_size:
        offsets, covariance = offsets[:, study.positions(model.terms)], model.covariance
    else:
        # A points score's one slope was fitted here too.
        offsets = offsets @ equation.coefficients[:, None]
        covariance = family.regress(score[:, None], np.inf).covariance
    return float(((offsets @ covariance) * offsets).sum(axis=1).mean() + 1 / weights.sum())
