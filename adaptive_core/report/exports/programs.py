"""The model as a Python function, an R function and a calculator in one web page."""

import json
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps

from adaptive_core.files.names import number_text
from adaptive_core.inference.diagnostics import ENDS
from adaptive_core.report.exports.description import Description
from adaptive_core.report.exports.notation import Notation


def render(template: str, **context: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("adaptive_core.report.exports"),
        autoescape=template.endswith((".html", ".svg")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = number_text
    environment.filters["numbers"] = lambda row: ", ".join(map(number_text, row))
    return environment.get_template(f"{template}.jinja").render(**context).encode()


def _program(
    template: str,
    model: Description,
    text: Callable[[str], str],
    value: str,
    flag: str,
    **words: str,
) -> bytes:
    """`text` writes a string literal, and `value` looks one up among the patient's values."""

    def column(name: str) -> str:
        return value.format(text(name))

    notation = Notation(column, lambda name, level: f"{column(name)} == {text(level)}", flag, words)
    terms = [notation.write(term.expression) for term in model.design.terms]
    return render(template, model=model, terms=terms, text=text, ends=ENDS)


def python_code(model: Description) -> bytes:
    return _program("model.py", model, ascii, "x[{}]", "float({})", **{"^": "pow"})


def _r_text(text: str) -> str:
    """In ASCII, so that the file reads the same in every locale."""
    each = (
        json.dumps(c)[1:-1] if " " <= c <= "~" else f"\\U{{{ord(c):x}}}" for c in text if c != "\0"
    )
    return f'"{"".join(each)}"'


def r_code(model: Description) -> bytes:
    return _program("model.R", model, _r_text, "x({})", "as.numeric({})", min="pmin", max="pmax")


def calculator(model: Description) -> bytes:
    def text(words: str) -> str:
        return str(htmlsafe_json_dumps(words))

    return _program("calculator.html", model, text, "x.get({})", "Number({})", **{"^": "pow"})
