"""A result varies between seeds by about as much as its stated error."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import logsumexp, softmax

import adaptive_core as ac
from adaptive_core.borrowing.fit import sample_study
from adaptive_core.borrowing.history import historical_fit
from adaptive_core.borrowing.history_error import HistoryError
from adaptive_core.borrowing.result import assemble
from adaptive_core.borrowing.sampler import sampling
from adaptive_core.borrowing.sensitivity.reweighting import mix, reweighted
from adaptive_core.inference.batches import PooledBatches
from adaptive_core.inference.diagnostics import MAX_END_ERROR, Diagnostics
from adaptive_core.inference.driver import Standard
from adaptive_core.inference.monte_carlo import Noise
from adaptive_core.inference.weights import mixture_offsets, resample
from adaptive_core.results.summary import statistics
from tests.borrowing.test_fit import rows_study
from tests.cases import few_events_study, simulated_study, with_gaps

STUDY = simulated_study([0.8, -0.6], [0.7])


def chain(rng, size, correlation):
    """Standard normal draws."""
    noise = rng.standard_normal(size + 100)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[100:]


def assert_calibrated(replicates):
    """Each replicate holds draws (chains, draws, 1) and their `Noise`."""
    spread = np.std([statistics(draws) for draws, _ in replicates], axis=0)
    stated = np.sqrt(np.mean([noise.errors(draws) ** 2 for draws, noise in replicates], axis=0))
    np.testing.assert_allclose(spread / stated, 1, atol=0.25)
    by_ess = np.mean([draws.var() / noise.effective_draws(draws) for draws, noise in replicates])
    assert spread[0, 0] / np.sqrt(by_ess) == pytest.approx(1, abs=0.25)


def test_reweighting_counts_autocorrelation_weights_and_the_linking_of_anchors():
    rng, centres, counts = np.random.default_rng(0), np.array([-1.5, 1.5]), np.array([3000, 2000])

    def replicate():
        x = np.concatenate([at + chain(rng, n, 0.7) for at, n in zip(centres, counts, strict=True)])
        log_terms = -0.5 * (x - centres[:, None]) ** 2
        log_terms += mixture_offsets(log_terms, counts)[:, None]
        rows = resample(softmax(-0.5 * x**2 - logsumexp(log_terms, axis=0)), 4000)
        shifts = PooledBatches.of(log_terms, counts, 32).shifts(rows)
        return x[None, rows, None], Noise(resampling=shifts)

    assert_calibrated([replicate() for _ in range(150)])


def test_the_spread_between_imputations_counts():
    rng = np.random.default_rng(0)
    draws = rng.normal(0.4 * rng.standard_normal((100, 10, 1, 1)), size=(100, 10, 200, 1))
    assert_calibrated([(each, Noise(imputations=10)) for each in draws])


def test_an_imputed_fit_says_how_few_draws_it_is_worth():
    study = replace(STUDY, current=replace(with_gaps(STUDY.current, 0.4), imputations=5))
    fit = ac.fit(study, draws=600)
    means = fit.coefficients.reshape(5, -1, 3).mean(axis=1)
    assert (fit.errors()["mcse_mean"][1:] >= 0.999 * means.std(axis=0, ddof=1) / np.sqrt(5)).all()
    least = fit.summary()["ess_bulk"].min()
    assert fit.diagnostics.ok and least < 400
    assert f"at least {least:.0f} effective draws. That counts" in fit.diagnostics.verdict


def test_slow_anchors_make_a_reweighted_answer_worth_less():
    (anchor,) = sample_study(STUDY, ac.Prior(), seed=1, draws=2000)
    prior = ac.Prior(phi_mean=0.7, phi_sd=1, c=anchor.model.structure.c)

    def answer(repeats):
        slow = [replace(anchor, draws=anchor.draws[np.arange(8000) // repeats])]
        mixture = mix(slow)
        return reweighted(slow, mixture, mixture.log_ratio(prior), prior, 4000, Standard())

    assert answer(4).diagnostics.min_ess_bulk < 0.7 * answer(1).diagnostics.min_ess_bulk
    assert answer(40) is None


@pytest.mark.parametrize("carried", [False, True])
@pytest.mark.parametrize("change", ["mean", "covariance"])
def test_the_error_inherited_from_a_history_is_what_changing_it_does(change, carried):
    """The prior alone is exact, so with the same random numbers a small change shows plainly."""
    study, old = STUDY, STUDY.historical
    if carried:
        x = study.current.matrix * [0, 1, 1]
        study = replace(study, current=ac.Cohort.from_arrays(x, study.current.y, study.terms))
    error = HistoryError(
        0.05 * old.standard_errors[None] * [1, -0.5] * (change == "mean"),
        0.05 * old.covariance[None] * (change == "covariance"),
    )
    moved = replace(
        old, mean=old.mean + error.mean[0], covariance=old.covariance + error.covariance[0]
    )
    prior = ac.Prior("nab", phi_mean=0.9, phi_sd=0, d=1)
    before, after = (
        assemble(
            study.current,
            sample_study(each, prior, seed=1, chains=1, draws=40_000, prior_only=True),
            {0: error},
            seed=1,
        )
        for each in (study, replace(study, historical=moved))
    )

    def seen(fit):
        # Bounded, since the prior has heavy tails.
        z = (fit.flat_coefficients[:, :2] - old.mean) / old.standard_errors
        return np.tanh(z) if change == "mean" else np.tanh(z) ** 2

    predicted = before.history_shifts[0] @ (seen(before) - seen(before).mean(axis=0)) / 40_000
    np.testing.assert_allclose(predicted, (seen(after) - seen(before)).mean(axis=0), rtol=0.25)


def test_a_fit_counts_the_error_of_its_historical_fit(tmp_path):
    study, prior = rows_study(n_old=3000), ac.Prior("nab", phi_mean=1, phi_sd=0)
    fit, history = ac.fit(study, prior), historical_fit(study)
    own = Noise().errors(fit.coefficients)[:2, 0]
    inherited = np.sqrt(fit.errors()["mcse_mean"][1:3] ** 2 - own**2)
    np.testing.assert_allclose(inherited, history.errors()["mcse_mean"][1:], rtol=0.6)
    assert fit.diagnostics.min_ess_total == fit.summary()["ess_bulk"].min()
    assert ac.sensitivity(study, prior).points["ess"][0] == fit.diagnostics.effective_draws
    ac.save_fit(fit, tmp_path / "fit.json")
    saved = ac.load_fit(tmp_path / "fit.json")
    assert (saved.summary()["ess_bulk"] <= fit.summary()["ess_bulk"]).all()
    assert (saved.errors()["mcse_mean"] > 0.9 * fit.errors()["mcse_mean"]).all()


@pytest.mark.slow
def test_an_imputed_projection_counts():
    prior = ac.Prior(phi_mean=1, phi_sd=0, projection="imputed")
    fits = [ac.fit(STUDY, prior, seed=seed, chains=2) for seed in range(10)]
    spread = np.std([fit.summary()["mean"][1:3] for fit in fits], axis=0, ddof=1)
    stated = np.mean([fit.errors()["mcse_mean"][1:3] for fit in fits], axis=0)
    assert (spread > 3 * Noise().errors(fits[0].coefficients)[:2, 0]).all()
    assert 0.5 < np.mean(spread / stated) < 1.7


def test_uncertain_ends_bring_more_draws_or_fail_the_fit(monkeypatch):
    monkeypatch.setattr(
        sampling, "mcse_ends", lambda x: 9 * x.std(axis=(0, 1))[:, None] / np.sqrt(x[..., 0].size)
    )
    assert ac.fit(STUDY, chains=2, checks_ends=False).diagnostics.max_end_error is None
    fit = ac.fit(STUDY, chains=2)
    assert fit.diagnostics.ok and fit.diagnostics.max_end_error <= MAX_END_ERROR
    assert fit.intercept.size > (9 / MAX_END_ERROR) ** 2
    monkeypatch.setattr(sampling, "_MOST_DRAWS", 2000)
    assert "an interval's end uncertain by 0.20 SD" in ac.fit(STUDY, chains=2).diagnostics.problem


def test_a_reweighted_answer_with_a_thinly_drawn_tail_is_refused():
    (anchor,) = sample_study(STUDY, ac.Prior(), seed=1)
    prior, mixture = ac.Prior(c=anchor.model.structure.c), mix([anchor])
    # One draw in twenty lies far out, so the 5% point could be on either side of the gap.
    beta = anchor.draws.beta.copy()
    beta[np.random.default_rng(0).permutation(len(beta))[: len(beta) // 20], 0] -= 3
    tailed = [replace(anchor, draws=replace(anchor.draws, beta=beta))]
    flat = np.zeros(len(beta))
    assert reweighted([anchor], mixture, flat, prior, 4000, Standard()) is not None
    assert reweighted(tailed, mixture, flat, prior, 4000, Standard()) is None


@pytest.mark.slow
def test_interval_ends_with_eight_events_match_a_long_fit():
    study, prior = few_events_study(), ac.Prior(phi_mean=0, phi_sd=0.1, c=10, d=50)
    long = ac.fit(study, prior, draws=10_000, seed=9).summary()
    for seed in (1, 2, 3):
        answer = ac.posterior(study, prior, seed=seed)
        gaps = (answer.summary() - long)[["q05", "q95"]].abs().max(axis=1)
        assert answer.diagnostics.ok and (gaps < 0.5 * long["sd"]).all()


def test_the_evidence_says_when_a_rung_failed(monkeypatch):
    study, diagnose = simulated_study([0.9], [], n=60, seed=11), sampling.diagnose

    def stuck_near_zero(monitored, **known):
        is_low_rung = monitored[..., -1].max() < -3
        return Diagnostics(0, 1.3, 900) if is_low_rung else diagnose(monitored, **known)

    monkeypatch.setattr(sampling, "diagnose", stuck_near_zero)
    monkeypatch.setattr(sampling, "_safer", lambda settings, *_: settings)
    found = ac.conflict(study)
    assert "R-hat 1.300" in found.problem and not found.to_dict()["ok"]
