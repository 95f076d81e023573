"""What casts doubt on a time to event or a measurement, alone or beside its history."""

from collections.abc import Iterator

from adaptive_core.files.names import listing, quote
from adaptive_core.study.checks.cautions import in_other_units, marks_censoring, rough_model
from adaptive_core.study.checks.horizon import horizon_doubt, horizon_problem
from adaptive_core.study.checks.proportional_hazards import hazards_warning
from adaptive_core.study.cohort import Cohort

_OTHER_UNIT = 2.0


def follow_up_warnings(current: Cohort) -> Iterator[str]:
    if current.time is None or current.horizon is None:
        return
    doubts = horizon_doubt(current.time, current.y, current.horizon), hazards_warning(current)
    yield from filter(None, [current.words.competing, *doubts])


def unlike_outcomes(current: Cohort, old: Cohort) -> Iterator[str]:
    """`old` holds the historical rows."""
    if current.event is None and in_other_units(old.y, current.y, _OTHER_UNIT):
        yield (
            f"{quote(current.outcome)} averages {old.y.mean():.3g} (SD {old.y.std():.3g}) in "
            f"{old.name}, and {current.y.mean():.3g} (SD {current.y.std():.3g}) in the current "
            "data. Check that both use the same unit, or the old effects have the wrong size."
        )
    if old.time is None or old.horizon is None:
        return
    if marks_censoring(old, rough_model(current.only(old.terms)).slopes):
        yield (
            f"In {old.name}, the patients at higher risk by the current data are censored sooner "
            "but have no more events. Its status is probably coded the other way round."
        )
    if problem := horizon_problem(old.time, old.y, old.horizon):
        yield (
            f"In {old.name}, {problem}. Its hazard ratios can be borrowed, but the old model's "
            "risks by then are extrapolated."
        )
    kinds = len(old.endings.events) if old.endings else 1
    if current.endings and len(current.endings.events) > kinds:
        yield (
            f"The current event combines {listing(current.endings.events)}, and {old.name} has "
            "fewer kinds of event. Check that it is the same combination."
        )
    if old.endings and old.endings.censored and not current.words.censored:
        yield (
            f"In {old.name}, {listing(old.endings.censored)} counts as censoring, so the old "
            "model's risks are those in a world without it."
        )
