"""Each documented way of installing, in a fresh clone, from an upload to a report.

Between them, they upload SPSS, Stata, SAS and Parquet files.

Its environment starts with links to the requirements that are installed here, and to nothing
else, so pip has nothing to download for them. The Stan cache is the user's own.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import adaptive_core as ac
from adaptive_core.release import VERSION
from tests.data.clinic import FORMS, patients
from tests.support import ROOT, serving, upload_study

pytestmark = pytest.mark.slow

CURRENT, HISTORY = patients(80)[["died", "age", "sex"]], patients(200, seed=1)[["died", "age"]]
SUFFIXES = {"spss": "sav", "stata": "dta", "sas": "xpt", "parquet": "parquet"}
# The commands that install, the one that serves, and the forms of the two files to upload.
ROUTES = {
    "plain": (["pip install -r requirements.txt"], "streamlit run app.py", "spss", "stata"),
    "make": ([], "make run", "sas", "parquet"),
    "installed": (["pip install ."], "adaptive-bayes", "parquet", "spss"),
}


def required(lines, extras=()):
    """The distributions that pip would install for these requirements, some more than once."""
    for wanted in map(Requirement, lines):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield (found := distribution(wanted.name))
            yield from required(found.requires or (), wanted.extras)


@pytest.fixture(scope="module")
def requirements(tmp_path_factory):
    # Under any other name, Streamlit takes itself for a development copy.
    folder = tmp_path_factory.mktemp("site-packages")
    lines = [*(ROOT / "requirements.txt").read_text().splitlines(), "pip"]
    for found in {found.name: found for found in required(lines)}.values():
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (folder / name).exists():
                (folder / name).symlink_to(found.locate_file(name))
    return folder


@pytest.fixture
def clone(tmp_path):
    return shutil.copytree(
        ROOT,
        tmp_path / "a clone",
        ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", ".hypothesis", "tests"),
    )


@pytest.fixture
def activated(clone, requirements):
    """The variables of a shell in which the clone's own environment is active."""
    venv.create(home := clone / ".venv")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    Path(paths["purelib"], "requirements.pth").write_text(str(requirements), encoding="utf-8")
    path = paths["scripts"] + os.pathsep + os.environ["PATH"]
    return {"PATH": path, "PYTHONPATH": "", "PYTHON": sys.executable}


def as_run(command, variables):
    program, *arguments = command.split()
    if program in ("pip", "streamlit"):
        # Linked packages have no scripts. Like a script, -P leaves the working folder unsearched.
        program, arguments = "python", ["-P", "-m", program, *arguments]
    return [shutil.which(program, path=variables["PATH"]), *arguments]


def run(command, folder, variables):
    subprocess.run(as_run(command, variables), cwd=folder, env=os.environ | variables, check=True)


def study_files(folder, current_form, history_form):
    tables = CURRENT, HISTORY
    for name, form, table in zip(("new", "old"), (current_form, history_form), tables, strict=True):
        (file := folder / f"{name}.{SUFFIXES[form]}").write_bytes(FORMS[form](table, folder))
        yield file


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path()


@pytest.mark.parametrize("route", ROUTES)
def test_upload_fit_save_and_report(route, clone, activated, browser_page, tmp_path):
    installing, starting, *forms = ROUTES[route]
    for command in installing:
        run(command, clone, activated)
    if route == "installed":
        # Nothing but the environment may be needed afterwards.
        for part in ("adaptive_core", "pages", "stan", ".streamlit"):
            shutil.rmtree(clone / part)
    page, folder = browser_page, tmp_path if route == "installed" else clone
    with serving(as_run(starting, activated), cwd=folder, env=activated) as (url, _):
        upload_study(page, url, *study_files(tmp_path, *forms))
        study = ac.load_analysis(analysis := downloaded(page, "Save analysis")).study()
        for cohort, table in [(study.current, CURRENT), (study.historical, HISTORY)]:
            assert cohort.y.tolist() == table["died"].tolist()
            assert cohort.matrix[:, 0].tolist() == table["age"].tolist()

        page.get_by_role("button", name="Fit the model").click()
        model = ac.load_fit(downloaded(page, "Fitted model"))
        assert model.terms == study.terms and len(model.terms) == 2

        if route == "plain":
            page.get_by_text("Update a model").click()
            page.get_by_role("menuitem", name="Clinician review").click()
            page.get_by_role("button", name="Prepare the report").click()
            shutil.copy(downloaded(page, "Download the report"), folder / "report.html")
    if route != "plain":
        # The page's report takes a minute, and these routes also have the command.
        shutil.copy(analysis, folder / "saved")
        run("adaptive-bayes report --analysis saved --quick --out report.html", folder, activated)
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert VERSION in report and f"new.{SUFFIXES[forms[0]]}" in report


def test_a_wheel_and_a_git_address_give_what_the_folder_gives(clone, tmp_path):
    def files(source, name):
        wheel = ["pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", tmp_path / name]
        subprocess.run([sys.executable, "-m", *wheel, source], check=True)
        with zipfile.ZipFile(next((tmp_path / name).iterdir())) as archive:
            return {member.filename: member.CRC for member in archive.infolist()}

    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *step], cwd=clone, check=True)
    from_folder = files(clone, "folder")
    assert "adaptive_core/dashboard/.streamlit/config.toml" in from_folder
    assert files(f"git+{clone.as_uri()}", "git") == from_folder
