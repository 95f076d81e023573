"""The posterior that every prior shares, with the coefficients integrated out.

Given Pólya-Gamma variables, or under a Laplace approximation, the log likelihood is quadratic.
Each prior is normal around an anchor: the expansion of the imaginary likelihood (the PEP
family) or of the real one (LCL and LCE). CRPEP and DRPEP are that normal times a remainder.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive_core.default_priors.selection.kernels import (
    Quadratic,
    dot,
    likelihood_at,
    log_odds,
    square,
    squared_distance,
    zeros,
)
from adaptive_core.numerics.compiling import compiled
from adaptive_core.numerics.triangular import factorize, solve_transposed
from adaptive_core.numerics.types import Array, IntArray

ALWAYS_IN = -1
FIXED, HYPER_G_N, ROBUST = range(3)


class Rules(NamedTuple):
    """A method as plain numbers, so that one compiled sampler serves them all.

    The likelihood is `augmented` by Pólya-Gamma variables, or else replaced by its Laplace
    approximation. That is `corrected` when it only proposes, and the exact likelihood decides.
    """

    n: int
    imaginary: bool
    augmented: bool
    corrected: bool
    power_likelihood: bool
    flat_intercept: bool
    tempered_reference: bool
    separated: bool
    delta_prior: int
    hyper_g_a: float
    max_delta: float


@compiled
def delta_at(rules: Rules, position: float, n_terms: int) -> float:
    """The δ whose prior upper-tail probability has log odds `position`.

    The chain moves the position, not δ. Its prior is then the same in every model, and the
    robust prior's lower bound follows the model by construction.
    """
    inverse_tail = 1 + math.exp(-position)
    if rules.delta_prior == HYPER_G_N:
        return rules.n * (inverse_tail ** (2 / (rules.hyper_g_a - 2)) - 1)
    if rules.delta_prior == ROBUST:
        return (rules.n + 1) / n_terms * inverse_tail * inverse_tail - 1
    return float(rules.n)


@compiled
def log_position_prior(position: float) -> float:
    return -abs(position) - 2 * math.log1p(math.exp(-abs(position)))


@compiled
def log_reference(rules: Rules, events: float, delta: float) -> float:
    """log m*(y*), up to a constant, of one imaginary sample with this many events."""
    others = rules.n - events
    if not rules.power_likelihood:
        return math.lgamma(events + 0.5) + math.lgamma(others + 0.5)
    power = delta if rules.tempered_reference else 1.0
    return math.lgamma(events / power) + math.lgamma(others / power) - math.lgamma(rules.n / power)


@compiled
def terms_of(owners: IntArray, included: NDArray[np.bool_]) -> IntArray:
    terms, size = np.empty(len(owners), np.int64), 0
    for term in range(len(owners)):
        if owners[term] == ALWAYS_IN or included[owners[term]]:
            terms[size] = term
            size += 1
    return terms[:size]


@compiled
def carried_over(values: Array, old_terms: IntArray, terms: IntArray) -> Array:
    """A warm start: the values of the terms that stay, and zero for new ones."""
    result = zeros(len(terms))
    for a in range(len(terms)):
        for b in range(len(old_terms)):
            if terms[a] == old_terms[b]:
                result[a] = values[b]
    return result


@compiled
def augmented_likelihood(
    x: Array, terms: IntArray, scores: Array, omega: Array, products: Array
) -> Quadratic:
    """The log likelihood given `omega`. Zeros in `products`, X'ΩX, are filled in as needed."""
    slope, curvature = zeros(len(terms)), square(len(terms))
    for a in range(len(terms)):
        slope[a] = scores[terms[a]]
        for b in range(a + 1):
            if products[terms[a], terms[b]] == 0:
                first, second, total = x[terms[a]], x[terms[b]], 0.0
                for i in range(len(omega)):
                    total += omega[i] * first[i] * second[i]
                products[terms[a], terms[b]] = total
            curvature[a, b] = curvature[b, a] = products[terms[a], terms[b]]
    return Quadratic(zeros(len(terms)), 0.0, slope, curvature)


@compiled
def rough_anchor(gram: Array, terms: IntArray, event_rate: float) -> Quadratic:
    """The imaginary fit if no predictor had any effect: close to the true one, and nearly free."""
    centre, curvature = zeros(len(terms)), square(len(terms))
    centre[0] = math.log(event_rate / (1 - event_rate))
    for a in range(len(terms)):
        for b in range(len(terms)):
            curvature[a, b] = event_rate * (1 - event_rate) * gram[terms[a], terms[b]]
    return Quadratic(centre, 0.0, zeros(len(terms)), curvature)


@compiled
def integrate(
    rules: Rules, likelihood: Quadratic, anchor: Quadratic, delta: float
) -> tuple[float, Array, Array]:
    """The log marginal likelihood, and the coefficients' posterior as a factor U and U mean."""
    size, information = len(anchor.centre), anchor.curvature
    log_prior_determinant = factorize(information.copy()) - size * math.log(delta)
    if rules.flat_intercept:
        log_prior_determinant -= math.log(information[0, 0] / delta)
    precision, shift = square(size), zeros(size)
    exponent = likelihood.height - dot(likelihood.slope, likelihood.centre)
    for a in range(size):
        from_data, from_prior = 0.0, 0.0
        for b in range(size):
            prior = information[a, b] / delta
            if rules.flat_intercept:
                prior -= information[a, 0] * information[0, b] / information[0, 0] / delta
            precision[a, b] = likelihood.curvature[a, b] + prior
            from_data += likelihood.curvature[a, b] * likelihood.centre[b]
            from_prior += prior * anchor.centre[b] if rules.imaginary else 0.0
        shift[a] = likelihood.slope[a] + from_data + from_prior
        exponent -= (from_data * likelihood.centre[a] + from_prior * anchor.centre[a]) / 2
    exponent += (log_prior_determinant - factorize(precision)) / 2
    exponent += solve_transposed(precision, size, shift) / 2
    # A failed fit or an excluded δ must never be accepted.
    usable = delta <= rules.max_delta and not math.isnan(anchor.height)
    return exponent if usable else math.nan, precision, shift


@compiled
def remainder(x: Array, terms: IntArray, y: Array, expansion: Quadratic, theta: Array) -> float:
    """What a log likelihood's Laplace approximation leaves out at `theta`."""
    exact = likelihood_at(log_odds(x, terms, theta), y)[0]
    return exact - expansion.height + squared_distance(theta, expansion) / 2
