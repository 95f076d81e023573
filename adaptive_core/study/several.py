"""One study from several, each of which has the same current patients and one history.

Each history was read with its own reference levels, and may treat as a category what another
treats as a number. Here they are all restated in one set of terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adaptive_core.design.matrix import Design, Expression, Term, leaves
from adaptive_core.design.term_names import identity, term_of
from adaptive_core.design.variables import Variable, category_variable, numeric_variable
from adaptive_core.errors import InputError
from adaptive_core.files import limits
from adaptive_core.files.categories import match_level
from adaptive_core.files.cells import parse_number
from adaptive_core.files.names import listing, quote
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel
from adaptive_core.study.published.labels import map_leaves
from adaptive_core.study.study import Study


def _column(cohort: Cohort, name: str) -> tuple[Variable, Array]:
    at = cohort.design.positions[name]
    return cohort.variables[at], cohort.values[:, at]


def _old_terms(study: Study, name: str) -> list[Term]:
    return [t for t in study.current.design.only(study.original).terms if name in t.columns]


def _looked_up(table: Sequence[float], codes: Array) -> Array:
    return np.array([*table, np.nan])[np.nan_to_num(codes, nan=-1).astype(int)]


@dataclass(frozen=True, eq=False)
class _Shared:
    """A column as all the histories will see it, with the current patients' values."""

    variable: Variable
    values: Array

    def meaning(self, level: str, study: Study) -> str | float:
        """One study's level as a level here, or as a number. The same patients have both."""
        own, codes = _column(study.current, self.variable.name)
        seen = self.values[codes == own.levels.index(level)] if level in own.levels else []
        if self.variable.is_category:
            levels, aliases = self.variable.levels, dict(self.variable.aliases)
            return (
                levels[int(seen[0])] if len(seen) else match_level(level, levels, aliases) or level
            )
        number = float(seen[0]) if len(seen) else parse_number(level)
        if number is None:
            raise InputError(
                f"One history uses {quote(own.name)} as a number, and another has its level "
                f"{quote(level)}. Match that level with a number (--match '{own.name}=OLD->NEW')."
            )
        return number

    def leaf(self, leaf: Expression, study: Study) -> Expression:
        if leaf[0] == "column":
            return leaf
        meaning, variable = self.meaning(leaf[2], study), self.variable
        if isinstance(meaning, str):
            return ("level", variable.name, meaning)
        column, number = ("column", variable.name), ("number", meaning)
        if self._is_flag and meaning == 1:
            return column
        return ("&", ("<=", number, column), ("<=", column, number))

    @property
    def _is_flag(self) -> bool:
        return self.variable.binary and (self.variable.low, self.variable.high) == (0, 1)

    def reference_in(self, study: Study) -> str | None:
        """The study's own spelling of the shared reference, if its history knows that level."""
        wanted = self.variable.levels[0] if self.variable.is_category else self.variable.low
        known = _known_levels(study, self.variable.name)
        return next((level for level in known if self.meaning(level, study) == wanted), None)

    def recoded(self, rows: Cohort, study: Study) -> tuple[Variable, Array]:
        """The column of a history's rows, in this coding."""
        own, values = _column(rows, self.variable.name)
        if not own.is_category:
            return own, values
        meanings = [self.meaning(level, study) for level in own.levels]
        if not self.variable.is_category:
            numbers = _looked_up([float(each) for each in meanings], values)
            return numeric_variable(own.name, numbers), numbers
        levels = tuple(level for level in self.variable.levels if level in meanings)
        codes = _looked_up([levels.index(str(each)) for each in meanings], values)
        return category_variable(own.name, levels, codes, own.aliases), codes


def _known_levels(study: Study, name: str) -> list[str]:
    """The history's reference level, and those that it has an effect for."""
    used = (leaf for term in _old_terms(study, name) for leaf in leaves(term.expression))
    levels = [leaf[2] for leaf in used if leaf[:2] == ("level", name)]
    return [*_column(study.current, name)[0].levels[:1], *levels]


def _shared_column(name: str, studies: Sequence[Study]) -> _Shared:
    """A number if any history has it as one, since a level is easily written as a number's."""
    users = [study for study in studies if _old_terms(study, name)]
    versions = users or [study for study in studies if name in study.current.design.positions]
    columns = [_Shared(*_column(study.current, name)) for study in versions]
    shared = next((column for column in columns if not column.variable.is_category), columns[0])
    if not shared.variable.is_category or len(users) < 2:
        return shared
    for study in users:
        more = (str(shared.meaning(level, study)) for level in _known_levels(study, name))
        levels = tuple(dict.fromkeys([*shared.variable.levels, *more]))
        shared = replace(shared, variable=replace(shared.variable, levels=levels))
    # A product with a level cannot be restated against another reference.
    known = [
        [shared.meaning(level, study) for level in _known_levels(study, name)][
            : 1 if any(t.expression[0] != "level" for t in _old_terms(study, name)) else None
        ]
        for study in users
    ]
    reference = next((level for level in levels if all(level in each for each in known)), None)
    if reference is None:
        names = listing(study.histories[0].source.name for study in users)
        raise InputError(
            f"The histories {names} have no level of {quote(name)} that can be the reference of "
            "all. Match their levels, give them the same reference, or leave one history out."
        )
    ordered = tuple(dict.fromkeys([reference, *levels]))
    variable = replace(shared.variable, levels=ordered, high=len(ordered) - 1.0)
    return _Shared(variable, _looked_up([ordered.index(each) for each in levels], shared.values))


@dataclass(frozen=True, eq=False)
class _Restated:
    """One study in the shared columns."""

    study: Study
    columns: dict[str, _Shared]

    def _swaps(self) -> dict[Expression, Expression]:
        """The term of each shared reference gives its place to that of the history's own."""
        swaps = {}
        for name, column in self.columns.items():
            if _old_terms(self.study, name) and (new := column.reference_in(self.study)):
                swaps["level", name, new] = ("level", name, _known_levels(self.study, name)[0])
        return {new: old for new, old in swaps.items() if new != old}

    def terms(self, names: Sequence[str]) -> list[Term]:
        swaps = self._swaps()

        def leaf(old: Expression) -> Expression:
            return self.columns[old[1]].leaf(swaps.get(old, old), self.study)

        own = self.study.current.design.only(names).terms
        return [term_of(map_leaves(term.expression, leaf)) for term in own]

    def added(self, others: Sequence[Study]) -> list[Term]:
        """Its added terms, unless another history settles how their columns enter the model."""

        def is_wanted(term: Term) -> bool:
            if any(_old_terms(self.study, name) for name in term.columns):
                kinds = ((kind, self.columns[name]) for kind, name, *_ in leaves(term.expression))
                return not any(k == "column" and c.variable.is_category for k, c in kinds)
            return all(term.name in other.added for other in others)

        own = self.study.current.design.only(self.study.added).terms
        return self.terms([term.name for term in own if is_wanted(term)])

    def history(self, terms: Sequence[Term]) -> Cohort | HistoricalModel:
        """`terms` are its own, restated."""
        (old,) = self.study.histories
        if old.rows is not None:
            names = dict.fromkeys(name for term in terms for name in term.columns)
            recoded = (self.columns[name].recoded(old.rows, self.study) for name in names)
            variables, values = zip(*recoded, strict=True)
            design = Design(variables, tuple(terms))
            return replace(old.rows, design=design, values=np.column_stack(values))
        model, own = old.table, self.study.current.design.only(old.source.terms).terms
        for swapped in self._swaps():
            levels = [at for at, term in enumerate(own) if swapped[1] in term.columns]
            if any(own[at].expression[0] != "level" for at in levels):
                raise InputError(
                    f"{model.name} has a product with a level of {quote(swapped[1])}, which "
                    "another history has as a number. Give it one form in both."
                )
            model = model.against(sorted(levels, key=lambda at: own[at].expression != swapped))
        return model.renamed([term.name for term in terms])


def combined(studies: Sequence[Study]) -> Study:
    if len(studies) == 1:
        return studies[0]
    first = studies[0].current
    names = dict.fromkeys(name for study in studies for name in study.current.design.positions)
    columns = {name: _shared_column(name, studies) for name in names}
    terms: dict[object, Term] = {}
    restated, sources = [_Restated(study, columns) for study in studies], []
    for each in restated:
        own = [terms.setdefault(identity(t.expression), t) for t in each.terms(each.study.original)]
        sources.append(each.history(own))
    added = [term for each in restated for term in each.added(studies)]
    for term in (*added, *first.design.only(first.design.centre_terms).terms):
        terms.setdefault(identity(term.expression), term)
    limits.check_terms(len(terms), first.name, len(first.y))
    used = [columns[name] for name in dict.fromkeys(n for t in terms.values() for n in t.columns)]
    current = replace(
        first,
        design=Design(tuple(c.variable for c in used), tuple(terms.values()), first.design.centre),
        values=np.column_stack([column.values for column in used]),
        notes=tuple(dict.fromkeys(note for study in studies for note in study.current.notes)),
    )
    return replace(
        studies[0],
        current=current,
        historical=tuple(sources),
        remarks=_by_history(studies, [study.remarks for study in studies]),
        warnings=_by_history(studies, [study.warnings for study in studies]),
        unmeasured=tuple(dict.fromkeys(name for study in studies for name in study.unmeasured)),
        paper_steps={k: step for s in reversed(studies) for k, step in s.paper_steps.items()},
    )


def about(name: str, text: str) -> str:
    """`text`, so that it says which of several histories it is about."""
    return text if name in text else f"{name}: {text}"


def _by_history(studies: Sequence[Study], texts: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(
        about(study.histories[0].source.name, text)
        for study, own in zip(studies, texts, strict=True)
        for text in own
    )
