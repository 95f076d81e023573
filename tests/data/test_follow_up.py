"""Reading and checking a time to event."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import proportional_hazard_test
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

import adaptive_core as ac
from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.study.checks.proportional_hazards import changing_effects, trends
from adaptive_core.study.kaplan_meier import survival_curves
from adaptive_core.study.load import load_like
from tests.data.clinic import text
from tests.data.followed import HORIZON, followed, followed_history, timed_study

ROWS, OLD = followed(), followed_history()


def warnings(study):
    return " ".join(study.warnings)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_clean_files_are_read_in_silence(seed):
    rows, old, new = followed(seed=seed), followed_history(seed=seed + 1), followed(seed=seed + 9)
    study = timed_study(rows, old)
    others = validation_patients(study, new)
    for cohort, source in ((study.current, rows), (study.historical, old), (others, new)):
        assert (cohort.time == source["days"]).all() and (cohort.y == source["died"]).all()
        assert cohort.horizon == HORIZON and "days" not in cohort.terms
    assert not study.notes and not others.warnings


@pytest.mark.parametrize(("fault", "value"), [("zero", 0), ("negative", -3), ("missing", np.nan)])
def test_a_bad_time_is_named_and_can_be_dropped(fault, value):
    rows = ROWS.assign(days=ROWS["days"].mask(ROWS.index == 4, value))
    with pytest.raises(ac.Question, match=rf"(?s)row \d, column 'days'.*current-{fault}-times"):
        timed_study(rows)
    kept = timed_study(rows, answers={f"current-{fault}-times": "drop"}).current
    assert (kept.time == ROWS["days"].drop(4)).all() and (kept.y == ROWS["died"].drop(4)).all()


def test_a_time_of_zero_can_be_kept():
    rows = ROWS.assign(days=ROWS["days"].mask(ROWS.index == 4, 0))
    kept = timed_study(rows, answers={"current-zero-times": "half"}).current
    assert kept.time[4] == ROWS["days"].drop(4).min() / 2


@pytest.mark.parametrize(
    ("horizon", "problem"),
    [
        (None, "needs a horizon"),
        (5000, "past the end of follow-up"),
        (ROWS["days"].nlargest(2).min(), "only 2 patients still at risk"),
        (0.5, "before the first event"),
    ],
)
def test_an_unusable_horizon_is_refused_with_usable_ones(horizon, problem):
    with pytest.raises(ac.Question, match=problem) as asked:
        timed_study(horizon=horizon)
    assert not timed_study(**asked.value.answers[-1].keywords).warnings


def test_a_poor_horizon_and_a_short_history_are_warned_of():
    assert "Only 8 patients" in warnings(timed_study(horizon=ROWS["days"].nlargest(8).min()))
    short = OLD.assign(days=OLD["days"].clip(upper=500), died=OLD["died"] * (OLD["days"] <= 500))
    assert "extrapolated" in warnings(timed_study(old=short))
    with pytest.raises(ac.InputError, match=r"cannot test the risks.*past the end"):
        load_like(timed_study().current, short.assign(crp=3.0))


@pytest.mark.parametrize(("unit", "days"), [("months", 365.25 / 12), ("years", 365.25)])
def test_a_history_in_another_unit_of_time_is_converted_on_request(unit, days):
    old = OLD.assign(days=OLD["days"] / days)
    with pytest.raises(ac.Question, match="different units"):
        timed_study(old=old)
    study = timed_study(old=old, answers={"historical-time-unit": f"{unit}-to-days"})
    np.testing.assert_allclose(study.historical.time, OLD["days"])
    assert not study.warnings


def test_a_history_needs_the_time_too():
    old = OLD.rename(columns={"days": "futime"})
    with pytest.raises(ac.InputError, match="no column 'days', the follow-up time"):
        timed_study(old=old)
    assert (timed_study(old=old, match={"futime": "days"}).historical.time == OLD["days"]).all()


def with_transplants(rows):
    return rows.assign(died=np.where(rows["died"], 2, rows.index % 5 == 0))


def test_a_third_status_is_combined_or_openly_censored():
    rows, old = with_transplants(ROWS), with_transplants(OLD)
    with pytest.raises(ac.Question, match="overstates the risk"):
        timed_study(rows, old, event=2)
    combined = timed_study(rows, old, answers={"current-status": "any"})
    assert (combined.current.y == (rows["died"] > 0)).all() and not combined.warnings
    assert (combined.historical.y == (old["died"] > 0)).all()
    assert "same combination" in warnings(timed_study(rows, answers={"current-status": "any"}))
    censored = timed_study(rows, old, answers={"current-status": "only-2"})
    assert (censored.current.y == ROWS["died"]).all()
    assert (censored.historical.y == OLD["died"]).all()
    assert (load_like(censored.current, rows).y == ROWS["died"]).all()
    assert "'1' counts as censoring" in warnings(censored)
    words = censored.current.words
    assert "1 as censoring" in type(words).of(words.family, words.settings).prediction


@pytest.mark.parametrize("rows", [ROWS, with_transplants(ROWS)])
def test_a_time_under_a_doubtful_name_is_offered(rows):
    with pytest.raises(ac.Question, match="--time days"):
        timed_study(rows, time=None, horizon=None)


def test_doubtful_status_codes_are_asked_about():
    with pytest.raises(ac.InputError, match=r"Which value .* '1' or '2'"):
        timed_study(ROWS.eval("died = died + 1"))
    with pytest.raises(ac.InputError, match="Which value"):
        ac.load_cohort(ROWS.rename(columns={"died": "CNSR"}), "CNSR", time="days", horizon=365)
    three = {"answers": {"current-status": "only-1"}}
    with pytest.raises(ac.InputError, match="--historical-event"):
        timed_study(with_transplants(ROWS), OLD.eval("died = died + 1"), **three)


def dated(rows, form):
    start = pd.Timestamp("2015-01-20") + pd.to_timedelta(rows.index * 3, "D")
    end = start + pd.to_timedelta(rows["days"].to_numpy(), "D")
    if form:
        start, end = start.strftime(form), end.strftime(form)
    return rows.drop(columns="days").assign(admitted=start, last_seen=end)


@pytest.mark.parametrize(
    "form", [None, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d%b%Y", "%B %d, %Y", "%Y%m%d"]
)
def test_follow_up_from_two_dates(form):
    rows = dated(ROWS, form)
    rows = text(rows.to_csv(index=False)) if form else rows
    old = OLD.rename(columns={"days": "last_seen"})
    study = timed_study(rows, old, time="last_seen", time_from="admitted")
    assert (study.current.time == ROWS["days"]).all()
    assert (load_like(study.current, rows).time == ROWS["days"]).all()
    assert study.current.words.by == " by 730 days"


def test_dates_that_cannot_be_read_are_not_guessed():
    def load(rows, **keywords):
        return ac.load_cohort(rows, "died", time="last_seen", horizon=20, **keywords)

    rows = dated(ROWS, "%d/%m/%Y")
    with pytest.raises(ac.InputError, match="holds dates"):
        load(rows)
    with pytest.raises(ac.InputError, match="'31/02/2016' is not a date"):
        load(rows.replace(rows["admitted"][3], "31/02/2016"), time_from="admitted")
    either = rows.assign(admitted="01/01/2020", last_seen=["02/03/2020", "04/05/2020"] * 100)
    with pytest.raises(ac.Question, match="day or the month"):
        load(either, time_from="admitted")


def test_combined_rows_are_followed_to_the_first_event_or_the_last_visit():
    rows = ROWS.assign(patient_id=ROWS.index)
    visits = pd.concat([rows, rows.assign(days=rows["days"] / 2, died=0)])
    cohort = timed_study(visits, answers={"current-repeats": "combine"}).current
    assert (cohort.time == ROWS["days"]).all() and (cohort.y == ROWS["died"]).all()


def test_the_time_under_another_name_is_no_predictor():
    with pytest.raises(ac.Question, match=r"'v7'.*follow-up time"):
        timed_study(ROWS.assign(v7=(ROWS["days"] / 30).round(1)))
    with pytest.raises(ac.InputError, match="uses the time"):
        timed_study(terms=["log(days)"])


def test_a_reversed_status_is_found_in_each_part():
    assert "other way round" in warnings(timed_study(event=0, historical_event=1))
    assert "other way round" in warnings(timed_study(historical_event=0))
    with pytest.raises(ac.Question, match="other way round"):
        validation_patients(timed_study(), followed(400, 7).eval("died = 1 - died"))


def test_the_event_rate_is_judged_at_the_horizon():
    brief = ROWS.assign(days=ROWS["days"].clip(upper=200), died=ROWS["died"] * (ROWS["days"] < 200))
    assert not timed_study(brief, horizon=180).warnings
    slow = OLD.assign(days=OLD["days"] * 4)
    same = {"historical-time-unit": "same"}
    assert "rate of the current patients by 730" in warnings(timed_study(old=slow, answers=same))


def test_the_curves_match_statsmodels():
    study = timed_study()
    curves, at_risk = survival_curves({"new": study.current})
    theirs = SurvfuncRight(ROWS["days"], ROWS["died"])
    np.testing.assert_allclose([curves["new"].at(t) for t in theirs.surv_times], theirs.surv_prob)
    assert list(at_risk.loc["new"]) == [(ROWS["days"] >= t).sum() for t in (0, 500, 1000, 1500)]
    risk = 1 - theirs.surv_prob[theirs.surv_times <= HORIZON][-1]
    assert study.cohort_table()["Current"]["Risk by the horizon (Kaplan-Meier)"] == f"{risk:.0%}"


def fading(count, seed):
    """Men have five times the hazard for the first 200 days, and half of it afterwards."""
    rows, random = followed(count, seed), np.random.default_rng(seed)
    male, (early, late) = rows["sex"] == "male", random.exponential(1500, (2, count))
    early, late = early / np.where(male, 5, 1), 200 + late * np.where(male, 2, 1)
    death = np.where(early < 200, early, late)
    return rows.assign(died=1 * (death < 1500), days=np.minimum(death, 1500))


def test_hazards_that_are_not_proportional_are_named():
    study = timed_study(fading(400, 0))
    assert changing_effects(study.current) == ["sex=male"]
    assert "not proportional for 'sex=male'" in warnings(study)


def test_the_trend_is_the_score_test_of_a_cox_model_with_a_time_varying_effect():
    cohort = timed_study(fading(120, 3)).current
    x = (cohort.matrix - cohort.matrix.mean(axis=0)) / cohort.matrix.std(axis=0)
    slopes = PHReg(cohort.time, x, cohort.y).fit().params
    # One stratum for each event, holding everyone who was then at risk.
    events = np.sort(cohort.time[cohort.y == 1])
    rank, who = np.nonzero(cohort.time >= events[:, None])
    ends = (cohort.time[who] == events[rank]) * cohort.y[who]
    wider = PHReg(1 + 0.0 * who, np.c_[x[who], x[who, 1] * rank], ends, strata=rank)
    start = np.r_[slopes, 0]
    z = wider.score(start)[-1] * np.sqrt(np.linalg.inv(-wider.hessian(start))[-1, -1])
    assert trends(x, cohort.time, cohort.y, slopes)[1][1] == pytest.approx(z, rel=0.005)


def test_the_trend_is_close_to_lifelines_approximation_for_unrelated_terms():
    rows = fading(600, 1).assign(sex=lambda rows: 1.0 * (rows["sex"] == "male"))
    x = rows[["age", "sex"]].apply(lambda column: (column - column.mean()) / column.std())
    data = x.join(rows[["days", "died"]])
    cox = CoxPHFitter().fit(data, "days", "died")
    theirs = np.sqrt(proportional_hazard_test(cox, data, "rank").test_statistic.to_numpy())
    z = trends(*(each.to_numpy() for each in (x, rows["days"], rows["died"], cox.params_)))[1]
    np.testing.assert_allclose(abs(z), theirs, rtol=0.1, atol=0.2)


def test_gaps_are_imputed_with_the_time_and_not_the_event_alone():
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    days = np.ceil(1000 * random.exponential(size=600) / np.exp(1.5 * x))
    rows = pd.DataFrame({"died": 1 * (np.arange(600) % 20 > 0), "days": days, "x": x})
    rows = rows.assign(x=rows["x"].mask(rows.index < 200), z=random.normal(size=600))
    cohort = ac.load_cohort(rows, "died", time="days", horizon=500)
    assert np.corrcoef(np.mean(cohort.completed(), axis=0)[:200, 0], x[:200])[0, 1] > 0.6
