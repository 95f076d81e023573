import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from typer.testing import CliRunner

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.borrowing.problem import Problem
from adaptive_core.borrowing.sampler.model import Draws, Model
from adaptive_core.borrowing.sampler.sampling import Sample
from adaptive_core.cli.main import app
from adaptive_core.errors import SamplingError
from adaptive_core.families import Binary
from adaptive_core.inference.diagnostics import Diagnostics
from adaptive_core.simulation import fitting, replicate
from adaptive_core.simulation.fitting import Outcome
from adaptive_core.simulation.grid import Grid
from adaptive_core.simulation.replicate import ADAPTIVE, PAPER_PRIORS, current_rows, historical_rows
from adaptive_core.simulation.results import RECORDINGS, Simulation, recorded_simulation
from adaptive_core.simulation.scenarios import Scenario
from adaptive_core.simulation.scoring import Truth, clocks, score
from adaptive_core.simulation.store import load_run
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.study import Study

SOUND = Diagnostics(0, 1.0, 1000)


def normal_sample(model, mean, sd, diagnostics=SOUND):
    """Stands in for a posterior whose scores are known in closed form."""
    scores = np.random.default_rng(0).permutation(ndtri((np.arange(1000) + 0.5) / 1000))
    beta, ones = np.add(mean, np.outer(scores, sd)), np.ones(1000)
    pull = np.full_like(beta, model.problem.n / 4 - 15**-2)
    each, none = np.ones((1000, len(model.structure.histories))), np.ones((1000, 0))
    draws = Draws(-2 * ones[:, None], beta, pull, ones, 0.3 * each, each, each, none, none)
    return Sample(model, draws, 2, diagnostics)


def test_scores_match_closed_forms():
    scenario, rng = Scenario("s", (1, 0.5), (-1,)), np.random.default_rng(1)
    rows, truth = scenario.current(100, rng), Truth(scenario.truth, 2, scenario.current(1000, rng))
    model = Model.of(Problem.of(rows.x, Binary(rows.y), standardize=False), Prior("horseshoe"), 1)

    def scored(mean, sd):
        return score("m", Outcome(normal_sample(model, mean, sd), "short"), truth, clocks())

    row = scored([1.3, 0.5 + 1.7, -1 - 1.6], [0.4, 1, 1])
    assert row["rmse_original"] == pytest.approx(np.sqrt(0.3**2 + 0.4**2 + 1.7**2 + 1), rel=1e-3)
    assert row["rmse_added"] == pytest.approx(np.hypot(1.6, 1), rel=1e-3)
    assert (row["coverage_original"], row["coverage_added"], row["coverage_all"]) == (0.5, 1, 2 / 3)
    assert row["effective_parameters"] == pytest.approx(1.5)
    assert scored(scenario.truth, [1e-9] * 3)["risk_error"] < 1e-8
    flat = scored([0, 0, 0], [1e-9] * 3)
    risk = 1 / (1 + np.exp(2))
    assert flat["risk_error"] == pytest.approx(np.sqrt(np.mean((truth.new.risk - risk) ** 2)))
    assert flat["brier"] == pytest.approx(np.mean((truth.new.y - risk) ** 2))


def test_brief_and_reweighted_fits_agree_with_full_fits_of_the_same_rows(small_study):
    rows = small_study[2].where(scenario=["b1"], replicate=[1]).rows.set_index("method")
    assert "reweighted" in set(rows["sampling"])
    task = Grid.of("b1", 400, 100).experiment().task(0, 1)
    old, new, terms = historical_rows(task, 400), current_rows(task, 100), list("abcdef")
    cohorts = Cohort.from_arrays(new.x, new.y, terms), Cohort.from_arrays(old.x, old.y, terms[:4])
    study = Study(*cohorts, standardize=False)
    for method, prior in {"horseshoe": Prior("horseshoe"), **ADAPTIVE}.items():
        full, row = fit(study, prior, chains=2), rows.loc[method]
        rmse = np.sqrt(((full.flat_coefficients - 0.5) ** 2).sum(axis=1).mean())
        assert abs(np.log2(row["rmse_all"] / rmse)) < 5 * row["mcse_log2_rmse"] < 0.25
        if prior.borrows:
            assert row["phi"] == pytest.approx(full.hyperparameters["phi"].mean(), abs=0.05)


def test_a_wrong_history_is_distrusted_and_never_reweighted_to_the_optimist(small_study):
    result = small_study[2]
    right, wrong = (
        result.where(scenario=[name]).rows.set_index("method") for name in ("b1", "backwards")
    )
    assert wrong.loc["sab_agnostic", "phi"].max() < 0.2 < right.loc["sab_agnostic", "phi"].min()
    assert "reweighted" not in set(wrong["sampling"])
    assert wrong.loc["history", "log2_rmse_ratio_all"].min() > 1
    assert right.loc["sab_optimist", "log2_rmse_ratio_original"].max() < 0
    assert wrong["rmse_added"].isna().all()


def test_a_cell_does_not_depend_on_the_other_cells_or_methods(small_study):
    task = Grid.of("b1", [50, 400], 100, methods=["sab", "drift"]).experiment().task(0, 2)
    among_others = [
        row["rmse_all"] for row in replicate.run_replicate(task) if row["n_hist"] == 400
    ]
    rows = small_study[2].where(scenario=["b1"], replicate=[2]).rows
    alone = rows["rmse_all"][~rows["method"].str.startswith(("nab", "power"))]
    assert among_others == alone.tolist()


def test_failed_fits_are_counted_and_taint_what_borrows_from_them(small_study, monkeypatch):
    def sample(model, seed, full):
        if model.prior.method == "nab" or model.problem.n == 30:
            raise SamplingError("It stopped.")
        diagnostics = Diagnostics(3, 1.0, 1000) if model.problem.n == 20 else SOUND
        size = model.problem.K
        drawn = normal_sample(model, np.zeros(size), np.ones(size), diagnostics)
        drawn.draws.beta[:] = np.random.default_rng(seed).normal(size=(1000, size))
        return Outcome(drawn, "short")

    monkeypatch.setattr(fitting, "_sample", sample)
    grid = Grid.of("b1", [10, 20, 30], 50, methods=PAPER_PRIORS)
    rows = replicate.run_replicate(grid.experiment().task(0, 1))
    run = load_run(small_study[0])
    table = pd.DataFrame(rows).assign(scenario="b1", replicate=1)
    result = Simulation.of(replace(run, rows=table))
    statuses = result.rows.pivot(index="n_hist", columns="method", values="status")
    assert statuses["sab_agnostic"].tolist() == ["ok", "failed checks", "error"]
    assert set(statuses["nab_optimist"]) == {"error"} and set(statuses["horseshoe"]) == {"ok"}
    assert "Of 18 fits, 3 failed their checks" in result.verdict and "9 stopped" in result.verdict
    payload = result.to_dict()
    assert len(payload["cells"]) == 18 and len(payload["failures"]) == 12
    assert sum(cell["errors"] for cell in payload["cells"]) == 9


def test_the_stored_command_resumes_the_run_and_prints_the_cells(small_study):
    folder, _, result = small_study
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*.json")}
    arguments = shlex.split(result.command)[1:]
    printed = CliRunner().invoke(app, [*arguments, "--format", "json"])
    assert printed.exit_code == 0, printed.output
    cells = {(c["scenario"], c["method"]): c for c in json.loads(printed.stdout)["cells"]}
    cell, rows = cells["b1", "sab_agnostic"], load_run(folder).rows.query("scenario == 'b1'")
    assert (len(cells), cell["n_hist"], cell["n_curr"], cell["replicates"]) == (20, 400, 100, 2)
    for block, median in cell["median_log2_rmse_ratio"].items():
        rmse = rows.pivot(index="replicate", columns="method", values=f"rmse_{block}")
        assert median == pytest.approx(np.median(np.log2(rmse["sab_agnostic"] / rmse["horseshoe"])))
    assert cells["backwards", "history"]["median_log2_rmse_ratio"]["added"] is None

    def rerun_with(option, value):
        at = arguments.index(option) + 1
        return CliRunner().invoke(app, [*arguments[:at], value, *arguments[at + 1 :]])

    assert "All 20 fits passed" in rerun_with("--replicates", "1").stdout
    refused = rerun_with("--n-curr", "200")
    assert refused.exit_code == 2 and "different settings (n_curr)" in refused.stderr
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*.json")} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scenarios", "b1,b99"], "b99"),
        (["--n-hist", "many"], "--n-hist"),
        (["--replicates", "0"], "replicates"),
        (["--workers", "0"], "workers"),
        (["--methods", "sab,ridge"], "ridge"),
        (["--methods", "horseshoe"], "at least one"),
        (["--drift", "1"], "--original"),
    ],
)
def test_bad_options_exit_2_and_write_nothing(tmp_path, options, message):
    printed = CliRunner().invoke(app, ["simulate", "--out", str(tmp_path / "run"), *options])
    assert printed.exit_code == 2 and message in printed.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("name", "cells", "replicates"), [("borrowing", 60, 80), ("drift", 4, 40)])
def test_a_recorded_run_is_whole(name, cells, replicates):
    recorded, design = recorded_simulation(name), RECORDINGS[name]
    counts = recorded.summary()["replicates"]
    assert len(counts) == cells * (2 + 2 * len(design.methods)) and (counts == replicates).all()
    assert tuple(recorded.scenarios.values()) == design.scenarios


def assert_is_as_recorded(fresh, name, count):
    """Another build draws other chains, so the fits agree only to their Monte Carlo error.

    That of the historical fit is passed on to every fit that borrows from it.
    """
    keys = ["scenario", "n_hist", "n_curr", "replicate"]
    both = fresh.merge(recorded_simulation(name).rows, on=[*keys, "method"])
    gaps = np.log2(both["rmse_all_x"] / both["rmse_all_y"]).abs()
    own = np.hypot(both["mcse_log2_rmse_x"], both["mcse_log2_rmse_y"])
    inherited = own.where(both["method"] == "history").groupby(both["replicate"]).transform("max")
    assert len(both) == count
    assert (gaps < 4 * np.hypot(own, inherited * both["method"].isin(ADAPTIVE))).all()


def test_the_recorded_run_is_what_this_code_gives(small_study):
    assert_is_as_recorded(small_study[2].where(scenario=["b1"]).rows, "borrowing", 12)


def test_the_recorded_run_with_drift_is_what_this_code_gives():
    task = Grid.of("drift-one", 1600, 200, methods=["drift", "power"]).experiment().task(0, 1)
    fresh = pd.DataFrame(replicate.run_replicate(task)).assign(scenario="drift-one", replicate=1)
    assert_is_as_recorded(fresh, "drift", 6)
