"""Derived terms from their text. The text is parsed against a short grammar and never run."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product
from typing import Protocol

import numpy as np

from adaptive_core.design.matrix import Expression, Term
from adaptive_core.design.term_names import term_of
from adaptive_core.errors import InputError
from adaptive_core.files.names import closest, find, quote, require, tidy
from adaptive_core.numerics.types import Array

_LONGEST = 500
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_FUNCTIONS = {"log": 1, "log2": 1, "log10": 1, "sqrt": 1, "exp": 1, "abs": 1, "min": 2, "max": 2}
_SYNONYMS = {"ln": "log", "pmin": "min", "pmax": "max"}
_SYMBOLS = {"^": "**", "²": "**2", "³": "**3", "≥": ">=", "≤": "<=", "×": ":", "−": "-"}
# Harrell's outer quantiles for 3 to 7 knots; the others are evenly spaced between them.
_OUTER_KNOTS = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
_GRAMMAR = "Write, for example, log(x), x^2, x>65, cut(x,50,65), rcs(x,4), x:z or x:sex=male."


class Columns(Protocol):
    """What the parser may ask of the data."""

    @property
    def owner(self) -> str: ...
    @property
    def names(self) -> Sequence[str]: ...
    def spellings(self, column: str) -> Sequence[str]: ...
    def plain(self, column: str) -> list[Expression]: ...
    def level(self, column: str, text: str) -> str: ...
    def numbers(self, column: str) -> Array: ...


def parse_terms(text: str, columns: Columns) -> list[Term]:
    """The terms that `text` defines: several for a spline, a cut or a category."""
    column = find(text, columns.names)
    try:
        expressions = columns.plain(column) if column else _Parser(tidy(text), columns).parse()
    except (SyntaxError, RecursionError, OverflowError, MemoryError, UnicodeError):
        raise InputError(f"The term {quote(text)} cannot be read. {_GRAMMAR}") from None
    terms = list(map(term_of, expressions))
    if not all(term.columns for term in terms):
        raise InputError(f"The term {quote(text)} names no column of {columns.owner}.")
    return terms


def _loosely(name: str) -> str:
    """A pattern for `name` in any spacing, that does not end inside a word or a number."""
    words = name.replace("_", " ").split() or [name]
    return r"[\s_]+".join(map(re.escape, words)) + r"(?!(?<=\w)(\w|\.\d))"


def _longest_at(text: str, start: int, names: Sequence[str]) -> tuple[str, int] | None:
    first = text[start : start + 1].casefold()
    found = (
        (name, match.end())
        for name in names
        if name[:1].casefold() == first
        and (match := re.compile(_loosely(name), re.IGNORECASE).match(text, start))
    )
    return max(found, key=lambda pair: pair[1], default=None)


@dataclass
class _Parser:
    """Swaps names for placeholders, lets `ast` find the structure, and keeps what it knows."""

    text: str
    columns: Columns

    def parse(self) -> list[Expression]:
        if len(self.text) > _LONGEST:
            raise SyntaxError
        self.named: list[Callable[[], list[Expression]]] = []
        source = "".join(_SYMBOLS.get(token, token) for token in self._tokens())
        factors = [
            self._expand(ast.parse(factor.strip(), mode="eval").body)
            for factor in source.split(":")
        ]
        if np.prod([float(len(factor)) for factor in factors]) > _LONGEST:
            raise InputError(f"The term {quote(self.text)} expands to too many terms.")
        return [parts[0] if len(parts) == 1 else (":", *parts) for parts in product(*factors)]

    def _tokens(self) -> list[str]:
        text, at, tokens = self.text, 0, []
        names = [name for name in self.columns.names if not name.replace(".", "").isdecimal()]
        while at < len(text):
            rest = text[at:]
            call = re.match(r"(?:np\.)?([A-Za-z]\w*) ?(?=\()", rest)
            found = _longest_at(text, at, names)
            if quoted := re.match(r"`([^`]+)`", rest):
                found = (
                    require(quoted[1], self.columns.names, self.columns.owner),
                    at + quoted.end(),
                )
            if found and not (call and at + call.end() >= found[1]):
                at = self._name(*found)
                tokens.append(f" _{len(self.named) - 1} ")
            elif call and self._is_function(call[1].lower()):
                tokens.append(call[1].lower())
                at += call.end()
            elif symbol := re.match(r"\d*\.?\d+([eE][+-]?\d+)?|[-+*/^()\[\],:<>=²³≥≤×− ]", rest):
                tokens.append(
                    symbol[0] if not symbol[0][-1].isdecimal() else repr(float(symbol[0]))
                )
                at += symbol.end()
            else:
                raise self._unknown(re.split(r"[-+*/^()\[\],:<>=]", rest)[0].strip() or rest)
        return tokens

    @staticmethod
    def _is_function(name: str) -> bool:
        return name in (*_FUNCTIONS, *_SYNONYMS, "i", "cut", "rcs")

    def _unknown(self, word: str) -> InputError:
        is_whole = not re.search(r"[*^:<>=]|\w\(", self.text)
        word = self.text if is_whole else word
        close = closest(word, self.columns.names)
        hint = f" Did you mean {quote(close)}?" if close else "" if is_whole else f" {_GRAMMAR}"
        inside = "" if word == self.text else f", which the term {quote(self.text)} needs"
        return UnknownColumn(
            f"{self.columns.owner} has no column {quote(word)}{inside}.{hint}", word
        )

    def _name(self, column: str, end: int) -> int:
        """Record a column, or a column and its level, and return where it ends."""
        equals = re.compile(r" ?==? ?").match(self.text, end)
        if not equals:
            self.named.append(lambda: self.columns.plain(column))
            return end
        start = equals.end()
        written = re.compile(r"[^:*×]*").match(self.text, start)
        assert written
        unlisted = written[0]
        while unlisted.count(")") > unlisted.count("("):
            unlisted = unlisted[: unlisted.rindex(")")]
        listed = _longest_at(self.text, start, self.columns.spellings(column))
        stop = max(listed[1] if listed else 0, start + len(unlisted))
        level = self.columns.level(column, self.text[start:stop].strip().strip("'\""))
        self.named.append(lambda: [("level", column, level)])
        return stop

    def _expand(self, node: ast.expr) -> list[Expression]:
        match node:
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
                return self.named[int(name[1:])]()
            case ast.Call(func=ast.Name(id="rcs"), args=[x, *knots], keywords=[]) if knots:
                return self._spline(self._one(x), self._constants(knots))
            case ast.Call(func=ast.Name(id="cut"), args=[x, *points], keywords=[]) if points:
                value, cuts = self._one(x), [("number", n) for n in self._constants(points)]
                bands = [("&", ("<=", a, value), ("<", value, b)) for a, b in pairwise(cuts)]
                return [*bands, (">=", value, cuts[-1])]
            case ast.BinOp(left=left, op=ast.Mult(), right=right):
                pairs = product(self._expand(left), self._expand(right))
                return [("*", *pair) for pair in pairs]
        return [self._single(node)]

    def _one(self, node: ast.expr) -> Expression:
        expanded = self._expand(node)
        is_category = isinstance(node, ast.Name) and expanded and expanded[0][0] == "level"
        if len(expanded) != 1 or (is_category and "=" not in self.text):
            raise InputError(f"The term {quote(self.text)} does arithmetic on a category.")
        return expanded[0]

    def _single(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=float() | int() as number) if np.isfinite(number):
                return ("number", float(number))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                inner = self._one(operand)
                negated = ("*", ("number", -1.0), inner)
                return ("number", -inner[1]) if inner[0] == "number" else negated
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return (_OPERATORS[type(op)], self._one(left), self._one(right))
            case ast.Compare(left=left, ops=ops, comparators=others) if len(ops) <= 2:
                sides = pairwise(map(self._one, [left, *others]))
                if all(type(op) in _COMPARISONS for op in ops):
                    tests = [(_COMPARISONS[type(o)], *s) for o, s in zip(ops, sides, strict=True)]
                    return reduce(lambda first, second: ("&", first, second), tests)
            case ast.Call(func=ast.Name(id="i"), args=[inner_node], keywords=[]):
                return self._one(inner_node)
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                name = _SYNONYMS.get(name, name)
                if _FUNCTIONS.get(name) == len(args):
                    return (name, *map(self._one, args))
            case ast.Subscript(value=ast.Call(func=ast.Name(id="rcs")) as call, slice=index):
                parts, position = self._expand(call), self._constants([index])[0]
                if position in range(1, len(parts)):
                    return parts[int(position)]
        raise SyntaxError

    def _constants(self, nodes: list[ast.expr]) -> list[float]:
        numbers = [self._one(node) for node in nodes]
        if any(number[0] != "number" for number in numbers):
            raise SyntaxError
        if any(first[1] >= second[1] for first, second in pairwise(numbers)):
            raise InputError(f"In the term {quote(self.text)}, the points must increase.")
        return [number[1] for number in numbers]

    def _spline(self, x: Expression, knots: list[float]) -> list[Expression]:
        if len(knots) == 1 and knots[0] in _OUTER_KNOTS and x[0] == "column":
            outer = _OUTER_KNOTS[int(knots[0])]
            values = self.columns.numbers(x[1])
            quantiles = np.nanquantile(values, np.linspace(outer, 1 - outer, int(knots[0])))
            knots = sorted({float(f"{knot:.8g}") for knot in quantiles})
        if len(knots) < 3:
            raise InputError(
                f"The spline {quote(self.text)} needs three or more different knots, or a column "
                "with many values and a number of knots from 3 to 7."
            )
        points = [("number", knot) for knot in knots]
        return [x, *(("spline", x, ("number", n + 1.0), *points) for n in range(len(knots) - 2))]


class UnknownColumn(InputError):
    """A term names a column that the data lack."""

    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column
