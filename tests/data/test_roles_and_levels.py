import numpy as np
import pandas as pd
import pytest

from adaptive_core.errors import InputError
from adaptive_core.study.examples import example_study
from adaptive_core.study.load import load_cohort, load_like, load_study
from tests.data.clinic import by_term, history, patients, text


def notes(loaded):
    return " ".join(loaded.notes)


def with_cell(column, value, row=6):
    rows = patients().astype({column: object})
    rows.loc[row, column] = value
    return text(rows.to_csv(index=False))


def test_none_is_a_level_and_the_reference():
    cohort = load_cohort(text(patients().to_csv(index=False)), "died")
    assert cohort.terms == ("age", "sex=male", "severity=Mild", "severity=Severe", "crp")
    assert not cohort.has_gaps


def test_spellings_of_one_level_are_one_level():
    rows = patients()
    rows.loc[rows.index[rows["sex"] == "male"][:4], "sex"] = [" MALE", "M", "male.", "ｍａｌｅ"]
    assert by_term(load_cohort(rows, "died")).equals(by_term(load_cohort(patients(), "died")))


def test_columns_that_are_no_predictors_are_left_out_and_named():
    random = np.random.default_rng(0)
    extras = {
        "PatientID": random.integers(1000, 9999, 160),
        "n": random.permutation(160),
        "code": [f"H-{n}" for n in range(160)],
        "admitted": pd.date_range("2020-01-01", periods=160).strftime("%d/%m/%Y"),
        "seen": pd.date_range("2020-01-01", periods=160),
        "Date of birth": random.integers(9000, 30000, 160),
        "story": ["fell at home", "chest pain", *[None] * 158],
        "site": "Leeds",
        "blank": np.nan,
    }
    cohort = load_cohort(text(patients().assign(**extras).to_csv()), "died")
    assert cohort.terms == load_cohort(patients(), "died").terms
    assert all(f"'{name}'" in notes(cohort) for name in [*extras, "Column 1"])


def test_measurements_with_names_like_identifiers_stay():
    random = np.random.default_rng(0)
    extras = {
        name: random.normal(size=160) for name in ("lipid", "Cardiac index", "NO", "uric acid")
    }
    extras["platelets"] = random.integers(100_000, 450_000, 160)
    assert set(extras) <= set(load_cohort(patients().assign(**extras), "died").terms)


def test_the_user_can_change_roles_and_references():
    rows = patients().assign(stage=np.tile([1, 2, 3, 10], 40), id=np.arange(160))
    cohort = load_cohort(
        rows,
        "died",
        ignore=["AGE", "crp"],
        categorical=["stage"],
        numeric=["id"],
        references={"severity": "mild", "sex": "M"},
    )
    assert cohort.terms == (
        *("sex=female", "severity=None", "severity=Severe", "stage=2", "stage=3", "stage=10", "id"),
    )
    with pytest.raises(InputError, match=r"no column 'agee'. Did you mean 'age'"):
        load_cohort(rows, "died", ignore=["agee"])


@pytest.mark.parametrize("values", [("no", "yes"), ("Alive", "DEAD"), (False, True), ("0.0", "1")])
def test_the_event_follows_usage(values):
    rows = patients()
    cohort = load_cohort(rows.assign(died=np.array(values)[rows["died"]]), "died")
    assert (cohort.y == rows["died"]).all()


def test_an_event_that_cannot_be_known_is_asked_for():
    rows, old = patients().eval("died = 2 - died"), history()
    with pytest.raises(InputError, match="is the event, '1' or '2'"):
        load_cohort(rows, "died")
    study = load_study(rows, "died", event=1, historical=old)
    assert (study.current.y == patients()["died"]).all() and (
        study.historical.y == old["died"]
    ).all()
    with pytest.raises(InputError, match="--historical-event"):
        load_study(patients(), "died", historical=old.eval("died = died + 1"))
    with pytest.raises(InputError, match="codes its outcome differently"):
        load_study(
            patients(), "died", event=0, historical=old.replace({"died": {0: "alive", 1: "dead"}})
        )


def test_rows_without_an_outcome_are_dropped_and_counted():
    rows = patients().astype({"died": object})
    rows.loc[:2, "died"] = [None, "unknown", "NA"]
    study = load_study(rows, "died", historical=history())
    assert len(study.current.y) == 157 and "dropped 3 rows without an outcome" in notes(study)
    assert study.cohort_table().loc["Dropped: no outcome"].tolist() == ["0", "3"]


@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [
        ("crp", "<0.01", "limit of detection"),
        ("crp", "about 4", "not a number"),
        ("crp", "None", "not a number"),
        ("crp", "inf", "not a number"),
        ("age", 999, "code for a gap"),
        ("age", -99, "code for a gap"),
        ("died", 2, "must have two"),
    ],
)
def test_a_bad_cell_is_named(column, value, problem):
    with pytest.raises(InputError, match=f"row 8, column '{column}': '{value}' .*{problem}"):
        load_cohort(with_cell(column, value), "died")


def test_a_column_mostly_below_the_limit_is_still_no_category():
    rows = patients().assign(crp=["<0.01"] * 150 + ["0.02", "0.5"] * 5)
    with pytest.raises(InputError, match=r"'<0\.01' \(and 149 more\)"):
        load_cohort(rows, "died")


def test_declared_limits_and_codes_carry_through_to_new_rows():
    file = with_cell("crp", "<0.5")
    cohort = load_cohort(file, "died", detection_limits="half", gap_codes=["age=999"])
    assert cohort.rows["crp"][6] == cohort.encoder.matrices(file)[0, 6, -1] == 0.25
    assert np.isnan(cohort.encoder.read(with_cell("age", 999))[6, 0])


def test_a_historical_predictor_that_is_absent_must_be_matched_or_dropped():
    old = history().rename(columns={"sex": "gender", "died": "death"})
    with pytest.raises(InputError, match="no column 'died', the outcome"):
        load_study(patients(), "died", historical=old)
    with pytest.raises(InputError, match="lacks the historical predictor 'gender'"):
        load_study(patients(), "died", historical=old, match={"death": "died"})
    matched = load_study(
        patients(), "died", historical=old, match={"death": "died", "gender": "sex"}
    )
    assert matched.historical.terms == ("age", "sex=male", "severity=Mild", "severity=Severe")
    dropped = load_study(
        patients(), "died", historical=old, match={"death": "died"}, drop_historical=["Gender"]
    )
    assert dropped.terms[dropped.n_original :] == ("sex=male", "crp")


def test_a_level_in_only_one_data_set():
    rows, old = patients(), history()
    new_level = load_study(rows, "died", historical=old[old["severity"] != "Severe"])
    assert "severity=Severe" in new_level.terms[new_level.n_original :]
    old_level = load_study(rows[rows["severity"] != "None"], "died", historical=old)
    assert len(old_level.historical.y) == len(old)
    assert old_level.historical.terms == ("age", "sex=male", "severity=Severe", "severity=None")
    assert old_level.carried == ("severity=None",)


def test_a_historical_predictor_that_is_now_constant_is_carried_over():
    rows, old = patients(), history()
    men = load_study(rows[rows["sex"] == "male"], "died", historical=old)
    assert men.carried == ("sex=female",) and "carried over" in notes(men)
    shock = old.assign(shock=old.index % 7 == 0).astype({"shock": int})
    assert load_study(rows.assign(shock=0), "died", historical=shock).carried == ("shock",)
    with pytest.raises(InputError, match="'shock' is empty"):
        load_study(rows.assign(shock=np.nan), "died", historical=shock)


def test_levels_that_differ_in_spelling_or_coding_are_not_passed_over():
    old = history()
    misspelt = old.replace({"Severe": "Sever"})
    with pytest.raises(InputError, match="is the historical level 'Sever' the current 'Severe'"):
        load_study(patients(), "died", historical=misspelt)
    fixed = load_study(patients(), "died", historical=misspelt, match={"severity=sever": "Severe"})
    assert by_term(fixed.historical).equals(by_term(load_cohort(old, "died")))
    with pytest.raises(InputError, match="levels of 'sex' do not match"):
        load_study(patients(), "died", historical=old.replace({"male": 1, "female": 2}))


def test_yes_and_no_match_one_and_zero():
    def smoker(rows, words):
        return rows.assign(smoker=np.array(words)[(rows["age"] % 2).astype(int)])

    for new, old in [((0, 1), ("No", "Yes")), (("No", "Yes"), (0, 1))]:
        study = load_study(smoker(patients(), new), "died", historical=smoker(history(), old))
        assert (by_term(study.historical)["smoker=yes"] == history()["age"] % 2).all()
        assert (by_term(study.current)["smoker=yes"] == patients()["age"] % 2).all()


def test_a_reversed_event_and_other_units_are_pointed_out():
    assert not load_study(patients(), "died", historical=history()).warnings
    (reversed_,) = load_study(patients(), "died", historical=history().eval("died=1-died")).warnings
    assert "coded the other way round" in reversed_
    (units,) = load_study(patients(), "died", historical=history().eval("age=age*12")).warnings
    assert "'age' are on very different scales" in units


def test_complete_cases_and_the_cohort_table():
    rows = patients()
    rows.loc[:9, "crp"] = np.nan
    table = load_study(rows, "died", historical=history()).cohort_table()
    assert table.loc["Patients"].tolist() == ["500", "160"]
    assert table.loc["Gaps in crp", "Current"] == "10 (6%)"
    assert table.loc["Events", "Current"].startswith(f"{rows['died'].sum()} (")
    complete = load_cohort(rows, "died", missing="complete")
    assert by_term(complete).equals(by_term(load_cohort(rows[10:], "died")))


def test_new_rows_are_matched_by_name_and_unknown_levels_are_named():
    cohort, rows = load_cohort(patients(), "died"), patients()
    assert (
        cohort.encoder.matrices(rows.iloc[:, ::-1].rename(columns=str.upper)) == cohort.matrix
    ).all()
    assert (load_like(cohort, rows[:50]).y == cohort.y[:50]).all()
    with pytest.raises(InputError, match="row 8, column 'severity': 'Dire' is not a level"):
        cohort.encoder.matrices(with_cell("severity", "Dire"))
    with pytest.raises(InputError, match="needs 'age'"):
        cohort.encoder.matrices(rows.drop(columns="age"))


@pytest.mark.parametrize("name", ["helps", "conflict"])
def test_the_examples_are_clean_and_know_their_truth(name):
    study = example_study(name)
    assert (len(study.current.y), study.n_original, len(study.terms)) == (200, 6, 10)
    assert tuple(study.truth) == study.terms and not study.notes
