"""Posteriors worked out from the definitions, sharing no code with the samplers."""

import itertools
from dataclasses import dataclass
from math import comb

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import linprog
from scipy.special import betaln, expit, log_expit, logsumexp, softmax
from scipy.stats import multivariate_normal

LOG_DELTAS = np.r_[np.arange(-4.0, 8.0), 9, 11, 14, 17]


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def separated_by_linear_program(x, y):
    signed = x * (2 * y - 1)[:, None]
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(len(y)), bounds=(-1, 1))
    return -best.fun > 1e-7


def mle(x, y):
    """The estimate, its information and the log likelihood there."""
    theta = np.zeros(x.shape[1])
    for _ in range(100):
        risk = expit(x @ theta)
        information = x.T @ (x * (risk * (1 - risk))[:, None])
        step = np.linalg.solve(information, x.T @ (y - risk))
        if np.abs(step).max() < 1e-9:
            return theta, information, log_likelihood(x, y, theta)
        theta = theta + step / max(1, np.abs(x @ step).max() / 3)
    raise AssertionError("no finite maximum")


def log_likelihood(x, y, theta):
    """The sum of `log_expit`, in one array since the importance sampler calls it so often."""
    work = theta @ (x.T * (1 - 2 * y))
    work.clip(-50, 700, out=work)  # A row at the upper limit leaves its point no weight anyway.
    np.exp(work, out=work)
    work += 1
    return -np.log(work, out=work).sum(axis=-1)


def models_of(groups, forced=()):
    """Each model's inclusion flags and columns, with the intercept as column 0."""
    free = [group for group in dict.fromkeys(groups) if group not in forced]
    for flags in itertools.product([False, True], repeat=len(free)):
        chosen = {*forced, *itertools.compress(free, flags)}
        yield flags, [0, *(j + 1 for j, group in enumerate(groups) if group in chosen)]


def log_model_prior(flags, model_prior):
    return 0.0 if model_prior == "uniform" else -np.log(comb(len(flags), sum(flags)))


def delta_rule(delta_prior, n, k, a=4, upper=17.0):
    """Nodes in log δ, and log weights from the prior's density."""
    if delta_prior == "n":
        return np.log([n]), np.zeros(1)
    lower = np.log((n - k) / (k + 1)) if delta_prior == "robust" else -4.0
    nodes, weights = np.polynomial.legendre.leggauss(60)
    log_delta = lower + (nodes + 1) / 2 * (upper - lower)
    delta = np.exp(log_delta)
    if delta_prior == "robust":
        density = 0.5 * np.sqrt((n + 1) / (k + 1)) * (1 + delta) ** -1.5
    else:
        density = (a - 2) / (2 * n) * (1 + delta / n) ** (-a / 2)
    return log_delta, np.log(density * delta * weights * (upper - lower) / 2)


@dataclass(frozen=True)
class Expectations:
    models: np.ndarray
    theta: np.ndarray
    log_delta: float
    imbalance: float  # E |events in y* - n/2|


class Enumeration:
    """Sums over every model and imaginary sample, with quadrature over θ and δ."""

    def __init__(self, x, y, groups, forced=()):
        self.x, self.y, self.n = with_ones(x), y, len(y)
        self.models = list(models_of(groups, forced))
        halves = [np.array([0.0, *rest]) for rest in itertools.product([0, 1], repeat=self.n - 1)]
        kept = [sample for sample in halves if not separated_by_linear_program(self.x, sample)]
        self.samples = kept + [1 - sample for sample in kept]
        self._tables = {}

    def _table(self, family, columns):
        """By imaginary sample and δ: the log evidence, then the posterior mean of θ."""
        key = family, tuple(columns)
        if key not in self._tables:
            x = self.x[:, columns]
            samples = [self.y] if family in ("lcl", "lce") else self.samples
            rule = {"lcl": _lcl, "lpep-l": _second_laplace}.get(family) or _grid_rule(
                family, x, self.y
            )
            table = np.array([rule(x, self.y, sample) for sample in samples])
            self._tables[key] = CubicSpline(LOG_DELTAS, table, axis=1)
        return self._tables[key]

    def posterior(self, method):
        power = method.prior in ("crpep", "drpep")
        n, events = self.n, np.array([sample.sum() for sample in self.samples])[:, None]
        log_mass, values = [], []
        for flags, columns in self.models:
            upper = np.log(1e6 * n) if method.prior == "drpep" else 17.0
            nodes, weights = delta_rule(method.delta, n, len(columns) - 1, 3 if power else 4, upper)
            table = self._table("power" if power else method.prior, columns)(nodes)
            joint = table[..., 0] + weights + log_model_prior(flags, method.model_prior)
            if power:
                psi = np.exp(nodes) if method.prior == "drpep" else 1
                joint = joint + betaln(events / psi, (n - events) / psi)
            elif method.prior.startswith("lpep"):
                joint = joint + betaln(events + 0.5, n - events + 0.5)
            share, theta = softmax(joint), np.zeros(self.x.shape[1])
            theta[columns] = np.einsum("sd,sdq->q", share, table[..., 1:])
            imbalance = (share * np.abs(events - n / 2)).sum() if len(share) > 1 else np.nan
            log_mass.append(logsumexp(joint))
            values.append([*theta, (share * nodes).sum(), imbalance])
        models = softmax(log_mass)
        *theta, log_delta, imbalance = models @ np.array(values)
        return Expectations(models, np.array(theta), log_delta, imbalance)


def _grid_rule(family, x, y):
    """The trapezoid rule in asinh θ, for the priors that keep the exact likelihood."""
    q, step = x.shape[1], 0.28
    axis = step * np.arange(-12, 13)
    points = np.stack(np.meshgrid(*[axis] * q), axis=-1).reshape(-1, q)
    grid = np.sinh(points)
    base = log_likelihood(x, y, grid) + np.log(step * np.cosh(points)).sum(axis=1)
    keep = base > base.max() - 14
    grid, base = grid[keep], base[keep]
    moments = with_ones(grid) * np.exp(base)[:, None]
    linear = grid @ x.T
    none_happen = log_expit(-linear).sum(axis=1)

    def rule(x, y, sample):
        centre, information, height = mle(x, sample)
        if family == "power":
            fall = height - none_happen - linear @ sample
        else:
            away = grid if family == "lce" else grid - centre
            fall = ((away @ information) * away).sum(axis=1) / 2
        sums = np.exp(-np.outer(np.exp(-LOG_DELTAS), fall)) @ moments
        constant = np.linalg.slogdet(information)[1] / 2 - q / 2 * (np.log(2 * np.pi) + LOG_DELTAS)
        return np.column_stack([np.log(sums[:, 0]) + constant, sums[:, 1:] / sums[:, :1]])

    return rule


def _second_laplace(x, y, sample):
    estimate, information, height = mle(x, y)
    centre, imagined, _ = mle(x, sample)
    deltas = np.exp(LOG_DELTAS)[:, None, None]
    covariance = np.linalg.inv(information) + deltas * np.linalg.inv(imagined)
    gap = estimate - centre
    evidence = height - np.linalg.slogdet(information)[1] / 2
    evidence -= (np.linalg.slogdet(covariance)[1] + np.linalg.inv(covariance) @ gap @ gap) / 2
    shift = information @ estimate + imagined @ centre / deltas[:, 0]
    means = np.linalg.solve(information + imagined / deltas, shift[..., None])[..., 0]
    return np.column_stack([evidence, means])


def _lcl(x, y, _sample, log_deltas=LOG_DELTAS):
    estimate, _, height = mle(x, y)
    risk = expit(x @ estimate)
    weights = risk * (1 - risk)
    centres = weights @ x[:, 1:] / weights.sum()
    wald = weights @ ((x[:, 1:] - centres) @ estimate[1:]) ** 2
    g = np.exp(log_deltas)
    evidence = height - np.log(weights.sum()) / 2 - (x.shape[1] - 1) / 2 * np.log1p(g)
    slopes = np.outer(g / (1 + g), estimate[1:])
    intercept = estimate[0] + (estimate[1:] - slopes) @ centres
    return np.column_stack([evidence - wald / (2 * (1 + g)), intercept, slopes])


def lcl_inclusion(x, y, groups, forced, method):
    """Inclusion probabilities of the free predictors, by enumeration and 1-D quadrature."""
    models, log_mass = list(models_of(groups, forced)), []
    for flags, columns in models:
        nodes, weights = delta_rule(method.delta, len(y), len(columns) - 1)
        evidence = _lcl(with_ones(x)[:, columns], y, None, nodes)[:, 0]
        log_mass.append(logsumexp(evidence + weights) + log_model_prior(flags, method.model_prior))
    return softmax(log_mass) @ np.array([flags for flags, _ in models])


def lpep_by_importance_sampling(x, y, rng, samples=150, draws=800):
    """By prior on δ: each predictor's inclusion probability, then P(|coefficient| > 2).

    y* comes from m* by rejection. θ comes half from its prior, half from a ridge fit's normal.
    """
    x, n = with_ones(x), len(y)
    models = list(models_of(range(x.shape[1] - 1)))
    ridge = [_ridge_normal(x[:, columns], y) for _, columns in models]
    sums = {
        prior: np.zeros((samples, 2 * x.shape[1] - 1)) for prior in ("n", "hyper-g-n", "robust")
    }
    for index in range(samples):
        sample = np.zeros(n)
        while not 0 < sample.sum() < n or separated_by_linear_program(x, sample):
            sample = (rng.random(n) < rng.beta(0.5, 0.5)).astype(float)
        for (flags, columns), normal in zip(models, ridge, strict=True):
            centre, information, _ = mle(x[:, columns], sample)
            root, q = np.linalg.cholesky(information), len(columns)
            for prior, total in sums.items():
                u = rng.random(draws)
                delta = {
                    "n": n + 0 * u,
                    "hyper-g-n": n * u / (1 - u),
                    "robust": (n + 1) / q / u**2 - 1,
                }[prior]
                noise = np.linalg.solve(root.T, rng.standard_normal((q, draws))).T
                theta = centre + np.sqrt(delta)[:, None] * noise
                theta[::2] = normal.rvs(draws // 2, random_state=rng).reshape(-1, q)
                log_prior = -(((theta - centre) @ root) ** 2).sum(axis=1) / (2 * delta)
                log_prior += np.log(np.diag(root)).sum() - q / 2 * np.log(2 * np.pi * delta)
                log_weight = log_likelihood(x[:, columns], y, theta) + log_prior
                log_weight -= np.logaddexp(log_prior, normal.logpdf(theta))
                weight = np.exp(log_weight + log_model_prior(flags, "beta-binomial"))
                large = np.zeros((draws, x.shape[1]))
                large[:, columns] = np.abs(theta) > 2
                total[index] += [
                    weight.sum(),
                    *weight.sum() * np.array(flags),
                    *weight @ large[:, 1:],
                ]
    return {prior: _ratio_with_error(total) for prior, total in sums.items()}


def _ridge_normal(x, y):
    theta, penalty = np.zeros(x.shape[1]), np.eye(x.shape[1]) / 25
    for _ in range(30):
        risk = expit(x @ theta)
        precision = x.T @ (x * (risk * (1 - risk))[:, None]) + penalty
        theta = theta + np.linalg.solve(precision, x.T @ (y - risk) - penalty @ theta)
    return multivariate_normal(theta, 2 * np.linalg.inv(precision))


def _ratio_with_error(sums):
    ratio = sums[:, 1:].sum(axis=0) / sums[:, 0].sum()
    residuals = sums[:, 1:] - np.outer(sums[:, 0], ratio)
    return ratio, np.sqrt((residuals**2).sum(axis=0)) / sums[:, 0].sum()
