import numpy as np
import pytest
from scipy import stats

from adaptive_core.default_priors.latent.alignment import aligned
from adaptive_core.default_priors.latent.examples import vote_example
from adaptive_core.default_priors.latent.predictive import leave_each_out
from adaptive_core.default_priors.latent.responses import Responses
from adaptive_core.default_priors.latent.sphere_prior import unit_vectors
from adaptive_core.default_priors.latent.votes import compare_geometries, fit_votes
from adaptive_core.errors import Cancelled, InputError
from adaptive_core.progress import Monitor, monitored


@pytest.fixture(scope="module")
def comparison():
    return compare_geometries(vote_example().responses, chains=2, draws=150)


def test_the_circle_recovers_the_chamber_and_beats_the_line(comparison):
    points, truth = comparison.fits["sphere-1"].ideal_points(), vote_example().angles
    assert np.abs(points["position"] - truth).mean() < 12
    assert ((points["q05"] < points["position"]) & (points["position"] < points["q95"])).all()
    line = comparison.table().loc["euclidean-1"]
    assert line["difference"] < -3 * line["difference_se"] < 0


def test_fitted_probabilities_are_of_a_yes_and_cover_the_gaps(comparison):
    fit = comparison.fits["sphere-1"]
    fitted, values = fit.fitted().to_numpy(), fit.responses.values
    assert fitted[values == 1].mean() > 0.75 > 0.25 > fitted[values == 0].mean()
    assert np.isfinite(fitted).all()


def test_an_anchor_mirrors_the_picture(comparison):
    fit = comparison.fits["sphere-1"]
    mirrored = fit.ideal_points("member 5")
    assert mirrored["position"].to_numpy() == pytest.approx(-fit.ideal_points()["position"])
    assert mirrored["position"]["Member 5"] > 0


def test_alignment_undoes_any_rotation_or_reflection():
    rng = np.random.default_rng(0)
    points = unit_vectors(rng.normal(0, [1, 0.3], (12, 2)))
    draws = points @ stats.ortho_group.rvs(3, 20, random_state=rng)
    result = aligned(draws, np.eye(12)[0], spherical=True)
    assert np.ptp(result, axis=0).max() < 1e-9
    assert result[0] @ result[0].T == pytest.approx(points @ points.T)
    assert result[0, 0, 1] > 0


def test_left_out_scores_agree_with_the_closed_form_for_a_normal_mean():
    rng = np.random.default_rng(0)
    y = np.r_[rng.standard_normal(19), 3.5]
    means = rng.normal(y.mean(), np.sqrt(1 / 20), 4000)
    exact = stats.norm.logpdf(y, (y.sum() - y) / 19, np.sqrt(1 + 1 / 19))
    left_out, in_sample, unsure = leave_each_out(stats.norm.logpdf(y[:, None], means))
    assert left_out == pytest.approx(exact, abs=0.04)
    assert (in_sample > left_out).all()
    assert not unsure.any()


def test_absentees_and_unanimous_votes_are_left_out_with_a_note():
    values = vote_example().responses.values[::4, :10].copy()
    values[0, :4], values[:, 9] = np.nan, 1
    fit = fit_votes(values, "euclidean", chains=1, draws=30)
    assert "Row 1" not in fit.responses.people
    assert "Item 10" not in fit.responses.items
    assert "missing 40% of the votes or more: 'Row 1'" in fit.notes[0]
    assert not fit.diagnostics.ok


def test_a_fit_can_be_cancelled():
    monitor = Monitor()
    monitor.cancelled.set()
    with monitored(monitor), pytest.raises(Cancelled):
        fit_votes(vote_example().responses)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"geometry": "torus"}, "sphere or euclidean"),
        ({"dimension": 11}, "1 to 10"),
        ({"anchor": "Smith"}, "could be"),
        ({"anchor": "Jonse (Iowa)"}, "Did you mean"),
        ({"chains": 0}, "1 to 16"),
    ],
)
def test_bad_requests_are_refused(options, message):
    names = ["SMITH (Ohio)", "SMITH (Utah)", "JONES (Iowa)"]
    with pytest.raises(InputError, match=message):
        fit_votes(Responses.from_array(np.eye(3), people=names), **options)
