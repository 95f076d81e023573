"""The terms of a model, and their values for rows of source columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from adaptive_core.design.variables import Variable
from adaptive_core.numerics.types import Array

# ("column", name), ("level", name, level), ("number", value) or (operation, *expressions)
Expression: TypeAlias = tuple[Any, ...]
# The last level of a centre's variable, which no fitted patient has.
NEW_CENTRE = "(new centre)"


def _spline(x: Array, number: float, *knots: float) -> Array:
    """One nonlinear term of a restricted cubic spline, scaled as in Harrell's rms."""
    knot, first, next_to_last, last = knots[int(number) - 1], knots[0], *knots[-2:]

    def cube(at: float) -> Array:
        return np.maximum(x - at, 0.0) ** 3

    tail = cube(next_to_last) * (last - knot) - cube(last) * (next_to_last - knot)
    return (cube(knot) - tail / (last - next_to_last)) / (last - first) ** 2


def _indicator(compare: np.ufunc) -> Callable[[Array, Array], Array]:
    return lambda left, right: np.where(np.isfinite(left + right), compare(left, right), np.nan)


OPERATIONS: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    ":": lambda *factors: reduce(np.multiply, factors),
    "&": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": _indicator(np.less),
    "<=": _indicator(np.less_equal),
    ">": _indicator(np.greater),
    ">=": _indicator(np.greater_equal),
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "spline": _spline,
}


def leaves(expression: Expression) -> Iterator[Expression]:
    """The columns and levels that `expression` reads."""
    if expression[0] in ("column", "level"):
        yield expression
    elif expression[0] != "number":
        for part in expression[1:]:
            yield from leaves(part)


def is_constant(column: Array) -> bool:
    """Whether a term has one value, gaps aside."""
    seen = column[~np.isnan(column)]
    return not len(seen) or bool(np.ptp(seen) <= 1e-13 * abs(seen[0]))


@dataclass(frozen=True)
class Term:
    """One column of the design matrix. A category's or a spline's terms share a `group`."""

    name: str
    expression: Expression
    group: str

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(leaf[1] for leaf in leaves(self.expression)))


@dataclass(frozen=True)
class Design:
    """Turns values (rows, variables) into a matrix (rows, terms).

    The variable named `centre` has a term for every level, and those terms share one prior.
    """

    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    centre: str = ""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms)

    @property
    def groups(self) -> tuple[str, ...]:
        """For each term, the predictor that it belongs to."""
        return tuple(term.group for term in self.terms)

    @property
    def centre_terms(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms if term.columns == (self.centre,))

    @property
    def is_predictor(self) -> np.ndarray:
        """For each term, whether it is a predictor's and not a centre's."""
        return np.array([term.columns != (self.centre,) for term in self.terms])

    @property
    def predictor_terms(self) -> tuple[str, ...]:
        return tuple(compress(self.names, self.is_predictor))

    def at_new_centre(self, values: Array) -> np.ndarray:
        if not self.centre:
            return np.zeros(len(values), bool)
        at = self.positions[self.centre]
        return values[:, at] == len(self.variables[at].levels) - 1

    @cached_property
    def positions(self) -> dict[str, int]:
        return {variable.name: index for index, variable in enumerate(self.variables)}

    @property
    def references(self) -> list[str]:
        """For each term that is one level, its category's reference level; "" for the others."""
        return [
            self.variables[self.positions[term.columns[0]]].levels[0]
            if term.expression[0] == "level" and term.columns != (self.centre,)
            else ""
            for term in self.terms
        ]

    def only(self, names: Sequence[str]) -> "Design":
        """These terms, in this order, from the same variables."""
        named = dict(zip(self.names, self.terms, strict=True))
        return Design(self.variables, tuple(named[name] for name in names), self.centre)

    @cached_property
    def _is_identity(self) -> bool:
        plain = [("column", variable.name) for variable in self.variables]
        return [term.expression for term in self.terms] == plain

    def matrix(self, values: Array) -> Array:
        if self._is_identity:
            return values
        matrix = np.empty((len(values), len(self.terms)))
        for index, term in enumerate(self.terms):
            matrix[:, index] = self.evaluate(term, values.T)
        return matrix

    def evaluate(self, term: Term, columns: Array | Sequence[Array]) -> Array:
        """`term` from one array a variable. It is not finite at a gap or where it is undefined."""

        def value(node: Expression) -> Any:
            if node[0] == "number":
                return np.float64(node[1])
            if node[0] in OPERATIONS:
                return OPERATIONS[node[0]](*map(value, node[1:]))
            position = self.positions[node[1]]
            if node[0] == "column":
                return columns[position]
            code = self.variables[position].levels.index(node[2])
            return np.where(np.isnan(columns[position]), np.nan, columns[position] == code)

        with np.errstate(all="ignore"):
            return value(term.expression)
