import numpy as np
import pytest

import adaptive_core as ac
from adaptive_core.borrowing import lessons
from adaptive_core.borrowing.shrinkage import kappa


def horseshoe_variances(c, d, size=2_000_000):
    scales = np.abs(np.random.default_rng(0).standard_cauchy((2, size)))
    return 1 / (1 / d**2 + 1 / (c * scales[0] * scales[1]) ** 2)


def test_the_horseshoe_lesson_matches_simulation():
    variance = horseshoe_variances(0.05, 2)
    shares = np.histogram(kappa(variance, 100), 20, (0, 1))[0] / len(variance)
    np.testing.assert_allclose(lessons.kappa_prior(0.05, 2, 100)["probability"], shares, atol=0.003)
    for _, row in lessons.shrinkage_curve(0.05, 2, 100).iloc[[10, 20, 80]].iterrows():
        total = variance + 0.04
        weights = np.exp(-0.5 * row["estimate"] ** 2 / total) / np.sqrt(total)
        mean = np.average(row["estimate"] * variance / total, weights=weights)
        assert row["mean"] == pytest.approx(mean, abs=0.003)


def test_the_drift_lesson_matches_a_real_fit():
    """A balanced binary predictor with counts chosen so that its estimate is nearly Gaussian."""
    x = np.repeat([-1.0, -1.0, 1.0, 1.0], [730, 270, 270, 730])[:, None]
    y = np.repeat([0.0, 1.0, 0.0, 1.0], [730, 270, 270, 730])
    estimate, variance = np.log(730 / 270), 1 / (2000 * 0.73 * 0.27)
    history = ac.HistoricalModel(("x",), [0.75], [[0.0025]])
    study = ac.Study(ac.Cohort.from_arrays(x, y, ["x"]), history, standardize=False)
    fit = ac.fit(study, ac.Prior(c=0.2))
    mixture = lessons.GaussianMixture.of(
        lessons.lesson_structure("sab", 0.75, 0.0025, []), ac.Prior()
    )
    row = mixture.update(np.array([[estimate]]), np.array([[variance]])).iloc[0]
    assert row["mean"] == pytest.approx(fit.coefficients.mean(), abs=0.1 * row["sd"])
    assert row["sd"] == pytest.approx(fit.coefficients.std(), rel=0.06)
    assert row["phi"] == pytest.approx(fit.hyperparameters["phi"].mean(), abs=0.03)


def test_trust_falls_with_drift():
    phi = lessons.drift_curves(ac.Prior(), 1600, 200)["adaptive"]["phi"]
    assert phi.iloc[0] > 0.5 > 0.02 > phi.iloc[-1]


@pytest.mark.parametrize("correlation", [-0.6, 0.6])
def test_a_correlated_addition_misleads_nab_and_not_sab(correlation):
    error = lessons.projection_lesson(correlation, 1.0, 1600, 200)["error"]
    assert np.sign(error["history"]) == np.sign(correlation)
    assert abs(error["nab"]) > 2 * abs(error["sab"])
