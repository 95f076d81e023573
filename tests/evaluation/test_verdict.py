"""The verdict's rule, on made-up predictions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit

from adaptive_core.evaluation.bootstrap import bootstrap_scores
from adaptive_core.evaluation.contenders import HORSESHOE
from adaptive_core.evaluation.held_out import HeldOut
from adaptive_core.evaluation.validation import Scheme
from tests.evaluation.made_up import clinic_study, true_risks, validation_of

SUPPORT = "These data support the update."


@pytest.fixture(scope="module")
def study():
    return clinic_study()


@pytest.fixture(scope="module")
def truth(study):
    return true_risks(study)


@pytest.fixture(scope="module")
def clear_win(study, truth):
    result = validation_of(study, chosen=truth, old=expit(-0.3 * logit(truth) - 1), horseshoe=truth)
    assert result.verdict.advice == SUPPORT
    return result


def changed(validation, key, **fields):
    results = validation.results | {key: replace(validation.results[key], **fields)}
    return replace(validation, results=results)


def test_a_gain_whose_interval_ends_at_zero_is_borderline_under_every_seed(study, truth, clear_win):
    y = study.current.y

    def rival(shift):
        return expit(logit(truth) + shift)

    def lower_limit(shift):
        gains = np.log(np.where(y, truth / rival(shift), (1 - truth) / (1 - rival(shift))))
        return gains.mean() - 1.96 * gains.std() / np.sqrt(len(y))

    old, verdicts, limits = rival(brentq(lower_limit, 0.2, 2)), set(), []
    for seed in range(8):
        results = {
            key: HeldOut(risks, bootstrap_scores(clear_win.scorer, risks, seed), 1, 0)
            for key in clear_win.results
            for risks in [truth if key == clear_win.contenders.chosen else old]
        }
        result = replace(clear_win, results=results)
        verdicts.add(result.verdict)
        limits.append(
            result.differences(result.contenders.old)["upper"]["sab_agnostic", "log_score"]
        )
    (verdict,) = verdicts
    assert np.abs(limits).max() < 0.003
    assert "borderline" in verdict.headline and verdict.tone == "open"


@pytest.mark.parametrize(("shift", "slope"), [(0.5, 1), (-0.7, 1), (0, 1.5)])
def test_a_better_score_with_worse_calibration_is_not_supported(shift, slope):
    study = clinic_study(4000)
    y, truth = study.current.y, logit(true_risks(study))
    stage = study.current.rows["stage"].to_numpy()
    old = np.where(stage == "I", y[stage == "I"].mean(), y[stage != "I"].mean())
    chosen = expit(shift + truth.mean() + slope * (truth - truth.mean()))
    verdict = validation_of(study, chosen=chosen, old=old).verdict
    assert verdict.against_old == "better" and verdict.calibration_worsened
    assert verdict.tone == "open" and "calibration is worse" in verdict.text
    assert validation_of(study, chosen=expit(truth), old=old).verdict.advice == SUPPORT


def test_one_failed_fit_or_one_missing_risk_withholds_the_verdict(clear_win, study, truth):
    line = clear_win.contenders
    gap = np.r_[np.nan, truth[1:]]
    for broken in (
        changed(clear_win, line.chosen, fits=30, failed=1),
        changed(clear_win, line.old, fits=30, failed=1),
        validation_of(study, chosen=gap, old=truth),
    ):
        assert broken.verdict.against_old == "unreliable" and not broken.verdict.other_priors
    other = changed(clear_win, HORSESHOE, failed=1).verdict
    assert other.borrowing == "unreliable" and not other.other_priors


def test_the_verdict_says_when_another_prior_disagrees(clear_win, study, truth):
    assert clear_win.verdict.other_priors and "depends on" not in clear_win.verdict.text
    verdict = validation_of(
        study, chosen=truth, old=clear_win.risks(clear_win.contenders.old)
    ).verdict
    assert verdict.disagreeing == ("Horseshoe, current data",)
    assert any("different under the other setting" in sentence for sentence in verdict.details)


def test_a_warning_about_either_file_stands_beside_the_verdict(clear_win):
    doubted = replace(clear_win.patients, notes=("Odd units.",), warnings=("Odd units.",))
    on_file = replace(clear_win, patients=doubted, scheme=Scheme("validation file", 1, 1))
    assert on_file.to_dict()["validation_file"]["warnings"] == ("Odd units.",)
    for result in (on_file, replace(clear_win, warnings=("Odd units.",))):
        verdict = result.verdict
        assert "Odd units." in verdict.text and SUPPORT not in verdict.text
        assert verdict.tone == "open"
