"""Times to an event, measurements and centres, against independent fits and densities."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from scipy import stats

import adaptive_core as ac
from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.sampler.model import Model
from adaptive_core.borrowing.sampler.tuning import Tuning
from benchmarks.families import calibration
from tests.borrowing.test_stan_program import log_density_gaps
from tests.data.followed import HORIZON, followed, in_centres, measured

OLD = ac.HistoricalModel(["age"], [0.05], [[1e-4]])
# Added terms would learn a scale and be shrunk by it, so every term is original and not trusted.
WIDE, EVERY_TERM = (
    ac.Prior("drift", 0, 0),
    ac.HistoricalModel(["age", "sex", "crp"], [0.05] * 3, np.eye(3)),
)
TIMED = {"time": "days", "horizon": HORIZON}


def study_of(rows, outcome, old=OLD, **options):
    rows = rows.drop(columns="severity").assign(sex=1.0 * (rows["sex"] == "male"))
    return ac.load_study(rows, outcome, historical_model=old, **options), rows


def piecewise_exponential(study, starts):
    """Each patient survives the intervals that they pass, and has a density in the last."""
    time, y = study.current.time[:, None], study.current.y[:, None]
    ends = np.r_[starts[1:], np.inf]

    def log_density(draws, linear):
        (intercepts,) = draws.intercepts
        rates = y.sum() / time.sum() * np.exp(linear[:, None] + intercepts.cumsum())
        spent, wait = np.clip(time, starts, ends) - starts, stats.expon(scale=1 / rates)
        dies = (y == 1) & (starts < time) & (time <= ends)
        total = np.where(dies, wait.logpdf(spent), wait.logsf(spent)).sum()
        return total + stats.logistic.logpdf(intercepts, 0, [5, *[0.5] * len(starts[1:])]).sum()

    return log_density


def normal(study):
    def log_density(draws, linear):
        intercept, sigma = draws.intercepts[0, 0], np.exp(draws.log_sigma[0, 0])
        total = stats.norm.logpdf(stats.zscore(study.current.y, ddof=1), intercept + linear, sigma)
        prior = stats.logistic.logpdf(intercept, 0, 5) + stats.t.logpdf(sigma, 3) + np.log(sigma)
        return total.sum() + prior

    return log_density


@pytest.mark.parametrize(
    ("outcome", "centre", "method"),
    [
        ("died", None, "sab"),
        ("died", "site", "drift"),
        ("sbp", None, "drift"),
        ("sbp", "site", "nab"),
    ],
)
def test_log_density_matches_scipy(outcome, centre, method, tmp_path):
    is_timed, prior = outcome == "died", ac.Prior(method, c=0.1)
    rows = in_centres(followed(90) if is_timed else measured(60), 3)
    study, _ = study_of(rows, outcome, centre=centre, **(TIMED if is_timed else {"continuous": 1}))
    (problem,) = problems_of(study, prior, 1)
    starts = np.array(problem.rows.settings.get("interval_starts", []))
    assert len(starts) > 2 or not is_timed
    likelihood = piecewise_exponential(study, starts) if is_timed else normal(study)
    step = rows["age"].std() / (1 if is_timed else rows["sbp"].std())
    old = replace(OLD, mean=OLD.mean * step, covariance=OLD.covariance * step**2)
    tuning = Tuning(Model.of(problem, prior, 1))
    assert (
        np.ptp(log_density_gaps(tuning, study.with_histories([old]), tmp_path, likelihood)) < 1e-7
    )


@pytest.mark.slow
def test_a_wide_prior_gives_the_cox_model():
    study, rows = study_of(followed(1500), "died", EVERY_TERM, **TIMED)
    fit, cox = ac.fit(study, WIDE), CoxPHFitter().fit(rows, "days", "died")
    ours, errors = fit.summary().loc[cox.params_.index], cox.standard_errors_
    assert (abs(ours["mean"] - cox.params_) < 0.2 * errors).all()
    np.testing.assert_allclose(ours["sd"], errors, rtol=0.08)
    risks = 1 - cox.predict_survival_function(rows[:200], times=[HORIZON]).iloc[0]
    draws = fit.risk_draws(rows[:200])
    assert (abs(np.median(draws, axis=0) - risks) < 0.2 * draws.std(axis=0)).all()


@pytest.mark.slow
def test_a_wide_prior_gives_the_mixed_model():
    rows, shifts = in_centres(measured(900), 30), np.random.default_rng(1).normal(0, 6, 31)
    rows["sbp"] += shifts[rows["site"]]
    study, rows = study_of(rows, "sbp", EVERY_TERM, continuous=True, centre="site")
    fit, mixed = (
        ac.fit(study, WIDE),
        smf.mixedlm("sbp ~ age + sex + crp", rows, groups="site").fit(),
    )
    ours, errors = fit.summary(), mixed.bse_fe
    fixed = ours.set_axis(errors.index)
    assert (abs(fixed["mean"] - mixed.fe_params) < 0.2 * errors).all()
    np.testing.assert_allclose(fixed["sd"], errors, rtol=0.08)
    theirs = {str(site): own.iloc[0] for site, own in mixed.random_effects.items()}
    np.testing.assert_allclose(fit.centres()["mean"][list(theirs)], list(theirs.values()), atol=0.4)
    spreads = [np.median(fit.hyperparameters[name]) for name in ("centre_sd", "sigma")]
    np.testing.assert_allclose(spreads, np.sqrt([mixed.cov_re.iloc[0, 0], mixed.scale]), rtol=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["continuous", "time to event with centres"])
def test_a_truth_from_the_prior_has_a_uniform_rank(design):
    failed, coverage, smallest, count = calibration(design, "drift", 30)
    assert failed <= 1 and 0.82 < coverage < 0.97 and smallest * count > 0.001
