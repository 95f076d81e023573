from itertools import product

import numpy as np
import pytest

import adaptive_core as ac
from adaptive_core.borrowing.priors.prior import PRESETS
from adaptive_core.borrowing.priors.shrinkage import kappa
from adaptive_core.ui.lessons import borrowing_models as lessons
from adaptive_core.ui.lessons.borrowing_words import drift_words, projection_words, shrinkage_words
from adaptive_core.ui.state.prior import log_steps


def horseshoe_variances(c, d, size=2_000_000):
    scales = np.abs(np.random.default_rng(0).standard_cauchy((2, size)))
    return 1 / (1 / d**2 + 1 / (c * scales[0] * scales[1]) ** 2)


def test_the_horseshoe_lesson_matches_simulation():
    variance = horseshoe_variances(0.05, 2)
    shares = np.histogram(kappa(variance, 100 / 4), 20, (0, 1))[0] / len(variance)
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


def test_the_horseshoes_words_hold_at_every_position():
    morals = set()
    for c, d, n in product(log_steps("c"), log_steps("d"), [25, 50, 100, 200, 400, 1600]):
        curve = lessons.shrinkage_curve(c, d, n)
        words = shrinkage_words(curve, 1.0)
        small, large = np.interp([0.3, 2], curve["estimate"], curve["mean"]) / [0.3, 2]
        assert ("both lose" in words) == (max(small, large) < 0.5)
        assert ("both keep" in words) == (min(small, large) >= 0.5)
        assert ("the large one keeps most" in words) == (small < 0.5 <= large)
        morals.add(words.split(". ")[1])
    assert len(morals) >= 3


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("old_patients", [100, 400, 1600, 6400])
def test_agreement_sharpens_and_a_far_drift_lowers_trust_at_every_position(preset, old_patients):
    curves = lessons.drift_curves(ac.Prior().with_settings(**PRESETS[preset]), old_patients, 200)
    adaptive = curves["adaptive"]
    assert adaptive["sd"].iloc[0] < np.sqrt(4 / 200)
    assert (np.diff(adaptive["phi"][adaptive["estimate"] >= 0.8]) < 0).all()
    assert adaptive["phi"].iloc[-1] < adaptive["phi"].iloc[0] - 0.1
    for row in adaptive.itertuples():
        words = drift_words(curves, round(row.estimate, 2), 200)
        assert f"**{row.phi:.2f}**" in words and f"**{row.mean:.2f}**" in words


def check_projection_words(correlation, effect, patients):
    table = lessons.projection_lesson(correlation, effect, 1600, patients)
    words, miss, old = projection_words(table), table["error"].abs(), table["mean"]["history"]
    assert ("yet the old model" in words) == (miss["history"] >= 0.03)
    assert ("SAB comes closer" in words) == (miss["sab"] <= miss["nab"] - 0.03)
    assert ("SAB is the one that misses" in words) == (miss["sab"] >= miss["nab"] + 0.03)
    if "flattens" in words:
        assert 0 < old / (0.5 + correlation * effect) < 1
        assert table["flattening"]["sab"] / table["error"]["sab"] >= 0.5
    if "NAB is in luck" in words:
        assert table["flattening"]["history"] * correlation * effect < 0
    if "horseshoe shrinks both" in words:
        assert abs(table["flattening"]["sab"]) < miss["sab"] / 2
    return words


@pytest.mark.parametrize("patients", [50, 200, 800])
def test_the_words_on_adding_a_predictor_hold_across_the_sliders(patients):
    """Turning both signs round changes nothing, so positive effects stand for all."""
    for correlation, effect in product([-0.9, -0.3, 0, 0.15, 0.5, 0.9], [0, 0.2, 0.8, 1.5]):
        check_projection_words(correlation, effect, patients)


def test_sab_misses_because_a_strong_predictor_flattens_the_old_odds_ratio():
    words = check_projection_words(0.3, 1.5, 200)
    assert "expects the old number to be 0.95" in words and "here to 0.70" in words
    assert "NAB is in luck" in words


def test_an_added_predictor_with_no_effect_misleads_nobody():
    words = check_projection_words(0.3, 0, 200)
    assert "comes close, at **0.50**" in words and "neither has a real advantage" in words
