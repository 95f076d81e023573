"""The outcome, and which of its two values is the event."""

from adaptive_core.errors import InputError
from adaptive_core.files.categories import Labels, labels_of, level_key, match_level, yes_level
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.measurements import check_for_gap_codes, numbers_of, recorded, with_gaps
from adaptive_core.files.names import counted, find, key, listing, quote
from adaptive_core.files.questions import Question
from adaptive_core.numerics.types import Array
from adaptive_core.study.rows.name_hints import names_censoring

_EVENTS = {
    *("1", "yes", "y", "true", "t", "dead", "died", "death", "deceased", "expired", "event"),
    *("case", "positive", "pos", "+", "present", "ja", "oui", "sí", "si", "sim", "checked"),
}
_NON_EVENTS = {
    *("0", "no", "n", "false", "f", "alive", "survived", "survivor", "living", "no event", "none"),
    *("censored", "control", "negative", "neg", "-", "absent", "nein", "non", "não"),
    "unchecked",
}
_LIKELY_NAMES = (
    *("outcome", "y", "died", "death", "dead", "mortality", "event", "status", "response"),
)
_FEWEST_MEASURED_VALUES = 7


class UnknownEvent(InputError):
    """The user has to say which of `values` is the event."""

    def __init__(self, message: str, values: tuple[str, ...], historical: bool = False) -> None:
        super().__init__(message)
        self.values, self.historical = values, historical


def outcome_labels(table: Table, column: Column) -> Labels:
    where = f"The outcome {quote(column.name)} in {table.name}"
    distinct = column.distinct_count
    if distinct > 100:
        raise InputError(f"{where} has {distinct:,} different values, and must have two.")
    labels = labels_of(column)
    counts = labels.counts
    if len(counts) < 2:
        found = f"only the value {listing(counts)}" if counts else "no values"
        raise InputError(f"{where} has {found}. It needs patients with and without the event.")
    if len(counts) > 2:
        usual = sorted(counts, key=counts.__getitem__)[-2:]
        raise table.cell_error(
            column,
            column.is_filled & ~labels.rows_of(usual),
            f"is one of {counted(len(counts), 'value')} of the outcome ({listing(counts)}), which "
            "must have two. Correct the cell, or declare it a gap (--gap-code).",
        )
    return labels


def looks_measured(column: Column) -> bool:
    return len(column.distinct_numbers) >= max(_FEWEST_MEASURED_VALUES, len(column.word_counts))


def measured_values(table: Table, column: Column, choices: Choices, part: str) -> Array:
    """The numbers of an outcome or of a follow-up time, unless one is a code for a gap."""
    numbers = numbers_of(table, column, choices.detection_limits)
    try:
        if not find(column.name, choices.numeric):
            check_for_gap_codes(table, column)
    except Question as question:
        if part != "validation":
            raise
        raise InputError(f"{question.text} If so, leave the cell empty.") from None
    return numbers


def non_events(labels: Labels) -> list[str]:
    """The values that mean no event by common usage."""
    usual = [level for level in labels.levels if level_key(level) in _NON_EVENTS]
    return [level for level in usual if level != "0" or not names_censoring(labels.name)]


def conventional_event(labels: Labels) -> str | None:
    """The event by common usage. Codes such as 1 and 2 have none: both orders are common."""
    if names_censoring(labels.name) and yes_level(labels.levels):
        return None
    by_code = {level: code for code, level in labels.aliases.items()}
    for words in (map(level_key, labels.levels), map(by_code.get, labels.levels)):
        first, second = words
        if first in _NON_EVENTS and second in _EVENTS:
            return labels.levels[1]
        if first in _EVENTS and second in _NON_EVENTS:
            return labels.levels[0]
    return None


def choose_event(
    owner: str, name: str, labels: Labels, given: str | None, *, historical: bool = False
) -> str:
    where = f"the outcome {quote(name)} in {owner}"
    option = "--historical-event" if historical else "--event"
    if given is None:
        event = conventional_event(labels)
        problem = f"Which value of {where} is the event"
    else:
        event = match_level(given, labels.levels, labels.aliases)
        problem = f"{quote(given)} is not a value of {where}. Which is the event"
    if event is None:
        options = " or ".join(map(quote, labels.levels))
        raise UnknownEvent(
            f"{problem}, {options}? Choose one ({option}).", labels.levels, historical
        )
    return event


def historical_event(table: Table, name: str, labels: Labels, current: Labels, event: str) -> str:
    """The current event's counterpart: the same value if the coding is the same, else by usage."""
    forward = [match_level(level, current.levels, current.aliases) for level in labels.levels]
    if set(forward) == set(current.levels):
        return labels.levels[forward.index(event)]
    backward = [match_level(level, labels.levels, labels.aliases) for level in current.levels]
    if set(backward) == set(labels.levels):
        return str(backward[current.levels.index(event)])
    if conventional_event(current) not in (None, event):
        options = " or ".join(map(quote, labels.levels))
        raise UnknownEvent(
            f"The current event is {quote(event)}, and {table.name} codes its outcome differently. "
            f"Which is its event, {options}? Choose one (--historical-event).",
            labels.levels,
            historical=True,
        )
    return choose_event(table.name, name, labels, None, historical=True)


def outcome_values(table: Table, choices: Choices) -> Labels | None:
    """The two values of the chosen outcome, or None if it does not have two."""
    column = table[choices.outcome]
    try:
        return outcome_labels(table, recorded(with_gaps(column, choices.gap_codes_of(column.name))))
    except InputError:
        return None


def likely_outcome(table: Table) -> str | None:
    """A two-valued column whose name suggests an outcome, to offer as a first choice."""
    for likely in _LIKELY_NAMES:
        for column in table.columns:
            is_named = likely in key(column.name).replace("-", " ").split()
            few = column.distinct_count < 10
            if is_named and few and len(labels_of(recorded(column)).levels) <= 3:
                return column.name
    return None
