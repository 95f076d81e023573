"""The compiled log posterior of the item-response models, with abilities integrated out.

A position is: log discriminations (J, or one that all share); J intercepts; then, for H normal
components, H means, H log SDs and H − 1 logs of −log(1 − stick). N(0, 1) abilities have H = 0.

The likelihood uses the identified scale, on which log discriminations and intercepts each sum to
zero. Their means in the position are the scale and origin that the data cannot see; these enter
the prior alone.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from adaptive_core.default_priors.latent.hmc import compiled, leapfrog
from adaptive_core.numerics.types import Array, IntArray

_WEIGHT, _PULL, _PRODUCT = 0, 1, 2


class IrtData(NamedTuple):
    """Items are taken a few at a time, so that patterns share the products of their parts.

    `parts` (part, item) holds rows of `factors`: 2j for no to item j, 2j + 1 for yes, 2J for a
    gap. `patterns` (pattern, group) holds rows of `parts`. `surplus` counts the yeses to each item
    that these patterns leave out. Each evaluation leaves every pattern's log-likelihood in
    `pointwise`. The arrays after it are scratch space.
    """

    patterns: IntArray
    parts: IntArray
    counts: Array
    surplus: Array
    nodes: Array
    widths: Array
    slopes: int
    components: int
    prior: Array
    pointwise: Array
    factors: Array
    factor_counts: Array
    products: Array
    part_counts: Array
    shapes: Array
    mixture: Array
    work: Array


@compiled
def _likelihood(data: IrtData) -> float:
    """Sum over patterns. Leaves the slope in each node's weight, and in each factor's log."""
    patterns, parts, factors, products = data.patterns, data.parts, data.factors, data.products
    work, part_counts, factor_counts = data.work, data.part_counts, data.factor_counts
    size = len(data.nodes)
    for part in range(len(parts)):
        for q in range(size):
            products[part, q], part_counts[part, q] = 1.0, 0.0
        for item in range(parts.shape[1]):
            row = parts[part, item]
            for q in range(size):
                products[part, q] *= factors[row, q]
    total = 0.0
    for pattern in range(len(patterns)):
        first, last, marginal = patterns[pattern, 0], patterns[pattern, -1], 1e-300
        for q in range(size):
            work[_PRODUCT, q] = products[first, q] * products[last, q]
        for group in range(1, patterns.shape[1] - 1):
            row = patterns[pattern, group]
            for q in range(size):
                work[_PRODUCT, q] *= products[row, q]
        for q in range(size):
            marginal += work[_PRODUCT, q] * work[_WEIGHT, q]
        data.pointwise[pattern] = math.log(marginal)
        total += data.counts[pattern] * data.pointwise[pattern]
        share = data.counts[pattern] / marginal
        for group in range(patterns.shape[1]):
            row = patterns[pattern, group]
            for q in range(size):
                part_counts[row, q] += share * work[_PRODUCT, q]
    for row in range(len(factor_counts)):
        for q in range(size):
            factor_counts[row, q] = 0.0
    for q in range(size):
        work[_PULL, q] = 0.0
    for part in range(len(parts)):
        for q in range(size):
            work[_PULL, q] += part_counts[part, q] / patterns.shape[1]
        for item in range(parts.shape[1]):
            row = parts[part, item]
            for q in range(size):
                factor_counts[row, q] += part_counts[part, q] * work[_WEIGHT, q]
    return total


@compiled
def _lay_out_abilities(position: Array, data: IrtData, origin: float, log_scale: float) -> None:
    """Fill `mixture` (mean, SD, weight), each component's `shapes`, and the nodes' weights."""
    at, count, mixture = data.slopes + len(data.surplus), data.components, data.mixture
    nodes, shapes, work, left = data.nodes, data.shapes, data.work, 1.0
    for q in range(len(nodes)):
        work[_WEIGHT, q] = 0.0
    for h in range(len(mixture)):
        mean = position[at + h] if count else origin
        sd = math.exp(position[at + count + h] if count else log_scale)
        kept = math.exp(-math.exp(position[at + 2 * count + h])) if h < count - 1 else 0.0
        mixture[h, 0], mixture[h, 1], mixture[h, 2] = mean, sd, left * (1 - kept)
        left *= kept
        nearest, total = np.inf, 0.0
        for q in range(len(nodes)):
            shapes[h, q] = ((nodes[q] - mean) / sd) ** 2 / 2
            nearest = min(nearest, shapes[h, q])
        for q in range(len(nodes)):
            drop = nearest - shapes[h, q]
            shapes[h, q] = data.widths[q] * math.exp(drop) if drop > -200 else 0.0
            total += shapes[h, q]
        for q in range(len(nodes)):
            shapes[h, q] /= total
            work[_WEIGHT, q] += mixture[h, 2] * shapes[h, q]


@compiled
def _ability_terms(
    position: Array, gradient: Array, data: IrtData, origin: float, log_scale: float
) -> tuple[float, float, float]:
    """The mixture's log prior and gradient, and the slopes in the origin and the log scale."""
    at, count, mixture = data.slopes + len(data.surplus), data.components, data.mixture
    nodes, shapes, work, prior = data.nodes, data.shapes, data.work, data.prior
    mean_variance, shape, scale = prior[3] * math.exp(2 * log_scale), prior[4], prior[5]
    total = by_origin = by_scale = later = lengths = 0.0
    for h in range(count - 1):
        lengths += math.exp(position[at + 2 * count + h])
    for h in range(len(mixture) - 1, -1, -1):
        mean, sd, weight = mixture[h, 0], mixture[h, 1], mixture[h, 2]
        pull = by_mean = by_sd = 0.0
        for q in range(len(nodes)):
            pull += shapes[h, q] * work[_PULL, q]
        for q in range(len(nodes)):
            z, excess = (nodes[q] - mean) / sd, weight * shapes[h, q] * (work[_PULL, q] - pull)
            by_mean += excess * z / sd
            by_sd += excess * z * z
        if count == 0:
            return 0.0, by_mean, by_sd
        offset, log_ratio = mean - origin, position[at + count + h] - log_scale
        inverse = scale * math.exp(-2 * log_ratio)
        total -= offset**2 / mean_variance / 2 + log_scale + 2 * shape * log_ratio + inverse
        gradient[at + h] = by_mean - offset / mean_variance
        gradient[at + count + h] = by_sd - 2 * shape + 2 * inverse
        by_origin += offset / mean_variance
        by_scale += offset**2 / mean_variance - 1 + 2 * shape - 2 * inverse
        if h < count - 1:
            # M is integrated out of the sticks' prior.
            length, rest = math.exp(position[at + 2 * count + h]), 0.0
            for beyond in range(h + 1, count):
                rest += mixture[beyond, 2]
            by_length = rest * pull - later - (prior[6] + count - 1) / (prior[7] + lengths)
            gradient[at + 2 * count + h] = 1 + length * by_length
            total += position[at + 2 * count + h]
        later += weight * pull
    return total - (prior[6] + count - 1) * math.log(prior[7] + lengths), by_origin, by_scale


@compiled
def _density(position: Array, gradient: Array, data: IrtData) -> float:
    items, slopes, nodes, prior = len(data.surplus), data.slopes, data.nodes, data.prior
    factors, factor_counts = data.factors, data.factor_counts
    log_scale = origin = slope_sum = total = 0.0
    for j in range(items):
        log_scale += position[j % slopes] / items
        origin += position[slopes + j] / items
    for j in range(items):
        slope, intercept = math.exp(position[j % slopes] - log_scale), position[slopes + j] - origin
        slope_sum += slope
        for q in range(len(nodes)):
            odds = math.exp(min(intercept + slope * nodes[q], 300.0))
            factors[2 * j, q], factors[2 * j + 1, q] = 1 / (1 + odds), odds / (1 + odds)
    _lay_out_abilities(position, data, origin, log_scale)
    total = _likelihood(data)
    log_prior, by_origin, by_scale = _ability_terms(position, gradient, data, origin, log_scale)
    # The log of the slopes' sum is the Jacobian from these intercepts to the model's own.
    total += log_prior + math.log(slope_sum)
    for j in range(slopes):
        gradient[j] = -(position[j] - prior[0]) / prior[1]
        total -= (position[j] - prior[0]) ** 2 / prior[1] / 2
    for j in range(items):
        slope, intercept = math.exp(position[j % slopes] - log_scale), position[slopes + j] - origin
        own = intercept + slope * origin
        total += data.surplus[j] * intercept - own**2 / prior[2] / 2
        by_intercept = data.surplus[j] - own / prior[2]
        by_slope = 1 / slope_sum - own * origin / prior[2]
        for q in range(len(nodes)):
            residual = factor_counts[2 * j + 1, q] * factors[2 * j, q]
            residual -= factor_counts[2 * j, q] * factors[2 * j + 1, q]
            by_intercept += residual
            by_slope += residual * nodes[q]
        gradient[slopes + j] = by_intercept
        gradient[j % slopes] += by_slope * slope
        by_origin -= by_intercept + own * slope / prior[2]
        by_scale -= by_slope * slope
    for j in range(items):
        gradient[j % slopes] += by_scale / items
        gradient[slopes + j] += by_origin / items
    return total


@compiled
def travel_irt(data: IrtData, path: Any) -> tuple[float, float]:
    return leapfrog(_density, data, path)
