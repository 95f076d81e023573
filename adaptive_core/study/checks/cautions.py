"""Things about the data that a fit survives, but that its user should know."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive_core.families.family import Family, Regression
from adaptive_core.files.names import counted, listing, quote
from adaptive_core.numerics.types import Array
from adaptive_core.study.cohort import Cohort
from adaptive_core.study.historical import HistoricalModel

# The checks that need a regression use at most this many cells, from evenly spaced rows.
_CELLS = 500_000
_WEAK_SD, _ROUGH_SD = 2.5, 0.5
_LARGEST_PLAUSIBLE_EFFECT = 4.0
_SAME_UNITS = "Check that both use the same unit and coding."


def spaced_rows(rows: int, terms: int) -> slice:
    return slice(None, None, max(1, rows // max(_CELLS // terms, 10 * terms)))


def filled_rows(cohort: Cohort) -> tuple[Array, Family]:
    """Enough rows for a check, with gaps at the mean, and their outcomes."""
    rows = spaced_rows(len(cohort.y), len(cohort.terms))
    x = np.ma.masked_invalid(cohort.design.matrix(cohort.values[rows]))
    return np.where(np.ma.getmaskarray(x), x.mean(axis=0).filled(0.0), x.data), cohort.family[rows]


def cohort_notes(cohort: Cohort) -> Iterator[str]:
    rows, terms = len(cohort.y), len(cohort.terms)
    gaps = np.isnan(cohort.values)
    if gaps.any():
        yield (
            f"gaps in {counted(int(gaps.any(axis=1).sum()), 'row')} are imputed "
            f"{cohort.imputations} times."
        )
    sparse = [
        v.name for v, share in zip(cohort.variables, gaps.mean(0), strict=True) if share > 0.5
    ]
    if sparse:
        yield f"more than half of {listing(sparse)} is missing, so it rests largely on imputation."
    if terms >= rows:
        yield f"there are {terms} terms for {rows} rows, so the result leans heavily on the prior."
    yield from _twins(cohort)
    if cohort.event is not None:
        yield from _separations(cohort)


def _twins(cohort: Cohort) -> Iterator[str]:
    x = filled_rows(cohort)[0]
    x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    pairs = np.argwhere(np.triu(np.abs(x.T @ x / np.maximum((x**2).sum(0), 1)) > 1 - 1e-9, 1))
    for first, second in pairs[:5]:
        if np.allclose(np.abs(x[:, first]), np.abs(x[:, second])):
            yield (
                f"{quote(cohort.terms[first])} and {quote(cohort.terms[second])} are identical, up "
                "to their units. The data cannot tell their effects apart; ignore one."
            )


def _separations(cohort: Cohort) -> Iterator[str]:
    event = cohort.y == 1
    one_sided: dict[str, list[str]] = {"no events": [], "only events": []}
    separating = []
    for variable, column in zip(cohort.variables, cohort.values.T, strict=True):
        seen = ~np.isnan(column)
        cases, others = column[seen & event], column[seen & ~event]
        if variable.is_category or variable.binary:
            options: dict[Any, str] = dict(enumerate(variable.levels)) or {
                value: f"{value:g}" for value in (variable.low, variable.high)
            }
            for which, absent in (("no events", cases), ("only events", others)):
                lacking = set(np.unique(column[seen])) - set(np.unique(absent))
                one_sided[which] += [f"{variable.name}={options[v]}" for v in sorted(lacking)]
        if not len(cases) or not len(others):
            continue
        if variable.is_category:
            overlap = np.intersect1d(cases, others).size > 0
        else:
            overlap = cases.min() <= others.max() and others.min() <= cases.max()
        if not overlap:
            separating.append(variable.name)
    if cohort.time is not None:  # The times still measure an effect where all have the event.
        del one_sided["only events"]
    for which, names in one_sided.items():
        if names:
            yield f"{which} at {listing(names)}, so the prior sets the size of that effect."
    if separating:
        yield (
            f"{listing(separating)} separates the outcome completely. If it was measured after the "
            "outcome, or restates it, ignore it."
        )


def _slope_z(score: Array, family: Family) -> float:
    fitted = family.regress(score[:, None], _WEAK_SD)
    return float(fitted.slopes[0] / np.sqrt(fitted.covariance[0, 0]))


def rough_model(cohort: Cohort) -> Regression:
    x, family = filled_rows(cohort)
    return family.regress(x, _ROUGH_SD)


def implausible_effects(current: Cohort, model: HistoricalModel) -> Iterator[str]:
    if not model.has_size:
        return
    own = current.only(model.terms)
    # The terms of a spline or a polynomial may be large and cancel, so take them together.
    unit = float(current.y.std()) if current.event is None else 1.0
    parts, groups = filled_rows(own)[0] * model.mean / unit, np.array(own.design.groups)
    odd = [
        group
        for group in dict.fromkeys(own.design.groups)
        if parts[:, groups == group].sum(axis=1).std() > _LARGEST_PLAUSIBLE_EFFECT
    ]
    if odd:
        yield (
            f"The historical effect of {listing(odd)} is implausibly large for the current "
            f"values. {_SAME_UNITS}"
        )


def marks_censoring(cohort: Cohort, slopes: Array) -> bool:
    """Whether these slopes predict the time to censoring, and not the time to the event.

    That is what a reversed status gives: censoring is unrelated to risk, not opposed to it.
    """
    if cohort.time is None:
        return False
    x, family = filled_rows(cohort)
    censoring = replace(cohort, y=1 - cohort.y).family[spaced_rows(len(cohort.y), len(slopes))]
    score = x @ slopes
    reversed_z = _slope_z(score, censoring)
    return reversed_z > 3 and _slope_z(score, family) < min(reversed_z / 3, 2.5)


def opposite_signs(current: Cohort, slopes: Array) -> Iterator[str]:
    """The sign of an event coded the other way round. `current` has the old terms alone."""
    coding = f"in the current data it is {quote(current.outcome)} = {quote(current.event)}."
    if marks_censoring(current, slopes):
        yield (
            "The patients at higher risk by the history are censored sooner but have no more "
            f"events. The event is probably coded the other way round; {coding}"
        )
        return
    x, family = filled_rows(current)
    if _slope_z(x @ slopes, family) >= -1.645:
        return
    old = slopes * x.std(axis=0)
    opposed = old * family.regress(x, _WEAK_SD).slopes < 0
    mostly = np.average(opposed, weights=np.abs(old)) > 0.65 and opposed.mean() >= 0.5
    cause = f"The event is probably coded the other way round in one of them; {coding}"
    if current.event is None:
        cause = f"{quote(current.outcome)} may be scored the other way round in one of them."
    if mostly:
        yield (
            f"The history's signs oppose the current data for {opposed.sum()} of "
            f"{counted(len(old), 'original term')}. {cause}"
        )


def _agreement(fitted: Cohort, scored: Cohort) -> float:
    """The z of the slope of one cohort's outcome on the other's model."""
    x, family = filled_rows(scored)
    return _slope_z(x @ rough_model(fitted).slopes, family)


def opposes(current: Cohort, others: Cohort) -> bool:
    """Whether `others` have fewer events where the current patients have more.

    It is tested both ways, since a large cohort would contradict a small one's mere noise.
    """
    if current.event is None:
        return False
    if current.time is not None:
        return marks_censoring(others, rough_model(current).slopes)
    rates = np.array([current.y.mean(), others.y.mean()]) - 0.5
    is_mirrored = rates.prod() < 0 and np.abs(rates).min() > 0.15
    limit = -1 if is_mirrored else -2.5
    return _agreement(current, others) < limit and _agreement(others, current) < limit


def in_other_units(first: Array, second: Array, factor: float) -> bool:
    """Whether the usual ranges lie apart, or one is `factor` times as wide and as far from 0."""
    narrow, wide = sorted((first, second), key=np.nanstd)
    a, b = (np.nanquantile(values, [0.1, 0.9]) for values in (narrow, wide))
    if min(np.ptp(a), np.ptp(b)) == 0:
        return False
    # The range alone jumps about where most values are 0, and the deviation where a few are huge.
    is_wider = np.ptp(b) > factor * np.ptp(a) and np.nanstd(wide) > 0.7 * factor * np.nanstd(narrow)
    is_larger = np.abs(b).max() > factor / 2 * np.abs(a).max() or np.ptp(b) > 6 * np.ptp(a)
    return bool(a[0] > b[1] or b[0] > a[1] or (is_wider and is_larger))


def on_other_scales(current: Cohort, history: Cohort) -> Iterator[str]:
    odd = []
    for old, old_values in zip(history.variables, history.values.T, strict=True):
        position = current.design.positions[old.name]
        new = current.variables[position]
        if old.is_category:
            continue
        if old.binary and new.binary:
            differs = (old.low, old.high) != (new.low, new.high)
        else:
            differs = in_other_units(old_values, current.values[:, position], 6.0)
        if differs:
            odd.append(old.name)
    if odd:
        yield (
            f"The historical and current values of {listing(odd)} are on very different scales. "
            f"{_SAME_UNITS}"
        )
