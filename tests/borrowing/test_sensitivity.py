import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import adaptive_core as ac
from adaptive_core import progress
from adaptive_core.borrowing.sensitivity.anchors import Neighbours, mixture_at
from adaptive_core.borrowing.sensitivity.reweighting import mix
from adaptive_core.borrowing.sensitivity.robustness import PATIENT
from adaptive_core.borrowing.sensitivity.side_by_side import side_by_side
from adaptive_core.engine.memo import forget_all
from adaptive_core.inference.diagnostics import ess_bulk
from tests.borrowing.oracles import one_predictor_posterior
from tests.cases import reference_study, simulated_study

STUDY = simulated_study([1.5, -1.3], [0.4, 0.0], n=200, seed=4)


def assert_agrees_with_a_refit(study, prior):
    """Means within 0.15 SD and SDs within 15%, beyond three Monte Carlo standard errors."""
    quick, direct = ac.posterior(study, prior), ac.fit(study, prior, seed=7)
    assert quick.diagnostics.ok
    ours, theirs = quick.summary(), direct.summary()
    error = np.sqrt(1 / ours["ess_bulk"] + 1 / theirs["ess_bulk"])
    assert ((ours["mean"] - theirs["mean"]).abs() / theirs["sd"] < 0.15 + 3 * error).all(), prior
    # Under a tiny c an SD rests on a few far draws, which the bulk ESS does not describe.
    of_sd = np.hypot(quick.errors()["mcse_sd"], direct.errors()["mcse_sd"]) / theirs["sd"]
    assert ((ours["sd"] / theirs["sd"] - 1).abs() < 0.15 + 3 * np.fmax(error, of_sd)).all(), prior
    return quick, direct


def test_reweighting_agrees_with_refits_across_the_ranges():
    settings = [(0, 0.15, 1e-4, 15), (1, 0.3, 10, 15), (0.2, 3, 0.003, 0.5), (0.9, 1, 1, 0.9)]
    answers = [assert_agrees_with_a_refit(STUDY, ac.Prior("nab", *each))[0] for each in settings]
    # The first, a corner, may be refitted.
    assert all(answer.reweighted for answer in answers[1:])


@pytest.mark.parametrize("phi_sd", [0.1, 0.25])
def test_a_prior_that_fights_the_conflict(shared_data, phi_sd):
    study = reference_study(shared_data, "conflict")
    quick, direct = assert_agrees_with_a_refit(study, ac.Prior(phi_mean=1, phi_sd=phi_sd))
    means = [fit.hyperparameters["phi"].mean() for fit in (quick, direct)]
    assert abs(means[0] - means[1]) < 0.15 * direct.hyperparameters["phi"].std()


def test_a_mode_without_draws_is_not_trusted(shared_data):
    from adaptive_core.borrowing.sensitivity.anchors import direct_samples

    study = reference_study(shared_data, "conflict")
    (agnostic,) = direct_samples(study, ac.Prior(), 1)
    mixture, c = mix([agnostic]), agnostic.model.structure.c
    assert mixture.covers(ac.Prior(phi_mean=0.3, phi_sd=1, c=c))
    assert not mixture.covers(ac.Prior(phi_mean=1, phi_sd=0.1, c=c))


def test_numbers_do_not_depend_on_earlier_moves():
    prior = ac.Prior("horseshoe", c=0.2, d=20)
    ac.posterior(STUDY, prior.with_settings(c=3, d=15))
    after_moves = ac.posterior(STUDY, prior).coefficients
    forget_all()
    assert np.array_equal(ac.posterior(STUDY, prior).coefficients, after_moves)
    assert np.array_equal(ac.posterior(STUDY).coefficients, ac.fit(STUDY).coefficients)


def test_a_move_before_its_anchors_gets_an_early_answer_and_a_later_one_needs_none():
    study, first, second = (
        simulated_study([1.0], [0.4], n=60, seed=5),
        progress.Monitor(),
        progress.Monitor(),
    )
    with progress.monitored(first):
        final = side_by_side(study, ac.Prior(phi_mean=0.8, phi_sd=0.7), 1)
    early = first.partial
    assert early.is_early and not final.is_early and early.fits["SAB"].reweighted
    for name in final.fits:
        ours, theirs = early.summaries[name], final.summaries[name]
        assert ((ours["mean"] - theirs["mean"]).abs() < 0.15 * theirs["sd"]).all()
    means = [each.fits["SAB"].hyperparameters["phi"].mean() for each in (early, final)]
    assert means[0] == pytest.approx(means[1], abs=0.03)
    with progress.monitored(second):
        side_by_side(study, ac.Prior(phi_mean=0.3), 1)
    assert second.partial is None


def test_what_cannot_be_reweighted_is_refitted():
    assert not ac.posterior(STUDY, ac.Prior(phi_mean=0.3, phi_sd=0)).reweighted
    assert not ac.posterior(STUDY, ac.Prior(d=200)).reweighted
    assert mixture_at(Neighbours.of(STUDY, ac.Prior(), 1), (15.0,), 0) is not None


def test_the_evidence_gives_the_posterior_of_phi():
    study = simulated_study([1.2], [], n=300, n_old=3000, old=[0.2], standardize=False)
    rows, history = study.current, study.historical
    *_, phi, weights = one_predictor_posterior(
        rows.matrix[:, 0],
        rows.y,
        history.mean[0],
        history.covariance[0, 0],
        phi_mean=0.5,
        phi_sd=100,
        c=ac.solve_c(1, 300),
    )
    found = ac.conflict(study)
    exact = np.interp(found.evidence["phi"], phi, np.log(weights / (phi * (1 - phi))))
    assert np.ptp(exact) > 6
    assert np.std(found.evidence["log_evidence"] - exact) < 0.35
    misses = found.evidence["log_evidence"] - exact
    misses -= misses[found.evidence["log_evidence"].idxmax()]
    assert found.problem is None and 0.03 < found.evidence["mcse"].max() < 1
    assert (misses.abs() < 4 * found.evidence["mcse"] + 0.1).all()
    assert found.disagreeing_terms == ["x0"]
    assert found.favoured_phi[1] < 0.1


def test_agreeing_eras_show_no_disagreement():
    found = ac.conflict(STUDY)
    assert not found.disagreeing_terms
    assert found.favoured_phi[1] > 0.9
    assert (found.power_scaling["data"] > 0).all()


def test_a_sweep_has_every_combination_and_a_patient():
    patient = pd.DataFrame([[1.0, 0, 0, 0]], columns=STUDY.terms)
    swept = ac.sensitivity(
        STUDY, phi_mean=[0, 1], phi_sd=0.2, c=[0.01, 1], patient=patient, loo=True
    )
    assert swept.points[["phi_mean", "c"]].values.tolist() == [[0, 0.01], [0, 1], [1, 0.01], [1, 1]]
    last = ac.posterior(STUDY, ac.Prior(phi_mean=1, phi_sd=0.2, c=1))
    assert swept.quantity("risk")["mean"].iloc[-1] == pytest.approx(
        last.predict(patient)["mean"][0]
    )
    assert swept.to_dict()["points"][-1]["coefficients"]["x1"]["sd"] == pytest.approx(
        last.summary()["sd"]["x1"]
    )
    assert swept.points["patients_borrowed"][3] > swept.points["patients_borrowed"][1]
    with pytest.raises(ac.InputError, match="combinations"):
        ac.sensitivity(STUDY, phi_mean=np.linspace(0, 1, 200), d=np.linspace(1, 2, 200))


def test_a_tipping_point_lies_where_the_conclusion_changes():
    prior, patient = ac.Prior("horseshoe"), pd.DataFrame([[0.0, 0, 2, 0]], columns=STUDY.terms)
    threshold = ac.posterior(STUDY, prior.with_settings(c=0.5)).predict(patient)["mean"][0]
    judged = ac.robustness(STUDY, prior, patient=patient, threshold=threshold)
    assert judged.table.loc["x0", ["conclusion", "holds"]].tolist() == ["raises risk", True]
    assert "x0 raises risk" in judged.sentence
    row = judged.table.loc[PATIENT]
    assert not row["holds"]
    tip = float(row["tipping_points"].split(";")[0].removeprefix("c above "))
    assert 0.2 < tip < 1.2


def test_leave_one_out_matches_refitting_without_the_row():
    prior, rows = ac.Prior("horseshoe"), STUDY.current
    fit = ac.fit(STUDY, prior)
    left_out = ac.leave_one_out(fit, rows)
    row = np.abs(left_out.risks - fit.predict(rows.rows)["mean"]).argmax()
    refit = ac.fit(STUDY.subset(np.delete(np.arange(len(rows.y)), row)), prior)
    risks = expit(refit.intercept + refit.coefficients @ rows.matrix[row])
    assert left_out.ok
    assert abs(left_out.risks[row] - risks.mean()) < 6 * risks.std() / np.sqrt(
        ess_bulk(risks[..., None])[0]
    )
