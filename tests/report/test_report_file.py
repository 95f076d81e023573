"""The report of a study with historical rows and awkward names, read as a browser reads it."""

import base64
import html
import json
import re
import shlex
from dataclasses import replace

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
    return report.html[: report.html.index("<script>")]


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
        *("Limitations and use", "References"),
    ]
    assert len(written[1].validation.results) == 10 and not written[1].problems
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


def test_the_printed_equation_gives_the_fits_log_odds(study, written):
    lines = re.search(r'<pre id="equation">score =\n(.*?)</pre>', written[1].html, re.DOTALL)[1]
    intercept, *terms = html.unescape(lines).replace("−", "-").strip().splitlines()
    score = float(intercept)
    for line in terms:
        coefficient, name = line.split(" × ")
        score += float(coefficient.replace(" ", "")) * study.current.rows[name].to_numpy()
    risks = fit(study, PRIOR).risk_draws(study.current.rows)
    assert score == pytest.approx(np.log(risks / (1 - risks)).mean(axis=0), abs=1e-3)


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
