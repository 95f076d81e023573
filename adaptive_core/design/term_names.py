"""The name and the identity of a term."""

from adaptive_core.design.matrix import Expression, Term, leaves
from adaptive_core.files.names import number_text

_PRECEDENCE = {"<": 1, "<=": 1, ">": 1, ">=": 1, "+": 2, "-": 2, "*": 3, "/": 3, "^": 4}


def render(node: Expression, outer: int = 0) -> str:
    """The one spelling of an expression, which parses back to it."""
    kind = node[0]
    if kind in ("column", "level"):
        return "=".join(node[1:])
    if kind == "number":
        return f"({number_text(node[1])})" if node[1] < 0 and outer > 1 else number_text(node[1])
    if kind == "spline":
        knots = ",".join(render(knot) for knot in node[3:])
        return f"rcs({render(node[1])},{knots})[{render(node[2])}]"
    if kind == ":":
        return ":".join(map(render, node[1:]))
    if kind == "&":
        rank, text = 1, f"{render(node[1])}{node[2][0]}{render(node[2][2], 2)}"
    elif kind in _PRECEDENCE:
        rank = _PRECEDENCE[kind]
        text = (
            f"{render(node[1], rank + (kind == '^' or rank == 1))}{kind}{render(node[2], rank + 1)}"
        )
    else:
        return f"{kind}({','.join(map(render, node[1:]))})"
    return f"({text})" if rank < outer else text


def term_of(expression: Expression) -> Term:
    sources = dict.fromkeys(leaf[1] for leaf in leaves(expression))
    return Term(render(expression), expression, ":".join(sources))


def identity(expression: Expression) -> object:
    """Equal for two terms that differ only in the order of their factors."""
    is_product = expression[0] in (":", "*")
    return tuple(sorted(map(repr, expression[1:]))) if is_product else expression


def replaced_column(term: Term) -> str | None:
    """The column that `term` stands in for. A power or a product is added beside its columns."""
    kind = term.expression[0]
    is_power = kind == "^" and term.expression[2] in [("number", n) for n in (2.0, 3.0, 4.0)]
    return term.columns[0] if len(term.columns) == 1 and kind != ":" and not is_power else None
