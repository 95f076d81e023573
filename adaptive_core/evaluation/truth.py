"""Each method's error in the coefficients, where the data were simulated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adaptive_core import progress
from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.errors import InputError
from adaptive_core.evaluation.accuracy import BLOCKS, coefficient_rmse
from adaptive_core.evaluation.contenders import HORSESHOE, contenders
from adaptive_core.evaluation.held_out import whole_fit
from adaptive_core.results.fit import Fit
from adaptive_core.study.study import Study


def coefficient_errors(
    study: Study,
    prior: Prior = Prior(),
    *,
    compare: Sequence[str] | None = None,
    seed: int = DEFAULT_SEED,
) -> pd.DataFrame:
    """Compare each method's coefficients with the truth, on the scale where the priors apply.

    Args:
        study: A simulated study, whose truth is known.
        prior: The prior and its settings.
        compare: Which models, as for `validate`.
        seed: The same seed gives the same numbers.
    Returns:
        The RMSE of the original, added and all coefficients, and its ratio to the horseshoe's.
    Example:
        >>> ac.coefficient_errors(ac.example_study("conflict"))
    """
    if study.truth is None or set(study.terms) - set(study.truth):
        raise InputError("The true coefficients are known only for simulated data.")
    scale = np.nanstd(study.current.matrix, axis=0, ddof=1) if study.standardize else 1.0
    truth = np.array([study.truth[term] for term in study.terms]) * scale
    line = contenders(study, prior)
    methods = [line.methods[key] for key in line.asked_for(compare) if line.methods[key].is_sampled]
    rows = {}
    for method in progress.track(methods, "Fitting each method"):
        fitted = whole_fit(study, method, seed)
        assert isinstance(fitted, Fit)
        errors = coefficient_rmse(fitted.coefficients * scale, truth, study.is_original)
        rows[method.key] = {"label": method.label, **errors, "ok": fitted.diagnostics.ok}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
    return table.assign(
        **{f"{block}_ratio": table[block] / table.loc[HORSESHOE, block] for block in BLOCKS}
    )
