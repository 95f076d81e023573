"""Whatever a file holds, reading it gives a usable result or an InputError."""

import json
import os
from contextlib import suppress

import numpy as np
import pytest

from adaptive_core.errors import InputError
from adaptive_core.files.tables import Upload
from adaptive_core.results.analysis import Analysis, analysis_bytes, load_analysis
from adaptive_core.results.saving import fit_bytes, load_fit
from adaptive_core.study.load import load_cohort, load_study
from tests.data.clinic import FORMS, awkward_rows, history, made_up_fit, patients, text

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
PIECES = [
    *("", " ", ",", ";", "\t", "\n", "\r", '"', "\0", "=", ":", "(", ")", "`", "-", ".", "%", "*"),
    *(
        "0",
        "1",
        "-1",
        "1e308",
        "1e-320",
        "1,234",
        "<1",
        "NA",
        "None",
        "yes",
        "é",
        "²",
        "٣",
        "Total",
    ),
    *("age", "sex", "died", "crp", "male", "log(", "rcs(", "cut(", "^", ">", "[1]", "per ", "ref"),
    *("term", "estimate", "se", "(Intercept)", " vs ", "severity=", "true", "inf", "999"),
]
PAPERS = [
    "term,odds_ratio,lower,upper,per,reference\nage,1.8,1.5,2.16,10,\nsex=male,2,1,4,,female\n"
    "severity=Mild,2,1,4,,None\nlog(crp),2,1,4,,\n(Intercept),0.1,,,,\n",
    "term,estimate,age,crp\nage,0.1,0.01,0.001\ncrp,0.2,0.001,0.02\n",
    "Variable;OR (95% CI)\nAge per 5 years;1.2 (1.1-1.3)\nseverity\nNone;Ref\nSevere;2 (1-4)\n",
]


def generators(count):
    return map(np.random.default_rng, range(count * ROUNDS))


def piece(random, most=2):
    return "".join(
        PIECES[n] for n in random.integers(len(PIECES), size=random.integers(1, most + 1))
    )


def retyped(content, random):
    """Some cells replaced, and some text put in at random places."""
    for _ in range(random.integers(1, 4)):
        start = random.integers(len(content))
        ends = [at for at, letter in enumerate(content) if letter in ",;\n" and at >= start]
        first, last = [*ends, len(content), len(content)][:2]
        start, stop = (first + 1, last) if random.random() < 0.7 else (start, start)
        content = content[:start] + piece(random) + content[stop:]
    return content


def assert_usable(cohort):
    assert np.isfinite(cohort.encoder.matrices(cohort.rows[:3])).all()
    assert np.isfinite(cohort.matrix[~np.isnan(cohort.values).any(axis=1)]).all()
    assert set(cohort.y) == {0, 1} and len(set(cohort.terms)) == len(cohort.terms)


@pytest.mark.parametrize("form", FORMS)
def test_damaged_bytes(form, tmp_path):
    whole = FORMS[form](patients(12), tmp_path)
    for random in generators(6 if form in ("spss", "stata", "sas") else 15):
        content = bytearray(
            whole[: None if random.random() < 0.8 else random.integers(1, len(whole))]
        )
        for at in random.integers(len(content), size=random.integers(1, 5)):
            content[at] = random.integers(256)
        with suppress(InputError):
            assert_usable(load_cohort(Upload("file", bytes(content)), "died"))


def test_retyped_patients():
    current, old = patients(14).to_csv(index=False), history(14).to_csv(index=False)
    for random in generators(150):
        files = [current, old]
        files[which] = retyped(files[which := random.integers(2)], random)
        missing = ("impute", "complete")[random.integers(2)]
        with suppress(InputError):
            study = load_study(text(files[0]), "died", historical=text(files[1]), missing=missing)
            assert_usable(study.current)
            assert_usable(study.historical)
            study.cohort_table()


def test_retyped_papers():
    rows = patients(30)
    for random in generators(200):
        paper = retyped(PAPERS[random.integers(len(PAPERS))], random)
        with suppress(InputError):
            study = load_study(rows, "died", historical_model=text(paper))
            assert np.isfinite(np.linalg.cholesky(study.historical.covariance)).all()


def test_random_terms():
    rows = patients(30)
    for random in generators(200):
        start = ("", "age", "log(crp)", "rcs(age,3)", "cut(age,60", "sex=")[random.integers(6)]
        with suppress(InputError):
            assert_usable(load_cohort(rows, "died", terms=[start + piece(random, 3)]))


def altered(value, random):
    """A copy of a JSON value with one entry replaced or removed."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.15:
        return [None, "x", -1, 1e308, [], {}, [[1]], True][random.integers(8)]
    copy = value.copy()
    at = list(copy if isinstance(copy, dict) else range(len(copy)))[random.integers(len(copy))]
    copy[at] = altered(copy[at], random)
    if random.random() < 0.1:
        del copy[at]
    return copy


def test_altered_models():
    document, rows = json.loads(fit_bytes(made_up_fit())), awkward_rows()[:8]
    # As format 1, whose lack of a checksum leaves the other checks to be tried.
    del document["sha256"]
    document["version"] = 1
    assert len(load_fit(Upload("m", json.dumps(document).encode())).predict(rows)) == 8
    for random in generators(120):
        with suppress(InputError):
            fitted = load_fit(Upload("m", json.dumps(altered(document, random)).encode()))
            assert len(fitted.predict(rows)) == 8 and fitted.diagnostics.to_dict()


def test_damaged_analyses():
    whole = analysis_bytes(Analysis.of(patients(14), "died", historical=history(14)))
    for random in generators(60):
        content = bytearray(whole)
        content[random.integers(len(content))] = random.integers(256)
        with suppress(InputError):
            assert_usable(load_analysis(Upload("a", bytes(content))).study().current)
