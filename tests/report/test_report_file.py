"""The report of a study with historical rows and awkward names, read as a browser reads it."""

import base64
import html
import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import docx
import lxml.html
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adaptive_core.borrowing.fit import fit
from adaptive_core.borrowing.priors.prior import Prior
from adaptive_core.report.document import write_report
from adaptive_core.report.reproduce import report_command
from adaptive_core.study.load import load_study

TAG, LINK = "</script><img src=x>", "**b** [a](b) $x$ {{7*7}}"
OUTCOME = "<i>died</i> & 'gone'"
PRIOR = Prior("horseshoe")


def patients(n, seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(50, 10, (2, n))
    died = rng.random(n) < expit(0.1 * (first - 50) + 0.08 * (second - 50) - 1)
    return pd.DataFrame({TAG: first.round(5), LINK: second.round(5), OUTCOME: died.astype(int)})


@pytest.fixture(scope="module")
def study():
    return load_study(patients(130, 1), OUTCOME, historical=patients(300, 2).drop(columns=LINK))


@pytest.fixture(scope="module")
def written(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    return path, write_report(study, PRIOR, out=path, folds=2, repeats=1)


def body(report):
    return report.html[: report.html.index("<noscript>")]


def arrays(value):
    """Every list of numbers in a chart, however plotly packed it."""
    if isinstance(value, dict) and "bdata" in value:
        yield np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]).astype(float)
    elif isinstance(value, list) and all(isinstance(item, int | float) for item in value):
        yield np.array(value, float)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays(item)


def test_the_sections_follow_tripod_and_every_method_is_there(written):
    text = body(written[1])
    assert re.findall("<h2>(.*?)</h2>", text) == [
        *("Summary", "Methods", "Reproducing this report", "Results"),
        *("Limitations and use", "TRIPOD+AI checklist", "References"),
    ]
    assert len(written[1].validation.results) == 7 and not written[1].problems
    assert all(label in text for label in written[1].validation.labels.values())
    assert not re.search(r"\bnan\b|None", re.sub(r'data-figure=".*?"', "", text))


def test_no_patients_values_or_risks_are_in_the_text_or_the_charts(study, written):
    text, validation = body(written[1]), written[1].validation
    charts = [json.loads(html.unescape(c)) for c in re.findall(r'data-figure="(.*?)"', text)]
    series = list(arrays(charts))
    assert len(charts) == 8 and len(series) > 30
    private = np.concatenate(
        [study.current.values.ravel(), study.historical.values.ravel()]
        + [validation.risks(method) for method in validation.results]
    )
    drawn = np.concatenate(series)
    assert not (np.abs(drawn[:, None] - private) < 1e-10).any()
    assert not any(len(values) in (130, 300) for values in series)
    quoted = {f"{value:.6g}" for value in study.current.values.ravel()}
    assert not quoted & set(re.findall(r"\d\d\.\d{3,}", html.unescape(text)))


def test_the_printed_equation_gives_the_fits_risks(study, written):
    table = lxml.html.fromstring(body(written[1])).get_element_by_id("equation").find(".//tbody")
    terms = study.current.rows.assign(**{"(Intercept)": 1.0})
    scores = sum(
        np.outer(terms[name.text], [float(cell.text.replace("−", "-")) for cell in cells])
        for name, *cells in table
    )
    gap = np.abs(expit(scores).mean(axis=1) - fit(study, PRIOR).predict(terms)["mean"]).max()
    stated = re.search(r"largest gap .*? is ([\d.]+) percentage", written[1].html)[1]
    assert gap < 0.01 and 100 * gap == pytest.approx(float(stated), abs=0.01)


@pytest.fixture(scope="module")
def in_word(written):
    (path := written[0].with_suffix(".docx")).write_bytes(written[1].in_word())
    return path


@pytest.mark.slow
def test_the_word_file_has_every_word_table_and_figure_of_the_page(written, in_word):
    page, document = lxml.html.document_fromstring(body(written[1])), docx.Document(in_word)
    text = "".join(document.element.body.xpath(".//w:t/text()")).replace(
        "report.docx", "report.html"
    )
    for piece in page.body.itertext():
        assert "".join(piece.split()) in "".join(text.split())
    assert [len(table.rows) for table in document.tables] == [
        len(table.findall(".//tr")) for table in page.iter("table")
    ]
    assert len(document.inline_shapes) == len(page.findall(".//figure"))


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("lowriter") and shutil.which("pdftotext")),
    reason="LibreOffice is not installed",
)
def test_a_word_processor_prints_it(in_word):
    profile = f"-env:UserInstallation={(in_word.parent / 'profile').as_uri()}"
    command = ["lowriter", profile, "--headless", "--convert-to", "pdf", in_word.name]
    subprocess.run(command, cwd=in_word.parent, check=True)
    text = subprocess.check_output(["pdftotext", in_word.with_suffix(".pdf"), "-"]).decode()
    assert all(words in text for words in (TAG, "Table 1. The patients", "Figure 8.", "27. Use in"))


def test_a_browser_draws_it_offline_with_names_as_typed(written, browser_page):
    requests, faults = [], []
    browser_page.context.set_offline(True)
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.on("pageerror", faults.append)
    browser_page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
    browser_page.set_viewport_size({"width": 680, "height": 900})
    browser_page.emulate_media(media="print")
    browser_page.goto(written[0].as_uri())
    browser_page.wait_for_function("() => document.querySelectorAll('.cartesianlayer').length >= 8")
    assert requests == [written[0].as_uri()] and not faults
    assert browser_page.locator("img, a, i, b").count() == 0
    assert OUTCOME in browser_page.inner_text("h1")
    assert {f"{TAG}, per 10", f"{LINK}, per 10"} < set(browser_page.locator("th").all_inner_texts())
    ticks = browser_page.locator(".chart").first.locator(".ytick").all_text_contents()
    squeezed = ["".join(tick.split()) for tick in ticks]
    assert squeezed == ["".join(f"{name},per10".split()) for name in (TAG, LINK)]
    assert browser_page.evaluate("document.documentElement.scrollWidth") <= 680


def test_the_command_spells_out_every_choice_safely(study):
    options = {"current": "my data.csv", "standardize": False, "match": {"a": "b c"}}
    options |= {"terms": ["log(x)", "x>5"], "references": {"sex": "$(f)"}, "gap_codes": ["-9"]}
    prior = Prior(c=0.1 + 0.2, projection="imputed")
    command = report_command(replace(study, options=options), prior, {"seed": 7, "quick": None})
    words = shlex.split(command.replace("\\\n", ""))
    assert words[2:17] == [
        *("--current", "my data.csv", "--no-standardize", "--match", "a->b c", "--term", "log(x)"),
        *("--term", "x>5", "--reference", "sex=$(f)", "--gap-code", "-9", "--method", "sab"),
    ]
    assert float(words[words.index("--c") + 1]) == prior.c and "imputed" in words
    assert "--quick" not in words and "'sex=$(f)'" in command
