"""The manual's examples run as written, with nothing patched, on small stand-in files.

A block that cannot run here follows a line `<!-- not run: why -->`, and is only parsed.
"""

import ast
import inspect
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import typer
from typer.testing import CliRunner

import adaptive_core as ac
from adaptive_core.cli.main import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]+ -->\s*)?```(\w*)\n(.*?)```", re.DOTALL)
QUICK = {"README.md", "inputs.md", "published-models.md"}
NOT_CODE = {"csv", "json", "text", ""}


class Block(NamedTuple):
    not_run: str
    language: str
    code: str

    @property
    def commands(self):
        lines = self.code.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks(page):
    found = (Block(*parts) for parts in BLOCK.findall(page.read_text(encoding="utf-8")))
    return [block for block in found if block.language not in NOT_CODE]


def write_stand_ins():
    """The files that the pages speak of as the reader's own."""
    shutil.copytree(ROOT / "docs" / "example", ".", dirs_exist_ok=True)
    rows, others = pd.read_csv("current.csv")[:150], pd.read_csv("validation.csv")
    rng = np.random.default_rng(0)
    trait = rng.standard_normal((40, 1))
    tables = {
        "new.csv": rows.drop(columns=["sbp", "crp"]),
        "old.csv": others[["died", "age", "heart_failure"]][:200],
        "patients.csv": rows,
        "new_patients.csv": others[:5],
        "clinic.csv": rows[["age", "sbp", "lactate"]].set_axis(["age", "systolic", "bmi"], axis=1),
        "symptoms.csv": pd.DataFrame(trait + rng.standard_normal((40, 10))).add_prefix("symptom "),
        "tasks.csv": pd.DataFrame(1 * (trait > rng.logistic(size=(40, 4))))
        .add_prefix("task ")
        .assign(age=rng.integers(2, size=40)),
    }
    for name, table in tables.items():
        table.to_csv(name, index=False)
    rows.to_excel("ward.xlsx", index=False)
    others[:5].assign(id=list("ABCDE")).to_excel("patients.xlsx", index=False)
    pyreadstat.write_sav(others.drop(columns=["lactate", "crp"]), "registry.sav")
    names = ["BYRNE", *(f"MEMBER {letter}" for letter in "ABCDEFGHIJK")]
    votes = np.where(trait[:12] * rng.normal(size=15) > rng.logistic(0, 0.3, (12, 15)), "1", "6")
    Path("house.ord").write_text(
        "".join(
            f"116{number:05}4101ALABAMA 20001{name:11}{''.join(cast)}\n"
            for number, (name, cast) in enumerate(zip(names, votes, strict=True))
        )
    )


# The walk-through has tests of its own, which also check what it quotes.
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK else pytest.mark.slow)
        for page in PAGES
        if page.name != "walk-through.md" and any(not block.not_run for block in blocks(page))
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_stand_ins()
    # A page may take these two for granted.
    names = {"ac": ac, "study": ac.load_study("current.csv", "died", historical_model="paper.csv")}
    for block in (block for block in blocks(page) if not block.not_run):
        assert block.language in ("python", "sh"), "mark what cannot be run"
        if block.language == "python":
            exec(compile(block.code, page.name, "exec"), names)
            if "print(fit.summary()" in block.code:
                assert "heart_failure=yes" in capsys.readouterr().out
        for program, *arguments in (words for words in block.commands if words[0] != "make"):
            assert program == "adaptive-bayes", "mark what cannot be run"
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0 and result.stdout, result.output


def parse(program, name, *arguments):
    if program == "make":
        assert f"\n{name}:" in (ROOT / "Makefile").read_text()
    elif program == "dask":
        from distributed.cli import dask_scheduler, dask_worker

        command = {"scheduler": dask_scheduler.main, "worker": dask_worker.main}[name]
        assert not command.make_context(name, list(arguments)).params["preload_argv"]
    else:
        assert program == "adaptive-bayes"
        typer.main.get_command(app).commands[name].make_context(name, list(arguments))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links_name_what_exists(page):
    for block in blocks(page):
        for words in block.commands:
            parse(*words)
        for node in ast.walk(ast.parse(block.code if block.language == "python" else "")):
            if isinstance(node, ast.Call) and re.fullmatch(r"ac\.\w+", ast.unparse(node.func)):
                keywords = {keyword.arg: None for keyword in node.keywords if keyword.arg}
                inspect.signature(getattr(ac, node.func.attr)).bind(*node.args, **keywords)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
