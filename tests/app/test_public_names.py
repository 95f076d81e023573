"""Each public name is in the manual, and has a docstring that matches its code."""

import ast
import doctest
import inspect
import re
import typing

import pytest

import adaptive_core as ac
from tests.support import ROOT

MANUAL = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
# What an example may take for granted.
GIVEN = {"study": ac.Study, "fit": ac.BorrowingFit, "cohort": ac.Cohort}


def entries(text, title):
    section = re.search(rf"^{title}:\n((?: .*\n)+)", text, re.MULTILINE)
    return re.findall(r"^ {4}\**(\w+): \S", section[1], re.MULTILINE) if section else []


def has(kind, name):
    is_field = any(name in inspect.get_annotations(base) for base in kind.__mro__)
    return hasattr(kind, name) or is_field or name in inspect.signature(kind).parameters


def result_of(node, known):
    """What `node` stands for, as far as annotations tell. Checks each name and call on the way."""
    if isinstance(node, ast.Name):
        return known.get(node.id)
    if isinstance(node, ast.Attribute) and (owner := result_of(node.value, known)):
        assert hasattr(ac, node.attr) if owner is ac else has(owner, node.attr), node.attr
        return found if callable(found := getattr(owner, node.attr, None)) else None
    if isinstance(node, ast.Call) and (function := result_of(node.func, known)):
        signature, owner = inspect.signature(function), result_of(node.func.value, known)
        unbound = [None] * (owner is not ac and not inspect.ismethod(function))
        signature.bind(*unbound, *node.args, **{k.arg: None for k in node.keywords if k.arg})
        result = function if inspect.isclass(function) else signature.return_annotation
        result = getattr(ac, result, None) if isinstance(result, str) else result
        result = typing.get_origin(result) or result
        return result if getattr(result, "__module__", "").startswith("adaptive_core") else None
    return None


@pytest.mark.parametrize("name", ac.__all__)
def test_a_public_name_is_documented(name):
    assert re.search(rf"(ac\.|`){name}\b", MANUAL), "show it in the manual, or make it private"
    public = getattr(ac, name)
    text = inspect.cleandoc(public.__doc__)
    if attributes := entries(text, "Attributes"):
        assert [each for each in attributes if not has(public, each)] == []
    elif not (inspect.isclass(public) and issubclass(public, Exception)):
        signature = inspect.signature(public)
        assert sorted(entries(text, "Args")) == sorted(signature.parameters)
        assert ("\nReturns:\n" in text) == (signature.return_annotation is not None)

    examples = doctest.DocTestParser().get_examples(text)
    assert examples
    known = {"ac": ac, **GIVEN}
    for statement in ast.parse("".join(example.source for example in examples)).body:
        for node in ast.walk(statement):
            result_of(node, known)
        if isinstance(statement, ast.Assign):
            known[statement.targets[0].id] = result_of(statement.value, known)


@pytest.mark.parametrize(
    "wrong", ["ac.fitt(study)", "ac.fit(study, sed=1)", "ac.fit(study).sumary"]
)
def test_a_wrong_example_is_noticed(wrong):
    with pytest.raises((AssertionError, TypeError)):
        result_of(ast.parse(wrong, mode="eval").body, {"ac": ac, **GIVEN})
