import pytest
from typer.testing import CliRunner

from adaptive_core.cli.main import app

STUDY = ["fit", "--current", "new.csv", "--outcome", "died", "--historical", "old.csv"]


@pytest.mark.parametrize(
    "more",
    [
        ["--interval-level=90", "--interval-level=80", "--historical", "older.csv"],
        ["--outcome=relapse"],
        ["--seed", "1", "--seed", "2"],
        ["--standardize", "--no-standardize"],
        ["--reference", "sex=male", "--reference", "Sex=female"],
        ["--match", "a=b", "--match", "a->c"],
    ],
)
def test_a_second_value_is_refused_and_named(more):
    result = CliRunner().invoke(app, [*STUDY, *more])
    assert result.exit_code == 2
    assert more[0].partition("=")[0] in result.output and "new.csv" not in result.output


def test_the_same_value_twice_and_lists_are_accepted():
    result = CliRunner().invoke(app, [*STUDY, "--outcome", "died", "--ignore=a", "--ignore=b"])
    assert "Cannot read new.csv" in result.output
