"""The manual's examples run, or at least name only commands, options and functions that exist."""

import ast
import inspect
import re
import shlex
import shutil

import pytest
import typer
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.main import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, True)[1:] for line in lines if line.startswith("adaptive-bayes ")]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "docs" / "api.md"], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs" / "example", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for arguments in commands(page):
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, result.output
    (code,) = blocks(page, "python")
    exec(code, {})
    assert "heart_failure=yes" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links_name_what_exists(page):
    for name, *arguments in commands(page):
        typer.main.get_command(app).commands[name].make_context(name, arguments)
    for code in blocks(page, "python"):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call) and re.fullmatch(r"ac\.\w+", ast.unparse(node.func)):
                keywords = {keyword.arg: None for keyword in node.keywords if keyword.arg}
                inspect.signature(getattr(ac, node.func.attr)).bind(*node.args, **keywords)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
