from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

from adaptive_core import progress
from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import PRESETS, Prior
from adaptive_core.borrowing.sensitivity.anchors import direct_samples
from adaptive_core.errors import Cancelled, InputError
from adaptive_core.evaluation import comparators, fold_risks, held_out
from adaptive_core.evaluation.contenders import contenders
from adaptive_core.evaluation.folds import stratified_folds
from adaptive_core.evaluation.truth import coefficient_errors
from adaptive_core.evaluation.validate import validate
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.examples import example_study
from tests.cases import simulated_rows, simulated_study
from tests.evaluation.noise import auc_after_leaky_imputation, noise_study

EFFECTS = [1.0, -0.7, 1.2]
RUN = {"folds": 3, "repeats": 2}


@pytest.fixture(scope="module")
def study():
    made = simulated_study(EFFECTS[:2], EFFECTS[2:], n=240, seed=3)
    return replace(made, truth=dict(zip(made.terms, EFFECTS, strict=True)))


@pytest.fixture(scope="module")
def compared(study):
    return validate(study, **RUN)


def new_patients(n, seed):
    x, y = simulated_rows(n, EFFECTS, np.random.default_rng(seed))
    return pd.DataFrame(x, columns=["x0", "x1", "x2"]).assign(y=y)


def test_the_contenders_follow_the_history_and_never_repeat_a_prior(study):
    plain = contenders(study, Prior())
    assert plain.old == "historical_intercept" and plain.chosen == "sab_agnostic"
    assert not {"historical", "pooled", "sab_user"} & set(plain.methods)
    own = contenders(example_study(), Prior("nab", 0.2, 0.1, d=3))
    assert (own.old, own.chosen, len(own.methods)) == ("historical", "nab_user", 22)
    priors = [method.prior for method in own.methods.values() if method.prior]
    assert len(set(priors)) == len(priors) == 13 and {prior.d for prior in priors} == {3}
    assert contenders(study, Prior("horseshoe", **PRESETS["optimist"])).borrowing == "sab_optimist"


def test_classical_updates_agree_with_maximum_likelihood():
    study = simulated_study([1.0, -0.7], [0.8], n=3000)
    x, y = study.current.matrix, study.current.y
    score = x[:, :2] @ study.historical.mean
    ones = np.ones(len(y))
    for kind, columns, offset in [
        (comparators.NEW_INTERCEPT, [ones], score),
        (comparators.RECALIBRATED, [ones, score], None),
    ]:
        glm = sm.GLM(y, np.column_stack(columns), sm.families.Binomial(), offset=offset).fit()
        ours = comparators.classical_update(kind, study, 1).risks_of(x)
        assert ours == pytest.approx(glm.fittedvalues, abs=5e-4)
    published = replace(study, historical=replace(study.historical, intercept=-2.0))
    unchanged = comparators.classical_update(comparators.PUBLISHED, published, 1)
    assert unchanged.risks_of(x) == pytest.approx(expit(score - 2))


def test_true_refits_equal_a_loop_written_by_hand(study):
    compared = validate(study, **RUN, refit=True, essential=True)
    y, risks = study.current.y, np.empty((2, len(study.current.y)))
    for fold in stratified_folds(y, **RUN):
        fitted = fit(study.subset(fold.train), chains=2, draws=750)
        risks[fold.repeat, fold.test] = fitted.predict(study.current.rows.iloc[fold.test])["mean"]
    scores = compared.summary().loc["sab_agnostic"]
    assert scores["auc"] == pytest.approx(np.mean([roc_auc_score(y, r) for r in risks]))
    assert scores["brier"] == pytest.approx(np.mean([brier_score_loss(y, r) for r in risks]))
    assert compared.risks("sab_user") == pytest.approx(risks.mean(axis=0))


def test_a_strong_added_predictor_wins_and_pairing_narrows_the_interval(compared):
    assert compared.verdict.against_old == compared.verdict.against_recalibrated == "better"
    paired = compared.differences("horseshoe").loc["sab_agnostic", "auc"]
    alone = compared.scores().loc["sab_agnostic", "auc"]
    assert paired["upper"] - paired["lower"] < (alone["upper"] - alone["lower"]) / 3
    estimates = compared.summary()["auc"]
    assert paired["estimate"] == pytest.approx(estimates["sab_agnostic"] - estimates["horseshoe"])


def test_the_json_has_every_method_with_ordered_intervals(compared):
    methods = compared.to_dict()["methods"]
    assert methods["sab_user"] == methods["sab_agnostic"] and len(methods) == 17
    for scores in methods.values():
        assert len(scores) == 6
        assert all(s["lower"] < s["estimate"] < s["upper"] for s in scores.values())


def test_nothing_is_fitted_twice(study, compared, monkeypatch):
    for sampler in ("sample_study", "direct_samples"):
        monkeypatch.setattr(fold_risks, sampler, None)
    again = validate(study, Prior("nab", **PRESETS["optimist"]), **RUN)
    assert again.scores().equals(compared.scores())


def test_a_comparison_can_be_cancelled(study):
    monitor = progress.Monitor()
    monitor.cancelled.set()
    with progress.monitored(monitor), pytest.raises(Cancelled):
        validate(study, seed=99)


@pytest.mark.parametrize("refit", [False, True])
def test_failed_fits_are_counted_and_withhold_the_verdict(study, monkeypatch, refit):
    (sound,) = direct_samples(study, Prior("sab"), 1)
    failed = [replace(sound, diagnostics=Diagnostics(3, 1.2, 50))]
    for sampler in ("sample_study", "direct_samples"):
        monkeypatch.setattr(fold_risks, sampler, lambda *_, **__: failed)
    result = validate(study, folds=2, repeats=1, essential=True, refit=refit, seed=98)
    assert "SAB, agnostic (2 of 2)" in result.problem
    assert result.verdict.against_old == "unreliable" and result.verdict.tone == "bad"


def test_a_quick_answer_is_one_repeat_and_no_apparent_score(study):
    quick = validate(study, quick=True, essential=True)
    assert (quick.scheme.folds, quick.scheme.repeats) == (10, 1)
    fitted = held_out.whole_fit(study, quick.contenders.methods["sab_agnostic"], 1)
    apparent = brier_score_loss(study.current.y, fitted.predict(study.current.rows)["mean"])
    assert quick.summary().loc["sab_agnostic", "brier"] > apparent + 0.002


def test_a_validation_file_is_scored_by_the_fit_to_all_current_patients(study):
    patients = new_patients(400, seed=8)
    patients.loc[:40, "x2"] = np.nan
    result = validate(study, validation=patients, essential=True)
    expected = fit(study).predict(patients)["mean"]
    assert result.scheme.kind == "validation file"
    assert result.risks("sab_user") == pytest.approx(expected.to_numpy())


def test_a_validation_file_may_not_repeat_the_current_patients(study):
    seen = study.current.rows.assign(y=study.current.y)
    with pytest.raises(InputError, match="60 of the 260 validation patients are also"):
        validation_patients(study, pd.concat([new_patients(200, 1), seen[:60]]))
    with pytest.raises(InputError, match="too few events"):
        validation_patients(study, new_patients(50, 1).assign(y=[1] + 49 * [0]))
    with pytest.raises(InputError, match="x2"):
        validation_patients(study, new_patients(50, 1).drop(columns="x2"))


def test_coarse_predictors_may_coincide_between_files(study):
    coarse = Cohort.from_arrays(study.current.values > 0, study.current.y, study.terms)
    others = (new_patients(300, 2) > 0).astype(int)
    assert len(validation_patients(replace(study, current=coarse), others).y) == 300


def test_coefficient_errors_are_ratios_to_the_horseshoe_on_the_standardized_scale(study):
    errors = coefficient_errors(study)
    distance = (fit(study).flat_coefficients - EFFECTS) * study.current.matrix.std(axis=0, ddof=1)
    expected = np.sqrt((distance[:, :2] ** 2).sum(axis=1).mean())
    assert errors.loc["sab_agnostic", "original"] == pytest.approx(expected)
    assert errors.loc["sab_agnostic", "original_ratio"] == pytest.approx(
        expected / errors.loc["horseshoe", "original"]
    )
    with pytest.raises(InputError, match="only for simulated"):
        coefficient_errors(replace(study, truth=None))


def test_held_out_outcomes_change_no_refitted_prediction_even_with_gaps():
    study = noise_study(seed=1, n=80, predictors=3, original=2)
    folds = stratified_folds(study.current.y, folds=2, repeats=1)
    test = folds[0].test
    flipped = study.current.y.copy()
    flipped[test] = 1 - flipped[test]
    other = replace(study, current=replace(study.current, y=flipped))
    methods = [
        contenders(study, Prior()).methods[k] for k in ("historical_plus_added", "sab_agnostic")
    ]
    before, after = (
        held_out.cross_validated(s, methods, folds, 1, refit=True) for s in (study, other)
    )
    for method in methods:
        assert np.array_equal(before[method.key].risks[test], after[method.key].risks[test])
        assert not np.array_equal(before[method.key].risks, after[method.key].risks)


def test_pure_noise_with_30_predictors_and_gaps_scores_no_better_than_chance():
    study = noise_study(seed=0)
    result = validate(study, folds=2, quick=True, essential=True)
    assert result.scheme.kind == "cross-validation"
    assert (result.scores().xs("auc", level="metric")["lower"] < 0.5).all()
    assert "better" not in (result.verdict.against_old, result.verdict.borrowing)
    # Imputing before splitting fails the same bar, so these data would expose a leak.
    assert result.summary()["auc"].max() < 0.58 < auc_after_leaky_imputation(study)
