from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import adaptive_core as ac
from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.priors.projection import imputed_projections, linear_projection
from adaptive_core.borrowing.sampler import large_sample, sampling
from adaptive_core.families import Binary, with_intercept
from adaptive_core.inference.diagnostics import Diagnostics, mcse_mean
from tests.borrowing.oracles import one_predictor_posterior, phi_prior
from tests.cases import simulated_rows, simulated_study

STUDY = simulated_study([0.8, -0.6, 0.0], [0.7, 0.0])


@pytest.mark.parametrize(("terms", "n", "c"), [(10, 100, 0.0222), (100, 200, 0.00220)])
def test_automatic_c(terms, n, c):
    assert float(f"{ac.solve_c(terms, n):.3g}") == c


@given(st.integers(1, 500), st.integers(20, 10**6), st.floats(0.01, 0.9), st.sampled_from([1, 3]))
def test_solving_for_c_inverts_the_effective_parameters(terms, n, share, df):
    c = ac.solve_c(terms, n, share * terms, local_df=df)
    assert ac.effective_parameters(c, terms, n, local_df=df) == pytest.approx(share * terms)


def test_prior_only_draws_have_the_promised_effective_parameters():
    prior = ac.Prior("horseshoe", c=0.05, d=1, local_df=3, global_df=2)
    fit = ac.fit(STUDY, prior, draws=20_000, prior_only=True)
    promised = ac.effective_parameters(0.05, 5, 150, d=1, local_df=3, global_df=2)
    assert fit.hyperparameters["effective_parameters"].mean() == pytest.approx(promised, rel=0.02)
    phi = ac.fit(STUDY, ac.Prior(phi_mean=1, phi_sd=0.25), prior_only=True).hyperparameters["phi"]
    assert stats.kstest(phi.ravel(), phi_prior(1, 0.25).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("n", "old_patients", "old_effect", "phi_mean", "phi_sd", "two_modes"),
    [(300, 1000, 1.0, 0.5, 2.5, False), (450, 200_000, -1.0, 1.0, 0.18, True)],
)
def test_one_predictor_matches_quadrature(n, old_patients, old_effect, phi_mean, phi_sd, two_modes):
    """The second history is so sharp and so wrong that no plain chain crosses between the modes."""
    study = simulated_study([1.2], [], n=n, n_old=old_patients, old=[old_effect], standardize=False)
    prior, rows = ac.Prior("sab", phi_mean, phi_sd, c=0.1), study.current
    m, S = study.historical.mean[0], study.historical.covariance[0, 0]
    mean, sd, phi, weights = one_predictor_posterior(
        rows.matrix[:, 0], rows.y, m, S, phi_mean=phi_mean, phi_sd=phi_sd, c=0.1
    )
    high = weights[phi > 0.1].sum()
    assert (0.15 < high < 0.85 and weights[(phi > 0.01) & (phi < 0.1)].sum() < 0.002) == two_modes
    for fit in (ac.fit(study, prior), ac.posterior(study, prior)):
        assert fit.diagnostics.ok
        assert abs(fit.coefficients.mean() - mean) < 0.1 * sd
        assert fit.coefficients.std() == pytest.approx(sd, rel=0.1)
        assert np.mean(fit.hyperparameters["phi"] > 0.1) == pytest.approx(high, abs=0.07)


def test_a_conflict_that_is_best_escaped_by_shrinking_to_zero():
    """Chains that start by doubting this history never find the mode that holds all the mass."""
    study = simulated_study([1.2], [], n=150, n_old=200_000, old=[-1.0], standardize=False)
    rows, history = study.current, study.historical
    settings = {"phi_mean": 1, "phi_sd": 0.18, "c": 0.1}
    mean, sd, *_ = one_predictor_posterior(
        rows.matrix[:, 0], rows.y, history.mean[0], history.covariance[0, 0], **settings
    )
    fit = ac.fit(study, ac.Prior(**settings))
    assert abs(mean) < 0.05
    assert abs(fit.coefficients.mean() - mean) < 0.15 * sd


def test_the_same_seed_gives_the_same_draws():
    first, again, other = (ac.fit(STUDY, seed=seed, chains=2).coefficients for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("method", ["nab", "sab"])
def test_fixed_phi_ignores_or_uses_the_history(method):
    off, on = (ac.fit(STUDY, ac.Prior(method, phi, 0), chains=2) for phi in (0, 1))
    alone = ac.fit(STUDY, ac.Prior("horseshoe"), chains=2).summary()
    assert "phi" not in off.to_dict()["hyperparameters"]
    assert ((off.summary()["mean"] - alone["mean"]).abs() < 0.15 * alone["sd"]).all()
    assert off.patients_borrowed < 1
    assert (on.summary()["sd"] < alone["sd"])[["x0", "x1"]].all()
    np.testing.assert_allclose(on.shrinkage[["data", "history", "zero"]].sum(axis=1), 1)
    assert on.shrinkage.loc["x0", "history"] > 0.5 > off.shrinkage.loc["x0", "history"]


def test_a_trusted_history_is_worth_about_its_own_patients():
    study = simulated_study([0.5, -0.5], [], n=800, n_old=3000)
    fit = ac.fit(study, ac.Prior(phi_mean=1, phi_sd=0), chains=2)
    at_eta_one = fit.patients_borrowed / np.mean(1 / fit.hyperparameters["eta"])
    assert at_eta_one == pytest.approx(3000, rel=0.15)


def rows_study(n_old=600, seed=1):
    rng, beta = np.random.default_rng(seed), [0.8, -0.6, 0.5]
    x_old, y_old = simulated_rows(n_old, beta, rng, intercept=0.5)
    x, y = simulated_rows(200, beta, rng, intercept=-1.5)
    current = ac.Cohort.from_arrays(x * [10, 1, 1] + 50, y, ["a", "b", "c"])
    return ac.Study(current, ac.Cohort.from_arrays(x_old[:, :2] * [10, 1] + 50, y_old, ["a", "b"]))


def test_the_historical_fit_is_near_maximum_likelihood_in_natural_units():
    study = rows_study(n_old=5000)
    model = ac.historical_model(study)
    best = Binary(study.historical.y).mode(with_intercept(study.historical.matrix))
    errors = np.sqrt(np.diag(best.covariance))
    assert (np.abs([model.intercept, *model.mean] - best.coefficients) < 0.2 * errors).all()
    np.testing.assert_allclose(model.standard_errors, errors[1:], rtol=0.06)


def test_the_pooled_fit_has_the_current_intercept():
    study = rows_study()
    pooled = ac.fit_pooled(study, chains=2)
    assert pooled.predict(study.current.rows)["mean"].mean() == pytest.approx(
        study.current.y.mean(), abs=0.01
    )
    assert not pooled.coefficients[..., 2].any()
    with pytest.raises(ac.InputError, match="historical rows"):
        ac.fit_pooled(STUDY)


@pytest.mark.parametrize("kind", ["plain", "a rare trait", "follow-up"])
def test_the_large_sample_shortcut_gives_the_exact_posterior(kind, monkeypatch):
    study = simulated_study([0.8, -0.1], [0.4], n=1200)
    x, y = study.current.matrix.copy(), study.current.y
    carriers = [] if kind == "plain" else [*np.flatnonzero(y == 0)[:4], *np.flatnonzero(y)[:2]]
    if len(carriers):
        x[:, 2] = np.isin(np.arange(len(y)), carriers)
    rows = ac.Cohort.from_arrays(x, y, study.terms)
    if kind == "follow-up":
        rows = replace(rows, time=np.random.default_rng(1).uniform(0.1, 2, len(y)), horizon=1.0)
    study, prior = replace(study, current=rows), ac.Prior("drift" if len(carriers) else "sab")
    (problem,) = problems_of(study, prior, 1)
    kept = np.arange(len(y))[problem.rows.patients][large_sample.exact_rows(problem)]
    assert set(kept) == set(carriers)
    quick = ac.fit(study, prior, draws=2000)
    monkeypatch.setattr(sampling, "exact_rows", lambda problem: None)
    exact = ac.fit(study, prior, draws=2000)
    assert not np.array_equal(quick.coefficients, exact.coefficients)
    error = np.hypot(mcse_mean(quick.coefficients), mcse_mean(exact.coefficients))
    assert ((quick.summary() - exact.summary())["mean"].abs()[1:] < 4 * error).all()
    np.testing.assert_allclose(quick.summary()["sd"], exact.summary()["sd"], rtol=0.06)


def test_a_level_without_events_keeps_its_exact_likelihood():
    study = simulated_study([0.8], [0.0], n=3000)
    x, y = study.current.matrix.copy(), study.current.y
    x[:, 1] = (y == 0) & (np.cumsum(y == 0) <= 25)
    study = replace(study, current=ac.Cohort.from_arrays(x, y, study.terms))
    exact = large_sample.exact_rows(problems_of(study, ac.Prior(), 1)[0])
    assert np.array_equal(exact, np.flatnonzero(x[:, 1]))


def test_too_few_draws_are_retried_with_more():
    fit = ac.fit(STUDY, chains=2, draws=50)
    assert fit.diagnostics.ok
    assert fit.diagnostics.attempts > 1
    assert fit.diagnostics.min_ess_bulk >= 400


def test_a_fit_that_keeps_failing_says_so(monkeypatch):
    monkeypatch.setattr(sampling, "diagnose", lambda *_, **__: Diagnostics(3, 1.0, 900))
    fit = ac.fit(STUDY, ac.Prior("horseshoe"), chains=1, draws=20)
    assert "3 divergent transitions" in fit.diagnostics.problem
    assert fit.to_dict()["diagnostics"]["ok"] is False


def test_both_projections_recover_linear_means():
    rng = np.random.default_rng(0)
    original, P = rng.standard_normal((3000, 3)), rng.uniform(-0.6, 0.6, (3, 2))
    added = 2 + original @ P + 0.3 * rng.standard_normal((3000, 2))
    np.testing.assert_allclose(linear_projection(original, added), P, atol=0.03)
    covariance = np.linalg.inv(np.cov(original @ rng.standard_normal((3, 3)), rowvar=False))
    imputed = imputed_projections(original, added, covariance, 1).mean(axis=0)
    np.testing.assert_allclose(imputed, P, atol=0.12)


@pytest.mark.parametrize(
    "settings", [{"method": "lasso"}, {"phi_mean": 1.5}, {"c": 0}, {"d": np.nan}, {"phi_sd": "1"}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ac.InputError, match=next(iter(settings))):
        ac.Prior(**settings)


def test_predictions_keep_the_rows_index():
    rows = pd.DataFrame(np.zeros((2, 5)), ["p", "q"], list(STUDY.terms))
    fit = ac.fit(STUDY, chains=2)
    assert fit.predict(rows).loc["q", "mean"] == pytest.approx(
        stats.logistic.cdf(fit.intercept).mean()
    )
