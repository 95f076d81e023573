"""The Stan program against direct evaluations of the model."""

from dataclasses import replace

import cmdstanpy
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import adaptive_core as ac
from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.priors.phi import Tilt
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.prior_draws import draw_prior
from adaptive_core.borrowing.sampler.sampling import _weighted_run
from adaptive_core.borrowing.sampler.tuning import PROGRAM, QUICK, Tuning, run_chains
from adaptive_core.engine.programs import executable
from adaptive_core.inference.diagnostics import ess_bulk
from tests.borrowing import oracles
from tests.cases import simulated_study

STUDY = simulated_study([0.9, -0.5], [0.7, 0.0, -0.4], n=60, standardize=False)
SECOND = ac.HistoricalModel(STUDY.terms[2:0:-1], [0.5, -0.2], [[0.09, -0.01], [-0.01, 0.04]])
BARE = STUDY.with_histories([ac.HistoricalModel(STUDY.original, STUDY.historical.mean)])
TWO_HISTORIES = STUDY.with_histories([STUDY.historical, SECOND])


def stan_output(tuning, points, tmp_path):
    """The program's log density and beta at each point, by a chain that does not move."""
    model = cmdstanpy.CmdStanModel(exe_file=executable(PROGRAM))
    data = str(tmp_path / "data.json")
    cmdstanpy.write_stan_json(data, tuning.stan_data())
    run = model.sample(
        data,
        chains=len(points),
        inits=points,
        fixed_param=True,
        adapt_engaged=False,
        iter_sampling=1,
        iter_warmup=0,
        sig_figs=17,
        show_progress=False,
    )
    return model.log_prob(points[0], data, sig_figs=17)["lp__"][0], run.stan_variable("beta")


def logistic(problem):
    def log_density(draws, linear):
        (intercepts,) = draws.intercepts
        risks = expit(problem.design[:, : len(intercepts)] @ intercepts + linear)
        prior = stats.logistic.logpdf(intercepts, 0, [5, 2.5][: len(intercepts)])
        return stats.bernoulli.logpmf(problem.family.y, risks).sum() + prior.sum()

    return log_density


def scipy_log_density(tuning, study, point, beta, likelihood):
    """The density of the model's own parameters, over the logs and the logit that Stan samples."""
    prior, problem, follows = tuning.model.prior, tuning.model.problem, tuning.coordinates.follows
    draws = tuning.draws_from(
        {name: value[None] for name, value in point.items() if value.size} | {"beta": beta[None]}
    )
    phi, eta, tau = draws.phi[0], draws.eta[0], np.exp(draws.log_tau[0])
    doubt = np.prod(1 - phi) if prior.samples_phi else 1
    shape, u = tuning.coordinates.shape, point["u_lambda"]
    bend_slope = shape(u + 1e-20j).imag / 1e-20
    lam = np.exp(shape(u)) * doubt ** follows["lambda_follows_phi"]
    lam *= tau ** follows["lambda_follows_tau"]
    trusted = 1 - doubt if prior.samples_phi else 1
    tilde = (np.exp(point["u_tilde"]) * trusted ** follows["tilde_follows_phi"]) ** 2

    olds = [(study.positions(old.source.terms), old.source) for old in study.histories]
    own = np.isin(study.terms, study.current.design.centre_terms, invert=True)[
        problem.layout.sampled
    ]
    own_lam, sd = lam[own[: len(lam)]], np.exp(draws.log_centre_sd[0])
    total = oracles.log_prior(
        prior, problem.x[:, own], olds, beta[own], phi, eta, tau, own_lam, tilde
    )
    total += stats.norm.logpdf(beta[~own], 0, (sd**-2 + prior.d**-2) ** -0.5).sum()
    total += (stats.halfnorm.logpdf(sd, 0, 0.5) + np.log(sd)).sum()
    total += likelihood(draws, problem.x @ beta)
    total += (stats.t.logpdf(lam, prior.local_df) + np.log(lam * bend_slope)).sum()
    total += stats.t.logpdf(tau, prior.global_df) + np.log(tau)
    total += (stats.invgamma.logpdf(tilde, 0.5, scale=0.5) + np.log(tilde)).sum()
    if prior.method in ("nab", "sab"):
        total += (stats.invgamma.logpdf(eta, 2.5, scale=2.5) + np.log(eta)).sum()
    if prior.samples_phi:
        density = oracles.phi_prior(prior.phi_mean, prior.phi_sd).pdf(phi)
        total += np.log(density * phi * (1 - phi)).sum()
    total += tuning.tau_bridge(draws.log_tau) if tuning.tau_bridge else 0
    return total + (tuning.tilt(draws.logit_phi)[0] if tuning.tilt else 0)


def log_density_gaps(tuning, study, tmp_path, likelihood):
    """Stan's less SciPy's, at a few points. `likelihood` includes its own parameters' priors."""
    rng, gaps = np.random.default_rng(3), []
    for chain in range(4):
        point = {
            k: v + rng.normal(0, 0.7, v.shape)
            for k, v in tuning.coordinates.start(chain, 4, rng).items()
        }
        # beta is affine in z, so unit steps give the whitening's Jacobian exactly.
        steps = [point | {"z": point["z"] + step} for step in np.eye(len(point["z"]))]
        log_density, beta = stan_output(tuning, [point, *steps], tmp_path)
        log_density -= np.linalg.slogdet(beta[1:] - beta[0])[1]
        gaps.append(log_density - scipy_log_density(tuning, study, point, beta[0], likelihood))
    return gaps


@pytest.mark.parametrize(
    ("settings", "changes"),
    [
        ({"method": "horseshoe", "local_df": 3, "global_df": 2, "c_added": 0.4}, {}),
        ({"method": "horseshoe"}, {"pooled": True, "joint_limit": 0}),
        ({"method": "nab", "phi_mean": 1, "phi_sd": 0.25, "c_tilde": 0.2}, {"joint_limit": 0}),
        ({"method": "nab", "phi_mean": 1, "phi_sd": 0}, {}),
        ({"method": "sab", "d": 2}, {"joint_limit": 0, "bridge": Tilt.window(-1, 0.5)}),
        ({"method": "sab", "phi_mean": 0, "phi_sd": 0}, {}),
        (
            {"method": "drift", "global_df": 3},
            {"tau_bridge": Tilt(np.arange(-3, 4), np.arange(7) % 3)},
        ),
        ({"method": "drift", "phi_mean": 1, "phi_sd": 0}, {"joint_limit": 0}),
        ({"method": "drift", "phi_mean": 0, "phi_sd": 0}, {"study": BARE}),
        ({"method": "drift"}, {"study": TWO_HISTORIES, "joint_limit": 0}),
        ({"method": "power", "phi_mean": 1, "phi_sd": 0.25}, {}),
        ({"method": "nab"}, {"study": TWO_HISTORIES}),
        (
            {"method": "sab"},
            {"study": TWO_HISTORIES, "joint_limit": 0, "bridge": Tilt.window(0, 1, 1)},
        ),
    ],
)
def test_log_density_matches_scipy(settings, changes, tmp_path):
    prior, changes = ac.Prior(c=0.1, **settings), dict(changes)
    (problem,) = problems_of(study := changes.pop("study", STUDY), prior, 1)
    if changes.pop("pooled", False):
        era = np.arange(problem.n) % 2.0
        problem = Problem.of(problem.x, problem.family, standardize=False, is_current=era)
    tuning = Tuning(Model.of(problem, prior, 1), **changes)
    assert np.ptp(log_density_gaps(tuning, study, tmp_path, logistic(problem))) < 1e-7


def without_data(prior):
    (problem,) = problems_of(STUDY, prior, 1)
    empty = replace(
        problem, design=problem.design[:0], family=problem.family[:0], rows=problem.rows[:0]
    )
    return replace(Model.of(problem, prior, 1), problem=empty)


@pytest.mark.parametrize("method", ["nab", "sab", "drift"])
@pytest.mark.parametrize(("mean", "sd"), [(0.5, 2.5), (1.0, 0.25)])
def test_without_a_likelihood_the_program_draws_the_prior(method, mean, sd):
    """A wrong normalizing constant would pull phi away from its truncated normal."""
    model = without_data(ac.Prior(method, mean, sd, c=0.1, d=2))
    settings = QUICK.changed(
        chains=2, draws=4000, warmup=300, adapt_delta=0.9, windows=(50, 100, 50)
    )
    draws, _ = run_chains(Tuning(model), settings, seed=2)
    thinned = draws[::8]
    assert ess_bulk(draws.phi.reshape(2, -1, 1))[0] > len(thinned)
    assert stats.kstest(thinned.phi[:, 0], oracles.phi_prior(mean, sd).cdf).pvalue > 0.001
    assert (
        method == "drift"
        or stats.kstest(thinned.eta[:, 0], stats.invgamma(2.5, scale=2.5).cdf).pvalue > 0.001
    )
    exact = draw_prior(model, 20_000, seed=3)
    assert stats.ks_2samp(thinned.beta, exact.beta).pvalue.min() > 0.0005


def test_a_bridge_of_tau_is_undone():
    """Without a likelihood tau is half-Cauchy, so half of it lies above 1."""
    bridge = Tilt(np.array([-1.0, 1.0]), np.array([0.0, 1.5]))
    tuning = Tuning(without_data(ac.Prior("drift", c=0.1, d=2)), tau_bridge=bridge)
    settings = QUICK.changed(chains=2, draws=3000)
    assert np.mean(run_chains(tuning, settings, 1)[0].log_tau > 0) > 0.65
    assert np.mean(_weighted_run(tuning, settings, 1)[1].log_tau > 0) == pytest.approx(
        0.5, abs=0.06
    )


def test_the_slab_term_matches_scipy():
    model = without_data(ac.Prior(c=0.3))
    structure, draws = model.structure, draw_prior(model, 5, seed=1)
    gamma = structure.gamma(draws.phi, draws.eta)

    def direct(d):
        parts = zip(
            draws.beta, 1 / (draws.pull + d**-2), draws.phi[:, 0], draws.eta[:, 0], strict=True
        )
        A, m, S = structure.A, structure.m, structure.S
        return np.array([oracles.log_prior_of_beta(b, v, A, m, S, *rest) for b, v, *rest in parts])

    ours = [structure.log_density_in_slab(draws.beta, draws.pull, gamma, d) for d in (0.7, 9)]
    np.testing.assert_allclose(ours[0] - ours[1], direct(0.7) - direct(9), atol=1e-8)
