"""The model as a workbook with live formulas. Users' text is only ever the value of a cell."""

import io
from typing import Any

import numpy as np

from adaptive_core.families.family import with_intercept
from adaptive_core.files.names import INTERCEPT
from adaptive_core.inference.diagnostics import ENDS
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.inputs import Input
from adaptive_core.report.exports.notation import Notation

_FUNCTIONS = {name: name.upper() for name in ("log10", "sqrt", "exp", "abs", "min", "max")}
_FUNCTIONS |= {"log": "LN", "log2": "LOG({},2)"}
# Rows are counted from 1, as in a formula.
_FIRST_INPUT, _TERMS, _OLD, _FIRST_DRAW = 10, 2, 3, 4
_NO_RESULT = "Check the values"


def workbook(model: Description) -> bytes:
    from xlsxwriter import Workbook

    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(buffer := io.BytesIO(), {"in_memory": True, **as_text}) as book:
        form, sums, levels = map(book.add_worksheet, ("Calculator", "Model", "Levels"))
        for sheet in (form, sums, levels):
            # Otherwise text such as {=1} would be taken for an array formula.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        form.hide_gridlines(2)
        form.fit_to_pages(1, 0)
        form.set_column_pixels(0, 0, 260)
        form.set_column_pixels(1, 3, 170)
        form.write("A1", model.title, book.add_format({"bold": True, "font_size": 15}))
        form.write("A2", " ".join(model.warnings), book.add_format({"font_color": "#A33C00"}))
        heading = book.add_format({"bold": True, "bottom": 1})
        form.write_row(_FIRST_INPUT - 2, 0, ["Predictor", "Value", "Usual range", "Check"], heading)
        for at, each in enumerate(model.inputs):
            _write_input(book, form, levels, at, each)
        below = _FIRST_INPUT + len(model.inputs)
        form.write(below, 0, "Type in the shaded cells. The starting values are invented.")
        form.write(below + 1, 0, model.accuracy(model.draws).text)
        _write_results(book, form, model, _write_sums(sums, model, heading))
    return buffer.getvalue()


def _write_input(book: Any, form: Any, levels: Any, at: int, each: Input) -> None:
    """Column B of Levels holds the value that the terms use, or an error if there is none."""
    from xlsxwriter.utility import xl_range_abs

    row = _FIRST_INPUT + at
    cell, used = f"Calculator!B{row}", f"Levels!B{at + 1}"
    shaded = {"bg_color": "#FFF6DC", "border": 1, "border_color": "#BBBBBB", "align": "right"}
    form.write(row - 1, 0, each.name)
    levels.write_row(at, 0, [each.name, None, *each.levels])
    if each.levels:
        form.write(
            row - 1, 1, each.text_of(each.example), book.add_format(shaded | {"num_format": "@"})
        )
        options = xl_range_abs(at, 2, at, 1 + len(each.levels))
        form.data_validation(f"B{row}", {"validate": "list", "source": f"=Levels!{options}"})
        place = f'SUMPRODUCT(EXACT({options},{cell}&"")*(COLUMN({options})-2))'
        otherwise = len(each.levels) - 1 if each.fallback else "NA()"
        value = f"IF({place}>0,{place}-1,{otherwise})"
        check = f'IF(ISNUMBER({used}),"","Choose from the list")'
    else:
        form.write(row - 1, 1, each.example, book.add_format(shaded))
        form.write(row - 1, 2, each.range_text, book.add_format({"indent": 1}))
        value = f"IF(ISNUMBER({cell}),{cell},NA())"
        outside = f'IF(OR(B{row}<{each.low!r},B{row}>{each.high!r}),"Unusual: check the unit","")'
        check = f'IF(ISNUMBER(B{row}),{outside},"Enter a number")'
    levels.write_formula(at, 1, value, None, each.example)
    form.write_formula(row - 1, 3, check, book.add_format({"font_color": "#A33C00"}), " ")


def _write_sums(sheet: Any, model: Description, heading: Any) -> list[float]:
    """Gives each row's prediction, since a viewer that does not calculate shows stored values."""
    from xlsxwriter.utility import xl_col_to_name

    cells = {each.name: f"Levels!$B${at + 1}" for at, each in enumerate(model.inputs)}

    def is_level(name: str, level: str) -> str:
        return f"{cells[name]}={model.named[name].levels.index(level)}"

    notation = Notation(cells.__getitem__, is_level, "IF({},1,0)", _FUNCTIONS)
    formulas = ["1", *(notation.write(term.expression) for term in model.design.terms)]
    terms = np.nan_to_num(with_intercept(model.design.matrix(model.example[None]))[0])
    sheet.write_row(0, 0, ["", "Score", "Prediction", INTERCEPT, *model.design.names], heading)
    sheet.write(_TERMS - 1, 0, "This patient")
    for at, formula in enumerate(formulas):
        sheet.write_formula(_TERMS - 1, 3 + at, formula, None, terms[at])
    last, family, old = xl_col_to_name(2 + len(terms)), model.fit.family, model.fit.old_equation
    rows = {} if old is None else {_OLD: ("Old model", old)}
    rows |= {_FIRST_DRAW + at: (f"Draw {at + 1}", b) for at, b in enumerate(model.draws)}
    predictions = []
    for row, (name, coefficients) in rows.items():
        score = coefficients @ terms
        predictions.append(float(family.mean(score)))
        sheet.write_row(row - 1, 0, [name, None, None, *coefficients])
        total = f"SUMPRODUCT(D{row}:{last}{row},$D${_TERMS}:${last}${_TERMS})"
        sheet.write_formula(row - 1, 1, total, None, score)
        mean = model.formula.upper().replace("SCORE", f"B{row}")
        sheet.write_formula(row - 1, 2, mean, None, predictions[-1])
    sheet.set_column(0, 2 + len(terms), 14)
    sheet.freeze_panes(_TERMS, 1)
    return predictions


def _write_results(book: Any, form: Any, model: Description, predictions: list[float]) -> None:
    count, name = len(model.draws), model.fit.family.prediction
    draws, each = f"Model!C{_FIRST_DRAW}:C{_FIRST_DRAW + count - 1}", predictions[-count:]
    results = {name.capitalize(): (f"AVERAGE({draws})", float(np.mean(each)))}
    for title, share in zip(("90% interval, from", "90% interval, to"), ENDS, strict=True):
        results[title] = (f"PERCENTILE({draws},{share})", np.quantile(each, share))
    if model.fit.old_equation is not None:
        results[f"Old {name}"] = (f"Model!C{_OLD}", predictions[0])
    digits = {"num_format": "0.0%" if model.is_risk else "General", "align": "right"}
    for row, (title, (formula, value)) in enumerate(results.items(), start=3):
        weight = {"bold": row == 3}
        form.write(row, 0, title, book.add_format(weight))
        checked = f'IFERROR({formula},"{_NO_RESULT}")'
        form.write_formula(row, 1, checked, book.add_format(digits | weight), value)
