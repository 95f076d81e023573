"""`validate` from end to end for times, measurements, sampled cohorts and centres."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.errors import InputError
from adaptive_core.evaluation.comparators import RIDGE
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.fold_risks import fold_risks
from adaptive_core.evaluation.folds import centre_numbers, default_leave_out, folds_for
from adaptive_core.evaluation.split import Split
from adaptive_core.evaluation.subgroups import by_centre
from adaptive_core.evaluation.validate import validate
from adaptive_core.evaluation.validation import Scheme
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.families import with_intercept
from adaptive_core.files.questions import Question
from tests.evaluation.made_up import validation_of
from tests.evaluation.noise import noise_study
from tests.evaluation.outcomes import HORIZON, patients, study_of

DRIFT = Prior("drift")


def with_sites(cohort, sites):
    values = cohort.values.copy()
    values[:, cohort.design.positions["site"]] = sites
    return replace(cohort, values=values)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["time to event", "sampled", "continuous"])
def test_cross_validation_and_a_validation_file_both_find_the_added_predictor(kind):
    study = study_of(kind, 400)
    inside = validate(study, DRIFT, essential=True, quick=True)
    outside = validate(study, DRIFT, essential=True, validation=patients(kind, 1000, seed=1))
    for result in (inside, outside):
        assert result.verdict.against_old == "better" and not result.verdict.warnings
        if kind == "continuous":
            assert result.summary()["coverage"].to_numpy() == pytest.approx(0.9, abs=0.05)
    own, scorer = inside.summary().loc["drift_agnostic"], outside.scorer
    assert own["calibration_slope"] == pytest.approx(1, abs=0.3)
    assert abs(own["calibration_intercept"]) < 0.1 * scorer.unit
    family = study.current.family
    intercept, slopes, _ = family.regress(study.current.matrix, 100)
    classical = family.mean(outside.patients.matrix @ slopes + intercept)
    expected = scorer.scores(classical, scorer.once, [scorer.loss]).item()
    assert outside.summary().loc["drift_agnostic", scorer.loss] == pytest.approx(expected, rel=0.03)


@pytest.mark.slow
def test_a_centre_that_is_left_out_is_predicted_as_a_new_one():
    study = study_of("centres", 300)
    result = validate(study, DRIFT, essential=True)
    assert (result.scheme.kind, result.scheme.folds) == ("leave-centres-out", 5)
    rows = study.current.rows
    is_last = (rows["site"] == "E").to_numpy()
    others = fit(study.subset(np.flatnonzero(~is_last)), DRIFT)
    as_new = others.predict(rows[is_last].drop(columns="site"))["mean"].to_numpy()
    assert result.risks(result.contenders.chosen)[is_last] == pytest.approx(as_new, abs=0.025)
    last = by_centre(result).loc["site", "E"]
    assert last["updated_risk"] == pytest.approx(as_new.mean(), abs=0.02)
    assert last["observed"] == pytest.approx(study.current.y[is_last].mean())


def test_centres_are_left_out_by_default_only_if_there_are_enough_of_them():
    cohort = study_of("centres").current
    centres, n = centre_numbers(cohort), len(cohort.y)
    folds = folds_for(cohort)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(n))
    assert all(not set(centres[fold.test]) & set(centres[fold.train]) for fold in folds)
    assert len(folds) == 5 and len(folds_for(cohort, leave_out="patients")) == 30
    few, lopsided = (
        with_sites(cohort, centres % 3),
        with_sites(cohort, centres * (np.arange(n) < 90)),
    )
    assert default_leave_out(few) == default_leave_out(lopsided) == "patients"
    assert len(folds_for(few, leave_out="centres")) == 3
    many = folds_for(with_sites(cohort, np.arange(n) % 50))
    assert len(many) == 30 and sum(fold.centres for fold in many) == 50


def test_folds_that_cannot_be_made_are_refused_with_the_repair():
    cohort = study_of("centres").current
    for bad, leave_out, message in [
        (study_of("yes/no").current, "centres", "name the column"),
        (with_sites(cohort, 0), "centres", "only one"),
        (with_sites(cohort, cohort.y), "centres", "Leave out patients instead"),
        (cohort, "sites", "either 'patients' or 'centres'"),
        (replace(study_of("time to event").current, horizon=1e-4), None, "too few events"),
    ]:
        with pytest.raises(InputError, match=message):
            folds_for(bad, leave_out=leave_out)


def test_a_gain_in_one_centre_alone_proves_nothing_of_a_new_centre():
    study = study_of("centres", 2000)
    linear = study.current.values[:, :3] @ [0.7, -0.5, 1.0] - 0.6
    old = expit(linear + 3 * (study.current.rows["site"] == "A").to_numpy())
    compared = validation_of(study, chosen=expit(linear), old=old)
    assert compared.verdict.against_old == "better"
    by_centres = replace(compared, scheme=Scheme("leave-centres-out", 5, 1))
    assert by_centres.verdict.against_old == "leans_better"


@pytest.mark.parametrize(
    ("kind", "column", "factor"), [("time to event", "years", 12), ("continuous", "y", 1 / 18)]
)
def test_a_validation_file_with_the_outcome_in_other_units_is_a_question(kind, column, factor):
    study, others = study_of(kind), patients(kind, 200, seed=1)
    assert not validation_patients(study, others).warnings
    with pytest.raises(Question, match="units"):
        validation_patients(study, others.assign(**{column: factor * others[column]}))


def test_a_validation_file_must_follow_some_patients_to_the_horizon():
    others = patients("time to event", 300, seed=1)
    is_early = others["years"] < 0.9 * HORIZON
    short = others.assign(y=others["y"] * is_early, years=others["years"].clip(None, 0.9 * HORIZON))
    with pytest.raises(InputError, match=r"[Ff]ollow-up"):
        validation_patients(study_of("time to event"), short)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["time to event", "sampled", "continuous", "centres"])
def test_pure_noise_with_gaps_scores_no_better_than_chance(kind):
    study = noise_study(seed=0, n=100, predictors=10, kind=kind)
    result = validate(study, DRIFT, folds=2, quick=True, essential=True)
    metric, chance = ("r2", 0) if kind == "continuous" else ("auc", 0.5)
    assert (result.scores().xs(metric, level="metric")["lower"] < chance).all()
    assert result.verdict.against_recalibrated != "better"


@pytest.mark.parametrize("kind", ["time to event", "sampled", "continuous", "centres"])
def test_held_out_outcomes_change_no_prediction(kind):
    study = noise_study(seed=1, n=80, predictors=4, kind=kind)
    current, fold = study.current, folds_for(study.current, folds=2)[0]
    rows = np.arange(80)
    rows[fold.test] = np.random.default_rng(0).choice(fold.train, len(fold.test))
    other = replace(study, current=replace(current.subset(rows), values=current.values))
    method = contenders(study, DRIFT).methods[RIDGE]
    before, after = (fold_risks(Split(each, fold), method, None, 1) for each in (study, other))
    assert not np.array_equal(current.y, other.current.y)
    np.testing.assert_equal(tuple(before), tuple(after))


def test_many_imputed_predictors_do_not_come_to_fit_a_measurement_of_pure_noise():
    shares = []
    for seed in range(4):
        cohort = noise_study(seed, n=75, kind="continuous").current
        x = with_intercept(replace(cohort, imputations=2).completed(1)[-1])
        shares.append(np.linalg.lstsq(x, cohort.y)[1][0] / (75 - 31) / cohort.y.var(ddof=1))
    # The residual variance of noise is all of its variance.
    assert np.mean(shares) > 0.7
