"""Bayes factors against published tables, their definitions and their invariances."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import gammaln, logsumexp

from adaptive_core.default_priors.linear.factors import bayes_factor, written_factor
from adaptive_core.default_priors.linear.mixtures import log_mixture_factors, slope_density
from adaptive_core.default_priors.linear.priors import FactorPrior
from adaptive_core.default_priors.linear.probabilities import model_probabilities
from adaptive_core.default_priors.linear.vague import WIDTHS, trained_paths, vague_path
from adaptive_core.errors import InputError
from adaptive_core.study.load import load_cohort
from tests.linear.oracles import cohort_of, simulated

FULL = ["x1", "x2", "x3", "x4"]
SMALL = simulated(11, [1.0, 0, 0.5])
REAL = ["aibf", "gibf", "mibf"]


def log_factor(*args, **options):
    return bayes_factor(*args, **options).log_bayes_factor


@pytest.fixture(scope="module")
def hald(shared_data):
    return load_cohort(shared_data / "hald.csv", "y", continuous_outcome=True)


@pytest.mark.parametrize(
    ("submodel", "expected"),
    [
        (["x1", "x2"], (0.180054, 0.081601, 0.101346)),
        (["x1", "x4"], (0.458309, 0.201026, 0.234874)),
        (["x1", "x2", "x3"], (0.292911, 0.160509, 0.193111)),
        (["x3", "x4"], (13.1291, 4.60296, 4.92296)),
        ([], (19726.0, 8317.97, 9966.34)),
    ],
)
def test_hald_intrinsic_bayes_factors(hald, submodel, expected):
    factors = [bayes_factor(hald, FULL, submodel, prior=prior) for prior in REAL]
    assert [np.exp(f.log_bayes_factor) for f in factors] == pytest.approx(expected, rel=1e-5)
    assert (len(factors[0].training.rows), factors[0].training.tried) == (1715, 1716)
    assert factors[0].error == 0


@pytest.mark.parametrize(
    ("model", "pep", "intrinsic"),
    [
        (["x1", "x2"], 14.260715, 14.369680),
        (["x1", "x4"], 13.537350, 13.239643),
        (FULL, 11.162008, 10.170088),
    ],
)
def test_hald_imaginary_sample_priors(hald, model, pep, intrinsic):
    assert log_factor(hald, model, prior="pep") == pytest.approx(pep, abs=1e-6)
    assert log_factor(hald, model, prior="intrinsic") == pytest.approx(intrinsic, abs=1e-6)


def log_improper_marginal(x, y):
    """Under 1 / sigma. `y` may have a row for each of several outcomes."""
    half = (len(x) - x.shape[1]) / 2
    squares = ((y - y @ x @ np.linalg.pinv(x)) ** 2).sum(axis=-1)
    return gammaln(half) - half * np.log(np.pi * squares) - np.linalg.slogdet(x.T @ x)[1] / 2


@pytest.mark.parametrize("prior", ["ep", "pep"])
def test_mixture_form_matches_the_definition(prior):
    """Average the trained marginal likelihood over imaginary data from the smaller model."""
    cohort, rng, count = simulated(9, [0.6, 0.8]), np.random.default_rng(0), 200_000
    n, y, large = 9, cohort.y, np.column_stack([np.ones(9), cohort.matrix])
    small, power = large[:, :2], np.sqrt(n if prior == "pep" else 1)
    # B = E[m1(y | y*) / m0(y | y*)], with y* from the smaller model's posterior predictive.
    slopes, squares = np.linalg.lstsq(small, y)[:2]
    sigma = np.sqrt(squares / rng.chisquare(n - 2, (count, 1)))
    drawn = slopes + sigma * rng.multivariate_normal([0, 0], np.linalg.inv(small.T @ small), count)
    weighted = drawn @ small.T / power + sigma * rng.normal(size=(count, n))
    both = np.hstack([np.tile(y, (count, 1)), weighted])
    trained = [
        log_improper_marginal(np.vstack([x, x / power]), both)
        - log_improper_marginal(x / power, weighted)
        for x in (large, small)
    ]
    ratios = np.exp(trained[0] - trained[1])
    factor = np.exp(log_factor(cohort, ["x1", "x2"], "x1", prior=prior))
    assert factor == pytest.approx(ratios.mean(), abs=4 * ratios.std() / np.sqrt(count))


@pytest.mark.parametrize("prior", [FactorPrior.pep, FactorPrior.ep, FactorPrior.intrinsic])
@pytest.mark.parametrize(
    ("n", "large", "ratio"), [(4, 3, 0.5), (30, 4, 1e-12), (500, 200, 0.3), (10**6, 5, 0.2)]
)
def test_quadrature_holds_at_the_extremes(prior, n, large, ratio):
    rows = large + 1 if prior == "intrinsic" else n
    delta, a = {"pep": n, "ep": 1, "intrinsic": n / rows}[prior], (rows - large) / 2
    logit = np.linspace(-80, 110, 380_001)
    g = delta * (1 + np.exp(logit))
    logs = (n - large) / 2 * np.log1p(g) - (n - 2) / 2 * np.log1p(g * ratio)
    logs += a * logit - 2 * a * np.logaddexp(0, logit) + gammaln(2 * a) - 2 * gammaln(a)
    found = log_mixture_factors(prior, np.array([ratio]), n, 2, np.array([large]))[0]
    assert found == pytest.approx(logsumexp(logs) + np.log(0.0005), abs=1e-5)


def test_g_prior_matches_the_covariance_form():
    x, y = SMALL.matrix - SMALL.matrix.mean(axis=0), SMALL.y - SMALL.y.mean()
    v = np.eye(11) + 11 * x @ np.linalg.pinv(x)
    expected = -np.linalg.slogdet(v)[1] / 2 - 5 * np.log(y @ np.linalg.solve(v, y) / (y @ y))
    assert log_factor(SMALL, SMALL.terms, prior="g") == pytest.approx(expected)


def test_ep_with_the_fewest_rows_is_the_intrinsic_prior():
    minimal = log_factor(SMALL, ["x1", "x3"], prior="ep", training_size=4)
    assert minimal == pytest.approx(log_factor(SMALL, ["x1", "x3"], prior="intrinsic"))


def test_with_the_noise_known_the_prior_on_a_slope_has_variance_two():
    slopes = np.linspace(-4, 4, 9)
    density = slope_density(FactorPrior.pep, slopes, 10**6, 2)
    assert density == pytest.approx(stats.norm.pdf(slopes, scale=np.sqrt(2)), rel=1e-3)


@settings(max_examples=20)
@given(st.sampled_from(FactorPrior), st.integers(0, 999), st.integers(-8, 8), st.integers(-8, 8))
def test_units_row_order_and_direction_do_not_matter(prior, seed, x_power, y_power):
    cohort, order = (
        simulated(9, [1.0, 0, 0.5], seed=seed),
        np.random.default_rng(seed).permutation(9),
    )
    moved = cohort_of(
        (cohort.matrix[order] - 40) * 10.0**x_power, (3 - cohort.y[order]) * 10.0**y_power
    )
    forward = log_factor(cohort, ["x1", "x2"], ["x2", "x3"], prior=prior)
    assert log_factor(moved, ["x3", "x2"], ["x2", "x1"], prior=prior) == pytest.approx(
        -forward, abs=1e-7
    )


def test_geometric_factors_are_transitive_on_shared_samples():
    def geometric(model, against):
        return log_factor(SMALL, model, against, prior="gibf")

    chained = geometric(["x1", "x2"], SMALL.terms) + geometric(SMALL.terms, "x3")
    x = np.column_stack([np.ones(11), SMALL.matrix])

    def improper(rows):
        first, second = (
            log_improper_marginal(x[rows][:, c], SMALL.y[rows]) for c in ([0, 1, 2], [0, 3])
        )
        return first - second

    direct = improper(range(11)) - np.mean([improper(list(r)) for r in combinations(range(11), 5)])
    assert chained == pytest.approx(direct)
    assert geometric(["x1", "x2"], "x3") == pytest.approx(direct)


def tied_cohort():
    cohort = simulated(20, [0.7, 0, 0], 0.1)
    return cohort_of(cohort.matrix > 5, np.round(cohort.y / 2))


@pytest.mark.parametrize("prior", REAL)
@pytest.mark.parametrize("cohort", [simulated(17, [0.7, 0, 0, 0, 0]), tied_cohort()])
def test_subsampling_error_is_calibrated(cohort, prior):
    exact = log_factor(cohort, cohort.terms, "x2", prior=prior, samples=10**5)
    runs = [
        bayes_factor(cohort, cohort.terms, "x2", prior=prior, samples=1000, seed=seed)
        for seed in range(20)
    ]
    assert not runs[0].training.exhaustive
    scores = np.array([(run.log_bayes_factor - exact) / run.error for run in runs])
    assert abs(scores.mean()) < 0.9
    assert 0.5 < scores.std() < 1.7


@pytest.mark.parametrize("prior", list(FactorPrior))
def test_model_probabilities_agree_with_pairwise_factors(prior):
    weighed = model_probabilities(SMALL, keep="x2", prior=prior)
    models = [weighed.predictors(index) for index in range(4)]
    assert models == [("x2",), ("x2", "x1"), ("x2", "x3"), ("x2", "x1", "x3")]
    reference = models[-1] if prior.trains_on_real_rows else models[0]
    logs = [0 if m == reference else log_factor(SMALL, m, reference, prior=prior) for m in models]
    weights = np.exp(logs) * [2, 1, 1, 2]
    assert weighed.probabilities == pytest.approx(weights / weights.sum())
    assert weighed.inclusion["probability"]["x3"] == pytest.approx(
        weights[2:].sum() / weights.sum()
    )
    uniform = model_probabilities(SMALL, keep="x2", prior=prior, model_prior="uniform")
    assert uniform.probabilities == pytest.approx(np.exp(logs - logsumexp(logs)))


@pytest.mark.parametrize("prior", REAL)
def test_subsampled_probabilities_are_within_their_errors(prior):
    cohort = simulated(22, [0.7, 0, 0.3])
    exact = model_probabilities(cohort, prior=prior, samples=10**5)
    rough = model_probabilities(cohort, prior=prior, samples=4000)
    assert np.all(np.abs(rough.probabilities - exact.probabilities) < 4 * rough.errors)
    assert exact.errors.max() == 0 < rough.errors.max() < 0.03


def test_a_category_enters_whole_and_gaps_drop_the_same_rows_from_both_models():
    cohort = simulated(30, [1.0, 0])
    rows = cohort.rows.assign(y=cohort.y, ward=list("abc") * 10)
    rows.loc[:3, "x1"], rows.loc[4:9, "x2"] = np.nan, np.nan
    loaded = load_cohort(rows, "y", continuous_outcome=True)
    factor = bayes_factor(loaded, ["x1", "ward"], "ward")
    dummies = pd.get_dummies(rows["ward"]).iloc[4:, :2]
    by_hand = cohort_of(np.column_stack([rows["x1"][4:], dummies]), cohort.y[4:])
    assert factor.log_bayes_factor == pytest.approx(
        log_factor(by_hand, by_hand.terms, ["x2", "x3"])
    )
    assert factor.n == 26 and "26 complete rows" in factor.notes[0]
    weighed = model_probabilities(loaded, ["x1", "ward"])
    assert weighed.log_bayes_factors[-1] == pytest.approx(log_factor(by_hand, by_hand.terms))


def test_a_vague_prior_matches_direct_integration_and_loses_without_limit():
    path, _ = vague_path(SMALL, ["x1"], [])
    x, y = stats.zscore(SMALL.matrix[:, 0]), stats.zscore(SMALL.y)

    def density(slope):
        return (((y - slope * x) ** 2).sum() / 11) ** -5 * stats.norm.pdf(slope, scale=WIDTHS[8])

    assert path[8] == pytest.approx(np.log(integrate.quad(density, -20, 20, points=[0, 1])[0]))
    assert path[-5] - path[-1] == pytest.approx(np.log(10), abs=1e-4)


def test_training_makes_the_width_cancel():
    trained = trained_paths(SMALL, ["x1", "x3"], ["x2"])
    assert trained.paths[:, -1] == pytest.approx(trained.limits_of_paths, abs=1e-3)
    assert trained.limits.mean() == pytest.approx(
        log_factor(SMALL, SMALL.terms, "x2", prior="gibf")
    )


def test_overwhelming_evidence_does_not_overflow():
    factor = bayes_factor(simulated(5000, [2.0]), "x1")
    assert factor.probability == 1 and factor.verdict == "very strong evidence for x1"
    assert written_factor(1000 * np.log(10) + np.log(2.5)) == "2.5e+1000"


X, Y = SMALL.matrix, SMALL.y
RARE = cohort_of(np.eye(400)[:, :3], np.random.default_rng(0).normal(size=400))


@pytest.mark.parametrize(
    ("cohort", "model", "options", "message"),
    [
        (SMALL, "age", {}, "not among the predictors"),
        (SMALL, "y", {}, "is the outcome"),
        (SMALL, "x1", {"against": "x1"}, "two that differ"),
        (SMALL, "x1", {"prior": "flat"}, "must be one of"),
        (SMALL, "x1", {"training_size": 5}, "ep prior alone"),
        (SMALL, "x1", {"prior": "ep", "training_size": 2}, "at least 3 rows"),
        (SMALL, "x1", {"prior": "aibf", "samples": 3}, "must be from"),
        (cohort_of(X[:4], Y[:4]), SMALL.terms, {}, "at least 5 complete rows"),
        (cohort_of(X[:, [0, 1, 0]], Y), SMALL.terms, {}, "'x3' is constant or a combination"),
        (cohort_of(X, 2 * X[:, 0]), "x1", {}, "exactly"),
        (RARE, RARE.terms, {"prior": "mibf"}, "rare categories"),
    ],
)
def test_refusals_name_the_cause(cohort, model, options, message):
    with pytest.raises(InputError, match=message):
        bayes_factor(cohort, model, **options)


def test_too_many_candidates_are_refused_at_once():
    with pytest.raises(InputError, match="1 to 18 candidate"):
        model_probabilities(simulated(60, [0] * 19))
