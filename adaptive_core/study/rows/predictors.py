"""From patients and the kinds of their columns to terms, and then to a cohort."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from adaptive_core import progress
from adaptive_core.design.formulas import parse_terms
from adaptive_core.design.matrix import Design, Expression, Term, is_constant, leaves
from adaptive_core.design.new_rows import check_defined
from adaptive_core.design.term_names import identity, replaced_column
from adaptive_core.design.variables import Variable, category_variable, numeric_variable
from adaptive_core.errors import InputError
from adaptive_core.files import limits
from adaptive_core.files.categories import Labels, default_reference, labels_of, match_level
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.measurements import check_for_gap_codes, numbers_of
from adaptive_core.files.names import find, key, listing, quote
from adaptive_core.numerics.types import Array
from adaptive_core.study.checks.cautions import cohort_notes
from adaptive_core.study.checks.horizon import check_horizon
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.rows.centres import with_centres
from adaptive_core.study.rows.patients import Patients
from adaptive_core.study.rows.roles import kind_of


@dataclass(frozen=True)
class Unbound:
    """Lets a term be parsed before the kinds and levels of its columns are settled."""

    table: Table
    other_names: tuple[str, ...] = ()

    @property
    def owner(self) -> str:
        return self.table.name

    @property
    def names(self) -> Sequence[str]:
        return (*self.table.names, *self.other_names)

    def spellings(self, column: str) -> Sequence[str]:
        found = self.table.get(column)
        return [*found.word_counts, *found.value_labels.values()][:1000] if found else []

    def plain(self, column: str) -> list[Expression]:
        return [("column", column)]

    def level(self, column: str, text: str) -> str:
        return text

    def numbers(self, column: str) -> Array:
        return np.arange(100.0)


def kinds_needed(terms: Iterable[Term], patients: Patients) -> dict[str, str]:
    """The kind of each column that `terms` name, even one that would be ignored otherwise."""
    kinds: dict[str, str] = {}
    for term in terms:
        for leaf in leaves(term.expression):
            name = leaf[1]
            if (kind := patients.roles[name].kind) in ("outcome", "time", "centre"):
                raise InputError(f"The term {quote(term.name)} uses the {kind}, {quote(name)}.")
            usual = patients.kinds.get(name) or kind_of(patients.table[name])
            kinds[name] = "category" if leaf[0] == "level" else kinds.get(name, usual)
    return kinds


def predictor_kinds(patients: Patients, choices: Choices) -> dict[str, str]:
    """The predictors, and any other columns that the user's terms need."""
    unbound = Unbound(patients.table)
    terms = [term for text in choices.terms for term in parse_terms(text, unbound)]
    return patients.kinds | kinds_needed(terms, patients)


@dataclass(frozen=True, eq=False)
class Predictors:
    """Each column that the model uses, as numbers or as labels.

    `unseen` has, by column, the history's levels that none of these rows has.
    """

    patients: Patients
    data: dict[str, Array | Labels]
    references: Mapping[str, str]
    choices: Choices
    unseen: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, patients: Patients, kinds: dict[str, str], choices: Choices) -> "Predictors":
        if choices.missing == "complete":
            patients = patients.complete_cases(kinds)
        table = patients.table
        data: dict[str, Array | Labels] = {}
        for name, kind in kinds.items():
            progress.report()
            column = table[name]
            if kind == "category":
                category = f"The category {quote(name)} in {table.name}"
                limits.check_terms(column.distinct_count - 1, category)
                data[name] = labels = labels_of(column)
                is_empty = not labels.levels
            else:
                confirmed = bool(find(name, choices.numeric))
                numbers = numbers_of(table, column, choices.detection_limits, yes_no=confirmed)
                data[name], is_empty = numbers, bool(np.isnan(numbers).all())
                if not confirmed:
                    check_for_gap_codes(table, column)
            if is_empty:
                raise InputError(f"{table.name}: the column {quote(name)} has no values.")
        return cls(patients, data, {}, choices)

    @property
    def owner(self) -> str:
        return self.patients.table.name

    @property
    def names(self) -> Sequence[str]:
        return tuple(self.data)

    @property
    def categories(self) -> dict[str, Labels]:
        return {name: data for name, data in self.data.items() if isinstance(data, Labels)}

    def keeping(self, rows: np.ndarray, why: str) -> "Predictors":
        data = {
            name: replace(data, codes=data.codes[rows]) if isinstance(data, Labels) else data[rows]
            for name, data in self.data.items()
        }
        kept = replace(self, patients=self.patients.keeping(rows, why), data=data)
        for name in data:
            if np.isnan(kept.numbers(name)).all():
                raise InputError(f"{self.owner}: only rows {why} have a value of {quote(name)}.")
        return kept

    def chosen_reference(self, column: str) -> str | None:
        given = find(column, self.choices.references)
        return None if given is None else self.level(column, self.choices.references[given])

    def levels(self, column: str) -> tuple[str, ...]:
        """The levels that some row or the history has, with the reference first."""
        counts = {level: n for level, n in self.categories[column].counts.items() if n}
        reference = self.references.get(column) or self.chosen_reference(column)
        reference = reference or default_reference(counts)
        return tuple(dict.fromkeys([reference, *counts, *self.unseen.get(column, ())]))

    def spellings(self, column: str) -> Sequence[str]:
        return self.categories[column].levels if column in self.categories else ()

    def plain(self, column: str) -> list[Expression]:
        if isinstance(self.data[column], Labels):
            return [("level", column, level) for level in self.levels(column)[1:]]
        return [("column", column)]

    def level(self, column: str, text: str) -> str:
        labels = self.categories[column]
        level = match_level(text, [*labels.levels, *self.unseen.get(column, ())], labels.aliases)
        if level is None:
            raise InputError(
                f"{self.owner}: the column {quote(column)} has no level {quote(text)}. "
                f"It has {listing(labels.levels)}."
            )
        return level

    def numbers(self, column: str) -> Array:
        data = self.data[column]
        return data.positions_in(self.levels(column)) if isinstance(data, Labels) else data

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        """`given`, then each predictor's terms and the user's derived ones, none twice."""
        derived = [term for text in self.choices.terms for term in parse_terms(text, self)]
        in_place: dict[str | None, list[Term]] = {}
        for term in [*given, *derived]:
            stands_in = replaced_column(term)
            if stands_in is not None and not isinstance(self.data[stands_in], Labels):
                in_place.setdefault(stands_in, []).append(term)
        own = [
            term
            for name in self.data
            if self.patients.roles[name].is_predictor
            for term in in_place.get(name) or parse_terms(name, self)
        ]
        distinct: dict[object, Term] = {}
        for term in [*given, *own, *derived]:
            distinct.setdefault(identity(term.expression), term)
        limits.check_terms(len(distinct), self.owner, len(self.patients.y))
        named: dict[str, Term] = {}
        for term in distinct.values():
            if named.setdefault(key(term.name), term) is not term:
                raise InputError(f"Two terms would be named {quote(term.name)}. Rename a column.")
        return list(distinct.values())

    def _variable(self, name: str, values: Array) -> Variable:
        data = self.data[name]
        if isinstance(data, Labels):
            levels = self.levels(name)
            aliases = tuple(pair for pair in data.aliases.items() if pair[1] in levels)
            variable = category_variable(name, levels, values, aliases)
        else:
            variable = numeric_variable(name, values)
        codes, detection = self.choices.gap_codes_of(name), self.choices.detection_limits
        return replace(variable, gap_codes=codes, detection_limits=detection)

    def _design(self, terms: Sequence[Term]) -> tuple[Design, Array]:
        names = list(dict.fromkeys(name for term in terms for name in term.columns))
        values = np.empty((len(self.patients.y), len(names)))
        for index, name in enumerate(names):
            values[:, index] = self.numbers(name)
        return Design(tuple(map(self._variable, names, values.T)), tuple(terms)), values

    def constants(self, terms: Sequence[Term]) -> list[Term]:
        """The terms that do not vary in these rows."""
        design, values = self._design(terms)
        check_defined(design, values, self.patients.table)
        return [term for term in terms if is_constant(design.evaluate(term, values.T))]

    def varying(
        self, terms: Sequence[Term], original: Collection[Term] = ()
    ) -> tuple["Predictors", list[Term]]:
        """`terms` without the constant ones, which a note then names. The `original` ones stay."""
        constant = self.constants(terms)
        if len(constant) == len(terms):
            ignored = " ".join(self.patients.notes(()))
            raise InputError(f"{self.owner} has no predictors that vary. {ignored}".strip())
        constant = [term for term in constant if term not in original]
        notes = [f"left out {listing(term.name for term in constant)}, the same in every row."]
        table = self.patients.table.with_notes(*(notes if constant else []))
        noted = replace(self, patients=replace(self.patients, table=table))
        return noted, [term for term in terms if term not in constant]

    def bare_cohort(self, terms: Sequence[Term]) -> Cohort:
        """A cohort without its notes, which take longer to find than it does."""
        design, values = self._design(terms)
        patients, choices = self.patients, self.choices
        return Cohort(
            design,
            values,
            patients.y,
            patients.outcome,
            patients.event,
            name=self.owner,
            imputations=int(self.choices.imputations),
            rows_without_outcome=patients.rows_without_outcome,
            identifiers=patients.identifiers,
            labels=patients.labels,
            time=patients.time,
            time_name=patients.table[choices.time].name if choices.time else "time",
            time_from=choices.time_from,
            horizon=choices.horizon,
            endings=patients.endings,
            prevalence=choices.prevalence if patients.part == "current" else None,
        )

    def cohort(self, terms: Sequence[Term]) -> Cohort:
        cohort = self.bare_cohort(terms)
        checks = [f"{self.owner}: {note}" for note in cohort_notes(cohort)]
        cohort = replace(cohort, notes=(*self.patients.notes(cohort.design.positions), *checks))
        if cohort.time is not None and self.patients.part == "current":
            # Again, since rows may have been dropped since they were read.
            check_horizon(cohort.time, cohort.y, cohort.horizon, self.owner)
        has_centres = self.choices.centre is not None and self.patients.part == "current"
        return with_centres(cohort, self.patients.table, self.choices) if has_centres else cohort
