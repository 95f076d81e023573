"""A term's arithmetic in any language. A spline is spelt out here, so no language defines one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce

from adaptive_core.design.matrix import Expression
from adaptive_core.files.names import number_text

_RANKS = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_COMPARISONS = ("<", "<=", ">", ">=")


@dataclass(frozen=True)
class Notation:
    """`column` and `level` write the leaves, and so are the only place for users' text.

    `flag` turns a comparison into 1 or 0. `words` holds what the language spells otherwise; an
    operator that is spelt as a name is written as a function.
    """

    column: Callable[[str], str]
    level: Callable[[str, str], str]
    flag: str
    words: Mapping[str, str] = field(default_factory=dict)

    def write(self, node: Expression, outer: int = 0) -> str:
        kind, *parts = _elementary(node)
        word = self.words.get(kind, kind)
        if kind == "column":
            return self.column(*parts)
        if kind == "level":
            return self.flag.format(self.level(*parts))
        if kind == "number":
            return f"({number_text(parts[0])})" if parts[0] < 0 else number_text(parts[0])
        if kind in _COMPARISONS:
            return self.flag.format(f" {word} ".join(map(self.write, parts)))
        if word.isidentifier():
            return f"{word}({', '.join(map(self.write, parts))})"
        if kind not in _RANKS:
            return word.format(*map(self.write, parts))
        rank = _RANKS[kind]
        sides = self.write(parts[0], rank + (kind == "^")), self.write(parts[1], rank + 1)
        text = (word if kind == "^" else f" {word} ").join(sides)
        return f"({text})" if rank < outer else text


def _elementary(node: Expression) -> Expression:
    if node[0] in (":", "&"):
        return reduce(lambda left, right: ("*", left, right), node[1:])
    return _spline(*node[1:]) if node[0] == "spline" else node


def _spline(x: Expression, number: Expression, *knots: Expression) -> Expression:
    knot, first, next_to_last, last = knots[int(number[1]) - 1], knots[0], *knots[-2:]

    def cube(at: Expression) -> Expression:
        return ("^", ("max", ("-", x, at), ("number", 0)), ("number", 3))

    def between(low: Expression, high: Expression) -> Expression:
        return ("number", float(f"{high[1] - low[1]:.12g}"))

    def weighted(at: Expression, other: Expression) -> Expression:
        return ("/", ("*", cube(at), between(knot, other)), between(next_to_last, last))

    cubes = ("+", ("-", cube(knot), weighted(next_to_last, last)), weighted(last, next_to_last))
    return ("/", cubes, ("^", between(first, last), ("number", 2)))
