"""A status with more than two values, such as alive, transplanted and dead."""

from adaptive_core.files.categories import Labels, labels_of, match_level
from adaptive_core.files.choices import Choices
from adaptive_core.files.columns import Column, Table
from adaptive_core.files.names import listing, quote
from adaptive_core.files.questions import ask
from adaptive_core.study.cohort import Endings
from adaptive_core.study.rows.name_hints import follow_up_hint
from adaptive_core.study.rows.outcome import choose_event, looks_measured, non_events

MOST_ENDINGS = 8


def _spelled_here(endings: Endings, labels: Labels) -> Endings | None:
    """The current data's grouping, if these values are plainly theirs."""
    known = (endings.none, *endings.events, *endings.censored)
    here = {value: match_level(value, labels.levels, labels.aliases) for value in known}
    events, censored = (
        tuple(filter(None, map(here.get, values))) for values in (endings.events, endings.censored)
    )
    none = here[endings.none]
    if none is None or not events or set(labels.levels) - set(here.values()):
        return None
    return Endings(none, events, censored)


def _asked(labels: Labels, owner: str, choices: Choices, part: str, given: str | None) -> Endings:
    where = f"The status {quote(labels.name)} in {owner} has the values {listing(labels.levels)}."
    wanted = None if given is None else choose_event(owner, labels.name, labels, given)
    others = [level for level in labels.levels if level != wanted]
    usual = [level for level in non_events(labels) if level in others]
    if len(usual) == 1:
        (none,) = usual
    else:
        text = f"{where} Which means that follow-up ended with nothing having happened?"
        none = ask(choices, f"{part}-no-event", text, {level: quote(level) for level in others})
    ends = tuple(level for level in labels.levels if level != none)
    text = (
        f"{where} What is the event? If another value prevents it, as death from another cause "
        "does, then treating that value as censoring overstates the risk."
    )
    options = {"any": f"Any of {listing(ends)}: one combined event"} | {
        f"only-{end}": f"Only {quote(end)}: the risk as if the others could not happen"
        for end in ([wanted] if wanted else ends)
    }
    answer = ask(choices, f"{part}-status", text, options)
    events = ends if answer == "any" else (answer.removeprefix("only-"),)
    return Endings(none, events, tuple(end for end in ends if end not in events))


def endings_of(
    labels: Labels, owner: str, choices: Choices, part: str, current: Endings | None
) -> Endings | None:
    """How the values are grouped, or None for a status that is an ordinary pair."""
    given = choices.event if part == "current" else choices.historical_event
    if current and given is None and (same := _spelled_here(current, labels)):
        return same
    if not 2 < len(labels.levels) <= MOST_ENDINGS:
        return None
    return _asked(labels, owner, choices, part, given)


def possible_times(table: Table, status: Column) -> list[str]:
    """The columns that may be the follow-up, if `status` has too many values for a yes or no."""
    if looks_measured(status) or not 2 < status.distinct_count <= 4 * MOST_ENDINGS:
        return []
    if not 2 < len(labels_of(status).levels) <= MOST_ENDINGS:
        return []
    timed = (column for column in table.columns if follow_up_hint(column.name, status.name))
    return [column.name for column in timed if looks_measured(column)]


def as_two_values(labels: Labels, endings: Endings) -> Labels:
    names = dict.fromkeys(endings.events, endings.event)
    return labels.renamed(names | dict.fromkeys(endings.censored, endings.none))
