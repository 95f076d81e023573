"""Posteriors worked out from the priors' definitions, sharing no code with the samplers."""

from itertools import combinations
from math import comb

import numpy as np
from scipy.stats import beta, qmc

from adaptive_core.study.cohort import Cohort


def simulated(n, slopes, correlation=0.6, seed=0):
    """A cohort whose columns have unlike means and units."""
    rng, p = np.random.default_rng(seed), len(slopes)
    z = np.sqrt(correlation) * rng.normal(size=(n, 1))
    z = z + np.sqrt(1 - correlation) * rng.normal(size=(n, p))
    y = 3 * (z @ slopes + rng.normal(size=n)) + 20
    return cohort_of(z * 2.0 ** (np.arange(p) % 4) + 5, y)


def cohort_of(x, y):
    return Cohort.from_arrays(x, y, [f"x{j + 1}" for j in range(np.shape(x)[1])])


def _mixture_moments(x, y, covariances):
    """For slopes ~ N(0, sigma² S): each S's log Bayes factor, E[slopes, sigma²] and E[slopes²]."""
    n = len(y)
    v = np.eye(n) + x @ covariances @ x.T
    solved = np.linalg.solve(v, np.column_stack([y, x]))
    squares = solved[:, :, 0] @ y
    log_factors = -np.linalg.slogdet(v)[1] / 2 - (n - 1) / 2 * np.log(squares / (y @ y))
    mean = np.einsum("sij,sj->si", covariances, solved[:, :, 0] @ x)
    spread = covariances - covariances @ x.T @ solved[:, :, 1:] @ covariances
    noise = squares[:, None] / (n - 3)
    second = mean**2 + noise * np.einsum("sii->si", spread)
    return log_factors, np.hstack([mean, noise, second])


def _half_cauchy(units):
    return np.tan(np.pi * units / 2)


def _tree_units(units, concentration, rng):
    """Draws from one Pólya tree for each row, by inverting its distribution function."""
    count, node = len(units), np.zeros(units.shape, int)
    for level in range(1, 6):
        weight = concentration * level**2
        lefts = beta.rvs(weight, weight, size=(count, 2 ** (level - 1)), random_state=rng)
        left = np.take_along_axis(lefts, node, axis=1)
        right = units > left
        units, node = (units - right * left) / np.where(right, 1 - left, left), 2 * node + right
    return (node + units) / 32


def posterior_moments(cohort, prior, *, mixing="hyper-g-n", concentration=1.0, points=2**15):
    """Posterior means of the slopes, sigma², the squared slopes, and then inclusion or log tau.

    Models are enumerated, and scales integrated over a Sobol net of their prior quantiles.
    """
    n, p = cohort.matrix.shape
    x, y = cohort.matrix - cohort.matrix.mean(axis=0), cohort.y - cohort.y.mean()
    units = qmc.Sobol(p + 1, seed=1).random(points)
    parts = []
    if prior == "directional-g":
        for size in range(min(p, n - 2) + 1):
            for model in map(list, combinations(range(p), size)):
                if size and np.linalg.matrix_rank(x[:, model]) < size:
                    continue
                u = units[: points // 8, :p]
                roots = np.sqrt(n) * (
                    np.sqrt(u / (1 - u)) if mixing == "hyper-g-n" else _half_cauchy(u)
                )
                base = np.zeros((p, p))
                base[np.ix_(model, model)] = np.linalg.inv(x[:, model].T @ x[:, model])
                logs, moments = _mixture_moments(x, y, roots[:, :, None] * base * roots[:, None])
                member = np.tile(np.isin(range(p), model), (len(u), 1))
                parts.append((logs - np.log(comb(p, size)), np.hstack([moments, member])))
    elif prior in ("g", "hyper-g-n"):
        g = n * units[:, :1] / (1 - units[:, :1]) if prior == "hyper-g-n" else np.full((1, 1), n)
        logs, moments = _mixture_moments(x, y, g[:, :, None] * np.linalg.inv(x.T @ x))
        parts.append((logs, np.hstack([moments, np.log(g)])))
    else:
        local, tau, shape = units[:, :p], _half_cauchy(units[:, p:]), np.eye(p)
        if prior == "polya-tree":
            local = _tree_units(local, concentration, np.random.default_rng(1))
        if prior == "correlated":
            shape = np.corrcoef(x.T)
            if np.linalg.matrix_rank(x) < p:
                shape = 0.9 * shape + 0.1 * np.eye(p)
        scales = tau * _half_cauchy(local) / x.std(axis=0)
        # Rounding swamps the few points with astronomical scales.
        usable = (scales * x.std(axis=0)).max(axis=1) < 1e4
        covariances = scales[usable, :, None] * np.linalg.inv(shape) * scales[usable, None]
        logs, moments = _mixture_moments(x, y, covariances)
        parts.append((logs, np.hstack([moments, np.log(tau[usable])])))
    logs, moments = (np.concatenate(column) for column in zip(*parts, strict=True))
    return np.average(moments, axis=0, weights=np.exp(logs - logs.max()))


def matching_draws(fit):
    """A fit's draws of the quantities in `posterior_moments`."""
    slopes, extra = fit.coefficients, fit.hyperparameters
    if "size" in extra:
        last = slopes != 0
    else:
        last = np.log(
            extra.get("tau", extra.get("g", np.full(slopes.shape[:2], fit.settings["n"])))
        )
    return np.dstack([slopes, extra["sigma"] ** 2, slopes**2, last])
