"""No score is NaN because of repeated draws, and no verdict rests on a fit that failed."""

from types import SimpleNamespace

import numpy as np
import pytest

from adaptive_core.default_priors.latent.predictive import Comparison, Predictive, leave_each_out
from adaptive_core.inference.diagnostics import Diagnostics

PASSED, FAILED = Diagnostics(0, 1.0, 1000), Diagnostics(0, 1.3, 20)


@pytest.mark.parametrize("tied", [slice(-70, -30), slice(-70, None)], ids=["part", "whole"])
def test_draws_tied_in_the_tail_give_a_finite_score_marked_unsure(tied):
    """A rejected path repeats a draw. The Pareto tail of 400 draws is the last 60."""
    surprise = np.r_[np.zeros(330), np.linspace(5, 8, 70)]
    surprise[tied] = 5
    left_out, _, unsure = leave_each_out(-surprise[None])
    assert left_out[0] == pytest.approx(-np.log(np.exp(surprise).mean()))
    assert unsure[0]


def fit(title, level, diagnostics=PASSED):
    scores = level + np.random.default_rng(len(title)).normal(0, 0.1, 50)
    predictive = Predictive(scores, np.ones(50), 0.0, 0.0)
    return SimpleNamespace(title=title, predictive=predictive, diagnostics=diagnostics)


def test_sound_fits_get_a_verdict():
    comparison = Comparison({"line": fit("Line", -2), "plane": fit("Plane", -1)})
    assert comparison.verdict.startswith("“Plane” predicts best")


@pytest.mark.parametrize("plane", [fit("Plane", np.nan), fit("Plane", -3, FAILED)])
def test_a_failed_fit_or_a_score_that_is_no_number_gives_no_verdict(plane):
    comparison = Comparison({"plane": plane, "line": fit("Line", -2)})
    assert comparison.verdict == (
        "There is no verdict, because the scores of “Plane” cannot be trusted."
    )
    assert comparison.best == "line"
