import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from adaptive_core.cli.main import app
from adaptive_core.default_priors.latent.examples import factor_example, vote_example

QUICK = ["--chains", "2", "--draws", "30"]


def run(tmp_path, family, responses, *options):
    path = tmp_path / "answers.csv"
    pd.DataFrame(responses.values, responses.people, responses.items).to_csv(
        path, index_label="name"
    )
    return CliRunner().invoke(app, ["latent", family, str(path), *options])


def test_factor_gives_the_probability_of_each_dimension(tmp_path):
    result = run(tmp_path, "factor", factor_example(), "--format", "json", *QUICK)
    payload = json.loads(result.stdout)
    assert payload["dimension"]["3"] > 0.9
    assert sum(payload["dimension"].values()) == pytest.approx(1)
    assert not payload["diagnostics"]["ok"]
    assert "failed its checks" in result.stderr
    assert "ask for more than 30 draws a chain (--draws)" in result.stderr


def test_irt_compares_the_models_asked_for(tmp_path):
    models = ["--models", "rasch-normal, 2PL-normal", "--matching", "tuned"]
    ignored = [word for item in factor_example().items[4:] for word in ("--ignore", item)]
    result = run(
        tmp_path, "irt", factor_example(True), *models, *ignored, "--format", "json", *QUICK
    )
    payload = json.loads(result.stdout)
    assert set(payload["comparison"]) == {"rasch-normal", "2pl-normal"}
    assert list(payload["models"]["2pl-normal"]["difficulty"]) == list(factor_example().items[:4])
    assert payload["diagnostics"]["max_rhat"] > 0.9


def test_sphere_prints_the_ideal_points(tmp_path):
    options = ["--geometries", "euclidean", "--dimensions", "1,2", "--anchor", "Member 9"]
    result = run(tmp_path, "sphere", vote_example().responses, *options, *QUICK)
    assert "Ideal points (Plane, in standard deviations)" in result.stdout, result.stdout
    assert "There is no verdict" in result.stdout and "nan" not in result.stdout.lower().split()
    assert result.stdout.index("“Plane”") < result.stdout.index("“Line”")
    anchor = next(line for line in result.stdout.splitlines() if line.startswith("Member 9 "))
    assert float(anchor.split()[2]) > 0


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("irt", [], "needs yes-or-no answers"),
        ("irt", ["--remedy", "variance"], "belongs to `latent factor`"),
        ("sphere", ["--dimensions", "one"], "a list such as 1,2"),
    ],
)
def test_bad_input_exits_with_one_message(tmp_path, family, options, message):
    result = run(tmp_path, family, factor_example(), *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
