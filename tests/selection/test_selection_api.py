import json
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

from adaptive_core import progress
from adaptive_core.cli.main import app
from adaptive_core.default_priors.selection import sampling
from adaptive_core.default_priors.selection.chain import Chain
from adaptive_core.default_priors.selection.methods import PRIORS, Method
from adaptive_core.default_priors.selection.select import select
from adaptive_core.errors import Cancelled, InputError
from adaptive_core.evaluation.selection import inclusion_words
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.results.saving import load_fit
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.load import load_cohort
from tests.selection import oracles
from tests.selection.patients import SHORT, patients


@pytest.fixture(scope="module")
def fit():
    return select(load_cohort(patients(), "died"), force=["noise"], draws=500)


def test_a_category_enters_whole_and_a_forced_predictor_never_leaves(fit):
    ward = fit.flat_coefficients[:, [term.startswith("ward=") for term in fit.terms]] != 0
    assert ward.shape[1] == 2
    assert 0 < ward[:, 0].mean() < 1
    np.testing.assert_array_equal(ward[:, 0], ward[:, 1])
    assert fit.inclusion["ward"] == ward[:, 0].mean()
    assert fit.inclusion["noise"] == 1
    assert all("noise" in names for names in fit.top_models()["predictors"])


def test_the_summaries_agree_with_each_other(fit):
    models, sizes = fit.top_models(100), fit.model_size()
    assert models["probability"].is_monotonic_decreasing
    for name, chance in fit.inclusion.items():
        holding = [name in names for names in models["predictors"]]
        assert models["probability"][holding].sum() == pytest.approx(chance)
    assert sizes @ sizes.index == pytest.approx(fit.inclusion.sum())
    ages = fit.flat_coefficients[:, fit.terms.index("age")]
    if_included = fit.odds_ratios(if_included=True).loc["age", "odds_ratio"]
    assert if_included == pytest.approx(np.exp(np.median(ages[ages != 0])))


def test_units_change_only_the_coefficients(fit):
    table = patients().assign(age=lambda rows: 1e6 + 365 * rows["age"])
    days = select(load_cohort(table, "died"), force=["noise"], draws=500)
    np.testing.assert_allclose(days.inclusion, fit.inclusion, atol=0.06)
    assert 365 * days.summary()["mean"]["age"] == pytest.approx(
        fit.summary()["mean"]["age"], rel=0.05
    )
    np.testing.assert_allclose(
        days.predict(table)["mean"], fit.predict(patients())["mean"], atol=0.02
    )


def test_a_seed_fixes_the_draws():
    cohort = load_cohort(patients(), "died")
    first, again, other = (select(cohort, seed=seed, **SHORT).coefficients for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_monte_carlo_errors_match_the_distance_from_the_exact_answer():
    cohort = load_cohort(patients(), "died", ignore=["ward"])
    exact = oracles.lcl_inclusion(cohort.matrix, cohort.y, cohort.terms, (), Method("lcl"))
    uncertain = (exact > 0.05) & (exact < 0.95)
    fits = [select(cohort, "lcl", seed=s, chains=2, draws=300, doublings=0) for s in range(20)]
    z = [((f.inclusion - exact) / f.inclusion_checks["mcse"])[uncertain] for f in fits]
    assert 0.7 < np.sqrt(np.mean(np.square(z))) < 1.4


def test_a_short_run_is_flagged_or_lengthened():
    cohort = load_cohort(patients(), "died")
    assert "Do not rely" in select(cohort, **SHORT).diagnostics.problem
    longer = select(cohort, chains=2, draws=400, doublings=4)
    assert longer.diagnostics.ok
    assert longer.diagnostics.attempts > 1
    assert longer.intercept.shape == (2, 400)


def test_gaps_are_imputed_and_pooled(fit):
    table = patients()
    table.loc[::9, "age"] = np.nan
    pooled = select(load_cohort(table, "died"), force=["noise"], draws=400, doublings=0)
    assert pooled.settings["imputations"] == 10
    np.testing.assert_allclose(pooled.inclusion, fit.inclusion, atol=0.2)
    assert pooled.predict(table)["mean"].between(0, 1).all()
    ages = pooled.coefficients[..., pooled.terms.index("age")].reshape(10, -1)
    worth = 10 * ages.var() / ages.mean(axis=1).var(ddof=1)
    assert pooled.summary()["ess_bulk"]["age"] <= 1.001 * worth
    assert pooled.diagnostics.effective_draws <= 1.001 * worth


def test_a_predictor_is_named_only_beyond_sampling_error_and_from_a_sound_fit(fit):
    included = np.zeros_like(fit.included)
    for at, draws in enumerate([450, 255, 245, 50]):
        included[:, :draws, at] = True
    made_up = replace(
        fit,
        included=included,
        inclusion_checks=fit.inclusion_checks.assign(mcse=0.01),
        diagnostics=Diagnostics(0, 1.0, 1000),
    )
    expected = "in than out: age. Within sampling error of an even chance: ward, weight."
    assert expected in inclusion_words(made_up)
    failed = replace(made_up, diagnostics=Diagnostics(0, 1.3, 20))
    assert inclusion_words(failed).startswith("The fit failed its checks")


def test_one_imputation_that_mixed_badly_fails_the_run(monkeypatch):
    table, ratios = patients(), iter([1.0] * 6 + [1.09] + [1.0] * 3)
    table.loc[::9, "age"] = np.nan
    monkeypatch.setattr(sampling, "diagnose", lambda draws: Diagnostics(0, next(ratios), 900))
    pooled = select(load_cohort(table, "died"), draws=200, doublings=0)
    assert "R-hat 1.090" in pooled.diagnostics.problem


def test_a_constant_term_stays_out():
    x = np.column_stack([patients()["age"], np.ones(len(patients()))])
    chosen = select(Cohort.from_arrays(x, patients()["died"], ["age", "same"]), **SHORT)
    assert chosen.inclusion["same"] == 0
    assert chosen.inclusion["age"] > 0.9


@pytest.mark.parametrize("prior", PRIORS)
def test_only_lpep_accepts_separated_data(prior):
    table = patients().assign(marker=lambda rows: rows["died"] * (rows.index % 5 == 0))
    cohort = load_cohort(table, "died")
    if prior == "lpep":
        assert select(cohort, **SHORT).odds_ratios().loc["marker", "q05"] > 1
    else:
        with pytest.raises(InputError, match=f"^{PRIORS[prior]} needs a finite"):
            select(cohort, prior)


def cohort_of(x, y=None):
    y = np.arange(len(x)) % 2 if y is None else y
    return Cohort.from_arrays(x, y, [f"x{j}" for j in range(x.shape[1])])


NOISE = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.parametrize(
    ("cohort", "options", "message"),
    [
        (cohort_of(np.c_[NOISE, NOISE[:, 0] - NOISE[:, 2]]), {}, "'x0', 'x2', 'x3'. Leave one"),
        (cohort_of(np.c_[NOISE, np.arange(40) == 7]), {}, "single row decides the effect of 'x3',"),
        (cohort_of(NOISE[:4]), {}, "more rows than coefficients"),
        (cohort_of(np.tile(NOISE, 167)), {}, "limited to 500 terms"),
        (cohort_of(NOISE, NOISE[:, 0]), {}, "yes/no outcome"),
        (cohort_of(NOISE), {"force": ["x0", "x1", "x2"]}, "Nothing is left"),
        (cohort_of(NOISE), {"force": "x9"}, "Cannot force in 'x9'"),
        (cohort_of(NOISE), {"prior": "bic"}, "not 'bic'"),
        (cohort_of(NOISE), {"prior": "lasso"}, "fit_penalized"),
        (cohort_of(NOISE), {"delta": "big"}, "not 'big'"),
        (cohort_of(NOISE), {"draws": 10**9}, "draws must be"),
        (cohort_of(NOISE), {"chains": 0}, "chains must be"),
        (cohort_of(NOISE), {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cohort, options, message):
    with pytest.raises(InputError, match=message):
        select(cohort, **options)


def test_a_long_run_reports_progress_and_stops_when_cancelled():
    monitor, finished = progress.Monitor(), threading.Event()

    def cancel_once_it_moves():
        while not finished.wait(0.01) and monitor.fraction == 0:
            pass
        monitor.cancelled.set()

    threading.Thread(target=cancel_once_it_moves).start()
    with pytest.raises(Cancelled), progress.monitored(monitor):
        select(cohort_of(NOISE), draws=200_000)
    finished.set()
    assert 0 < monitor.fraction < 0.5


def run_command(*arguments):
    return CliRunner().invoke(app, ["select", *map(str, arguments)])


@pytest.fixture
def data_file(tmp_path):
    patients().to_csv(tmp_path / "patients.csv", index=False)
    return tmp_path / "patients.csv"


def test_the_command_gives_the_apis_numbers_and_a_model_that_predicts(fit, data_file, tmp_path):
    options = [
        "--outcome",
        "died",
        "--force",
        "noise",
        "--draws",
        "500",
        "--compare",
        "lcl",
        "--format",
        "json",
    ]
    result = run_command(data_file, *options, "--out", tmp_path / "model.json")
    payload = json.loads(result.stdout)
    assert list(payload["inclusion"]) == list(payload["coefficients"]) == list(fit.terms)
    assert payload["inclusion"]["ward=a"] == pytest.approx(fit.inclusion["ward"])
    assert payload["coefficients"]["age"]["sd"] == pytest.approx(fit.summary()["sd"]["age"])
    assert payload["diagnostics"]["ok"]
    assert payload["comparison"]["lcl"]["age"] > 0.9
    rows = patients()[:3]
    linear = fit.encoder.matrices(rows)[0] @ fit.flat_coefficients.T + fit.intercept.ravel()
    saved = load_fit(tmp_path / "model.json").predict(rows)
    np.testing.assert_allclose(saved["mean"], expit(linear).mean(axis=1), rtol=1e-4)


def test_the_command_prints_tables_and_cross_validates(data_file):
    result = run_command(data_file, "--outcome", "died", "--prior", "lcl", "--cross-validate")
    for heading in ["Inclusion probabilities under LCL", "Most probable models", "Brier score"]:
        assert heading in result.stdout
    assert "age, per 10" in result.stdout


def test_the_command_refuses_separated_data_by_name(tmp_path):
    pd.DataFrame({"x": np.arange(20) / 3, "y": np.arange(20) // 10}).to_csv(
        tmp_path / "s.csv", index=False
    )
    result = run_command(tmp_path / "s.csv", "--outcome", "y", "--prior", "lpep-l")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "LPEP-L needs a finite" in result.stderr


def test_a_chain_from_the_full_model_is_run_where_there_may_be_a_second_mode(monkeypatch):
    starts = []

    def recording(posterior, rng, *, from_full):
        starts.append(from_full)
        return Chain(posterior, rng, from_full=from_full)

    monkeypatch.setattr(sampling, "Chain", recording)
    select(cohort_of(NOISE), "lcl", delta="robust", **SHORT)
    assert starts == [False, True]
