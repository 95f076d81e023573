import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.main import app
from adaptive_core.study.examples import OUTCOME, example_tables
from tests.support import ROOT, serving


@pytest.fixture(scope="module")
def study_options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    for name, table in zip(("current", "old"), example_tables("helps"), strict=True):
        table.to_csv(folder / f"{name}.csv", index=False)
    files = ["--current", str(folder / "current.csv"), "--historical", str(folder / "old.csv")]
    return [*files, "--outcome", OUTCOME]


def run(*arguments):
    result = CliRunner().invoke(app, [*arguments, "--format", "json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_fit_prints_what_the_api_gives(study_options):
    printed = run("fit", *study_options, "--method", "nab", "--phi-mean", "1", "--seed", "3")
    study = ac.load_study(study_options[1], OUTCOME, historical=study_options[3])
    summary = ac.fit(study, ac.Prior("nab", phi_mean=1), seed=3).summary()
    assert printed["coefficients"] == summary.iloc[1:].to_dict("index")
    statistics = {"mean", "sd", "q05", "q95", "ess_bulk", "rhat"}
    assert set(printed["intercept"]) == set(printed["hyperparameters"]["phi"]) == statistics
    assert {"divergences", "max_rhat", "min_ess_bulk", "seconds"} <= set(printed["diagnostics"])


def test_sensitivity_takes_lists(study_options):
    printed = run(
        "sensitivity", *study_options, "--phi-mean", "0,1", "--phi-sd", "0.3", "--conflict"
    )
    low, high = printed["points"]
    assert [low["phi_mean"], high["phi_mean"], low["phi_sd"], low["d"]] == [0, 1, 0.3, 15]
    term = next(iter(printed["conflict"]["disagreement"]))
    assert high["coefficients"][term]["sd"] < low["coefficients"][term]["sd"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "--phi-mean", "2"], "phi_mean"),
        (["fit", "--chains", "0"], "chains"),
        (["fit", "--draws", "999999", "--chains", "60"], "at most"),
        (["sensitivity", "--c", "0.1;1"], "--c"),
    ],
)
def test_bad_input_exits_2_with_one_message(study_options, arguments, cause):
    result = CliRunner().invoke(app, [*arguments, *study_options])
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr.splitlines()[-1]


def test_help_imports_nothing_heavy():
    script = "import sys, adaptive_core.cli.main; print({'numpy', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_every_public_name_resolves():
    assert all(getattr(ac, name) is not None for name in ac.__all__)


def test_an_installed_copy_fits_and_serves_locally(tmp_path, study_options):
    import psutil

    site = tmp_path / "a site"
    install = ["pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target", site, ROOT]
    subprocess.run([sys.executable, "-m", *install], check=True)
    env, command = {"PYTHONPATH": str(site)}, [sys.executable, str(site / "bin" / "adaptive-bayes")]
    outside = {"cwd": tmp_path, "env": os.environ | env, "text": True}
    where = "from adaptive_core.locations import STAN_FOLDER; print(STAN_FOLDER)"
    assert str(site) in subprocess.check_output([sys.executable, "-c", where], **outside)
    assert "Checks passed" in subprocess.check_output([*command, "fit", *study_options], **outside)
    with serving([*command, "--port"], cwd=tmp_path, env=env) as (_, server):
        sockets = psutil.Process(server.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
