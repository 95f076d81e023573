"""The old model, kept with a fit so that an export can show its prediction beside the new one."""

from dataclasses import replace

import numpy as np

from adaptive_core.borrowing.priors.prior import DEFAULT_SEED, Prior
from adaptive_core.errors import InputError
from adaptive_core.evaluation.comparators import classical_update
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.results.fit import Fit
from adaptive_core.study.study import Study


def with_old_model(study: Study, fit: Fit) -> Fit:
    """Add the old model's equation to a fit, for `save_fit` to keep and the exports to show.

    Args:
        study: The current patients with their history.
        fit: A fit of that study.
    Returns:
        The fit with its `old_equation`, which is the one behind every "old risk".
    Example:
        >>> ac.save_fit(ac.with_old_model(study, fit), "model.json")
    """
    if fit.terms != study.terms:
        raise InputError(
            "The fit has other terms than the study. Give the study that it came from."
        )
    if not study.histories:
        return fit
    seed = fit.settings.get("seed", DEFAULT_SEED)
    old = classical_update(contenders(study, Prior()).old, study, seed)
    return replace(fit, old_equation=np.r_[old.intercept, old.coefficients])
