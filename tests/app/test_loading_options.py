"""Each field of `Choices` reaches Python, the commands and a saved analysis, with no other edit."""

import inspect
from dataclasses import replace
from typing import get_args

import pytest
import typer
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.bundles import data_options
from adaptive_core.cli.study_options import StudyFiles
from adaptive_core.files.choices import DEFAULTS, OPTIONS
from adaptive_core.files.options import command_arguments
from adaptive_core.files.tables import Upload
from adaptive_core.results.analysis import analysis_bytes
from adaptive_core.study.inputs import Inputs
from tests.support import ROOT

EXAMPLE = ROOT / "docs" / "example"


def other_value(name):
    option, default = OPTIONS[name], DEFAULTS[name]
    kinds = get_args(option.kind) or (option.kind,)
    if isinstance(default, bool):
        return not default
    if isinstance(default, tuple | dict):
        return ("a b", "c") if default == () else {"a b": "c"}
    return option.allowed[-1] if option.allowed else 20 if int in kinds else 0.5


@pytest.mark.parametrize("name", OPTIONS)
def test_an_option_survives_a_command_line_and_a_saved_analysis(name, monkeypatch):
    monkeypatch.chdir(EXAMPLE)
    keywords = {"outcome": "died", name: other_value(name)}
    if name in ("horizon", "time_from"):
        keywords["time"] = "days"
    inputs = Inputs.of("current.csv", historical_model="paper.csv", **keywords)
    assert inputs.choices.changed().keys() == keywords.keys()
    app, parsed = typer.Typer(), []

    @app.command()
    @data_options
    def command(files: StudyFiles):
        parsed.append(files.inputs)

    CliRunner().invoke(app, command_arguments(inputs.options), catch_exceptions=False)
    saved = ac.load_analysis(Upload("a", analysis_bytes(ac.Analysis(inputs, {}))))
    assert parsed[0].choices == saved.inputs.choices == inputs.choices
    assert name in inspect.signature(ac.load_study).parameters
    assert f"{name}: {OPTIONS[name].help}" in ac.load_study.__doc__


@pytest.mark.parametrize("wrong", [{"missing": "drop"}, {"interval_level": "95"}])
def test_a_value_of_the_wrong_kind_is_named(wrong):
    with pytest.raises(ac.InputError, match=f"{next(iter(wrong))} must be"):
        replace(Inputs().choices, **wrong)


def test_a_commands_own_options_are_written_too():
    options = {"per": {"age": 10}, "subgroup": ["a", "b"], "phi_sd": 0.5}
    words = "--per age=10 --subgroup a --subgroup b --phi-sd 0.5"
    assert command_arguments(options) == words.split()
