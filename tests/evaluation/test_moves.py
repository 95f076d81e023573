"""Which old effects have moved, for tables, bare equations, scores and several histories."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.borrowing.history import problems_of
from adaptive_core.borrowing.sensitivity.disagreement import disagreement_of
from adaptive_core.cli.main import app
from adaptive_core.evaluation import drift
from adaptive_core.plots.clinical import forest_plot
from adaptive_core.report import histories, plain_words, tables
from adaptive_core.study.contrasts import contrasts
from tests.cases import simulated_rows
from tests.evaluation.made_up import fit_around

TERMS, UNITS = ["a", "b", "c", "d", "added"], dict.fromkeys("abcd", 1)
TRUTH, SCALES = np.array([0.8, -0.6, 0.5, 0.4, 0.7]), np.array([2, 1, 1, 1, 1])
X, Y = simulated_rows(900, TRUTH, np.random.default_rng(3))
COHORT = ac.Cohort.from_arrays(X * SCALES, Y, TERMS)
REFIT = sm.Logit(Y, sm.add_constant(COHORT.matrix[:, :4])).fit(disp=False)
# What the old model would be if nothing had changed, and the same with b once far stronger.
RIGHT = REFIT.params[1:]
OLD = RIGHT * [1, 3, 1, 1]
EQUATION = ac.HistoricalModel(TERMS[:4], OLD)
SCORE = ac.HistoricalModel(TERMS[:4], 20 * OLD, has_size=False)


def made_up_fit(study):
    fit = fit_around(study, dict(zip(TERMS, TRUTH / SCALES, strict=True)))
    return replace(fit, prior=ac.Prior("horseshoe"), histories=())


def test_the_change_is_the_least_squares_effect_less_the_old_one_in_the_chosen_unit():
    study = ac.Study(COHORT, EQUATION)
    fit = ac.fit(study, chains=2, draws=500)
    (moves,) = ac.moved_effects(study, fit, UNITS | {"a": 2})
    linear = COHORT.matrix @ fit.flat_coefficients.mean(axis=0)
    expected = sm.OLS(linear, sm.add_constant(COHORT.matrix[:, :4])).fit().params[1:] - OLD
    np.testing.assert_allclose(moves.change["mean"], expected * [2, 1, 1, 1], atol=1e-8)
    assert moves.change["q05"].iloc[1] > 0
    assert moves.conclusions.tolist() == ["same", "weaker", "same", "same"]
    # A prior with no P of its own is given the same one.
    (other,) = ac.moved_effects(study, replace(fit, prior=ac.Prior("nab")), UNITS | {"a": 2})
    pd.testing.assert_frame_equal(other.now, moves.now)


@pytest.mark.parametrize("history", [EQUATION, SCORE], ids=["equation", "score"])
def test_the_table_the_sentences_and_conflict_name_the_same_effect(history):
    study = ac.Study(COHORT, history)
    fit = made_up_fit(study)
    (moves,) = ac.moved_effects(study, fit, UNITS)
    moved = [label[0] for label in moves.conclusions.index[moves.conclusions != drift.SAME]]
    conflict = disagreement_of(study, problems_of(study, ac.Prior("drift"), 1))
    assert "b" in moved and moved == list(conflict.index[conflict["disagrees"]])
    assert "of b is now weaker" in plain_words.what_changed(study, fit, ac.odds_ratios(study, fit))


def test_an_equation_is_shown_with_no_interval():
    study = ac.Study(COHORT, EQUATION)
    effects = ac.odds_ratios(study, made_up_fit(study), UNITS)
    shown = tables.effect_table(effects)["Old model"].iloc[:4].astype(float)
    np.testing.assert_allclose(shown, np.exp(OLD), atol=0.005)
    old = forest_plot(effects).data[0]
    np.testing.assert_allclose(old.x, np.exp(OLD))
    assert np.isnan(old.error_x.array).all() and "nan" not in " ".join(old.hovertext)


@pytest.mark.parametrize("factor", [1, -50])
def test_a_score_is_shown_as_the_multiple_that_a_regression_on_it_gives(factor):
    points = factor * 10 * RIGHT * [1, 1.1, 1, 0.9]
    study = ac.Study(COHORT, replace(SCORE, mean=points))
    fit = made_up_fit(study)
    (moves,) = ac.moved_effects(study, fit, UNITS)
    on_score = sm.Logit(Y, sm.add_constant(COHORT.matrix[:, :4] @ points)).fit(disp=False)
    limits = on_score.conf_int(0.1)[1]
    np.testing.assert_allclose(moves.per_point, [on_score.params[1], *limits], rtol=0.01)
    for old in (moves.old, ac.odds_ratios(study, fit, UNITS).old):
        np.testing.assert_allclose(old["mean"], on_score.params[1] * points, rtol=0.01)
    assert set(moves.conclusions) == {drift.SAME}


def test_a_score_of_one_term_cannot_disagree_with_its_own_multiple():
    study = ac.Study(COHORT, ac.HistoricalModel(["b"], [7.0], has_size=False))
    assert drift.changes(study, contrasts(study), 1).tolist() == [drift.SAME]
    found = disagreement_of(study, problems_of(study, ac.Prior("drift"), 1))
    assert abs(found["difference"].item()) < 1e-3


def test_each_of_several_histories_is_judged_on_its_own_terms():
    backwards = ac.HistoricalModel(["c", "a"], [-1.0, 0.4], 0.01 * np.eye(2), name="theirs")
    study = ac.Study(COHORT, (replace(EQUATION, mean=RIGHT, name="ours"), backwards))
    fit = made_up_fit(study)
    ours, theirs = ac.moved_effects(study, fit, UNITS)
    assert set(ours.conclusions) == {drift.SAME}
    assert theirs.conclusions.to_dict() == {"a, per 1": drift.SAME, "c, per 1": drift.REVERSED}
    effects = ac.odds_ratios(study, fit, UNITS)
    assert tables.effect_table(effects)["Old model 2"]["b, per 1"] == "not in it"
    text = plain_words.what_changed(study, fit, effects)
    assert "adds 1 predictor" in text and "old model 2: the effect of c now points" in text
    assert "Old model 2 (theirs)" in histories.introductions(study)


def test_a_study_with_no_history_has_no_old_effects():
    study = ac.Study(COHORT, None)
    fit = made_up_fit(study)
    effects = ac.odds_ratios(study, fit)
    assert ac.moved_effects(study, fit) == []
    assert list(tables.effect_table(effects)) == ["Updated model"]
    assert "old" not in plain_words.what_changed(study, fit, effects)


def test_the_fit_command_gives_the_moves_and_says_why_it_chose_drift(monkeypatch):
    from adaptive_core.cli.study_options import StudyFiles

    monkeypatch.setattr(StudyFiles, "load", lambda files: ac.Study(COHORT, EQUATION))
    arguments = ["fit", "--current", "rows.csv", "--outcome", "y", "--chains", "2"]
    printed = CliRunner().invoke(app, [*arguments, "--format", "json"])
    assert "no standard errors, so the drift prior" in printed.stderr
    b = json.loads(printed.stdout)["moved_effects"][0]["effects"]["b"]
    assert b["old"]["q05"] is None and b["conclusion"] == "weaker"
    assert b["change"]["odds_ratio"] == pytest.approx(b["now"]["odds_ratio"] / np.exp(OLD[1]))
    assert "Which old effects have moved" in CliRunner().invoke(app, arguments).stdout
