"""The printed equation, the nomogram and the points chart, read as a person would read them."""

import re
from itertools import chain, groupby
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import adaptive_core as ac
from adaptive_core.report.exports import equation
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.formats import exported
from adaptive_core.report.exports.nomogram import accuracy
from tests.evaluation.made_up import clinic, clinic_study, fit_around
from tests.report.exported import AGE, CRP, LEVELS, OUTCOMES, patients, study_and_fit

SIGNS = {"×": "*", "−": "-", "^": "**", "≤": "<=", "≥": ">=", "[": "1.0*(", "]": ")"}
FUNCTIONS = {"ln": np.log, "max": np.maximum, "min": np.minimum}
FUNCTIONS |= {name: getattr(np, name) for name in ("log2", "log10", "sqrt", "exp", "abs")}


def worked_out(text, rows, **known):
    for name in rows:
        known[symbol := f"column{len(known)}"] = rows[name].to_numpy()
        for level in set(rows[name]) | {"(new centre)"}:
            known[flag := f"flag{len(known)}"] = (rows[name] == level).to_numpy()
            text = text.replace(f"{name} is “{level}”", flag)
        text = re.sub(rf"“{re.escape(name)}”|\b{re.escape(name)}\b", symbol, text)
    return eval(text.translate(str.maketrans(SIGNS)), FUNCTIONS | known)


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_printed_equation_gives_predicts_risks_and_its_true_gap(kind):
    study, fit = study_and_fit(kind, spread=0.1)
    model, rows = Description(fit, study.current), study.current.rows
    table = equation.coefficients(model).map(lambda cell: float(cell.replace("−", "-")))
    levels = [term.expression[1:] for term in model.design.terms if term.expression[0] == "level"]
    defined = equation.definitions(model) | {f"{a}={b}": f"[{a} is “{b}”]" for a, b in levels}
    terms = [worked_out(defined[t], rows) if t in defined else rows[t] for t in fit.terms]
    scores = np.column_stack([np.ones(len(rows)), *terms]) @ table[: 1 + len(terms)].to_numpy()
    formula = re.search(r"1 [/−] .*?\)\)|$", equation.rule(model))[0] or "score"
    found = worked_out(formula, pd.DataFrame(), score=scores).mean(axis=1)
    gap = np.abs(found - fit.predict(rows)["mean"]).max()
    assert gap < 0.01 and gap == pytest.approx(model.accuracy(model.printed).largest_gap, abs=1e-9)
    if kind == "survival":
        survival = table.iloc[-1].to_numpy() ** np.exp(scores - table.iloc[0].to_numpy())
        assert 1 - survival.mean(axis=1) == pytest.approx(found, abs=1e-4)
    if fit.family.is_risk:
        assert model.patients.gap(fit.parameters.mean(axis=(0, 1))[None]) > 0.01


def texts_by_title(svg):
    """Under each title at the left margin, its labels as (x, y, text, is bold)."""
    found, labels = {}, []
    for node in ElementTree.fromstring(svg).findall("{*}text"):
        x, y, bold = float(node.get("x")), float(node.get("y")), node.get("font-weight") == "bold"
        if node.get("text-anchor") == "middle":
            labels.append((x, y, node.text, bold))
        elif bold:
            found[node.text] = y
    return {
        title: [each for each in labels if top - 12 <= each[1] < below - 12]
        for (title, top), below in zip(
            found.items(), [*list(found.values())[1:], np.inf], strict=True
        )
    }


def test_a_ruler_on_the_nomogram_gives_the_risk():
    study = clinic_study()
    scales = texts_by_title(exported(fit := fit_around(study), "nomogram", study))

    def axis(title, scale=float):
        return np.array(sorted((scale(text), x) for x, _, text, _ in scales[title])).T

    rows = clinic(40, seed=3).query("50 < `Age (years)` < 80 and 3 < crp < 20")
    places = [np.interp(rows[name], *axis(name)) for name in (AGE, "crp")]
    places.append(rows["stage"].map({text: x for x, _, text, _ in scales["stage"]}))
    total = sum(np.interp(place, *axis("Points")[::-1]) for place in places)
    logits = axis("Risk", lambda text: fit.family.linear(float(text[:-1]) / 100))
    risks = fit.family.mean(np.interp(np.interp(total, *axis("Total points")), *logits[::-1]))
    intercept, *slopes = (model := Description(fit, study.current)).single
    drawn = fit.family.mean(intercept + fit.encoder.matrices(rows)[0] @ slopes)
    assert risks == pytest.approx(drawn, abs=1e-3)
    assert np.abs(risks - fit.predict(rows)["mean"]).mean() < 2 * accuracy(model).mean_gap


def holds(band, value):
    if "to" in band:
        low, high = band.split(" to ")
        return holds(low if ">" in low else f"≥{low}", value) and holds(
            high if "<" in high else f"≤{high}", value
        )
    if "–" in band:
        return holds(band.replace("–", " to "), value)
    test = band.translate(str.maketrans(SIGNS)) if band[0] in "<>≤≥" else f"=={band}"
    return eval(f"{value}{test}")


def test_adding_up_the_points_chart_has_the_accuracy_that_it_states(tmp_path):
    old = ac.HistoricalModel((AGE,), [0.05], [[1e-4]])
    study = ac.load_study(clinic(150), "died", historical_model=old, terms=["crp", "crp>10.5"])
    fit, rows = fit_around(study, {AGE: 0.05, "crp": 0.1, "crp>10.5": 0.7}), study.current.rows
    stated = ac.export_model(fit, "points", tmp_path / "p.svg", study=study)
    strips = texts_by_title(re.sub(r".*>risk<.*", "", (tmp_path / "p.svg").read_text("utf-8")))

    def look_up(title, value):
        lines = [[each[2] for each in run] for _, run in groupby(strips[title], lambda e: e[3])]
        cells = zip(chain(*lines[::2]), chain(*lines[1::2]), strict=True)
        (text,) = (
            t for band, t in cells if (band == value if title == "stage" else holds(band, value))
        )
        return 0 if "<" in text else float(text.strip(">%"))

    totals = sum(np.array([look_up(name, value) for value in rows[name]]) for name in rows)
    last = next(title for title in strips if title.startswith("Total"))
    gaps = np.abs([look_up(last, total) / 100 for total in totals] - fit.predict(rows)["mean"])
    assert (gaps.max(), gaps.mean()) == pytest.approx(stated[:2]) and gaps.mean() < 0.02


@pytest.mark.parametrize("to", ["nomogram", "points"])
@pytest.mark.parametrize("kind", ["centres", "survival", "continuous"])
def test_a_chart_has_every_level_and_no_patients_extreme(kind, to, tmp_path):
    study, fit = study_and_fit(kind, spread=0.1)
    stated = ac.export_model(fit, to, tmp_path / "chart.svg", study=study)
    texts = [node.text for node in ElementTree.parse(tmp_path / "chart.svg").findall("{*}text")]
    assert all(level.replace(" ", "") in "".join(texts).replace(" ", "") for level in LEVELS)
    assert str(patients()[CRP].max()) not in "".join(texts)
    assert stated.mean_gap < 0.25 * fit.predict(study.current.rows)["mean"].std()


def test_too_many_products_for_a_chart_are_refused_with_the_repair():
    rows = patients()[[AGE, "weight", "score", "site", "died"]]
    old = ac.HistoricalModel((AGE,), [0.05], [[1e-4]])
    terms = [f"{AGE}:weight", "weight:score", "score:site"]
    study = ac.load_study(rows, "died", historical_model=old, terms=terms)
    with pytest.raises(ac.InputError, match="fewer products"):
        exported(fit_around(study), "nomogram")
