"""The forms in which a model can be handed over."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from adaptive_core import progress
from adaptive_core.errors import InputError
from adaptive_core.evaluation.old_model import with_old_model
from adaptive_core.files.writing import check_writable, write_atomically
from adaptive_core.report.exports import equation, excel, nomogram, points, programs, scales
from adaptive_core.report.exports.description import Accuracy, Description
from adaptive_core.results.fit import Fit
from adaptive_core.study.study import Study


@dataclass(frozen=True)
class Form:
    """`obstacle` says at once why a model cannot take this form, or is empty."""

    title: str
    file_name: str
    about: str
    write: Callable[[Description], bytes]
    accuracy: Callable[[Description], Accuracy] = lambda model: model.accuracy(model.draws)
    obstacle: Callable[[Description], str] = lambda model: ""


FORMS = {
    "calculator": Form(
        "Calculator",
        "calculator.html",
        "One web page for a phone or a desk. It works offline and sends nothing.",
        programs.calculator,
    ),
    "excel": Form("Excel", "model.xlsx", "A workbook with live formulas.", excel.workbook),
    "r": Form("R", "model.R", "A function, risk(), in base R.", programs.r_code),
    "python": Form(
        "Python", "model.py", "A function, risk(), that needs no package.", programs.python_code
    ),
    "equation": Form(
        "Equation",
        "equation.txt",
        "The equation as text, with every derived term written out.",
        equation.equation_text,
        lambda model: model.accuracy(model.printed),
    ),
    "nomogram": Form(
        "Nomogram",
        "nomogram.svg",
        "Scales to read with a ruler, as a figure for a journal.",
        nomogram.nomogram,
        nomogram.accuracy,
        scales.obstacle,
    ),
    "points": Form(
        "Points chart",
        "points.svg",
        "Whole points to add up, as a figure for a journal.",
        points.points_chart,
        points.accuracy,
        scales.obstacle,
    ),
}


def _described(fit: Fit, to: str, study: Study | None) -> Description:
    if to not in FORMS:
        raise InputError(f"A model can be exported to {', '.join(FORMS)}; not to {to!r}.")
    if obstacle := FORMS[to].obstacle(Description(fit)):
        raise InputError(obstacle)
    return Description(with_old_model(study, fit), study.current) if study else Description(fit)


def exported(fit: Fit, to: str, study: Study | None = None) -> bytes:
    model = _described(fit, to, study)
    return FORMS[to].write(model)


def export_model(
    fit: Fit, to: str, out: str | os.PathLike[str], *, study: Study | None = None
) -> Accuracy:
    """Write a model in a form that other people can use without this software.

    Args:
        fit: A fitted model.
        to: "calculator", "excel", "r", "python", "equation", "nomogram" or "points".
        out: The file to write, whole or not at all.
        study: The fit's study. It adds the old model's prediction, and accuracy is then measured
            on its patients and not on invented ones.
    Returns:
        The `largest_gap` and `mean_gap` from `predict`'s means, and the `text` that says so.
    Example:
        >>> ac.export_model(fit, "calculator", "calculator.html", study=study).text
    """
    check_writable(out)
    with progress.span(0, 1, "Exporting the model"):
        model = _described(fit, to, study)
        write_atomically(out, FORMS[to].write(model))
    return FORMS[to].accuracy(model)
