"""Faults in the study's design that would give a confident wrong model."""

import numpy as np
import pandas as pd
import pytest

from adaptive_core.evaluation.validation_file import validation_patients
from adaptive_core.files.questions import Question
from adaptive_core.study.checks.event_rate import event_rate_warning
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import by_term, history, patients, text

TERMS = ("age", "sex=male", "severity=Mild", "severity=Severe", "crp")
PAPER = pd.DataFrame({"term": ["age"], "odds_ratio": [1.06], "lower": [1.04], "upper": [1.08]})


def study_of(rows, **keywords):
    return load_study(rows, "died", **({"historical": history()} | keywords))


def on_paper(rows, paper=PAPER, **keywords):
    return load_study(rows, "died", historical_model=paper, **keywords)


def notes(loaded):
    return " ".join(loaded.notes)


def times(rows, seed=0):
    """Days to death, or to a censoring that may come at any time."""
    random = np.random.default_rng(seed)
    return (1 + random.exponential(np.where(rows["died"], 300, 1100))).round()


@pytest.mark.parametrize(
    "name",
    [
        *("rfstime", "futime", "os_months", "days_to_death", "time", "Time (days)", "OS.time"),
        *("lenfol", "d.time", "follow-up", "fu_d", "TIMEDTH", "time_to_relapse", "Überlebenszeit"),
        *("months from surgery to death", "age at last contact"),
    ],
)
def test_a_follow_up_time_is_no_predictor_and_censoring_is_named(name):
    rows, old = patients(), history()
    study = study_of(
        rows.assign(**{name: times(rows)}), historical=old.assign(**{name: times(old)})
    )
    assert study.terms == TERMS and f"'{name}' (a follow-up time)" in notes(study)
    (warning,) = study.warnings
    assert "may be censored" in warning and study.notes.count(warning) == 1


def test_a_follow_up_time_in_the_history_alone_is_left_out():
    old = history()
    study = study_of(patients(), historical=old.assign(dtime=times(old)))
    assert study.terms == TERMS and "may be censored" in notes(study)


@pytest.mark.parametrize(
    "name",
    [
        *("prothrombin_time", "time_to_treatment", "symptom duration", "years of education"),
        *("days_since_last_event", "door_to_balloon_time", "gestational_weeks", "albumin"),
    ],
)
def test_a_baseline_time_stays_even_if_it_predicts(name):
    rows = patients()
    study = study_of(rows.assign(**{name: times(rows)}))
    assert study.terms == (*TERMS, name) and not study.notes


def test_a_doubtful_time_is_asked_about():
    rows = patients()
    random = np.random.default_rng(0)
    to_horizon = np.where(rows["died"], random.integers(1, 365, 160), 365)
    unrelated = random.integers(1, 99, 160)
    for name, values in {"days": times(rows), "v7": to_horizon, "time": unrelated}.items():
        given = rows.assign(**{name: values})
        with pytest.raises(Question, match=rf"(?s)follow-up time.*--answer {name}=follow-up"):
            study_of(given)
        left_out = study_of(given, answers={name: "follow-up"})
        assert left_out.terms == TERMS and "censored" in notes(left_out)
        assert name in study_of(given, answers={name: "baseline"}).terms
        assert name in study_of(given, numeric=[name]).terms


def test_a_term_does_not_bring_a_follow_up_time_back_unasked():
    rows = patients().pipe(lambda rows: rows.assign(futime=times(rows)))
    leaky = pd.concat([PAPER, PAPER.assign(term="futime")])
    with pytest.raises(Question, match="uses 'futime'"):
        on_paper(rows, leaky)
    with pytest.raises(Question, match="uses 'futime'"):
        study_of(rows, terms=["log(futime)"])
    assert "futime" in on_paper(rows, leaky, answers={"futime": "baseline"}).terms


def test_one_table_has_a_follow_up_time_only_beside_an_event():
    rows = patients().pipe(lambda rows: rows.assign(time=times(rows)))
    assert load_cohort(rows, "died").terms == TERMS
    assert "time" in load_cohort(rows, "crp", continuous_outcome=True).terms


def test_a_second_record_of_the_outcome_is_no_predictor():
    rows = patients()
    ever = rows["died"] | (rows.index % 2)
    copies = {
        "event": ever,
        "x9": 1 - rows["died"],
        "went to": np.where(rows["died"], "morgue", np.where(ever, "home", "ward")),
    }
    for name, values in copies.items():
        study = study_of(rows.assign(**{name: values}))
        assert study.terms == TERMS and "another record of the outcome" in notes(study)
    nearly = rows["died"] ^ (rows.index % 30 == 0)
    for values in (ever, nearly, (rows["age"] + 0.5).where(rows["died"] == 1)):
        with pytest.raises(Question, match="another outcome"):
            study_of(rows.assign(x9=values))
    assert study_of(rows.assign(x9=ever), answers={"x9": "outcome"}).terms == TERMS
    assert "prior_event" in study_of(rows.assign(prior_event=rows.index % 2)).terms


@pytest.mark.parametrize("name", ["inst", "site", "Centre", "hospital_code", "siteid", "clinic no"])
def test_a_centres_code_is_not_a_slope(name):
    rows = patients().assign(**{name: np.arange(160) % 7 * 3 + 1})
    study = study_of(rows, historical=history().assign(**{name: np.arange(500) % 9 + 1}))
    assert study.terms == TERMS and "a centre's code" in notes(study)
    assert f"{name}=4" in study_of(rows, categorical=[name]).terms


def test_redcaps_own_columns_are_left_out_but_not_their_lookalikes():
    turn = np.arange(160)
    own = {
        "baseline_complete": turn % 2 * 2,
        "Complete?": np.where(turn % 3, "Complete", "Unverified"),
        "redcap_data_access_group": np.where(turn % 5, "north", "south"),
    }
    lookalikes = {
        "resection_complete": turn % 2,
        "hospital_days": turn % 11,
        "hospital": turn % 3 % 2,
    }
    assert study_of(patients().assign(**own, **lookalikes)).terms == (*TERMS, *lookalikes)


@pytest.mark.parametrize("name", ["record_id", "patient", "Subject No", "MRN", "animal"])
def test_several_rows_a_patient_are_asked_about(name):
    once = patients()
    once.insert(2, name, np.arange(160) + 1)
    visits = pd.concat([once.assign(crp=once["crp"] + day) for day in range(3)])
    with pytest.raises(Question, match=r"480 rows for 160 patients.*each patient spans several"):
        study_of(visits)
    first = study_of(visits, answers={"current-repeats": "first"})
    assert by_term(first.current).equals(by_term(study_of(patients()).current))
    assert len(study_of(visits, answers={"current-repeats": "different"}).current.y) == 480
    with pytest.raises(Question, match="historical-repeats=first"):
        study_of(patients(160, 5), historical=visits)


def test_ignoring_the_identifier_does_not_hide_a_few_repeats():
    rows = patients().assign(id=[*range(157), 3, 4, 5])
    with pytest.raises(Question, match="3 of them span several rows"):
        study_of(rows, ignore=["id"])


def test_a_long_layout_is_combined_with_the_event_from_any_row():
    rows = patients().assign(record_id=np.arange(160))
    long = pd.concat(
        [
            rows.assign(died=np.nan, redcap_event_name="baseline"),
            rows[["record_id", "died"]].assign(died=0, redcap_event_name="day_7"),
            rows[["record_id", "died"]].assign(redcap_event_name="day_30"),
            rows[["record_id", "died"]].assign(died=0, redcap_event_name="day_90"),
        ]
    ).sort_values("record_id", kind="stable")
    study = study_of(long, answers={"current-repeats": "combine"})
    assert by_term(study.current).equals(by_term(study_of(patients()).current))


@pytest.mark.parametrize("name", [".imp", "_mi_m", "Imputation_", "_Imputation_", "imp"])
@pytest.mark.parametrize("first", [0, 1])
def test_stacked_imputations_are_asked_about(name, first):
    rows = patients()
    stack = pd.concat(
        rows.assign(crp=rows["crp"].mask(rows.index < 30, m or np.nan), **{name: m})
        for m in range(first, 6)
    )
    with pytest.raises(Question, match="stacks 5 imputations"):
        study_of(stack)
    study = study_of(stack, answers={"current-imputations": "first"})
    assert (study.terms, len(study.current.y), study.current.has_gaps) == (TERMS, 160, not first)


@pytest.mark.parametrize(
    "columns", [slice(None), ["died", "age", "sex"], ["died", "sex", "severity"]]
)
def test_a_file_pasted_twice_is_asked_about_however_coarse(columns):
    rows = patients().loc[:, columns]
    twice = text(pd.concat([rows, rows], ignore_index=True).to_csv())
    with pytest.raises(Question, match="160 of the 320 rows repeat"):
        load_cohort(twice, "died")
    once = load_cohort(twice, "died", answers={"current-copies": "drop"})
    assert (
        once.rows.value_counts()
        .sort_index()
        .equals(load_cohort(rows, "died").rows.value_counts().sort_index())
    )


def test_a_part_pasted_twice_is_asked_about():
    with pytest.raises(Question, match="rows repeat an earlier row"):
        load_cohort(pd.concat([patients(), patients()[:30]]).sample(frac=1, random_state=0), "died")


@pytest.mark.parametrize("seed", range(2, 8))
def test_rows_that_coincide_by_chance_raise_no_question(seed):
    def numbered(count, seed):
        rows = patients(count, seed).sort_values(["died", "age"])
        return rows.assign(
            id=np.arange(count) + 1, decade=rows["age"] // 10, square=rows["age"] ** 2
        )

    rows, old, others = numbered(300, seed), numbered(3000, seed + 10), numbered(300, seed + 20)
    for unused in ([], ["crp"], ["crp", "severity"], ["crp", "age", "square"]):
        study = study_of(rows.drop(columns=unused), historical=old.drop(columns=unused))
        assert len(validation_patients(study, others.drop(columns=unused)).y) == 300


def test_current_patients_in_the_history_are_asked_about():
    rows, old = patients(), history()
    both = pd.concat([old, rows.drop(columns="crp")]).sample(frac=1, random_state=0)
    for same in (both, rows, rows.drop(columns="crp")):
        with pytest.raises(Question, match="historical patients are also in"):
            study_of(rows, historical=same)
    fine = pd.concat([patients(500, 1), rows[:60]])
    study = study_of(rows, historical=fine, answers={"shared-patients": "drop-historical"})
    assert 490 <= len(study.historical.y) <= 500 and len(study.current.y) == 160
    study = study_of(rows, historical=fine, answers={"shared-patients": "drop-current"})
    assert 90 <= len(study.current.y) <= 100 and "rows also in Historical data" in notes(study)


@pytest.mark.parametrize("form", [lambda n: 4_000_000 + 37 * n, "H-{:04}".format])
def test_shared_identifiers_are_asked_about(form):
    rows = patients().assign(mrn=[form(n) for n in range(486, 646)])
    old = history().assign(mrn=[form(n) for n in range(500)])
    with pytest.raises(Question, match=r"14 of the 500 historical patients .* the same 'mrn'"):
        study_of(rows, historical=old)
    study = study_of(rows, historical=old, answers={"shared-patients": "drop-historical"})
    assert (study.historical.y == old["died"][:486]).all()


def test_patients_numbered_from_one_are_shared_only_if_they_look_alike():
    rows = patients().assign(id=[f"P{n + 1:03}" for n in range(160)])
    old = history().assign(id=[f"P{n + 1:03}" for n in range(500)])
    assert not study_of(rows, historical=old).warnings
    a_year_before = pd.concat([rows.eval("age = age - 1").drop(columns="crp"), old[160:]])
    with pytest.raises(Question, match="the same 'id'"):
        study_of(rows, historical=a_year_before)


def test_a_sample_drawn_by_outcome_is_warned_of():
    population = patients(6000, 3).eval("died = died * (index % 3 == 0)")
    old, pool = population[:3000].drop(columns="crp"), population[3000:]
    matched = pool.groupby("died").head(150)
    study = study_of(matched, historical=old)
    assert study.warnings == (event_rate_warning(study.current, study.histories[0]),)
    assert "is 50%" in study.warnings[0] and "chosen by outcome" in study.warnings[0]
    assert not study_of(pool[:300], historical=old).warnings
    intercept = pd.DataFrame({"term": ["(Intercept)"], "odds_ratio": [0.0027]})
    assert "chosen by outcome" in on_paper(matched, pd.concat([PAPER, intercept])).warnings[0]
    assert not on_paper(pool[:300], pd.concat([PAPER, intercept])).warnings
    assert not on_paper(matched).warnings


COHORTS = (
    *("breast", "coronary", "framingham", "gusto", "intensive-care", "light-chain", "nhefs"),
    "support",
)


@pytest.mark.parametrize("name", COHORTS)
def test_real_cohorts_neither_leak_nor_raise_a_question(shared_data, name):
    timed = [
        pd.read_csv(shared_data / "cohorts" / name / f) for f in ("pool.csv", "historical.csv")
    ]
    pool, old = (rows.drop(columns=["time", "event"], errors="ignore") for rows in timed)
    clean = load_study(pool, "y", historical=old)
    assert not clean.warnings and len(clean.terms) == pool.shape[1] - 1
    assert load_study(timed[0], "y", historical=timed[1]).terms == clean.terms
    for seed in range(2):
        shuffled = pool.sample(frac=1, random_state=seed)
        study = load_study(shuffled[:150], "y", historical=old)
        assert not study.warnings and not validation_patients(study, shuffled[150:]).warnings
        with pytest.raises(Question, match="validation patients are also in"):
            validation_patients(study, pd.concat([shuffled[150:], shuffled[:150].dropna()[:14]]))


def test_the_awkward_designs_are_read_rightly(shared_data):
    folder = shared_data / "awkward"
    timed = folder / "follow-up-time"
    study = load_study(timed / "current.csv", "status", historical=timed / "historical.csv")
    assert "rfstime" not in study.terms and "censored" in study.warnings[0]
    assert load_cohort(folder / "centre-code/current.csv", "dead6m").terms == (
        "age",
        "sex",
        "ph.ecog",
    )
    for name in ("redcap-complete-flag", "redcap-two-complete"):
        assert load_cohort(folder / name / "current.csv", "died").terms == ("age", "diabetes")
    for name in ("repeated-ids", "redcap-events"):
        with pytest.raises(Question, match=r"for 60 patients.*each patient spans several rows"):
            load_cohort(folder / name / "current.csv", "died")
        answers = {"current-repeats": "combine"}
        assert len(load_cohort(folder / name / "current.csv", "died", answers=answers).y) == 60
