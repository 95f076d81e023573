"""A study whose history is patient rows."""

from dataclasses import replace

from adaptive_core.design.matrix import Term, leaves
from adaptive_core.errors import InputError
from adaptive_core.files.categories import Labels, default_reference
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Table
from adaptive_core.files.names import listing, quote
from adaptive_core.study.checks.leaks import without_leaks
from adaptive_core.study.rows.matching import (
    Unmatched,
    check_unmatched_levels,
    level_matches,
    missing_predictors,
    renamed_like,
)
from adaptive_core.study.rows.patients import Patients, read_patients
from adaptive_core.study.rows.predictors import Predictors, predictor_kinds
from adaptive_core.study.rows.roles import CHOSEN, CONSTANT, EMPTY
from adaptive_core.study.study import Study


class UnmatchedOutcome(Unmatched):
    """The current outcome or its time, in `names`, is one of the historical `options`."""


def _historical_patients(table: Table, current: Patients, choices: Choices) -> Patients:
    renamed = renamed_like(table, current.table, choices)
    new_names = dict(zip(table.names, renamed.names, strict=True))
    dropped = [
        renamed[name].name if renamed.get(name) else new_names[table[name].name]
        for name in choices.drop_historical
    ]
    for what, name in {"outcome": current.outcome, "follow-up time": choices.time}.items():
        if name and not renamed.get(name):
            raise UnmatchedOutcome(
                f"{table.name} has no column {quote(name)}, the {what}. If it has another name "
                f"there, match the two (--match OLD=NEW). It has {listing(table.names, 12)}.",
                [name],
                table.names,
            )
    kept = [c for c in renamed.columns if c.name not in dropped or c.name == current.outcome]
    old = read_patients(
        replace(renamed, columns=tuple(kept)), choices, like=current, part="historical"
    )
    unused = [name for name, role in current.roles.items() if not role.is_predictor]
    return without_leaks(old, choices, settled=unused)


def _agree_on_roles(current: Patients, old: Patients) -> tuple[Patients, Patients]:
    """What is no predictor by nature in one data set, such as a date, is none in the other."""
    for name in set(current.roles) & set(old.roles):
        for reason in {current.roles[name].reason, old.roles[name].reason}:
            if reason not in ("", CHOSEN, CONSTANT, EMPTY):
                current, old = current.ignoring(name, reason), old.ignoring(name, reason)
    lacking = [name for name in old.kinds if name not in current.roles]
    if lacking:
        spare = [name for name in current.kinds if name not in old.roles]
        raise missing_predictors(lacking, spare, current.table.name)
    for name in old.kinds:
        if current.roles[name].reason == EMPTY:
            raise Unmatched(
                f"The historical predictor {quote(name)} is empty in {current.table.name}, so it "
                "cannot be updated. Drop it from the historical rows (--drop-historical).",
                [name],
                [],
                droppable=True,
            )
        if current.roles[name].reason == CONSTANT:
            current = replace(current, roles=current.roles | {name: old.roles[name]})
    return current, old


def _spelled_alike(new: Predictors, old: Predictors, name: str) -> tuple[Labels, Labels]:
    """Both sets of labels under one spelling, which is in words if either is."""
    ours, theirs = new.categories[name], old.categories[name]
    given = level_matches(new.choices, new.patients.table).get(name, {})
    theirs = theirs.renamed({old.level(name, a): new.level(name, b) for a, b in given.items()})
    if ours.are_numbers and not theirs.are_numbers and not given:
        return replace(ours.spelled_like(theirs), aliases=theirs.aliases), theirs
    return ours, theirs.spelled_like(ours)


def _match_levels(
    new: Predictors, old: Predictors
) -> tuple[Predictors, Predictors, list[str], list[str]]:
    """Give both the same levels and references. Also returns remarks and warnings."""
    ours, theirs = dict(new.data), dict(old.data)
    references, remarks, warnings, unmatched = {}, [], [], {}
    for name in old.categories:
        mine, other = ours[name], theirs[name] = _spelled_alike(new, old, name)
        shared = {level: n for level, n in other.counts.items() if level in mine.levels}
        only_old = [level for level in other.levels if level not in shared]
        only_new = [level for level in mine.levels if level not in shared]
        warnings += check_unmatched_levels(name, only_old, only_new, len(shared), new.choices)
        if only_old:
            unmatched[name] = only_old
        if only_new:
            remarks.append(
                f"In {quote(name)}, only the current data have {listing(only_new)}, which "
                "therefore counts as an added term."
            )
        chosen = replace(new, data=ours).chosen_reference(name)
        if chosen is not None and chosen not in shared:
            raise InputError(f"The reference of {quote(name)} must be in both: {listing(shared)}.")
        references[name] = chosen or default_reference(shared or other.counts)
    new = replace(new, data=ours, references=references, unseen=unmatched)
    return new, replace(old, data=theirs, references=references), remarks, warnings


def _known_to(old: Predictors, term: Term) -> bool:
    return all(
        leaf[1] in old.data and (leaf[0] == "column" or leaf[2] in old.levels(leaf[1]))
        for leaf in leaves(term.expression)
    )


def study_from_rows(current: Patients, table: Table, choices: Choices) -> Study:
    current, old_patients = _agree_on_roles(current, _historical_patients(table, current, choices))
    kinds = predictor_kinds(current, choices)
    shared = {}
    for name, role in old_patients.roles.items():
        if name in kinds and (role.is_predictor or not current.roles[name].is_predictor):
            is_category = "category" in (kinds[name], role.kind)
            kinds[name] = shared[name] = "category" if is_category else "numeric"
    ordered = {name: kinds[name] for name in [*shared, *kinds]}
    new, old, remarks, warnings = _match_levels(
        Predictors.read(current, ordered, choices), Predictors.read(old_patients, shared, choices)
    )
    terms = new.terms()
    original = [term for term in terms if _known_to(old, term)]
    constant_then = old.constants(original)
    original = [term for term in original if term not in constant_then]
    if not original:
        raise InputError(f"{table.name} and {current.table.name} have no predictor in common.")
    new, varying = new.varying(terms, original)
    added = [term for term in varying if term not in original]
    if choices.centre and old_patients.table.get(choices.centre):
        remarks.append(
            f"The old model is fitted to {table.name} without {quote(choices.centre)}, so its "
            "effects are averages over its centres. Only the current centres get intercepts."
        )
    return Study(
        new.cohort([*original, *added]),
        old.cohort(original),
        choices.standardize,
        remarks=tuple(remarks),
        warnings=tuple(warnings),
    )
