"""Few sets of coefficients whose average prediction is that of the whole posterior.

The risk at the mean coefficients is not the mean risk, and a sparse prior's posterior is too skewed
for its covariance to make up the difference. An average over sets serves every family and shape.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from adaptive_core import progress
from adaptive_core.families.family import with_intercept
from adaptive_core.numerics.rounding import significant
from adaptive_core.numerics.types import Array
from adaptive_core.results.fit import Fit
from adaptive_core.results.summary import statistics

ONE_POINT = 0.01
_FEWEST_DRAWS, _CANDIDATES, _DRAW_DIGITS = 500, 2000, 8
_MOST_READ, _WEIGHT_OF_ENDS = 8000, 0.5
_PRINTED_COUNTS = (1, 2, 3, 4, 6, 8)
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Target:
    """What `predict` gives the patients with these `terms` (patients, terms)."""

    fit: Fit
    terms: Array

    @cached_property
    def x(self) -> Array:
        return with_intercept(self.terms)

    @cached_property
    def means(self) -> Array:
        parts = np.array_split(self.terms, 1 + len(self.terms) // _ROWS_AT_ONCE)
        return np.concatenate([self.fit.risks_of(part[None]).mean(axis=0) for part in parts])

    def under(self, sets: Array) -> Array:
        return self.fit.family.mean(self.x @ sets.T).mean(axis=1)

    def gap(self, sets: Array) -> float:
        return float(np.abs(self.under(sets) - self.means).max())


def _draws(fit: Fit) -> Array:
    return fit.parameters.reshape(fit.intercept.size, -1)


def representative_draws(guide: Target, check: Target) -> Array:
    """Draws (sets, 1 + terms) chosen on the `guide` patients, and enough for the `check` ones."""
    draws, count = _draws(guide.fit), _FEWEST_DRAWS
    while True:
        sets = draws if 2 * count > len(draws) else _herded(guide, count)
        if not guide.fit.family.is_risk:
            # The prediction is linear, so draws with the right mean give it exactly.
            return significant(sets - sets.mean(axis=0) + draws.mean(axis=0), 12)
        sets = significant(sets, _DRAW_DIGITS)
        if len(sets) == len(draws) or check.gap(sets) < ONE_POINT / 2:
            return sets
        count *= 2


def _herded(guide: Target, count: int) -> Array:
    """Each draw in turn is the one that best mends the patients' means and intervals so far."""
    draws = _draws(guide.fit)
    draws = draws[:: max(1, len(draws) // max(_MOST_READ, 4 * count))]
    scores = draws @ guide.x.T
    risks, (_, sd, low, high) = guide.fit.family.mean(scores), statistics(scores).T
    beyond = expit(4 * np.hstack([low - scores, scores - high]) / np.tile(sd + 1e-300, 2))
    features = np.hstack([risks / (risks.std(axis=0).max() or 1), _WEIGHT_OF_ENDS * beyond])
    step = max(1, len(draws) // max(_CANDIDATES, 2 * count))
    features = (features[::step] - features.mean(axis=0)).astype(np.float32)
    products, cost, chosen = features @ features.T, np.zeros(len(features)), []
    for _ in range(count):
        chosen.append(best := int(cost.argmin()))
        cost += products[best]
        cost[best] = np.inf
    return draws[::step][chosen]


def printable_sets(patients: Target, others: Target, most: int = _PRINTED_COUNTS[-1]) -> Array:
    """The fewest sets, with the fewest digits, that come within a point for the `patients`.

    They are fitted to the invented `others` too, so that they hold beyond these patients.
    """
    sets = _draws(patients.fit).mean(axis=0)[None]
    if patients.fit.family.is_risk and patients.gap(sets) > ONE_POINT / 2:
        for count in (count for count in _PRINTED_COUNTS if count <= most):
            progress.report()
            start = sets if count == 1 else _herded(Target(others.fit, others.terms[:200]), count)
            if patients.gap(fitted := _fitted(start, patients, others)) < patients.gap(sets):
                sets = fitted
            if patients.gap(sets) < 0.95 * ONE_POINT:
                break
    exact = patients.under(sets)
    unseen = ONE_POINT / 50 * (1 if patients.fit.family.is_risk else float(exact.std()))
    for digits in range(4, 16):
        if np.abs(patients.under(rounded := significant(sets, digits)) - exact).max() <= unseen:
            break
    return rounded


def _fitted(start: Array, patients: Target, others: Target) -> Array:
    """By the gaps' fourth powers, which weigh the largest most."""
    from scipy.optimize import minimize

    x, wanted = np.vstack([patients.x, others.x]), np.r_[patients.means, others.means]
    sizes = np.array([len(patients.x), len(others.x)])
    weights = np.repeat([1, 0.2] / sizes, sizes)
    scale = np.where(np.abs(x).max(axis=0) > 0, np.abs(x).max(axis=0), 1)
    axes, lengths, turn = np.linalg.svd(x / scale, full_matrices=False)
    kept = lengths > 1e-8 * lengths[0]
    white = axes[:, kept] * len(x) ** 0.5
    to_natural = turn[kept] / lengths[kept, None] * len(x) ** 0.5 / scale
    offset, mean, count = start @ x.T, patients.fit.family.mean, len(start)

    def loss(flat: Array) -> tuple[float, Array]:
        scores = offset + flat.reshape(count, -1) @ white.T
        risks = mean(scores)
        gaps = (risks.mean(axis=0) - wanted) / ONE_POINT
        pull = weights * (4 * gaps**3 + 0.2 * gaps) / ONE_POINT / count
        gradient = (pull * (mean(scores + 1e-6) - risks) / 1e-6) @ white
        value = weights @ (gaps**2 * (gaps**2 + 0.1)) + 1e-5 * flat @ flat
        return np.log(value), (gradient.ravel() + 2e-5 * flat) / value

    first = np.zeros(count * white.shape[1])
    found = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": 300})
    return start + found.x.reshape(count, -1) @ to_natural
